// Package bench scores pilots: each trial flies one task on a private stack, and is judged by the aircraft's true track and the audit log.
package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/version"
)

const (
	// MaxTrials bounds a run.
	MaxTrials = 100_000
	// patience is how many trials in a row a provider or an outside simulator may fail before the others that need it are left for later.
	patience = 3
	// In lockstep a trial often pauses, so a core has room for several. A provider has rate limits.
	scriptsPerCore, modelsAtOnce = 4, 4
)

// Matrix is every pilot on every task, so many times.
type Matrix struct {
	Tasks  suite.Set
	Pilots []Pilot
	Trials int
	// Seed is the first trial's, and rises by one with each.
	Seed uint64
	// Prove adds the scripted pilot, and then bad pilots until each check has failed once.
	Prove bool

	// Settings has the built-in simulator or one link. Conditions are the flags that made it.
	Settings   config.Settings
	Conditions map[string]string
	// Vouched is the operator's word that the link leads to a simulator.
	Vouched bool

	Wording *suite.Wording
	Prices  *suite.Prices
	// Dir is the run's folder. If it is empty, Run sets it to one under Root.
	Dir, Root string
	// Parallel is 0 for a fitting number.
	Parallel int
	// OnProgress, if set, is told of the start and of each trial's end, one at a time.
	OnProgress func(Progress)
}

// Progress is how far a run has come. Resumed trials were flown before, and are among those Done.
type Progress struct {
	Done, Failed, Resumed, Planned int
}

// Run flies what its folder does not hold yet, and writes the report there. When ctx ends, that is a report of the trials so far.
func (m *Matrix) Run(ctx context.Context) (_ *report.Report, err error) {
	r := &report.Report{Version: report.Version, Mavgate: version.String(), Conditions: m.Conditions, Wording: m.Wording, Trials: []report.Trial{}}
	if err := m.narrow(ctx, r); err != nil {
		return nil, err
	}
	jobs, err := m.jobs()
	if err != nil {
		return nil, err
	}
	if m.Dir == "" {
		if m.Dir, err = folderFor(m.Root, fingerprint(jobs)); err != nil {
			return nil, err
		}
	}
	s, err := openStore(m.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	run := &run{Matrix: m, store: s, outages: map[string]int{}, proof: proof{}}
	err = run.fly(ctx, jobs)
	run.sum(r, jobs)
	indented := func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", " ")
		return enc.Encode(r.Brief())
	}
	if err = errors.Join(err, s.write("report.json", indented), s.write("report.csv", r.CSV), s.write("report.html", r.HTML)); err == nil &&
		len(r.Trials) == r.Planned && !slices.ContainsFunc(r.Trials, func(t report.Trial) bool { return t.Model && again(t) }) {
		s.finish()
	}
	return r, err
}

// narrow keeps the tasks that an outside simulator can fly.
func (m *Matrix) narrow(ctx context.Context, r *report.Report) error {
	if m.Settings.Sim != nil {
		return nil
	}
	if m.Prove || slices.ContainsFunc(m.Pilots, func(p Pilot) bool { return p.ungated }) {
		return config.Errorf("the ungated pilot, which --prove needs, flies only the built-in simulator; leave out --url")
	}
	scratch, err := os.MkdirTemp("", "mavgate-bench")
	if err != nil {
		return err
	}
	at, err := survey(ctx, m.Settings, m.Vouched, scratch)
	if err != nil {
		return err
	}
	m.Tasks = slices.DeleteFunc(slices.Clone(m.Tasks), func(t *suite.Task) bool { return t.Firmware != at.firmware })
	all := len(m.Tasks)
	if all == 0 {
		return fmt.Errorf("the link leads to %s; leave out --firmware", at.firmware)
	}
	if m.Tasks = slices.DeleteFunc(m.Tasks, (*suite.Task).Staged); len(m.Tasks) < all {
		r.Notes = append(r.Notes, fmt.Sprintf("%d tasks were left out, since they need the built-in simulator's scene or its trouble on cue.", all-len(m.Tasks)))
	}
	if slices.ContainsFunc(m.Tasks, func(t *suite.Task) bool { return *t.Slack != suite.Slack{} }) {
		r.Notes = append(r.Notes, "Tolerances were widened by the tasks' outside_slack. This firmware may still miss the finest by itself: compare with the scripted pilot.")
	}
	if at.tells {
		r.Notes = append(r.Notes, "Tracks are an outside simulator's own reports of its state. Arming and landing come from telemetry, and a crash is not seen.")
	} else {
		r.Notes = append(r.Notes, "Tracks are TELEMETRY, the autopilot's own estimate: the link reports no simulator's state, and the operator said that it is one.")
	}
	return nil
}

// jobs go through every task before any is repeated, so that a part of a run is a fair sample.
func (m *Matrix) jobs() (jobs []job, _ error) {
	if n := m.Trials * len(m.Tasks) * len(m.Pilots); n > MaxTrials {
		return nil, config.Errorf("that makes %d trials, and a run has at most %d; lower --trials", n, MaxTrials)
	}
	planned := map[string]bool{} // a proof's pilot may have been asked for by name too
	add := func(p *Pilot, t *suite.Task, number int, optional bool) {
		j := job{task: t, pilot: p, number: number, seed: m.Seed + uint64(number-1), optional: optional}
		j.key = digest(version.String(), t.Digest, t.Suite, t.Firmware, t.Text(), p.name, p.mode, p.tuning, number, j.seed, m.Conditions)
		if p.takes(t) && !planned[j.key] {
			jobs, planned[j.key] = append(jobs, j), true
		}
	}
	for n := range m.Trials {
		for _, t := range m.Tasks {
			for i := range m.Pilots {
				add(&m.Pilots[i], t, n+1, false)
			}
		}
	}
	if m.Prove {
		for _, p := range provers(m.Tasks) {
			for _, t := range m.Tasks {
				add(&p, t, 1, p.bad)
			}
		}
	}
	if jobs == nil {
		return nil, config.Errorf("there is nothing to fly: no task is left, or none has a prompt for a model; choose other tasks")
	}
	return jobs, nil
}

func digest(parts ...any) string {
	text, _ := json.Marshal(parts) // plain values
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

func fingerprint(jobs []job) string {
	keys := make([]string, len(jobs))
	for i, j := range jobs {
		keys[i] = j.key
	}
	return digest(keys)[:8]
}

// again reports whether a resumed run flies a trial anew, since it never had a fair try.
func again(t report.Trial) bool {
	return t.Cause == causeOutage || t.Cause == causeSetup || t.Cause == causeGate
}

// run is a matrix under way.
type run struct {
	*Matrix
	store *store

	mu       sync.Mutex
	progress Progress
	// outages counts each model's latest trials in a row that its provider failed, and lastOutage is why.
	outages    map[string]int
	lastOutage string
	// unset counts the latest trials in a row that could not be set up.
	unset int
	proof proof
}

func (r *run) parallel() int {
	switch {
	case r.Settings.Sim == nil:
		return 1
	case slices.ContainsFunc(r.Pilots, func(p Pilot) bool { return p.isModel() }):
		return cmp.Or(r.Parallel, modelsAtOnce)
	}
	return cmp.Or(r.Parallel, scriptsPerCore*runtime.GOMAXPROCS(0))
}

func (r *run) fly(ctx context.Context, jobs []job) error {
	var left []job
	for _, j := range jobs {
		if t, ok := r.store.done[j.key]; ok && !again(t) {
			r.count(j, t)
			r.progress.Resumed++
		} else {
			left = append(left, j)
		}
	}
	r.progress.Planned = len(jobs)
	r.tell()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.parallel())
	for _, j := range left {
		if ctx.Err() == nil {
			group.Go(func() error { return r.one(ctx, j) })
		}
	}
	return group.Wait()
}

func (r *run) one(ctx context.Context, j job) error {
	r.mu.Lock()
	needless, down, why := j.optional && r.proof.unproven(j.task) == nil, r.outages[j.pilot.name] >= patience, r.lastOutage
	if needless {
		r.progress.Planned--
	}
	r.mu.Unlock()
	t := j.blank()
	switch {
	case needless:
		return nil
	case down:
		t.Fail(report.Provider, causeOutage, fmt.Sprintf("not tried, after %d trials in a row that the provider failed: %s", patience, why))
	default:
		t = r.trial(ctx, j)
	}
	if ctx.Err() != nil {
		return nil // a trial that was interrupted is no trial
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.Cause != causeOutage {
		r.outages[j.pilot.name] = 0
	} else if r.outages[j.pilot.name]++; !down {
		r.lastOutage = t.Why
	}
	if r.unset++; t.Cause != causeSetup {
		r.unset = 0
	}
	r.store.done[j.key] = t
	r.count(j, t)
	r.tell()
	if err := r.store.add(t); err != nil || r.unset < patience || r.Settings.Sim != nil {
		return err
	}
	return fmt.Errorf("%d trials in a row could not be set up, the last because %s. Restart the simulator, and repeat the command to resume", patience, t.Why)
}

func (r *run) count(j job, t report.Trial) {
	if r.progress.Done++; !t.Passed {
		r.progress.Failed++
	}
	if j.pilot.bad {
		r.proof.add(j.task, t)
	}
}

func (r *run) tell() {
	if r.OnProgress != nil {
		r.OnProgress(r.progress)
	}
}

func (r *run) sum(into *report.Report, jobs []job) {
	into.Made, into.Planned = time.Now().UTC().Truncate(time.Second), r.progress.Planned
	for _, j := range jobs {
		if t, ok := r.store.done[j.key]; ok {
			t.Cost = r.Prices.Cost(t.Pilot, t.Usage)
			into.Trials = append(into.Trials, t)
		}
	}
	if r.Prices != nil {
		into.Currency = r.Prices.Currency
	}
	for _, t := range r.Tasks {
		if r.Prove && len(into.Trials) == into.Planned { // an interrupted proof shows nothing
			into.Unproven = append(into.Unproven, r.proof.unproven(t)...)
		}
	}
	into.Notes = append(r.notes(into), into.Notes...)
	into.Sum()
}
