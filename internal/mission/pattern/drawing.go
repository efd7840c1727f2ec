package pattern

import (
	"context"
	"fmt"
	"math"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// xy is in metres to the right of a drawing's heading, and along it.
type xy struct{ x, y float64 }

func (p xy) plus(q xy) xy           { return xy{p.x + q.x, p.y + q.y} }
func (p xy) minus(q xy) xy          { return xy{p.x - q.x, p.y - q.y} }
func (p xy) times(k float64) xy     { return xy{p.x * k, p.y * k} }
func (p xy) dot(q xy) float64       { return p.x*q.x + p.y*q.y }
func (p xy) length() float64        { return math.Sqrt(p.dot(p)) }
func (p xy) right() xy              { return xy{p.y, -p.x} }
func (p xy) unit() xy               { return p.times(1 / p.length()) }
func toward(radians float64) xy     { return xy{math.Sin(radians), math.Cos(radians)} }
func between(p, q xy, t float64) xy { return p.plus(q.minus(p).times(t)) }

// stroke is a line that is flown without a break. The way from one stroke to the next is only transit.
type stroke []geo.LatLon

// drawing is a pattern in the making.
type drawing struct {
	Spec
	frame  Frame
	height geo.AboveHome
	// origin and heading place xy on the ground. centred is set when the caller chose the origin.
	origin  geo.LatLon
	heading geo.Degrees
	centred bool
	points  []geo.LatLon

	strokes []stroke
	// lines is how many of the strokes are a survey's lines. Those and the rest are flown in an order that saves transit.
	lines int
	// facing turns the nose to the origin, and comeBack ends the pattern where the vehicle is.
	facing, comeBack bool
	photoEvery       geo.Meters
	notes            []string
}

// Build lays a pattern out. The notes say what it assumed and changed. Every error is a *fault.Fault.
func Build(ctx context.Context, s Spec, f Frame) (waypoints []state.Waypoint, notes []string, err error) {
	if err := s.check(); err != nil {
		return nil, nil, err
	}
	d := &drawing{Spec: s, frame: f, origin: f.Here.LatLon}
	if err := d.locate(ctx); err != nil {
		return nil, nil, err
	}
	if err := shapes[s.Shape].draw(d); err != nil {
		return nil, nil, err
	}
	if err := d.cut(ctx); err != nil {
		return nil, nil, err
	}
	if d.lines > 0 {
		d.strokes = shortOrder(d.strokes[:d.lines], d.strokes[d.lines:], f.Here.LatLon)
	}
	if waypoints, err = d.join(ctx); err != nil {
		return nil, nil, err
	}
	return waypoints, d.notes, nil
}

// locate settles the height, the places and the heading.
func (d *drawing) locate(ctx context.Context) error {
	f := d.frame
	if d.Height == nil && !f.Flying {
		return bad("add relative_altitude_m", "the vehicle is on the ground, so the pattern needs a height")
	}
	d.height = or(d.Height, geo.AboveHome(math.Round(float64(f.Here.Height)*10)/10))
	if d.Center != nil {
		at, given, err := d.Center.Resolve(ctx, f.Places, f.Launch)
		if err != nil {
			return in("center", err)
		}
		if d.centred = given; given {
			d.origin = at
		}
	}
	// A shape through the vehicle begins along its nose. One on the map should not depend on that.
	if d.heading = or(d.Heading, f.Heading); d.centred {
		d.heading = or(d.Heading, 0)
	}
	return d.locatePoints(ctx)
}

// locatePoints takes a lone name for the outline of that place.
func (d *drawing) locatePoints(ctx context.Context) error {
	for i, ref := range d.Points {
		at, err := ref.Require(ctx, d.frame.Places, d.frame.Launch)
		if err != nil {
			return in(fmt.Sprintf("point %d", i+1), err)
		}
		d.points = append(d.points, at)
	}
	if len(d.Points) == 1 && d.Points[0].Place != "" {
		switch p, _ := d.frame.Places.Named(d.Points[0].Place); {
		case p.Area && d.Shape == "corridor":
			d.points = append(append(d.points[:0], p.Outline...), p.Outline[0])
		case p.Area || p.Outline != nil && d.Shape == "corridor":
			d.points = p.Outline
		}
	}
	for i, at := range d.points {
		if far := at.Distance(d.points[0]); far > longest {
			return fault.New(OutOfRange, "look for a lost sign or digit, or split the pattern",
				"point %d is %.1f km from point 1, and a pattern may reach %g km", i+1, far/1000, longest/1000)
		}
	}
	return nil
}

// in says which argument a fault is about.
func in(argument string, err error) error {
	f := *fault.From(err)
	f.Cause = argument + ": " + f.Cause
	return &f
}

func (d *drawing) ground(p xy) geo.LatLon {
	switch {
	case p.length() < 1e-6:
		return d.origin // exactly, so that a loop closes
	case d.Counterclockwise:
		p.x = -p.x
	}
	return d.origin.Along(d.heading, geo.Meters(p.y), geo.Meters(p.x))
}

// flat is the inverse of ground for a shape that has no sense of rotation.
func (d *drawing) flat(points []geo.LatLon) []xy {
	along := toward(d.heading.Radians())
	flat := make([]xy, len(points))
	for i, at := range points {
		east, north := d.origin.To(at)
		p := xy{float64(east), float64(north)}
		flat[i] = xy{p.dot(along.right()), p.dot(along)}
	}
	return flat
}

func (d *drawing) line(points ...xy) {
	s := make(stroke, len(points))
	for i, p := range points {
		s[i] = d.ground(p)
	}
	d.strokes = append(d.strokes, s)
}

func (d *drawing) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// room refuses a count of waypoints, before any memory is spent on it.
func room(count float64) error {
	if count <= state.MaxItems {
		return nil
	}
	return fault.New(TooLong, "make it smaller, widen the spacing or fly fewer laps",
		"the pattern needs at least %.0f waypoints, and a mission may have %d", count, state.MaxItems)
}
