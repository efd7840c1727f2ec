// Package scene is what stands on the simulated ground: objects to see, and to fly into.
package scene

import (
	"cmp"
	"math"

	"mavgate/internal/geo"
)

// The classes that have a shape of their own. An object with any other label is a box.
const (
	Person       = "person"
	Car          = "car"
	Bench        = "bench"
	TrafficLight = "traffic light"
	FireHydrant  = "fire hydrant"
)

// Scene is a set of objects. It is not changed once it is in use.
type Scene struct {
	Objects []Object `json:"objects"`
}

// Object stands on the ground, with its centre east and north of the first pad.
type Object struct {
	Label string     `json:"label"`
	East  geo.Meters `json:"east_m"`
	North geo.Meters `json:"north_m"`
	// Heading is where its length points.
	Heading geo.Degrees `json:"heading_deg,omitempty"`
	// What follows is the class's own where it is left out.
	Color  string     `json:"color,omitempty"`
	Length geo.Meters `json:"length_m,omitempty"`
	Width  geo.Meters `json:"width_m,omitempty"`
	Height geo.Meters `json:"height_m,omitempty"`
}

// Size is the box that holds the object.
func (o Object) Size() (length, width, height geo.Meters) {
	usual := modelOf(o.Label).size
	return cmp.Or(o.Length, geo.Meters(usual[0])), cmp.Or(o.Width, geo.Meters(usual[1])), cmp.Or(o.Height, geo.Meters(usual[2]))
}

// Paint is the name of its main colour.
func (o Object) Paint() string { return cmp.Or(o.Color, modelOf(o.Label).paint) }

// Default has one of each class, all in view from 8 m above the pad with the nose north, and clear of the lines due north and east.
func Default() *Scene {
	return &Scene{Objects: []Object{
		{Label: Person, East: -10, North: 13, Heading: 140},
		{Label: Car, East: 9.8, North: 15, Heading: 160},
		{Label: Bench, East: -4.5, North: 18.8, Heading: 80},
		{Label: TrafficLight, East: 6.3, North: 18.3, Heading: 200},
		{Label: FireHydrant, East: 4.5, North: 15.2, Heading: 90},
	}}
}

// Solid is a scene made ready to be drawn and flown into.
type Solid struct {
	objects []Object
	bodies  []body
	// top is the height above which nothing stands.
	top float64
}

// body is an object in its own frame: x along its length, y to its left and z up from the ground.
type body struct {
	at       vec
	sin, cos float64
	// reach is the radius of its footprint.
	reach float64
	parts []part
}

// Build gives the objects their shapes.
func (s *Scene) Build() *Solid {
	solid := &Solid{objects: s.Objects}
	for _, o := range s.Objects {
		length, width, height := o.Size()
		m, b := modelOf(o.Label), body{at: vec{float64(o.East), float64(o.North)}, reach: float64(geo.Hypot(length, width)) / 2}
		b.sin, b.cos = math.Sincos(o.Heading.Radians())
		stretch := vec{float64(length), float64(width), float64(height)}.over(m.size)
		for _, p := range m.parts {
			p.centre, p.half = p.centre.times(stretch), p.half.times(stretch)
			if p.color == painted {
				p.color, _ = colorNamed(o.Paint())
			}
			b.parts = append(b.parts, p)
		}
		solid.bodies, solid.top = append(solid.bodies, b), max(solid.top, float64(height))
	}
	return solid
}

// inward turns a direction from east, north and up into the body's frame.
func (b *body) inward(v vec) vec { return vec{v[0]*b.sin + v[1]*b.cos, v[1]*b.sin - v[0]*b.cos, v[2]} }

func (b *body) outward(v vec) vec {
	return vec{v[0]*b.sin - v[1]*b.cos, v[0]*b.cos + v[1]*b.sin, v[2]}
}

// Struck names the object that an aircraft at this place touches, or gives "".
func (s *Solid) Struck(east, north, up float64) string {
	// The aircraft is wider than it moves in a step, so it cannot pass through a pole.
	const span, depth = 0.35, 0.1
	if up > s.top+depth {
		return ""
	}
	for i := range s.bodies {
		b := &s.bodies[i]
		at := b.inward(vec{east, north, up}.minus(b.at))
		if max(math.Abs(at[0]), math.Abs(at[1])) > b.reach+span {
			continue
		}
		for _, p := range b.parts {
			if d := at.minus(p.centre); math.Abs(d[0]) <= p.half[0]+span && math.Abs(d[1]) <= p.half[1]+span && math.Abs(d[2]) <= p.half[2]+depth {
				return s.objects[i].Label
			}
		}
	}
	return ""
}
