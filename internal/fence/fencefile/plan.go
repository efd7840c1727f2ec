package fencefile

import (
	"cmp"
	"slices"
	"strings"

	"mavgate/internal/textfile"
)

// plan reads a QGroundControl plan, or the older file that holds a fence alone.
func (r *reader) plan(root *textfile.Value) error {
	if n := len(root.Get("mission").Get("items").Items()); n > 0 {
		r.note("the mission's items (%d) are not part of the fence", n)
	}
	if n := len(root.Get("rallyPoints").Get("points").Items()); n > 0 {
		r.note("the rally points (%d) are not part of the fence", n)
	}
	section := root.Get("geoFence")
	if strings.EqualFold(root.Get("fileType").String(), "GeoFence") {
		section = cmp.Or(section, root)
	}
	if v := section.Get("version"); v != nil {
		if n, _ := textfile.Number(v.Text); n != 1 && n != 2 {
			return v.Errorf("the fence has version %s, and only 1 and 2 are known; export it as KML", textfile.Quote(v.String()))
		}
	}
	// Polygons come before circles, so that the numbers of zones do not depend on the order of keys.
	members := slices.SortedFunc(slices.Values(section.Items()), func(a, b *textfile.Value) int { return cmp.Compare(key(b.Key), key(a.Key)) })
	for _, m := range members {
		if err := r.planMember(section, m); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) planMember(section, m *textfile.Value) error {
	if len(m.Members) == 0 && m.Text == "" {
		return nil
	}
	switch strings.ToLower(m.Key) {
	case "version", "filetype", "groundstation":
	case "polygon": // version 1 has one, and it is keep-in
		ring, err := r.jsonRing(m, latFirst)
		if err != nil {
			return err
		}
		d := draft{mark: mark{side: keepIn}}
		d.Vertices = ring
		return r.add(d)
	case "polygons":
		return section.Each(m.Key, r.planPolygon)
	case "circles":
		return section.Each(m.Key, r.planCircle)
	case "breachreturn":
		p, err := r.jsonPosition(m, latFirst)
		r.file.ReturnPoint = &p
		return err
	default:
		r.note("the fence's %s is not enforced", textfile.Quote(m.Key+": "+m.String()))
	}
	return nil
}

func (r *reader) planPolygon(v *textfile.Value) error {
	outline, err := v.List("polygon")
	if err != nil {
		return err
	}
	var d draft
	if d.Vertices, err = r.jsonRing(outline, latFirst); err != nil {
		return err
	}
	return r.planZone(v, d)
}

func (r *reader) planCircle(v *textfile.Value) error {
	circle := cmp.Or(v.Get("circle"), v)
	centre, err := circle.List("center")
	if err != nil {
		return err
	}
	var d draft
	if d.Centre, err = r.jsonPosition(centre, latFirst); err != nil {
		return err
	}
	if d.Radius, err = radius(circle.Get("radius").String()); err != nil {
		return textfile.AtLine(circle.Line, err)
	}
	return r.planZone(v, d)
}

func (r *reader) planZone(v *textfile.Value, d draft) error {
	if d.mark, _ = markOfProperty("inclusion", v.Get("inclusion").String()); d.mark.side == doubtful {
		return v.Errorf(`this zone does not say which side is allowed; set "inclusion" to true or false`)
	}
	return r.add(d)
}
