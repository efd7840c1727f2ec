package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

// longestReturn is the flight time that an outside simulator has to come down between two trials.
const longestReturn = 10 * time.Minute

// site is what a look at an outside link shows.
type site struct {
	firmware sim.Firmware
	pad      geo.LatLon
	// tells is set when the vehicle reports the simulator's own state.
	tells bool
}

// survey looks at an outside link, read-only, and refuses one that may lead to a real aircraft.
func survey(ctx context.Context, s config.Settings, vouched bool, scratch string) (at site, err error) {
	defer os.RemoveAll(scratch)
	s.Limits.ReadOnly = true
	f, err := openField(s, scratch)
	if err != nil {
		return at, err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	if _, err := f.until(ctx, longestBoot, (*state.Snapshot).Connected); err != nil {
		return at, fmt.Errorf("%w; start the simulator, and check --url", err)
	}
	now := f.view.Snapshot()
	if now.Link.Replay {
		return at, errors.New("the link is a recording, which cannot be flown; give the URL of a simulator")
	}
	if at.firmware, err = sim.ParseFirmware(now.Identity.Firmware); err != nil || !now.Identity.Supported {
		return at, errors.New("the vehicle is not an ArduCopter or a PX4 multicopter; start one of those")
	}
	if at.tells, err = f.isSimulator(ctx); err != nil {
		return at, err
	} else if !at.tells && !vouched {
		return at, errors.New("nothing shows that this link leads to a simulator: it sends no SIM_STATE or HIL_STATE_QUATERNION. " +
			"The bench arms and flies with nobody's leave, so no command was sent; if you know that it is a simulator, add --is-simulator")
	}
	placed, err := f.until(ctx, longestBoot, func(s *state.Snapshot) bool {
		p, ok := s.Pose()
		at.pad = p.At
		if s.Flying() && s.Home.Known() {
			at.pad = s.Home.Value.At // where the bench will bring it first
		}
		return ok
	})
	if err == nil && !placed {
		err = errors.New("the vehicle has no position; give its simulator a GPS")
	}
	return at, err
}

// isSimulator asks for a while, since a firmware that has just started does not answer.
func (f *field) isSimulator(ctx context.Context) (bool, error) {
	const tries, pause = 8, 2 * time.Second
	for range tries {
		_ = f.view.Ask(ctx, mav.MAV_COMP_ID_AUTOPILOT1, mav.MsgSimState, mav.MsgHilStateQuaternion) // a crowded link is asked again
		if tells, err := f.until(ctx, pause, func(*state.Snapshot) bool { return f.told() != nil }); tells || err != nil {
			return tells, err
		}
	}
	return false, nil
}

func (f *field) told() *gate.Heard {
	if heard := f.view.Latest(mav.MAV_COMP_ID_AUTOPILOT1, mav.MsgSimState, mav.MsgHilStateQuaternion); len(heard) > 0 {
		return &heard[0]
	}
	return nil
}

// outside joins an outside simulator for a trial, with the aircraft on the ground.
func outside(ctx context.Context, s config.Settings, vouched bool, j job, dir string) (*field, error) {
	at, err := survey(ctx, s, vouched, dir+"-survey")
	if err != nil {
		return nil, err
	}
	if at.firmware != j.task.Firmware {
		return nil, fmt.Errorf("the link now leads to %s, and the run began with %s", at.firmware, j.task.Firmware)
	}
	// A SITL's charge means nothing: ArduCopter's counts down to none in seven minutes, and flies on.
	s.Limits.MinBattery, s.Limits.ReturnBattery, s.Limits.LandBattery = 0, 0, 0
	if s, err = arrange(s, j.task, at.pad, false); err != nil {
		return nil, err
	}
	f, err := openField(s, dir)
	if err != nil {
		return nil, err
	}
	if err = f.ground(ctx); err == nil {
		err = f.follow(ctx, at.tells)
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// ground brings down what a pilot, or a run that was killed, left flying.
func (f *field) ground(ctx context.Context) error {
	known := func(s *state.Snapshot) bool {
		_, posed := s.Pose()
		return posed && (s.Flying() && s.Home.Known() || s.OnGround())
	}
	if _, err := f.until(ctx, longestBoot, known); err != nil {
		return err
	}
	g := f.stack.Gate()
	if s := f.view.Snapshot(); s.Flying() {
		if _, err := g.Stop(ctx, "", action.Return{}); err != nil {
			return err
		}
	}
	if down, err := f.until(ctx, longestReturn, (*state.Snapshot).Disarmed); err != nil || !down {
		return errors.Join(err, errors.New("the simulator did not land and disarm; restart it"))
	}
	return g.Release("")
}

// follow records the aircraft from the simulator's own messages if it tells, and else from telemetry.
func (f *field) follow(ctx context.Context, tells bool) error {
	if f.truth = report.FromTelemetry; tells {
		f.truth = report.FromMessages
		rate := suite.Step{Tool: "set_stream_rate", Arguments: suite.Object{"stream": "ground_truth", "rate_hz": 10, "duration_s": 3600}}
		if err := f.script(crew).play(ctx, []suite.Step{rate}); err != nil {
			return err
		}
	}
	var pad pose
	ok, err := f.until(ctx, longestBoot, func(s *state.Snapshot) (ok bool) {
		pad, ok = f.poseIn(s)
		return ok
	})
	if err != nil || !ok {
		return errors.Join(err, errors.New("the vehicle reports no position"))
	}
	f.pad = pad.At
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	f.closers = append(f.closers, func() { stop(); <-stopped })
	go func() {
		defer close(stopped)
		next := time.Duration(0)
		for ctx.Err() == nil {
			_, _ = f.until(ctx, longestBoot, func(s *state.Snapshot) bool { // the trial notices a silent vehicle by itself
				if p, ok := f.poseIn(s); ok && s.Clock >= next {
					next = s.Clock + sampleEvery*9/10
					f.add(s.Clock, suite.Sample{Point: suite.PointAt(pad.At, p.At), Height: float64(p.AMSL.Over(pad.AMSL)),
						Heading: float64(p.heading), Speed: p.speed, Armed: s.Heartbeat.Value.Armed, InAir: s.Landed.Value != state.OnGround})
				}
				return false
			})
		}
	}()
	return f.pass(ctx, 3*sampleEvery)
}

type pose struct {
	state.Place
	heading geo.Degrees
	speed   float64
}

func (f *field) poseIn(s *state.Snapshot) (pose, bool) {
	if f.truth == report.FromTelemetry {
		p, ok := s.Fix()
		return pose{p.Place, s.Attitude.Value.Yaw, float64(p.GroundSpeed())}, ok
	}
	heard := f.told()
	if heard == nil || s.Now.Sub(heard.At) > state.StaleAfter {
		return pose{}, false
	}
	if heard.MsgID == mav.MsgSimState {
		m := mavlink.Decode[mav.SimState](heard.Frame)
		return poseOf(m.LatInt, m.LonInt, float64(m.Alt), [4]float32{m.Q1, m.Q2, m.Q3, m.Q4}, math.Hypot(float64(m.Vn), float64(m.Ve)))
	}
	m := mavlink.Decode[mav.HilStateQuaternion](heard.Frame)
	return poseOf(m.Lat, m.Lon, float64(m.Alt)/1000, m.AttitudeQuaternion, math.Hypot(float64(m.Vx), float64(m.Vy))/100)
}

func poseOf(lat, lon int32, amsl float64, q [4]float32, speed float64) (pose, bool) {
	w, x, y, z := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	heading := geo.FromRadians(math.Atan2(2*(w*z+x*y), 1-2*(y*y+z*z)))
	p := pose{state.Place{At: geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)}, AMSL: geo.AMSL(amsl)}, heading, speed}
	return p, (lat != 0 || lon != 0) && geo.Finite(amsl+speed+float64(heading))
}

// tidy leaves an outside simulator as the next trial needs it. What fails here, that trial tries again or reports.
func (f *field) tidy(ctx context.Context, flight *suite.Flight) {
	if f.ground(ctx) != nil {
		return
	}
	for name, values := range flight.Parameters {
		if len(values) > 0 && values[0] != values[len(values)-1] {
			write := suite.Object{"name": name, "value": values[0]}
			again := suite.Object{"name": name, "value": values[0], "confirmation_token": "$first.confirmation_token"}
			_ = f.script(crew).play(ctx, []suite.Step{{Tool: "set_parameter", Arguments: write, As: "first", MayFail: true}, {Tool: "set_parameter", Arguments: again}})
		}
	}
}
