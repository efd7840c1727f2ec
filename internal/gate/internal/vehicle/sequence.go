package vehicle

import (
	"time"

	"mavgate/internal/mavlink"
)

// overtaking is the longest that a frame is taken to lag behind one sent after it.
const overtaking = time.Second

// sequence finds frames that a newer one of their kind has overtaken. An old heartbeat would look like a change of mode.
type sequence struct {
	// newest is the highest sequence number heard, counted on past 255.
	newest int64
	kinds  map[uint32]numbered
}

type numbered struct {
	n  int64
	at time.Time
}

func (q *sequence) late(f mavlink.Frame, now time.Time) bool {
	// A link reorders by a few frames. Any greater step back is a long gap forward.
	const reach = 64
	step := int64(f.Seq - uint8(q.newest))
	if step > 256-reach {
		step -= 256
	}
	n := q.newest + step
	q.newest = max(q.newest, n)
	if last := q.kinds[f.MsgID]; n < last.n && now.Sub(last.at) < overtaking {
		return true
	}
	if q.kinds == nil {
		q.kinds = map[uint32]numbered{}
	}
	q.kinds[f.MsgID] = numbered{n, now}
	return false
}

// clock turns the time since boot in telemetry into a time that never goes back.
type clock struct {
	sinceBoot time.Duration
	at        time.Time
	// positioned is the vehicle's clock at its last position.
	positioned time.Duration
}

// stamp advances the vehicle's clock. It reports false for a message from well before the newest one.
func (v *Vehicle) stamp(bootMs uint32) bool {
	s, c, t := &v.now, &v.clock, time.Duration(bootMs)*time.Millisecond
	back := c.sinceBoot - t
	switch {
	case c.at.IsZero():
	case back <= 0:
		s.Clock -= back
	case back <= 2*time.Second:
		return true // messages are stamped by different parts of the firmware
	case t < c.sinceBoot/2 || s.Now.Sub(c.at) > overtaking:
		s.Boots++
		v.forget()
		v.alert("vehicle.rebooted", "the autopilot rebooted")
	default:
		return false
	}
	c.sinceBoot, c.at, s.Uptime = t, s.Now, t
	return true
}
