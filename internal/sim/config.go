package sim

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/sim/ardupilot"
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/px4"
	"mavgate/internal/transport"
)

// The limits of a Config.
const (
	MinSpeed = 0.01
	MaxSpeed = 1000
	MaxWind  = 40 // m/s, for the wind and for its gusts

	maxLatitude = 85 // nearer the poles, north and east do not stay put over a flying field
	minAMSL     = -500
	maxAMSL     = 9000
)

// Firmware is a personality.
type Firmware int

// The personalities.
const (
	ArduPilot Firmware = iota
	PX4
)

func (f Firmware) String() string {
	switch f {
	case ArduPilot:
		return "ardupilot"
	case PX4:
		return "px4"
	default:
		return fmt.Sprintf("Firmware(%d)", int(f))
	}
}

// ParseFirmware is the inverse of String.
func ParseFirmware(name string) (Firmware, error) {
	for _, f := range []Firmware{ArduPilot, PX4} {
		if name == f.String() {
			return f, nil
		}
	}
	return 0, fmt.Errorf("there is no simulated firmware %q; use ardupilot or px4", name)
}

func (f Firmware) profile() onboard.Profile {
	if f == PX4 {
		return px4.Profile()
	}
	return ardupilot.Profile()
}

// Boot is how long the vehicle takes to start.
type Boot int

// The kinds of start.
const (
	BootQuick    Boot = iota // armable after about 5 s
	BootWarm                 // already armable at the start; a reboot is a quick one
	BootRecorded             // the real firmware's timing
)

// quickStartup keeps the order of the recorded stages, and fits them into 5 s.
func quickStartup(s onboard.Startup) onboard.Startup {
	const ms = time.Millisecond
	return onboard.Startup{
		Link: s.Link, Ready: s.Ready, Fix: min(s.Fix, 3000*ms), Home: min(s.Home, 4000*ms), Position: min(s.Position, 5000*ms),
	}
}

// Transmitter is the state of the pilot's radio.
type Transmitter int

// The transmitter's states.
const (
	TransmitterDefault     Transmitter = iota // as in the firmware's SITL: throttle low on ArduCopter, off on PX4
	TransmitterOff                            // there is no signal
	TransmitterThrottleLow                    // it lies on a table with the throttle down
	TransmitterCentred                        // a pilot holds the sticks in the middle
)

func (t Transmitter) sticks(p onboard.Profile) onboard.Sticks {
	switch t {
	case TransmitterOff:
		return onboard.NoSticks
	case TransmitterThrottleLow:
		return onboard.ThrottleLow
	case TransmitterCentred:
		return onboard.Centred
	default:
		return p.Sticks
	}
}

// Home is where the vehicle starts. The ground is flat at that altitude.
type Home struct {
	At   geo.LatLon
	AMSL geo.AMSL
}

// Wind blows from a direction. Gusts add up to Gust, in any horizontal direction.
type Wind struct {
	Speed geo.Speed
	From  geo.Degrees
	Gust  geo.Speed
}

// Config describes a simulated vehicle. The zero value is an ArduCopter in calm air, in real time.
type Config struct {
	Firmware    Firmware
	Home        *Home   // nil is that firmware's SITL home
	Speed       float64 // simulated seconds in a real one; 0 is 1
	Seed        uint64
	Boot        Boot
	Wind        Wind
	SystemID    uint8 // 0 is 1
	Transmitter Transmitter
	Params      map[string]float64 // set before the first boot
	Faults      transport.Faults
	SigningKey  []byte
	// Indoor takes the GPS away and fits optical flow. The vehicle has no place on the globe until it is given an origin.
	Indoor bool
	// Without names the devices that are left off, such as "camera".
	Without []string
}

func (c Config) speed() float64 { return cmp.Or(c.Speed, 1) }

// check reports every value that is out of range. The comparisons are written so that NaN fails them.
func (c Config) check() error {
	var errs []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	need(c.Firmware == ArduPilot || c.Firmware == PX4, "there is no simulated firmware %d; use ardupilot or px4", int(c.Firmware))
	need(c.Boot >= BootQuick && c.Boot <= BootRecorded, "there is no kind of boot %d; use a Boot constant", c.Boot)
	need(c.Transmitter >= TransmitterDefault && c.Transmitter <= TransmitterCentred,
		"there is no transmitter state %d; use a Transmitter constant", c.Transmitter)
	need(c.speed() >= MinSpeed && c.speed() <= MaxSpeed, "the simulator cannot run at speed %g; use %g to %d", c.Speed, MinSpeed, MaxSpeed)
	need(c.Wind.Speed >= 0 && c.Wind.Speed <= MaxWind, "a wind of %g m/s is out of range; use 0 to %d", c.Wind.Speed, MaxWind)
	need(c.Wind.Gust >= 0 && c.Wind.Gust <= MaxWind, "gusts of %g m/s are out of range; use 0 to %d", c.Wind.Gust, MaxWind)
	need(geo.Abs(c.Wind.From) <= 360, "a wind from %g° is out of range; use 0 to 360", c.Wind.From)
	if h := c.Home; h != nil {
		need(h.At.Valid() && geo.Abs(h.At.Lat) <= maxLatitude,
			"the simulator cannot start at %s; give a latitude within ±%d, then a longitude within ±180", h.At, maxLatitude)
		need(h.AMSL >= minAMSL && h.AMSL <= maxAMSL,
			"the simulator cannot start %g m above sea level; use %d to %d", h.AMSL, minAMSL, maxAMSL)
	}
	return errors.Join(errs...)
}
