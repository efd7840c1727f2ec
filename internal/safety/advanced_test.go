package safety

import "mavgate/internal/action"

var _ = cases(
	verdict{"corrections for a second", allowed, input(action.AllowRTK{Seconds: 1})},
	verdict{"corrections for less", "rtk.duration", input(action.AllowRTK{Seconds: below(1.0)})},
	verdict{"corrections for an hour", allowed, input(action.AllowRTK{Seconds: 3600})},
	verdict{"corrections for longer", "rtk.duration", input(action.AllowRTK{Seconds: above(3600.0)})},
	verdict{"corrections for NaN", "rtk.duration", input(action.AllowRTK{Seconds: nan})},
	verdict{"corrections with leave", allowed, input(action.SendRTK{Allowed: true})},
	verdict{"corrections without", "rtk.not_allowed", input(action.SendRTK{})},
	verdict{"a text", allowed, input(action.SendStatusText{})},
	verdict{"a raw message to the pilot's aircraft", "owner.pilot", input(action.SendMessage{}, owner("pilot"))},
)
