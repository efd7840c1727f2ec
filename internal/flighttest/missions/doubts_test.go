package missions

import (
	"math"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

func disarmed(t sim.Truth) bool { return !t.Armed }

func TestAVehicleDisarmedUnseenOnThePadHasFlownNothing(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		f.Sim.StickToGround(true)
		launch(f, square, 6, "return")
		time.Sleep(1500 * time.Millisecond)
		f.Cut()
		f.Sim.PilotDisarm()
		time.Sleep(5 * time.Minute)
		f.Mend()
		wantOutcome(f, "failed", "nothing shows")
	})
}

func TestAVehicleFlownOnByAnotherIsNotFetchedBack(t *testing.T) {
	flighttest.On(t, sim.PX4, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		launch(f, square, 6, "hold")
		until(f, onSecondLeg)
		time.AfterFunc(90*time.Second, func() {
			to, none := f.Start.At.Offset(-80, 0), float32(math.NaN())
			f.Station(&mav.CommandInt{TargetSystem: 1, TargetComponent: 1, Command: mav.MAV_CMD_DO_REPOSITION, Param1: -1, Param2: 1, Param4: none, X: to.Lat.E7(), Y: to.Lon.E7(), Z: none})
		})
		f.Quietly(func() {
			f.Kill(3 * time.Minute)
			wantOutcome(f, "failed", "m from waypoint 4")
		})
		f.WantAt(f.Start, -80, 0, 15, 3)
	})
}

func TestALowBatteryDoesNotTurnAwayFromANearerLanding(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{Limits: func(l *safety.Limits) { l.Radius = 2000 }}, func(_ *testing.T, f *flighttest.Flight) {
		launch(f, []spot{{0, 1200}}, 10, "land")
		until(f, func(t sim.Truth) bool { return t.North > 1000 })
		f.Sim.SetBattery(20)
		wantOutcome(f, "done")
		f.WantAt(f.Start, 0, 1200, 0, 3)
	})
}

func TestAnAbortDoesNotCancelAReturnThatIsStillOnItsWay(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		launch(f, square, 2, "hold")
		until(f, onSecondLeg)
		f.Cut()
		f.Want(f.Try("return_to_launch", ""), "outcome_unknown", true)
		f.Call("abort_mission", "")
		f.Mend()
		until(f, disarmed)
		f.WantAt(f.Start, 0, 0, 0, 3)
	})
}

func TestAHoldThatNeverArrivedIsNotCalledAPause(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		launch(f, square, 6, "return")
		until(f, onSecondLeg)
		f.Cut()
		f.Try("hold", "")
		until(f, disarmed)
		f.Mend()
		time.Sleep(5 * time.Second)
		wantOutcome(f, "aborted", "may have flown the rest")
	})
}

func TestAResumptionClimbsFirstAndComesHomeToWhereTheMissionBegan(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		launch(f, square, 6, "return")
		until(f, func(t sim.Truth) bool { return t.Height > 1.5 })
		f.Fly("hold", "")
		f.Call("resume_mission", "")
		until(f, func(t sim.Truth) bool { return t.North > 10 })
		if h := f.Sim.Truth().Height; h < 13 {
			t.Errorf("it set off %.1f m up", h)
		}
		until(f, onSecondLeg)
		f.Fly("land", "")
		f.Says(f.Call("resume_mission", `{"arm": true, "confirm": true}`), "from where the mission began")
		wantOutcome(f, "done")
		f.WantAt(f.Start, 0, 0, 0, 3)
	})
}

func TestShortDropoutsDoNotStopAMission(t *testing.T) {
	t.Parallel()
	radio := transport.Faults{Delay: 100 * time.Millisecond}
	flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Faults: radio}}, func(_ *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		f.Call("start_mission", `{"pattern": {"shape": "polygon", "sides": 100, "length_m": 5, "relative_altitude_m": 10, "speed_m_s": 4}, "ending": "return", "arm": true, "confirm": true}`)
		until(f, func(t sim.Truth) bool { return t.FromHome > 5 })
		for i := 0; i < 60 && f.Call("get_mission_status", "").Get("status") == "running"; i++ {
			f.Cut()
			time.Sleep(3500 * time.Millisecond)
			f.Sim.SetFaults(radio)
			time.Sleep(12 * time.Second)
		}
		f.Want(f.Call("get_mission_status", ""), "status", "done")
	})
}

func TestWhatIsFlownCorrectlyIsNotCalledSkippedOrStalled(t *testing.T) {
	wide := func(l *safety.Limits) { l.Radius, l.MaxAltitude = 7000, 100 }
	for name, fly := range map[string]func(*flighttest.Flight){
		"a speed that was set before a kill": func(f *flighttest.Flight) {
			launch(f, []spot{{0, 100}, {300, 100}, {300, 400}, {0, 400}}, 2, "hold")
			until(f, func(t sim.Truth) bool { return t.North > 10 })
			f.Call("set_speed", `{"speed_m_s": 10}`)
			f.Pass(1)
			f.Kill(70 * time.Second)
		},
		"many items in one place": func(f *flighttest.Flight) { launch(f, append(make([]spot, 60), spot{0, 20}), 5, "hold") },
		"a long climb for a far waypoint": func(f *flighttest.Flight) {
			f.AwaitReady()
			f.Call("start_mission", `{"items": [{"north_m": 6000, "relative_altitude_m": 60, "speed_m_s": 12}], "ending": "land", "arm": true, "confirm": true}`)
		},
		"a skip forwards and then back": func(f *flighttest.Flight) {
			launch(f, square, 6, "hold")
			until(f, onSecondLeg)
			f.Call("resume_mission", `{"item": 4}`)
			f.Call("resume_mission", `{"item": 2}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flighttest.Both(t, flighttest.Setup{Limits: wide}, func(_ *testing.T, f *flighttest.Flight) {
				fly(f)
				wantOutcome(f, "done", "done: all")
			})
		})
	}
}

func TestASkipPastTheCamerasStopStopsIt(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.Launch(10)
		f.Call("start_mission", `{"items": [{"north_m": 20, "camera": "start_video", "photo_every_m": 5}, {"north_m": 150, "camera": "stop_video", "photo_every_m": 0}, {"east_m": 40}]}`)
		until(f, func(t sim.Truth) bool { return t.North > 45 })
		f.Fly("resume_mission", `{"item": 3}`)
		if photos, spacing, recording := film(f); recording || spacing != 0 || len(photos) < 3 || geo.Abs(photos[len(photos)-1].East) > 5 {
			t.Errorf("recording is %t and the spacing %g, after %d photos", recording, spacing, len(photos))
		}
	})
}
