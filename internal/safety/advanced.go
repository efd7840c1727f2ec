package safety

import "mavgate/internal/action"

const maxRTKSeconds = 3600

var (
	_ = admit[action.AllowRTK](rtkDuration)
	_ = admit[action.SendRTK](rtkAllowed)
	_ = admit[action.SendStatusText]()
	_ = admit[action.SendMessage]()
)

var rtkDuration = Rule{ID: "rtk.duration", Refuses: "allowing RTK corrections for longer than an hour",
	check: func(in Input) *refusal {
		if a, ok := in.Action.(action.AllowRTK); ok && !(a.Seconds >= 1 && a.Seconds <= maxRTKSeconds) {
			return refuse("give a duration_s of 1 to 3600", "corrections cannot be allowed for %g s", a.Seconds)
		}
		return nil
	}}

var rtkAllowed = Rule{ID: "rtk.not_allowed", Refuses: "RTK corrections from a caller whom the operator has not allowed to send them",
	check: func(in Input) *refusal {
		if a, ok := in.Action.(action.SendRTK); ok && !a.Allowed {
			return refuse("call allow_rtk_corrections, which the operator must approve",
				"corrections shift the vehicle's position estimate, and you are not, or no longer, allowed to send them")
		}
		return nil
	}}
