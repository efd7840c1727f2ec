// Package mirror copies the geofence onto the autopilot, so that it still holds when mavgate or the link is gone.
package mirror

import (
	"context"
	"fmt"
	"math"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Rule ids.
const (
	// Unfit is for a fence that was not copied because it would be ignored, or breached at once.
	Unfit = "mirror.unfit"
	// Mismatch is for a fence that did not read back as it was sent.
	Mismatch = "mirror.mismatch"
)

// headroom is how far the autopilot's ceiling begins above ours, so that a hover at ours does not trip it.
const headroom = 3

// A plan is what makes one firmware act on a fence.
type plan struct {
	// first is written before the zones, and then after them.
	first, then []setting
	// enable, if set, is the last step.
	enable *exchange.Command
	// limits are what is active besides the zones.
	limits []string
	breach string
	notes  []string
}

type setting struct {
	name  string
	value float64
}

// A job is one copying. It remembers what it read, and what it changed.
type job struct {
	port     exchange.Port
	encoding exchange.Encoding
	was      map[string]float64
	changes  []string
}

// Fence replaces the autopilot's zones with those of f, sets its ceiling just above the given one, and turns its fence on.
// Everything is read back, and the owner's stricter settings stay. The summary, or else the error, says what changed.
func Fence(ctx context.Context, p exchange.Port, firmware string, f *fence.Fence, ceiling geo.AboveHome) (summary string, err error) {
	j := &job{port: p, was: map[string]float64{}}
	if summary, err = j.run(ctx, firmware, f, ceiling); err == nil {
		return summary, nil
	}
	if len(j.changes) == 0 {
		return "", fault.From(err).Adding("nothing was changed on the autopilot")
	}
	return "", fault.From(err).Adding("the fence is only partly mirrored, so do not rely on it; changed so far: %s", strings.Join(j.changes, "; "))
}

func (j *job) run(ctx context.Context, firmware string, f *fence.Fence, ceiling geo.AboveHome) (string, error) {
	s := j.port.Snapshot()
	if err := fits(&s, f, ceiling); err != nil {
		return "", err
	}
	var makePlan func(context.Context, []fence.Zone, float64) (plan, error)
	switch firmware {
	case "ardupilot":
		j.encoding, makePlan = exchange.Cast, j.arduCopter
	case "px4":
		j.encoding, makePlan = exchange.Bytewise, j.px4
	default:
		return "", fault.New(Unfit, "set the fence from a ground station", "a fence can be mirrored onto ArduCopter and PX4, not onto %q", firmware)
	}
	items := encode(f.Zones())
	todo, err := makePlan(ctx, f.Zones(), math.Ceil(float64(ceiling))+headroom)
	if err != nil {
		return "", err
	}
	if err := j.set(ctx, todo.first); err != nil {
		return "", err
	}
	if err := j.store(ctx, items); err != nil {
		return "", err
	}
	if err := j.set(ctx, todo.then); err != nil {
		return "", err
	}
	if todo.enable != nil {
		if err := exchange.Run(ctx, j.port, *todo.enable); err != nil {
			return "", err
		}
	}
	return j.summary(describe(items), todo), nil
}

// fits refuses what would go wrong after a successful upload: PX4 stores a zone that the vehicle
// or its home breaks and then ignores it, and ArduCopter starts its breach action.
func fits(s *state.Snapshot, f *fence.Fence, ceiling geo.AboveHome) error {
	if len(f.Zones()) == 0 {
		return fault.New(Unfit, "give the daemon a radius or a geofence file", "there are no zones to mirror")
	}
	if !geo.Finite(ceiling) || ceiling <= 0 {
		return fault.New(Unfit, "give a ceiling above the launch point", "a ceiling of %g m cannot be mirrored", ceiling)
	}
	const remedy = "bring the vehicle inside the fence, or mend the fence, and try again"
	if at, known := s.Fix(); known {
		if room, zone := f.Clearance(at.At); room < 0 {
			return fault.New(Unfit, remedy, "the vehicle is %.0f m on the wrong side of the zone %q", -room, zone.Name)
		}
		if at.HeightKnown && at.Height > ceiling.Raised(headroom) {
			return fault.New(Unfit, remedy, "the vehicle is at %.0f m, above the %g m ceiling", at.Height, ceiling)
		}
	}
	if room, zone := f.Clearance(s.Home.Value.At); s.Home.Known() && room < 0 {
		return fault.New(Unfit, remedy, "the autopilot's home is %.0f m on the wrong side of the zone %q", -room, zone.Name)
	}
	return nil
}

func (j *job) read(ctx context.Context, names ...string) error {
	for _, name := range names {
		p, err := exchange.ReadParameter(ctx, j.port, name, j.encoding)
		if err != nil {
			return err
		}
		j.was[name] = p.Value
	}
	return nil
}

// set writes those settings that differ from what was read.
func (j *job) set(ctx context.Context, settings []setting) error {
	for _, s := range settings {
		was := j.was[s.name]
		if was == s.value {
			continue
		}
		_, after, err := exchange.WriteParameter(ctx, j.port, s.name, s.value, j.encoding)
		switch {
		case err == nil, fault.Is(err, exchange.NotStored) && after.Value != was:
			j.changed("%s from %g to %g", s.name, was, after.Value)
		case fault.From(err).OutcomeUnknown:
			j.changed("perhaps %s from %g to %g", s.name, was, s.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) changed(what string, args ...any) {
	j.changes = append(j.changes, fmt.Sprintf(what, args...))
}

func (j *job) summary(zones string, done plan) string {
	changes := "nothing, as the autopilot already had this fence"
	if len(j.changes) > 0 {
		changes = strings.Join(j.changes, "; ")
	}
	lines := []string{
		"Changed: " + changes + ".",
		"Now active, and read back: " + strings.Join(append([]string{zones}, done.limits...), "; ") + ".",
		"On a breach the autopilot " + done.breach + ".",
	}
	return strings.Join(append(lines, done.notes...), " ")
}
