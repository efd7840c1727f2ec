package airframe

import (
	"math"
	"time"
)

// DefaultCapacity is in mAh, and gives 25 minutes of hover.
const DefaultCapacity = 3300

const (
	hoverCurrent = DefaultCapacity / 1000.0 * 60 / 25 // A
	idleCurrent  = 0.6
)

// Battery is the flight pack. When it is empty the motors stop.
type Battery struct {
	Capacity float64 // mAh
	Charge   float64 // from 0 to 1
	Current  float64 // A
}

// Hover is how long a full pack of some mAh holds the vehicle up.
func Hover(capacity float64) time.Duration {
	return time.Duration(capacity / 1000 / hoverCurrent * float64(time.Hour)).Round(time.Second)
}

// CapacityFor is the inverse of Hover, in whole mAh.
func CapacityFor(hover time.Duration) float64 { return math.Round(hover.Hours() * hoverCurrent * 1000) }

// drain takes one step's charge. The load is the thrust as a multiple of the weight.
func (b *Battery) drain(m Motors, load float64) {
	switch m {
	case Stopped:
		b.Current = 0
		return
	case Idling:
		b.Current = idleCurrent
	case Lifting:
		b.Current = math.Max(hoverCurrent*load*math.Sqrt(load), idleCurrent)
	}
	b.Charge = math.Max(b.Charge-b.Current*dt/3.6/b.Capacity, 0)
}

// Used is the charge taken, in mAh.
func (b *Battery) Used() float64 { return (1 - b.Charge) * b.Capacity }

// Voltage follows a lithium pack's curve from its full voltage: a long slope, then a knee.
func (b *Battery) Voltage(full float64) float64 {
	const knee, atKnee, atEmpty = 0.15, 0.85, 0.78
	if b.Charge < knee {
		return full * (atEmpty + (atKnee-atEmpty)*b.Charge/knee)
	}
	return full * (atKnee + (1-atKnee)*(b.Charge-knee)/(1-knee))
}
