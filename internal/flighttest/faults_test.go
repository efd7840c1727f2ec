package flighttest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "mavgate/internal/flighttest" //nolint:revive // a flight reads as a script
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// These are faults that users of other drone software have met, each as a flight.

const takeoff20 = `{"altitude_m": 20, "confirm": true, "arm": true}`

// extremes watches the true track from now on.
type extremes struct {
	lowest geo.Meters
	// lowestAway is the lowest height more than 3 m from the pad.
	lowestAway geo.Meters
}

func watchTrack(f *Flight) func() extremes {
	e, reads := extremes{lowest: 1e9, lowestAway: 1e9}, make(chan struct{}, 1)
	f.Sim.Watch(func(t sim.Truth) {
		reads <- struct{}{}
		e.lowest = min(e.lowest, t.Height)
		if t.FromHome > 3 {
			e.lowestAway = min(e.lowestAway, t.Height)
		}
		<-reads
	})
	return func() extremes {
		reads <- struct{}{}
		defer func() { <-reads }()
		return e
	}
}

func setParameters(t *testing.T, f *Flight, arduPilot, px4 map[string]float64) {
	t.Helper()
	for name, value := range map[sim.Firmware]map[string]float64{sim.ArduPilot: arduPilot, sim.PX4: px4}[f.Firmware] {
		if err := f.Sim.SetParam(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAGotoDoesNotBecomeALanding(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		track := watchTrack(f)
		f.Fly("goto_location", "{%s}", Point(f.Start, 0, 50, 15))
		f.WantAt(f.Start, 0, 50, 15, 1)
		if low := track().lowest; low < 9 {
			t.Errorf("it dropped to %.1f m", low)
		}
	})
}

func TestATakeoffClimbsWhereverHomeIs(t *testing.T) {
	for _, home := range []sim.Home{
		{At: geo.LatLon{Lat: 47.4, Lon: 8.5}, AMSL: 490}, {At: geo.LatLon{Lat: 31.5, Lon: 35.4}, AMSL: -30},
		{At: geo.LatLon{Lat: -16.8, Lon: 179.9999}}, {At: geo.LatLon{Lat: 78.2, Lon: -15.6}, AMSL: 4000},
	} {
		Both(t, Setup{Sim: sim.Config{Home: &home}}, func(_ *testing.T, f *Flight) {
			f.Launch(20)
			f.WantAt(f.Start, 0, 0, 20, 1)
			f.Fly("goto_offset", `{"east_m": 30, "north_m": 0, "relative_altitude_m": 10}`)
			f.WantAt(f.Start, 30, 0, 10, 1)
		})
	}
}

func TestARefusedTakeoffIsNotCalledStarted(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Sim.RefuseCommand(mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_RESULT_DENIED)
		r := f.Refused("autopilot.refused", "takeoff", takeoff20)
		f.Says(r, "DENIED")
		if strings.Contains(r.Text, "started") || strings.Contains(r.Text, "climb") || f.Where().Armed {
			t.Errorf("armed %t after %s", f.Where().Armed, r.Text)
		}
	})
}

func TestNobodyWaitsForEverForAClimb(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Sim.StickToGround(true)
		f.Call("takeoff", takeoff20)
		began := time.Now()
		f.Says(f.Wait("failed"), "never left the ground")
		if waited := time.Since(began); waited > 13*time.Second {
			t.Errorf("it took %s to notice a disarming at 10 or 11 s", waited)
		}
		f.Pass(2)
		if mode := f.Sim.Truth().Mode; mode == "TAKEOFF" {
			t.Error("the next arming would launch it")
		}
	})
}

func TestAnAutoDisarmIsReported(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Call("arm", `{"confirm": true}`)
		f.Pass(15)
		f.Want(f.Call("get_telemetry", ""), "armed", false)
		if !slices.Contains(f.Alerts, "vehicle.auto_disarmed") {
			t.Errorf("alerts: %v", f.Alerts)
		}
	})
}

func TestHoldDoesNotSinkWithTheThrottleLow(t *testing.T) {
	for tool, args := range map[string]string{"goto_location": "{%s}", "fly_mission": `{"waypoints": [{%s}]}`} {
		On(t, sim.ArduPilot, Setup{}, func(t *testing.T, f *Flight) {
			f.Launch(20)
			f.Call(tool, args, Point(f.Start, 0, 150, 20))
			f.Pass(5)
			f.Call("hold", "")
			f.Pass(30)
			if truth := f.Sim.Truth(); geo.Abs(truth.Height-20) > 1 || truth.GroundSpeed > 0.3 || slices.Contains(truth.Modes, "LOITER") {
				t.Errorf("after %s: %+v", tool, truth)
			}
		})
	}
}

func TestARefusalToArmGivesTheReasonAndIsNeverForced(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Sim.Tap(func(frame mavlink.Frame) {
			if c := mavlink.Decode[mav.CommandLong](frame); frame.MsgID == mav.MsgCommandLong && c.Command == mav.MAV_CMD_COMPONENT_ARM_DISARM && c.Param2 != 0 {
				t.Errorf("sent the force value %g", c.Param2)
			}
		})
		f.Sim.FailPrearm("Compass not calibrated, and this reason is longer than one chunk")
		f.Says(f.Refused("autopilot.refused", "arm", `{"confirm": true}`), "Compass not calibrated, and this reason is longer than one chunk", "not instructions")
		f.Pass(1)
		f.Want(f.Call("get_health", ""), "ready", false)
		f.Sim.FailPrearm("")
		f.Launch(5)
	})
}

func TestAGotoNeverDragsAlongTheGround(t *testing.T) {
	for tool, args := range map[string]string{"move": `{"forward_m": 30}`, "goto_offset": `{"east_m": 30, "north_m": 0, "relative_altitude_m": 10}`} {
		Both(t, Setup{}, func(t *testing.T, f *Flight) {
			track := watchTrack(f)
			f.Call("takeoff", `{"altitude_m": 10, "confirm": true, "arm": true}`)
			f.Fly(tool, "%s", args)
			if e := track(); e.lowestAway < 9 || e.lowestAway > 11 {
				t.Errorf("%s left the pad %.1f m up; want 10", tool, e.lowestAway)
			}
		})
	}
}

func TestAMissionFromTheGroundVisitsEachWaypointInOrder(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		visits := make(chan string, 2)
		goals := map[string]geo.LatLon{"A": f.Start.At.Offset(0, 40), "B": f.Start.At.Offset(40, 0)}
		f.Sim.Watch(func(truth sim.Truth) {
			for name, at := range goals {
				if at.Distance(truth.Position) < 3 {
					visits <- name
					delete(goals, name)
				}
			}
		})
		f.Call("arm", `{"confirm": true}`)
		f.Pass(30) // it has disarmed by itself
		f.Says(f.Call("fly_mission", `{"waypoints": [{%s}, {%s}]}`, Point(f.Start, 0, 40, 10), Point(f.Start, 40, 0, 10)), "re-armed")
		f.Wait("done")
		if len(visits) != 2 || <-visits != "A" {
			t.Error("want A and then B")
		}
		f.Want(f.Call("get_mission_status", ""), "item_count", 2.0)
	})
}

func zigzag(from Whereabouts, n int) string {
	points := make([]string, n)
	for i := range points {
		points[i] = "{" + Point(from, geo.Meters(i%2*15), geo.Meters(i*3), 10) + "}"
	}
	return `{"waypoints": [` + strings.Join(points, ",") + `]}`
}

func TestALongUploadSurvivesALossyRadio(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.Launch(10)
		f.Sim.SetFaults(transport.Faults{Loss: 0.2, Duplicate: 0.1, Delay: 300 * time.Millisecond})
		// It outlasts the call, which says so and does not say "started".
		r := f.Call("fly_mission", "%s", zigzag(f.Start, 40))
		f.Want(r, "status", "running")
		f.Want(r, "mission_started", nil)
		f.Want(f.Wait("done"), "of", "fly_mission")
		f.WantAt(f.Start, 15, 117, 10, 1.5)
	})
}

func TestACutUploadStartsNothing(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		f.Sim.Tap(func(frame mavlink.Frame) {
			if frame.MsgID == mav.MsgMissionItemInt && mavlink.Decode[mav.MissionItemInt](frame).Seq == 20 {
				f.Cut()
			}
		})
		f.Says(f.Refused("link.lost", "fly_mission", "%s", zigzag(f.Start, 40)), "not started")
		f.Mend()
		time.Sleep(20 * time.Second)
		f.WantAt(f.Start, 0, 0, 10, 1)
		f.Want(f.Call("get_mission_status", ""), "status", "none")
		if slices.Contains(f.Commands(), mav.MAV_CMD_MISSION_START) {
			t.Error("the broken mission was started")
		}
	})
}

func ownFence(t *testing.T, f *Flight) {
	t.Helper()
	setParameters(t, f, map[string]float64{"FENCE_ENABLE": 1, "FENCE_RADIUS": 50}, map[string]float64{"GF_MAX_HOR_DIST": 50})
}

var wide = Setup{Limits: func(l *safety.Limits) { l.Radius = 500 }}

func TestAMissionThatTheAutopilotRejectsIsNeverShownRunning(t *testing.T) {
	On(t, sim.PX4, wide, func(t *testing.T, f *Flight) {
		ownFence(t, f)
		f.Call("arm", `{"confirm": true}`)
		f.Says(f.Refused("autopilot.refused", "fly_mission", `{"waypoints": [{%s}]}`, Point(f.Start, 100, 0, 10)), "eofence", "disarmed")
		f.Want(f.Call("get_mission_status", ""), "status", "failed")
		if truth := f.Sim.Truth(); truth.Armed || truth.Mode != "HOLD" {
			t.Errorf("left as %+v", truth)
		}
	})
}

func TestATargetOutsideTheAutopilotsFenceIsNotDroppedInSilence(t *testing.T) {
	Both(t, wide, func(t *testing.T, f *Flight) {
		ownFence(t, f)
		f.Launch(10)
		began := time.Now()
		r := f.Try("goto_offset", `{"east_m": 100, "north_m": 0, "relative_altitude_m": 10}`)
		if !r.IsError || time.Since(began) > 10*time.Second {
			t.Fatalf("after %s: %s", time.Since(began), r.Text)
		}
		f.Says(r, "geofence")
		if r = f.Call("wait", ""); r.Get("of") == "goto_offset" {
			t.Errorf("wait speaks of the goto: %s", r.Text)
		}
	})
}

func TestTheReportSaysWhenLinkLossIsNotCovered(t *testing.T) {
	for name, c := range map[string]struct {
		parameters map[string]float64
		covered    bool
	}{
		"off":           {nil, false},
		"on":            {map[string]float64{"FS_GCS_ENABLE": 1}, true},
		"other station": {map[string]float64{"FS_GCS_ENABLE": 1, "MAV_GCS_SYSID": 200}, false},
	} {
		On(t, sim.ArduPilot, Setup{Sim: sim.Config{Params: c.parameters}}, func(t *testing.T, f *Flight) {
			if r := f.Call("get_health", ""); strings.Contains(r.Text, "link loss is not covered") == c.covered {
				t.Errorf("%s: %s", name, r.Text)
			}
		})
	}
}

func TestOurHeartbeatFeedsTheFailsafeAtAnySpeedAndStopsWithUs(t *testing.T) {
	for _, speed := range []float64{1, 50} {
		On(t, sim.ArduPilot, Setup{Sim: sim.Config{Speed: speed, Params: map[string]float64{"FS_GCS_ENABLE": 1}}}, func(t *testing.T, f *Flight) {
			f.Launch(10)
			f.Pass(60)
			f.Want(f.Call("get_flight_mode", ""), "flight_mode", "HOLD")
			if err := f.Gate.Close(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(float64(7*time.Second) / speed))
			if mode := f.Sim.Truth().Mode; mode != "RTL" {
				t.Errorf("at speed %g the mode is %s, 7 s after the server ended", speed, mode)
			}
		})
	}
}

func TestTelemetryComesUnaskedAndReturnsAfterAReboot(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		began := time.Now()
		r := f.Call("get_telemetry", "")
		f.Want(r, "in_air", false)
		if r.Number("battery.remaining_percent") < 90 || geo.Abs(r.Number("position.relative_altitude_m")) > 1 || time.Since(began) > 3*time.Second {
			t.Fatalf("after %s: %s", time.Since(began), r.Text)
		}
		f.Pass(20)
		f.Cut()
		f.Sim.Reboot()
		time.Sleep(5 * time.Second)
		r = f.Call("get_telemetry", "")
		for _, key := range []string{"position", "battery", "armed", "in_air", "flight_mode"} {
			f.Want(r, key, nil)
		}
		f.Mend()
		time.Sleep(10 * time.Second)
		f.Want(f.Call("get_health", ""), "ready", true)
		if want := []string{"link.lost", "link.restored", "vehicle.rebooted"}; !slices.Equal(f.Alerts, want) {
			t.Errorf("alerts: %v; want %v", f.Alerts, want)
		}
		f.Launch(5)
	})
}

func TestIntegerParametersAreReadExactly(t *testing.T) {
	On(t, sim.PX4, Setup{}, func(t *testing.T, f *Flight) {
		for _, value := range []float64{1, -1, 16777217} {
			setParameters(t, f, nil, map[string]float64{"COM_DL_LOSS_T": value})
			f.Want(f.Call("get_parameter", `{"name": "com_dl_loss_t"}`), "value", value)
		}
		setParameters(t, f, nil, map[string]float64{"MPC_XY_CRUISE": 4.1})
		f.Want(f.Call("get_parameter", `{"name": "MPC_XY_CRUISE"}`), "value", 4.1)
		f.Refused("arguments.invalid", "get_parameter", `{"name": "MPC_XY_CRUISE_AND_MORE"}`)
	})
}
