package service

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// compasses is how many a vehicle has. The second finishes after the first.
const compasses = 2

type copterCalibration struct {
	// position is the side asked for, or the verdict, which is repeated until the next calibration.
	position int
	asked    time.Duration
	placed   bool
	// levelled is when the last level or quick calibration ended.
	levelled time.Duration

	compass [compasses]struct{ status, percent uint8 }
}

func (c *Calibration) repeatPosition() {
	if s := &c.copter; s.position != 0 && c.board.Since(s.asked) > time.Second {
		s.asked = c.board.Now
		c.board.Send(&mav.CommandLong{Command: mav.MAV_CMD_ACCELCAL_VEHICLE_POS, Param1: float32(s.position)})
	}
}

func (c *Calibration) copterCommand(cmd onboard.Command) bool {
	b, s := c.board, &c.copter
	switch starts := cmd.ID == mav.MAV_CMD_PREFLIGHT_CALIBRATION || cmd.ID == mav.MAV_CMD_DO_START_MAG_CAL; {
	case starts && b.Armed:
		say(b, mav.MAV_SEVERITY_NOTICE, "Disarm to allow calibration")
		answer(b, cmd, false)
	case cmd.ID == mav.MAV_CMD_PREFLIGHT_CALIBRATION:
		c.copterInertial(cmd)
	case cmd.ID == mav.MAV_CMD_ACCELCAL_VEHICLE_POS:
		s.placed = s.placed || onboard.Whole(cmd.P1) == s.position
		answer(b, cmd, onboard.Whole(cmd.P1) == s.position)
	case cmd.ID == mav.MAV_CMD_DO_START_MAG_CAL:
		if answer(b, cmd, true); !c.Running() {
			c.copterCompasses()
		}
	case cmd.ID == mav.MAV_CMD_DO_CANCEL_MAG_CAL:
		if s.compass[compasses-1].status == mav.MAG_CAL_RUNNING_STEP_ONE {
			c.script = nil
		}
		clear(s.compass[:])
		answer(b, cmd, true)
	case requests(cmd, mav.MsgMagCalProgress), requests(cmd, mav.MsgMagCalReport):
		answer(b, cmd, true)
		c.reportCompasses(requests(cmd, mav.MsgMagCalReport))
	default:
		return false
	}
	return true
}

// copterInertial answers only when the measuring is over.
func (c *Calibration) copterInertial(cmd onboard.Command) {
	const measuring, rest = 2 * time.Second, 5 * time.Second
	b, s, sensor := c.board, &c.copter, sensorOf(cmd)
	levels := sensor == "level" || sensor == "quick"
	switch {
	case sensor == "" || sensor == "mag":
		b.Send(cmd.Ack(mav.MAV_RESULT_UNSUPPORTED))
	case sensor == "accel" && c.Running() && s.position != 0:
		answer(b, cmd, true) // and it stays at the side that it had reached
	case c.Running() || levels && b.Since(s.levelled) < rest:
		b.Send(cmd.Ack(mav.MAV_RESULT_TEMPORARILY_REJECTED))
	case sensor == "accel":
		c.begin(c.after(measuring, func() { answer(b, cmd, true) }), c.copterSides())
	default:
		c.begin(c.after(measuring, func() {
			if answer(b, cmd, c.save(sensor)); levels {
				s.levelled = b.Now
			}
		}))
	}
}

// copterSides samples whichever way the vehicle lies when it is told to, and fails at the end if that was wrong.
func (c *Calibration) copterSides() (steps []func() bool) {
	s, right := &c.copter, true
	for i, pose := range poses {
		turn := c.turnTo(i)[0]
		steps = append(steps, func() bool {
			s.position, s.placed = i+1, false
			say(c.board, mav.MAV_SEVERITY_CRITICAL, "Place vehicle %s and press any key.", pose.copter)
			return true
		}, func() bool {
			there := turn()
			right = right && (there || !s.placed)
			return s.placed
		})
	}
	return append(steps, c.after(time.Second, func() {
		if right && c.save("accel") {
			s.position = mav.ACCELCAL_VEHICLE_POS_SUCCESS
			say(c.board, mav.MAV_SEVERITY_CRITICAL, "Calibration successful")
		} else {
			s.position = mav.ACCELCAL_VEHICLE_POS_FAILED
			say(c.board, mav.MAV_SEVERITY_CRITICAL, "Calibration FAILED")
		}
	})...)
}

func (c *Calibration) copterCompasses() {
	all := &c.copter.compass
	set := func(status, percent uint8, from int) {
		for i := range all[from:] {
			all[from+i].status, all[from+i].percent = status, percent
		}
	}
	set(mav.MAG_CAL_RUNNING_STEP_ONE, 0, 0)
	var steps [][]func() bool
	for i := range poses {
		steps = append(steps, c.turnTo(i), c.after(time.Second, func() { set(mav.MAG_CAL_RUNNING_STEP_ONE, uint8(16*(i+1)), 0) }))
	}
	for i := range all {
		steps = append(steps, c.after(2*time.Second, func() {
			if all[i].status = mav.MAG_CAL_FAILED; c.save("mag") {
				all[i].status = mav.MAG_CAL_SUCCESS
			}
		}))
	}
	c.begin(steps...)
}

func (c *Calibration) reportCompasses(verdicts bool) {
	const mask = 1<<compasses - 1
	for i, compass := range c.copter.compass {
		switch {
		case !verdicts && compass.status == mav.MAG_CAL_RUNNING_STEP_ONE:
			c.board.Send(&mav.MagCalProgress{CompassId: uint8(i), CalMask: mask, CalStatus: compass.status, Attempt: 1, CompletionPct: compass.percent})
		case verdicts && compass.status == mav.MAG_CAL_SUCCESS:
			c.board.Send(&mav.MagCalReport{CompassId: uint8(i), CalMask: mask, CalStatus: compass.status, Autosaved: 1})
		case verdicts && compass.status == mav.MAG_CAL_FAILED:
			c.board.Send(&mav.MagCalReport{CompassId: uint8(i), CalMask: mask, CalStatus: compass.status})
		}
	}
}
