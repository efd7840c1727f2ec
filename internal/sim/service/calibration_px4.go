package service

import (
	"strings"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

func (c *Calibration) tell(d time.Duration, format string, args ...any) []func() bool {
	return c.after(d, func() { say(c.board, mav.MAV_SEVERITY_INFO, "[cal] "+format, args...) })
}

func (c *Calibration) px4Command(cmd onboard.Command) bool {
	b, sensor := c.board, sensorOf(cmd)
	switch {
	case cmd.ID != mav.MAV_CMD_PREFLIGHT_CALIBRATION:
		return false
	case b.Armed || c.Running():
		b.Send(cmd.Ack(mav.MAV_RESULT_TEMPORARILY_REJECTED))
		if c.Running() && sensor == "" { // the calibration itself then answers too
			c.script = nil
			say(b, mav.MAV_SEVERITY_CRITICAL, "[cal] calibration cancelled")
			answer(b, cmd, true)
		}
		return true
	}
	if answer(b, cmd, true); sensor == "" || sensor == "quick" {
		return true
	}
	steps := [][]func() bool{c.tell(0, "calibration started: 2 %s", sensor)}
	if sensor == "accel" || sensor == "mag" {
		steps = append(steps, c.px4Sides(sensor)...)
	} else {
		steps = append(steps, c.tell(time.Second, "progress <50>"), c.tell(time.Second, "progress <100>"))
	}
	c.begin(append(steps, c.after(0, func() {
		if c.save(sensor) {
			say(b, mav.MAV_SEVERITY_INFO, "[cal] calibration done: %s", sensor)
		} else {
			say(b, mav.MAV_SEVERITY_CRITICAL, "ERROR: Motion during calibration")
			say(b, mav.MAV_SEVERITY_CRITICAL, "[cal] calibration failed: %s", sensor)
		}
	}))...)
	return true
}

func (c *Calibration) px4Sides(sensor string) (steps [][]func() bool) {
	for i, pose := range poses {
		var pending []string
		for _, p := range poses[i:] {
			pending = append(pending, p.px4)
		}
		measuring := c.tell(0, "Hold still, measuring %s side", pose.px4)
		if sensor == "mag" {
			measuring = c.tell(0, "Rotate vehicle")
		}
		steps = append(steps, c.tell(0, "pending: %s", strings.Join(pending, " ")), c.tell(0, "hold vehicle still on a pending side"), c.turnTo(i),
			c.tell(time.Second, "%s orientation detected", pose.px4), measuring,
			c.tell(2*time.Second, "progress <%d>", min(17*(i+1), 100)), c.tell(0, "%s side done, rotate to a different side", pose.px4))
	}
	return steps
}
