package logsummary

import (
	"fmt"
	"math"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// A Flight is what one autopilot said of itself. What it never said is nil.
type Flight struct {
	System          uint8    `json:"system"`
	Component       uint8    `json:"component"`
	Firmware        string   `json:"firmware"` // such as "ardupilot" or "px4"
	FirmwareVersion *string  `json:"firmware_version"`
	Airframe        string   `json:"airframe"` // such as "quadrotor"
	Armings         int      `json:"armings"`
	ArmedSeconds    *float64 `json:"armed_s"`
	Modes           []Mode   `json:"modes"`
	// MaxAltitude is the greatest height above home, and MaxDistance the
	// furthest from the first position. Both count only while armed, since an
	// estimator that is starting up reports places where it never was.
	MaxAltitude *float64 `json:"max_relative_altitude_m"`
	MaxDistance *float64 `json:"max_distance_m"`
	Battery     Battery  `json:"battery"`
	// Texts are the warnings and worse, each once. They are the vehicle's
	// words, and may hold anything.
	Texts []Text `json:"texts"`
}

// A Mode is a change of flight mode, by the firmware's own number.
type Mode struct {
	At         *float64 `json:"at_s"`
	CustomMode uint32   `json:"custom_mode"`
}

// Battery holds readings of the main battery.
type Battery struct {
	StartVoltage *float64 `json:"start_voltage_v"`
	MinVoltage   *float64 `json:"min_voltage_v"`
	EndVoltage   *float64 `json:"end_voltage_v"`
	StartPercent *int     `json:"start_percent"`
	EndPercent   *int     `json:"end_percent"`
}

// A vehicle is a Flight in the making.
type vehicle struct {
	Flight
	address   mavlink.Address
	armed     bool
	armedFor  time.Duration
	heartbeat time.Duration // when the last one came
	launch    *geo.LatLon
	moreModes bool
	texts     texts
}

func newVehicle(a mavlink.Address, h mav.Heartbeat) *vehicle {
	firmware := plainName(mav.AutopilotName(h.Autopilot), "MAV_AUTOPILOT_", h.Autopilot)
	return &vehicle{address: a, Flight: Flight{
		System: a.System, Component: a.Component,
		Firmware: strings.TrimSuffix(firmware, "mega"), Airframe: typeName(h.Type),
	}}
}

func (v *vehicle) add(f mavlink.Frame, now clock) {
	switch f.MsgID {
	case mav.MsgHeartbeat:
		v.addHeartbeat(mavlink.Decode[mav.Heartbeat](f), now)
	case mav.MsgGlobalPositionInt:
		v.addPosition(mavlink.Decode[mav.GlobalPositionInt](f))
	case mav.MsgSysStatus:
		v.Battery.add(mavlink.Decode[mav.SysStatus](f))
	case mav.MsgStatustext:
		v.texts.add(mavlink.Decode[mav.Statustext](f), now)
	case mav.MsgAutopilotVersion:
		if n := mavlink.Decode[mav.AutopilotVersion](f).FlightSwVersion; n != 0 {
			v.FirmwareVersion = new(fmt.Sprintf("%d.%d.%d", n>>24, uint8(n>>16), uint8(n>>8)))
		}
	}
}

func (v *vehicle) addHeartbeat(h mav.Heartbeat, now clock) {
	armed := h.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED != 0
	if v.armed {
		v.armedFor += now.elapsed - v.heartbeat
	} else if armed {
		v.Armings++
	}
	v.armed, v.heartbeat = armed, now.elapsed
	switch n := len(v.Modes); {
	case n > 0 && v.Modes[n-1].CustomMode == h.CustomMode:
	case n < maxModes:
		v.Modes = append(v.Modes, Mode{now.seconds(), h.CustomMode})
	default:
		v.moreModes = true
	}
}

func (v *vehicle) addPosition(p mav.GlobalPositionInt) {
	if !v.armed {
		return
	}
	raise(&v.MaxAltitude, tenths(float64(p.RelativeAlt)/1000))
	at := geo.LatLon{Lat: geo.FromE7(p.Lat), Lon: geo.FromE7(p.Lon)}
	if at == (geo.LatLon{}) || !at.Valid() { // 0, 0 stands for no fix
		return
	}
	if v.launch == nil {
		v.launch = new(at)
	}
	raise(&v.MaxDistance, tenths(float64(v.launch.Distance(at))))
}

func raise(highest **float64, value float64) {
	if *highest == nil || value > **highest {
		*highest = new(value)
	}
}

func (b *Battery) add(s mav.SysStatus) {
	// Without a battery monitor the voltage is one of these, and the
	// percentage beside it means nothing.
	if s.VoltageBattery == 0 || s.VoltageBattery == math.MaxUint16 {
		return
	}
	b.EndVoltage = new(float64(s.VoltageBattery) / 1000)
	if b.StartVoltage == nil {
		b.StartVoltage = b.EndVoltage
	}
	if b.MinVoltage == nil || *b.EndVoltage < *b.MinVoltage {
		b.MinVoltage = b.EndVoltage
	}
	if s.BatteryRemaining < 0 || s.BatteryRemaining > 100 {
		return
	}
	b.EndPercent = new(int(s.BatteryRemaining))
	if b.StartPercent == nil {
		b.StartPercent = b.EndPercent
	}
}

func (v *vehicle) finish(now clock) *Flight {
	if now.seconds() != nil {
		v.ArmedSeconds = new(tenths(v.armedFor.Seconds()))
	}
	v.texts.flush()
	v.Texts = append([]Text{}, v.texts.list...)
	return &v.Flight
}

func typeName(t uint8) string { return plainName(mav.TypeName(t), "MAV_TYPE_", t) }

// plainName turns MAV_TYPE_QUADROTOR into "quadrotor".
func plainName(name, prefix string, value uint8) string {
	if name == "" {
		return fmt.Sprintf("unknown (%d)", value)
	}
	return strings.ToLower(strings.TrimPrefix(name, prefix))
}
