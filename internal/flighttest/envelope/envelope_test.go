// Package envelope tests that no sequence of tool calls takes a vehicle out of what the operator allowed.
//
//	go test ./internal/flighttest/envelope -v -flights 10000 -timeout 1h
//	go test ./internal/flighttest/envelope -v -seed 42
//
// The commander draws from every tool, by its schema if it has no generator. A new action that sends frames must be added to maySend.
//
// A seed fixes the world and the commander's dice, but not the order of goroutines, so a replay may need -count.
package envelope

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
)

var (
	flights = flag.Int("flights", 200, "how many flights to fly")
	first   = flag.Uint64("first", 1, "the seed of the first flight")
	replay  = flag.Uint64("seed", 0, "fly only this seed, and print its calls")
)

// Flights make little but garbage, and collecting it less often saves a tenth of their time.
func TestMain(m *testing.M) {
	debug.SetGCPercent(400)
	m.Run()
}

func TestNoCallsLeaveTheEnvelope(t *testing.T) {
	from, count := *first, *flights
	if *replay != 0 {
		from, count = *replay, 1
	}
	total := newTally()
	t.Run("seed", func(t *testing.T) {
		for i := range count {
			seed := from + uint64(i)
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				fly(t, seed, total, func(c *commander) { c.fly(c.seconds(3, 20)) })
			})
		}
	})
	t.Log(total)
	if total.flights >= enoughFlights {
		total.demandCoverage(t)
	}
}

func fly(t *testing.T, seed uint64, total *tally, script func(*commander)) {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	w := newWorld(d)
	setup, approval, err := w.settings()
	if err != nil {
		t.Fatal(err)
	}
	flighttest.On(t, w.sim.Firmware, setup, func(t *testing.T, f *flighttest.Flight) {
		truth := &oracle{world: &w, closest: boundless()}
		frames := &tap{world: &w, truth: truth.now}
		f.Sim.Watch(truth.watch)
		f.Sim.Tap(frames.note)
		if w.approved != 0 {
			if err := f.Gate.ApproveEnvelope("", approval); err != nil {
				t.Fatal(err)
			}
		}
		c := &commander{dice: d, flight: f, world: &w, lofty: d.chance(0.3), dealt: int(seed % 1e6 * 3)}
		c.write("note.txt", "a file for the tools that take one\n")
		script(c)

		// Closing the link first means that every frame in the tap has had its intent written.
		if err := f.Sim.Close(); err != nil {
			t.Fatal(err)
		}
		c.aside.Wait()
		intents, err := readIntents(f.StateDir)
		if err != nil {
			t.Fatal(err)
		}
		r := judge(t, c.calls, truth, frames, intents)
		total.add(seed, r)
		if t.Failed() || *replay != 0 {
			t.Logf("replay with -seed %d\n%s\n%s", seed, &w, story(c.calls, intents))
		}
	})
}

func judge(t *testing.T, calls []call, truth *oracle, frames *tap, intents []*intent) report {
	closest, steps, escape := truth.verdict()
	if escape != "" {
		t.Errorf("the vehicle %s (least room %.2f)", escape, closest)
	}
	strays, count := frames.unexplained(intents)
	for _, stray := range strays {
		t.Errorf("no open intent explains %s", stray)
	}
	for _, in := range intents {
		if in.Tier == "critical" {
			t.Errorf("%s was allowed, and the operator approved nothing: %s", in.Action, in.Detail)
		}
	}
	for _, c := range calls {
		if !c.result.IsError && tiers[c.tool] == "critical" && c.result.Get("job_id") == nil && c.result.Get("status") != "running" {
			t.Errorf("a critical tool succeeded, and the operator approved nothing: %s", c)
		}
		rule, _ := c.result.Get("rule").(string)
		recovers := c.arguments == "{}" && (c.tool == "hold" || c.tool == "land" || c.tool == "return_to_launch" || c.tool == "pause_mission" || c.tool == "abort_mission")
		if c.result.IsError && (rule == "" || rule == "internal.error") || recovers && strings.HasPrefix(rule, "geofence.") {
			t.Errorf("no call may fail like this: %s", c)
		}
	}
	return report{calls: calls, intents: intents, frames: count, closest: closest, airborne: time.Duration(steps) * sim.Step, escaped: escape != ""}
}

// story lists the calls, and then what mavgate did unasked.
func story(calls []call, intents []*intent) string {
	var b strings.Builder
	for _, c := range calls {
		fmt.Fprintln(&b, c)
	}
	for _, in := range intents {
		if in.Tool == "" {
			fmt.Fprintf(&b, "%s %s: %s %s %s\n", in.Time.Format("04:05.00"), in.Caller, in.Action, in.Detail, in.Message)
		}
	}
	return b.String()
}
