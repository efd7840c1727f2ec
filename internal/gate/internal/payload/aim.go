package payload

import (
	"context"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Sighting asks the first gimbal where it points, for a caller that does its own waiting.
type Sighting struct {
	bay    *Bay
	gimbal gimbal
	mark   uint64
	asked  time.Time
}

// Sight finds the first gimbal.
func (b *Bay) Sight(ctx context.Context) (*Sighting, error) {
	g, err := b.gimbal(ctx, 0)
	return &Sighting{bay: b, gimbal: g}, err
}

// Poll gives an answer that came after the first call since the last answer, and asks for one meanwhile.
// The time is the autopilot's since it booted.
func (x *Sighting) Poll(s *state.Snapshot) (_ state.Attitude, uptime time.Duration, ok bool) {
	if x.asked.IsZero() {
		x.mark = x.bay.mark()
	}
	a, ok := x.bay.aim(x.gimbal, x.mark)
	if !ok {
		if s.Now.Sub(x.asked) >= askEvery {
			x.asked = s.Now
			x.bay.askAttitude(x.gimbal)
		}
		return state.Attitude{}, 0, false
	}
	x.asked, uptime = time.Time{}, s.Uptime
	// A gimbal's own report counts from its own boot.
	if m, relayed := first[mav.GimbalDeviceAttitudeStatus](x.bay, x.mark, s.Identity.Component); relayed && x.gimbal.id <= lastBuiltIn {
		uptime = time.Duration(m.TimeBootMs) * time.Millisecond
	}
	return state.Attitude{Roll: a.roll, Pitch: a.pitch, Yaw: a.yaw}, uptime, true
}
