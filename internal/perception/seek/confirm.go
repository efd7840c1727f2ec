package seek

import (
	"context"
	"slices"
	"strings"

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

// confirm looks at an object until it is certain: from here, and then from two other places at a distance from it.
func (p *pilot) confirm(ctx context.Context, id string) (*world.Object, error) {
	const places = 2
	for try := 0; ; try++ {
		o, s := p.eye.World().Get(id), p.Snapshot()
		switch {
		case o == nil:
			return nil, fault.New(Gone, "call search_for_object", "%s has been forgotten", id)
		case o.Status(s.Clock) == world.Certain && !o.Missed():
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
	return world.Uncertain // it was missed
}

// lastLook faces an object, and gives it unless its place was empty or it is in doubt. A detector may miss it once or twice.
func (p *pilot) lastLook(ctx context.Context, o *world.Object) (now *world.Object, there bool, _ error) {
	const tries = 3
	for range tries {
		if err := p.face(ctx, o); err != nil {
			return nil, false, err
		}
		if now = p.eye.World().Get(o.ID); now != nil && !now.Missed() {
			// A fixed camera cannot see what is below it, so the object may have gone stale in the last few metres.
			return now, now.Status(now.Last) == world.Certain, nil
		}
	}
	return nil, false, nil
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
