package safety

import "mavgate/internal/action"

var _ = cases(
	verdict{"a reboot", allowed, input(action.Reboot{}, parked)},
	verdict{"a reboot while idling", "state.armed", input(action.Reboot{}, idling)},
	verdict{"a shutdown in the air", "state.armed", input(action.Shutdown{})},
	verdict{"a termination", allowed, input(action.Terminate{})},
	verdict{"a termination while parked", "terminate.disarmed", input(action.Terminate{}, parked)},
)
