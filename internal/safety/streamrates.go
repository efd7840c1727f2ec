package safety

import (
	"math"

	"mavgate/internal/action"
)

// The bounds of a caller's stream rate.
const (
	minRateHz, maxRateHz = 0.1, 50
	maxRateSeconds       = 3600
)

var _ = admit[action.SetStreamRate](rateRange, rateNeeded, rateBudget)

// onStreamRate makes the check of a rule about a new rate. Putting a rate back meets none.
func onStreamRate(check func(a action.SetStreamRate, hz float64) *refusal) func(Input) *refusal {
	return func(in Input) *refusal {
		if a, ok := in.Action.(action.SetStreamRate); ok && a.Hz != nil {
			return check(a, *a.Hz)
		}
		return nil
	}
}

var rateRange = Rule{ID: "stream_rate.range", Refuses: "a stream rate outside 0.1 to 50 Hz, other than 0, or one for longer than an hour",
	check: onStreamRate(func(a action.SetStreamRate, hz float64) *refusal {
		if (hz == 0 || hz >= minRateHz && hz <= maxRateHz) && a.Seconds >= 1 && a.Seconds <= maxRateSeconds {
			return nil
		}
		return refuse("give a rate_hz of 0.1 to 50, or 0 to stop the stream, and a duration_s of 1 to 3600", "%g Hz for %g s is out of range", hz, a.Seconds)
	})}

var rateNeeded = Rule{ID: "stream_rate.needed", Refuses: "slowing a stream below the rate that the rules and the monitor depend on",
	check: onStreamRate(func(a action.SetStreamRate, hz float64) *refusal {
		if a.Load == nil || hz >= a.Load.Needed {
			return nil
		}
		return refuse("ask for that rate or more", "safe flight depends on %s coming at %g Hz, and %g Hz is less", a.Message, a.Load.Needed, hz)
	})}

var rateBudget = Rule{ID: "stream_rate.budget", Refuses: "stream rates that together would add more than a quarter of a telemetry radio's capacity to the link",
	check: onStreamRate(func(a action.SetStreamRate, hz float64) *refusal {
		l := a.Load
		if l == nil {
			return refuse("try again", "the load of %s on the link is unknown", a.Message)
		}
		if l.Added(hz) <= l.Spare {
			return nil
		}
		return refuse("ask for less, or put another stream back by calling set_stream_rate without rate_hz",
			"%s at %g Hz would add %.0f bytes a second to the link, and %.0f are left, which is enough for %g Hz",
			a.Message, hz, l.Added(hz), l.Spare, math.Floor(10*(l.Usual+l.Spare/l.Frame))/10)
	})}
