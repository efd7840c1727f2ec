package safety

import (
	"fmt"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

func zoneName(z *fence.Zone) string {
	if z.KeepIn {
		return fmt.Sprintf("the keep-in zone %q", z.Name)
	}
	return fmt.Sprintf("the keep-out zone %q", z.Name)
}

var launchSite = Rule{ID: "geofence.home", Refuses: "a launch from a place that the zones forbid",
	check: func(in Input) *refusal {
		p, ok := in.State.Pose()
		if !ok || !in.leaves() {
			return nil
		}
		clearance, zone := in.Limits.Zones.Clearance(p.At)
		if clearance >= in.Limits.Margin/2 {
			return nil
		}
		remedy := "the operator must move the vehicle or mend the geofence file"
		if c, _ := in.Limits.Zones.Clearance(p.At.Swapped()); c >= 0 && clearance < -swappedFrom {
			remedy = "the geofence file's latitudes and longitudes look swapped; the operator must mend it"
		}
		return refuse(remedy, "the geofence excludes home: the vehicle stands at %s, %s", p.At, against(zone, clearance))
	}}

// swappedFrom is further than anyone misplaces a vehicle.
const swappedFrom geo.Meters = 10000

func against(z *fence.Zone, clearance geo.Meters) string {
	switch {
	case clearance >= 0:
		return fmt.Sprintf("only %.1f m from the edge of %s", clearance, zoneName(z))
	case z.KeepIn:
		return fmt.Sprintf("%.1f m outside %s", -clearance, zoneName(z))
	}
	return fmt.Sprintf("%.1f m inside %s", -clearance, zoneName(z))
}

// inPlace reports whether a target is only a turn or a change of height, which the margin does not forbid.
// A step towards the fence is neither, however small, or a row of them would creep through the margin.
func inPlace(in Input, at geo.LatLon) bool {
	const rounding geo.Meters = 0.05
	s := in.State
	p, ok := s.Pose()
	if !ok || s.Anchor == nil || !(p.At.Distance(at) <= straightUp) {
		return false
	}
	whole := in.Limits.Fence(*s.Anchor)
	here, _ := whole.Clearance(p.At)
	there, _ := whole.Clearance(at)
	return there >= here-rounding || s.Order.Goal != nil && s.Order.Goal.Distance(at) <= rounding
}

// A circle is convex, so a leg between two points inside it stays inside, and one from outside enters once.
var radius = Rule{ID: "geofence.radius", Refuses: "a target further from the first launch point than the radius less the margin, and a launch from outside the radius",
	check: func(in Input) *refusal {
		centre, limit := in.State.Anchor, in.Limits.Radius
		if centre == nil {
			return nil // position.unknown refuses
		}
		if p, ok := in.State.Pose(); ok && in.leaves() && !(centre.Distance(p.At) <= limit) {
			return refuse("the operator can carry the vehicle back, or run `mavgate anchor`",
				"the vehicle stands %.1f m from the geofence's centre, outside its %g m radius", centre.Distance(p.At), limit)
		}
		reach := limit - in.Limits.Margin
		return eachTarget(in, func(t target) *refusal {
			if t.at == nil {
				return nil
			}
			distance := centre.Distance(*t.at)
			if distance <= reach || distance <= limit-in.Limits.Margin/2 && inPlace(in, *t.at) {
				return nil
			}
			remedy := fmt.Sprintf("choose a point within %g m of %s", reach, centre)
			if home := in.State.Home; home.Known() && geo.Finite(float64(distance)) {
				east, north := centre.To(*t.at)
				share := (reach - 1) / distance // a metre is kept for rounding
				east, north = home.Value.At.To(centre.Offset(east*share, north*share))
				remedy += fmt.Sprintf("; in that direction, east_m %.0f and north_m %.0f is at the edge", east, north)
			}
			if centre.Distance(t.at.Swapped()) <= limit {
				remedy = "latitude and longitude look swapped; " + remedy
			}
			return refuse(remedy, "%s is %.1f m from the geofence's centre; its radius is %g m, and the last %g m are kept for stopping", t, distance, limit, in.Limits.Margin)
		})
	}}

// zoneRule checks every leg, and not only its end. From the wrong side of a zone, a leg back is allowed.
func zoneRule(id, refuses string, keepIn bool) Rule {
	return Rule{ID: id, Refuses: refuses, check: func(in Input) *refusal {
		p, ok := in.State.Pose()
		if !ok || in.Limits.Zones == nil {
			return nil
		}
		from := p.At
		var other bool
		return eachTarget(in, func(t target) *refusal {
			if t.at == nil || other {
				return nil
			}
			margin := in.Limits.Margin
			if t.waypoint <= 1 && inPlace(in, *t.at) {
				margin /= 2
			}
			breach, bad := in.Limits.Zones.CheckEscape(from, *t.at, margin)
			from = *t.at
			if other = bad && breach.Zone.KeepIn != keepIn; !bad || other {
				return nil // the twin rule refuses
			}
			if c, zone := in.Limits.Zones.Clearance(*t.at); !(c >= margin) {
				return refuse(fmt.Sprintf("choose a point at least %g m on the allowed side; get_capabilities lists the zones", margin), "%s is %s", t, against(zone, c))
			}
			return refuse("go round it by way of other points; get_capabilities lists the zones",
				"the straight path to %s passes %s, %s", t, breach.At, against(breach.Zone, breach.Clearance))
		})
	}}
}

var (
	keepIn  = zoneRule("geofence.polygon", "a leg that leaves a keep-in zone or comes within the margin of its edge", true)
	keepOut = zoneRule("geofence.keep_out", "a leg that enters a keep-out zone or comes within the margin of it", false)
)
