package safety

import "mavgate/internal/action"

var (
	_ = admit[action.Reboot]()
	_ = admit[action.Shutdown]()
	_ = admit[action.Terminate](nothingToTerminate)
)

// ArduCopter accepts it while disarmed, and does nothing.
var nothingToTerminate = Rule{ID: "terminate.disarmed", Refuses: "a flight termination for a disarmed vehicle",
	check: func(in Input) *refusal {
		if _, ok := in.Action.(action.Terminate); !ok || !in.State.Disarmed() {
			return nil
		}
		return refuse("nothing needs doing", "the vehicle is disarmed, so there is no flight to terminate")
	}}
