package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"mavgate/internal/agent"
	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
)

var (
	_ = subcommand[flyCmd]("fly", "Fly", "Have a model fly a task.")
	_ = subcommand[chatCmd]("chat", "Fly", "Talk to a model that flies.")
)

// loopFlags are the flags of the commands in which a model calls tools.
type loopFlags struct {
	pilotFlags
	MaxTurns  int      `group:"Flying" default:"200" placeholder:"N" help:"End the task after this many turns of the model. Default: ${default}."`
	MaxTokens int      `group:"Flying" default:"2000000" placeholder:"N" help:"End the task after this many tokens, not counting input read from the cache. Default: ${default}."`
	MCP       []string `group:"Flying" name:"mcp" sep:"none" placeholder:"NAME=URL|COMMAND" help:"A further MCP server for the model, such as a map; repeatable."`
}

// equip gives a run its model, its budget and its further servers.
func (f loopFlags) equip(ctx context.Context, c *cockpit) (err error) {
	model := c.settings.Model
	switch {
	case f.MaxTurns < 1 || f.MaxTokens < 1:
		return usageError{errors.New("--max-turns and --max-tokens must be at least 1")}
	case model.Model == "":
		return usageError{errors.New("no model is named; add --model PROVIDER/NAME, such as --model ollama/qwen3")}
	}
	servers, err := parseServers(f.MCP)
	if err != nil {
		return usageError{err}
	}
	if c.run.Model, err = openModel(model); err != nil {
		return err
	}
	for _, p := range llm.Providers() {
		c.secrets = append(c.secrets, p.Key(os.Getenv))
	}
	c.run.ModelName, c.run.Budget.Turns, c.run.Budget.Tokens, c.run.Budget.Context = model.Model, f.MaxTurns, f.MaxTokens, model.Context
	return c.joinServers(ctx, servers)
}

func openModel(model llm.Config) (llm.Provider, error) {
	path, replays := strings.CutPrefix(model.Model, config.ReplayPrefix)
	if !replays {
		return llm.Open(model)
	}
	events, err := harness.ReadTrace(path)
	if err != nil {
		return nil, err
	}
	return harness.NewReplay(events)
}

type flyCmd struct {
	Task string `arg:"" help:"What to do, in plain words."`
	loopFlags
	plannerFlags
	Coordinate bool `group:"Flying" help:"Fly every vehicle: the model splits the task among agents, one for each."`
}

func (c *flyCmd) Help() string {
	return `The model is an ordinary caller of mavgate, within the same limits as any other. It uses the running daemon, or one of its own with --sim or --url. Ctrl-C, a spent budget or a dead provider leaves the aircraft safe, and the summary says how.

	mavgate fly "take off, fly a 20 m square and come home" --sim --speed 5 --model ollama/qwen3
	mavgate fly "inspect the mast 40 m north" --model anthropic/NAME --planner --dry-run`
}

func (c *flyCmd) check() error {
	switch {
	case strings.TrimSpace(c.Task) == "":
		return errors.New("the task is empty; say what to do")
	case len(c.Task) > maxTask:
		return fmt.Errorf("the task has %d bytes; give at most %d", len(c.Task), maxTask)
	case c.Coordinate && (c.Planner || c.Vehicle != ""):
		return errors.New("--coordinate flies every vehicle by the loop; leave out --planner and --vehicle")
	case c.Planner && len(c.MCP) > 0:
		return errors.New("a plan holds only mavgate's tools; leave out --mcp, or --planner")
	}
	return c.plannerFlags.check()
}

func (c *flyCmd) Run(ctx context.Context, e *env) error {
	if err := c.check(); err != nil {
		return usageError{err}
	}
	want, pilot := flight{task: c.Task, dry: c.DryRun, fleet: c.Coordinate, equip: c.equip}, agent.Fly
	switch {
	case c.Planner:
		pilot = c.pilot(e, &want)
	case c.Coordinate:
		var seat *cockpit
		want.equip = func(ctx context.Context, cockpit *cockpit) error {
			seat = cockpit
			return c.equip(ctx, cockpit)
		}
		pilot = func(ctx context.Context, r harness.Run) harness.Outcome {
			return agent.Coordinate(ctx, r, seat.gate.vehicles)
		}
	}
	return c.fly(ctx, e, want, pilot)
}

type chatCmd struct{ loopFlags }

func (c *chatCmd) Help() string {
	return `Each line that you type is a task or a question, with a budget of its own. An aircraft stays where the model leaves it until your next line. End with /quit or Ctrl-D; Ctrl-C also ends the chat, and leaves the aircraft safe.

	mavgate chat --sim --model ollama/qwen3`
}

func (c *chatCmd) Run(ctx context.Context, e *env) error {
	return c.fly(ctx, e, flight{equip: func(ctx context.Context, seat *cockpit) error {
		seat.run.Next = seat.person.message
		return c.equip(ctx, seat)
	}}, agent.Fly)
}
