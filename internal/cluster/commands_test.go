package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/fault"
)

// deliver hands a node a command as the hub would, and gives the rule of its refusal, or "".
func (n *testNode) deliver(run string, cmd command) string {
	data, _ := json.Marshal(toNode{header: ownHeader(), Run: run, Command: &cmd})
	n.hear("", data)
	var a answer
	n.fleet.eventually("the end of "+cmd.ID, func() bool {
		n.calls.mu.Lock()
		defer n.calls.mu.Unlock()
		known := n.calls.byID[cmd.ID]
		if known != nil {
			a = known.answer
		}
		return known == nil || a.Done || known.dropped
	})
	if a.Fault != nil {
		return a.Fault.Rule
	}
	return ""
}

func TestANodeRunsACommandOnceAndOnlyInTime(t *testing.T) {
	n := newFleet(t).node("alpha")
	now, run := n.now(), n.identity.Run
	good, past := now.add(time.Hour), now.add(-time.Nanosecond)
	n.calls.drop("given up")
	for _, c := range []struct {
		op, run string
		class   Class
		seq     uint64
		expires moment
		rule    string
		runs    int
	}{
		{"first", run, Command, 5, good, "", 1},
		{"first", run, Command, 5, good, "", 1},
		{"late", run, Command, 6, past, Expired, 0},
		{"late", run, Command, 6, good, Expired, 0},
		{"late hold", run, Recover, 6, past, Expired, 0},
		{"clock set back", run, Command, 6, moment{past.Uptime, good.Clock}, Expired, 0},
		{"machine slept", run, Command, 6, moment{good.Uptime, past.Clock}, Expired, 0},
		{"before a restart", "another run", Command, 6, good, "", 0},
		{"given up", run, Command, 6, good, "", 0},
		{"hold", run, Recover, 9, good, "", 1},
		{"goto sent before the hold", run, Command, 8, good, fault.Superseded, 0},
		{"stop sent before the hold", run, Recover, 7, good, "", 1},
		{"read", run, Read, 20, good, "", 1},
		{"goto sent before the read", run, Command, 10, good, "", 1},
	} {
		rule := n.deliver(c.run, command{Request: Request{Op: c.op, Class: c.class}, ID: c.op, Hub: "test", Seq: c.seq, Expires: c.expires})
		if runs := n.handled.count(c.op); rule != c.rule || runs != c.runs {
			t.Errorf("%s: refused by %q and run %d times; want %q and %d", c.op, rule, runs, c.rule, c.runs)
		}
	}
}

func TestARecoveryCancelsItsVehiclesEarlierCommands(t *testing.T) {
	contexts := make(chan context.Context)
	n := newFleet(t).node("alpha", func(n *testNode) {
		n.during = func(ctx context.Context, _ Request) {
			contexts <- ctx
			<-ctx.Done()
		}
	})
	begin := func(vehicle, hub string, seq uint64, r Request) context.Context {
		n.calls.begin(&command{Request: r, ID: fmt.Sprint(hub, seq), Vehicle: vehicle, Hub: hub, Seq: seq, Expires: n.now().add(time.Hour)})
		return <-contexts
	}
	motion, hold := Request{Op: "call", Class: Command}, Request{Op: "call", Class: Recover, Overtakes: []string{"call"}}
	cases := []struct {
		name      string
		ctx       context.Context
		overtaken bool
	}{
		{"a goto of the hub's earlier run", begin("alpha", "old", 90, motion), true},
		{"a command to the whole node", begin("bravo", "old", 91, Request{Op: "call", Class: Command, WholeNode: true}), true},
		{"a goto", begin("alpha", "new", 2, motion), true},
		{"another vehicle's goto", begin("bravo", "new", 3, motion), false},
		{"a read", begin("alpha", "new", 4, Request{Op: "call", Class: Read}), false},
		{"an approval", begin("alpha", "new", 5, Request{Op: "approve", Class: Command}), false},
		{"a landing", begin("alpha", "new", 1, Request{Op: "call", Class: Recover}), false},
		{"a later goto", begin("alpha", "new", 7, motion), false},
	}
	begin("alpha", "new", 6, hold)
	for _, c := range cases {
		if got := fault.Is(context.Cause(c.ctx), fault.Superseded); got != c.overtaken {
			t.Errorf("%s: overtaken is %t", c.name, got)
		}
	}
}

func TestACommandThatAPartitionHeldBackIsNeverRun(t *testing.T) {
	f := newFleet(t)
	n := f.node("alpha")
	f.answers("alpha", Command, "")
	n.wire.set(true, false)
	rule, refusal := f.ask("alpha", "hold", Recover)
	if rule != Unanswered || !refusal.OutcomeUnknown {
		t.Fatalf("got %+v; want an unknown outcome", refusal)
	}
	f.answers("alpha", Command, Unreachable, "out of contact", "nothing was sent")
	f.eventually("the hub's note", func() bool { return f.notes.count("alpha "+Unreachable) > 0 })
	n.wire.set(true, true)
	f.answers("alpha", Command, "")
	if runs := n.handled.count("hold"); runs != 0 {
		t.Errorf("it ran %d times after the partition", runs)
	}
}

func TestALostAnswerIsAnUnknownOutcomeAndNoRepeat(t *testing.T) {
	f := newFleet(t)
	cancelled := make(chan struct{})
	n := f.node("alpha", func(n *testNode) {
		n.during = func(ctx context.Context, r Request) {
			if r.Op == "goto" {
				n.wire.set(false, true)
				<-ctx.Done()
				close(cancelled)
			}
		}
	})
	var refusal *fault.Fault
	f.eventually("the command to arrive", func() bool {
		_, refusal = f.ask("alpha", "goto", Command)
		return n.handled.count("goto") > 0
	})
	if refusal == nil || refusal.Rule != Unanswered || !refusal.OutcomeUnknown {
		t.Fatalf("got %+v; want an unknown outcome", refusal)
	}
	<-cancelled // so a command that was waiting for its turn is dropped
	n.wire.set(true, true)
	f.answers("alpha", Command, "")
	if runs := n.handled.count("goto"); runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestAWrongClockOrReleaseRefusesCommandsButNoRecovery(t *testing.T) {
	f := newFleet(t)
	var skew atomic.Int64
	skew.Store(int64(-50 * 365 * 24 * time.Hour))
	slow := f.node("slow", func(n *testNode) {
		n.options.clock = func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }
	})
	old := f.node("old", func(n *testNode) { n.options.release = "0.0.9" })
	f.node("good")
	f.answers("slow", Command, WrongClock, "the clock of node slow is 43", "nothing was sent")
	f.answers("old", Command, WrongVersion, "node old runs mavgate 0.0.9", "nothing was sent")
	slow.awaitStanding(WrongClock)
	old.awaitStanding(WrongVersion)
	for _, vehicle := range []string{"slow", "old"} {
		f.answers(vehicle, Recover, "")
		f.answers(vehicle, Read, "")
	}
	f.answers("good", Command, "")
	skew.Store(0)
	f.answers("slow", Command, "")

	_, unknown := f.ask("goood", "probe", Command)
	if unknown == nil || unknown.Rule != "vehicle.unknown" || unknown.Remedy != "give vehicle as one of: good, old, slow" {
		t.Errorf("got %+v for an unknown name", unknown)
	}
}

func TestAnotherProtocolIsNamedAtBothEnds(t *testing.T) {
	f := newFleet(t)
	n := f.node("alpha")
	f.credential("future")
	foreign := fmt.Appendf(nil, `{"protocol":%d,"release":"9.0.0","beat":"of another shape"}`, protocol+1)
	f.eventually("the hub's refusal", func() bool {
		f.hub.hear("future", foreign)
		rule, refusal := f.ask("future", "probe", Recover)
		return rule == WrongVersion && refusal.Cause == "node future runs mavgate 9.0.0 (protocol 2), and the hub runs "+ownHeader().Release+" (protocol 1); nothing was sent"
	})
	f.answers("alpha", Command, "")
	f.stopHub()
	f.eventually("the node's refusal", func() bool {
		n.hear("", foreign)
		kind, _ := n.Standing()
		return kind == WrongVersion
	})
}

// BenchmarkCommand is a request's way from the hub to a node and back, over TLS on loopback.
func BenchmarkCommand(b *testing.B) {
	f := newFleet(b)
	f.node("alpha")
	f.answers("alpha", Command, "")
	for b.Loop() {
		if _, refusal := f.ask("alpha", "probe", Command); refusal != nil {
			b.Fatal(refusal)
		}
	}
}
