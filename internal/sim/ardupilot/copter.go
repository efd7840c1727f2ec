// Package ardupilot is the simulator's ArduCopter personality. It answers as version 4.7-dev does.
package ardupilot

import (
	"fmt"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// Profile is how this firmware's own simulated vehicle is set up.
func Profile() onboard.Profile {
	return onboard.Profile{
		Field:    onboard.Field{Origin: onboard.Place(-353632610, 1491652300), AMSL: 584},
		Noise:    airframe.Noise{Horizontal: 0.02, Vertical: 0.02, Velocity: 0.02},
		Sticks:   onboard.ThrottleLow,
		Params:   table,
		SystemID: systemID,
		Startup: onboard.Startup{
			Link: 900 * time.Millisecond, Ready: 2400 * time.Millisecond, Fix: 9700 * time.Millisecond,
			Home: 19900 * time.Millisecond, Position: 41500 * time.Millisecond,
		},
		Boot: boot,
	}
}

// copter is the running firmware.
type copter struct {
	*onboard.Board
	mode *mode

	texts    onboard.Texts
	announce struct{ mode, home bool }
	listing  onboard.Listing
	uploads  [3]upload

	homeLocked bool
	idleSince  time.Duration // when the countdown to auto-disarm began
	reportAt   time.Duration // when failing pre-arm checks are next reported

	climb    takeoff
	guided   guided
	rtl      rtl
	landing  landing
	mission  mission
	fence    fence
	failsafe failsafes
}

func boot(b *onboard.Board) onboard.Firmware {
	c := &copter{Board: b, reportAt: prearmReportPeriod}
	c.mode = findMode(modeStabilize)
	c.EnterMode(c.mode.name)
	c.Streams = onboard.NewStreams(b.Startup.Link, c.streams())
	if b.Indoor {
		c.goIndoors()
	}
	c.mission.reached, c.mission.told = -1, noItem
	c.loadLists()
	return c
}

// Step runs the firmware for one physics step.
func (c *copter) Step() {
	// Texts are queued, so the reason for a refusal arrives after its acknowledgement.
	c.sendTexts()
	if c.Tick() {
		c.housekeeping()
	}
	c.flyMode()
	if c.Fly(1700 * time.Millisecond) {
		c.idleSince = c.Now
	}
	c.checkUploads()
	c.listing.Continue(func(p onboard.Param) { c.sendParam(p, c.Params.Table[p].Name, uint16(p)) })
	c.sendAnnouncements()
	c.SendStreams()
}

func (c *copter) housekeeping() {
	c.Craft.Battery.Capacity = airframe.DefaultCapacity
	if capacity := c.Param(battCapacity); capacity > 0 {
		c.Craft.Battery.Capacity = capacity
	}
	c.Room.Sighted = c.Param(visionType) != 0
	if c.FindOrigin() {
		c.announce.home = true
		c.say(mav.MAV_SEVERITY_INFO, "EKF3 IMU0 origin set")
		if len(c.items()) == 0 {
			c.Lists[mav.MAV_MISSION_TYPE_MISSION] = []mav.MissionItemInt{c.homeItem()}
		}
	}
	if c.Param(overrideTime) >= 0 {
		c.ExpireSticks(onboard.Seconds(c.Param(overrideTime)))
	}
	c.checkFailsafes()
	c.checkFence()
	c.checkArmed()
}

// Receive handles one frame. ArduCopter looks at a target's system and not at its component.
func (c *copter) Receive(f mavlink.Frame) {
	switch f.MsgID {
	case mav.MsgHeartbeat:
		c.heardHeartbeat(f.Source)
	case mav.MsgCommandLong, mav.MsgCommandInt:
		if cmd := onboard.DecodeCommand(f); c.ForSystem(cmd.To.System) {
			c.command(cmd)
		}
	case mav.MsgSetMode:
		if m := mavlink.Decode[mav.SetMode](f); c.ForSystem(m.TargetSystem) {
			c.modeCommand(int(m.BaseMode), int(m.CustomMode))
		}
	case mav.MsgSetPositionTargetLocalNed, mav.MsgSetPositionTargetGlobalInt:
		if s := onboard.DecodeSetpoint(f); c.ForSystem(s.To.System) {
			c.setpoint(s)
		}
	case mav.MsgSetAttitudeTarget:
		c.attitudeTarget(onboard.DecodeAttitudeTarget(f))
	case mav.MsgManualControl:
		c.manualControl(f)
	case mav.MsgSetGpsGlobalOrigin:
		c.SetOrigin(f, false)
	case mav.MsgVisionPositionEstimate, mav.MsgAttPosMocap, mav.MsgOdometry:
		c.see(f)
	case mav.MsgRequestDataStream:
		if m := mavlink.Decode[mav.RequestDataStream](f); c.ForSystem(m.TargetSystem) {
			c.requestGroup(m)
		}
	case mav.MsgParamRequestList, mav.MsgParamRequestRead, mav.MsgParamSet:
		c.paramMessage(f)
	default:
		if m, ok := onboard.DecodeListMessage(f); ok && c.ForSystem(m.To.System) {
			c.listMessage(m)
		}
	}
	c.sendAnnouncements()
}

// sendAnnouncements sends what goes out unasked as soon as it changes. Arming is not among it.
func (c *copter) sendAnnouncements() {
	if c.announce.mode {
		c.Send(c.heartbeat())
	}
	if c.announce.home {
		c.Send(c.HomePosition())
	}
	c.announce.mode, c.announce.home = false, false
	if c.mission.reached >= 0 {
		c.mission.told, c.mission.reached = uint16(c.mission.reached), -1
		c.Send(c.lastReached())
	}
}

func (c *copter) say(severity uint8, format string, args ...any) {
	c.texts.Add(onboard.Text{Severity: severity, Body: fmt.Sprintf(format, args...)})
}

func (c *copter) sendTexts() {
	for _, text := range c.texts.Take() {
		if len(text.Body) > onboard.ChunkSize {
			c.texts.SendChunks(text, c.Send)
			continue
		}
		m := &mav.Statustext{Severity: text.Severity}
		copy(m.Text[:], text.Body)
		c.Send(m)
	}
}
