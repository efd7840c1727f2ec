// Package proofs holds, for every tool, a script that checks its effect on the vehicle. The same script runs on the
// simulator in the ordinary tests, and on real firmware under `make test-firmware`.
package proofs

import (
	"maps"
	"slices"
	"strings"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
)

// Proof is one script. It starts and ends with the vehicle disarmed on the ground, and undoes the settings that it changed.
type Proof struct {
	// Name is "Toolset/What".
	Name string
	// Shows maps each tool whose effect the script checks to the MAVSDK methods, as "plugin.Method", that it stands for there.
	Shows map[string][]string
	// Simulated and Real list the firmwares that the script passes on.
	Simulated, Real []sim.Firmware
	// Recordings names files of real firmware, as "px4-a-boot", on whose replay the script passes.
	Recordings []string
	// Setup is for the simulator only.
	Setup flighttest.Setup
	Run   func(Vehicle)
}

// Vehicle is what a script flies.
type Vehicle struct {
	*flighttest.Pilot
	Firmware sim.Firmware
	// Flight is nil on real firmware and on a recording. With it, a script checks the simulator's truth as well.
	Flight *flighttest.Flight
}

// The values for Simulated and Real.
var (
	both      = []sim.Firmware{sim.ArduPilot, sim.PX4}
	ardupilot = both[:1]
	px4       = both[1:]
)

// recorded is the firmware of a recording.
func recorded(name string) sim.Firmware {
	if strings.HasPrefix(name, "px4") {
		return sim.PX4
	}
	return sim.ArduPilot
}

var all []Proof

// add declares proofs. A file calls it as `var _ = add(...)`.
func add(proofs ...Proof) bool {
	all = append(all, proofs...)
	return true
}

// All lists the proofs.
func All() []Proof { return slices.Clone(all) }

// Check runs the script. It demands that every result fits its tool's output schema, and that the script called every tool that it claims to show.
func (p Proof) Check(v Vehicle) {
	v.T.Helper()
	clear(v.Succeeded)
	v.OnSuccess = func(tool string, r flighttest.Result) {
		if err := fitsSchema(tool, r); err != nil {
			v.T.Errorf("%s gave %.300s, which its output schema forbids: %v", tool, r.Text, err)
		}
	}
	p.Run(v)
	for tool := range p.Shows {
		if !v.Succeeded[tool] {
			v.T.Errorf("%s claims to show %s, and never called it with success", p.Name, tool)
		}
	}
}

var reasons = map[string]string{}

// elsewhere gives, for methods that no tool stands for, the reason why they mean nothing on the wire.
func elsewhere(why map[string]string) bool {
	maps.Copy(reasons, why)
	return true
}
