package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"mavgate/internal/state"
	"mavgate/internal/tools"
)

const (
	// longestLook bounds a read of the aircraft's state.
	longestLook = 10 * time.Second
	// samePoint is how many metres apart GPS may put two launches from one pad.
	samePoint = 2
)

// Sight is the aircraft as telemetry shows it. What is unknown is nil.
type Sight struct {
	Connected bool `json:"connected"`
	// Simulated is set for mavgate's built-in simulator, and ReadOnly when no command is allowed.
	Simulated bool `json:"built_in_simulator"`
	ReadOnly  bool `json:"readonly"`
	// Approval says who allows a launch: confirm or operator.
	Approval string     `json:"approval"`
	Mode     state.Word `json:"flight_mode"`
	Armed    *bool      `json:"armed"`
	InAir    *bool      `json:"in_air"`
	Height   *float64   `json:"relative_altitude_m"`
	East     *float64   `json:"east_m"`
	North    *float64   `json:"north_m"`
	Battery  *float64   `json:"battery_percent"`
	// FromFirst is the distance from the first launch point, which is the geofence's centre and stays where it is.
	FromFirst *float64 `json:"from_first_launch_m"`
	// Control is agent, operator, monitor, failsafe or pilot.
	Control string `json:"control"`
	// Order is the latest, if there was one.
	Order  string       `json:"order,omitempty"`
	Status state.Status `json:"order_status,omitempty"`
	Detail string       `json:"order_detail,omitempty"`
}

// Look reads the state of the run's aircraft, as [Look] does.
func (s *Session) Look(ctx context.Context) (Sight, error) { return Look(ctx, s.Gate, s.Vehicle) }

// Look reads an aircraft's state. It takes no alert from the model, and does not pass for a commander's presence.
func Look(ctx context.Context, gate Server, vehicle string) (Sight, error) {
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	var v tools.VehicleStatus
	data, err := gate.Read(ctx, vehicle, "status")
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err != nil {
		return Sight{}, fmt.Errorf("mavgate gave no status of the vehicle: %w", err)
	}
	t := v.Telemetry
	s := Sight{Connected: v.Connected, Simulated: v.Simulated, ReadOnly: v.Guardrails.ReadOnly, Approval: v.Guardrails.Approval,
		Armed: t.Armed, InAir: t.InAir, Control: v.Control}
	if t.Mode != nil {
		s.Mode = *t.Mode
	}
	if p := t.Position; p != nil {
		s.Height, s.East, s.North = (*float64)(p.Height), (*float64)(p.East), (*float64)(p.North)
		if centre := v.Guardrails.Centre; centre != nil {
			s.FromFirst = new(math.Round(float64(centre.Distance(p.LatLon))*10) / 10)
		}
	}
	if t.Battery != nil {
		s.Battery = t.Battery.Percent
	}
	if v.Pending != "" {
		s.Order, s.Status, s.Detail = v.Pending, state.Running, "not started yet"
	} else if o := v.Order; o != nil {
		s.Order, s.Status, s.Detail = o.Name, o.Status, o.Detail
	}
	return s, nil
}

// Down reports whether the aircraft is known to be disarmed.
func (s Sight) Down() bool { return s.Armed != nil && !*s.Armed }

// Flying reports whether it is known to be in the air.
func (s Sight) Flying() bool { return s.InAir != nil && *s.InAir }

// Busy reports whether an order is running.
func (s Sight) Busy() bool { return s.Status == state.Running }

// Taken reports whether someone above the agents has the aircraft.
func (s Sight) Taken() bool { return s.Control != "agent" }

// String words the sight in one line.
func (s Sight) String() string {
	if !s.Connected {
		return "unknown: the vehicle is out of contact"
	}
	var parts []string
	add := func(text string, args ...any) { parts = append(parts, fmt.Sprintf(text, args...)) }
	switch {
	case s.Down():
		add("on the ground, disarmed")
	case s.Flying() && s.Height != nil:
		add("in the air at %.1f m, mode %s", *s.Height, s.Mode)
	case s.Flying():
		add("in the air, mode %s", s.Mode)
	case s.InAir != nil && s.Armed != nil:
		add("on the ground, ARMED")
	default:
		add("not known to be on the ground")
	}
	if s.East != nil && s.North != nil {
		// On the ground the autopilot's own launch point says nothing: PX4 moves it to wherever the aircraft stands.
		if away := math.Hypot(*s.East, *s.North); s.Down() && s.FromFirst != nil && math.Abs(*s.FromFirst-away) > samePoint {
			add("%.0f m from the first launch point", *s.FromFirst)
		} else {
			add("%.0f m from the launch point", away)
		}
	}
	if s.Battery != nil {
		add("battery %.0f %%", *s.Battery)
	}
	text := strings.Join(parts, ", ")
	if s.Taken() {
		text += "; the " + s.Control + " has control"
	}
	if s.Order != "" {
		text += fmt.Sprintf("; last order %s: %s", s.Order, s.Status)
	}
	if s.Order != "" && s.Status != state.Done {
		text += " (" + s.Detail + ")"
	}
	return text
}
