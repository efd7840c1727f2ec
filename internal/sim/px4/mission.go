package px4

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	// maxSkips bounds the items taken in one step, so that a loop of jumps ends the mission.
	maxSkips = 1000
	// reachedRepeats is how often MISSION_ITEM_REACHED is sent again, a second apart.
	reachedRepeats = 10
)

type itemStage int

const (
	itemClimb itemStage = iota // straight up from the ground, before the item proper
	itemTravel
	itemDescend
)

// mission is the progress through the stored items, which start at 0.
type mission struct {
	unchecked bool // the feasibility check has yet to see the stored items
	valid     bool
	finished  bool
	rewind    bool // it was finished at the last disarm, so it starts again from the top
	index     int
	jumps     onboard.Jumps

	stage  itemStage
	item   mav.MissionItemInt
	inside onboard.Condition // of the acceptance radius

	reached     int // -1 before the first
	repeatsLeft int
	repeatAt    time.Duration
}

func (v *vehicle) items() []mav.MissionItemInt { return v.Lists[mav.MAV_MISSION_TYPE_MISSION] }

// startMissionCommand arms. Its first parameter is the item to start from, or -1 to resume.
func (v *vehicle) startMissionCommand(cmd onboard.Command) onboard.Result {
	if !v.mission.valid {
		v.warn("Mission start denied! No valid mission")
		return mav.MAV_RESULT_DENIED
	}
	if !(cmd.P1 >= -1 && cmd.P1 < float64(len(v.items()))) {
		return mav.MAV_RESULT_DENIED
	}
	if cmd.P1 >= 0 {
		v.setCurrent(int(cmd.P1))
	}
	if result := v.chooseFor(cmd.From, missionMode); result != mav.MAV_RESULT_ACCEPTED {
		return result
	}
	return v.arm("mission start")
}

func (v *vehicle) setCurrent(index int) {
	m := &v.mission
	m.index, m.finished, m.rewind = index, false, false
	if index == 0 {
		m.jumps = nil
	}
	if v.mode == missionMode {
		v.startMission()
	}
}

// startMission flies straight to the current item from wherever the vehicle is.
func (v *vehicle) startMission() {
	m := &v.mission
	if !v.Armed || !m.valid || m.unchecked {
		return
	}
	if m.rewind {
		m.index, m.jumps, m.reached = 0, nil, -1
	}
	m.finished, m.rewind = false, false
	v.inform("Executing Mission")
	for _, item := range v.items()[:m.index] {
		if item.Command == mav.MAV_CMD_DO_CHANGE_SPEED {
			v.nav.speed = float64(item.Param2)
		}
	}
	v.advanceTo(m.index, -1)
}

// advanceTo runs the instant items from an index on, and begins the first item after them that takes time.
// Of the items that end together, starting with done, only the last is reported.
func (v *vehicle) advanceTo(index, done int) {
	m := &v.mission
	for skips := 0; skips < maxSkips && index < len(v.items()); skips++ {
		item := v.items()[index]
		m.index = index
		switch {
		case takesTime(item.Command):
			v.reportReached(done)
			v.beginItem(item)
			return
		case item.Command == mav.MAV_CMD_DO_JUMP:
			index = m.jumps.Next(index, item)
			continue
		case item.Command == mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
			v.reportReached(done)
			v.sendStray(v.Address.System, mav.CommandLong{Command: item.Command}, strayRepeats)
			v.finishMission(index, rtlMode)
			return
		case item.Command == mav.MAV_CMD_DO_CHANGE_SPEED:
			v.nav.speed = float64(item.Param2)
		default:
			v.PassOn(item)
		}
		v.sendStray(v.Address.System, mav.CommandLong{
			Command: item.Command, Param1: item.Param1, Param2: item.Param2, Param3: item.Param3, Param4: item.Param4,
		}, strayRepeats)
		done, index = index, index+1
	}
	v.finishMission(done, hold)
}

func (v *vehicle) finishMission(done int, next *mode) {
	v.mission.finished = true
	v.reportReached(done)
	if v.Landed {
		v.inform("Mission finished, landed")
		return
	}
	v.inform("Mission finished, loitering")
	last := v.nav.leg
	v.afterDisarm = hold
	v.intend(next)
	if next == hold && v.Pos().Range(last.To) < 2*v.Param(acceptRadius) {
		v.nav.leg = last
	}
}

func (v *vehicle) beginItem(item mav.MissionItemInt) {
	m := &v.mission
	m.item, m.inside = item, onboard.Condition{}
	if !hasPosition(item.Command) {
		m.stage, v.nav.leg.Exit = itemTravel, 0
		return
	}
	height := v.LocateItem(item).U
	if v.Landed && item.Command != mav.MAV_CMD_NAV_TAKEOFF {
		height = max(height, v.Pos().U+v.Param(takeoffAlt))
	}
	if !v.Landed && (item.Command != mav.MAV_CMD_NAV_TAKEOFF || height <= v.Pos().U) {
		v.travel()
		return
	}
	m.stage = itemClimb
	v.inform("Climb to %.1f meters above home", height-v.Home.U)
	v.climbTo(v.Ctl.Pos.WithUp(height))
}

// travel heads for the item's place. Its yaw is in degrees, and 0, 0 is a place like any other.
func (v *vehicle) travel() {
	m := &v.mission
	target := v.LocateItem(m.item)
	if m.item.Command == mav.MAV_CMD_NAV_LAND {
		target.U = v.Ctl.Pos.U
	}
	m.stage = itemTravel
	v.goTo(target, geo.Degrees(m.item.Param4).Radians())
	if m.item.Command != mav.MAV_CMD_NAV_WAYPOINT || m.item.Param1 > 0 {
		return
	}
	for _, next := range v.items()[m.index+1:] {
		if next.Command == mav.MAV_CMD_NAV_WAYPOINT {
			v.nav.leg = v.nav.leg.Through(v.LocateItem(next), v.limits())
		}
		if takesTime(next.Command) || next.Command == mav.MAV_CMD_DO_JUMP || next.Command == mav.MAV_CMD_NAV_RETURN_TO_LAUNCH {
			return
		}
	}
}

func (v *vehicle) flyMission() {
	m := &v.mission
	switch {
	case m.finished || m.unchecked || !m.valid:
		v.flyLeg()
	case m.stage == itemClimb:
		if v.climb() {
			v.travel()
		}
	case m.stage == itemDescend:
		if v.descend(); v.Landed {
			v.advanceTo(m.index+1, m.index)
		}
	default:
		v.flyLeg()
		if !v.itemDone() {
			return
		}
		if m.item.Command == mav.MAV_CMD_NAV_LAND {
			m.stage = itemDescend
		} else {
			v.advanceTo(m.index+1, m.index)
		}
	}
}

func (v *vehicle) itemDone() bool {
	m := &v.mission
	radius, wait := v.Param(acceptRadius), float64(m.item.Param1)
	switch m.item.Command {
	case mav.MAV_CMD_NAV_LOITER_UNLIM:
		return false
	case mav.MAV_CMD_NAV_DELAY:
		return m.inside.Held(true, v.Now, onboard.Seconds(wait))
	case mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_CMD_NAV_LAND:
		wait = 0
	case mav.MAV_CMD_NAV_WAYPOINT:
		if m.item.Param2 > 0 {
			radius = float64(m.item.Param2)
		}
	}
	passed := v.nav.leg.Passed(v.Ctl.Pos) && v.atHeight()
	facing := math.IsNaN(float64(m.item.Param4)) || !v.Ctl.Turning()
	return m.inside.Held((v.arrived(radius) || passed) && facing, v.Now, onboard.Seconds(wait))
}

func (v *vehicle) reportReached(index int) {
	if m := &v.mission; index >= 0 {
		m.reached, m.repeatsLeft, m.repeatAt = index, reachedRepeats, v.Now+time.Second
		v.Send(&mav.MissionItemReached{Seq: uint16(index)})
	}
}

// checkMission repeats the last report, and judges a new mission: only now, after its upload was accepted.
// A new mission that arrives in Mission mode starts at once.
func (v *vehicle) checkMission() {
	m := &v.mission
	if m.repeatsLeft > 0 && v.Now >= m.repeatAt {
		m.repeatsLeft, m.repeatAt = m.repeatsLeft-1, v.Now+time.Second
		v.Send(&mav.MissionItemReached{Seq: uint16(m.reached)})
	}
	if !m.unchecked || !v.HasHome {
		return
	}
	problem := v.infeasibility()
	m.unchecked, m.valid = false, problem == "" && len(v.items()) > 0
	if problem != "" {
		v.warn("%s", problem)
	}
	switch {
	case v.mode != missionMode || !v.Armed:
	case m.valid:
		v.startMission()
	default:
		v.warn("No valid mission available, loitering")
		v.intend(hold)
	}
}
