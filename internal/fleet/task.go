package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/state"
)

const (
	pollEvery = 200 * time.Millisecond
	// lostAfter is how long a vehicle may be out of contact before its work is handed on.
	lostAfter = 10 * time.Second
	// stalledAfter is how long a task may get nowhere.
	stalledAfter = 3 * time.Minute
	keptTasks    = 16
)

// Report is where a task stands.
type Report struct {
	ID     string       `json:"task_id"`
	Name   string       `json:"of"`
	Status state.Status `json:"status"`
	Detail string       `json:"detail"`
	// Unit is what Done and Total count.
	Unit     string          `json:"unit"`
	Done     int             `json:"done"`
	Total    int             `json:"total"`
	Vehicles []VehicleReport `json:"vehicles"`
	// Found is what a search has found, as detect_objects gave it, with the vehicle that saw it.
	Found map[string]any `json:"found,omitempty"`
}

// VehicleReport is one vehicle's part in it.
type VehicleReport struct {
	ID   string `json:"id"`
	Done int    `json:"done"`
	// DroppedOut says why it has left the task, and Waiting what holds it up.
	DroppedOut string `json:"dropped_out,omitempty"`
	Waiting    string `json:"waiting,omitempty"`
}

// Task is work for several vehicles that outlasts its call.
type Task struct {
	caller  string
	members Members
	life    context.Context
	stop    context.CancelFunc
	// begun is closed once every vehicle has had its first answer, and ended once the report is final.
	begun, ended chan struct{}

	mu       sync.Mutex
	report   Report
	hands    []*hand
	statuses map[string]Status
	// refusal is the first one that was not merely a reason to wait.
	refusal *fault.Fault
}

// hand is a vehicle in a task.
type hand struct {
	VehicleReport
	// life ends when it drops out, which also drops a command of the task's that is still waiting.
	life context.Context
	stop context.CancelFunc
	// order is its latest from before the task, and heard when it was last in contact.
	order int
	heard time.Time
}

// Tasks are the running tasks and the latest that have ended. The zero value is ready.
type Tasks struct {
	mu    sync.Mutex
	list  []*Task
	count int
}

// Crew is who is asked to do a task.
type Crew struct {
	Caller   string
	Members  Members
	Vehicles []Status
	// Go runs the task, on a context that ends with the daemon.
	Go func(func(context.Context)) error
}

func (ts *Tasks) start(c Crew, name, unit string, total int, work func(*Task)) (*Task, error) {
	t := &Task{caller: c.Caller, members: c.Members, begun: make(chan struct{}), ended: make(chan struct{}), statuses: map[string]Status{}}
	t.life, t.stop = context.WithCancel(context.Background())
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, s := range c.Vehicles {
		if i := slices.IndexFunc(ts.list, func(other *Task) bool { return other.employs(s.ID) }); i >= 0 {
			t.stop()
			return nil, fault.New("fleet.busy", "call get_fleet_task to wait for it, or hold_all to end it", "%s is at work on %s", s.ID, ts.list[i].Report().ID)
		}
		h := &hand{VehicleReport: VehicleReport{ID: s.ID}, order: s.OrderID, heard: time.Now()}
		h.life, h.stop = context.WithCancel(t.life)
		t.hands, t.statuses[s.ID] = append(t.hands, h), s
	}
	ts.count++
	t.report = Report{ID: fmt.Sprint("task-", ts.count), Name: name, Status: state.Running, Detail: "under way", Unit: unit, Total: total}
	err := c.Go(func(daemon context.Context) {
		defer context.AfterFunc(daemon, t.stop)()
		defer t.finish(state.Interrupted, "mavgate is shutting down")
		work(t)
	})
	if err != nil {
		t.stop()
		return nil, err
	}
	if i := slices.IndexFunc(ts.list, func(old *Task) bool { return old.life.Err() != nil }); i >= 0 && len(ts.list) >= keptTasks {
		ts.list = slices.Delete(ts.list, i, i+1)
	}
	ts.list = append(ts.list, t)
	return t, nil
}

// Find gives one of the caller's tasks; "" is its latest.
func (ts *Tasks) Find(caller, id string) (*Task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range slices.Backward(ts.list) {
		if t.caller == caller && (id == "" || t.Report().ID == id) {
			return t, nil
		}
	}
	const remedy = "to wait for takeoff_all, land_all or return_all, call get_fleet_status with wait_s; survey_area, search_area and move_formation start tasks"
	if id == "" {
		return nil, fault.New("fleet.no_task", remedy, "you have started no fleet task")
	}
	return nil, fault.New("fleet.no_task", remedy, "you have no fleet task %.40q", id)
}

// Dismiss takes vehicles out of their tasks, so that none sends them off again.
func (ts *Tasks) Dismiss(vehicles []string, why string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.list {
		for _, h := range t.hands {
			if t.life.Err() == nil && slices.Contains(vehicles, h.ID) {
				t.drop(h, why)
			}
		}
	}
}

func (t *Task) employs(vehicle string) bool {
	return slices.ContainsFunc(t.hands, func(h *hand) bool { return h.ID == vehicle && h.life.Err() == nil })
}

// Report says where the task stands now.
func (t *Task) Report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.report
	for _, h := range t.hands {
		r.Vehicles = append(r.Vehicles, h.VehicleReport)
	}
	return r
}

// Wait gives the report once the task has ended, or after a time.
func (t *Task) Wait(ctx context.Context, longest time.Duration) Report {
	select {
	case <-t.ended:
	case <-ctx.Done():
	case <-time.After(longest):
	}
	return t.Report()
}

// Begun waits for the vehicles' first answers. If the task has failed before it did anything, the error is the gate's refusal.
func (t *Task) Begun(ctx context.Context) (Report, error) {
	select {
	case <-t.begun:
	case <-t.ended:
	case <-ctx.Done():
	case <-time.After(answerWithin):
	}
	r := t.Report()
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.Status == state.Failed && r.Done == 0 && t.refusal != nil {
		return r, t.refusal
	}
	return r, nil
}

func (t *Task) finish(status state.Status, detail string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.report.Status == state.Running {
		t.report.Status, t.report.Detail = status, fmt.Sprintf(detail, args...)
		t.stop()
		close(t.ended)
	}
}

func (t *Task) drop(h *hand, why string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h.life.Err() == nil {
		h.DroppedOut, h.Waiting = why, ""
		h.stop()
	}
}

func (t *Task) refused(vehicle string, f *fault.Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refusal == nil {
		named := *f
		named.Cause = vehicle + ": " + f.Cause
		t.refusal = &named
	}
}

// active lists the vehicles that have not dropped out.
func (t *Task) active() (ids []string) {
	for _, h := range t.hands {
		if h.life.Err() == nil {
			ids = append(ids, h.ID)
		}
	}
	return ids
}

func (t *Task) status(h *hand) Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.statuses[h.ID]
}

// poll reads the statuses, and drops each vehicle that is no longer the task's to command. tool is the one that the task gives orders by.
func (t *Task) poll(tool string) {
	all := t.members.Statuses()
	t.mu.Lock()
	for _, s := range all {
		if _, ours := t.statuses[s.ID]; ours {
			t.statuses[s.ID] = s
		}
	}
	t.mu.Unlock()
	for _, h := range t.hands {
		s := t.status(h)
		if s.Connected {
			h.heard = time.Now()
		}
		switch {
		case time.Since(h.heard) > lostAfter:
			t.drop(h, "it is out of contact")
		case s.Owner != state.Agents:
			t.drop(h, "the "+string(s.Owner)+" has it")
		case s.InAir != nil && !*s.InAir:
			t.drop(h, "it is on the ground")
		case s.OrderID > h.order && s.Order != tool:
			t.drop(h, "it was given another order: "+s.Order)
		}
	}
}
