package payload

import (
	"context"
	"fmt"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// atRest and atLength are what a winch's reports cannot tell from nothing, in m/s and in metres.
	atRest, atLength = 0.02, 0.05
	// overrun is the time, in seconds, for a stop to reach the winch. ArduCopter winds on when the line is in.
	overrun    = 1
	winchTakes = 2 * time.Second
)

var winchSlot = driveSlot{part: "winch"}

// winchFlags are in the order of MAV_WINCH_STATUS_FLAG's bits.
var winchFlags = []string{"healthy", "fully_retracted", "moving", "clutch_engaged", "locked", "dropping", "arresting", "ground_sense",
	"retracting", "redeliver", "abandon_line", "locking", "load_line", "load_payload"}

// routines gives each built-in routine's command, and the flags of which one shows it.
var routines = map[action.WinchOrder]struct {
	action float32
	flags  uint32
}{
	action.WinchHold:        {action: mav.WINCH_HOLD},
	action.WinchRelax:       {action: mav.WINCH_RELAXED},
	action.WinchLock:        {mav.WINCH_LOCK, mav.MAV_WINCH_STATUS_LOCKED | mav.MAV_WINCH_STATUS_LOCKING},
	action.WinchRetract:     {mav.WINCH_RETRACT, mav.MAV_WINCH_STATUS_RETRACTING | mav.MAV_WINCH_STATUS_FULLY_RETRACTED},
	action.WinchDeliver:     {mav.WINCH_DELIVER, mav.MAV_WINCH_STATUS_DROPPING | mav.MAV_WINCH_STATUS_ARRESTING | mav.MAV_WINCH_STATUS_GROUND_SENSE},
	action.WinchLoadLine:    {mav.WINCH_LOAD_LINE, mav.MAV_WINCH_STATUS_LOAD_LINE},
	action.WinchAbandon:     {mav.WINCH_ABANDON_LINE, mav.MAV_WINCH_STATUS_ABANDON_LINE},
	action.WinchLoadPayload: {mav.WINCH_LOAD_PAYLOAD, mav.MAV_WINCH_STATUS_LOAD_PAYLOAD},
}

type winch struct {
	component uint8
	// builtIn is ArduCopter's driver, which knows only a length, a rate and letting go.
	builtIn bool
	mav.WinchStatus
}

// WinchLacks says why there is no winch, or gives nil.
func (b *Bay) WinchLacks(ctx context.Context) error {
	fitted := func() bool { return len(b.since(0, anyone, mav.MsgWinchStatus)) > 0 }
	if b.surveyed(ctx, fitted); fitted() {
		return nil
	}
	return unsupported("the operator can check its power, and ArduCopter's WINCH_TYPE", "no winch was found")
}

// winch finds the winch, and reads its state afresh.
func (b *Bay) winch(ctx context.Context) (winch, error) {
	if err := b.WinchLacks(ctx); err != nil {
		return winch{}, err
	}
	for _, r := range b.since(0, anyone, mav.MsgWinchStatus) {
		if m, ok := first[mav.WinchStatus](b, b.refresh(ctx, r.component, mav.MsgWinchStatus), r.component); ok {
			return winch{r.component, r.component == b.Snapshot().Identity.Component, m}, nil
		}
	}
	return winch{}, unanswered("winch")
}

// Winch reads the winch's state.
func (b *Bay) Winch(ctx context.Context) (state.Winch, error) {
	w, err := b.winch(ctx)
	return winchState(w.WinchStatus), err
}

func winchState(m mav.WinchStatus) state.Winch {
	w := state.Winch{Line: measured(geo.Meters(m.LineLength), 2), Speed: measured(geo.Speed(m.Speed), 2), Tension: measured(float64(m.Tension), 2),
		Volts: measured(float64(m.Voltage), 1), Amps: measured(float64(m.Current), 1), Flags: []string{}}
	if m.Temperature != math.MaxInt16 {
		w.Celsius = new(int(m.Temperature))
	}
	for bit, name := range winchFlags {
		if m.Status&(1<<bit) != 0 {
			w.Flags = append(w.Flags, name)
		}
	}
	return w
}

func (b *Bay) winchOrder(w winch, what string, shows func(mav.WinchStatus) evidence, params ...float32) order {
	o := order{Command: exchange.Command{ID: mav.MAV_CMD_DO_WINCH, What: what, Params: [7]float32{1}}, to: w.component, device: "winch", takes: winchTakes}
	copy(o.Params[1:], params)
	return seenIn(b, o, shows)
}

func resting(m mav.WinchStatus) evidence {
	return judged(geo.Finite(float64(m.Speed)), math.Abs(float64(m.Speed)) <= atRest)
}

func (b *Bay) winchStop(w winch) order {
	o := b.winchOrder(w, "the winch's stop", resting, mav.WINCH_RATE_CONTROL)
	o.needsAck = true
	return o
}

// winching ends any drive first, and adds the winch's state to what a command did.
func (b *Bay) winching(do func(context.Context, Line, winch) (bool, error)) Work {
	return b.halting(winchSlot, func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		w, err := b.winch(ctx)
		if err != nil {
			return state.PayloadEffect{}, err
		}
		confirmed, err := do(ctx, line, w)
		m, _ := first[mav.WinchStatus](b, 0, w.component)
		return state.PayloadEffect{Confirmed: confirmed, Winch: new(winchState(m))}, err
	})
}

// windTo sends the line to a length. The command is relative, so a repeat is measured again, from a newer report.
func (b *Bay) windTo(w winch, target float32) order {
	left := func(m mav.WinchStatus) float64 { return math.Abs(float64(target - m.LineLength)) }
	o := b.winchOrder(w, "the winch's move", func(m mav.WinchStatus) evidence {
		return judged(true, left(m) <= atLength || left(m) < left(w.WinchStatus)-atLength/2)
	}, mav.WINCH_RELATIVE_LENGTH_CONTROL, target-w.LineLength, float32(math.Copysign(1, float64(target-w.LineLength))))
	// A line that already moves that way would look like this command.
	o.needsAck = resting(w.WinchStatus) != proof
	var sent uint64
	o.repeat = func(mark uint64, c *mav.CommandLong) bool {
		m, ok := first[mav.WinchStatus](b, max(mark, sent), w.component)
		if ok {
			c.Param3, sent = target-m.LineLength, b.mark()
		}
		return ok
	}
	return o
}

// room refuses a move that would end with less than no line, or too much.
func room(w winch, a *action.MoveWinch) error {
	by := float64(a.Length)
	if by == 0 {
		by = float64(a.Rate) * (a.Seconds + overrun)
	}
	switch end := float64(w.LineLength) + by; {
	case w.Status&mav.MAV_WINCH_STATUS_HEALTHY == 0:
		return fault.New("winch.unhealthy", "tell the operator; set_winch can still hold or retract it", "the winch reports that it is not healthy")
	case math.IsNaN(end):
		return unsupported("use set_winch", "the winch does not report its line, so nothing could bound the move")
	case by < 0 && end < -atLength, by > 0 && end > safety.MaxWinchLine:
		return fault.New("winch.range", fmt.Sprintf("keep the line from 0 to %d m; set_winch with retract brings it all in", safety.MaxWinchLine),
			"%.2f m of line is out, and this move could end at %.2f m", w.LineLength, end)
	}
	return nil
}

// MoveWinch plans a move by a length, or at a rate.
func (b *Bay) MoveWinch(ctx context.Context, a *action.MoveWinch) (Work, error) {
	return b.winching(func(ctx context.Context, line Line, w winch) (bool, error) {
		if err := room(w, a); err != nil {
			return false, err
		}
		if a.Length != 0 {
			return b.carry(ctx, line, b.windTo(w, w.LineLength+float32(a.Length)))
		}
		rate := float32(a.Rate)
		start := b.winchOrder(w, "the winch's move", func(m mav.WinchStatus) evidence {
			return judged(true, m.Speed*rate > 0 && (m.LineLength-w.LineLength)*rate > 0)
		}, mav.WINCH_RATE_CONTROL, 0, rate)
		return b.run(ctx, line, &drive{slot: winchSlot, start: start, stop: b.winchStop(w), lasts: seconds(a.Seconds)})
	}), b.WinchLacks(ctx)
}

// SetWinch plans a routine that keeps the load.
func (b *Bay) SetWinch(ctx context.Context, a *action.SetWinch) (Work, error) {
	return b.routine(ctx, a.Order)
}

// ReleaseWinch plans a routine that lets it go.
func (b *Bay) ReleaseWinch(ctx context.Context, a *action.ReleaseWinch) (Work, error) {
	return b.routine(ctx, a.Order)
}

func (b *Bay) routine(ctx context.Context, name action.WinchOrder) (Work, error) {
	w, err := b.winch(ctx)
	if err != nil {
		return nil, err
	}
	r, known := routines[name]
	if !known || w.builtIn && name != action.WinchHold && name != action.WinchRetract && name != action.WinchRelax {
		return nil, unsupported("use hold, retract or relax, or move_winch", "the autopilot's winch driver cannot %.40q", name)
	}
	return b.winching(func(ctx context.Context, line Line, w winch) (bool, error) {
		const clutch = mav.MAV_WINCH_STATUS_CLUTCH_ENGAGED
		o := b.winchOrder(w, "the winch's "+string(name), func(m mav.WinchStatus) evidence {
			switch name {
			case action.WinchHold:
				return resting(m)
			case action.WinchRelax:
				return judged(w.Status&clutch != 0, m.Status&clutch == 0)
			default:
				return judged(true, m.Status&r.flags != 0)
			}
		}, r.action)
		o.needsAck = true
		switch {
		case w.builtIn && name == action.WinchHold:
			o = b.winchStop(w)
		case w.builtIn && name == action.WinchRetract:
			if !geo.Finite(float64(w.LineLength)) {
				return false, unsupported("tell the operator", "the winch does not report how much line is out")
			}
			o = b.windTo(w, 0)
		}
		return b.carry(ctx, line, o)
	}), nil
}
