package safety

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

// What the operator can waive, for an aircraft that cannot report it.
const (
	WaiveBattery      = "battery"
	WaiveReturnHeight = "return-height"
)

// Waivers lists the values that Limits.Waive takes.
var Waivers = []string{WaiveBattery, WaiveReturnHeight}

const (
	// MinSpeed is the slowest speed that both firmwares fly.
	MinSpeed geo.Speed = 0.2

	highestCeiling geo.AboveHome = 10000
	widestRadius   geo.Meters    = 100000
	widestMargin   geo.Meters    = 100
	fastestSpeed   geo.Speed     = 100
)

// Limits are what the operator allows.
type Limits struct {
	ReadOnly                 bool
	MaxAltitude, MinAltitude geo.AboveHome
	Radius                   geo.Meters
	MaxSpeed                 geo.Speed
	// MinBattery is the least charge, in percent, to launch with.
	MinBattery float64
	Waive      []string

	// ReturnCeiling, if not 0, is how high the autopilot's own return may climb under an envelope with a lower ceiling.
	ReturnCeiling geo.AboveHome
	// Zones are the keep-in and keep-out zones beside the radius, or nil.
	Zones *fence.Fence
	// Margin is how far paths stay from the fence, for overshoot and the estimate's error.
	Margin geo.Meters
	// Clamp brings a height outside the band to its edge, and says so, in place of refusing it.
	Clamp bool
	// Operator is set when the operator, and not the caller's confirm alone, allows a launch.
	Operator bool

	// The monitor returns at ReturnBattery and lands at LandBattery, in percent,
	// and returns a hovering vehicle after Silence with no call. 0 turns each off.
	ReturnBattery, LandBattery float64
	Silence                    time.Duration
	// Endurance is the flight time on a full battery, or 0 if the operator has not said.
	Endurance time.Duration
}

// DefaultLimits are those of a daemon with no settings.
func DefaultLimits() Limits {
	return Limits{ReadOnly: true, MaxAltitude: 50, MinAltitude: 1, Radius: 200, MaxSpeed: 15, MinBattery: 30,
		Margin: 2, ReturnBattery: 20, LandBattery: 10, Silence: 5 * time.Minute}
}

// Validate names the first limit that is out of range. Every test is written so that NaN fails it.
func (l Limits) Validate() error {
	switch {
	case !(l.MaxAltitude > 0 && l.MaxAltitude <= highestCeiling):
		return fmt.Errorf("max-altitude is %g m; give more than 0 and at most %g", l.MaxAltitude, highestCeiling)
	case !(l.MinAltitude > 0 && l.MinAltitude <= l.MaxAltitude):
		return fmt.Errorf("min-altitude is %g m; give more than 0 and at most max-altitude (%g)", l.MinAltitude, l.MaxAltitude)
	case !(l.Radius > 0 && l.Radius <= widestRadius):
		return fmt.Errorf("geofence-radius is %g m; give more than 0 and at most %g", l.Radius, widestRadius)
	case !(l.MaxSpeed >= MinSpeed && l.MaxSpeed <= fastestSpeed):
		return fmt.Errorf("max-speed is %g m/s; give %g to %g", l.MaxSpeed, MinSpeed, fastestSpeed)
	case !(l.MinBattery >= 0 && l.MinBattery <= 100):
		return fmt.Errorf("min-battery is %g %%; give 0 to 100", l.MinBattery)
	case !(l.Margin >= 0 && l.Margin <= widestMargin && l.Margin < l.Radius):
		return fmt.Errorf("fence-margin is %g m; give 0 to %g, and less than geofence-radius (%g)", l.Margin, widestMargin, l.Radius)
	case !(l.ReturnBattery >= 0 && l.ReturnBattery <= 100):
		return fmt.Errorf("return-battery is %g %%; give 0 to 100", l.ReturnBattery)
	case !(l.LandBattery >= 0 && l.LandBattery <= 100):
		return fmt.Errorf("land-battery is %g %%; give 0 to 100", l.LandBattery)
	case l.Endurance != 0 && l.Endurance < time.Minute:
		return fmt.Errorf("endurance is %s; give a minute or more", l.Endurance)
	case l.Silence < 0:
		return fmt.Errorf("silence is %s; give 0 to turn it off, or more", l.Silence)
	}
	for _, w := range l.Waive {
		if !slices.Contains(Waivers, w) {
			return fmt.Errorf("%q cannot be waived; give %s", w, strings.Join(Waivers, " or "))
		}
	}
	return nil
}

// Bounds are the limits that shape what a caller leaves unsaid.
func (l Limits) Bounds() action.Bounds {
	return action.Bounds{Floor: l.MinAltitude, Ceiling: l.MaxAltitude, MinSpeed: MinSpeed, MaxSpeed: l.MaxSpeed, Clamp: l.Clamp}
}

// Fence is the zones together with the radius round a centre.
func (l Limits) Fence(centre geo.LatLon) *fence.Fence {
	return l.Zones.With(fence.Zone{Name: "the radius", KeepIn: true, Centre: centre, Radius: l.Radius})
}

func (l Limits) waives(what string) bool { return slices.Contains(l.Waive, what) }
