// Package seek flies by what the camera sees: a search, and the ways of coming to an object. It only asks the gate for legs.
package seek

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/world"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// lookEvery is the vehicle's time between two looks along a leg.
	lookEvery = time.Second
	// headroom is how far above a known object, and elbowRoom how far beside it, the vehicle stays.
	headroom, elbowRoom geo.Meters = 1.5, 1.5
	// near is a distance that is not worth a leg.
	near geo.Meters = 0.3
	// lookout is the least height from which a camera sees enough of the ground.
	lookout geo.AboveHome = 6
)

// pilot flies one errand.
type pilot struct {
	*gate.Errand
	eye   *perception.Eye
	label string
	// station and heading are where the latest leg left the vehicle. Turning there keeps the estimate's noise from adding up.
	station state.Point
	heading geo.Degrees
	// camera and lookedAt are those of the latest look, and looked is told of each.
	camera   *project.Camera
	lookedAt time.Duration
	looked   func(*project.Camera)
	// pitch is what the gimbal was last asked for.
	pitch *geo.Degrees
}

// board takes a first look from where the vehicle has stopped.
func board(ctx context.Context, e *gate.Errand, eye *perception.Eye, label string) (*pilot, error) {
	p := &pilot{Errand: e, eye: eye, label: label}
	p.settle()
	return p, p.look(ctx)
}

func (p *pilot) settle() {
	s := p.Snapshot()
	p.station, p.heading = whereIs(&s, p.Limits()), s.Attitude.Value.Yaw
}

// whereIs is the vehicle's place, at a height that may be asked for.
func whereIs(s *state.Snapshot, l safety.Limits) state.Point {
	return state.Point{LatLon: s.Position.Value.At, Height: min(max(s.Position.Value.Height, l.MinAltitude), l.MaxAltitude)}
}

func (p *pilot) clock() time.Duration { return p.Snapshot().Clock }

// look tries again after a dropped frame or a lost report.
func (p *pilot) look(ctx context.Context) error {
	const tries = 3
	for try := 1; ; try++ {
		seen, err := p.eye.Look(ctx, []string{p.label})
		if err == nil {
			err = seen.Unplaced
		}
		if err == nil {
			if p.camera, p.lookedAt = seen.Camera, seen.Clock; p.looked != nil {
				p.looked(p.camera)
			}
			return nil
		}
		if try == tries {
			return err
		}
		due := p.clock() + lookEvery
		if err := p.Await(ctx, func(s *state.Snapshot) bool { return s.Clock >= due || !s.Connected() }); err != nil {
			return err
		}
	}
}

// tilt points the gimbal ahead and down, if there is one. Where somebody else has it, the camera is used as it is.
func (p *pilot) tilt(ctx context.Context, pitch geo.Degrees) {
	const same geo.Degrees = 5
	if !p.eye.Mount.Gimbal || p.pitch != nil && geo.Abs(*p.pitch-pitch) < same {
		return
	}
	p.pitch = &pitch
	_ = p.Do(ctx, action.PointGimbal{Pitch: max(pitch-p.eye.Mount.Pitch, -90)}) // each look measures where it points
}

// reach is how far over the ground a look from a height counts: to where a hydrant is a few of a detector's pixels wide.
func (p *pilot) reach(height geo.AboveHome) geo.Meters {
	const atRightAngle, furthest = 25, 60 // metres, for a field of view of 90° and for any
	wide, _ := p.camera.Field()
	slant, h := geo.Meters(min(atRightAngle/math.Tan(wide.Radians()/2), furthest)), geo.Meters(height)
	return max(sqrt(slant*slant-h*h), h, slant/2)
}

// tiltToScan has the top of the picture a little beyond the reach.
func (p *pilot) tiltToScan(ctx context.Context, height geo.AboveHome) {
	_, tall := p.camera.Field()
	p.tilt(ctx, max(-depression(geo.Meters(height), p.reach(height))-tall/4, -90))
}

// leg sets off.
func (p *pilot) leg(ctx context.Context, to state.Point, heading geo.Degrees, speed geo.Speed) error {
	err := p.Do(ctx, action.Goto{To: to, Heading: &heading, Speed: speed})
	if err == nil {
		p.station, p.heading = to, heading
	}
	return err
}

// pivot turns and changes height in place, and looks.
func (p *pilot) pivot(ctx context.Context, height geo.AboveHome, heading geo.Degrees) error {
	const facing geo.Degrees = 3
	s := p.Snapshot()
	var turn action.Action = action.Goto{To: state.Point{LatLon: p.station.LatLon, Height: height}, Heading: &heading}
	if s.Order.Goal == nil {
		// With no goal to keep, the gate takes the place from the very report that it judges, so that no rule sees a step.
		turn = action.Turn{Heading: heading}
	}
	if geo.Abs((heading-p.heading).Wrap180()) > facing || geo.Abs(height.Over(p.station.Height)) > near {
		if err := p.Do(ctx, turn); err != nil {
			return err
		}
		if err := p.Arrive(ctx); err != nil {
			return err
		}
		if goal := p.Snapshot().Order.Goal; goal != nil {
			p.station, p.heading = *goal, heading
		}
		if s.Order.Goal == nil && geo.Abs(height.Over(p.station.Height)) > near {
			return p.pivot(ctx, height, heading)
		}
	}
	return p.look(ctx)
}

// face turns the camera on an object, and looks.
func (p *pilot) face(ctx context.Context, o *world.Object) error {
	const overhead geo.Meters = 1.5
	heading := p.heading
	if p.station.Distance(o.LatLon) > overhead {
		heading = p.station.Bearing(o.LatLon) - p.eye.Mount.Yaw
	}
	p.tilt(ctx, min(-project.Slant(p.station, o.Point), 0))
	return p.pivot(ctx, p.station.Height, heading)
}

// travel flies to a point with the camera ahead, round the fence and people and over known objects. It stops early once enough says so.
func (p *pilot) travel(ctx context.Context, to state.Point, enough func() bool) (arrived bool, err error) {
	const (
		mostLegs             = 24
		ahead    geo.Degrees = 25
		aside    geo.Meters  = 2 // a step this short is taken without turning
	)
	for range mostLegs {
		if enough() {
			return false, nil
		}
		if p.station.Distance(to.LatLon) <= near {
			return true, p.pivot(ctx, to.Height, p.heading)
		}
		s := p.Snapshot()
		if f := safety.CheckDestination(to, &s, p.Limits()); f != nil {
			return false, f
		}
		next := state.Point{LatLon: safety.WayRound(p.station.LatLon, to.LatLon, &s, p.Limits())[0]}
		next.Height = max(p.station.Height, to.Height, clearing(p.eye.World(), p.station.LatLon, next.LatLon))
		heading := p.heading
		if p.station.Distance(next.LatLon) > aside {
			heading = p.station.Bearing(next.LatLon)
			p.tiltToScan(ctx, next.Height)
		}
		if geo.Abs((heading-p.heading).Wrap180()) > ahead || next.Height.Over(p.station.Height) > 2*near {
			err = p.pivot(ctx, next.Height, heading)
		} else if err = p.leg(ctx, next, heading, 0); err == nil {
			err = p.keepWatch(ctx, enough, func(*state.Snapshot) bool { return false })
		}
		if err != nil {
			return false, err
		}
	}
	return false, fault.New("way.blocked", "choose another place", "no way there was found in %d legs", mostLegs)
}

// keepWatch looks along the leg under way, until it ends or is passed. It stops the vehicle once enough says so, or something is in the way.
func (p *pilot) keepWatch(ctx context.Context, enough func() bool, passed func(*state.Snapshot) bool) error {
	for due := p.clock() + lookEvery; ; due = p.clock() + lookEvery {
		var moving bool
		var failed error
		err := p.Await(ctx, func(s *state.Snapshot) bool {
			moving, failed = p.Moving()
			moving = moving && !passed(s)
			return !moving || p.eye.Quick && s.Clock >= due
		})
		if err != nil || failed != nil || !moving {
			return cmp.Or(err, failed)
		}
		if err := p.look(ctx); err != nil {
			return err
		}
		s := p.Snapshot()
		here := s.Position.Value.At
		blocked := here.Distance(p.station.LatLon) > 1 && safety.PersonOnLeg(here, p.station.LatLon, &s) ||
			clearing(p.eye.World(), here, p.station.LatLon).Over(p.station.Height) > 2*near
		if moving, _ = p.Moving(); moving && (blocked || enough()) {
			defer p.settle()
			return p.Stop(ctx)
		}
	}
}

// clearing is the least height at which a leg passes over every known object.
func clearing(w *world.World, from, to geo.LatLon) (height geo.AboveHome) {
	for i := range w.Objects {
		if o := &w.Objects[i]; o.Status(o.Last) != world.Gone && o.DistanceToLeg(from, to) < o.Radius+elbowRoom {
			height = max(height, o.Top.Raised(headroom))
		}
	}
	return height
}

// where words an object's place.
func where(o *world.Object, s *state.Snapshot) string {
	east, north := s.Home.Value.At.To(o.LatLon)
	by := "by depth"
	if !o.Measured {
		by = "with no depth, by where its ray meets level ground"
	}
	return fmt.Sprintf("%s at east_m %.1f, north_m %.1f (within %.1f m, %s; confidence %.2f)", o.ID, east, north, o.Error, by, o.Confidence)
}

// seenBy goes at the end of every result.
func (p *pilot) seenBy() string { return "detector: " + p.eye.Detector.Name() }

func depression(down, across geo.Meters) geo.Degrees {
	return geo.FromRadians(math.Atan2(float64(down), float64(across)))
}

func sqrt(square geo.Meters) geo.Meters { return geo.Meters(math.Sqrt(float64(max(square, 0)))) }
