package sim_test

import (
	"slices"
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

func TestMissionFliesEveryKindOfItem(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		held := g.waypoint(40, 40, 15)
		held.Param1 = 20
		g.stream(mav.MsgMissionCurrent)
		g.startMission(g.takeoffItem(10), g.waypoint(0, 40, 10), held, doItem(mav.MAV_CMD_DO_JUMP, float32(g.firstItem()+1), 1),
			doItem(mav.MAV_CMD_NAV_DELAY, 10, 0), g.item(mav.MAV_CMD_NAV_LAND, 40, 0, 0))
		var atHeld float64
		g.until("landing", 300, func(s sim.Truth) bool {
			if geo.Hypot(s.East-40, s.North-40) < 2.5 {
				atHeld += 0.1
			}
			return !s.Armed
		})
		near(t, "seconds at the held point", atHeld, 2*20+10+6, 6)
		if want := pick(g, []int{0, 1, 2, 1, 2, 4}, []int{0, 1, 2, 1, 2, 4, 5}); !slices.Equal(g.reached(), want) {
			t.Errorf("reached %v, want %v", g.reached(), want)
		}
		g.wait(1)
		g.wantAt(40, 0, 0)
		g.wantMode(pick(g, "AUTO", "MISSION"))
		equal(t, "mission_state", last[*mav.MissionCurrent](g).MissionState, pick[uint8](g, mav.MISSION_STATE_ACTIVE, mav.MISSION_STATE_COMPLETE))
	})
}

func TestSpeedItemHidesTheWaypointBeforeIt(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.startMission(g.takeoffItem(10), g.waypoint(0, 40, 10), doItem(mav.MAV_CMD_DO_CHANGE_SPEED, 1, 3),
			g.waypoint(150, 40, 10), g.waypoint(150, 200, 10))
		g.until("second leg", 100, func(s sim.Truth) bool { return s.East > 75 })
		near(t, "speed on the next leg", g.Truth().GroundSpeed, pick(g, 10.0, 3), 0.6)
		g.until("third leg", 100, func(s sim.Truth) bool { return s.North > 120 })
		near(t, "speed on the leg after it", g.Truth().GroundSpeed, 3, 0.6)
		g.wait(40)
		if want := []int{0, 2, 3, 4}; !slices.Equal(g.reached(), want) {
			t.Errorf("reached %v, want %v", g.reached(), want)
		}
		g.wantAt(150, 200, 10)
		g.wantMode(pick(g, "AUTO", "HOLD"))
	})
}

func TestMissionResumesSkipsAndReturns(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.stream(mav.MsgMissionCurrent)
		g.startMission(g.takeoffItem(10), g.waypoint(0, 100, 10), g.waypoint(900, 100, 10), g.waypoint(-30, 100, 10),
			doItem(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, 0, 0))
		g.until("first leg", 40, func(s sim.Truth) bool { return s.North > 20 })
		g.want(accepted, pick(g, setMode(17), setMode(4, 3)))
		g.wait(20)
		near(t, "speed", g.Truth().GroundSpeed, 0, 0.6)
		equal(t, "mission_state", last[*mav.MissionCurrent](g).MissionState, pick[uint8](g, mav.MISSION_STATE_NOT_STARTED, mav.MISSION_STATE_PAUSED))
		g.want(accepted, pick(g, setMode(3), setMode(4, 4)))
		g.until("second leg", 40, func(s sim.Truth) bool { return s.East > 10 })

		skipTo := g.firstItem() + 3
		g.want(pick(g, accepted, unsupported), long(mav.MAV_CMD_DO_SET_MISSION_CURRENT, float32(skipTo)))
		g.send(&mav.MissionSetCurrent{TargetSystem: 1, TargetComponent: 1, Seq: uint16(skipTo)})
		equal(t, "the current item", int(last[*mav.MissionCurrent](g).Seq), skipTo)
		g.untilDisarmed(200)
		g.wantAt(0, 0, 0)
		near(t, "greatest distance", g.Truth().MaxFromHome, 105, 3)
		equal(t, "RTL was a mode", slices.Contains(g.Truth().Modes, "RTL"), g.px4)
	})
}

func TestEndlessLoopOfJumpsEndsTheMission(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.stream(mav.MsgMissionCurrent)
		g.startMission(g.takeoffItem(5), doItem(mav.MAV_CMD_DO_JUMP, float32(g.firstItem()+1), -1))
		g.wait(20)
		equal(t, "mission_state", last[*mav.MissionCurrent](g).MissionState, mav.MISSION_STATE_COMPLETE)
	})
}

func TestOldFloatItemsAreServedAndStorageOutlivesAReboot(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.sendCount(0, 2)
		for seq := range uint16(2) {
			g.send(&mav.MissionItem{TargetSystem: 1, TargetComponent: 1, Seq: seq, Command: mav.MAV_CMD_NAV_WAYPOINT, X: 47.5, Y: 8.25, Z: 600})
		}
		equal(t, "the request after a float item", last[*mav.MissionRequest](g).Seq, 1)
		g.Reboot()
		g.wait(6)
		equal(t, "the stored latitude", g.Mission()[1].X, 475000000)
		g.send(&mav.MissionRequestList{TargetSystem: 1, TargetComponent: 1})
		for seq := range uint16(2) {
			g.send(&mav.MissionRequest{TargetSystem: 1, TargetComponent: 1, Seq: seq})
		}
		equal(t, "the longitude read back", last[*mav.MissionItem](g).Y, 8.25)
	})
}
