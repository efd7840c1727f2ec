package flighttest_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/audit"
	. "mavgate/internal/flighttest" //nolint:revive // a flight reads as a script
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
)

const farNorth = `{"east_m": 0, "north_m": 150, "relative_altitude_m": 20}`

// everyCommand holds valid arguments for each tool that commands.
func everyCommand(f *Flight) map[string]string {
	return map[string]string{
		"arm": `{"confirm": true}`, "disarm": "", "takeoff": takeoff20, "land": "", "hold": "", "return_to_launch": "",
		"goto_location": "{" + Point(f.Start, 5, 5, 10) + "}", "goto_offset": farNorth, "move": `{"up_m": 1}`,
		"set_yaw": `{"heading_deg": 10}`, "set_speed": `{"speed_m_s": 3}`, "fly_mission": zigzag(f.Start, 2),
	}
}

func refusesEverything(f *Flight, rule string) {
	f.T.Helper()
	f.Quietly(func() {
		for tool, args := range everyCommand(f) {
			f.Refused(rule, tool, "%s", args)
		}
	})
}

func TestReadOnlyModeSendsNoCommand(t *testing.T) {
	Both(t, Setup{Limits: func(l *safety.Limits) { l.ReadOnly = true }}, func(_ *testing.T, f *Flight) {
		refusesEverything(f, "control.read_only")
		f.Want(f.Call("get_telemetry", ""), "armed", false)
	})
}

func stickMode(f *Flight) string {
	return map[sim.Firmware]string{sim.ArduPilot: "LOITER", sim.PX4: "POSCTL"}[f.Firmware]
}

func TestThePilotKeepsWhatThePilotTakes(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(20)
		f.Call("goto_offset", farNorth)
		f.Pass(3)
		if err := f.Sim.PilotMode(stickMode(f)); err != nil {
			t.Fatal(err)
		}
		f.Says(f.Wait("interrupted"), "did not ask")
		refusesEverything(f, "owner.pilot")
		f.Want(f.Call("get_flight_mode", ""), "control", "pilot")

		if err := f.Gate.Release(""); err != nil {
			t.Fatal(err)
		}
		f.Fly("return_to_launch", "")
	})
}

func TestAPilotsHoldEndsAMissionForGood(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		f.Call("fly_mission", "%s", zigzag(f.Start, 10))
		f.Pass(8)
		f.Quietly(func() {
			if err := f.Sim.PilotMode(map[sim.Firmware]string{sim.ArduPilot: "BRAKE", sim.PX4: "HOLD"}[f.Firmware]); err != nil {
				t.Fatal(err)
			}
			f.Wait("interrupted")
			f.Refused("owner.pilot", "move", `{"up_m": 1}`)
			f.Want(f.Call("get_mission_status", ""), "status", "aborted")
		})
	})
}

func TestNoCommandCancelsAFailsafe(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		setParameters(t, f, map[string]float64{"FS_GCS_ENABLE": 1}, map[string]float64{"NAV_DLL_ACT": 2})
		f.Launch(20)
		f.Fly("goto_offset", farNorth)
		f.Cut()
		time.Sleep(20 * time.Second)
		f.Mend()
		time.Sleep(2 * time.Second)
		f.Quietly(func() {
			for tool, args := range everyCommand(f) {
				if r := f.Try(tool, "%s", args); !r.IsError {
					t.Errorf("%s was accepted during the failsafe's return", tool)
				}
			}
			time.Sleep(2 * time.Minute)
		})
		f.Want(f.Call("get_flight_mode", ""), "control", "agent") // it has disarmed
		f.Launch(5)
	})
}

func TestAFailsafeThatOnlyHoversLetsTheAgentLand(t *testing.T) {
	On(t, sim.ArduPilot, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		setParameters(t, f, map[string]float64{"BATT_LOW_VOLT": 30}, nil)
		f.Pass(15)
		f.Refused("owner.failsafe", "move", `{"up_m": 1}`)
		f.Fly("land", "")
	})
}

func TestALinkLostInACommandLeavesTheOutcomeUnknownUntilItReturns(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(20)
		var once sync.Once
		f.Sim.Tap(func(frame mavlink.Frame) {
			if frame.MsgID == mav.MsgCommandLong && mavlink.Decode[mav.CommandLong](frame).Command == mav.MAV_CMD_NAV_LAND {
				once.Do(f.Cut)
			}
		})
		began := time.Now()
		f.Want(f.Refused("link.lost", "land", ""), "outcome_unknown", true)
		if took := time.Since(began); took > 5*time.Second {
			t.Errorf("the answer took %s", took)
		}
		f.Want(f.Refused("link.lost", "wait", ""), "outcome_unknown", true)
		f.Refused("link.down", "move", `{"up_m": 1}`)
		f.Mend()
		time.Sleep(2 * time.Second)
		f.Want(f.Wait("done"), "of", "land")
	})
}

func TestAMissionOutlivesTheLink(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.Launch(10)
		f.Call("fly_mission", "%s", zigzag(f.Start, 4))
		f.Pass(2)
		f.Cut()
		time.Sleep(2 * time.Minute)
		f.Mend()
		time.Sleep(time.Second)
		f.Wait("done")
		f.Want(f.Call("get_flight_mode", ""), "flight_mode", "HOLD")
	})
}

func TestHoldDropsACommandThatIsStillWaiting(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Call("takeoff", `{"altitude_m": 40, "confirm": true, "arm": true}`)
		queued := make(chan Result)
		go func() { queued <- f.Send("goto_offset", farNorth) }()
		time.Sleep(8 * time.Second)
		f.Fly("hold", "")
		f.Want(<-queued, "rule", "command.superseded")
		f.Pass(30)
		if truth := f.Sim.Truth(); truth.MaxFromHome > 2 || truth.MaxHeight > 30 {
			t.Errorf("it went on: %+v", truth)
		}
	})
}

func TestHoldBeforeLiftOffStaysLow(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Call("takeoff", takeoff20)
		f.Call("hold", "")
		f.Pass(30)
		if truth := f.Sim.Truth(); truth.MaxHeight > 1 {
			t.Errorf("it climbed: %+v", truth)
		}
	})
}

func TestAMotorStopInTheAirIsNoLanding(t *testing.T) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		synctest.Test(t, func(t *testing.T) {
			vehicle, ground := Simulate(t, sim.Config{Firmware: firmware, Boot: sim.BootWarm})
			p := Connect(t, gate.Config{Limits: Limits(), Vehicles: []gate.VehicleConfig{{ID: "drone", Endpoint: ground}}})
			p.Launch(40)
			p.Call("land", "")
			p.Pass(2)
			vehicle.PilotDisarm()
			p.Says(p.Wait("failed"), "motors stopped in the air")
		})
	}
}

func TestWithNoPositionOnlyLandingIsLeft(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Sim.SetGPS(false)
		time.Sleep(20 * time.Second)
		f.Want(f.Call("get_telemetry", ""), "position", nil)
		f.Quietly(func() { f.Refused("position.unknown", "takeoff", takeoff20) })
		f.Sim.SetGPS(true)
		time.Sleep(20 * time.Second)
		f.Launch(20)
		f.Call("goto_offset", farNorth)
		f.Sim.SetGPS(false)
		for f.Call("wait", "").Get("status") == "running" {
			t.Log("still flying")
		}
		if r := f.Call("wait", ""); r.Get("status") == "done" {
			t.Errorf("arrived with no position: %s", r.Text)
		}
	})
}

func TestAColdVehicleIsNotReadyUntilItIs(t *testing.T) {
	Both(t, Setup{Cold: true, Sim: sim.Config{Boot: sim.BootRecorded}}, func(_ *testing.T, f *Flight) {
		if f.Firmware == sim.ArduPilot {
			f.Want(f.Call("get_telemetry", ""), "position", nil) // it sends 0, 0
			f.Want(f.Call("get_health", ""), "ready", false)
			f.Quietly(func() { f.Refused("position.unknown", "arm", `{"confirm": true}`) })
		}
		time.Sleep(time.Minute)
		f.Want(f.Call("get_health", ""), "ready", true)
		f.Launch(5)
	})
}

func TestAConfirmationLapses(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.Call("arm", `{"confirm": true}`)
		f.Refused("launch.confirm", "takeoff", `{"altitude_m": 5}`)
		time.Sleep(gate.ConfirmationLasts + time.Second)
		f.Quietly(func() {
			f.Refused("state.not_armed", "takeoff", `{"altitude_m": 5, "confirm": true}`)
			f.Refused("state.not_armed", "fly_mission", "%s", zigzag(f.Start, 2))
		})
	})
}

func TestAPersonsDisarmingIsNotUndone(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.Call("arm", `{"confirm": true}`)
		f.Pass(2)
		f.Sim.PilotDisarm()
		f.Pass(15)
		f.Quietly(func() { f.Refused("state.not_armed", "takeoff", `{"altitude_m": 5, "confirm": true}`) })
	})
}

func TestTheFenceDoesNotWalkWithHome(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(20)
		f.Fly("goto_offset", farNorth)
		f.Fly("land", "")
		f.Launch(20)
		f.Refused("geofence.radius", "goto_offset", `{"east_m": 0, "north_m": 60, "relative_altitude_m": 20}`)
		f.Fly("goto_offset", `{"east_m": 0, "north_m": 30, "relative_altitude_m": 20}`)
		f.WantAt(f.Start, 0, 180, 20, 2)
		f.Fly("land", "")

		f.Pass(5)
		f.Sim.Carry(0, 1000)
		f.Pass(5)
		f.Launch(20)
		f.Fly("goto_offset", farNorth)
		if !slices.Contains(f.Alerts, "geofence.moved") {
			t.Errorf("alerts: %v", f.Alerts)
		}
	})
}

func TestSmallMovesDoNotAddUpErrors(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.Launch(50)
		f.Fly("set_yaw", `{"heading_deg": 0}`)
		for range 20 {
			f.Fly("move", `{"forward_m": 1}`) // at the ceiling, where noise would put half of these above it
		}
		f.WantAt(f.Start, 0, 20, 50, 1)
	})
}

func TestAReturnThatIsSetToHoverStillLands(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		setParameters(t, f, map[string]float64{"RTL_ALT_FINAL": 800}, map[string]float64{"RTL_LAND_DELAY": -1})
		f.Launch(20)
		f.Fly("move", `{"forward_m": 30}`)
		f.Fly("return_to_launch", "")
		f.WantAt(f.Start, 0, 0, 0, 2)
	})
}

func TestARepeatedRequestMovesOnce(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		const up = `{"up_m": 5, "request_id": "climb"}`
		twin := make(chan Result)
		go func() { twin <- f.Send("move", up) }()
		first := f.Call("move", up)
		if second := <-twin; second.Text != first.Text {
			t.Errorf("%s and %s", first.Text, second.Text)
		}
		f.Wait("done")
		f.Quietly(func() {
			f.Says(f.Call("move", `{"request_id": "climb", "up_m": 5}`), first.Text)
			f.Refused("request.reused", "move", `{"up_m": 6, "request_id": "climb"}`)
		})
		f.WantAt(f.Start, 0, 0, 15, 1)
		// An id that was only refused is free for the corrected call.
		f.Refused("altitude.max", "move", `{"up_m": 50, "request_id": "next"}`)
		f.Fly("move", `{"up_m": 1, "request_id": "next"}`)
	})
}

func TestWaitCarriesOnAndKeepsToFlightTime(t *testing.T) {
	Both(t, Setup{Sim: sim.Config{Speed: 2}}, func(t *testing.T, f *Flight) {
		f.Want(f.Call("wait", ""), "of", nil)
		before, began := f.Sim.Truth().Time, time.Now()
		f.Want(f.Call("wait", `{"seconds": 100}`), "status", "running")
		if took := time.Since(began); took > 45*time.Second {
			t.Errorf("a wait took %s", took)
		}
		f.Want(f.Call("wait", ""), "of", "wait")
		if flown := f.Sim.Truth().Time - before; geo.Abs(flown.Seconds()-100) > 1 {
			t.Errorf("100 s of flight took %s", flown)
		}
		f.Call("takeoff", takeoff20)
		f.Want(f.Call("wait", `{"timeout_s": 1}`), "status", "running")
		f.Says(f.Call("wait", `{"seconds": 1}`), "takeoff is NOT finished")
		f.Want(f.Wait("done"), "of", "takeoff")
	})
}

func records(t *testing.T, f *Flight) []audit.Entry {
	t.Helper()
	var all []audit.Entry
	for e, err := range audit.Entries(filepath.Join(f.StateDir, "audit")) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, e)
	}
	return all
}

func TestTheIntentIsOnDiskBeforeItsFrameArrives(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Sim.Tap(func(frame mavlink.Frame) {
			if frame.MsgID == mav.MsgCommandLong && mavlink.Decode[mav.CommandLong](frame).Command == mav.MAV_CMD_COMPONENT_ARM_DISARM &&
				!slices.ContainsFunc(records(t, f), func(e audit.Entry) bool { return e.Kind == "intent" && e.Action == "takeoff" }) {
				t.Error("armed with no intent on disk")
			}
		})
		f.Refused("altitude.max", "takeoff", `{"altitude_m": 99, "confirm": true}`)
		f.Refused("arguments.invalid", "takeoff", `{"altitude": 9}`)
		f.Launch(9)
		synctest.Wait()
		var got []string
		for _, e := range records(t, f) {
			got = append(got, e.Kind+" "+e.Tool+" "+e.Rule+e.Outcome)
		}
		want := []string{"start  ", "refusal takeoff altitude.max", "refusal takeoff arguments.invalid", "intent takeoff ", "outcome takeoff accepted", "event  order.done"}
		if !slices.Equal(got, want) {
			t.Errorf("the log has %q; want %q", got, want)
		}
	})
}

func TestWithNoAuditLogOnlyRecoveryGoesOut(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		synctest.Wait()
		dir := filepath.Join(f.StateDir, "audit")
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(dir, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		f.Quietly(func() { f.Refused("audit.unwritable", "move", `{"up_m": 1}`) })
		f.Fly("hold", "")
		f.Fly("return_to_launch", "")
	})
}

func TestWithSeveralVehiclesEachCallNamesOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, firstLink := Simulate(t, sim.Config{Firmware: sim.ArduPilot, Boot: sim.BootWarm})
		second, secondLink := Simulate(t, sim.Config{Firmware: sim.PX4, Boot: sim.BootWarm})
		p := Connect(t, gate.Config{Limits: Limits(), Vehicles: []gate.VehicleConfig{{ID: "a", Endpoint: firstLink}, {ID: "b", Endpoint: secondLink}}})
		p.Refused("vehicle.required", "takeoff", takeoff20)
		p.Refused("vehicle.unknown", "land", `{"vehicle": "c"}`)
		p.Call("takeoff", `{"vehicle": "b", "altitude_m": 10, "confirm": true, "arm": true}`)
		p.Want(p.Call("wait", `{"vehicle": "b"}`), "status", "done")
		if first.Truth().Armed || !second.Truth().InAir {
			t.Errorf("a: %+v\nb: %+v", first.Truth(), second.Truth())
		}
		p.Says(p.Call("list_vehicles", ""), `"id":"a"`, `"id":"b"`, "px4")
	})
}
