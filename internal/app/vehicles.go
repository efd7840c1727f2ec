package app

import (
	"cmp"
	"fmt"

	"mavgate/internal/gate"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// openGate starts the simulators, if there are any, and the gate.
func (k *Stack) openGate(stateDir string) (err error) {
	s := k.settings
	vehicles := s.Linked()
	for _, v := range s.Simulated() {
		ground, air := transport.Pipe("sim://" + v.Config.Firmware.String())
		simulator, err := sim.Start(v.Config, air)
		if err != nil {
			return fmt.Errorf("cannot start the simulator: %w", err)
		}
		k.Sims, k.closers = append(k.Sims, simulator), append(k.closers, simulator.Close)
		v.Limits.Endurance = cmp.Or(v.Limits.Endurance, simulator.Endurance())
		vehicles = append(vehicles, gate.VehicleConfig{ID: v.ID, Endpoint: ground, System: v.Config.SystemID, Simulated: true, Limits: &v.Limits})
	}
	k.gate, err = gate.Open(gate.Config{
		Vehicles: vehicles, Limits: s.Limits, StateDir: stateDir,
		SystemID: s.SystemID, SigningKey: s.SigningKey, Logger: k.log,
		Forward: s.Forward, ForwardControl: s.ForwardControl,
		Separation: s.Separation(), Airspace: s.Fleet.Airspace, Lease: s.Lease(),
	})
	if err == nil {
		k.closers = append(k.closers, k.gate.Close)
	}
	return err
}
