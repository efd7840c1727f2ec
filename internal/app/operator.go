package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"mavgate/internal/console"
)

// Status implements [console.Operator].
func (d *daemon) Status() (console.Status, error) {
	status := console.Status{Daemon: d.info}
	for _, vehicle := range d.catalog.Status() {
		data, err := json.Marshal(vehicle)
		if err != nil {
			return status, fmt.Errorf("encoding a vehicle's status: %w", err)
		}
		status.Vehicles = append(status.Vehicles, data)
		status.Summaries = append(status.Summaries, strings.TrimSpace(vehicle.Text()))
	}
	return status, nil
}

// Release implements [console.Operator].
func (d *daemon) Release(req console.ReleaseRequest) error { return d.gate.Release(req.Vehicle) }

// Shutdown implements [console.Operator].
func (d *daemon) Shutdown(req console.ShutdownRequest) error {
	if req.IfIdle {
		const thisRequest = 1
		return d.stopIfUnused(thisRequest, 0, errors.New("another daemon takes its place"))
	}
	// The built-in simulator ends with the daemon, so nothing is left in the air.
	if armed := d.gate.Armed(); len(armed) > 0 && !req.Force && d.Settings.Sim == nil {
		return fmt.Errorf("%s is armed, or was when last heard, and would be left to its pilot and failsafes; "+
			"land it first (mavgate call land), or add --force", strings.Join(armed, ", "))
	}
	d.stop(errors.New("the operator asked"))
	return nil
}
