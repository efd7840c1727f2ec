package safety

import (
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/action"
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
	// MaxWaypoints keeps a mission, with a speed item before each waypoint, within ArduCopter's storage.
	MaxWaypoints = 300

	highestCeiling geo.AboveHome = 10000
	widestRadius   geo.Meters    = 100000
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
}

// DefaultLimits are those of a daemon with no settings.
func DefaultLimits() Limits {
	return Limits{ReadOnly: true, MaxAltitude: 50, MinAltitude: 1, Radius: 200, MaxSpeed: 15, MinBattery: 20}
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
	return action.Bounds{Floor: l.MinAltitude, Ceiling: l.MaxAltitude, MaxSpeed: l.MaxSpeed}
}

func (l Limits) waives(what string) bool { return slices.Contains(l.Waive, what) }
