package missionfile

import (
	"fmt"
	"slices"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// maxListed is how many problems of one kind are spelt out.
const maxListed = 5

// Report is what Check finds.
type Report struct {
	// Problems are why the file would be refused, each with its remedy.
	Problems []string
	Notes    []string
	// Waypoints and Length are those of the route, without the way home.
	Waypoints int
	Length    geo.Meters
	Ending    state.Ending
}

// Check judges f with no vehicle: as if launched from its home, or else from its first point, over level ground.
func (f File) Check(limits safety.Limits) Report {
	c := checker{limits: limits, counts: map[string]int{}, seen: map[finding]bool{}}
	c.Notes = f.Notes
	own, err := fence.New(f.Zones)
	if len(f.Zones) > 0 && err != nil {
		c.Problems = append(c.Problems, err.Error())
	}
	if len(f.Items) == 0 {
		return c.Report
	}
	origin := state.Place{AMSL: geo.AMSL(unset)}
	if f.Home != nil {
		origin = *f.Home
	} else {
		origin.At = f.firstPlace()
	}
	var level bool
	c.builder = f.build(Ground{Here: state.Point{LatLon: origin.At}, Launch: origin, Elevation: func(places []geo.LatLon) ([]geo.AMSL, error) {
		level = true
		return make([]geo.AMSL, len(places)), nil
	}})
	for i, p := range c.problems {
		c.found(finding{"cannot be flown", i}, func() string { return p.Cause + "; " + p.Remedy })
	}
	if f.Home == nil {
		c.note("the file has no home, so the radius is measured from its first point")
	}
	if level {
		c.note("heights above the terrain are checked as if the ground were level; flying them needs an elevation source")
	}
	if slices.ContainsFunc(c.stops, func(s stop) bool { return !geo.Finite(s.Height) }) {
		c.note("heights above sea level are not checked, as the file does not give the height of its home")
	} else if slices.ContainsFunc(f.Items, func(it Item) bool { return it.moves() && it.datum() == sea }) {
		c.note("heights above sea level are counted from the file's home, which it puts at %.6g m", origin.AMSL)
	}
	c.legs(origin.At, own)
	for _, kind := range c.kinds {
		if more := c.counts[kind] - maxListed; more > 0 {
			c.Problems = append(c.Problems, fmt.Sprintf("%d more %s", more, kind))
		}
	}
	c.Notes, c.Waypoints, c.Ending = c.notes, len(c.stops), c.ending
	return c.Report
}

type checker struct {
	Report
	*builder
	limits safety.Limits
	kinds  []string
	counts map[string]int
	seen   map[finding]bool
}

// finding is a kind of problem at an item. The kind finishes "3 more ...".
type finding struct {
	kind string
	item int
}

func (c *checker) found(f finding, text func() string) {
	if c.seen[f] {
		return
	}
	c.seen[f] = true
	if c.counts[f.kind]++; c.counts[f.kind] == 1 {
		c.kinds = append(c.kinds, f.kind)
	}
	if c.counts[f.kind] <= maxListed {
		c.Problems = append(c.Problems, text())
	}
}

func (c *checker) legs(origin geo.LatLon, own *fence.Fence) {
	l, from := c.limits, origin
	if clearance, zone := l.Zones.Clearance(origin); clearance < l.Margin/2 {
		c.Problems = append(c.Problems, fmt.Sprintf("the geofence excludes the start, %s, which is %s; launch elsewhere, or change --geofence", origin, against(zone, clearance)))
	}
	for _, s := range c.stops {
		breaks := func(kind, format string, args ...any) {
			c.found(finding{kind, s.source}, func() string { return c.label(s.source) + " " + fmt.Sprintf(format, args...) })
		}
		if s.Height > l.MaxAltitude {
			breaks("are above the ceiling", "is %.6g m above the launch point, over the altitude ceiling of %g m; lower it, or raise --max-altitude", s.Height, l.MaxAltitude)
		}
		if s.Height < l.MinAltitude {
			breaks("are too low", "is %.6g m above the launch point, under the least altitude of %g m; raise it, or check what its frame counts from", s.Height, l.MinAltitude)
		}
		if d := origin.Distance(s.LatLon); d > l.Radius-l.Margin {
			breaks("are outside the radius", "is %.1f m from the start, and the geofence radius is %g m, less %g m for stopping; move it, or raise --geofence-radius", d, l.Radius, l.Margin)
		}
		if s.Speed != nil && (*s.Speed < safety.MinSpeed || *s.Speed > l.MaxSpeed) {
			breaks("are flown too fast or too slowly", "is flown to at a speed of %g m/s, outside %g to %g m/s; change the speed set before it, or --max-speed", *s.Speed, safety.MinSpeed, l.MaxSpeed)
		}
		if l.Zones != nil && from != s.LatLon {
			if breach, bad := l.Zones.CheckEscape(from, s.LatLon, l.Margin); bad {
				breaks("break the geofence", "is reached by way of %s, %s; move it, or add waypoints that go round", breach.At, against(breach.Zone, breach.Clearance))
			}
		}
		if own != nil {
			if breach, bad := own.CheckLeg(from, s.LatLon, 0); bad {
				c.note("the leg to %s breaks the file's own fence: it passes %s", c.label(s.source), against(breach.Zone, breach.Clearance))
				own = nil // one is enough to say so
			}
		}
		c.Length, from = c.Length+from.Distance(s.LatLon), s.LatLon
	}
}

func against(z *fence.Zone, clearance geo.Meters) string {
	switch {
	case clearance >= 0:
		return fmt.Sprintf("only %.1f m from the edge of the zone %q", clearance, z.Name)
	case z.KeepIn:
		return fmt.Sprintf("%.1f m outside the keep-in zone %q", -clearance, z.Name)
	}
	return fmt.Sprintf("%.1f m inside the keep-out zone %q", -clearance, z.Name)
}
