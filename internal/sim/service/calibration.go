package service

import (
	"math"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// handling is how long the simulated person takes to do what the vehicle asks.
const handling = 4 * time.Second

// poses are the six sides, in ArduCopter's order, with each firmware's words.
var poses = []struct {
	copter, px4 string
	roll, pitch float32
}{
	{"level", "down", 0, 0}, {"on its LEFT side", "left", -math.Pi / 2, 0}, {"on its RIGHT side", "right", math.Pi / 2, 0},
	{"nose DOWN", "front", 0, -math.Pi / 2}, {"nose UP", "back", 0, math.Pi / 2}, {"on its BACK", "up", math.Pi, 0},
}

// Calibration is the firmware's calibrations, and a person who turns the vehicle as they ask. No sensor's readings change.
type Calibration struct {
	// Unattended sends the person away, and Shaken makes every calibration fail.
	Unattended, Shaken bool
	// Saved lists the calibrations that have succeeded.
	Saved []string

	px4    bool
	gimbal bool
	board  *onboard.Board
	pose   int
	// script is what the running calibration does next. Each step reports whether it is over.
	script  []func() bool
	stepped time.Duration
	copter  copterCalibration
}

// NewCalibration makes the calibrations of one firmware, and of a gimbal if there is one.
func NewCalibration(px4, gimbal bool) *Calibration { return &Calibration{px4: px4, gimbal: gimbal} }

// Running reports whether a calibration is under way.
func (c *Calibration) Running() bool { return len(c.script) > 0 }

// Step implements onboard.Device.
func (c *Calibration) Step(b *onboard.Board) {
	if b != c.board {
		c.board, c.script, c.copter, c.pose = b, nil, copterCalibration{}, 0
		amend(b, mav.MsgAttitude, func(m *mav.Attitude) {
			if c.pose != 0 {
				m.Roll, m.Pitch = poses[c.pose].roll, poses[c.pose].pitch
			}
		})
		amend(b, mav.MsgHeartbeat, func(m *mav.Heartbeat) {
			if c.px4 && c.Running() {
				m.SystemStatus = mav.MAV_STATE_CALIBRATING
			}
		})
	}
	if c.Running() && c.script[0]() {
		c.script, c.stepped = c.script[1:], b.Now
	}
	if !c.Running() {
		c.pose = 0
	}
	c.repeatPosition()
}

func (c *Calibration) begin(steps ...[]func() bool) {
	c.script, c.stepped = slices.Concat(steps...), c.board.Now
}

// after is a step that does something once a time has passed.
func (c *Calibration) after(d time.Duration, do func()) []func() bool {
	return []func() bool{func() bool {
		due := c.board.Since(c.stepped) >= d
		if due {
			do()
		}
		return due
	}}
}

// turnTo is a step in which the person puts the vehicle on a side.
func (c *Calibration) turnTo(pose int) []func() bool {
	return []func() bool{func() bool {
		if !c.Unattended && c.board.Since(c.stepped) >= handling {
			c.pose = pose
		}
		return c.pose == pose
	}}
}

func (c *Calibration) save(sensor string) bool {
	const kept = 16
	if !c.Shaken {
		c.Saved = append(c.Saved[max(len(c.Saved)+1-kept, 0):], sensor)
	}
	return !c.Shaken
}

// sensorOf reads PREFLIGHT_CALIBRATION, and gives "" for one that names nothing.
func sensorOf(cmd onboard.Command) string {
	switch {
	case cmd.P1 == 1:
		return "gyro"
	case cmd.P2 == 1:
		return "mag"
	case cmd.P3 == 1:
		return "baro"
	}
	return map[int]string{1: "accel", 2: "level", 4: "quick"}[onboard.Whole(float64(cmd.At.Lat))]
}

// Receive implements onboard.Device.
func (c *Calibration) Receive(b *onboard.Board, f mavlink.Frame) bool {
	cmd, ok := command(b, f)
	if c.board != b {
		c.Step(b)
	}
	switch toGimbal := c.gimbal && b.ForSystem(cmd.To.System) && cmd.To.Component == mav.MAV_COMP_ID_GIMBAL; {
	case toGimbal && cmd.ID == mav.MAV_CMD_PREFLIGHT_CALIBRATION:
		c.calibrateGimbal(cmd)
		return true
	case toGimbal && requests(cmd, mav.MsgHeartbeat):
		b.SendAs(mav.MAV_COMP_ID_GIMBAL, &mav.Heartbeat{Type: mav.MAV_TYPE_GIMBAL, Autopilot: mav.MAV_AUTOPILOT_INVALID, MavlinkVersion: 3})
		return true
	case !ok:
		return false
	case c.px4:
		return c.px4Command(cmd)
	}
	return c.copterCommand(cmd)
}

func (c *Calibration) calibrateGimbal(cmd onboard.Command) {
	reply := func(result uint8) { c.board.SendAs(mav.MAV_COMP_ID_GIMBAL, cmd.Ack(result)) }
	if c.Running() || sensorOf(cmd) != "accel" {
		reply(mav.MAV_RESULT_DENIED)
		return
	}
	reply(mav.MAV_RESULT_IN_PROGRESS)
	c.begin(c.after(2*time.Second, func() {
		if c.save("gimbal") {
			reply(mav.MAV_RESULT_ACCEPTED)
		} else {
			reply(mav.MAV_RESULT_FAILED)
		}
	}))
}
