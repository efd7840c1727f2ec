package rehearse

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

const (
	tick = 100 * time.Millisecond
	// answerTicks is how long the vehicle gets to answer, and settleTicks to come to rest.
	answerTicks, settleTicks = 10, 150
	keptTexts                = 3
	unanswered               = -1
)

// atRest is below any speed that a mission asks for.
const atRest geo.Speed = 0.15

var station = mavlink.Address{System: 255, Component: mav.MAV_COMP_ID_MISSIONPLANNER}

// pilot is a ground station wired straight to a simulator, on a link that loses nothing.
type pilot struct {
	core   *sim.Core
	config sim.Config
	truth  sim.Truth

	// What the vehicle has said since it was last asked.
	asked          uint16
	result, stored int
	wanted         int
	complete       bool
	furthest       int
	texts          []string

	// began is when the mission did. Before that track is nil, and the battery stays full.
	began time.Duration
	track []Sample
}

func newPilot(c sim.Config) (p *pilot, err error) {
	p = &pilot{config: c}
	if p.core, err = sim.NewCore(c, p.hear); err != nil {
		return nil, err
	}
	return p, p.command("a report of its progress", mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MsgMissionCurrent, float32(tick.Microseconds()))
}

func (p *pilot) hear(from mavlink.Address, message mav.Message) {
	if from.Component != mav.MAV_COMP_ID_AUTOPILOT1 {
		return
	}
	switch m := message.(type) {
	case *mav.CommandAck:
		if m.Command == p.asked {
			p.result = int(m.Result)
		}
	case *mav.MissionRequest:
		p.wanted = int(m.Seq)
	case *mav.MissionRequestInt:
		p.wanted = int(m.Seq)
	case *mav.MissionAck:
		p.stored = int(m.Type)
	case *mav.MissionCurrent:
		p.complete, p.furthest = m.MissionState == mav.MISSION_STATE_COMPLETE, max(p.furthest, int(m.Seq))
	case *mav.Statustext:
		switch text := mavlink.Text(m.Text[:]); {
		case m.Severity > mav.MAV_SEVERITY_WARNING:
		case m.ChunkSeq > 0 && len(p.texts) > 0:
			p.texts[len(p.texts)-1] += text
		default:
			p.texts = append(p.texts[max(len(p.texts)+1-keptTexts, 0):], text)
		}
	}
}

func (p *pilot) send(m mav.Message) { p.core.Receive(mavlink.NewFrame(station, m)) }

// step lets one tick pass.
func (p *pilot) step() {
	if p.core.Time()%time.Second == 0 {
		p.send(&mav.Heartbeat{Type: mav.MAV_TYPE_GCS, Autopilot: mav.MAV_AUTOPILOT_INVALID})
	}
	for range tick / sim.Step {
		p.core.Step()
	}
	if p.truth = p.core.Truth(); p.track == nil {
		p.core.SetBattery(100)
	} else {
		p.record()
	}
}

// await steps until done, and reports whether that came in time.
func (p *pilot) await(ticks int, done func() bool) bool {
	for ; ticks > 0 && !done(); ticks-- {
		p.step()
	}
	return done()
}

func (p *pilot) begin(charge float64) {
	p.core.SetBattery(charge)
	p.truth = p.core.Truth()
	p.began, p.texts = p.truth.Time, nil
	p.record()
}

func (p *pilot) record() {
	t := &p.truth
	s := Sample{Point: state.Point{LatLon: t.Position, Height: t.AMSL.AboveHome(p.config.Home.AMSL)},
		Time: t.Time - p.began, Speed: t.GroundSpeed, Battery: t.BatteryPercent}
	if n := len(p.track); n > 0 {
		s.Flown = p.track[n-1].Flown + p.track[n-1].Distance(s.LatLon)
	}
	p.track = append(p.track, s)
}

// failed words a problem, with the firmware's own warnings, which may come a moment later.
func (p *pilot) failed(format string, args ...any) error {
	p.await(answerTicks, func() bool { return false })
	problem := fmt.Sprintf(format, args...)
	if len(p.texts) == 0 {
		return errors.New(problem)
	}
	said := strings.Join(slices.Compact(p.texts), "; ")
	return fmt.Errorf("%s, saying %q", problem, strings.ReplaceAll(said, "\t", "")) // PX4 ends a text with a tab
}

func (p *pilot) command(what string, id uint16, params ...float32) error {
	var v [3]float32
	copy(v[:], params)
	p.asked, p.result = id, unanswered
	p.send(&mav.CommandLong{TargetSystem: 1, TargetComponent: 1, Command: id, Param1: v[0], Param2: v[1], Param3: v[2]})
	if p.await(answerTicks, func() bool { return p.result != unanswered }); p.result != mav.MAV_RESULT_ACCEPTED {
		return p.failed("the simulated autopilot refused %s", what)
	}
	return nil
}

func (p *pilot) upload(items []mav.MissionItemInt) error {
	p.stored, p.wanted = unanswered, unanswered
	p.send(&mav.MissionCount{TargetSystem: 1, TargetComponent: 1, Count: uint16(min(len(items), math.MaxUint16))})
	sent := unanswered
	for range items {
		if !p.await(answerTicks, func() bool { return p.wanted > sent || p.stored != unanswered }) || p.stored != unanswered || p.wanted >= len(items) {
			break
		}
		sent = p.wanted
		item := items[sent]
		item.TargetSystem, item.TargetComponent, item.Seq = 1, 1, uint16(sent)
		p.send(&item)
	}
	switch p.await(answerTicks, func() bool { return p.stored != unanswered }); {
	case p.stored == mav.MAV_MISSION_ACCEPTED:
		p.step() // PX4 judges a mission after it has taken it
		return nil
	case sent == unanswered:
		return p.failed("the simulated autopilot refused a mission of %d items", len(items))
	}
	return p.failed("the simulated autopilot refused its item %d (%s)", sent, mav.CommandName(items[sent].Command))
}

// start arms if need be, and gives the name of the mission's mode.
func (p *pilot) start() (mode string, err error) {
	if p.config.Firmware == sim.PX4 {
		return "MISSION", p.command("to start the mission", mav.MAV_CMD_MISSION_START)
	}
	const guided = 4
	err = p.command("GUIDED", mav.MAV_CMD_DO_SET_MODE, mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, guided)
	if err == nil && !p.truth.Armed {
		err = p.command("to arm", mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)
	}
	if err == nil {
		err = p.command("to rewind the mission", mav.MAV_CMD_DO_SET_MISSION_CURRENT, 1)
	}
	if err == nil {
		err = p.command("to start the mission", mav.MAV_CMD_MISSION_START)
	}
	return "AUTO", err
}

// fly takes one stage to its end.
func (p *pilot) fly(ctx context.Context, items []mav.MissionItemInt) error {
	if err := p.upload(items); err != nil {
		return err
	}
	mode, err := p.start()
	if err != nil {
		return err
	}
	// ArduCopter's landing disarms without ever being done, and winds the mission back.
	landed := func() bool {
		return !p.truth.Armed && p.furthest == len(items)-1 && items[p.furthest].Command == mav.MAV_CMD_NAV_LAND
	}
	complete := func() bool { return p.complete || landed() }
	for p.complete, p.furthest = false, 0; !complete(); {
		switch p.step(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case p.truth.BatteryPercent <= 0:
			return errors.New("the battery was empty")
		case p.truth.Crashed:
			return p.failed("the simulated vehicle crashed")
		case p.truth.Time-p.began > Longest:
			return fmt.Errorf("it was still flying, and a rehearsal stops at %g hours", Longest.Hours())
		case p.truth.Mode != mode && !p.await(2, complete):
			return p.failed("the simulated autopilot left the mission for %s", p.truth.Mode)
		case !p.truth.Armed && !p.await(2, complete):
			return p.failed("the simulated autopilot disarmed")
		}
	}
	// A mission is complete some metres before its last point.
	for range settleTicks {
		last := p.truth.Height
		if p.step(); geo.Hypot(p.truth.GroundSpeed, geo.Speed(float64(p.truth.Height-last)/tick.Seconds())) < atRest {
			break
		}
	}
	return nil
}

// climbTo brings the simulator to where a flying vehicle is.
func (p *pilot) climbTo(ctx context.Context, height geo.AboveHome) error {
	home := p.config.Home
	takeoff := mav.MissionItemInt{Command: mav.MAV_CMD_NAV_TAKEOFF, Frame: mav.MAV_FRAME_GLOBAL_INT, Autocontinue: 1, Param4: float32(math.NaN()),
		X: home.At.Lat.E7(), Y: home.At.Lon.E7(), Z: float32(max(height, 1).AMSL(home.AMSL))}
	// A take-off counts as done short of its height.
	const stay = 5
	there := takeoff
	there.Command, there.Param1 = mav.MAV_CMD_NAV_WAYPOINT, stay
	if p.config.Firmware == sim.PX4 {
		return p.fly(ctx, []mav.MissionItemInt{takeoff, there})
	}
	return p.fly(ctx, []mav.MissionItemInt{there, takeoff, there}) // ArduCopter's first slot is home
}
