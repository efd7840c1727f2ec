package safety

import (
	"fmt"
	"math"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// brakes is a model of stopping: some seconds at full speed, then a steady deceleration.
type brakes struct{ seconds, deceleration float64 }

var (
	// recorded covers the stops seen on real firmware: 21 m from 10 m/s on ArduCopter, and 8 m from 4 m/s on PX4.
	recorded = brakes{seconds: 1.2, deceleration: 2.5}
	// planned adds a lost frame and a heavier aircraft.
	planned = brakes{seconds: 1.7, deceleration: 2}
)

// distance keeps the sign of the speed.
func (b brakes) distance(v geo.Speed) geo.Meters {
	return geo.Meters(float64(v) * (b.seconds + math.Abs(float64(v))/(2*b.deceleration)))
}

// hovering is a speed that is only the estimate's noise.
const hovering geo.Speed = 1

// stop is where a moving vehicle comes to rest. One that is flying at an aim slows down for it by itself.
func (b brakes) stop(p state.Position, aim *geo.LatLon) geo.LatLon {
	speed := p.GroundSpeed()
	if speed < hovering {
		return p.At
	}
	if aim == nil {
		return p.At.Along(geo.FromRadians(math.Atan2(float64(p.East), float64(p.North))), b.distance(speed), 0)
	}
	bearing := p.At.Bearing(*aim)
	sin, cos := math.Sincos(bearing.Radians())
	along, across := p.North*geo.Speed(cos)+p.East*geo.Speed(sin), p.East*geo.Speed(cos)-p.North*geo.Speed(sin)
	return p.At.Along(bearing, min(b.distance(along), p.At.Distance(*aim)), b.distance(across))
}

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
func inPlace(s *state.Snapshot, at geo.LatLon) bool {
	p, ok := s.Pose()
	return ok && p.At.Distance(at) <= straightUp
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
			if distance <= reach || distance <= limit-in.Limits.Margin/2 && inPlace(in.State, *t.at) {
				return nil
			}
			remedy := fmt.Sprintf("choose a point within %g m of %s", reach, centre)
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
			if t.waypoint <= 1 && inPlace(in.State, *t.at) {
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

// maxFan bounds the work of checking one turn.
const maxFan = 16

// A moving vehicle does not turn on the spot. Its curve lies in the triangle of where it is, where it would stop, and its target.
var stopping = Rule{ID: "geofence.stopping", Refuses: "a new target when the vehicle's speed would carry it through the fence in the turn",
	check: func(in Input) *refusal {
		p, located := in.State.Pose()
		to, steers := firstPoint(in.Action)
		if !located || !steers || in.State.Anchor == nil || p.GroundSpeed() < hovering {
			return nil
		}
		whole, stop := in.Limits.Fence(*in.State.Anchor), planned.stop(p, &to.LatLon)
		if c, _ := whole.Clearance(p.At); c < 0 {
			return nil // outside already, and the zone rules have seen to it that this leads back
		}
		// Legs from along the braking path sweep the triangle, closely enough that their margins touch.
		east, north := p.At.To(stop)
		margin := in.Limits.Margin / 2
		legs := min(int(stop.DistanceToLeg(p.At, to.LatLon)/max(2*margin, 1))+1, maxFan)
		breach, bad := whole.CheckLeg(p.At, stop, 0)
		for i := 1; i <= legs && !bad; i++ {
			share := geo.Meters(i) / geo.Meters(legs)
			breach, bad = whole.CheckEscape(p.At.Offset(east*share, north*share), to.LatLon, margin)
		}
		if !bad {
			return nil
		}
		return refuse("call wait to let the present leg end, or hold and then wait; then repeat the call",
			"at %.1f m/s the vehicle needs about %.0f m to turn, which could carry it %s", p.GroundSpeed(), p.At.Distance(stop), against(breach.Zone, breach.Clearance))
	}}
