package gate

import (
	"context"

	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

// Overheard is an autopilot on a link that no gate has.
type Overheard struct {
	state.Identity
	Armed bool
}

// Overhear listens for an autopilot's heartbeat until ctx ends, and gives nil if none came. It sends nothing:
// a ground station's heartbeat that comes and goes can set off a failsafe.
func Overhear(ctx context.Context, e transport.Endpoint, signingKey []byte) (*Overheard, transport.Stats, error) {
	link, err := transport.Open(e, transport.Options{SigningKey: signingKey})
	if err != nil {
		return nil, transport.Stats{}, err
	}
	defer link.Close()
	for {
		select {
		case <-ctx.Done():
			return nil, link.Stats(), nil
		case f := <-link.Frames():
			if f.Raw == nil || f.MsgID != mav.MsgHeartbeat {
				continue
			}
			if hb := mavlink.Decode[mav.Heartbeat](f); autopilot.IsVehicle(hb) {
				_, identity := autopilot.Choose(hb)
				identity.System, identity.Component = f.Source.System, f.Source.Component
				return &Overheard{identity, hb.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED != 0}, link.Stats(), nil
			}
		}
	}
}
