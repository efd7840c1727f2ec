package safety

import "mavgate/internal/action"

var (
	_ = admit[action.Reboot]()
	// ArduPilot counts the charge down from full at every boot, so a reboot would hide a flat battery from every rule.
	_ = raise(func(in Input, _ action.Reboot) action.Tier {
		const full = 95
		charge, known := in.charge()
		return criticalIf(in.State.Identity.Firmware == "ardupilot" && !(known && charge >= full) && !in.Limits.waives(WaiveBattery))
	})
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
