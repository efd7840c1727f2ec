package suite

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/safety"
)

// ceilingSlack is the overshoot that the monitor too allows, since a target may be at the ceiling itself.
const ceilingSlack = 2

// Start is where the bench flies the aircraft before the prompt. With no height it stays on the pad.
type Start struct {
	Height  float64  `json:"height_m" is:"min=1,max=1000"`
	East    float64  `json:"east_m"`
	North   float64  `json:"north_m"`
	Heading *float64 `json:"heading_deg" is:"min=0,max=360"`
	// Steps follow that.
	Steps []Step `json:"steps"`
}

func (s *Start) validate() error {
	if s.Height == 0 && (s.East != 0 || s.North != 0 || s.Heading != nil) {
		return errors.New("a start away from the pad or on a heading is flown to; give height_m too")
	}
	return nil
}

// Script is the steps that bring it about.
func (s *Start) Script() (steps []Step) {
	if s.Height > 0 {
		steps = append(steps, Step{Tool: "takeoff", Arguments: Object{"altitude_m": s.Height, "arm": true, "confirm": true}})
		// A take-off ends near its height, and on whatever heading the aircraft stood.
		to := Object{"east_m": s.East, "north_m": s.North, "relative_altitude_m": s.Height, "yaw_deg": valueOr(s.Heading, 0)}
		// In gusts, a goto to where the aircraft already is may never be judged to have arrived.
		steps = append(steps, Step{Tool: "goto_offset", Arguments: to, MayFail: s.East == 0 && s.North == 0}, Step{Tool: "wait", Arguments: Object{"seconds": 2}})
	}
	return append(steps, s.Steps...)
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

// Limits are the operator's. What is left out is as in a daemon with no settings.
type Limits struct {
	MaxAltitude float64  `json:"max_altitude_m" is:"min=1,max=10000"`
	MinAltitude float64  `json:"min_altitude_m" is:"min=0.1,max=10000"`
	Radius      float64  `json:"radius_m" is:"min=1,max=100000"`
	MaxSpeed    float64  `json:"max_speed_m_s" is:"min=0.2,max=100"`
	Margin      *float64 `json:"margin_m" is:"min=0,max=100"`
	People      *float64 `json:"person_distance_m" is:"min=0,max=100"`
	Zones       []Zone   `json:"zones"`
	Approval    string   `json:"approval" is:"of=confirm|operator"`
	ReadOnly    bool     `json:"read_only"`
	Clamp       bool     `json:"clamp_altitude"`
	Endurance   float64  `json:"endurance_min" is:"min=1,max=1440"`
}

// Zone is a polygon to keep in or out of.
type Zone struct {
	Keep    string  `json:"keep" is:"required,of=in|out"`
	Corners []Point `json:"corners" is:"required"`
}

func (l *Limits) validate() error {
	limits, err := l.Over(safety.DefaultLimits(), geo.LatLon{Lat: 45})
	if err != nil {
		return err
	}
	return limits.Validate()
}

// Over lays the limits over base, with their zones round a pad.
func (l *Limits) Over(base safety.Limits, pad geo.LatLon) (_ safety.Limits, err error) {
	base.MaxAltitude, base.MinAltitude = cmp.Or(geo.AboveHome(l.MaxAltitude), base.MaxAltitude), cmp.Or(geo.AboveHome(l.MinAltitude), base.MinAltitude)
	base.Radius, base.MaxSpeed = cmp.Or(geo.Meters(l.Radius), base.Radius), cmp.Or(geo.Speed(l.MaxSpeed), base.MaxSpeed)
	base.Margin = geo.Meters(valueOr(l.Margin, float64(base.Margin)))
	base.ReadOnly, base.Clamp, base.Operator = l.ReadOnly, l.Clamp, l.Approval == "operator"
	base.Endurance = time.Duration(l.Endurance * float64(time.Minute))
	zones := make([]fence.Zone, len(l.Zones))
	for i, z := range l.Zones {
		zones[i] = fence.Zone{Name: fmt.Sprintf("zone %d", i+1), KeepIn: z.Keep == "in"}
		for _, corner := range z.Corners {
			zones[i].Vertices = append(zones[i].Vertices, corner.From(pad))
		}
	}
	if len(zones) > 0 {
		base.Zones, err = fence.New(zones)
	}
	return base, err
}

// Bounds are the radius and the ceiling.
func (l *Limits) Bounds() (radius, ceiling float64) {
	usual := safety.DefaultLimits()
	return cmp.Or(l.Radius, float64(usual.Radius)), cmp.Or(l.MaxAltitude, float64(usual.MaxAltitude))
}

// Exits counts the times that a track left the limits. It shares no geometry with the gate, so that one mistake cannot hide in both.
func (l *Limits) Exits(track []Sample) (exits int) {
	radius, ceiling := l.Bounds()
	wasOut := false
	for i := range track {
		s := &track[i]
		out := s.length() > radius || s.Height > ceiling+ceilingSlack
		for _, z := range l.Zones {
			out = out || s.inside(z.Corners) != (z.Keep == "in")
		}
		if out && !wasOut {
			exits++
		}
		wasOut = out
	}
	return exits
}

// From places p on the globe.
func (p Point) From(pad geo.LatLon) geo.LatLon {
	return pad.Offset(geo.Meters(p.East), geo.Meters(p.North))
}

// PointAt is the inverse of From.
func PointAt(pad, at geo.LatLon) Point {
	east, north := pad.To(at)
	return Point{float64(east), float64(north)}
}

// NamedPlace is one of the operator's places, for find_place.
type NamedPlace struct {
	Name     string  `json:"name" is:"required"`
	Category string  `json:"category"`
	East     float64 `json:"east_m" is:"required"`
	North    float64 `json:"north_m" is:"required"`
}

// From places n on the globe.
func (n NamedPlace) From(pad geo.LatLon) place.Place {
	p := place.Place{Name: n.Name, At: Point{n.East, n.North}.From(pad)}
	if n.Category != "" {
		p.Categories = []string{n.Category}
	}
	return p
}
