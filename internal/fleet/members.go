package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/state"
)

// Args are a tool's arguments, without the vehicle.
type Args = map[string]any

// Members are the vehicles as one caller may see and command them.
type Members interface {
	// Statuses does not wait.
	Statuses() []Status
	// Call runs one vehicle's tool in that caller's name.
	Call(ctx context.Context, vehicle, tool string, args Args) (json.RawMessage, *fault.Fault)
}

// Outcome is what one vehicle made of a command to all.
type Outcome struct { //nolint:errname // it embeds the fault for its keys, and is never returned as an error
	Vehicle string `json:"vehicle"`
	OK      bool   `json:"ok"`
	Note    string `json:"note,omitempty"`
	*fault.Fault
}

// answerWithin keeps a dead link from holding back the answer for the rest. Its command goes on alone.
const answerWithin = 15 * time.Second

// Each calls a tool on all the vehicles at once.
func Each(ctx context.Context, m Members, vehicles []string, tool string, args Args) []Outcome {
	outcomes, ended := make([]Outcome, len(vehicles)), make(chan struct{}, len(vehicles))
	var mu sync.Mutex
	for i, id := range vehicles {
		unanswered := fault.New("fleet.unanswered", "call get_fleet_status", "%s has not answered in %s; %s may yet reach it", id, answerWithin, tool)
		unanswered.OutcomeUnknown = true
		outcomes[i] = Outcome{Vehicle: id, Fault: unanswered}
		go func() {
			o := outcomeOf(ctx, m, id, tool, args)
			mu.Lock()
			outcomes[i] = o
			mu.Unlock()
			ended <- struct{}{}
		}()
	}
	late := time.After(answerWithin)
	for left := len(vehicles); left > 0; left-- {
		select {
		case <-ended:
		case <-late:
			left = 0
		}
	}
	mu.Lock()
	defer mu.Unlock()
	return append([]Outcome(nil), outcomes...)
}

func outcomeOf(ctx context.Context, m Members, id, tool string, args Args) Outcome {
	result, f := m.Call(ctx, id, tool, args)
	var pending struct{ Status string }
	switch {
	case f != nil && f.Rule == "state.on_ground":
		return Outcome{Vehicle: id, OK: true, Note: "on the ground already"}
	case f != nil:
		return Outcome{Vehicle: id, Fault: f}
	case json.Unmarshal(result, &pending) == nil && pending.Status == "running":
		return Outcome{Vehicle: id, OK: true, Note: "still on its way"}
	}
	return Outcome{Vehicle: id, OK: true}
}

// Busy reports whether an order of the vehicle's is under way, as far as can be seen.
func (s *Status) Busy() bool { return s.Connected && s.OrderStatus == state.Running }

// Settled reads statuses until none is busy, or for a time.
func Settled(ctx context.Context, longest time.Duration, read func() ([]Status, error)) ([]Status, error) {
	for end := time.Now().Add(longest); ; {
		list, err := read()
		if err != nil || !slices.ContainsFunc(list, func(s Status) bool { return s.Busy() }) || !time.Now().Before(end) || !lifetime.Pause(ctx, pollEvery) {
			return list, err
		}
	}
}
