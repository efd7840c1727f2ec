package tools

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/seek"
	"mavgate/internal/perception/world"
)

// widestStandOff bounds the distances from an object, beyond which a camera would not see it.
const widestStandOff geo.Meters = 100

type errandStarted struct {
	Started  bool   `json:"started"`
	Object   string `json:"object"`
	Detector string `json:"detector"`
	Next     string `json:"next"`
}

// errand declares a tool that flies by what it sees. Its plan names the object, and is made only for a vehicle that the gate would let it fly.
func errand[A any](s spec, plan func(context.Context, gate.View, *perception.Eye, A) (object string, _ gate.Steer, _ error)) *tool {
	s.Tier, s.Offered, s.Description = action.Fly, withDetector, s.Description+thenWait
	return &tool{spec: s, args: reflect.TypeFor[A](), result: reflect.TypeFor[errandStarted](),
		run: func(ctx context.Context, c *invocation) (any, error) {
			request := c.request()
			var eye *perception.Eye
			args, err := decode[A](c.Arguments)
			if err == nil {
				eye, err = c.eye(withDetector)
			}
			if err != nil {
				c.catalog.gate.Refused(request, err)
				return nil, err
			}
			request.Action = action.Errand{As: s.Name}
			outcome, err := c.catalog.gate.Begin(ctx, request, func(ctx context.Context) (string, gate.Steer, error) { return plan(ctx, c.view, eye, args) })
			c.sent = outcome.Sent
			switch {
			case err != nil:
				return nil, err
			case outcome.Pending:
				return pending{Status: "running", Next: s.Name + notStarted}, nil
			}
			return errandStarted{true, outcome.Action.(action.Errand).Object, eye.Detector.Name(), "not finished: call wait"}, nil
		}}
}

func checkLength(argument string, given *geo.Meters, least, most geo.Meters) error {
	if given != nil && (*given < least || *given > most) {
		return fault.New(fault.BadArguments, fmt.Sprintf("give %g to %g, or leave it out", least, most), "%s is %g", argument, *given)
	}
	return nil
}

func orZero(given *geo.Meters) geo.Meters {
	if given == nil {
		return 0
	}
	return *given
}

type searchArgs struct {
	Label  string         `json:"label" max:"60" jsonschema:"what to find, such as car"`
	Radius *geo.Meters    `json:"radius_m,omitempty" jsonschema:"of the area, 5 to 300; default 40"`
	East   *geo.Meters    `json:"east_m,omitempty" jsonschema:"the area's centre, from the launch point; default where the vehicle is"`
	North  *geo.Meters    `json:"north_m,omitempty"`
	Height *geo.AboveHome `json:"relative_altitude_m,omitempty" jsonschema:"default the present height, and at least 6; small things need 15 or less"`
}

func (a searchArgs) check() error {
	if (a.East == nil) != (a.North == nil) {
		return fault.New(fault.BadArguments, "give both, or neither to search round the vehicle", "only one of east_m and north_m was given")
	}
	return cmp.Or(checkLabel("label", a.Label), checkLength("radius_m", a.Radius, seek.SmallestSearch, seek.WidestSearch))
}

var searchForObject = errand(spec{Name: "search_for_object", Keywords: "find locate look for hunt scan spot person car bench hydrant thing target",
	Description: "Look all round, and then fly over an area, until the camera finds a thing with this label. It stops where it sees it. " +
		`wait then gives done with the object's id, or failed with "not found" and the area covered.`},
	func(_ context.Context, v gate.View, eye *perception.Eye, a searchArgs) (string, gate.Steer, error) {
		q := seek.Search{Label: world.Label(a.Label), Radius: orZero(a.Radius), Height: a.Height}
		if a.East != nil {
			q.Centre = new(v.Snapshot().Home.Value.At.Offset(*a.East, *a.North))
		}
		steer, err := q.Plan(v, eye)
		return q.Label, steer, err
	})

type objectArgs struct {
	Object string `json:"object" max:"80" jsonschema:"an id such as car-1, or a label for the nearest such thing; it must have been seen, or be in view"`
}

const looksAgain = " It looks again first at one that is stale or uncertain, and fails if that stays so."

type approachArgs struct {
	objectArgs
	Distance *geo.Meters    `json:"distance_m,omitempty" jsonschema:"over the ground from its near side; default 3, or for a person, the operator's distance"`
	Height   *geo.AboveHome `json:"relative_altitude_m,omitempty" jsonschema:"default the present height"`
}

func (a approachArgs) check() error {
	return cmp.Or(checkLabel("object", a.Object), checkLength("distance_m", a.Distance, 0.5, widestStandOff))
}

var approachObject = errand(spec{Name: "approach_object", Keywords: "go fly navigate to near towards next beside inspect stand off detected car person bench",
	Description: "Fly to a detected object, stop short of it and face it." + looksAgain},
	func(ctx context.Context, v gate.View, eye *perception.Eye, a approachArgs) (string, gate.Steer, error) {
		return seek.Visit(ctx, v, eye, a.Object, seek.Approach{Distance: orZero(a.Distance), Height: a.Height})
	})

type hoverArgs struct {
	objectArgs
	Over   *geo.Meters    `json:"height_m,omitempty" jsonschema:"above its top, 1.5 or more; default the present height, and at least 3"`
	Height *geo.AboveHome `json:"relative_altitude_m,omitempty" jsonschema:"in place of height_m: above the launch point"`
}

func (a hoverArgs) check() error {
	if a.Over != nil && a.Height != nil {
		return fault.New(fault.BadArguments, "give one of them", "height_m and relative_altitude_m were both given")
	}
	return cmp.Or(checkLabel("object", a.Object), checkLength("height_m", a.Over, seek.LeastHover, widestStandOff))
}

var hoverOverObject = errand(spec{Name: "hover_over_object", Keywords: "above overhead on top of detected car bench",
	Description: "Fly to a detected object and hover straight above it. Above a person it is refused, unless the operator's distance from people is 0." + looksAgain},
	func(ctx context.Context, v gate.View, eye *perception.Eye, a hoverArgs) (string, gate.Steer, error) {
		return seek.Visit(ctx, v, eye, a.Object, seek.Hover{Over: orZero(a.Over), Height: a.Height})
	})

type circleArgs struct {
	objectArgs
	Radius *geo.Meters    `json:"radius_m,omitempty" jsonschema:"3 or more; default 8"`
	Height *geo.AboveHome `json:"relative_altitude_m,omitempty" jsonschema:"default the present height"`
}

func (a circleArgs) check() error {
	return cmp.Or(checkLabel("object", a.Object), checkLength("radius_m", a.Radius, seek.LeastRadius, widestStandOff))
}

var circleObject = errand(spec{Name: "circle_object", Keywords: "all sides detected car person bench",
	Description: "Fly once round a detected object, with the camera on it." + looksAgain},
	func(ctx context.Context, v gate.View, eye *perception.Eye, a circleArgs) (string, gate.Steer, error) {
		return seek.Visit(ctx, v, eye, a.Object, seek.Circle{Radius: orZero(a.Radius), Height: a.Height})
	})
