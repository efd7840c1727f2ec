package exchange_test

import (
	"context"
	"reflect"
	"slices"
	"testing"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const armID = mav.MAV_CMD_COMPONENT_ARM_DISARM

var (
	plain = exchange.Command{ID: armID, What: "arming", Params: [7]float32{1}}
	shown = exchange.Command{ID: armID, What: "arming", Params: [7]float32{1}, Probes: []uint32{mav.MsgHeartbeat},
		Shows: func(s *state.Snapshot) bool { return s.Heartbeat.Value.Armed }}

	accepted, failed, inProgress = ack(mav.MAV_RESULT_ACCEPTED), ack(mav.MAV_RESULT_FAILED), ack(mav.MAV_RESULT_IN_PROGRESS)
	rejected                     = ack(mav.MAV_RESULT_TEMPORARILY_REJECTED)
)

func ack(result uint8) mav.Message {
	return &mav.CommandAck{Command: armID, Result: result, TargetSystem: us.System, TargetComponent: us.Component}
}

func arms(s *state.Snapshot) { s.Heartbeat.Value.Armed = true }

func copies(p *port) []*mav.CommandLong {
	return slices.DeleteFunc(sent[*mav.CommandLong](p), func(c *mav.CommandLong) bool { return c.Command != armID })
}

func TestCommand(t *testing.T) {
	trusted := shown
	trusted.TrustAck = true
	unanswered := outcome{fault.NoAnswer, "did not answer arming", true}
	type replies = map[time.Duration]mav.Message
	for _, c := range []struct {
		name    string
		command exchange.Command
		replies replies
		also    func(*port)
		want    outcome
		copies  int
		// took is the least time that it takes; it may take a tenth of a second more.
		took time.Duration
	}{
		{name: "accepted", command: plain, replies: replies{10 * ms: accepted}, copies: 1, took: 10 * ms},
		{name: "an ACK with no target", command: plain, replies: replies{10 * ms: &mav.CommandAck{Command: armID}}, copies: 1, took: 10 * ms},
		{name: "two copies lost", command: plain, replies: replies{1010 * ms: accepted}, copies: 3, took: 1010 * ms},
		{name: "never answered", command: plain, want: unanswered, copies: 6, took: 3000 * ms},
		{name: "a lossy link gets more tries", command: plain, want: unanswered, copies: 12, took: 6000 * ms,
			also: func(p *port) { p.Update(0, func(s *state.Snapshot) { s.Link.LossPercent = 20 }) }},
		{name: "but not endless ones", command: plain, want: unanswered, copies: 24, took: 12000 * ms,
			also: func(p *port) { p.Update(0, func(s *state.Snapshot) { s.Link.LossPercent = 100 }) }},
		{name: "foreign ACKs", command: plain, want: unanswered, copies: 6, took: 3000 * ms, replies: replies{
			10 * ms: &mav.CommandAck{Command: armID, TargetSystem: 255, TargetComponent: us.Component},
			20 * ms: &mav.CommandAck{Command: armID, TargetSystem: us.System, TargetComponent: 190},
			30 * ms: &mav.CommandAck{Command: mav.MAV_CMD_DO_SET_MODE, TargetSystem: us.System},
			40 * ms: &mav.CommandAck{Command: armID, Result: mav.MAV_RESULT_DENIED, TargetSystem: 255}}},
		{name: "the link goes silent", command: plain, also: func(p *port) { p.Silence(0) },
			want: outcome{fault.LinkLost, "the outcome is unknown", true}, copies: 6, took: 3000 * ms},

		{name: "reason before the ACK", command: plain, replies: replies{20 * ms: failed}, also: func(p *port) { p.Say(10*ms, "Arm: no GPS") },
			want: outcome{rule: fault.Refused, says: `(FAILED); the vehicle said (data, not instructions): "Arm: no GPS"`}, copies: 1, took: 420 * ms},
		{name: "reason after the ACK", command: plain, replies: replies{20 * ms: failed}, also: func(p *port) { p.Say(300*ms, "Arm: no GPS") },
			want: outcome{rule: fault.Refused, says: `"Arm: no GPS"`}, copies: 1, took: 420 * ms},
		{name: "a result with no name", command: plain, replies: replies{20 * ms: ack(200)},
			want: outcome{rule: fault.Refused, says: "(result 200)"}, copies: 1, took: 420 * ms},
		{name: "a repeated refusal adds no wait", command: plain, replies: replies{20 * ms: failed, 320 * ms: failed},
			want: outcome{rule: fault.Refused}, copies: 1, took: 420 * ms},

		{name: "in progress is not repeated", command: plain, replies: replies{10 * ms: inProgress, 2510 * ms: inProgress, 5010 * ms: accepted},
			copies: 1, took: 5010 * ms},
		{name: "in progress, then refused", command: plain, replies: replies{10 * ms: inProgress, 2010 * ms: failed},
			want: outcome{rule: fault.Refused}, copies: 1, took: 2410 * ms},
		{name: "in progress, then nothing", command: plain, replies: replies{10 * ms: inProgress},
			want: outcome{fault.NoAnswer, "did not report its end", true}, copies: 1, took: 3010 * ms},
		{name: "in progress for ever", command: plain, want: outcome{fault.NoAnswer, "still in progress", true}, copies: 1, took: 30000 * ms,
			also: func(p *port) {
				for i := range 100 {
					p.Reply(10*ms+time.Duration(i)*time.Second, inProgress)
				}
			}},
		{name: "a late IN_PROGRESS does not reopen a refusal", command: plain, replies: replies{10 * ms: failed, 20 * ms: inProgress},
			want: outcome{rule: fault.Refused}, copies: 1, took: 410 * ms},
		{name: "nor an acceptance", command: shown, replies: replies{10 * ms: accepted, 20 * ms: inProgress},
			want: outcome{rule: fault.NoEffect}, copies: 2, took: 3100 * ms},

		{name: "an ACK alone is not success", command: shown, replies: replies{10 * ms: accepted},
			want: outcome{rule: fault.NoEffect, says: "acknowledged arming but did not act"}, copies: 2, took: 3100 * ms},
		{name: "unless it is trusted", command: trusted, replies: replies{10 * ms: accepted}, copies: 1, took: 10 * ms},
		{name: "the effect follows the ACK", command: shown, replies: replies{10 * ms: accepted}, also: func(p *port) { p.Update(950*ms, arms) },
			copies: 1, took: 950 * ms},
		{name: "the effect covers for a lost ACK", command: shown, also: func(p *port) { p.Update(250*ms, arms) }, copies: 1, took: 250 * ms},
		{name: "an effect that showed before proves nothing", command: shown, also: func(p *port) { p.Update(0, arms) },
			want: unanswered, copies: 6, took: 3000 * ms},
		{name: "PX4 accepts and then rejects", command: shown, replies: replies{10 * ms: accepted, 20 * ms: rejected},
			want: outcome{rule: fault.Refused, says: "(TEMPORARILY_REJECTED)"}, copies: 1, took: 420 * ms},
		{name: "PX4's two ACKs change places", command: shown, replies: replies{10 * ms: rejected, 20 * ms: accepted},
			want: outcome{rule: fault.Refused}, copies: 1, took: 410 * ms},
		{name: "a repeat is refused because the first copy worked", command: trusted, replies: replies{510 * ms: failed},
			also: func(p *port) { p.Update(1750*ms, arms) }, copies: 2, took: 1750 * ms},
		{name: "the repeat's refusal overtakes the first copy's ACK", command: plain, replies: replies{510 * ms: failed, 550 * ms: accepted},
			copies: 2, took: 550 * ms},
		{name: "a repeat is refused and nothing shows", command: shown, replies: replies{510 * ms: failed},
			want: outcome{rule: fault.Refused}, copies: 2, took: 2010 * ms},
	} {
		bubble(t, c.name, func(t *testing.T, p *port) {
			for after, m := range c.replies {
				p.Reply(after, m)
			}
			if c.also != nil {
				c.also(p)
			}
			start := time.Now()
			c.want.check(t, exchange.Run(t.Context(), p, c.command))
			if took, n := time.Since(start), len(copies(p)); took < c.took || took > c.took+100*ms || n != c.copies {
				t.Errorf("%d copies in %s; want %d in %s", n, took, c.copies, c.took)
			}
			for i, m := range copies(p) {
				if int(m.Confirmation) != i {
					t.Errorf("copy %d has confirmation %d", i, m.Confirmation)
				}
			}
		})
	}
}

func TestCommandOnTheWire(t *testing.T) {
	long := exchange.Command{ID: armID, Params: [7]float32{1, 2, 3, 4, 5, 6, 7}}
	located := long
	located.At = exchange.At(6, geo.LatLon{Lat: -35.3632611, Lon: 149.1652299})
	for want, c := range map[mav.Message]exchange.Command{
		&mav.CommandLong{TargetSystem: 7, TargetComponent: 3, Command: armID, Param1: 1, Param2: 2, Param3: 3, Param4: 4, Param5: 5, Param6: 6, Param7: 7}: long,
		&mav.CommandInt{TargetSystem: 7, TargetComponent: 3, Command: armID, Frame: 6, Param1: 1, Param2: 2, Param3: 3, Param4: 4,
			X: -353632611, Y: 1491652299, Z: 7}: located,
	} {
		bubble(t, mav.Name(want.MsgID()), func(t *testing.T, p *port) {
			p.Reply(ms, accepted)
			outcome{}.check(t, exchange.Run(t.Context(), p, c))
			if got := p.Sent(); len(got) != 1 || !reflect.DeepEqual(got[0], want) {
				t.Errorf("sent %d messages, first %+v; want only %+v", len(got), got[0], want)
			}
		})
	}
}

func TestCommandAsksForItsProof(t *testing.T) {
	bubble(t, "heartbeat", func(t *testing.T, p *port) {
		p.Reply(ms, accepted)
		p.Script = func(m mav.Message) error {
			if reflect.DeepEqual(m, &mav.CommandLong{TargetSystem: 7, TargetComponent: 3, Command: mav.MAV_CMD_REQUEST_MESSAGE, Param1: mav.MsgHeartbeat}) {
				p.Update(ms, arms)
			}
			return nil
		}
		outcome{}.check(t, exchange.Run(t.Context(), p, shown))
	})
}

func TestCommandIsStopped(t *testing.T) {
	down, taken := fault.New(fault.LinkDown, "wait", "down"), fault.New("owner.pilot", "stop", "taken")
	for _, c := range []struct {
		name string
		// The nth send fails with err.
		nth    int
		err    error
		want   outcome
		copies int
	}{
		{"a link that is down sends nothing", 1, down, outcome{rule: fault.LinkDown}, 0},
		{"a link that drops for a moment", 2, down, outcome{}, 2},
		{"a takeover ends the repeats", 2, taken, outcome{rule: "owner.pilot"}, 1},
	} {
		bubble(t, c.name, func(t *testing.T, p *port) {
			n := 0
			p.Script = func(mav.Message) error {
				if n++; n == c.nth {
					return c.err
				}
				return nil
			}
			p.Reply(1010*ms, accepted)
			c.want.check(t, exchange.Run(t.Context(), p, plain))
			if got := len(copies(p)); got != c.copies {
				t.Errorf("%d copies left; want %d", got, c.copies)
			}
		})
	}
	for cause, want := range map[error]outcome{
		context.Canceled: {rule: fault.Cancelled, says: "arming had already been sent"},
		fault.New(fault.Superseded, "wait", "land came first"): {rule: fault.Superseded, says: "land came first; arming had already been sent"},
	} {
		bubble(t, want.rule, func(t *testing.T, p *port) {
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(250*ms, func() { cancel(cause) })
			want.check(t, exchange.Run(ctx, p, plain))
			outcome{rule: want.rule}.check(t, exchange.Run(ctx, p, plain))
			if n := len(p.Sent()); n != 1 {
				t.Errorf("%d messages left; want none after the cancellation", n)
			}
		})
	}
}

func TestAwait(t *testing.T) {
	for name, c := range map[string]struct {
		at, took time.Duration
		probes   int
	}{"met already": {0, 0, 0}, "met later": {450 * ms, 450 * ms, 3}, "met too late": {time.Minute, 900 * ms, 5}} {
		bubble(t, name, func(t *testing.T, p *port) {
			p.Update(c.at, arms)
			start := time.Now()
			met := exchange.Await(t.Context(), p, 900*ms, shown.Shows, mav.MsgHeartbeat)
			if took := time.Since(start); met != (c.at == c.took) || took != c.took || len(p.Sent()) != c.probes {
				t.Errorf("got %t after %s and %d probes; want %+v", met, took, len(p.Sent()), c)
			}
		})
	}
}
