// Package fleet commands many vehicles at once. It knows them only by their statuses and their own tools,
// so it serves the vehicles of one daemon and those of a hub alike, and nothing that it does goes round a gate.
package fleet

import (
	"math"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Status is the little that is needed of one vehicle. What is unknown is nil.
type Status struct {
	ID        string     `json:"id"`
	Firmware  string     `json:"firmware,omitempty"`
	Connected bool       `json:"connected"`
	Armed     *bool      `json:"armed"`
	InAir     *bool      `json:"in_air"`
	Mode      state.Word `json:"flight_mode,omitempty"`
	Battery   *float64   `json:"battery_percent"`
	// Position has its height above the vehicle's own launch point, and AMSL the same above sea level.
	Position *state.Point `json:"position"`
	AMSL     *geo.AMSL    `json:"absolute_altitude_m"`
	// East and North count from that launch point too.
	East  *geo.Meters `json:"east_m"`
	North *geo.Meters `json:"north_m"`
	// Owner is set while someone above the agents has it, and Lease names the agent that commands it.
	Owner state.Owner `json:"owner,omitempty"`
	Lease string      `json:"lease,omitempty"`

	// Order is the latest order's name. OrderStatus is running from the moment that a command is taken on.
	Order       string       `json:"order,omitempty"`
	OrderID     int          `json:"order_id,omitempty"`
	OrderStatus state.Status `json:"order_status,omitempty"`
	// Flown counts the items of the latest mission that are behind it.
	Mission       string       `json:"mission_id,omitempty"`
	MissionStatus state.Status `json:"mission_status,omitempty"`
	Flown         int          `json:"mission_items_passed,omitempty"`
	// Separation is the distance that it is kept from others, or 0.
	Separation geo.Meters `json:"required_separation_m,omitempty"`
}

// StatusOf sums a snapshot up. It leaves Lease and Separation to the caller.
func StatusOf(s *state.Snapshot) Status {
	st := Status{ID: s.ID, Firmware: s.Identity.Firmware, Connected: s.Connected(), Owner: s.Commander()}
	if armed, known := s.Armed(); known {
		st.Armed = &armed
	}
	if inAir, known := s.InAir(); known {
		st.InAir = &inAir
	}
	if mode, known := s.Mode(); known {
		st.Mode = mode.Word
	}
	if b, known := s.Battery.Fresh(s.Now); known {
		st.Battery = b.Percent
	}
	if p, known := s.Pose(); known {
		st.Position, st.AMSL = &state.Point{LatLon: p.At, Height: tenths(p.Height)}, new(tenths(p.AMSL))
		east, north := action.LaunchPoint(s).At.To(p.At)
		st.East, st.North = new(tenths(east)), new(tenths(north))
	}
	if s.Order.ID != 0 {
		st.Order, st.OrderID, st.OrderStatus = s.Order.Name, s.Order.ID, s.Order.Status
	}
	if s.Pending != "" {
		st.Order, st.OrderStatus = s.Pending, state.Running
	}
	if m := &s.Mission; m.ID != "" {
		st.Mission, st.MissionStatus, st.Flown = m.ID, m.Status, m.Behind
	}
	return st
}

func tenths[T ~float64](v T) T { return T(math.Round(float64(v)*10)/10) + 0 }

// Flying reports whether it is known to be armed and in the air.
func (s *Status) Flying() bool { return s.Armed != nil && *s.Armed && s.InAir != nil && *s.InAir }

// Nearest finds the closest of the others. It gives "" if none has a position.
func (s *Status) Nearest(all []Status) (id string, distance geo.Meters) {
	for i := range all {
		if o := &all[i]; o.ID != s.ID && o.AMSL != nil && s.AMSL != nil {
			if d := geo.Hypot(s.Position.Distance(o.Position.LatLon), s.AMSL.Over(*o.AMSL)); id == "" || d < distance {
				id, distance = o.ID, d
			}
		}
	}
	return id, tenths(distance)
}
