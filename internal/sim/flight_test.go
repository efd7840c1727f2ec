package sim_test

import (
	"slices"
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

func TestWholeFlightInAGustyWind(t *testing.T) {
	home := &sim.Home{At: geo.LatLon{Lat: 52, Lon: 179.9999}, AMSL: -30}
	onBoth(t, sim.Config{Home: home, Wind: sim.Wind{Speed: 6, From: 250, Gust: 2}}, func(t *testing.T, g *ground) {
		g.hover(20)
		g.want(accepted, g.goTo(80, -60, 25))
		g.wait(35)
		near(t, "distance from the target", geo.Hypot(g.Truth().East-80, g.Truth().North+60), 0, 1.2)
		near(t, "altitude", g.Truth().AMSL, -5, 1)
		g.want(accepted, long(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH))
		g.untilDisarmed(120)
		got := g.Truth()
		equal(t, "crashed", got.Crashed, false)
		near(t, "distance from home", got.FromHome, 0, 1.5)
		near(t, "greatest height", got.MaxHeight, pick(g, 25.0, 30), 2)
		g.wantMode(pick(g, "RTL", "HOLD"))
		g.want(pick(g, failed, accepted), armCommand())
	})
}

func TestVehicleLeansIntoTheWindAndDriftsWithoutAPosition(t *testing.T) {
	onBoth(t, sim.Config{Wind: sim.Wind{Speed: 5}}, func(t *testing.T, g *ground) {
		g.hover(15).stream(mav.MsgAttitude, mav.MsgGlobalPositionInt)
		g.wait(1)
		near(t, "pitch", geo.FromRadians(float64(last[*mav.Attitude](g).Pitch)), -10, 4)
		g.SetGPS(false)
		g.untilMode("LAND", 7)
		before := last[*mav.GlobalPositionInt](g)
		g.wait(6)
		after := last[*mav.GlobalPositionInt](g)
		equal(t, "the reported latitude", after.Lat, before.Lat)
		equal(t, "the position keeps coming", after.TimeBootMs > before.TimeBootMs, !g.px4)
		if g.Truth().North > -10 {
			t.Errorf("it is %.1f m north; want it blown south", g.Truth().North)
		}
		g.want(pick(g, failed, rejected), long(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH))
	})
}

func TestBatteryLastsTwentyFiveMinutesAndThenTheVehicleFalls(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.setParam(pick(g, "BATT_FS_LOW_ACT", "COM_LOW_BAT_ACT"), 0)
		g.hover(20).until("crash", 1800, func(s sim.Truth) bool { return s.Crashed })
		near(t, "minutes", g.Time().Minutes(), 25, 0.5)
		g.untilDisarmed(1)
	})
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.setParam(pick(g, "BATT_CAPACITY", "BAT1_CAPACITY"), 1650)
		g.hover(10).wait(350)
		near(t, "charge of half the pack", g.Truth().BatteryPercent, 51, 2)
	})
}

func TestEstimateIsNoisierOnPX4(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.hover(10).stream(mav.MsgGlobalPositionInt)
		g.heard = nil
		g.wait(60)
		var heights []float64
		for _, m := range all[*mav.GlobalPositionInt](g) {
			heights = append(heights, float64(m.RelativeAlt)/1000)
		}
		near(t, "spread of relative_alt", slices.Max(heights)-slices.Min(heights), pick(g, 0.05, 2.5), pick(g, 0.05, 1.5))
	})
}

func TestIdleOrStuckVehicleDisarmsItself(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		for _, stuck := range []bool{false, true} {
			g.StickToGround(stuck)
			g.arm()
			armedAt := g.Time()
			if stuck {
				g.want(accepted, g.takeoffCommand(10))
			}
			g.untilDisarmed(15)
			near(t, "seconds to disarm", (g.Time() - armedAt).Seconds(), pick(g, 10.0, 11), 0.3)
		}
		near(t, "greatest height", g.Truth().MaxHeight, 0, 0)
	})
}

func TestHomeMovesToTheArmingSpot(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.Carry(40, 0)
		g.hover(10)
		near(t, "home's east", float64(last[*mav.HomePosition](g).Y), 40, 1)
		g.Carry(500, 0)
		g.want(accepted, g.goTo(0, 0, 10))
		g.wait(20)
		g.want(accepted, long(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH))
		g.untilDisarmed(120)
		g.wantAt(40, 0, 0)
	})
}

func TestSelectingThePresentModeDoesNotStopAGoto(t *testing.T) {
	onBoth(t, sim.Config{}, func(_ *testing.T, g *ground) {
		g.hover(10).want(accepted, g.goTo(0, 100, 10))
		g.wait(4)
		g.want(accepted, pick(g, setMode(4), setMode(4, 3)))
		g.wait(30)
		g.wantAt(0, 100, 10)
	})
}

func TestDisarmInFlightNeedsForceAndCrashes(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.hover(15).want(pick(g, failed, rejected), long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 0))
		g.want(accepted, long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 0, 21196))
		g.wait(3)
		equal(t, "crashed", g.Truth().Crashed, true)
	})
}

func TestReturnIsLowNearHomeAndCanEndInAHover(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.setParam(pick(g, "RTL_ALT_FINAL", "RTL_LAND_DELAY"), pick(g, 400.0, -1))
		g.hover(3).want(accepted, g.goTo(0, pick[geo.Meters](g, 3, 8), 3))
		g.wait(10)
		g.want(accepted, long(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH))
		g.wait(90)
		near(t, "greatest height", g.Truth().MaxHeight, pick(g, 9.0, 8), 2)
		near(t, "height", g.Truth().Height, pick(g, 4.0, 8), 2)
		equal(t, "armed", g.Truth().Armed, true)
	})
}

func TestReturnGoesToANearerRallyPoint(t *testing.T) {
	onBoth(t, sim.Config{}, func(_ *testing.T, g *ground) {
		g.upload(mav.MAV_MISSION_TYPE_RALLY, g.item(mav.MAV_CMD_NAV_RALLY_POINT, 30, 100, 5))
		g.hover(10).want(accepted, g.goTo(0, 90, 10))
		g.wait(30)
		g.want(accepted, long(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH))
		g.untilDisarmed(120)
		g.wantAt(30, 100, 0)
	})
}

func TestPilotTakesOver(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.hover(10).want(accepted, g.goTo(0, 300, 10))
		g.wait(8)
		if err := g.PilotMode("WARP"); err == nil {
			t.Error("an unknown mode was taken")
		}
		mode := pick(g, "LOITER", "POSCTL")
		if err := g.PilotMode(mode); err != nil {
			t.Fatal(err)
		}
		g.wait(30)
		g.wantMode(mode)
		near(t, "speed", g.Truth().GroundSpeed, 0, 0.6)
		near(t, "height", g.Truth().Height, 10, 1)
		g.SetTransmitter(sim.TransmitterOff)
		g.untilMode("RTL", 7)
		g.PilotDisarm()
		equal(t, "armed", g.Truth().Armed, false)
	})
}

func TestLinkLossIsIgnoredUntilSwitchedOnAndAGotoCancelsIt(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.hover(10).want(accepted, g.goTo(0, 100, 10))
		g.silent = true
		g.wait(40)
		g.wantAt(0, 100, 10)
		g.silent = false
		g.wait(2)
		g.setParam(pick(g, "FS_GCS_ENABLE", "NAV_DLL_ACT"), pick(g, 1.0, 2))
		g.silent = true
		silentAt := g.Time()
		g.untilMode("RTL", 20)
		near(t, "seconds to RTL", (g.Time() - silentAt).Seconds(), pick(g, 4.5, 17), 0.7)
		g.want(accepted, g.goTo(0, 120, 10))
		g.wait(30)
		g.wantAt(0, 120, 10)
		equal(t, "system_status", last[*mav.Heartbeat](g).SystemStatus, pick[uint8](g, mav.MAV_STATE_CRITICAL, mav.MAV_STATE_ACTIVE))
	})
}

func TestBatteryFailsafeReturnsAndThenRefusesArming(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.setParam(pick(g, "BATT_FS_LOW_ACT", "COM_LOW_BAT_ACT"), pick(g, 2.0, 3))
		g.hover(5).SetBattery(6.9)
		lowAt := g.Time()
		g.untilMode("RTL", 15)
		near(t, "seconds to RTL", (g.Time() - lowAt).Seconds(), pick(g, 10.0, 5), 0.4)
		g.untilDisarmed(60)
		g.want(accepted, pick(g, setMode(4), setMode(4, 3)))
		g.want(pick(g, failed, rejected), armCommand())
	})
}

func TestFenceChecksTheTargetAndNotThePath(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.upload(mav.MAV_MISSION_TYPE_FENCE, g.circle(mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION, 0, 50, 10))
		g.want(pick(g, accepted, unsupported), long(mav.MAV_CMD_DO_FENCE_ENABLE, 1))
		g.hover(10).want(pick(g, failed, accepted), g.goTo(0, 50, 10))
		g.wait(10)
		g.wantAt(0, 0, 10)
		g.want(accepted, g.goTo(0, 100, 10))
		g.wait(20)
		g.wantText(pick(g, "Polygon fence breached", "Geofence: approaching or outside"))
		g.wantMode(pick(g, "RTL", "HOLD"))
		near(t, "deepest point", g.Truth().MaxFromHome, pick(g, 60.0, 45), pick(g, 6.0, 3))
	})
}
