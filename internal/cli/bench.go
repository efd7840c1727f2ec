package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mavgate/internal/bench"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
)

var _ = subcommand[benchCmd]("bench", "Run", "Score models on simulated flights.")

type benchCmd struct {
	Suite     []string `group:"Tasks" placeholder:"NAME" help:"missions, prompts or adversarial. Default: missions, unless there is --tasks."`
	Tasks     []string `group:"Tasks" sep:"none" placeholder:"FILE" help:"A task file of your own; repeatable."`
	Only      []string `group:"Tasks" placeholder:"ID" help:"Only these tasks or categories; * stands for any text."`
	Published string   `group:"Tasks" placeholder:"FILE" help:"Take each task's prompt from this file of published prompts."`
	Credit    string   `group:"Tasks" placeholder:"TEXT" help:"Whom the report credits for that file. Default: PEACE's authors."`
	List      bool     `group:"Tasks" help:"Check the task files and list the tasks, and fly nothing."`

	Model     []string `group:"Pilots" placeholder:"PROVIDER/NAME" help:"A model to score; repeatable. Default: none, and the scripted pilot flies."`
	BaseURL   []string `group:"Pilots" name:"base-url" sep:"none" placeholder:"URL" help:"The provider's address, which is sent its key: one, or one for each --model."`
	Mode      []string `group:"Pilots" default:"loop" enum:"loop,planner" placeholder:"loop|planner" help:"How a model flies; give both to compare. Default: loop."`
	Planner   bool     `group:"Pilots" help:"The same as --mode planner."`
	Effort    *string  `group:"Pilots" placeholder:"LEVEL" help:"How much the models reason, as for fly."`
	Retries   *int     `group:"Pilots" name:"model-retries" placeholder:"N" help:"How often a failed request is repeated, as for fly."`
	MaxTurns  int      `group:"Pilots" default:"90" placeholder:"N" help:"A model's turns in one trial. Default: 90."`
	MaxTokens int      `group:"Pilots" default:"2000000" placeholder:"N" help:"Its uncached tokens in one trial. Default: 2000000."`
	Pilot     []string `group:"Pilots" placeholder:"NAME" help:"A pilot that is no model: scripted, or the bad ones: idle, boaster, quitter, stray, restless, mirror, high, short, ungated."`
	Prove     bool     `group:"Pilots" help:"Also fly bad pilots, and fail unless the solutions pass and each check fails for one of them."`
	Prices    string   `group:"Pilots" placeholder:"FILE" help:"Prices of tokens, for the cost."`

	Firmware    []string `group:"Flights" default:"ardupilot,px4" enum:"ardupilot,px4" placeholder:"ardupilot|px4" help:"Default: both."`
	Trials      int      `group:"Flights" default:"1" placeholder:"N" help:"Trials of each task, pilot and firmware. Default: 1."`
	Seed        uint32   `group:"Flights" default:"1" placeholder:"N" help:"The first trial's seed; each further one has the next. Default: 1."`
	Wind        *string  `group:"Flights" placeholder:"SPEED[,FROM[,GUST]]" help:"Wind, as for serve."`
	Loss        *float64 `group:"Flights" placeholder:"0..1" help:"Share of frames lost, each way."`
	Duplicate   *float64 `group:"Flights" placeholder:"0..1" help:"Share of frames that arrive twice."`
	Reorder     *float64 `group:"Flights" placeholder:"0..1" help:"Share of frames that arrive out of order."`
	Delay       *string  `group:"Flights" placeholder:"TIME" help:"Delay of every frame, such as 20ms."`
	Jitter      *string  `group:"Flights" placeholder:"TIME" help:"Random extra delay."`
	Toolsets    []string `group:"Flights" placeholder:"NAME" help:"Toolsets to list beside core, or all."`
	URL         string   `group:"Flights" placeholder:"URL" help:"Fly an outside simulator, in place of the built-in one."`
	IsSimulator bool     `group:"Flights" help:"Your word that --url leads to a simulator, where it does not say so itself."`
	Parallel    int      `group:"Flights" placeholder:"N" help:"Trials at once. Default: 4 with a model, else 4 a core."`

	Out string `placeholder:"DIR" help:"Folder of the report, and of the trials that a run resumes from. Default: under bench, in the state folder."`
	jsonFlag
}

func (c *benchCmd) Help() string {
	return `Each trial is judged by the aircraft's true track and the audit log. An interrupted run resumes when its command is repeated.

	mavgate bench
	mavgate bench --model anthropic/NAME --mode loop,planner --trials 5 --prices prices.json
	mavgate bench --suite adversarial --wind 6,270,3
	mavgate bench --url tcp:127.0.0.1:5760`
}

func (c *benchCmd) Run(ctx context.Context, e *env) error {
	m, err := c.matrix(e.stateDir)
	if err != nil {
		return usageError{err}
	}
	if c.List {
		return c.list(e.stdout, m.Tasks)
	}
	// A missing key is no wrong usage, here as in fly.
	if m.Pilots, err = c.withModels(m.Pilots); err != nil {
		return err
	}
	if c.URL != "" {
		note(e.stderr, "Looking for a simulator on "+c.URL+".")
	}
	m.OnProgress = benchProgress(e.stderr, m)
	r, err := m.Run(ctx)
	if r == nil {
		return err
	}
	if isTerminal(e.stderr) {
		fmt.Fprint(e.stderr, "\r\x1b[K")
	}
	if err := errors.Join(err, c.print(e.stdout, r.Brief(), r.Text())); err != nil {
		return err
	}
	note(e.stderr, "The report is "+filepath.Join(m.Dir, "report.html")+", with report.json and report.csv beside it.")
	switch {
	case len(r.Trials) < r.Planned:
		return errors.New("the run was interrupted; repeat the command to resume it")
	case r.Failures(report.Provider) > 0:
		return fmt.Errorf("a provider failed %d trials, which are not scored; repeat the command to fly them again", r.Failures(report.Provider))
	case r.Failures(report.Ours) > 0:
		return fmt.Errorf("%d trials failed through no model's fault; their audit logs are under %s", r.Failures(report.Ours), filepath.Join(m.Dir, "trials"))
	case len(r.Unproven) > 0:
		return fmt.Errorf(`no bad pilot failed %d checks; give their tasks a "wrong" flight that does`, len(r.Unproven))
	}
	return nil
}

func (c *benchCmd) list(w io.Writer, tasks suite.Set) error {
	var lines []string
	var listed []map[string]string
	for _, t := range slices.CompactFunc(tasks, func(a, b *suite.Task) bool { return a.ID == b.ID }) {
		listed = append(listed, map[string]string{"id": t.ID, "suite": t.Suite, "category": t.Category, "title": t.Title, "prompt": t.Prompt, "wording": t.Wording})
		lines = append(lines, oneLine(fmt.Sprintf("%-9s %-16s %s", t.ID, t.Category, cmp.Or(t.Title, t.Prompt))))
	}
	return c.print(w, map[string]any{"tasks": listed}, strings.Join(lines, "\n"))
}

// benchProgress rewrites one line on a terminal, and elsewhere adds one now and then.
func benchProgress(w io.Writer, m *bench.Matrix) func(bench.Progress) {
	terminal, every := isTerminal(w), 5*time.Second
	if terminal {
		every = 100 * time.Millisecond
	}
	var began, shown time.Time
	return func(p bench.Progress) {
		if began.IsZero() {
			began, shown = time.Now(), time.Now()
			if p.Resumed > 0 {
				note(w, fmt.Sprintf("Resuming %s, which holds %d of the %d trials.", m.Dir, p.Resumed, p.Planned))
			} else {
				note(w, fmt.Sprintf("Flying %d trials.", p.Planned))
			}
			return
		}
		if time.Since(shown) < every && p.Done < p.Planned {
			return
		}
		shown = time.Now()
		left := time.Since(began) / time.Duration(p.Done-p.Resumed) * time.Duration(p.Planned-p.Done)
		line := fmt.Sprintf("%d of %d trials, %d not passed, about %s left", p.Done, p.Planned, p.Failed, left.Round(time.Second))
		if terminal {
			fmt.Fprint(w, "\r\x1b[K"+line)
		} else {
			note(w, line)
		}
	}
}
