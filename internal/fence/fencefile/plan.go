package fencefile

import (
	"cmp"
	"slices"
	"strings"

	"mavgate/internal/textfile"
)

// plan reads a QGroundControl plan, or the older file that holds a fence alone.
func (r *reader) plan(root *value) error {
	if n := len(root.get("mission").get("items").items()); n > 0 {
		r.note("the mission's items (%d) are not part of the fence", n)
	}
	if n := len(root.get("rallyPoints").get("points").items()); n > 0 {
		r.note("the rally points (%d) are not part of the fence", n)
	}
	section := root.get("geoFence")
	if strings.EqualFold(root.get("fileType").String(), "GeoFence") {
		section = cmp.Or(section, root)
	}
	if v := section.get("version"); v != nil {
		if n, _ := textfile.Number(v.text); n != 1 && n != 2 {
			return v.errorf("the fence has version %s, and only 1 and 2 are known; export it as KML", textfile.Quote(v.String()))
		}
	}
	// Polygons come before circles, so that the numbers of zones do not depend on the order of keys.
	members := slices.SortedFunc(slices.Values(section.items()), func(a, b *value) int { return cmp.Compare(key(b.key), key(a.key)) })
	for _, m := range members {
		if err := r.planMember(section, m); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) planMember(section, m *value) error {
	if len(m.members) == 0 && m.text == "" {
		return nil
	}
	switch strings.ToLower(m.key) {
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
		return section.each(m.key, r.planPolygon)
	case "circles":
		return section.each(m.key, r.planCircle)
	case "breachreturn":
		p, err := r.jsonPosition(m, latFirst)
		r.file.ReturnPoint = &p
		return err
	default:
		r.note("the fence's %s is not enforced", textfile.Quote(m.key+": "+m.String()))
	}
	return nil
}

func (r *reader) planPolygon(v *value) error {
	outline, err := v.list("polygon")
	if err != nil {
		return err
	}
	var d draft
	if d.Vertices, err = r.jsonRing(outline, latFirst); err != nil {
		return err
	}
	return r.planZone(v, d)
}

func (r *reader) planCircle(v *value) error {
	circle := cmp.Or(v.get("circle"), v)
	centre, err := circle.list("center")
	if err != nil {
		return err
	}
	var d draft
	if d.Centre, err = r.jsonPosition(centre, latFirst); err != nil {
		return err
	}
	if d.Radius, err = radius(circle.get("radius").String()); err != nil {
		return atLine(circle.line, err)
	}
	return r.planZone(v, d)
}

func (r *reader) planZone(v *value, d draft) error {
	if d.mark, _ = markOfProperty("inclusion", v.get("inclusion").String()); d.mark.side == doubtful {
		return v.errorf(`this zone does not say which side is allowed; set "inclusion" to true or false`)
	}
	return r.add(d)
}
