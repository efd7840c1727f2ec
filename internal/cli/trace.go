package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mavgate/internal/harness"
	"mavgate/internal/statedir"
)

var _ = subcommand[traceCmd]("trace", "Inspect", "Read the traces of fly, chat and run.")

type traceCmd struct {
	List traceListCmd `cmd:"" help:"List the latest runs."`
	Show traceShowCmd `cmd:"" help:"Show a run, as the terminal did."`
}

// traces gives the files of the state folder, oldest first. With none given, it looks in the default ones and the running daemons'.
func traces(ctx context.Context, e *env) (files []string, _ error) {
	var dirs []statedir.Dir
	for _, simulated := range []bool{false, true} {
		dir, err := statedir.Choose(e.stateDir, simulated)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	if e.stateDir == "" {
		for _, d := range statedir.Running(ctx) {
			dirs = append(dirs, d.Dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		files = append(files, harness.Traces(string(dir))...)
	}
	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(filepath.Base(a), filepath.Base(b)) })
	return files, nil
}

// traced is a run in brief.
type traced struct {
	File    string    `json:"file"`
	Started time.Time `json:"started"`
	Model   string    `json:"model"`
	Task    string    `json:"task"`
	// Outcome is nil for a run that is still going, or was killed.
	Outcome *harness.Outcome `json:"outcome"`
	Problem string           `json:"problem,omitempty"`
}

func tracedIn(file string, events []harness.Event) traced {
	t := traced{File: file}
	for _, e := range events {
		switch {
		case e.Vehicle != events[0].Vehicle: // an agent under a coordinator
		case e.Kind == harness.Started:
			t.Started, t.Model, t.Task = e.At, e.Model, e.Text
		case e.Kind == harness.Told && !e.ByHarness:
			t.Task = cmp.Or(t.Task, e.Text)
		case e.Kind == harness.Ended:
			t.Outcome = e.Outcome
		}
	}
	return t
}

type traceListCmd struct {
	jsonFlag
	Last uint `default:"20" placeholder:"N" help:"How many to list. Default: ${default}."`
}

func (c *traceListCmd) Run(ctx context.Context, e *env) error {
	files, err := traces(ctx, e)
	if err != nil {
		return err
	}
	list, lines := []traced{}, []string{}
	for _, file := range files[uint(len(files))-min(uint(len(files)), c.Last):] {
		events, err := harness.ReadTrace(file)
		t, end := tracedIn(file, events), "no end"
		if err != nil {
			t.Problem, end = err.Error(), "unreadable"
		} else if t.Outcome != nil {
			end = string(t.Outcome.End)
		}
		list = append(list, t)
		lines = append(lines, oneLine(fmt.Sprintf("%s  %-11s %s  %s", file, end, cmp.Or(t.Model, "no model"), shorten(t.Task, 60))))
	}
	return c.print(e.stdout, map[string]any{"traces": list}, cmp.Or(strings.Join(lines, "\n"), "There is no trace yet; fly, chat and run each leave one."))
}

type traceShowCmd struct {
	File string `arg:"" optional:"" help:"The trace. Default: the latest."`
	jsonFlag
}

func (c *traceShowCmd) Run(ctx context.Context, e *env) error {
	if c.File == "" {
		files, err := traces(ctx, e)
		if err != nil || len(files) == 0 {
			return cmp.Or(err, errors.New("there is no trace; name its file, or the --state-dir that the run had"))
		}
		c.File = files[len(files)-1]
	}
	events, err := harness.ReadTrace(c.File)
	if err != nil {
		return err
	}
	t := tracedIn(c.File, events)
	if c.JSON {
		return printJSON(e.stdout, struct {
			traced
			Events []harness.Event `json:"events"`
		}{t, events})
	}
	s := newScreen(e.stdout)
	s.whole = true
	s.several = slices.ContainsFunc(events, func(e harness.Event) bool { return e.Vehicle != events[0].Vehicle })
	s.line(plain, fmt.Sprintf("%s, %s", t.Started.Local().Format(time.DateTime), cmp.Or(t.Model, "no model"))) //nolint:gosmopolitan // for a person
	for _, event := range events {
		if event.Text != "" && (event.Kind == harness.Started && event.Vehicle == events[0].Vehicle || event.Kind == harness.Told && !event.ByHarness) {
			s.line(plain, "you> "+event.Text)
		}
		s.show(event)
	}
	end := "The trace has no end: the run is still going, or was killed."
	if t.Outcome != nil {
		end = describeOutcome(*t.Outcome)
	}
	return errors.Join(s.close(), printText(e.stdout, end))
}
