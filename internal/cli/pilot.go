package cli

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"mavgate/internal/agent"
	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/lifetime"
)

// maxTask bounds a task, and a message in a chat.
const maxTask = 32 << 10

// pilotFlags are the flags of every command that has a model or a plan fly.
type pilotFlags struct {
	daemonFlags
	jsonFlag
	Connect   string        `group:"Flying" placeholder:"URL" help:"Use the mavgate at this MCP address, with the token in MAVGATE_TOKEN or --token-file."`
	TokenFile string        `group:"Flying" placeholder:"FILE" help:"The file that holds the token for --connect."`
	Vehicle   string        `group:"Flying" placeholder:"NAME" help:"The vehicle to fly, where there are several."`
	Yes       bool          `group:"Flying" short:"y" help:"Agree now to the launch of a real aircraft. It answers no request for the operator's approval."`
	OnStop    string        `group:"Flying" placeholder:"hold|return|land" help:"What to do with an aircraft that is flying when the run ends early. Default: return, but hold on Ctrl-C if a daemon stays to watch it."`
	MaxTime   time.Duration `group:"Flying" default:"1h" placeholder:"TIME" help:"End the task after this long. Default: ${default}."`
}

// flight is what one such command wants.
type flight struct {
	task string
	// dry is set when nothing is to move. A run that finishes then prints no summary.
	dry bool
	// fleet is set for a pilot that flies every vehicle.
	fleet bool
	// equip, if set, adds to the run before mavgate is reached, so that a fault of its own costs nothing.
	equip func(context.Context, *cockpit) error
}

// cockpit is a run, and all that is opened for it.
type cockpit struct {
	run      harness.Run
	settings config.Settings
	screen   *screen
	person   *person
	gate     *reached
	// secrets are kept out of the trace.
	secrets []string
	// listeners hear every event.
	listeners []func(harness.Event)
	closers   lifetime.Closers
}

// summary is what a run prints with --json.
type summary struct {
	harness.Outcome
	Trace string `json:"trace"`
}

func (f pilotFlags) check() error {
	switch {
	case !slices.Contains([]harness.Safeguard{harness.Usual, harness.Hold, harness.Return, harness.Land}, harness.Safeguard(f.OnStop)):
		return fmt.Errorf("--on-stop is %.40q; give hold, return or land", f.OnStop)
	case f.MaxTime <= 0:
		return fmt.Errorf("--max-time is %s; give more than 0, such as 20m", f.MaxTime)
	case f.TokenFile != "" && f.Connect == "":
		return errors.New("--token-file is for a remote mavgate; add --connect URL")
	}
	return f.checkRemote()
}

// fly reaches mavgate, shows and traces what pilot does, and sums it up. Any end but Finished fails the command.
func (f pilotFlags) fly(ctx context.Context, e *env, want flight, pilot func(context.Context, harness.Run) harness.Outcome) (err error) {
	if err := f.check(); err != nil {
		return usageError{err}
	}
	c := &cockpit{screen: newScreen(e.stderr), run: harness.Run{Task: want.task, Vehicle: f.Vehicle,
		OnStop: harness.Safeguard(f.OnStop), Budget: harness.Budget{Time: f.MaxTime}}}
	c.person, c.closers = newPerson(e.stdin, c.screen), lifetime.Closers{c.screen.close}
	defer func() { err = errors.Join(err, c.close()) }()
	if c.settings, err = f.settings(); err != nil {
		return err
	}
	if want.equip != nil {
		if err := want.equip(ctx, c); err != nil {
			return err
		}
	}
	if err := f.board(ctx, e, c, want); err != nil {
		return err
	}
	trace, err := harness.CreateTrace(string(c.gate.dir), c.secrets...)
	if err != nil {
		return err
	}
	c.listeners = append(c.listeners, trace.Write, c.screen.show, c.gate.hurry)
	c.hearSignals(ctx)
	c.run.OnEvent = func(event harness.Event) {
		for _, listener := range c.listeners {
			listener(event)
		}
	}
	watchOthers := c.mindOthers()
	outcome := pilot(ctx, c.run)
	watchOthers(context.WithoutCancel(ctx))
	if err := errors.Join(trace.Close(), c.close()); err != nil {
		note(e.stderr, "mavgate: "+err.Error()) // it changes nothing about the flight
	}
	if want.dry && outcome.End == harness.Finished {
		return nil
	}
	if err := f.print(e.stdout, summary{outcome, trace.Path()}, describeOutcome(outcome)+"\n  trace      "+trace.Path()); err != nil || outcome.End == harness.Finished {
		return err
	}
	return errors.New(oneLine(outcome.Why))
}

// mindOthers gives a function that waits for the vehicles that the run has not secured. Other callers may have
// launched them through a daemon that ends with this process.
func (c *cockpit) mindOthers() func(context.Context) {
	var secured sync.Map
	c.listeners = append(c.listeners, func(e harness.Event) {
		if e.Kind == harness.Securing {
			secured.Store(e.Vehicle, true)
		}
	})
	return func(ctx context.Context) {
		for _, id := range c.gate.vehicles {
			if _, done := secured.Load(id); !done && len(c.gate.vehicles) > 1 {
				run := c.run
				run.Vehicle = id
				harness.WatchOver(ctx, run)
			}
		}
	}
}

func (c *cockpit) close() error { return c.closers.Close() }

// board reaches mavgate and the vehicle, and settles who answers for a launch.
func (f pilotFlags) board(ctx context.Context, e *env, c *cockpit, want flight) (err error) {
	// The reader of our output may go away, and an aircraft may be flying.
	signal.Ignore(syscall.SIGPIPE)
	if c.gate, err = f.reach(ctx, e, c); err != nil {
		return err
	}
	g := c.gate
	g.flown = g.vehicles
	switch names := strings.Join(g.vehicles[:min(len(g.vehicles), 20)], ", "); {
	case f.Vehicle != "" && !slices.Contains(g.vehicles, f.Vehicle):
		return usageError{fmt.Errorf("there is no vehicle called %.64q; choose from %s", f.Vehicle, names)}
	case f.Vehicle != "":
		g.flown = []string{f.Vehicle}
	case len(g.vehicles) > 1 && !want.fleet:
		return usageError{fmt.Errorf("there are %d vehicles; name one with --vehicle (%s), or use fly --coordinate", len(g.vehicles), names)}
	case want.fleet && (len(g.vehicles) < 2 || len(g.vehicles) > agent.MostVehicles):
		return usageError{fmt.Errorf("--coordinate is for 2 to %d vehicles, and there are %d; try --sim --vehicles 3", agent.MostVehicles, len(g.vehicles))}
	}
	sight, err := g.await(ctx, c.screen)
	if err != nil {
		return err
	}
	c.run.Gate, c.run.Stays, c.run.Thinking = g.listing(c.settings.Toolsets), g.own && !sight.Simulated, g.thinking
	c.run.Approval, c.screen.several = c.approval, want.fleet
	if !sight.Simulated && !f.Yes && sight.Approval != "operator" {
		c.run.Consent = c.person.consent
	}
	if sight.ReadOnly && !want.dry {
		c.screen.note("mavgate is read-only, so nothing will fly; --allow-control, given to the daemon, changes that")
	}
	if c.run.Stays {
		ignoreSuspension()
	}
	c.closers = append(c.closers, c.screen.follow(ctx, g.client, g.flown))
	return nil
}
