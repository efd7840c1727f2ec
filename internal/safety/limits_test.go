package safety

import (
	"strings"
	"testing"

	"mavgate/internal/geo"
)

func TestValidateNamesTheLimitThatIsOutOfRange(t *testing.T) {
	for _, c := range []struct {
		flag      string
		low, high float64
		set       func(*Limits, float64)
	}{
		{"-altitude", 1, 10000, func(l *Limits, v float64) { l.MaxAltitude = geo.AboveHome(v) }},
		{"min-altitude", above(0.0), 50, func(l *Limits, v float64) { l.MinAltitude = geo.AboveHome(v) }},
		{"geofence-radius", above(2.0), 100000, func(l *Limits, v float64) { l.Radius = geo.Meters(v) }},
		{"max-speed", 0.2, 100, func(l *Limits, v float64) { l.MaxSpeed = geo.Speed(v) }},
		{"fence-margin", 0, 100, func(l *Limits, v float64) { l.Margin = geo.Meters(v) }},
		{"min-battery", 0, 100, func(l *Limits, v float64) { l.MinBattery = v }},
		{"return-battery", 0, 100, func(l *Limits, v float64) { l.ReturnBattery = v }},
		{"land-battery", 0, 100, func(l *Limits, v float64) { l.LandBattery = v }},
	} {
		for v, valid := range map[float64]bool{c.low: true, c.high: true, below(c.low): false, above(c.high): false, nan: false} {
			l := DefaultLimits()
			c.set(&l, v)
			if err := l.Validate(); valid != (err == nil) || !valid && !strings.Contains(err.Error(), c.flag) {
				t.Errorf("%s of %v: %v", c.flag, v, err)
			}
		}
	}
	silence, waiver := DefaultLimits(), DefaultLimits()
	silence.Silence, waiver.Waive = -1, []string{"geofence"}
	if silence.Validate() == nil || waiver.Validate() == nil {
		t.Error("a negative silence or an unknown waiver passes")
	}
}
