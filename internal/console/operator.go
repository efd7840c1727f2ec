package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/statedir"
)

// VehicleTimeout bounds a request that waits for a vehicle.
const VehicleTimeout = time.Minute

// Operator is what the API asks of the daemon. An error is a refusal, worded for the operator.
type Operator interface {
	Status() (Status, error)
	Approvals() []gate.Approval
	Approve(Decision) (gate.Approval, error)
	Deny(Decision) (gate.Approval, error)
	ApproveEnvelope(EnvelopeRequest) error
	RevokeEnvelope(Target) error
	Stop(StopRequest) (Stopped, error)
	Release(Target) error
	Anchor(Target) (Anchored, error)
	MirrorFence(Target) (Mirrored, error)
	Shutdown(ShutdownRequest) error
}

// Hub is an [Operator] whose vehicles are on nodes.
type Hub interface {
	RevokeNode(Node) error
}

// Node names a node of a hub.
type Node struct {
	Name string `json:"name"`
}

// Status is the daemon, its vehicles, and what waits for the operator.
type Status struct {
	Daemon    statedir.Daemon   `json:"daemon"`
	Vehicles  []json.RawMessage `json:"vehicles"`
	Approvals []gate.Approval   `json:"approvals"`
	// Summaries describes each vehicle in a few lines.
	Summaries []string `json:"summaries,omitempty"`
}

// Waiting is the commands that wait for a person, oldest first.
type Waiting struct {
	Approvals []gate.Approval `json:"approvals"`
}

// Decision names the approval to give or to refuse.
type Decision struct {
	ID string `json:"id"`
}

// Target names a vehicle.
type Target struct {
	// Vehicle is an id. Empty means all for a stop or a release, and otherwise the only one.
	Vehicle string `json:"vehicle,omitempty"`
}

// StopRequest takes vehicles from agents.
type StopRequest struct {
	Target
	// Then is "hold", which is the default, "land" or "return".
	Then string `json:"then,omitempty"`
}

// Stopped says what became of each vehicle. Agents are locked out even where the command failed.
type Stopped struct {
	Vehicles []gate.StopReport `json:"vehicles"`
}

// Anchored is the new centre of the geofence's radius.
type Anchored struct {
	Centre geo.LatLon `json:"centre"`
}

// Mirrored says what the autopilot now enforces.
type Mirrored struct {
	Summary string `json:"summary"`
}

// ShutdownRequest stops the daemon.
type ShutdownRequest struct {
	// Force stops it even with a vehicle armed.
	Force bool `json:"force,omitempty"`
	// IfIdle stops only a detached daemon that has no client and nothing armed.
	IfIdle bool `json:"if_idle,omitempty"`
}

// Zone is a [fence.Zone] in JSON.
type Zone = gate.Zone

// Zones converts zones for JSON.
func Zones(zones []fence.Zone) []Zone {
	converted := make([]Zone, len(zones))
	for i, z := range zones {
		converted[i] = Zone(z)
	}
	return converted
}

// EnvelopeRequest allows launches for a time, within limits. One left out is the daemon's own.
type EnvelopeRequest struct {
	Target
	Seconds     float64        `json:"duration_s"`
	Radius      *geo.Meters    `json:"radius_m,omitempty"`
	MaxAltitude *geo.AboveHome `json:"max_altitude_m,omitempty"`
	MaxSpeed    *geo.Speed     `json:"max_speed_m_s,omitempty"`
	Zones       []Zone         `json:"zones,omitempty"`
}

// Envelope checks what can be checked without the daemon's limits.
func (r EnvelopeRequest) Envelope() (e gate.Envelope, err error) {
	e.Duration, err = time.ParseDuration(fmt.Sprintf("%fs", r.Seconds)) // which catches an overflow
	if err != nil || e.Duration <= 0 {
		return e, fmt.Errorf("the envelope's duration is %g s; say how long it lasts, such as 30 minutes", r.Seconds)
	}
	err = errors.Join(narrow(&e.Radius, r.Radius, "radius"), narrow(&e.MaxAltitude, r.MaxAltitude, "ceiling"), narrow(&e.MaxSpeed, r.MaxSpeed, "speed"))
	if err != nil || len(r.Zones) == 0 {
		return e, err
	}
	e.Zones, err = fence.New(fenceZones(r.Zones))
	return e, err
}

// narrow refuses a zero, which the gate would take for the daemon's own, wider limit.
func narrow[T ~float64](dst, v *T, name string) error {
	if v == nil {
		return nil
	}
	if !geo.Finite(float64(*v)) || *v <= 0 {
		return fmt.Errorf("the envelope's %s is %g; give a positive number, or leave it out", name, float64(*v))
	}
	*dst = *v
	return nil
}
