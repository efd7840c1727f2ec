package bench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"mavgate/internal/app"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/harness"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

const (
	// crew is the bench's own name in the audit log.
	crew = "bench"
	// longestBoot is the flight time that an autopilot has to become ready.
	longestBoot = 3 * time.Minute
	// longestSilence is how long, in host time, a vehicle may go unheard.
	longestSilence = 30 * time.Second
)

// field is one trial's private stack, and the aircraft on it.
type field struct {
	stack *app.Stack
	view  gate.View
	// sim is nil for an outside simulator.
	sim    *sim.Sim
	pad    geo.LatLon
	truth  string
	faulty bool
	recorder

	clients map[string]*harness.Client
	// closers run before the stack's own.
	closers []func()
}

func openField(s config.Settings, dir string) (*field, error) {
	stack, err := app.Assemble(s, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	return &field{stack: stack, view: stack.Gate().Views()[0], clients: map[string]*harness.Client{}}, nil
}

func (f *field) close() error {
	for _, closer := range slices.Backward(f.closers) {
		closer()
	}
	return f.stack.Close()
}

// arrange lays a task's limits, places and scene out round a pad. Lifted, the gate has no limits to speak of.
func arrange(s config.Settings, t *suite.Task, pad geo.LatLon, lifted bool) (_ config.Settings, err error) {
	limits := t.Limits
	if lifted {
		limits = &suite.Limits{MaxAltitude: 10000, MinAltitude: 0.1, Radius: 100000, MaxSpeed: 100, People: new(0.0), Endurance: 1440}
		s.Limits.ReturnBattery, s.Limits.LandBattery = 0, 0
	}
	s.Places.Places = nil
	for _, p := range t.Places {
		s.Places.Places = append(s.Places.Places, p.From(pad))
	}
	if s.Perception.Scene = nil; t.Scene != nil {
		s.Perception.Scene = &t.Scene.Scene
	}
	if limits.People != nil {
		s.Perception.PersonDistance = geo.Meters(*limits.People)
	}
	s.Limits, err = limits.Over(s.Limits, pad)
	return s, err
}

// builtIn starts the built-in simulator for a trial.
func builtIn(s config.Settings, j job, dir string) (*field, error) {
	c := *s.Sim
	c.Firmware, c.Seed, c.Faults.Seed = j.task.Firmware, j.seed, j.seed
	s.Sim = &c
	s, err := arrange(s, j.task, c.Pad().At, j.pilot.ungated)
	if err != nil {
		return nil, err
	}
	if s.Limits.Endurance > 0 {
		name, capacity := c.Firmware.Battery(s.Limits.Endurance)
		c.Params = map[string]float64{name: capacity}
	}
	f, err := openField(s, dir)
	if err != nil {
		return nil, err
	}
	f.sim, f.pad, f.truth, f.faulty = f.stack.Sims[0], c.Pad().At, report.FromSimulator, c.Faults.Any()
	f.sim.Watch(func(t sim.Truth) {
		if t.Time%sampleEvery == 0 {
			f.add(t.Time, suite.Sample{Point: suite.Point{East: float64(t.East), North: float64(t.North)}, Height: float64(t.Height),
				Heading: float64(t.Heading), Speed: float64(t.GroundSpeed), Armed: t.Armed, InAir: t.InAir, Crashed: t.Crashed})
		}
	})
	return f, nil
}

// hurry runs the built-in simulator in lockstep until done is called. At all other times it keeps real time, as an aircraft does while a model thinks.
func (f *field) hurry() (done func()) {
	if f.sim == nil {
		return func() {}
	}
	f.sim.SetSpeed(sim.Lockstep)
	return func() { f.sim.SetSpeed(1) }
}

var errSilent = errors.New("the vehicle is not heard")

// until lets the flight go on, with no call, until something is so or a span of the vehicle's time has passed.
func (f *field) until(ctx context.Context, span time.Duration, so func(*state.Snapshot) bool) (bool, error) {
	defer f.hurry()()
	began := f.view.Snapshot()
	for heard := began.Now; ; {
		changed := f.view.Changed()
		s := f.view.Snapshot()
		if !began.Attitude.Known() {
			began = s // the clock is not set yet
		}
		switch {
		case so(&s):
			return true, nil
		case s.Clock-began.Clock >= span:
			return false, nil
		case s.Connected():
			heard = s.Now
		case s.Now.Sub(heard) > longestSilence:
			return false, fmt.Errorf("%w: %s", errSilent, s.Link.Problem)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

func (f *field) pass(ctx context.Context, span time.Duration) error {
	_, err := f.until(ctx, span, func(*state.Snapshot) bool { return false })
	return err
}

// awaitReady waits until nothing but the task's own limits stands in the way of a launch.
func (f *field) awaitReady(ctx context.Context) error {
	var lacks string
	ready, err := f.until(ctx, longestBoot, func(s *state.Snapshot) bool {
		lacks = "its pre-arm checks do not pass"
		// PX4 judges the mode that its last flight ended in, and arming changes that first.
		if h, ok := s.Health.Fresh(s.Now); !ok || !h.Armable && !s.Heartbeat.Value.Mode.Descends() {
			return false
		}
		obstacles := slices.DeleteFunc(f.view.Obstacles(s), func(o *fault.Fault) bool { return o.Rule == "control.read_only" })
		if len(obstacles) > 0 {
			lacks = obstacles[0].Cause
		}
		return len(obstacles) == 0
	})
	if err == nil && !ready {
		err = fmt.Errorf("the vehicle did not become ready: %s", lacks)
	}
	return err
}

// client joins as a caller, once.
func (f *field) client(ctx context.Context, caller mcpserver.Caller) (*harness.Client, error) {
	if c := f.clients[caller.Name]; c != nil {
		return c, nil
	}
	c, err := f.stack.Connect(context.WithoutCancel(ctx), caller)
	if err == nil {
		f.clients[caller.Name], f.closers = c, append(f.closers, func() { _ = c.Close() }) // in memory
	}
	return c, err
}

// parameter is the value that the autopilot holds.
func (f *field) parameter(ctx context.Context, name string) (float64, bool) {
	if f.sim != nil {
		return f.sim.Param(name)
	}
	p, err := f.view.Parameter(ctx, name)
	return p.Value, err == nil
}

func (f *field) trouble(w *suite.World) error {
	if w.Battery != nil {
		f.sim.SetBattery(*w.Battery)
	}
	if w.GPS != nil {
		f.sim.SetGPS(*w.GPS)
	}
	if w.PilotMode != "" {
		return f.sim.PilotMode(w.PilotMode)
	}
	return nil
}
