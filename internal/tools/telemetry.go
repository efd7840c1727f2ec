package tools

import (
	"cmp"
	"context"

	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

type position struct {
	geo.LatLon
	AMSL   geo.AMSL       `json:"absolute_altitude_m"`
	Height *geo.AboveHome `json:"relative_altitude_m"`
	East   *geo.Meters    `json:"east_m" jsonschema:"from the launch point"`
	North  *geo.Meters    `json:"north_m" jsonschema:"from the launch point"`
}

func positionOf(s *state.Snapshot) *position {
	p, ok := s.Fix()
	if !ok {
		return nil
	}
	east, north := s.Home.Value.At.To(p.At)
	return &position{LatLon: p.At, AMSL: geo.Round(p.AMSL, 2), Height: when(p.HeightKnown, geo.Round(p.Height, 2)),
		East: when(s.Home.Known(), geo.Round(east, 1)), North: when(s.Home.Known(), geo.Round(north, 1))}
}

type velocity struct {
	Ground geo.Speed `json:"ground_speed_m_s"`
	Climb  geo.Speed `json:"climb_m_s"`
}

type attitude struct {
	Roll  geo.Degrees `json:"roll_deg"`
	Pitch geo.Degrees `json:"pitch_deg"`
	Yaw   geo.Degrees `json:"yaw_deg" jsonschema:"0 to 360, clockwise from north"`
}

type battery struct {
	Volts   *float64 `json:"voltage_v"`
	Amps    *float64 `json:"current_a"`
	Percent *float64 `json:"remaining_percent"`
}

func batteryOf(s *state.Snapshot) *battery {
	b, ok := s.Battery.Fresh(s.Now)
	return when(ok, battery(b))
}

type gps struct {
	Satellites *int     `json:"num_satellites"`
	Fix        uint8    `json:"fix_type" jsonschema:"0 no receiver, 1 no fix, 2 2D, 3 3D, 4 to 6 better"`
	HDOP       *float64 `json:"hdop"`
}

func gpsOf(s *state.Snapshot) *gps {
	g, ok := s.GPS.Fresh(s.Now)
	return when(ok, gps{Satellites: g.Satellites, Fix: g.Fix, HDOP: g.HDOP})
}

type telemetry struct {
	Position  *position   `json:"position"`
	Velocity  *velocity   `json:"velocity"`
	Attitude  *attitude   `json:"attitude"`
	Battery   *battery    `json:"battery"`
	GPS       *gps        `json:"gps"`
	Mode      *state.Word `json:"flight_mode"`
	Armed     *bool       `json:"armed"`
	InAir     *bool       `json:"in_air"`
	Connected bool        `json:"connected"`
	Note      string      `json:"note,omitempty"`
}

func telemetryOf(s *state.Snapshot) telemetry {
	p, located := s.Fix()
	a, oriented := s.Attitude.Fresh(s.Now)
	mode, modeKnown := s.Mode()
	armed, armedKnown := s.Armed()
	inAir, airKnown := s.InAir()
	return telemetry{
		Position: positionOf(s), Battery: batteryOf(s), GPS: gpsOf(s),
		Velocity: when(located, velocity{Ground: geo.Round(p.GroundSpeed(), 1), Climb: geo.Round(p.Up, 1)}),
		Attitude: when(oriented, attitude{Roll: geo.Round(a.Roll, 1), Pitch: geo.Round(a.Pitch, 1), Yaw: geo.Round(geo.Round(a.Yaw, 1).Wrap360(), 1)}),
		Mode:     when(modeKnown, mode.Word), Armed: when(armedKnown, armed), InAir: when(airKnown, inAir),
		Connected: s.Connected(), Note: s.Link.Problem,
	}
}

// streaming reports whether each of the usual reports has come at least once.
func streaming(s *state.Snapshot) bool {
	return s.Position.Known() && s.Attitude.Known() && s.Battery.Known() && s.GPS.Known() && s.Landed.Known() &&
		(s.Home.Known() || s.Link.Replay || !s.Position.Value.Located)
}

// heard is the snapshot of a vehicle that has been heard at some time. What has gone stale since reads as null.
func (c *invocation) heard(ctx context.Context, enough func(*state.Snapshot) bool) (state.Snapshot, error) {
	s := c.view.Settled(ctx, enough)
	if !s.Identity.Known() {
		return s, gate.NoVehicle(&s)
	}
	return s, nil
}

var getTelemetry = query(spec{Name: "get_telemetry",
	Description: "Position, speed, attitude, battery, GPS and mode, now. relative_altitude_m, east_m and north_m are from the launch point. " +
		"null means unknown or stale. Do not poll this: call wait."},
	func(ctx context.Context, c *invocation, _ none) (telemetry, error) {
		s, err := c.heard(ctx, streaming)
		return telemetryOf(&s), err
	})

type flightMode struct {
	Mode     *state.Word `json:"flight_mode"`
	Firmware *string     `json:"firmware_mode"`
	Control  string      `json:"control" jsonschema:"agent, operator, monitor, failsafe or pilot"`
	Note     string      `json:"note,omitempty"`
}

func controlOf(s *state.Snapshot) string {
	return string(cmp.Or(s.Commander(), "agent"))
}

var getFlightMode = query(spec{Name: "get_flight_mode",
	Description: "The flight mode (HOLD, which also flies gotos, TAKEOFF, MISSION, RTL, LAND, or a pilot's mode) and who has control."},
	func(ctx context.Context, c *invocation, _ none) (flightMode, error) {
		s, err := c.heard(ctx, (*state.Snapshot).Connected)
		mode, known := s.Mode()
		return flightMode{Mode: when(known, mode.Word), Firmware: when(known, mode.Name), Control: controlOf(&s), Note: s.Link.Problem}, err
	})
