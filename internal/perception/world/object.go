package world

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception/project"
	"mavgate/internal/state"
)

// What an object needs to be flown at.
const (
	LeastConfidence            = 0.6
	WidestError     geo.Meters = 2.5
	// StaleAfter is by the vehicle's clock.
	StaleAfter = 30 * time.Second
)

const (
	// An object is gone after so many looks in a row at its empty place. A person takes more, since safety rests on it.
	goneAfter, personGoneAfter = 3, 5
	// elsewhere is how far apart two looks must be for the second to be evidence of its own.
	elsewhere geo.Meters = 3
	// settles is how long an error of the vehicle's position lasts. Looks within it repeat that error.
	settles = 8 * time.Second
	// sideOn is the slant down to which any detector knows a thing. Most have learnt from pictures taken on the ground.
	sideOn geo.Degrees = 35
	// mostFlukes is how many sightings, after the detector has failed from above, do not yet show that it knows a thing from there.
	mostFlukes = 5
)

// Status is how far an object can be relied on.
type Status string

// The statuses. Only a certain object is flown at.
const (
	Certain   Status = "certain"
	Uncertain Status = "uncertain"
	Stale     Status = "stale"
	Gone      Status = "gone"
)

// Object is one thing, merged from its sightings.
type Object struct {
	ID, Label string
	project.Fix
	Confidence float64
	Sightings  int
	// Last is the vehicle's clock at the latest sighting that bore out its place, and From is where the camera was.
	Last time.Duration
	From state.Point
	// Glimpsed is the clock at the latest sighting of any kind.
	Glimpsed time.Duration

	// weight is the evidence behind its place.
	weight float64
	// best is the most confident sighting, and bestFrom its camera.
	best     float64
	bestFrom state.Point
	// reach is the furthest that it has been seen from, and steepest the greatest slant.
	reach    geo.Meters
	steepest geo.Degrees
	misses   int
	flukes   int
}

// Status judges an object at a moment of the vehicle's clock.
func (o *Object) Status(now time.Duration) Status {
	switch {
	case o.gone():
		return Gone
	case now-o.Last > StaleAfter:
		return Stale
	case !(o.Confidence >= LeastConfidence && o.Error <= WidestError):
		return Uncertain
	}
	return Certain
}

// Missed reports whether its place has been seen empty since it was last seen there.
func (o *Object) Missed() bool { return o.misses > 0 }

// vague reports whether a sighting is too poorly placed to show that the object is still where it was.
func (o *Object) vague(s Sighting) bool {
	return o.Sightings > 0 && s.Error > max(WidestError, 1.5*o.Error) && o.Distance(s.LatLon) <= o.Error+s.Error
}

func (o *Object) gone() bool {
	return o.misses >= personGoneAfter || o.misses >= goneAfter && !Is(o.Label, Person)
}

// KnownUpTo is the greatest slant from which the detector can be expected to recognise it.
func (o *Object) KnownUpTo() geo.Degrees { return max(o.steepest, sideOn) }

// due reports whether a camera should have shown the object, had it been there.
func (o *Object) due(c *project.Camera) bool {
	const further = 1.2
	return c.Range(o.Point) <= further*o.reach && c.Shows(o.Point, o.Radius+o.Top.Over(o.Height)+o.Error)
}

// miss counts a look that did not find it. From too far above that may be the detector's failing, and only depth can tell.
func (o *Object) miss(c *project.Camera) {
	const keeps = 0.75
	if project.Slant(c.Point, o.Point) > o.KnownUpTo() && !c.Bare(&o.Fix) {
		o.flukes = mostFlukes
		return
	}
	o.misses, o.Confidence, o.best = o.misses+1, o.Confidence*keeps, o.best*keeps
}

func (o *Object) see(s Sighting, c *project.Camera, now time.Duration) {
	if o.Glimpsed = now; o.vague(s) {
		if o.Sightings++; Is(o.Label, Person) {
			o.misses = min(o.misses, 1) // somebody is about, so the count to gone begins again
		}
		return
	}
	if !Is(o.Label, s.Label) {
		o.Label = s.Label
	}
	o.believe(s.Confidence, c)
	o.place(s.Fix, now)
	o.Sightings, o.misses, o.Last, o.From, o.reach = o.Sightings+1, 0, now, c.Point, max(o.reach, c.Range(s.Point))
	if o.flukes > 0 {
		o.flukes--
	} else {
		o.steepest = max(o.steepest, project.Slant(c.Point, o.Point))
	}
}

// believe counts two looks at the most, and from two places, so that staring at a shadow never makes a car of it.
func (o *Object) believe(confidence float64, c *project.Camera) {
	const surest = 0.99
	o.Confidence = max(o.Confidence, confidence)
	if c.Range(o.bestFrom) >= elsewhere {
		o.Confidence = max(o.Confidence, min(1-(1-o.best)*(1-confidence), surest))
	}
	if confidence > o.best {
		o.best, o.bestFrom = confidence, c.Point
	}
}

// place averages the fixes by their errors, and starts again for an object that has moved.
func (o *Object) place(f project.Fix, now time.Duration) {
	memory := 12.0
	if Is(o.Label, Person) {
		memory = 3
	}
	weight := 1 / float64(f.Error*f.Error)
	if o.Sightings == 0 || o.Distance(f.LatLon) > o.Error+f.Error {
		o.Fix, o.weight = f, weight
		return
	}
	if f.Error <= 1.5*o.Error {
		o.Measured, o.Cut = f.Measured, f.Cut
		if !f.Cut {
			o.Footprint = f.Footprint
		}
	}
	// A look that is no better than those just before it adds little.
	fresh := weight
	if f.Error > 0.7*o.Error {
		fresh *= min(0.1+max(float64(now-o.Last), 0)/float64(settles), 1)
	}
	k := geo.Meters(fresh / (o.weight + fresh))
	east, north := o.To(f.LatLon)
	o.LatLon, o.Height = o.Offset(east*k, north*k), o.Height.Raised(f.Height.Over(o.Height)*k)
	o.Top, o.Radius = o.Top.Raised(f.Top.Over(o.Top)*k), o.Radius+(f.Radius-o.Radius)*k
	o.weight = min(o.weight+fresh, max(o.weight, memory*weight))
	// Errors of aim do not average out.
	o.Error = min(o.Error, max(geo.Meters(1/math.Sqrt(o.weight)), 0.8*f.Error))
}
