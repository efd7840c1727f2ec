package safety

import "mavgate/internal/action"

func rateAt(hz, seconds float64) Input {
	return input(action.SetStreamRate{Hz: &hz, Seconds: seconds, Load: &action.StreamLoad{Usual: 40, Frame: 100, Spare: 1000}})
}

func rateWith(hz float64, load *action.StreamLoad) Input {
	return input(action.SetStreamRate{Hz: &hz, Seconds: 1, Load: load})
}

var _ = cases(
	verdict{"a stream stopped", allowed, rateAt(0, 1)},
	verdict{"the slowest stream", allowed, rateAt(0.1, 1)},
	verdict{"a slower stream", "stream_rate.range", rateAt(below(0.1), 1)},
	verdict{"the fastest stream for longest", allowed, rateAt(50, 3600)},
	verdict{"a faster stream", "stream_rate.range", rateAt(above(50.0), 1)},
	verdict{"a stream at NaN", "stream_rate.range", rateAt(nan, 1)},
	verdict{"a stream for too long", "stream_rate.range", rateAt(1, above(3600.0))},
	verdict{"a stream for too short", "stream_rate.range", rateAt(1, below(1.0))},
	verdict{"a stream at the needed rate", allowed, rateWith(5, &action.StreamLoad{Needed: 5})},
	verdict{"a stream below the needed rate", "stream_rate.needed", rateWith(below(5.0), &action.StreamLoad{Needed: 5})},
	verdict{"a needed stream stopped", "stream_rate.needed", rateWith(0, &action.StreamLoad{Needed: 0.5})},
	verdict{"a stream that fills the budget", allowed, rateWith(4, &action.StreamLoad{Usual: 2, Frame: 64, Spare: 128})},
	verdict{"a stream over the budget", "stream_rate.budget", rateWith(above(4.0), &action.StreamLoad{Usual: 2, Frame: 64, Spare: 128})},
	verdict{"a stream slowed with the budget spent", allowed, rateWith(1, &action.StreamLoad{Usual: 2, Frame: 64})},
	verdict{"a stream of unknown load", "stream_rate.budget", rateWith(1, nil)},
	verdict{"a stream put back", allowed, input(action.SetStreamRate{})},
)
