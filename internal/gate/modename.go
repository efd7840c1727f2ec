package gate

import (
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// ReadHeartbeat names the firmware and the mode of a recorded heartbeat, as they would be named on a live link.
func ReadHeartbeat(hb mav.Heartbeat) (state.Identity, state.Mode) {
	reader, identity := autopilot.Choose(hb)
	return identity, reader.Mode(hb.CustomMode)
}
