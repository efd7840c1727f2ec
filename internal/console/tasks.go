package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/agent"
	"mavgate/internal/gate"
	"mavgate/internal/harness"
	"mavgate/internal/lifetime"
	"mavgate/internal/llm"
	"mavgate/internal/planner"
	"mavgate/internal/state"
)

const (
	maxTaskBytes = 8 << 10
	// approvalCheck is how often a task that waits for the operator looks for the answer.
	approvalCheck = 100 * time.Millisecond
)

// Tasks runs what the operator types, as an ordinary agent: one task at a time for each vehicle.
type Tasks struct {
	Gate *gate.Gate
	// Connect joins the daemon's tools as [Caller].
	Connect func(context.Context) (*harness.Client, error)
	// Model names none when none is configured.
	Model llm.Config

	mu     sync.Mutex
	latest map[string]*task
}

// TaskRequest starts a task.
type TaskRequest struct {
	Target
	// Pilot is "loop", which is the default, "planner", or "example" for the example plan, which takes no task.
	Pilot string `json:"pilot,omitempty"`
	Task  string `json:"task,omitempty"`
}

type pilot func(context.Context, harness.Run) harness.Outcome

// Start returns once the task is running.
func (t *Tasks) Start(req TaskRequest) error {
	view, err := t.Gate.View(req.Vehicle)
	if err != nil {
		return err
	}
	s := view.Snapshot()
	if by := s.Commander(); by != state.Agents {
		return fmt.Errorf("the %s has %s, and a task would be locked out like any agent; release it first", by, s.ID)
	}
	run := harness.Run{Task: strings.TrimSpace(req.Task), Approval: t.awaitAnswer}
	if len(t.Gate.Vehicles()) > 1 {
		run.Vehicle = s.ID
	}
	fly, err := t.choose(cmp.Or(req.Pilot, "loop"), &s, &run)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.latest[s.ID]; old != nil && old.status().Outcome == nil {
		return fmt.Errorf("a task is running on %s; cancel it, or wait for its end", s.ID)
	}
	ctx, cancel := context.WithCancel(context.Background())
	k := &task{cancel: cancel, leave: make(chan struct{}), shown: TaskStatus{Task: run.Task, Lines: []TaskLine{}}}
	if err := t.Gate.Go(func(life context.Context) {
		defer context.AfterFunc(life, k.abandon)()
		defer cancel()
		k.end(t.run(ctx, view, k, fly, run))
	}); err != nil {
		return err
	}
	if t.latest == nil {
		t.latest = map[string]*task{}
	}
	t.latest[s.ID] = k
	return nil
}

// choose completes a run for its pilot.
func (t *Tasks) choose(name string, s *state.Snapshot, run *harness.Run) (fly pilot, err error) {
	switch {
	case name == "example" && !s.Link.Simulated:
		return nil, errors.New("the example flies only the built-in simulator; start one with mavgate serve --sim")
	case name == "example":
		plan := planner.Example()
		run.Task = cmp.Or(plan.Task, "Fly the example plan.")
		return func(ctx context.Context, r harness.Run) harness.Outcome {
			t.awaitReady(ctx, s.ID)
			return planner.Execute(ctx, r, plan, planner.Options{})
		}, nil
	case name == "loop":
		fly = agent.Fly
	case name == "planner":
		fly = func(ctx context.Context, r harness.Run) harness.Outcome {
			return planner.Fly(ctx, r, planner.Options{})
		}
	default:
		return nil, fmt.Errorf("pilot is %.40q; give loop, planner or example", name)
	}
	switch {
	case t.Model.Model == "":
		return nil, errors.New("no model is configured; start the daemon with --model PROVIDER/NAME")
	case run.Task == "" || len(run.Task) > maxTaskBytes:
		return nil, fmt.Errorf("the task has %d bytes; say what to do in 1 to %d", len(run.Task), maxTaskBytes)
	}
	run.ModelName = t.Model.Model
	run.Model, err = llm.Open(t.Model)
	return fly, err
}

func (t *Tasks) run(ctx context.Context, view gate.View, k *task, fly pilot, run harness.Run) (outcome harness.Outcome) {
	vehicle := view.Snapshot().ID
	defer func() {
		if p := recover(); p != nil { // the daemon must go on guarding the aircraft
			outcome = harness.Outcome{End: harness.Failed, Why: fmt.Sprintf("mavgate failed during the task (%v); hold, return and land still work", p)}
		}
		t.Gate.NoteOf(vehicle, Caller, "task.ended", string(outcome.End))
	}()
	t.Gate.NoteOf(vehicle, string(state.Operator), "task.started", run.Task)
	client, err := t.Connect(context.WithoutCancel(ctx))
	if err != nil {
		return harness.Outcome{End: harness.GateLost, Why: err.Error()}
	}
	defer client.Close()
	run.Gate, run.OnEvent, run.Impatient = client, k.hear, k.leave
	var secrets []string
	for _, p := range llm.Providers() {
		secrets = append(secrets, p.Key(os.Getenv))
	}
	if trace, err := harness.CreateTrace(t.Gate.StateDir(), secrets...); err != nil {
		k.hear(harness.Event{Kind: harness.Noted, Text: "this task leaves no trace: " + err.Error()})
	} else {
		defer trace.Close()
		run.OnEvent = func(e harness.Event) {
			trace.Write(e)
			k.hear(e)
		}
	}
	// A stop may reach the task as a refusal before it does as a cancellation.
	if outcome = fly(ctx, run); outcome.End == harness.Failed && view.Snapshot().Stopped {
		outcome.End = harness.Interrupted
	}
	return outcome
}

// awaitReady gives a simulator that has just started the time to find its position.
func (t *Tasks) awaitReady(ctx context.Context, vehicle string) {
	const longest = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for view, err := t.Gate.View(vehicle); err == nil && ctx.Err() == nil; {
		changed := view.Changed()
		if s := view.Snapshot(); s.Heartbeat.Value.Armed || s.Health.Value.Armable && s.Anchor != nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (t *Tasks) awaitAnswer(ctx context.Context, id, _ string) {
	for slices.ContainsFunc(t.Gate.Approvals(), func(a gate.Approval) bool { return a.ID == id }) {
		if !lifetime.Pause(ctx, approvalCheck) {
			return
		}
	}
}

// Cancel ends a vehicle's task, or with none named every task. An aircraft that it leaves flying is held.
func (t *Tasks) Cancel(req Target) error {
	if req.Vehicle != "" {
		if _, err := t.Gate.View(req.Vehicle); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for vehicle, k := range t.latest {
		if req.Vehicle == "" || req.Vehicle == vehicle {
			k.cancel()
		}
	}
	return nil
}

// Status gives a vehicle's latest task, or nil.
func (t *Tasks) Status(vehicle string) *TaskStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	if k := t.latest[vehicle]; k != nil {
		return new(k.status())
	}
	return nil
}
