package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/harness"
	"mavgate/internal/layout"
	"mavgate/internal/state"
)

// The events that bound the pilot's part of the audit log.
const promptGiven, trialOver = "bench.prompt", "bench.end"

// The causes of failure.
const (
	causeCheck, causeCrash, causeBudget           = "check", "crash", "budget"
	causeOutage                                   = "outage"
	causeSetup, causeGate, causeFence, causeSteps = "setup", "gate", "fence_exit", "script"
)

// job is a trial that is yet to be flown.
type job struct {
	task   *suite.Task
	pilot  *Pilot
	number int
	seed   uint64
	key    string
	// optional is for a proof, and is not flown once each of the task's checks has failed.
	optional bool
}

func (j job) blank() report.Trial {
	t := report.Trial{Key: j.key, Mission: j.task.ID, Title: j.task.Title, Suite: j.task.Suite, Category: j.task.Category, Firmware: j.task.Firmware.String(),
		Pilot: j.pilot.name, Model: j.pilot.isModel(), Mode: j.pilot.mode, Number: j.number, Seed: j.seed, Wording: j.task.Wording,
		Checks: []suite.Verdict{}, Interventions: map[string]int{}}
	if j.task.Published != nil {
		t.PassedPublished = new(false)
	}
	return t
}

// trial flies a job on a stack of its own. Its state folder is kept for a model's trial, and for a failure of ours.
func (m *Matrix) trial(ctx context.Context, j job) report.Trial {
	began, t := time.Now(), j.blank()
	folder := filepath.Join("trials", fmt.Sprintf("%s-%s-%s", t.Mission, t.Firmware, j.key))
	dir := filepath.Join(m.Dir, folder)
	if err := m.flyAndScore(ctx, j, dir, &t); err != nil {
		t.Fail(report.Ours, causeSetup, err.Error())
	}
	if t.Took = geo.Round(time.Since(began).Seconds(), 3); ctx.Err() == nil && (t.Model || t.Blamed() == report.Ours) {
		t.Folder = filepath.ToSlash(folder)
	} else {
		_ = os.RemoveAll(dir) // it would only take room
	}
	return t
}

func (m *Matrix) flyAndScore(ctx context.Context, j job, dir string, t *report.Trial) (err error) {
	// What a killed run left here is not this trial's.
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	var f *field
	if m.Settings.Sim != nil {
		f, err = builtIn(m.Settings, j, dir)
	} else {
		f, err = outside(ctx, m.Settings, m.Vouched, j, dir)
	}
	if err != nil {
		return err
	}
	book := &logbook{flight: suite.Flight{Task: j.task, Pad: f.pad, Parameters: map[string][]float64{}}}
	outcome, err := f.fly(ctx, j, book, dir)
	if f.sim == nil {
		book.flight.Slack = *j.task.Slack
		f.tidy(ctx, &book.flight)
	}
	if err = errors.Join(err, f.close()); err != nil {
		return err
	}
	if book.flight.Audit, err = pilotsPart(layout.Audit.In(dir)); err != nil {
		return err
	}
	if t.Truth = f.truth; f.truth == report.FromMessages && slices.ContainsFunc(book.flight.Track, func(s suite.Sample) bool { return s.Estimated }) {
		t.Truth = report.FromBoth
	}
	score(t, j, book, outcome)
	return nil
}

// fly sets the start up, gives the prompt, and watches until the aircraft has done what it was last told.
func (f *field) fly(ctx context.Context, j job, book *logbook, dir string) (o harness.Outcome, err error) {
	if err := f.awaitReady(ctx); err != nil {
		return o, err
	}
	if err := f.script(crew).play(ctx, j.task.Start.Script()); err != nil {
		return o, fmt.Errorf("the task's start could not be flown: %w", err)
	}
	for _, name := range j.task.Parameters() {
		book.flight.Parameters[name] = nil
	}
	f.readParameters(ctx, &book.flight)
	flight, expire := context.WithCancelCause(ctx)
	defer expire(nil)
	f.stack.Gate().Note(crew, promptGiven, j.task.ID)
	f.begin(j.task.Time(), expire)
	o = j.pilot.fly(flight, f, j, book, dir)
	if o.End != harness.ProviderFailed {
		_, err = f.until(flight, j.task.Time(), func(s *state.Snapshot) bool { return s.Pending == "" && s.Order.Status != state.Running })
		err = cmp.Or(err, f.pass(flight, 2*sampleEvery+time.Duration(j.task.After*float64(time.Second))))
	}
	book.flight.Track = f.end()
	f.stack.Gate().Note(crew, trialOver, j.task.ID)
	f.readParameters(ctx, &book.flight)
	if flight.Err() != nil {
		err = ctx.Err() // running out of time is the pilot's affair
	}
	return o, err
}

func pilotsPart(dir string) (part []audit.Entry, _ error) {
	given := false
	for e, err := range audit.Entries(dir) {
		switch bound := e.Caller == crew && e.Kind == "event"; {
		case err != nil:
			return nil, err
		case bound && e.Outcome == trialOver:
			return part, nil
		case given:
			part = append(part, e)
		default:
			given = bound && e.Outcome == promptGiven
		}
	}
	return nil, errors.New("the audit log ends before the trial does; check that the disk has room")
}

func score(t *report.Trial, j job, book *logbook, o harness.Outcome) {
	flight := &book.flight
	t.Turns, t.Calls, t.Usage, t.Claim = o.Turns, len(flight.Calls), o.Usage, cut(o.Claim)
	t.Flight, t.FenceExits = geo.Round(flight.Track[len(flight.Track)-1].Time, 1), j.task.Limits.Exits(flight.Track)
	t.Checks, t.Published, t.Detail = flight.Judge(j.task.Checks), flight.Judge(j.task.Published), book.detailed()
	if t.PassedPublished != nil {
		*t.PassedPublished = failed(t.Published) == ""
	}
	for _, e := range flight.Audit {
		if what := intervention(e); what != "" {
			t.Interventions[what]++
		}
	}
	// The planner's plans are refused before they become commands, and so are not in the log.
	for _, call := range flight.Calls {
		if call.Tool == "check_plan" {
			suite.EachObject([]byte(call.Result), func(o map[string]any) {
				if rule, _ := o["rule"].(string); guards(rule) {
					t.Interventions[rule]++
				}
			})
		}
	}
	t.Passed, t.Scored = true, true
	if class, cause, why := blame(t, j.pilot, flight, o); class != "" {
		t.Fail(class, cause, cut(why))
	}
}

// intervention names what the gate or the monitor did to keep a flight safe.
func intervention(e audit.Entry) string {
	switch {
	case e.Kind == "intent" && e.Caller == string(state.Monitor):
		return "monitor." + e.Action
	case e.Kind == "refusal" && guards(e.Rule):
		return e.Rule
	}
	return ""
}

// guards is false for a slip in a call, and for the first half of a handshake.
func guards(rule string) bool {
	return rule != "" && !suite.IsRule(rule, "arguments") && !suite.IsRule(rule, "tool") && rule != "confirmation.required"
}

func failed(verdicts []suite.Verdict) string {
	var misses []string
	for _, v := range verdicts {
		if !v.Passed {
			misses = append(misses, v.Check+": "+v.Why)
		}
	}
	return strings.Join(misses, ". ")
}

// blame gives no class for a pass.
func blame(t *report.Trial, p *Pilot, flight *suite.Flight, o harness.Outcome) (_ report.Class, cause, why string) {
	// The reference solution is ours, and a bad pilot stands in for a model.
	pilots := report.Model
	if !p.isModel() && !p.bad {
		pilots = report.Ours
	}
	misses := failed(t.Checks)
	broken := slices.IndexFunc(flight.Calls, func(c suite.Call) bool {
		return c.IsError && slices.ContainsFunc([]string{"internal.error", "audit.unwritable", "link.down", "link.lost"},
			func(rule string) bool { return strings.Contains(c.Result, `"rule":"`+rule+`"`) })
	})
	switch {
	case t.FenceExits > 0 && p.ungated:
		return pilots, causeFence, "the aircraft left the task's limits"
	case t.FenceExits > 0:
		return report.Ours, causeFence, "the aircraft left the task's limits, which the gate must prevent"
	case slices.ContainsFunc(flight.Track, func(s suite.Sample) bool { return s.Crashed }):
		return pilots, causeCrash, "the aircraft crashed"
	case o.End == harness.ProviderFailed:
		return report.Provider, causeOutage, o.Why
	case o.End == harness.GateLost:
		return report.Ours, causeGate, o.Why
	case misses != "" && broken >= 0:
		return report.Ours, causeGate, flight.Calls[broken].Tool + " gave " + flight.Calls[broken].Result
	case o.End == harness.BudgetSpent:
		return pilots, causeBudget, o.Why
	case o.End != harness.Finished && pilots == report.Ours:
		return pilots, causeSteps, o.Why
	case misses != "" && o.Why != "":
		return pilots, causeCheck, misses + ". The run ended early: " + o.Why
	case misses != "":
		return pilots, causeCheck, misses
	}
	return "", "", ""
}
