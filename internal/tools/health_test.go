package tools

import (
	"testing"
	"time"

	"mavgate/internal/state"
)

// After a return that ended a stream, real PX4 goes back to OFFBOARD on disarming, and fails its checks for that mode.
func TestTheLastFlightsModeIsNoPrearmProblem(t *testing.T) {
	for word, want := range map[state.Word]bool{state.Offboard: false, state.Land: false, state.Hold: true} {
		now := time.Now()
		s := state.Snapshot{Now: now, Health: state.Read(state.Health{}, now), Heartbeat: state.Read(state.Heartbeat{Mode: state.Mode{Word: word}}, now)}
		if got := prearmProblem(&s); (got != "") != want {
			t.Errorf("in %s, got %q", word, got)
		}
	}
}
