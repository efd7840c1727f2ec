package safety

import (
	"fmt"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// NearPeople is the id of the rule that keeps motion away from detected people.
const NearPeople = "people.distance"

var _ = admit[action.Errand](nearPeople)

// crowd is the people who count now, each with the circle that is kept clear round them.
type crowd []bystander

type bystander struct {
	state.Person
	berth geo.Meters
}

func crowdOf(s *state.Snapshot) (c crowd) {
	for _, who := range s.People.Seen {
		if s.People.Distance > 0 && s.Clock-who.Last <= state.PersonLasts {
			c = append(c, bystander{who, s.People.Berth(who)})
		}
	}
	return c
}

// round is the nearest of those whose circle holds a place, or nil.
func (c crowd) round(at geo.LatLon) (nearest *bystander) {
	for i := range c {
		if d := c[i].At.Distance(at); !(d >= c[i].berth) && (nearest == nil || d < nearest.At.Distance(at)) {
			nearest = &c[i]
		}
	}
	return nearest
}

// passed is someone whom a leg comes too near. From inside a circle, a leg that gets no nearer is allowed. From amid a group
// every way out gets nearer to somebody, so one that ends clear of them all may close in on any but the nearest, by half.
func (c crowd) passed(from, to geo.LatLon) (*bystander, geo.Meters) {
	const rounding = 0.02
	nearest, leaves := c.round(from), c.round(to) == nil
	for i := range c {
		who := &c[i]
		least := min(who.berth, who.At.Distance(from)-rounding)
		if nearest != nil && who != nearest && leaves && who.At.Distance(from) < who.berth {
			least /= 2
		}
		if d := who.At.DistanceToLeg(from, to); !(d >= least) {
			return who, d
		}
	}
	return nil, 0
}

func (b *bystander) refusal(s *state.Snapshot, what string, within geo.Meters) *refusal {
	east, north := s.Home.Value.At.To(b.At)
	return refuse(fmt.Sprintf("keep %.1f m from east_m %.1f, north_m %.1f, going round if need be; if they have left, detect_objects on that place finds it empty", b.berth+0.1, east, north),
		"%s within %.1f m of %s, seen %.0f s ago; the operator wants %g m from people, at any height", what, within, b.ID, (s.Clock - b.Last).Seconds(), s.People.Distance)
}

var nearPeople = Rule{ID: NearPeople, Refuses: "a leg or a stream that comes within the operator's distance of a detected person; from nearer than that, a climb or a leg away is allowed",
	check: func(in Input) *refusal {
		s := in.State
		p, located := s.Pose()
		c := crowdOf(s)
		if len(c) == 0 || !located || in.recovers() {
			return nil
		}
		if _, streams := in.Action.(action.Stream); streams {
			return streamRule(NearPeople, "", func(o overrun) *refusal { return c.overrun(s, o) }).check(in)
		}
		from, top := p.At, heldHeight(s, p)
		return eachTarget(in, func(t target) *refusal {
			if t.at == nil {
				return nil
			}
			if r := c.descent(s, *t.at, top, t.height); r != nil {
				return r
			}
			starts := []geo.LatLon{from}
			top = max(top, t.height)
			if from = *t.at; t.waypoint <= 1 {
				if staysPut(s, p, *t.at) {
					return nil
				}
				starts = append(starts, planned.stop(p, t.at)) // a moving vehicle swings wide
			}
			for _, start := range starts {
				if who, d := c.passed(start, *t.at); who != nil {
					return who.refusal(s, fmt.Sprintf("the way to %s comes", t), d)
				}
			}
			return nil
		})
	}}

// staysPut reports whether a target is only a turn or a change of height. A step is neither, however small.
func staysPut(s *state.Snapshot, p state.Position, at geo.LatLon) bool {
	const rounding geo.Meters = 0.02
	d := p.At.Distance(at)
	return d <= rounding || d <= straightUp && s.Order.Goal != nil && s.Order.Goal.Distance(at) <= rounding
}

// sway is how far a vehicle may be from the height that it holds.
const sway geo.Meters = 0.75

// heldHeight is the vehicle's height, or the one that it was given if it has swayed above that.
func heldHeight(s *state.Snapshot, p state.Position) geo.AboveHome {
	if goal := s.Order.Goal; goal != nil && p.Height.Over(goal.Height) <= sway {
		return min(p.Height, goal.Height)
	}
	return p.Height
}

// descent refuses to come down inside a circle. Well over a person's head it allows for sway, and lower it does not, since small steps add up.
func (c crowd) descent(s *state.Snapshot, at geo.LatLon, from, to geo.AboveHome) *refusal {
	const rounding, tallest geo.Meters = 0.02, 2
	slack := rounding
	if to.Over(0) >= s.People.Distance+tallest {
		slack = sway
	}
	if who := c.round(at); who != nil && from.Over(to) > slack {
		return who.refusal(s, "the descent is", who.At.Distance(at))
	}
	return nil
}

func (c crowd) overrun(s *state.Snapshot, o overrun) *refusal {
	for _, end := range o.rests() {
		if who, d := c.passed(o.vehicle.At, end.LatLon); who != nil {
			return who.refusal(s, "the vehicle could come", d)
		}
		if r := c.descent(s, o.vehicle.At, o.setpoint.At.Height, end.Height); r != nil {
			return r
		}
	}
	if here := s.Position.Value; here.Height.Over(o.setpoint.At.Height) > sway {
		return c.descent(s, here.At, here.Height, o.setpoint.At.Height)
	}
	return nil
}

// personAhead stops a vehicle whose order was given before a person on its way was seen.
func personAhead(s *state.Snapshot, p state.Position) []Danger {
	const (
		// benefit lets an order that was legal pass a person whose place has since been corrected a little.
		benefit geo.Meters = 0.3
		// notice is for a vehicle that is still gathering speed.
		notice geo.Meters = 3
	)
	c := crowdOf(s)
	if len(c) == 0 || s.Order.Returning || s.Order.Landing {
		return nil
	}
	for i := range c {
		c[i].berth -= benefit
	}
	from, left := p.At, planned.distance(p.GroundSpeed())+notice
	for i, to := range wayAhead(s) {
		length := from.Distance(to)
		if i == 0 && length <= straightUp && p.GroundSpeed() < state.Hovering {
			continue
		}
		if length > left {
			to = from.Along(from.Bearing(to), left, 0)
		}
		if who, _ := c.passed(from, to); who != nil {
			return []Danger{{Kind: "people.ahead", Action: action.Hold{},
				Why: fmt.Sprintf("%s is %.0f m away, and the way ahead comes within %g m of them; holding", who.ID, who.At.Distance(p.At), s.People.Distance)}}
		}
		if from, left = to, left-length; left <= 0 {
			break
		}
	}
	return nil
}

// wayAhead is the next few points of the running order.
func wayAhead(s *state.Snapshot) []geo.LatLon {
	const most = 32
	to := aim(s)
	if to == nil {
		return nil
	}
	way := []geo.LatLon{*to}
	if m := &s.Mission; m.Status == state.Running && m.Stage != nil {
		for i := m.Leg + 1; i < len(m.Stage.Course) && len(way) < most; i++ {
			way = append(way, m.Stage.Course[i].LatLon)
		}
	}
	return way
}

// CheckDestination judges a point by itself, whatever the way there.
func CheckDestination(to state.Point, s *state.Snapshot, l Limits) *fault.Fault {
	in := Input{Action: action.Goto{To: to}, State: s, Limits: l}
	if f := first([]Rule{coordinates, ceiling, floor, radius}, in); f != nil {
		return f
	}
	if clearance, zone := l.Zones.Clearance(to.LatLon); clearance < l.Margin {
		rule := keepOut.ID
		if zone.KeepIn {
			rule = keepIn.ID
		}
		return fault.New(rule, "choose another place; get_capabilities lists the zones", "the target is %s", against(zone, clearance))
	}
	if who := crowdOf(s).round(to.LatLon); who != nil {
		r := who.refusal(s, "the target is", who.At.Distance(to.LatLon))
		return &fault.Fault{Rule: NearPeople, Cause: r.cause, Remedy: r.remedy}
	}
	return nil
}

// PersonOnLeg reports whether a leg comes too near to somebody.
func PersonOnLeg(from, to geo.LatLon, s *state.Snapshot) bool {
	who, _ := crowdOf(s).passed(from, to)
	return who != nil
}

// WayRound gives the points of a way that keeps clear of the fence and of people. Where it finds none, it gives the straight one, for the rules to judge.
func WayRound(from, to geo.LatLon, s *state.Snapshot, l Limits) []geo.LatLon {
	// room leaves the rule's circle clear of the vehicle's own wandering.
	const room geo.Meters = 1
	c := crowdOf(s)
	whole, way := l.Fence(*s.Anchor), []geo.LatLon{}
	if PersonOnLeg(from, to, s) {
		if near := c.round(from); near != nil {
			from = near.At.Along(near.At.Bearing(from), near.berth+2*room, 0)
			way = append(way, from)
		}
		for _, who := range c {
			// The route keeps the margin from every zone, and must be able to begin and end.
			widest := min(who.berth+room, who.At.Distance(from), who.At.Distance(to)) - l.Margin - 0.05
			whole = whole.With(fence.Zone{Name: who.ID, Centre: who.At, Radius: max(widest, 0.01)})
		}
	}
	if route, found := whole.Route(from, to, l.Margin); found {
		return slices.Concat(way, route)
	}
	return []geo.LatLon{to}
}
