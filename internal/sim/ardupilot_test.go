package sim_test

import (
	"math"
	"slices"
	"testing"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

func TestArduCopterSendsOnlyHeartbeatsUntilAskedAndForgetsAtReboot(t *testing.T) {
	g := ardu(t)
	g.wait(5)
	equal(t, "messages", len(g.heard), len(all[*mav.Heartbeat](g)))
	g.send(&mav.RequestDataStream{TargetSystem: 1, ReqMessageRate: 4, StartStop: 1})
	g.wait(5)
	near(t, "positions in 5 s", float64(len(all[*mav.GlobalPositionInt](g))), 20, 1)
	equal(t, "landed states", len(all[*mav.ExtendedSysState](g)), 0)
	g.want(denied, long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MsgAttitude, 1e5, nan))
	g.want(accepted, long(mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN, 1))
	g.heard = nil
	g.wait(10)
	equal(t, "positions after a reboot", len(all[*mav.GlobalPositionInt](g)), 0)
	equal(t, "heartbeats after a reboot", len(all[*mav.Heartbeat](g)), 10)
}

func TestArduCopterReportsZeroZeroAndNoHomeBeforeAFix(t *testing.T) {
	g := newGround(t, sim.Config{Boot: sim.BootRecorded})
	g.wait(3)
	g.stream(mav.MsgGlobalPositionInt)
	equal(t, "latitude", last[*mav.GlobalPositionInt](g).Lat, 0)
	g.want(accepted, long(mav.MAV_CMD_REQUEST_MESSAGE, mav.MsgHomePosition))
	equal(t, "homes", len(all[*mav.HomePosition](g)), 0)
	g.wait(20)
	near(t, "latitude", float64(last[*mav.GlobalPositionInt](g).Lat)/1e7, float64(g.start.Position.Lat), 1e-5)
	g.want(accepted, setMode(4))
	g.want(failed, long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, 2989))
	g.wantText("Arm: Need Position Estimate")
}

func TestArduCopterGivesTheReasonAfterTheRefusal(t *testing.T) {
	g := ardu(t)
	const reason = "Compass not calibrated, and this text needs a second chunk"
	g.FailPrearm(reason)
	g.send(armCommand())
	equal(t, "result", last[*mav.CommandAck](g).Result, failed)
	equal(t, "texts with the answer", g.texts(), "")
	g.wantText("Arm: " + reason)
	equal(t, "last chunk", last[*mav.Statustext](g).ChunkSeq, 1)
	g.want(accepted, long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, 2989))
}

func TestArduCopterLoiterSinksAndStabilizeFalls(t *testing.T) {
	g := ardu(t).hover(20)
	g.want(accepted, long(mav.MAV_CMD_NAV_LOITER_UNLIM))
	g.wait(4)
	near(t, "height", g.Truth().Height, 11.3, 0.5)
	g.want(accepted, setMode(0))
	g.wait(2)
	equal(t, "crashed", g.Truth().Crashed, true)
}

func TestArduCopterStopsInAboutTwentyOneMetres(t *testing.T) {
	for name, stop := range map[string]mav.Message{"BRAKE": setMode(17), "pause": long(mav.MAV_CMD_DO_PAUSE_CONTINUE, 0)} {
		g := ardu(t).hover(10)
		g.want(accepted, g.goTo(0, 500, 10))
		g.wait(10)
		from := g.Truth()
		near(t, "speed", from.GroundSpeed, 10, 0.1)
		g.want(accepted, stop)
		g.wait(10)
		near(t, "distance of "+name, g.Truth().North-from.North, 21, 1.5)
	}
}

func TestArduCopterRepositionIgnoresSpeedAndYaw(t *testing.T) {
	g := ardu(t).hover(10)
	m := g.goTo(200, 0, 0)
	m.Frame, m.Z, m.Param1, m.Param4 = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, 15, 2, math.Pi
	g.want(accepted, m)
	g.wait(8)
	near(t, "speed", g.Truth().GroundSpeed, 10, 0.2)
	near(t, "heading", g.Truth().Heading, 90, 1)
	g.wait(25)
	g.wantAt(200, 0, 15)
	for _, m.Z = range []float32{0, nan} {
		g.want(denied, m)
	}
}

func TestArduCopterGotoBeforeLiftOffCancelsTheTakeoff(t *testing.T) {
	g := ardu(t)
	g.arm()
	g.want(accepted, g.takeoffCommand(10))
	g.want(accepted, g.goTo(0, 30, 10))
	g.untilDisarmed(11)
	near(t, "greatest height", g.Truth().MaxHeight, 0, 0)
}

func TestArduCopterForgetsASpeedSetBeforeTheFirstGoto(t *testing.T) {
	g := ardu(t).hover(10)
	g.want(accepted, long(mav.MAV_CMD_DO_CHANGE_SPEED, 1, 3))
	g.want(accepted, g.goTo(0, 500, 10))
	g.wait(8)
	near(t, "speed", g.Truth().GroundSpeed, 10, 0.2)
	g.want(accepted, long(mav.MAV_CMD_DO_CHANGE_SPEED, 1, 3))
	g.want(accepted, g.goTo(0, 600, 10))
	g.wait(8)
	near(t, "speed", g.Truth().GroundSpeed, 3, 0.2)
}

func TestArduCopterPausedGuidedIgnoresNewTargets(t *testing.T) {
	g := ardu(t).hover(10)
	g.want(accepted, long(mav.MAV_CMD_DO_PAUSE_CONTINUE, 0))
	g.want(accepted, g.goTo(0, 30, 10))
	g.wait(15)
	g.wantAt(0, 0, 10)
	g.want(accepted, long(mav.MAV_CMD_DO_PAUSE_CONTINUE, 1))
	g.wait(15)
	g.wantAt(0, 30, 10)
}

func TestArduCopterRepeatedRelativeYawTurnsTwice(t *testing.T) {
	g := ardu(t).hover(10)
	for range 2 {
		g.want(accepted, long(mav.MAV_CMD_CONDITION_YAW, 45, 0, -1, 1))
		g.wait(3)
	}
	near(t, "heading", g.Truth().Heading, 270, 1)
	g.want(accepted, long(mav.MAV_CMD_CONDITION_YAW, 260, 30, 1, 0))
	g.wait(3)
	near(t, "heading on the long way round", g.Truth().Heading, 0.5, 1.5)
}

func TestArduCopterSetpoints(t *testing.T) {
	g := ardu(t).hover(10)
	g.streamFor(5, velocity(3))
	from := g.Truth().North
	g.wait(10)
	near(t, "distance after the stream stops", g.Truth().North-from, 11.5, 1)
	g.wantMode("GUIDED")

	from = g.Truth().North
	for range 2 {
		g.send(&mav.SetPositionTargetLocalNed{TargetSystem: 1, CoordinateFrame: mav.MAV_FRAME_LOCAL_OFFSET_NED, TypeMask: 3576, Y: 5})
		g.wait(8)
	}
	g.wantAt(10, float64(from), 10)

	g.want(accepted, g.goTo(500, 0, 10))
	g.wait(5)
	g.send(velocity(nan))
	g.wait(8)
	near(t, "speed after a bad setpoint", g.Truth().GroundSpeed, 0, 0.1)
}

func TestArduCopterFenceIsOffUntilEnabledAndThenAddsItsOwnLimits(t *testing.T) {
	g := ardu(t).hover(10)
	g.upload(mav.MAV_MISSION_TYPE_FENCE, g.circle(mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, 0, 0, 30))
	g.want(accepted, g.goTo(0, 50, 10))
	g.want(accepted, g.goTo(0, 0, 10))
	g.setParam("FENCE_ENABLE", 1)
	g.want(failed, g.goTo(0, 50, 10))
	g.want(failed, g.goTo(0, 0, 101))
	g.streamFor(20, velocity(5))
	g.wantAt(0, 28, 10)
}

func TestArduCopterGCSFailsafeNeedsTheConfiguredSystem(t *testing.T) {
	g := newGround(t, sim.Config{Params: map[string]float64{"FS_GCS_ENABLE": 1, "MAV_GCS_SYSID": 254}}).hover(10)
	g.silent = true
	g.wait(30)
	g.wantMode("GUIDED")
}

func TestArduCopterBrokenUploadLeavesAMixture(t *testing.T) {
	g := ardu(t)
	g.uploadMission(g.takeoffItem(10), g.waypoint(0, 30, 11), g.waypoint(30, 30, 12), g.waypoint(30, 0, 13))
	g.sendCount(0, 4)
	g.sendItem(0, 0, g.waypoint(900, 900, 77))
	g.sendItem(0, 1, g.takeoffItem(7))
	g.sendItem(0, 1, g.takeoffItem(7))
	equal(t, "answer to a duplicate", last[*mav.MissionAck](g).Type, mav.MAV_MISSION_INVALID_SEQUENCE)
	g.wait(9)
	equal(t, "final answer", last[*mav.MissionAck](g).Type, mav.MAV_MISSION_OPERATION_CANCELLED)
	var heights []float64
	for _, item := range g.Mission() {
		heights = append(heights, math.Round(float64(item.Z)-float64(g.start.AMSL)))
	}
	if want := []float64{0, 7, 11, 12}; !slices.Equal(heights, want) {
		t.Errorf("the stored heights are %v, want %v", heights, want)
	}
}

func TestArduCopterAutoAloneWaitsForTheThrottle(t *testing.T) {
	g := ardu(t)
	g.uploadMission(g.takeoffItem(10), g.waypoint(0, 30, 10))
	g.arm()
	g.want(accepted, setMode(3))
	g.untilDisarmed(11)
	near(t, "greatest height", g.Truth().MaxHeight, 0, 0)
}

func TestArduCopterCastsParameters(t *testing.T) {
	g := ardu(t)
	for sent, want := range map[float32]float64{2500.7: 2500, 16777217: 16777216, math.Float32frombits(3000): 0, -5: -5} {
		g.send(paramSet("rtl_alt", sent, mav.MAV_PARAM_TYPE_UINT8))
		got, _ := g.Param("RTL_ALT")
		equal(t, "RTL_ALT", got, want)
		equal(t, "the echo's index", last[*mav.ParamValue](g).ParamIndex, math.MaxUint16)
	}
}

func TestArduCopterTakesUpANewFenceTypeOnlyWhenEnabledAgain(t *testing.T) {
	g := newGround(t, sim.Config{Params: map[string]float64{"FENCE_ENABLE": 1, "FENCE_TYPE": 2}}).hover(10)
	g.setParam("FENCE_TYPE", 3)
	g.want(accepted, g.goTo(0, 0, 101))
	g.want(failed, long(mav.MAV_CMD_DO_FENCE_ENABLE, 1, 8))
	g.want(accepted, long(mav.MAV_CMD_DO_FENCE_ENABLE, 1, 1))
	g.want(failed, g.goTo(0, 0, 101))
}

func TestArduCopterCountsRallyPointsInAParameter(t *testing.T) {
	g := ardu(t)
	point := g.item(mav.MAV_CMD_NAV_RALLY_POINT, 20, 0, 15)
	for _, points := range [][]mav.MissionItemInt{{point, point}, nil} {
		g.upload(mav.MAV_MISSION_TYPE_RALLY, points...)
		total, _ := g.Param("RALLY_TOTAL")
		equal(t, "RALLY_TOTAL", int(total), len(points))
	}
}
