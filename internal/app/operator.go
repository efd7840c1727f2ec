package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/console"
	"mavgate/internal/gate"
)

// Status implements [console.Operator].
func (d *daemon) Status() (console.Status, error) {
	status := console.Status{Daemon: d.info, Approvals: d.Approvals(), Summaries: d.standing()}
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

// Approvals implements [console.Operator].
func (d *daemon) Approvals() []gate.Approval {
	return append([]gate.Approval{}, d.gate.Approvals()...) // never null in JSON
}

// Approve implements [console.Operator].
func (d *daemon) Approve(req console.Decision) (gate.Approval, error) {
	return d.decide(req.ID, d.gate.Approve)
}

// Deny implements [console.Operator].
func (d *daemon) Deny(req console.Decision) (gate.Approval, error) {
	return d.decide(req.ID, d.gate.Deny)
}

func (d *daemon) decide(id string, verdict func(id, by string) error) (gate.Approval, error) {
	if id == "" {
		return gate.Approval{}, errors.New("give the id of an approval; mavgate approve lists those that wait")
	}
	approval, _ := waiting(d.gate, id)
	approval.ID = id // all that is known of one that is taken back after it was given
	return approval, verdict(id, "operator")
}

// ApproveEnvelope implements [console.Operator].
func (d *daemon) ApproveEnvelope(req console.EnvelopeRequest) error {
	envelope, err := req.Envelope()
	if err != nil {
		return err
	}
	return d.gate.ApproveEnvelope(req.Vehicle, envelope)
}

// RevokeEnvelope implements [console.Operator].
func (d *daemon) RevokeEnvelope(req console.Target) error { return d.gate.RevokeEnvelope(req.Vehicle) }

// Stop implements [console.Operator]. It goes on though the operator's connection breaks.
func (d *daemon) Stop(req console.StopRequest) (console.Stopped, error) {
	then, known := map[string]action.Action{"": action.Hold{}, "hold": action.Hold{}, "land": action.Land{}, "return": action.Return{}}[req.Then]
	if !known {
		return console.Stopped{}, fmt.Errorf("then is %.40q; give hold, land or return", req.Then)
	}
	ctx, cancel := context.WithTimeout(d.stopping, console.VehicleTimeout)
	defer cancel()
	reports, err := d.gate.Stop(ctx, req.Vehicle, then)
	return console.Stopped{Vehicles: reports}, err
}

// Release implements [console.Operator].
func (d *daemon) Release(req console.Target) error { return d.gate.Release(req.Vehicle) }

// Anchor implements [console.Operator].
func (d *daemon) Anchor(req console.Target) (console.Anchored, error) {
	centre, err := d.gate.Anchor(req.Vehicle)
	return console.Anchored{Centre: centre}, err
}

// MirrorFence implements [console.Operator].
func (d *daemon) MirrorFence(req console.Target) (console.Mirrored, error) {
	ctx, cancel := context.WithTimeout(d.stopping, console.VehicleTimeout)
	defer cancel()
	summary, err := d.gate.MirrorFence(ctx, req.Vehicle)
	return console.Mirrored{Summary: summary}, err
}

// Shutdown implements [console.Operator].
func (d *daemon) Shutdown(req console.ShutdownRequest) error {
	if req.IfIdle {
		return d.makeWay()
	}
	// The built-in simulator ends with the daemon, so nothing is left in the air.
	if armed := d.gate.Armed(); len(armed) > 0 && !req.Force && d.Settings.Sim == nil {
		return fmt.Errorf("%s is armed, or was when last heard, and would be left to its pilot and failsafes; "+
			"land it first (mavgate call land), or add --force", strings.Join(armed, ", "))
	}
	d.stop(errors.New("the operator asked"))
	return nil
}
