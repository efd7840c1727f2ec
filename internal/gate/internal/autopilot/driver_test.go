package autopilot_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange/exchangetest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Mode numbers as the firmwares document them.
const (
	stabilize, auto, guided, rtl, land, brake              = 0, 3, 4, 6, 9, 17
	px4Takeoff, px4Hold, px4Mission, px4Return, px4Landing = 0x02040000, 0x03040000, 0x04040000, 0x05040000, 0x06040000
)

var (
	copter, px4 = driver(mav.MAV_AUTOPILOT_ARDUPILOTMEGA), driver(mav.MAV_AUTOPILOT_PX4)
	leg         = autopilot.Leg{Point: state.Point{LatLon: geo.LatLon{Lat: 47.3981013, Lon: -8.5459921}, Height: 20}, AMSL: 508, Heading: 270, Speed: 4}
)

func driver(firmware uint8) autopilot.Driver {
	r, _ := autopilot.Choose(mav.Heartbeat{Autopilot: firmware, Type: mav.MAV_TYPE_QUADROTOR})
	return r.(autopilot.Driver)
}

// reaction is what the vehicle does with a command. The zero reaction accepts it and does nothing.
type reaction struct {
	result uint8
	says   string
	does   func(*state.Snapshot)
}

type reactions = map[uint16]reaction

func enters(mode uint32) reaction {
	return reaction{does: func(s *state.Snapshot) { s.Heartbeat.Value.Mode.Number = mode }}
}

func arms(armed bool) reaction {
	return reaction{does: func(s *state.Snapshot) { s.Heartbeat.Value.Armed = armed }}
}

func aims(mode uint32, at state.Place) reaction {
	return reaction{does: func(s *state.Snapshot) { s.Heartbeat.Value.Mode.Number, s.Target = mode, state.Read(at, s.Now) }}
}

// port writes down each command, leaving out repeats and requests for telemetry.
type port struct {
	*exchangetest.Port
	commands []string
	expected []uint32
}

func (p *port) Expect(modes ...uint32) func() {
	before := p.expected
	p.expected = slices.Concat(before, modes)
	return func() { p.expected = before }
}

func newPort(t *testing.T, script reactions) *port {
	p := &port{Port: exchangetest.New()}
	p.Script = func(m mav.Message) error {
		var id uint16
		var to [2]uint8
		var line string
		switch m := m.(type) {
		case *mav.CommandLong:
			id, to = m.Command, [2]uint8{m.TargetSystem, m.TargetComponent}
			line = fmt.Sprintf("%d: %.4g %.4g %.4g %.4g %.4g %.4g %.4g", id, m.Param1, m.Param2, m.Param3, m.Param4, m.Param5, m.Param6, m.Param7)
		case *mav.CommandInt:
			id, to = m.Command, [2]uint8{m.TargetSystem, m.TargetComponent}
			line = fmt.Sprintf("%d in frame %d: %.4g %.4g %.4g %.4g %d %d %.4g", id, m.Frame, m.Param1, m.Param2, m.Param3, m.Param4, m.X, m.Y, m.Z)
		case *mav.SetPositionTargetLocalNed:
			to, line = [2]uint8{m.TargetSystem, m.TargetComponent}, fmt.Sprintf("setpoint in frame %d, mask %d: %g %g %g", m.CoordinateFrame, m.TypeMask, m.Vx, m.Vy, m.Vz)
		case *mav.MissionSetCurrent:
			to, line = [2]uint8{m.TargetSystem, m.TargetComponent}, fmt.Sprintf("set current %d", m.Seq)
			p.Update(time.Millisecond, func(s *state.Snapshot) { s.Progress = state.Read(state.Progress{Seq: int(m.Seq)}, s.Now) })
		}
		if to != [2]uint8{exchangetest.Vehicle.System, exchangetest.Vehicle.Component} {
			t.Errorf("%T%+v is not addressed to the vehicle", m, m)
		}
		if id == mav.MAV_CMD_REQUEST_MESSAGE {
			return nil
		}
		p.commands = slices.Compact(append(p.commands, line))
		r := script[id]
		p.Reply(10*time.Millisecond, &mav.CommandAck{Command: id, Result: r.result})
		if r.says != "" {
			p.Say(20*time.Millisecond, r.says)
		}
		if r.does != nil {
			p.Update(30*time.Millisecond, r.does)
		}
		return nil
	}
	return p
}

type call = func(context.Context, autopilot.Port) error

func takeoff(d autopilot.Driver) call {
	return func(ctx context.Context, p autopilot.Port) error { return d.Takeoff(ctx, p, leg) }
}

func goTo(d autopilot.Driver, wantStarted bool) call {
	return func(ctx context.Context, p autopilot.Port) error {
		started, err := d.Goto(ctx, p, leg)
		if started != wantStarted {
			return fmt.Errorf("started is %t", started)
		}
		return err
	}
}

func start(d autopilot.Driver) call {
	return func(ctx context.Context, p autopilot.Port) error {
		return d.StartMission(ctx, p, d.Compile(autopilot.Course{Waypoints: waypoints, From: launch, OnGround: true}))
	}
}

type driverCase struct {
	name   string
	call   call
	mode   uint32
	flying bool
	script reactions
	// sends are the commands, as "number: seven parameters"; expects are the modes announced as ours.
	sends      []string
	expects    []uint32
	rule, says string
}

func run(t *testing.T, cases []driverCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := newPort(t, c.script)
				p.Update(0, func(s *state.Snapshot) {
					s.Heartbeat.Value, s.Landed.Value = state.Heartbeat{Armed: c.flying, Mode: state.Mode{Number: c.mode}}, state.OnGround
					if c.flying {
						s.Landed.Value = state.Airborne
					}
				})
				err := c.call(t.Context(), p)
				if (err == nil) != (c.rule == "") || err != nil && (!fault.Is(err, c.rule) || !strings.Contains(err.Error(), c.says)) {
					t.Errorf("got %#v; want rule %q saying %q", err, c.rule, c.says)
				}
				if !slices.Equal(p.commands, c.sends) || !slices.Equal(p.expected, c.expects) {
					t.Errorf("sent %q, expecting modes %x\nwant %q, expecting modes %x", p.commands, p.expected, c.sends, c.expects)
				}
			})
		})
	}
}

const (
	arm, disarm = "400: 1 0 0 0 0 0 0", "400: 0 0 0 0 0 0 0"
	checks      = "401: 0 0 0 0 0 0 0"
	speed       = "178: 1 4 -1 0 0 0 0"
)

var failed = reaction{result: mav.MAV_RESULT_FAILED}

func TestArduCopterCommands(t *testing.T) {
	const toGuided, toBrake = "176: 1 4 0 0 0 0 0", "176: 1 17 0 0 0 0 0"
	const reposition, turn = "192 in frame 6: 0 1 0 0 473981013 -85459921 20", "115: 270 0 0 0 0 0 0"
	run(t, []driverCase{
		{name: "arm selects GUIDED first", call: copter.Arm, mode: land, script: reactions{176: enters(guided), 400: arms(true)},
			sends: []string{toGuided, arm}, expects: []uint32{guided}},
		{name: "and does not arm without it", call: copter.Arm, mode: stabilize, script: reactions{176: failed}, sends: []string{toGuided}, rule: fault.Refused},
		{name: "a refused arming is explained and never forced", call: copter.Arm, mode: guided,
			script: reactions{400: failed, 401: {says: "PreArm: Need Position Estimate"}},
			sends:  []string{arm, checks}, rule: fault.Refused, says: `"PreArm: Need Position Estimate"`},
		{name: "disarm", call: autopilot.Disarm, flying: true, script: reactions{400: arms(false)}, sends: []string{disarm}},
		{name: "a refused disarming is never forced", call: autopilot.Disarm, flying: true, script: reactions{400: failed}, sends: []string{disarm}, rule: fault.Refused},
		{name: "take-off is above home", call: takeoff(copter), mode: guided, sends: []string{"22: 0 0 0 0 0 0 20"}},
		{name: "speed and heading follow the goto", call: goTo(copter, true), mode: brake, flying: true, script: reactions{192: aims(guided, leg.Place())},
			sends: []string{reposition, speed, turn}, expects: []uint32{guided}},
		{name: "half a goto has started", call: goTo(copter, true), mode: guided, flying: true, script: reactions{192: aims(guided, leg.Place()), 178: failed},
			sends: []string{reposition, speed}, expects: []uint32{guided}, rule: fault.Refused},
		{name: "a goto outside its fence", call: goTo(copter, false), mode: guided, flying: true, script: reactions{192: failed},
			sends: []string{reposition}, rule: fault.Refused, says: "its own geofence"},
		{name: "hold is BRAKE, never LOITER", call: copter.Hold, mode: guided, flying: true, script: reactions{176: enters(brake)},
			sends: []string{toBrake}, expects: []uint32{brake}},
		{name: "without BRAKE it is a zero velocity", call: copter.Hold, mode: guided, flying: true, script: reactions{176: failed},
			sends: []string{toBrake, "setpoint in frame 1, mask 3527: 0 0 0"}},
		{name: "without GUIDED too it is refused", call: copter.Hold, mode: auto, flying: true, script: reactions{176: failed},
			sends: []string{toBrake, toGuided}, rule: fault.Refused},
		{name: "land", call: copter.Land, mode: guided, flying: true, script: reactions{21: enters(land)}, sends: []string{"21: 0 0 0 0 0 0 0"}, expects: []uint32{land}},
		{name: "return", call: copter.Return, mode: guided, flying: true, script: reactions{20: enters(rtl)}, sends: []string{"20: 0 0 0 0 0 0 0"}, expects: []uint32{rtl}},
		{name: "a mission is wound back past home", call: start(copter), mode: guided, script: reactions{300: enters(auto)},
			sends: []string{"224: 1 0 0 0 0 0 0", "300: 0 0 0 0 0 0 0"}, expects: []uint32{auto}},
	})
}

func TestPX4Commands(t *testing.T) {
	const toHold, unset = "176: 1 4 3 0 0 0 0", "NaN NaN NaN NaN NaN NaN"
	const reposition = "192 in frame 5: 4 1 NaN -1.571 473981013 -85459921 508"
	hold := []uint32{px4Hold}
	run(t, []driverCase{
		{name: "arm leaves a mode that would launch", call: px4.Arm, mode: px4Takeoff, script: reactions{176: enters(px4Hold), 400: arms(true)},
			sends: []string{toHold, arm}, expects: hold},
		{name: "and an ACK does not prove that", call: px4.Arm, mode: px4Mission, sends: []string{toHold}, expects: hold, rule: fault.NoEffect},
		{name: "take-off is above sea level, from here", call: takeoff(px4), mode: px4Hold, script: reactions{22: enters(px4Takeoff)},
			sends: []string{"22: " + unset + " 508"}, expects: []uint32{px4Takeoff, px4Hold}},
		{name: "a goto is above sea level, in radians", call: goTo(px4, true), mode: px4Hold, flying: true, script: reactions{192: aims(px4Hold, leg.Place())},
			sends: []string{reposition}, expects: hold},
		{name: "a goto that is accepted and not flown", call: goTo(px4, false), mode: px4Hold, flying: true,
			script: reactions{192: {says: "Reposition is outside geofence"}},
			sends:  []string{reposition}, expects: hold, rule: fault.NoEffect, says: `"Reposition is outside geofence"`},
		{name: "a goto that is echoed at another height", call: goTo(px4, false), mode: px4Hold, flying: true,
			script: reactions{192: aims(px4Hold, state.Place{At: leg.LatLon, AMSL: 20})}, sends: []string{reposition}, expects: hold, rule: fault.NoEffect},
		{name: "firmware that echoes no target", call: goTo(px4, true), mode: px4Hold, flying: true, sends: []string{reposition}, expects: hold},
		{name: "hold in Hold is a real stop", call: px4.Hold, mode: px4Hold, flying: true,
			sends: []string{"192 in frame 5: NaN 1 NaN NaN 2147483647 2147483647 NaN"}, expects: hold},
		{name: "which on the ground would take off", call: px4.Hold, mode: px4Takeoff, script: reactions{176: enters(px4Hold)}, sends: []string{toHold}, expects: hold},
		{name: "speed", call: func(ctx context.Context, p autopilot.Port) error { return px4.SetSpeed(ctx, p, 4) }, flying: true, sends: []string{speed}},
		{name: "land", call: px4.Land, mode: px4Hold, flying: true, script: reactions{21: enters(px4Landing)},
			sends: []string{"21: NaN " + unset}, expects: []uint32{px4Landing}},
		{name: "return", call: px4.Return, mode: px4Hold, flying: true, script: reactions{20: enters(px4Return)},
			sends: []string{"20: NaN " + unset}, expects: []uint32{px4Return}},
		{name: "a mission starts from item 0, not NaN", call: start(px4), mode: px4Hold, script: reactions{300: enters(px4Mission)},
			sends: []string{"300: 0 0 0 0 0 0 0"}, expects: []uint32{px4Mission, px4Hold}},
		{name: "an infeasible mission", call: start(px4), mode: px4Hold, script: reactions{300: {result: mav.MAV_RESULT_DENIED}},
			sends: []string{"300: 0 0 0 0 0 0 0"}, rule: fault.Refused, says: "DENIED"},
	})
}
