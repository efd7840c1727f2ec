package vehicle

import (
	"math"
	"time"

	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// apply puts one of the autopilot's frames into the state. It reports whether an order might judge differently now.
func (v *Vehicle) apply(f mavlink.Frame, late bool) bool {
	// Events count however late they come.
	switch f.MsgID {
	case mav.MsgStatustext:
		v.hear(mavlink.Decode[mav.Statustext](f))
	case mav.MsgParamValue:
		v.learn(v.reader.Encoding().Decode(mavlink.Decode[mav.ParamValue](f)))
	default:
		return !late && v.applyReport(f)
	}
	return false
}

func (v *Vehicle) applyReport(f mavlink.Frame) bool {
	s, now := &v.now, v.now.Now
	switch f.MsgID {
	case mav.MsgHeartbeat:
		v.heartbeat(mavlink.Decode[mav.Heartbeat](f))
		return true
	case mav.MsgGlobalPositionInt:
		m := mavlink.Decode[mav.GlobalPositionInt](f)
		if v.stamp(m.TimeBootMs) {
			v.locate(position(m, s.Home.Known()))
		}
		return true
	case mav.MsgAttitude:
		m := mavlink.Decode[mav.Attitude](f)
		if v.stamp(m.TimeBootMs) && geo.Finite(float64(m.Roll+m.Pitch+m.Yaw)) {
			s.Attitude = state.Read(state.Attitude{Roll: degrees(m.Roll), Pitch: degrees(m.Pitch), Yaw: degrees(m.Yaw).Wrap360()}, now)
		}
		return true
	case mav.MsgExtendedSysState:
		if l := state.Landed(mavlink.Decode[mav.ExtendedSysState](f).LandedState); l >= state.OnGround && l <= state.Landing {
			v.control.landedReported = now
			v.landed(l)
		}
	case mav.MsgSysStatus:
		m := mavlink.Decode[mav.SysStatus](f)
		s.Health = state.Read(health(m), now)
		s.Battery = state.Read(battery(m), now)
		v.orders.drain.measure(s)
	case mav.MsgGpsRawInt:
		s.GPS = state.Read(gps(mavlink.Decode[mav.GpsRawInt](f)), now)
	case mav.MsgEkfStatusReport:
		flags := mavlink.Decode[mav.EkfStatusReport](f).Flags
		// On the ground ArduCopter may only predict that it will have a position, and arms on that.
		ready := flags&mav.EKF_POS_HORIZ_ABS != 0 || !s.Heartbeat.Value.Armed && flags&mav.EKF_PRED_POS_HORIZ_ABS != 0
		s.Estimator = state.Read(v.trusts(ready, flags&mav.EKF_POS_HORIZ_REL != 0) && flags&mav.EKF_UNINITIALIZED == 0, now)
	case mav.MsgEstimatorStatus:
		s.Estimator = state.Read(mavlink.Decode[mav.EstimatorStatus](f).Flags&mav.ESTIMATOR_POS_HORIZ_ABS != 0, now)
	case mav.MsgHomePosition:
		m := mavlink.Decode[mav.HomePosition](f)
		if at, ok := place(m.Latitude, m.Longitude); ok {
			s.Home = state.Read(state.Place{At: at, AMSL: geo.AMSL(m.Altitude) / 1000}, now)
		}
	case mav.MsgPositionTargetGlobalInt:
		m := mavlink.Decode[mav.PositionTargetGlobalInt](f)
		if at, ok := place(m.LatInt, m.LonInt); ok && (m.CoordinateFrame == mav.MAV_FRAME_GLOBAL || m.CoordinateFrame == mav.MAV_FRAME_GLOBAL_INT) {
			s.Target = state.Read(state.Place{At: at, AMSL: geo.AMSL(m.Alt)}, now)
		}
	case mav.MsgMissionCurrent:
		m := mavlink.Decode[mav.MissionCurrent](f)
		s.Progress = state.Read(state.Progress{Seq: int(m.Seq), Complete: m.MissionState == mav.MISSION_STATE_COMPLETE, Rally: m.RallyPointsId != 0}, now)
		s.Stored = state.Listing{Total: int(m.Total), ID: m.MissionId}
	case mav.MsgMissionItemReached:
		s.Reached = state.Read(int(mavlink.Decode[mav.MissionItemReached](f).Seq), now)
	case mav.MsgAutopilotVersion:
		s.Identity.Version = autopilot.Version(mavlink.Decode[mav.AutopilotVersion](f).FlightSwVersion)
	}
	return false
}

func degrees(radians float32) geo.Degrees { return geo.FromRadians(float64(radians)) }

// place reads wire coordinates. Firmware sends 0, 0 for "none".
func place(lat, lon int32) (geo.LatLon, bool) {
	at := geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)}
	return at, at.Valid() && (lat != 0 || lon != 0)
}

func position(m mav.GlobalPositionInt, homeKnown bool) state.Position {
	at, located := place(m.Lat, m.Lon)
	return state.Position{
		Place: state.Place{At: at, AMSL: geo.AMSL(m.Alt) / 1000}, Located: located,
		// With no home, PX4 repeats the height above sea level as the relative one.
		Height: geo.AboveHome(m.RelativeAlt) / 1000, HeightKnown: homeKnown || m.RelativeAlt != m.Alt,
		North: geo.Speed(m.Vx) / 100, East: geo.Speed(m.Vy) / 100, Up: -geo.Speed(m.Vz) / 100,
	}
}

func (v *Vehicle) locate(p state.Position) {
	s := &v.now
	if s.Underway += s.Clock - v.clock.positioned; p.GroundSpeed() < state.Hovering {
		s.Underway = 0
	}
	s.Position, v.clock.positioned = state.Read(v.steadied(p), s.Now), s.Clock
}

// steadied measures the height from a launch point that does not jump. For two minutes after a lift-off PX4 corrects its home
// from single GPS samples, by 2 m or more from one second to the next, also during the next arming. A real drift still comes through.
func (v *Vehicle) steadied(p state.Position) state.Position {
	const (
		settling            = 60 * time.Second
		newHome  geo.Meters = 5
		stir     geo.Meters = 0.5 // of the estimate on the ground, between two reports
	)
	s, last := &v.now, v.now.Position.Value
	// Home is set at arming. It may begin to jump before the vehicle is seen to fly, as in a mission from the ground.
	homeSet := s.Arming.Flown || s.Climbing() || v.clock.positioned > s.Arming.Since+time.Second
	standing := s.OnGround() && geo.Abs(p.Up) < state.Hovering/2 && geo.Abs(p.AMSL.Over(last.AMSL)) < stir
	switch jump := p.HomeAMSL().Over(last.HomeAMSL()); {
	case s.Link.Replay || !s.Heartbeat.Value.Armed || !last.HeightKnown:
	case homeSet && geo.Abs(jump) <= newHome:
		p.Height = p.Height.Raised(jump * geo.Meters(1-min(float64(s.Clock-v.clock.positioned)/float64(settling), 1)))
	case !homeSet && s.Identity.Firmware == "px4" && standing && geo.Abs(p.Height.Over(0)) <= newHome:
		p.Height = 0
	}
	return p
}

func battery(m mav.SysStatus) state.Battery {
	var b state.Battery
	// ArduCopter sends 0 V when it has no monitor.
	if m.VoltageBattery != 0 && m.VoltageBattery != math.MaxUint16 {
		b.Volts = new(float64(m.VoltageBattery) / 1000)
	}
	// "Unknown" is -1, which PX4 sometimes scales to -100.
	if m.CurrentBattery != -1 && m.CurrentBattery != -100 && b.Volts != nil {
		b.Amps = new(float64(m.CurrentBattery) / 100)
	}
	if m.BatteryRemaining >= 0 && m.BatteryRemaining <= 100 && m.VoltageBattery != 0 {
		b.Percent = new(float64(m.BatteryRemaining))
	}
	return b
}

func gps(m mav.GpsRawInt) state.GPS {
	g := state.GPS{Fix: m.FixType}
	if m.SatellitesVisible != math.MaxUint8 {
		g.Satellites = new(int(m.SatellitesVisible))
	}
	if m.Eph != math.MaxUint16 && m.Eph != 0 {
		g.HDOP = new(float64(m.Eph) / 100)
	}
	return g
}

var sensors = []struct {
	bit  uint32
	name string
}{
	{mav.MAV_SYS_STATUS_SENSOR_3D_GYRO, "gyroscope"}, {mav.MAV_SYS_STATUS_SENSOR_3D_ACCEL, "accelerometer"},
	{mav.MAV_SYS_STATUS_SENSOR_3D_MAG, "compass"}, {mav.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE, "barometer"},
	{mav.MAV_SYS_STATUS_SENSOR_GPS, "GPS"}, {mav.MAV_SYS_STATUS_SENSOR_OPTICAL_FLOW, "optical flow"},
	{mav.MAV_SYS_STATUS_SENSOR_LASER_POSITION, "range finder"}, {mav.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS, "motor outputs"},
	{mav.MAV_SYS_STATUS_SENSOR_RC_RECEIVER, "RC receiver"}, {mav.MAV_SYS_STATUS_GEOFENCE, "onboard geofence"},
	{mav.MAV_SYS_STATUS_AHRS, "attitude estimator"}, {mav.MAV_SYS_STATUS_LOGGING, "logging"},
	{mav.MAV_SYS_STATUS_SENSOR_BATTERY, "battery"},
}

func health(m mav.SysStatus) state.Health {
	// PX4 sets the pre-arm bit in the health mask alone.
	h := state.Health{Armable: m.OnboardControlSensorsHealth&mav.MAV_SYS_STATUS_PREARM_CHECK != 0}
	for _, sensor := range sensors {
		if m.OnboardControlSensorsEnabled&^m.OnboardControlSensorsHealth&sensor.bit != 0 {
			h.Faulty = append(h.Faulty, sensor.name)
		}
	}
	return h
}

func (v *Vehicle) landed(l state.Landed) {
	s := &v.now
	s.Landed = state.Read(l, s.Now)
	// PX4 says "taking off" while its motors only spin up.
	if s.Heartbeat.Value.Armed && (l == state.Airborne || l == state.Landing) {
		s.Arming.Flown = true
	}
}

// guessLanded stands in for EXTENDED_SYS_STATE while that is not coming.
func (v *Vehicle) guessLanded(hb mav.Heartbeat) {
	if l, ok := v.reader.Landed(hb); ok && v.now.Now.Sub(v.control.landedReported) > state.StaleAfter-time.Second {
		v.landed(l)
	}
}
