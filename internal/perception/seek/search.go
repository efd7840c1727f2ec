package seek

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/world"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// The radius of a search.
const (
	UsualSearch    geo.Meters = 40
	SmallestSearch geo.Meters = 5
	WidestSearch   geo.Meters = 300
)

// Search is the hunt for a label in a disc. What is left out is round the vehicle, and at its height but no lower than 6 m.
type Search struct {
	Label  string
	Centre *geo.LatLon
	Radius geo.Meters
	Height *geo.AboveHome
}

// hunt is a search under way.
type hunt struct {
	*pilot
	*area
	height geo.AboveHome
	// bounded is set when the caller chose the area, so that what is outside it does not count.
	bounded bool
	// posts are the places that are still to be looked from, and refused counts those that the gate ruled out.
	posts   []spot
	refused int
	visited int
	// doubted are the objects that other looks did not bear out.
	doubted []string
}

// Plan refuses a search of which no part could be flown.
func (q Search) Plan(v gate.View, eye *perception.Eye) (gate.Steer, error) {
	if err := detectable(eye, q.Label); err != nil {
		return nil, err
	}
	s, limits := v.Snapshot(), v.Limits()
	at := site{from: whereIs(&s, limits), limits: limits}
	at.from.Height = min(max(at.from.Height, lookout), limits.MaxAltitude)
	h := &hunt{area: newArea(*cmp.Or(q.Centre, &at.from.LatLon), cmp.Or(q.Radius, UsualSearch)), height: at.height(q.Height), bounded: q.Centre != nil || q.Radius != 0}
	centre := safety.CheckDestination(state.Point{LatLon: h.centre, Height: h.height}, &s, limits)
	if centre != nil && centre.Rule != safety.NearPeople && !slices.ContainsFunc(h.unseen, func(cell spot) bool {
		return safety.CheckDestination(state.Point{LatLon: h.place(cell), Height: h.height}, &s, limits) == nil
	}) {
		return nil, centre
	}
	return func(ctx context.Context, e *gate.Errand) (found gate.Finding, err error) {
		if h.pilot, err = board(ctx, e, eye, q.Label); err != nil {
			return found, err
		}
		return h.run(ctx)
	}, nil
}

func (h *hunt) run(ctx context.Context) (none gate.Finding, _ error) {
	h.posts = lattice(h.radius, min(h.reach(h.height), h.radius)/2)
	h.looked = func(c *project.Camera) { h.see(c, h.reach(c.Height)) }
	h.looked(h.camera)
	here := h.spot(h.station.LatLon)
	post, more := here, true
	if away, _ := here.from(spot{}); away > h.radius {
		post, more = h.nextPost()
	}
	for {
		o, err := h.inspect(ctx)
		switch {
		case err != nil:
			return none, err
		case o != nil:
			return gate.Finding{Object: o.ID, Detail: "found " + where(o, new(h.Snapshot())) + "; " + h.seenBy()}, nil
		case !more:
			return none, h.notFound()
		}
		h.Say(h.covered(), fmt.Sprintf("searching for %q, %.0f%% of the area seen", h.label, 100*h.covered()))
		finished, err := h.lookFrom(ctx, post)
		if barred(err) {
			h.refused, finished, err = h.refused+1, true, nil
		}
		if err != nil {
			return none, err
		}
		if finished {
			post, more = h.nextPost()
		}
	}
}

// candidate is the best object with the label that has not been ruled out, or nil.
func (h *hunt) candidate() *world.Object {
	now := h.clock()
	for _, o := range h.eye.World().Named(h.label, h.station.LatLon, now) {
		status, inside := o.Status(now), o.Distance(h.centre) <= h.radius+o.Error
		if status == world.Certain && (inside || !h.bounded) || status != world.Gone && inside && !slices.Contains(h.doubted, o.ID) {
			return o
		}
	}
	return nil
}

// inspect gives the first candidate that proves certain.
func (h *hunt) inspect(ctx context.Context) (*world.Object, error) {
	for o := h.candidate(); o != nil; o = h.candidate() {
		found, err := h.confirm(ctx, o.ID, 0)
		if !fault.Is(err, Uncertain) && !fault.Is(err, Gone) {
			return found, err
		}
		h.doubted = append(h.doubted, o.ID)
	}
	return nil, nil //nolint:nilnil // nothing found is no failure yet
}

// blind is the radius of the ground below the vehicle that the camera, as it points, does not show.
func (h *hunt) blind() geo.Meters {
	_, pitch := h.camera.Facing()
	_, tall := h.camera.Field()
	return geo.Meters(h.height) * geo.Meters(max(math.Tan(min(90+pitch-0.45*tall, 85).Radians()), 0))
}

// nextPost takes the place that shows the most for the way there.
func (h *hunt) nextPost() (best spot, ok bool) {
	const (
		// A stop takes as long as this much flying.
		stop geo.Meters = 60
		// Fewer cells than one in so many are not worth a stop.
		scrap = 200
	)
	s, limits, here := h.Snapshot(), h.Limits(), h.spot(h.station.LatLon)
	var blind, most geo.Meters
	if !h.eye.Mount.Gimbal {
		blind = h.blind()
	}
	h.posts = slices.DeleteFunc(h.posts, func(post spot) bool {
		gain := h.gain(post, blind, 0.95*h.reach(h.height))
		if gain*scrap < h.cells {
			return true
		}
		if safety.CheckDestination(state.Point{LatLon: h.place(post), Height: h.height}, &s, limits) != nil {
			h.refused++
			return true
		}
		if away, _ := post.from(here); geo.Meters(gain)/(away+stop) > most {
			best, most, ok = post, geo.Meters(gain)/(away+stop), true
		}
		return false
	})
	h.posts = slices.DeleteFunc(h.posts, func(post spot) bool { return ok && post == best })
	return best, ok
}

// lookFrom flies to a post and looks wherever there is unseen ground. It has not finished if a candidate turns up first.
func (h *hunt) lookFrom(ctx context.Context, post spot) (finished bool, err error) {
	sighted := func() bool { return h.candidate() != nil }
	to := state.Point{LatLon: h.place(post)}
	to.Height = max(h.height, clearing(h.eye.World(), to.LatLon, to.LatLon))
	h.tiltToScan(ctx, to.Height)
	if arrived, err := h.travel(ctx, to, sighted); !arrived || err != nil {
		return false, err
	}
	wide, _ := h.camera.Field()
	steps, start := geo.Degrees(math.Ceil(360/(0.8*float64(wide)))), h.heading
	for i := geo.Degrees(1); i < steps && !sighted(); i++ {
		heading := start + i*360/steps
		if !h.lies(post, h.blind(), h.reach(to.Height), heading+h.eye.Mount.Yaw, 180/steps) {
			continue
		}
		if err := h.pivot(ctx, to.Height, heading); err != nil {
			return false, err
		}
	}
	if h.eye.Mount.Gimbal && !sighted() && h.gain(post, 0, h.blind()) > 0 {
		h.tilt(ctx, -90)
		err = h.look(ctx)
	}
	if finished = !sighted(); finished {
		h.visited++
	}
	return finished, err
}

func (h *hunt) notFound() error {
	east, north := h.Snapshot().Home.Value.At.To(h.centre)
	covered := h.covered()
	f := fault.New(NotFound, "search another area, or tell your human",
		"not found: no %q within %g m of east_m %.0f, north_m %.0f; the camera covered %.0f%% of that area, %.0f m², from %d places at %.0f m up",
		h.label, h.radius, math.Round(float64(east))+0, math.Round(float64(north))+0, math.Floor(100*covered), covered*math.Pi*float64(h.radius*h.radius), h.visited, h.height)
	if h.refused > 0 && covered < 0.95 {
		f = f.Adding("the geofence, people or other aircraft kept the vehicle from the rest")
	}
	if len(h.doubted) > 0 {
		f = f.Adding("other looks did not bear out %s", strings.Join(h.doubted[:min(len(h.doubted), 5)], ", "))
	}
	return f.Adding("%s", h.seenBy())
}
