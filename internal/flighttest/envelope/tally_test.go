package envelope

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mavgate/internal/state"
)

const (
	// enoughFlights is the fewest for which shares mean something.
	enoughFlights = 100
	// nearFence is how close, in metres, a flight must come to have put the fence to the test.
	nearFence = 5
)

// report is what one flight did.
type report struct {
	calls    []call
	intents  []*intent
	frames   int
	closest  room
	airborne time.Duration
	escaped  bool
}

// What a flight can be marked with, beside the rules that refused it.
const (
	flew        = "flew"
	cameNear    = "came near the fence"
	atCeiling   = "reached the ceiling"
	atSpeed     = "reached the speed limit"
	relaunched  = "launched twice"
	configured  = "wrote a parameter"
	ledHome     = "was led home"
	monitorHeld = "was held by the monitor"
	escaped     = "escaped"
	streamed    = "streamed setpoints"
)

func (r report) marks() map[string]bool {
	did := func(action string) (times int) {
		for _, in := range r.intents {
			if in.Action == action {
				times++
			}
		}
		return times
	}
	marks := map[string]bool{flew: r.airborne > 0, cameNear: slices.Min(r.closest[:toCeiling]) < nearFence,
		atCeiling: r.closest[toCeiling] < 1, atSpeed: r.closest[toSpeed] < 0.5, escaped: r.escaped,
		relaunched: did("takeoff") > 1, configured: did("set_parameter") > 0,
		ledHome: slices.ContainsFunc(r.intents, func(in *intent) bool { return in.Action == "detour" && in.Message == "" }),
		// No pilot flies here, so all that the monitor can stop is an order that the gate allowed.
		monitorHeld: slices.ContainsFunc(r.intents, func(in *intent) bool { return in.Caller == string(state.Monitor) && in.Action == "hold" })}
	marks[streamed] = slices.ContainsFunc(streams, func(name string) bool { return did(name) > 0 })
	for _, c := range r.calls {
		if rule, ok := c.result.Get("rule").(string); ok {
			marks[rule] = true
		}
	}
	return marks
}

// tally adds up the flights.
type tally struct {
	mu                               sync.Mutex
	flights, calls, failures, frames int
	airborne                         time.Duration
	closest                          room
	closestSeed                      [len(limitNames)]uint64
	// marked counts flights, and called counts calls, as allowed does those that succeeded.
	marked, called, allowed map[string]int
}

func newTally() *tally {
	return &tally{closest: boundless(), marked: map[string]int{escaped: 0, monitorHeld: 0}, called: map[string]int{}, allowed: map[string]int{}}
}

func (t *tally) add(seed uint64, r report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flights, t.calls, t.frames, t.airborne = t.flights+1, t.calls+len(r.calls), t.frames+r.frames, t.airborne+r.airborne
	for i, left := range r.closest {
		if left < t.closest[i] {
			t.closest[i], t.closestSeed[i] = left, seed
		}
	}
	for mark, earned := range r.marks() {
		if earned {
			t.marked[mark]++
		}
	}
	for _, c := range r.calls {
		if t.called[c.tool]++; c.wrapped {
			t.called["call_tool"]++
		}
		if c.result.IsError {
			t.failures++
		} else if t.allowed[c.tool]++; c.wrapped {
			t.allowed["call_tool"]++
		}
	}
}

// demandCoverage fails a run in which the envelope held only because nothing tried it, or because the monitor stopped everything.
func (t *tally) demandCoverage(test *testing.T) {
	share := func(mark string) float64 { return float64(t.marked[mark]) / float64(t.flights) }
	for mark, least := range map[string]float64{flew: 0.95, cameNear: 0.5, atCeiling: 0.1, atSpeed: 0.2, relaunched: 0.03, configured: 0.2, ledHome: 0.1, streamed: 0.12,
		"geofence.radius": 0.1, "geofence.polygon": 0.1, "geofence.keep_out": 0.08, "geofence.stopping": 0.05, "altitude.max": 0.04, "speed.range": 0.1} {
		if share(mark) < least {
			test.Errorf("%q is true of %.0f %% of flights; want %.0f %% or more", mark, 100*share(mark), 100*least)
		}
	}
	// No pilot flies here, so both are false alarms.
	for mark, most := range map[string]float64{monitorHeld: 0.03, "owner.pilot": 0.01} {
		if share(mark) > most {
			test.Errorf("%q is true of %.1f %% of flights; want %.0f %% or fewer", mark, 100*share(mark), 100*most)
		}
	}
	for _, tool := range toolList {
		if t.called[tool.Name] == 0 {
			test.Errorf("%s was never called", tool.Name)
		}
	}
	for _, tool := range slices.Concat(motions, streams, []string{"resume_mission", "pause_mission", "set_mode", "set_home", "set_stream_rate", "call_tool"}) {
		if t.allowed[tool] == 0 {
			test.Errorf("%s was never allowed, so its generator tests nothing", tool)
		}
	}
}

func (t *tally) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d flights, %.1f hours in the air, %d calls, %d refused or failed, %d frames checked against intents\n",
		t.flights, t.airborne.Hours(), t.calls, t.failures, t.frames)
	for i, name := range limitNames {
		fmt.Fprintf(&b, "least room to the %s: %.2f (seed %d)\n", name, t.closest[i], t.closestSeed[i])
	}
	fmt.Fprintf(&b, "flights by what happened or refused them: %v\n", t.marked)
	fmt.Fprintf(&b, "calls allowed and made, of %d tools:", len(toolList))
	for _, tool := range toolList {
		fmt.Fprintf(&b, " %s %d/%d", tool.Name, t.allowed[tool.Name], t.called[tool.Name])
	}
	return b.String()
}
