package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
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
