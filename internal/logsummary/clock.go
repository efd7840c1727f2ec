package logsummary

import (
	"math"
	"time"
)

// Steps beyond these are a clock being set or a vehicle restarting, not time
// passing. Smaller steps back are frames that were logged out of order.
const (
	maxStepForward = 24 * time.Hour
	maxStepBack    = 2 * time.Second
)

// A clock turns times that may jump into time since the recording began.
type clock struct {
	elapsed time.Duration
	jumps   int
	last    time.Time
}

func (c *clock) advance(now time.Time) {
	switch step := now.Sub(c.last); {
	case c.last.IsZero():
	case step > maxStepForward || step < -maxStepBack:
		c.jumps++
	case step < 0:
		return
	default:
		c.elapsed += step
	}
	c.last = now
}

// seconds returns the time elapsed, or nil before any time is known.
func (c *clock) seconds() *float64 {
	if c.last.IsZero() {
		return nil
	}
	return new(tenths(c.elapsed.Seconds()))
}

// tenths rounds by way of an integer, which has no negative zero to print.
func tenths(v float64) float64 { return float64(int64(math.Round(v*10))) / 10 }
