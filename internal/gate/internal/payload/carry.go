package payload

import (
	"context"
	"math"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/spell"
	"mavgate/internal/state"
)

var nan = float32(math.NaN())

// evidence is what the reports since a mark say of a command.
type evidence int

const (
	silence evidence = iota
	denial
	proof
)

func judged(reported, shown bool) evidence {
	switch {
	case !reported:
		return silence
	case shown:
		return proof
	}
	return denial
}

// order is a command to a device, and how its effect shows.
type order struct {
	exchange.Command
	to uint8
	// device is its name in a fault.
	device string
	// ask requests the reports that shows reads. Both are nil for an effect that no report has.
	ask   func()
	shows func(mark uint64) evidence
	// takes is how long the effect needs, beyond the time for a report.
	takes time.Duration
	// needsAck is set when the reports could look right without the command.
	needsAck bool
	// repeat is set for a command that would act twice. It may amend a repeat, and says whether to send it.
	repeat func(mark uint64, m *mav.CommandLong) bool
}

// seenIn makes an order show in one kind of report from its device.
func seenIn[M any, P message[M]](b *Bay, o order, shows func(M) evidence) order {
	o.ask = func() { b.request(o.to, P(new(M)).MsgID()) }
	o.shows = func(mark uint64) evidence {
		best := silence
		for _, m := range all[M, P](b, mark, o.to) {
			best = max(best, shows(m))
		}
		return best
	}
	return o
}

// wary is a port that holds back the repeats that an order does not want.
type wary struct {
	exchange.Port
	order
	mark uint64
}

func (w wary) Send(m mav.Message) error {
	if c, ok := m.(*mav.CommandLong); ok && c.Confirmation > 0 {
		if w.ask != nil {
			defer w.ask() // after the copy, so that the answer tells of it
		}
		if w.repeat != nil && !w.repeat(w.mark, c) {
			return nil
		}
	}
	return w.Port.Send(m)
}

// deliver sends an order until it is accepted or shows.
func (b *Bay) deliver(ctx context.Context, line Line, o order, mark uint64) error {
	c := o.Command
	if o.shows != nil && !o.needsAck {
		c.TrustAck, c.Shows = true, func(*state.Snapshot) bool { return o.shows(mark) == proof }
	}
	err := exchange.Run(ctx, wary{line(o.to), o, mark}, c)
	if s := b.Snapshot(); err == nil || o.to == s.Identity.Component {
		return err
	}
	f := *fault.From(err)
	f.Cause = strings.Replace(f.Cause, "the autopilot", "the "+o.device, 1)
	if f.Rule == fault.Refused {
		f.Remedy = "read the " + o.device + "'s status to see what stands in the way. Do not repeat the call unchanged"
	}
	return &f
}

// verify waits for an accepted order's effect. A device that reports nothing leaves it unconfirmed, and one that reports otherwise fails it.
func (b *Bay) verify(ctx context.Context, o order, mark uint64) (confirmed bool, err error) {
	if o.shows == nil {
		return false, nil
	}
	began := time.Now()
	if b.until(ctx, b.patience()+o.takes, o.ask, func() bool { return o.shows(mark) == proof }) {
		return true, nil
	}
	switch s := b.Snapshot(); {
	case ctx.Err() != nil:
		return false, interrupted(ctx).Adding("%s had already been accepted", o.What)
	case s.Now.Sub(s.Link.LastHeard) >= s.Now.Sub(began)/2:
		return false, fault.Unknown(fault.LinkLost, "the link went silent after %s was accepted", o.What)
	case o.shows(mark) == silence:
		return false, nil
	}
	return false, fault.New(fault.NoEffect, "read the "+o.device+"'s status; it may be at a limit, blocked or switched off",
		"%s was accepted, but the %s's own reports do not show it", o.What, o.device)
}

// carry sends an order and sees its effect. It goes a second time if it does not show, since the ACK may have been an older command's.
func (b *Bay) carry(ctx context.Context, line Line, o order) (confirmed bool, err error) {
	for again := o.repeat == nil; ; again = false {
		mark := b.mark()
		if err := b.deliver(ctx, line, o, mark); err != nil {
			return false, err
		}
		if o.needsAck {
			mark = b.mark()
		}
		if confirmed, err = b.verify(ctx, o, mark); !again || !fault.Is(err, fault.NoEffect) {
			return confirmed, err
		}
	}
}

func interrupted(ctx context.Context) *fault.Fault {
	if f := fault.From(context.Cause(ctx)); f.Rule != fault.Internal {
		return f
	}
	return fault.New(fault.Cancelled, "repeat the call if it is still wanted", "the call was cancelled, or took too long")
}

func unsupported(remedy, cause string, args ...any) error {
	return fault.New(fault.Unsupported, remedy, cause, args...)
}

func unanswered(device string) error {
	return fault.New(fault.NoAnswer, "check the "+device+"'s power and get_connection_status, and try again", "the %s did not answer", device)
}

// measured rounds a value, or gives nil for one that the device does not measure.
func measured[T ~float64](v T, decimals int) *T {
	if !geo.Finite(v) {
		return nil
	}
	scale := math.Pow10(decimals)
	return new(T(math.Round(float64(v)*scale)/scale + 0)) // the sum turns -0 into 0
}

// text makes a device's words safe to show.
func text(field []byte) string { return printable(mavlink.Text(field)) }

func printable(s string) string {
	const longest = 205
	return spell.Printable(strings.ToValidUTF8(s[:min(len(s), longest)], "?"))
}

// word names an enum's value.
func word(value uint8, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return "other"
}
