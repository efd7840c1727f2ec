package fencefile

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

type property = textfile.Property

// feature is what GeoJSON and KML say about a geometry, or about a group of them.
type feature struct {
	name   string
	mark   mark
	own    side // what the feature says itself, apart from its group
	radius string
	// units is a property that may put the radius in something other than metres.
	units string
}

var (
	styling   = regexp.MustCompile(`^(stroke|fill|marker|style|icon|colou?r)|^f?id$`)
	metres    = regexp.MustCompile(`^(m|meters?|metres?)$`)
	thousands = regexp.MustCompile(`^\s*[1-9]\d{0,2},\d{3}\s*$`)
)

// feature reads properties, and notes those that it has no use for.
func (r *reader) feature(properties []property, group feature) feature {
	var f feature
	var marks []mark
	var unused []string
	for _, p := range properties {
		switch k := key(p.Name); {
		case styling.MatchString(k):
		case p.Value == "":
			if m, used := markOfProperty(p.Name, ""); used {
				marks = append(marks, m)
			}
		case k == "name" || k == "title":
			f.name = cmp.Or(f.name, p.Value)
			marks = append(marks, markOfName(p.Value))
		case (k == "radius" || k == "radiusm") && f.radius == "":
			f.radius = p.Value
		default:
			if (strings.Contains(k, "radius") || k == "unit" || k == "units" || k == "uom") && !metres.MatchString(key(p.Value)) {
				f.units = p.Name
			}
			m, used := markOfProperty(p.Name, p.Value)
			if marks = append(marks, m); !used {
				unused = append(unused, textfile.Quote(p.Name+": "+p.Value))
			}
		}
	}
	own := combine(marks...)
	f.own, f.mark = own.side, own.or(group.mark)
	for _, u := range unused {
		r.note("the property %s%s is not enforced", u, f.of())
	}
	return f
}

// of names the feature in a message.
func (f feature) of() string {
	if f.name == "" {
		return ""
	}
	return " of " + textfile.Quote(f.name)
}

// polygon adds an outline and its holes.
func (r *reader) polygon(f feature, rings [][]geo.LatLon) error {
	if len(rings) == 0 {
		return fmt.Errorf("the polygon%s has no outline; draw it again or remove it", f.of())
	}
	if f.radius != "" {
		r.note("the radius%s is not enforced on a polygon", f.of())
	}
	return r.add(draft{Zone: fence.Zone{Name: f.name, Vertices: rings[0]}, holes: rings[1:], mark: f.mark})
}

// point adds a circle, when the feature has a radius.
func (r *reader) point(f feature, centre geo.LatLon) error {
	if f.units != "" {
		return fmt.Errorf("the property %s%s leaves its size in doubt; give one property, radius, in metres", textfile.Quote(f.units), f.of())
	}
	if f.radius == "" {
		return r.noArea(f, "point")
	}
	size, err := radius(f.radius)
	if err != nil {
		return err
	}
	return r.add(draft{Zone: fence.Zone{Name: f.name, Centre: centre, Radius: size}, mark: f.mark})
}

// noArea passes over a geometry that cannot be a zone, unless it is meant as one.
func (r *reader) noArea(f feature, kind string) error {
	if f.own >= keepIn || f.mark.side == keepOut || f.radius != "" {
		return fmt.Errorf("the %s%s is marked as a zone but has no area; make it a polygon, or a point with a radius in metres", kind, f.of())
	}
	r.note("the %s%s has no area and is not enforced", kind, f.of())
	return nil
}

func (r *reader) noteHeight(field string) {
	if v, err := textfile.Number(field); err != nil || v != 0 {
		r.note("heights in the coordinates are not enforced")
	}
}
