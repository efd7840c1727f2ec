package gate

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var (
	_ = sends(func(x *session, ctx context.Context, _ action.Park, _ *state.Snapshot) error {
		return x.driver.Park(ctx, x)
	})
	_ = sends((*session).handOver)
	_ = sends((*session).setHome)
	_ = prepares((*job).learnHomeFence)
	_ = sends(func(x *session, ctx context.Context, a action.Transition, _ *state.Snapshot) (err error) {
		x.outcome.Value, err = autopilot.Transition(ctx, x, a.FixedWing)
		return err
	})
)

// IsVTOL reports whether the vehicle has transitions.
func IsVTOL(s *state.Snapshot) bool { return autopilot.IsVTOL(s.Identity) }

// parameterReader reads the parameters that a verdict depends on.
func (j *job) parameterReader(ctx context.Context) autopilot.ReadParameter {
	return func(name string) (float64, error) {
		p, err := View{j.gate, j.craft}.Parameter(ctx, name)
		return p.Value, err
	}
}

// handOver gives the aircraft up even when the change may have been lost: mavgate must not fight a pilot who has it.
func (x *session) handOver(ctx context.Context, a action.HandOver, _ *state.Snapshot) error {
	defer x.Suspend()()
	x.craft.endStreams(action.Hold{}, nil)
	err := x.driver.(autopilot.Configurer).HandOver(ctx, x, a.Mode)
	if err == nil || fault.From(err).OutcomeUnknown || fault.Is(err, fault.NoEffect) {
		x.GiveUp("it was handed to the pilot, in " + string(a.Mode))
	}
	return err
}

func (j *job) learnHomeFence(ctx context.Context, a action.SetHome) (err error) {
	if driver, ok := j.craft.Reader().(autopilot.Configurer); ok {
		a.MovesFence, err = driver.FencesHome(j.parameterReader(ctx))
		j.Action = a
	}
	return err
}

// setHome keeps the height that the ceiling and the floor count from. That is PX4's steadied home, while its own still jumps.
func (x *session) setHome(ctx context.Context, a action.SetHome, s *state.Snapshot) error {
	const rounding geo.Meters = 0.05
	home := state.Place{At: *a.At, AMSL: s.Home.Value.AMSL}
	if steadied := s.Position.Value.HomeAMSL(); geo.Abs(steadied.Over(home.AMSL)) > rounding {
		home.AMSL = steadied
	}
	return autopilot.SetHome(ctx, x, home)
}
