package missionfile

import (
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

// yaw holds for one leg, as on ArduCopter.
func (b *builder) yaw(angle, direction float64, relative bool) {
	heading := geo.Degrees(angle)
	if relative {
		from := b.next.Heading
		if n := len(b.stops); from == nil && n > 0 {
			if from = b.stops[n-1].Heading; from == nil && n > 1 && b.stops[n-2].Distance(b.stops[n-1].LatLon) > samePlace {
				from = new(b.stops[n-2].Bearing(b.stops[n-1].LatLon))
			}
		}
		if from == nil {
			b.refuse("give a compass heading, with 0 in its fourth parameter", "turns from a heading that is not known beforehand")
			return
		}
		if direction < 0 {
			heading = -heading
		}
		heading += *from
	}
	if geo.Finite(heading) {
		b.next.Heading = new(heading.Wrap360())
	}
}

// look turns the nose where a gimbal would have turned.
func (b *builder) look(it Item) {
	b.aim = nil
	switch offset := geo.Degrees(it.Params[6]); {
	case it.Located():
		b.remark("the nose turns to face it from each waypoint; the gimbal is not pointed")
		b.aim = func(_, to geo.LatLon) *geo.Degrees { return bearing(to, it.At(), 0) }
	case it.Command == mav.MAV_CMD_DO_SET_ROI_WPNEXT_OFFSET && geo.Finite(offset):
		b.remark("the nose turns by the offset on each leg; the gimbal is not pointed")
		b.aim = func(from, to geo.LatLon) *geo.Degrees { return bearing(from, to, offset) }
	}
}

func bearing(from, to geo.LatLon, offset geo.Degrees) *geo.Degrees {
	if from.Distance(to) <= samePlace {
		return nil
	}
	return new((from.Bearing(to) + offset).Wrap360())
}
