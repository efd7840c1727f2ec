package sim_test

import (
	"math"
	"slices"
	"testing"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

func TestPX4AcceptsAModeBeforeItRefusesIt(t *testing.T) {
	g := px4(t).hover(5)
	g.heard = nil
	g.want(rejected, setMode(3))
	acks := all[*mav.CommandAck](g)
	if len(acks) != 2 || acks[0].Result != accepted {
		t.Errorf("got %d answers, the first %+v; want two, the first ACCEPTED", len(acks), acks[0])
	}
	g.want(accepted, setMode(99))
	g.wantMode("HOLD")
}

func TestPX4KeepsTextsUntilItHearsAGroundStation(t *testing.T) {
	g := px4(t)
	g.silent = true
	g.FailPrearm("Compass not calibrated")
	g.want(rejected, long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, 21196))
	g.wait(2)
	equal(t, "texts", g.texts(), "")
	g.silent = false
	g.wantText("Arming denied: Resolve system health failures first\t")
	g.wantText("Preflight Fail: Compass not calibrated\t")
	status := last[*mav.SysStatus](g)
	equal(t, "the pre-arm bit", status.OnboardControlSensorsHealth&mav.MAV_SYS_STATUS_PREARM_CHECK, 0)
}

func TestPX4RelativeAltitudeIsAMSLBeforeHome(t *testing.T) {
	g := newGround(t, sim.Config{Firmware: sim.PX4, Boot: sim.BootRecorded})
	g.wait(4)
	near(t, "first relative_alt", float64(all[*mav.GlobalPositionInt](g)[0].RelativeAlt)/1000, 488, 1)
	near(t, "last relative_alt", float64(last[*mav.GlobalPositionInt](g).RelativeAlt)/1000, 0, 1)
	equal(t, "the unasked answer", last[*mav.CommandAck](g).Command, mav.MAV_CMD_DO_GRIPPER)
	equal(t, "its own commands", len(all[*mav.CommandLong](g)), 4)
}

func TestPX4TakeoffTraps(t *testing.T) {
	t.Run("a height above home stays down", func(t *testing.T) {
		g := px4(t)
		g.arm()
		g.want(accepted, long(mav.MAV_CMD_NAV_TAKEOFF, nan, nan, nan, nan, nan, nan, 10))
		g.wantText("Already higher than takeoff altitude")
		g.untilDisarmed(12)
		near(t, "greatest height", g.Truth().MaxHeight, 0, 0)
	})
	t.Run("the next arming launches", func(t *testing.T) {
		g := px4(t)
		g.want(accepted, g.takeoffCommand(8))
		g.wait(30)
		g.want(accepted, armCommand())
		g.wait(20)
		g.wantAt(0, 0, 8)
	})
	t.Run("0, 0 is a place", func(t *testing.T) {
		g := px4(t)
		g.arm()
		g.want(accepted, long(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, 508))
		g.until("flight south", 20, func(s sim.Truth) bool { return s.North < -30 })
	})
	t.Run("it can start the stored mission", func(t *testing.T) {
		g := px4(t)
		g.setParam("COM_TAKEOFF_ACT", 1)
		g.uploadMission(g.waypoint(0, 50, 10))
		g.arm()
		g.want(accepted, g.takeoffCommand(5))
		g.untilMode("MISSION", 15)
	})
}

func TestPX4RepositionTraps(t *testing.T) {
	t.Run("the frame is dropped", func(t *testing.T) {
		g := px4(t).hover(10)
		m := g.goTo(0, 30, 0)
		m.Frame, m.Z = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, 20
		g.want(accepted, m)
		g.until("ground", 12, func(s sim.Truth) bool { return !s.InAir })
	})
	t.Run("yaw is in radians and speed counts", func(t *testing.T) {
		g := px4(t).hover(10)
		m := g.goTo(0, 200, 10)
		m.Param1, m.Param4 = 2, 180
		g.want(accepted, m)
		g.wait(30)
		near(t, "heading", g.Truth().Heading, 233, 1)
		near(t, "speed", g.Truth().GroundSpeed, 2, 0.5)
	})
	t.Run("UNSUPPORTED is flown", func(t *testing.T) {
		g := px4(t).hover(10)
		m := g.goTo(0, 20, 10)
		m.Param2 = 0
		g.want(unsupported, m)
		g.wait(15)
		g.wantAt(0, 20, 10)
	})
	t.Run("it takes off", func(t *testing.T) {
		g := px4(t)
		g.arm()
		g.want(accepted, g.goTo(0, 20, 10))
		g.wait(20)
		g.wantAt(0, 20, 10)
	})
	t.Run("only the empty form stops", func(t *testing.T) {
		g := px4(t).hover(10)
		g.want(accepted, g.goTo(0, 500, 10))
		g.wait(6)
		m := g.goTo(0, 0, 10)
		m.X, m.Y = math.MaxInt32, math.MaxInt32
		g.want(accepted, m)
		g.want(unsupported, long(mav.MAV_CMD_DO_PAUSE_CONTINUE, 0))
		g.wait(2)
		from := g.Truth()
		near(t, "speed", from.GroundSpeed, 4.4, 0.6)
		m.Z = nan
		g.want(accepted, m)
		g.wait(10)
		near(t, "stopping distance", g.Truth().North-from.North, 8, 1.5)
	})
}

func TestPX4OffboardNeedsAStreamAndReturnsWithoutOne(t *testing.T) {
	g := px4(t).hover(10)
	g.want(rejected, setMode(6))
	g.streamFor(1, velocity(3))
	g.wantAt(0, 0, 10)
	g.want(accepted, setMode(6))
	g.streamFor(5, velocity(3))
	near(t, "speed", g.Truth().GroundSpeed, 3, 0.6)
	wrongFrame := &mav.SetPositionTargetGlobalInt{TargetSystem: 1, CoordinateFrame: mav.MAV_FRAME_GLOBAL, TypeMask: 3527}
	g.streamFor(1.2, wrongFrame)
	g.wantMode("RTL")
}

func TestPX4BrokenUploadKeepsTheOldMission(t *testing.T) {
	g := px4(t)
	g.uploadMission(g.takeoffItem(10), g.waypoint(0, 30, 10))
	g.sendCount(0, 3)
	g.sendItem(0, 0, g.takeoffItem(7))
	g.wait(5)
	g.wantText("Operation timeout")
	speed := doItem(mav.MAV_CMD_DO_CHANGE_SPEED, 1, 3)
	speed.Frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT
	equal(t, "a speed item in a global frame", g.uploadMission(g.takeoffItem(7), speed), mav.MAV_MISSION_UNSUPPORTED)
	equal(t, "the takeoff's altitude", g.Mission()[0].Z, 498)

	g.send(&mav.MissionRequestList{TargetSystem: 1, TargetComponent: 1})
	equal(t, "an upload during an unfinished download", g.uploadMission(g.takeoffItem(7)), mav.MAV_MISSION_ERROR)
}

func TestPX4AcceptsAMissionThatItWillNotFly(t *testing.T) {
	g := px4(t)
	g.setParam("GF_MAX_HOR_DIST", 50)
	for text, items := range map[string][]mav.MissionItemInt{
		"Geofence violation for waypoint 2": {g.takeoffItem(10), g.waypoint(0, 100, 10)},
		"takeoff not first waypoint item":   {g.waypoint(0, 10, 10), g.takeoffItem(10)},
		"Takeoff altitude below home":       {g.takeoffItem(-5)},
	} {
		equal(t, "the upload's result", g.uploadMission(items...), mav.MAV_MISSION_ACCEPTED)
		g.wantText(text)
		g.want(denied, long(mav.MAV_CMD_MISSION_START))
	}
	equal(t, "armed", g.Truth().Armed, false)
}

func TestPX4UploadInMissionModeStartsAtOnce(t *testing.T) {
	g := px4(t)
	items := []mav.MissionItemInt{g.takeoffItem(10), g.waypoint(0, 500, 10)}
	g.uploadMission(items...)
	g.want(denied, long(mav.MAV_CMD_MISSION_START, nan))
	g.want(accepted, long(mav.MAV_CMD_MISSION_START))
	g.wait(20)
	g.uploadMission(slices.Clone(items)...)
	g.wait(1)
	equal(t, "the item after the same mission again", last[*mav.MissionCurrent](g).Seq, 1)
	g.uploadMission(g.waypoint(30, 0, 10))
	g.untilMode("HOLD", 30)
	g.wait(5)
	g.wantAt(30, 0, 10)
}

func TestPX4IntegersTravelAsBits(t *testing.T) {
	g := px4(t)
	for _, c := range []struct {
		sent float32
		kind uint8
		want float64
	}{
		{math.Float32frombits(math.MaxUint32), mav.MAV_PARAM_TYPE_INT32, -1},
		{1, mav.MAV_PARAM_TYPE_INT32, 1065353216},
		{2, mav.MAV_PARAM_TYPE_REAL32, 1065353216},
	} {
		g.send(paramSet("NAV_DLL_ACT", c.sent, c.kind))
		got, _ := g.Param("NAV_DLL_ACT")
		equal(t, "NAV_DLL_ACT", got, c.want)
	}
	equal(t, "echoes", len(all[*mav.ParamValue](g)), 2)
	equal(t, "the echo of a cast", last[*mav.ParamValue](g).ParamValue, 1)
}

func TestPX4TerminationCannotBeLeft(t *testing.T) {
	g := px4(t).hover(20)
	g.want(accepted, long(mav.MAV_CMD_DO_FLIGHTTERMINATION, 1))
	g.want(rejected, setMode(4, 3))
	g.wait(4)
	equal(t, "crashed", g.Truth().Crashed, true)
	equal(t, "system_status", last[*mav.Heartbeat](g).SystemStatus, mav.MAV_STATE_FLIGHT_TERMINATION)
}

func TestPX4NamesItsRallyPointsInMissionCurrent(t *testing.T) {
	g := px4(t)
	point := g.item(mav.MAV_CMD_NAV_RALLY_POINT, 20, 0, 15)
	for _, points := range [][]mav.MissionItemInt{{point}, nil} {
		g.upload(mav.MAV_MISSION_TYPE_RALLY, points...)
		id := last[*mav.MissionAck](g).OpaqueId
		g.wait(2)
		equal(t, "rally_points_id", last[*mav.MissionCurrent](g).RallyPointsId, id)
		equal(t, "a non-zero id", id != 0, len(points) > 0)
	}
}
