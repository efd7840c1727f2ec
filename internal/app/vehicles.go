package app

import (
	"cmp"
	"fmt"

	"mavgate/internal/config"
	"mavgate/internal/gate"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// openGate starts the simulators, if there are any, and the gate.
func (k *Stack) openGate(stateDir string) (err error) {
	s := k.settings
	vehicles := s.Vehicles
	if s.Sim != nil {
		ground, air := transport.Pipe(s.SimURL())
		simulator, err := sim.Start(*s.Sim, air)
		if err != nil {
			return fmt.Errorf("cannot start the simulator: %w", err)
		}
		k.Sims, k.closers = append(k.Sims, simulator), append(k.closers, simulator.Close)
		s.Limits.Endurance = cmp.Or(s.Limits.Endurance, simulator.Endurance())
		vehicles = []gate.VehicleConfig{{ID: config.DefaultVehicle, Endpoint: ground, System: s.TargetSystem, Simulated: true}}
	}
	k.gate, err = gate.Open(gate.Config{
		Vehicles: vehicles, Limits: s.Limits, StateDir: stateDir,
		SystemID: s.SystemID, SigningKey: s.SigningKey, Logger: k.log,
		Forward: s.Forward, ForwardControl: s.ForwardControl,
	})
	if err == nil {
		k.closers = append(k.closers, k.gate.Close)
	}
	return err
}
