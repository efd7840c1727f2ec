package seek

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/world"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// Rule ids of an object that is not flown at.
const (
	Unknown   = "object.unknown"
	Uncertain = "object.uncertain"
	Gone      = "object.gone"
	TooClose  = "object.too_close"
	NotFound  = "object.not_found"
)

// detectable keeps "not found" from being said of what could never have been.
func detectable(eye *perception.Eye, label string) error {
	if len(eye.Unknown(label)) == 0 {
		return nil
	}
	return fault.New(Unknown, "give a plain class, such as car; list_objects shows what is known, and get_picture what is in view",
		"the detector %s does not know %q, and nothing has that id", eye.Detector.Name(), label)
}

// certain gives an object if it may be flown at.
func (p *pilot) certain(id string) *world.Object {
	if o := p.eye.World().Get(id); o != nil && o.Status(p.clock()) == world.Certain {
		return o
	}
	return nil
}

// confirm looks at an object until it is certain, and has been seen since a moment: from here, and then from two other places at a distance from it.
func (p *pilot) confirm(ctx context.Context, id string, since time.Duration) (*world.Object, error) {
	const places = 2
	for try := 0; ; try++ {
		o, s := p.eye.World().Get(id), p.Snapshot()
		switch {
		case o == nil:
			return nil, fault.New(Gone, "call search_for_object", "%s has been forgotten", id)
		case o.Status(s.Clock) == world.Certain && !o.Missed() && o.Last >= since:
			return o, nil
		case o.Status(s.Clock) == world.Gone && try > 0:
			return nil, fault.New(Gone, "call search_for_object", "%s is no longer there, and was not flown at", where(o, &s))
		case try > places:
			return nil, fault.New(Uncertain, "get_picture shows it; if your human agrees, goto_offset flies there all the same",
				"%s is still %s after looks from other places, and was not flown at", where(o, &s), doubt(o, &s))
		}
		if try > 0 {
			p.Say(0, "taking a second look at "+id+" from another place")
			if err := p.moveToSee(ctx, o, try); err != nil {
				return nil, err
			}
		}
		if err := p.face(ctx, o); err != nil {
			return nil, err
		}
	}
}

func doubt(o *world.Object, s *state.Snapshot) world.Status {
	if status := o.Status(s.Clock); status != world.Certain {
		return status
	}
	return world.Uncertain // it was missed, or has not been seen again
}

// verdict is what the look at the end of a visit showed.
type verdict int

const (
	// notThere is for an empty place, and for an object that is in doubt or has moved.
	notThere verdict = iota
	// unseen is for a look that could not tell: from too far above for the detector, or with the object out of the picture.
	unseen
	inSight
)

// lastLook faces an object. A detector may miss it once or twice.
func (p *pilot) lastLook(ctx context.Context, o *world.Object) (now *world.Object, _ verdict, _ error) {
	const tries = 3
	for try := 1; ; try++ {
		if err := p.face(ctx, o); err != nil {
			return nil, notThere, err
		}
		if now = p.eye.World().Get(o.ID); now == nil {
			return nil, notThere, nil
		}
		shown := now.Last >= p.lookedAt
		switch {
		case !shown && try < tries && (now.Missed() || p.eye.Quick):
		case now.Missed() || now.Status(now.Last) != world.Certain:
			return now, notThere, nil
		case shown:
			return now, inSight, nil
		default:
			return now, unseen, nil
		}
	}
}

// sideways is how far over the ground a camera at a height must be from an object, for the detector to know it.
func sideways(o *world.Object, height geo.AboveHome) geo.Meters {
	const spare geo.Degrees = 5
	return height.Over(o.Height) / geo.Meters(math.Tan((o.KnownUpTo() - spare).Radians()))
}

// lookBeforeLastLeg stops short of a far object and looks, for a detector that is too slow to do that on the way.
func (p *pilot) lookBeforeLastLeg(ctx context.Context, o *world.Object) error {
	const worthAStop geo.Meters = 10
	away := max(sideways(o, p.station.Height), o.Radius+usualDistance, standOff(o, new(p.Snapshot())))
	if p.station.Distance(o.LatLon) > away+worthAStop {
		to := state.Point{LatLon: o.Along(o.Bearing(p.station.LatLon), away, 0), Height: p.station.Height}
		if _, err := p.travel(ctx, to, func() bool { return p.certain(o.ID) == nil }); err != nil && !barred(err) {
			return err
		}
	}
	return p.face(ctx, o)
}

// moveToSee stays where it is when there is nowhere else to look from.
func (p *pilot) moveToSee(ctx context.Context, o *world.Object, try int) error {
	const (
		closest geo.Meters  = 10
		aside   geo.Degrees = 40
	)
	s, limits := p.Snapshot(), p.Limits()
	height := min(max(p.station.Height, lookout), limits.MaxAltitude)
	away := max(min(p.station.Distance(o.LatLon), p.reach(height))*2/3, closest+o.Radius, standOff(o, &s))
	if try > 1 {
		height = min(height.Raised(closest/3), limits.MaxAltitude) // to see over what hides it
	}
	away = max(away, sideways(o, height))
	for _, turn := range []geo.Degrees{aside, -aside, 2 * aside, -2 * aside, 3 * aside, -3 * aside} {
		to := state.Point{LatLon: o.Along(o.Bearing(p.station.LatLon)+turn, away, 0), Height: height}
		if safety.CheckDestination(to, &s, limits) != nil {
			continue
		}
		if _, err := p.travel(ctx, to, func() bool { return false }); !barred(err) {
			return err
		}
	}
	return nil
}

// standOff is the least distance from a person, or 0 for anything else.
func standOff(o *world.Object, s *state.Snapshot) geo.Meters {
	const room geo.Meters = 0.75
	if !world.Is(o.Label, world.Person) || s.People.Distance == 0 {
		return 0
	}
	return s.People.Berth(state.Person{Error: o.Error}) + room
}

// barred reports whether an error only rules out one place.
func barred(err error) bool {
	if err == nil {
		return false
	}
	rule := fault.From(err).Rule
	return strings.HasPrefix(rule, "geofence.") || strings.HasPrefix(rule, "airspace.") || slices.Contains([]string{safety.NearPeople, "way.blocked"}, rule)
}
