package action

type (
	// Reboot restarts the autopilot.
	Reboot struct{}
	// Shutdown turns the autopilot off.
	Shutdown struct{}
	// Terminate ends the flight by the autopilot's own termination, which may also fire a parachute.
	Terminate struct{}
)

// Name implements Action.
func (Reboot) Name() string { return "reboot" }

// Name implements Action.
func (Shutdown) Name() string { return "shutdown" }

// Name implements Action.
func (Terminate) Name() string { return "terminate" }

// Summary implements Summarised.
func (Reboot) Summary() string {
	return "reboot the autopilot; ArduCopter then takes its battery for FULL, whatever has been used of it"
}

// Summary implements Summarised.
func (Shutdown) Summary() string {
	return "turn the autopilot OFF, until a person at the aircraft turns it on again"
}

// Summary implements Summarised.
func (Terminate) Summary() string { return "TERMINATE THE FLIGHT, which stops the motors for good" }

func (Reboot) tier() Tier    { return Configure }
func (Shutdown) tier() Tier  { return Critical }
func (Terminate) tier() Tier { return Critical }

func (Reboot) grounded()   {}
func (Shutdown) grounded() {}
