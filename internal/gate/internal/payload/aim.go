package payload

import (
	"context"
	"fmt"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Sighting asks the first gimbal where it points, for a caller that does its own waiting.
type Sighting struct {
	// Datum is what its roll and pitch count from.
	Datum state.GimbalDatum

	bay    *Bay
	gimbal gimbal
	mark   uint64
	asked  time.Time
}

// Sight finds the first gimbal.
func (b *Bay) Sight(ctx context.Context) (*Sighting, error) {
	g, err := b.gimbal(ctx, 0)
	if err != nil {
		return nil, err
	}
	return &Sighting{Datum: b.datum(ctx, g), bay: b, gimbal: g}, nil
}

// datum goes by the autopilot's settings, and not by the report's lock flags: where either firmware levels servos itself,
// it reports their angles, with the airframe's lean in them, and sets the flags all the same.
func (b *Bay) datum(ctx context.Context, g gimbal) state.GimbalDatum {
	const servos = 1 // in both settings
	s := b.Snapshot()
	setting := g.kindSetting(&s)
	if setting == "" {
		return state.FromHorizon
	}
	b.surveyed(ctx, func() bool { return b.parameter(setting) >= 0 })
	switch kind := b.parameter(setting); {
	case kind == servos:
		return state.FromAirframe
	case kind >= 0:
		return state.FromHorizon
	}
	return state.FromEither
}

// kindSetting is the parameter that tells whether the autopilot levels a gimbal, or "" for one that reports for itself.
func (g gimbal) kindSetting(s *state.Snapshot) string {
	switch {
	case g.px4Servos:
		return "MNT_DO_STAB"
	case g.manager == s.Identity.Component && g.id <= lastBuiltIn:
		return fmt.Sprintf("MNT%d_TYPE", g.id)
	}
	return ""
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
