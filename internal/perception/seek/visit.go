package seek

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/world"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// The usual stand-offs, and the bounds on them.
const (
	usualDistance geo.Meters = 3
	usualRadius   geo.Meters = 8
	LeastRadius   geo.Meters = 3
	// LeastHover is the least height over an object's top.
	LeastHover = headroom

	circling geo.Speed = 3
)

// Manner is a way of coming to an object.
type Manner interface {
	// course gives the points to fly, the first of which is travelled to.
	course(site) ([]state.Point, error)
	// outcome words the vehicle's place at the end.
	outcome(site, []state.Point) string
}

// site is an object and all that bears on the way to it.
type site struct {
	*world.Object
	// from is where the vehicle is, at the height that it had when it was asked.
	from   state.Point
	world  *world.World
	state  *state.Snapshot
	limits safety.Limits
}

// permits judges a point by the gate's rules, and by the known objects.
func (s site) permits(p state.Point) error {
	if f := safety.CheckDestination(p, s.state, s.limits); f != nil {
		return f
	}
	if least := clearing(s.world, p.LatLon, p.LatLon); least.Over(p.Height) > near {
		return fault.New(TooClose, fmt.Sprintf("stay further off, or at %.1f m or higher", least), "at %.1f m up, that place is too near to %s or another known object", p.Height, s.ID)
	}
	return nil
}

// height is the one that was asked for, or else the present one.
func (s site) height(asked *geo.AboveHome) geo.AboveHome {
	switch {
	case asked == nil:
		return s.from.Height
	case s.limits.Clamp:
		return min(max(*asked, s.limits.MinAltitude), s.limits.MaxAltitude)
	}
	return *asked
}

// distance is from the centre. It adds the error of a person's place to one that the operator allows. One that is too short stays, to be refused.
func (s site) distance(asked, usual geo.Meters, height geo.AboveHome) geo.Meters {
	if asked > 0 && asked < s.state.People.Distance {
		return asked
	}
	if height < s.Top.Raised(headroom) {
		usual = max(usual, s.Radius+elbowRoom+near)
	}
	return max(cmp.Or(asked, usual), standOff(s.Object, s.state))
}

// Approach stops at a distance over the ground from an object's near side, facing it. 0 and nil are the usual distance and the present height.
type Approach struct {
	Distance geo.Meters
	Height   *geo.AboveHome
}

func (a Approach) course(s site) (_ []state.Point, first error) {
	const step, sides = 30, 12
	height := s.height(a.Height)
	for i := range sides {
		bearing := s.Bearing(s.from.LatLon) + geo.Degrees((i+1)/2*step*(1-i%2*2))
		var asked geo.Meters
		if a.Distance > 0 {
			asked = s.Clear(bearing, a.Distance)
		}
		to := state.Point{LatLon: s.Along(bearing, s.distance(asked, s.Clear(bearing, usualDistance), height), 0), Height: height}
		err := s.permits(to)
		if err == nil {
			return []state.Point{to}, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func (Approach) outcome(s site, _ []state.Point) string {
	p := s.state.Position.Value
	return fmt.Sprintf("hovering at %.1f m, facing and %.1f m from the near side of", p.Height, s.Gap(p.At))
}

// Hover stops above an object: so far over its top, or at a height, or with neither, at the present height if that is enough.
type Hover struct {
	Over   geo.Meters
	Height *geo.AboveHome
}

func (h Hover) course(s site) ([]state.Point, error) {
	if standOff(s.Object, s.state) > 0 {
		return nil, fault.New(safety.NearPeople, "call approach_object or circle_object, which keep that distance",
			"%s is a person, and the operator wants %g m from people, at any height", s.ID, s.state.People.Distance)
	}
	height := max(s.from.Height, s.Top.Raised(usualDistance), clearing(s.world, s.LatLon, s.LatLon))
	if h.Over > 0 {
		height = s.Top.Raised(h.Over)
	}
	to := state.Point{LatLon: s.LatLon, Height: s.height(cmp.Or(h.Height, &height))}
	return []state.Point{to}, s.permits(to)
}

func (Hover) outcome(s site, _ []state.Point) string {
	p := s.state.Position.Value
	return fmt.Sprintf("hovering at %.1f m, %.1f m above the top of", p.Height, p.Height.Over(s.Top))
}

// Circle flies once clockwise round an object, facing it. 0 and nil are the usual radius and the present height.
type Circle struct {
	Radius geo.Meters
	Height *geo.AboveHome
}

func (c Circle) course(s site) ([]state.Point, error) {
	const spacing, fewest, most = 4, 16, 72
	height := s.height(c.Height)
	radius, start := s.distance(c.Radius, usualRadius, height), s.Bearing(s.from.LatLon)
	if least := standOff(s.Object, s.state); radius >= least {
		radius = max(radius, least*1.1) // the way runs a little inside the corners
	}
	corners := make([]state.Point, 1+int(min(max(2*math.Pi*radius/spacing, fewest), most)))
	for i := range corners {
		corners[i] = state.Point{LatLon: s.Along(start+geo.Degrees(360*i)/geo.Degrees(len(corners)-1), radius, 0), Height: height}
		if err := s.permits(corners[i]); err != nil {
			return nil, fault.From(err).Adding("that is on the circle of %.1f m round %s", radius, s.ID)
		}
	}
	return corners, nil
}

func (Circle) outcome(s site, course []state.Point) string {
	return fmt.Sprintf("flew once at %.1f m up and a radius of %.1f m round", course[0].Height, course[0].Distance(s.LatLon))
}

// Visit plans the flight to the object with an id or a label, and gives its id. For one that is not known, it looks once, without moving.
func Visit(ctx context.Context, v gate.View, eye *perception.Eye, name string, m Manner) (id string, _ gate.Steer, _ error) {
	s := v.Snapshot()
	known := func() []*world.Object { return eye.World().Named(name, s.Position.Value.At, s.Clock) }
	if len(known()) == 0 {
		if err := detectable(eye, world.Label(name)); err != nil {
			return "", nil, err
		}
		if _, err := eye.Look(ctx, []string{world.Label(name)}); err != nil {
			return "", nil, err
		}
	}
	found := known()
	if s = v.Snapshot(); len(found) == 0 {
		return "", nil, fault.New(Unknown, "call search_for_object with its label, wait, and then repeat this call; list_objects shows what is known",
			"%q is not in view, and has not been seen", name)
	}
	o := found[0]
	// Another look may move an object that is not certain clear of the fence, but not a person clear of themselves.
	_, err := m.course(site{o, whereIs(&s, v.Limits()), eye.World(), &s, v.Limits()})
	if err != nil && (o.Status(s.Clock) == world.Certain || !barred(err) || standOff(o, &s) > 0) {
		return "", nil, err
	}
	return o.ID, func(ctx context.Context, e *gate.Errand) (gate.Finding, error) {
		p, err := board(ctx, e, eye, o.Label)
		if err != nil {
			return gate.Finding{}, err
		}
		return p.visit(ctx, name, o.ID, m)
	}, nil
}

// visit plans again whenever a nearer look moves the object or puts it in doubt, or a person turns up at the goal.
// Where the last look cannot tell, it is done only if an earlier look of this visit saw the object.
func (p *pilot) visit(ctx context.Context, name, id string, m Manner) (none gate.Finding, _ error) {
	const mostPlans = 7
	height, began, lookedAhead := p.station.Height, p.lookedAt, p.eye.Quick
	var since time.Duration
	for plan := 1; plan <= mostPlans; plan++ {
		o, err := p.confirm(ctx, id, since)
		if others := p.eye.World().Named(name, p.station.LatLon, p.clock()); fault.Is(err, Gone) && len(others) > 0 && p.certain(others[0].ID) != nil {
			o, id, err = others[0], others[0].ID, nil
		}
		if err != nil {
			return none, fault.From(err).Adding("%s", p.seenBy())
		}
		course, err := m.course(p.site(o, height))
		if err != nil {
			return none, err
		}
		p.Say(float64(plan)/(mostPlans+1), "flying to "+id)
		if !lookedAhead && project.Slant(course[0], o.Point) > o.KnownUpTo() {
			if err := p.lookBeforeLastLeg(ctx, o); err != nil {
				return none, err
			}
			lookedAhead = true
			continue
		}
		end, err := p.comeTo(ctx, o, course[0])
		if barred(err) && plan < mostPlans {
			continue
		}
		seen := p.sawSince(id, began)
		if end != notThere && len(course) > 1 && seen {
			end, err = p.circle(ctx, o, course[1:])
		}
		if err != nil {
			return none, err
		}
		if since = began; end == notThere || !seen {
			continue
		}
		at := p.site(cmp.Or(p.eye.World().Get(id), o), height)
		detail := m.outcome(at, course) + " " + where(at.Object, at.state)
		if end == unseen {
			detail += "; " + p.lastSeen(at.Object)
		}
		return gate.Finding{Object: id, Detail: detail + "; " + p.seenBy()}, nil
	}
	return none, fault.New(Uncertain, "wait until it stands still, and try again", "%s kept moving or going out of sight, and was not reached; %s", id, p.seenBy())
}

func (p *pilot) sawSince(id string, since time.Duration) bool {
	o := p.eye.World().Get(id)
	return o != nil && o.Last >= since
}

// lastSeen owns up to an object that the last look did not show.
func (p *pilot) lastSeen(o *world.Object) string {
	how, from := "not seen", "here"
	if o.Glimpsed >= p.lookedAt {
		how = "only glimpsed"
	}
	if project.Slant(p.station, o.Point) > o.KnownUpTo() {
		from = "above"
	}
	return fmt.Sprintf("it was %s from %s: that is its place %.0f s ago, seen from %.0f m away, and it may have moved since",
		how, from, (p.clock() - o.Last).Seconds(), o.Distance(o.From.LatLon))
}

func (p *pilot) site(o *world.Object, height geo.AboveHome) site {
	return site{o, state.Point{LatLon: p.station.LatLon, Height: height}, p.eye.World(), new(p.Snapshot()), p.Limits()}
}

// onTheWay is how far an object may move before a flight to it or round it is planned again.
const onTheWay geo.Meters = 2

// comeTo flies to a point, and looks whether the object is where it was thought to be.
func (p *pilot) comeTo(ctx context.Context, o *world.Object, to state.Point) (verdict, error) {
	const atTheEnd geo.Meters = 0.6
	arrived, err := p.travel(ctx, to, func() bool {
		now := p.certain(o.ID)
		return now == nil || now.Distance(o.LatLon) > onTheWay
	})
	if err != nil || !arrived {
		return notThere, err
	}
	now, end, err := p.lastLook(ctx, o)
	if s := p.Snapshot(); end == notThere || now.Distance(o.LatLon) > atTheEnd || geo.Abs(now.Gap(to.LatLon)-o.Gap(to.LatLon)) > atTheEnd ||
		geo.Abs(standOff(now, &s)-standOff(o, &s)) > atTheEnd/2 {
		return notThere, err
	}
	return end, nil
}

// circle flies through the corners with the nose on the object, and at the last, stops and looks whether it stayed.
func (p *pilot) circle(ctx context.Context, o *world.Object, corners []state.Point) (verdict, error) {
	left := func() bool {
		now := p.eye.World().Get(o.ID)
		return now == nil || now.Status(now.Last) == world.Gone || now.Distance(o.LatLon) > onTheWay
	}
	speed := min(circling, p.Limits().MaxSpeed, cmp.Or(p.Snapshot().Speed, circling))
	for i, to := range corners {
		p.Say(float64(i)/float64(len(corners)), "circling "+o.ID)
		early := min(p.station.Distance(to.LatLon)*2/3, usualDistance)
		if err := p.leg(ctx, to, to.Bearing(o.LatLon)-p.eye.Mount.Yaw, speed); err != nil {
			return notThere, err
		}
		passed := func(s *state.Snapshot) bool {
			return i < len(corners)-1 && s.Position.Value.At.Distance(to.LatLon) < early
		}
		if err := p.keepWatch(ctx, left, passed); err != nil {
			return notThere, err
		}
		if left() {
			defer p.settle()
			return notThere, p.Stop(ctx)
		}
		if p.station != to {
			return notThere, fault.New("way.blocked", "call list_objects, and try another radius or height", "a person or an object turned up on the circle round %s; holding", o.ID)
		}
	}
	_, end, err := p.lastLook(ctx, o)
	if left() {
		return notThere, err
	}
	return end, err
}
