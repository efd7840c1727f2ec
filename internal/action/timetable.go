package action

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// How both firmwares fly by default, roughly.
const (
	climbRate, sinkRate geo.Speed = 2.5, 1.5
	acceleration                  = 2.0 // m/s²
	// The last metres of a landing are slow, and the motors stop some seconds after it.
	flare, flareRate = 10, 0.6
	settling         = 3
)

// Timetable estimates how long a course takes, from any point of it on.
type Timetable struct {
	course []Waypoint
	lands  bool
	// way and seconds are what is left on arrival at each point, its hold included.
	way     []geo.Meters
	seconds []float64
}

// NewTimetable is for a course whose speeds are all set, flown from a point.
func NewTimetable(from state.Point, course []Waypoint, ending state.Ending) Timetable {
	n := len(course)
	t := Timetable{course: course, lands: ending == state.EndLand || ending == state.EndReturn, way: make([]geo.Meters, n), seconds: make([]float64, n)}
	var onward geo.Degrees
	for i := n - 1; i >= 0; i-- {
		w, before := course[i], from
		if i > 0 {
			before = course[i-1].Point
		}
		east, north := before.To(w.LatLon)
		bearing, sharpness := geo.FromRadians(math.Atan2(float64(east), float64(north))), 1.0
		if i < n-1 && w.Hold == 0 && w.Camera == "" {
			sharpness = math.Abs(math.Sin((onward - bearing).Radians() / 2))
		}
		// A leg too short to reach its speed on loses less by slowing down.
		top := min(float64(*w.Speed), math.Sqrt(acceleration*float64(geo.Hypot(east, north))))
		t.seconds[i] = w.Hold + sharpness*top/acceleration
		if i < n-1 {
			way, seconds := legTo(w.Point, course[i+1], w.Distance(course[i+1].LatLon))
			t.way[i], t.seconds[i] = way+t.way[i+1], t.seconds[i]+seconds+t.seconds[i+1]
		} else if t.lands {
			t.seconds[i] += LandingTime(w.Height).Seconds()
		}
		onward = bearing
	}
	return t
}

// legTo is the way from a point to a waypoint, on a leg of the given length.
func legTo(from state.Point, w Waypoint, length geo.Meters) (way geo.Meters, seconds float64) {
	way, up := from.Distance(w.LatLon), w.Height.Over(from.Height)
	// An autopilot must be able to stop at the end of the next leg, so a row of short ones is slow.
	speed := min(float64(*w.Speed), max(math.Sqrt(acceleration*float64(length)), 1))
	return way, max(float64(way)/speed, float64(up)/float64(climbRate), float64(-up)/float64(sinkRate))
}

// Left is the way over the ground and the time still to fly for a vehicle bound for a point, where it has stayed for a while.
func (t Timetable) Left(here state.Point, next int, stayed time.Duration) (geo.Meters, time.Duration) {
	switch {
	case next < len(t.course):
		length := here.Distance(t.course[next].LatLon)
		if next > 0 {
			length = max(length, t.course[next-1].Distance(t.course[next].LatLon))
		}
		way, seconds := legTo(here, t.course[next], length)
		return way + t.way[next], duration(seconds + t.seconds[next] - min(stayed.Seconds(), t.course[next].Hold))
	case t.lands:
		return 0, LandingTime(here.Height)
	}
	return 0, 0
}

// LandingTime is how long a landing from a height takes.
func LandingTime(from geo.AboveHome) time.Duration {
	h := float64(max(from, 0))
	return duration(max(h-flare, 0)/float64(sinkRate) + min(h, flare)/flareRate + settling)
}

// duration holds what is not a number, or is absurd, at a year, which no battery lasts.
func duration(seconds float64) time.Duration {
	const year = 365 * 24 * 3600
	if !(seconds < year) {
		seconds = year
	}
	return time.Duration(seconds * float64(time.Second))
}
