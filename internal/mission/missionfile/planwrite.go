package missionfile

import (
	"cmp"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

type object = map[string]any

// QGroundControl estimates a flight's time with these, and sends them to no vehicle.
const (
	planCruiseSpeed = 15
	planHoverSpeed  = 5
)

func (w *writer) plan() {
	items := make([]any, len(w.Items))
	for i, it := range w.Items {
		if w.Firmware == mav.MAV_AUTOPILOT_PX4 && it.Command == cmdWaypoint && it.Params[3] == north {
			it.Params[3] = 0
		}
		items[i] = object{"type": "SimpleItem", "doJumpId": i + 1, "command": it.Command, "frame": it.Frame,
			"autoContinue": !it.Waits, "params": Nullable(it.Params[:]...)}
	}
	rally := []any{}
	for _, it := range w.Rally {
		if it.datum() != launch {
			w.note("the heights of rally points that are not above the launch point")
			it.Params[6] = 0
		}
		rally = append(rally, Nullable(it.Params[4:]...))
	}
	w.printf(`{"fileType":"Plan","version":1,"groundStation":"mavgate",` + "\n")
	w.printf(`"mission":{"version":2,"firmwareType":%d,"vehicleType":%d,"cruiseSpeed":%d,"hoverSpeed":%d,"plannedHomePosition":%s,"items":`,
		w.Firmware, cmp.Or(w.Vehicle, mav.MAV_TYPE_QUADROTOR), planCruiseSpeed, planHoverSpeed, w.json(w.planHome()))
	w.jsonLines(items)
	w.printf("},\n\"geoFence\":%s,\n\"rallyPoints\":%s}\n", w.json(w.planFence()), w.json(object{"version": 2, "points": rally}))
}

// planHome falls back on the first place, since a plan must have a home.
func (w *writer) planHome() []*float64 {
	if w.Home != nil {
		return Nullable(float64(w.Home.At.Lat), float64(w.Home.At.Lon), float64(w.Home.AMSL))
	}
	at := w.firstPlace()
	return Nullable(float64(at.Lat), float64(at.Lon), unset)
}

func (f File) firstPlace() geo.LatLon {
	if i := slices.IndexFunc(f.Items, func(it Item) bool { return it.moves() && it.Located() }); i >= 0 {
		return f.Items[i].At()
	}
	return geo.LatLon{}
}

func (w *writer) planFence() object {
	pair := func(p geo.LatLon) []geo.Degrees { return []geo.Degrees{p.Lat, p.Lon} }
	polygons, circles := []any{}, []any{}
	for _, z := range w.Zones {
		if z.IsCircle() {
			circles = append(circles, object{"version": 1, "inclusion": z.KeepIn, "circle": object{"center": pair(z.Centre), "radius": z.Radius}})
			continue
		}
		var ring []any
		for _, v := range z.Vertices {
			ring = append(ring, pair(v))
		}
		polygons = append(polygons, object{"version": 1, "inclusion": z.KeepIn, "polygon": ring})
	}
	section := object{"version": 2, "polygons": polygons, "circles": circles}
	if w.ReturnPoint != nil {
		section["breachReturn"] = append(pair(*w.ReturnPoint), 0)
	}
	w.loseZoneNames()
	return section
}

// Nullable makes unset values null in JSON.
func Nullable(values ...float64) []*float64 {
	list := make([]*float64, len(values))
	for i, v := range values {
		if geo.Finite(v) {
			list[i] = &v
		}
	}
	return list
}
