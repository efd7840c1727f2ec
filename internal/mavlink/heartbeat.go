package mavlink

import "mavgate/internal/mavlink/mav"

// IsAutopilot tells a flight controller's heartbeat from that of a gimbal, a
// companion computer or a ground station. Some of those name an autopilot
// although they should not, so the type is checked too.
func IsAutopilot(h mav.Heartbeat) bool {
	switch h.Type {
	case mav.MAV_TYPE_GCS, mav.MAV_TYPE_ONBOARD_CONTROLLER, mav.MAV_TYPE_GIMBAL, mav.MAV_TYPE_ADSB, mav.MAV_TYPE_CAMERA:
		return false
	}
	return h.Autopilot != mav.MAV_AUTOPILOT_INVALID
}
