// Package px4 is the simulator's PX4 personality. It answers as version 1.17 does.
package px4

import (
	"fmt"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

const (
	// heartbeatLife is how long a ground station counts as present after its heartbeat.
	heartbeatLife = 2500 * time.Millisecond
	// textLife is how long a text waits for a ground station.
	textLife = 5 * time.Second
)

var visionFusion = table.Int32("EKF2_EV_CTRL", 0)

// Profile is how this firmware's own simulated vehicle is set up.
func Profile() onboard.Profile {
	return onboard.Profile{
		Field:    onboard.Field{Origin: onboard.Place(473977420, 85455940), AMSL: 488},
		Noise:    airframe.Noise{Horizontal: 0.2, Vertical: 0.15, Velocity: 0.2},
		Sticks:   onboard.NoSticks,
		Params:   table,
		SystemID: systemID,
		Startup: onboard.Startup{
			Link: time.Second, Fix: 200 * time.Millisecond, Position: 2200 * time.Millisecond,
			Home: 2500 * time.Millisecond, Ready: 4 * time.Second,
		},
		Boot: boot,
	}
}

// vehicle is the running firmware.
type vehicle struct {
	*onboard.Board
	mode        *mode // the one being flown
	intent      *mode // the one last asked for; a failsafe may override it
	afterDisarm *mode

	texts      onboard.Texts
	gcsHeard   bool
	gcsHeardAt time.Duration
	lateAcks   []*mav.CommandAck
	strays     []stray
	listing    onboard.Listing
	transfer   transfer
	listIDs    [3]uint32
	fence      onboard.Fence

	failures []string // of the health checks, as last reported
	home     homeKeeping
	hasFlown bool // since arming
	nav      navigation
	rtl      rtl
	mission  mission
	offboard offboard
	failsafe failsafe
}

func boot(b *onboard.Board) onboard.Firmware {
	v := &vehicle{Board: b, mode: hold, intent: hold, afterDisarm: hold}
	v.EnterMode(hold.name)
	v.Streams = onboard.NewStreams(b.Startup.Link, v.streams())
	if b.Indoor {
		b.GoIndoors()
	}
	for list := range v.Lists {
		v.listChanged(uint8(list), checksum(v.Lists[list]))
	}
	return v
}

// Step runs the firmware for one physics step.
func (v *vehicle) Step() {
	v.sendLateAcks()
	if v.Tick() {
		v.housekeeping()
	}
	if v.Armed {
		v.flyMode()
	}
	if v.Fly(4 * time.Second) {
		v.touchdown()
	}
	v.checkTransfer()
	v.listing.Continue(v.sendListedParam)
	v.sendTexts()
	v.SendStreams()
}

func (v *vehicle) housekeeping() {
	v.Craft.Battery.Capacity = airframe.DefaultCapacity
	if capacity := v.Param(batCapacity); capacity > 0 {
		v.Craft.Battery.Capacity = capacity
	}
	if v.Now == v.Startup.Link {
		v.releaseGripper()
	}
	v.Room.Sighted = v.Param(visionFusion) != 0
	v.keepHome()
	v.checkMission()
	if v.Joystick.Active {
		v.ExpireSticks(onboard.Seconds(v.stored("COM_RC_LOSS_T")))
	}
	v.checkFailsafes()
	v.checkArmed()
	v.repeatStrays()
}

// addressed reports whether a target is this vehicle. PX4 looks at the component too.
func (v *vehicle) addressed(system, component uint8) bool {
	return v.ForSystem(system) && (component == 0 || component == v.Address.Component)
}

// Receive handles one frame.
func (v *vehicle) Receive(f mavlink.Frame) {
	switch f.MsgID {
	case mav.MsgHeartbeat:
		if mavlink.Decode[mav.Heartbeat](f).Type == mav.MAV_TYPE_GCS && f.Source.System != v.Address.System {
			v.gcsHeard, v.gcsHeardAt = true, v.Now
		}
	case mav.MsgCommandLong, mav.MsgCommandInt:
		if cmd := onboard.DecodeCommand(f); v.addressed(cmd.To.System, cmd.To.Component) {
			v.command(cmd)
		}
	case mav.MsgSetMode:
		if m := mavlink.Decode[mav.SetMode](f); v.ForSystem(m.TargetSystem) {
			v.modeCommand(f.Source, int(m.BaseMode), int(m.CustomMode>>16&0xFF), int(m.CustomMode>>24))
		}
	case mav.MsgSetPositionTargetLocalNed, mav.MsgSetPositionTargetGlobalInt:
		if s := onboard.DecodeSetpoint(f); v.addressed(s.To.System, s.To.Component) {
			v.setpoint(s)
		}
	case mav.MsgSetAttitudeTarget:
		v.attitudeTarget(onboard.DecodeAttitudeTarget(f))
	case mav.MsgManualControl:
		v.manualControl(mavlink.Decode[mav.ManualControl](f))
	case mav.MsgSetGpsGlobalOrigin:
		v.SetOrigin(f, true)
	case mav.MsgVisionPositionEstimate, mav.MsgOdometry: // its estimator does not read ATT_POS_MOCAP
		v.See(f)
	case mav.MsgParamRequestList, mav.MsgParamRequestRead, mav.MsgParamSet:
		v.paramMessage(f)
	default:
		m, ok := onboard.DecodeListMessage(f)
		if ok && m.To.System == v.Address.System && (v.addressed(m.To.System, m.To.Component) || m.To.Component == mav.MAV_COMP_ID_MISSIONPLANNER) {
			v.listMessage(m)
		}
	}
}

func (v *vehicle) gcsPresent() bool { return v.gcsHeard && v.Since(v.gcsHeardAt) <= heartbeatLife }

// say queues a text. The tab at its end marks a text that also exists as an event.
func (v *vehicle) say(severity uint8, format string, args ...any) {
	v.texts.Add(onboard.Text{Severity: severity, Body: fmt.Sprintf(format, args...) + "\t", At: v.Now})
}

func (v *vehicle) inform(format string, args ...any) { v.say(mav.MAV_SEVERITY_INFO, format, args...) }
func (v *vehicle) warn(format string, args ...any)   { v.say(mav.MAV_SEVERITY_CRITICAL, format, args...) }

// sendTexts holds texts back while no ground station's heartbeat is heard, and then sends the recent ones.
func (v *vehicle) sendTexts() {
	if !v.gcsPresent() {
		return
	}
	for _, text := range v.texts.Take() {
		if v.Since(text.At) <= textLife {
			v.texts.SendChunks(text, v.Send)
		}
	}
}
