package flighttest_test

import (
	"testing"
	"time"

	"mavgate/internal/action"
	. "mavgate/internal/flighttest" //nolint:revive // a flight reads as a script
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// Nothing of ours may keep an aircraft from coming down, nor undo what a person did.

func pilotSelects(t *testing.T, f *Flight, mode string) {
	t.Helper()
	if err := f.Sim.PilotMode(mode); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * time.Second)
}

func operatorStops(t *testing.T, f *Flight) (failed bool) {
	t.Helper()
	reports, err := f.Gate.Stop(t.Context(), "", action.Hold{})
	if err != nil {
		t.Fatal(err)
	}
	return reports[0].Failed
}

func TestALowBatteryDoesNotStrandAReturnThatWeLead(t *testing.T) {
	Both(t, Setup{Limits: func(l *safety.Limits) { l.MaxSpeed = 4 }}, func(_ *testing.T, f *Flight) {
		f.Launch(20)
		f.Fly("goto_offset", farNorth)
		f.Call("return_to_launch", "")
		f.Sim.SetBattery(19)
		f.Says(f.Wait("done"), "at home")
	})
}

func TestDisarmingDuringAnUploadEndsTheLaunch(t *testing.T) {
	for _, by := range []string{"pilot", "agent"} {
		Both(t, Setup{Sim: sim.Config{Faults: transport.Faults{Delay: 100 * time.Millisecond}}}, func(t *testing.T, f *Flight) {
			f.Call("arm", `{"confirm": true}`)
			mission := make(chan Result)
			go func() { mission <- f.Send("fly_mission", "%s", zigzag(f.Start, 20)) }()
			time.Sleep(2 * time.Second)
			if by == "pilot" {
				f.Sim.PilotDisarm()
			} else {
				f.Call("disarm", "")
			}
			r := <-mission
			time.Sleep(20 * time.Second)
			if truth := f.Sim.Truth(); !r.IsError || truth.Armed || truth.MaxHeight > 0.5 {
				t.Errorf("after the %s disarmed: %s\n%+v", by, r.Text, truth)
			}
		})
	}
}

func TestALostCommandDoesNotHideThePilot(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(20)
		f.Sim.RefuseCommand(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, mav.MAV_RESULT_IN_PROGRESS)
		f.Want(f.Try("return_to_launch", ""), "outcome_unknown", true)
		time.Sleep(time.Minute)
		pilotSelects(t, f, "RTL")
		f.Refused("owner.pilot", "move", `{"up_m": 1}`)
	})
}

func TestAStopThatWasLostIsSentAgain(t *testing.T) {
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		f.Call("fly_mission", "%s", zigzag(f.Start, 30))
		f.Cut()
		if !operatorStops(t, f) {
			t.Error("the stop did not say that it failed")
		}
		f.Mend()
		time.Sleep(15 * time.Second)
		f.Want(f.Call("get_flight_mode", ""), "flight_mode", "HOLD")
	})
}

func TestAFailsafeFlagDoesNotBlockTheOperatorsStop(t *testing.T) {
	On(t, sim.ArduPilot, Setup{}, func(t *testing.T, f *Flight) {
		f.Launch(10)
		f.Call("fly_mission", "%s", zigzag(f.Start, 30))
		setParameters(t, f, map[string]float64{"BATT_LOW_VOLT": 30}, nil)
		f.Pass(15)
		f.Want(f.Call("get_flight_mode", ""), "control", "failsafe")
		if operatorStops(t, f) {
			t.Error("the stop failed")
		}
	})
}

func TestAfterARestartInFlight(t *testing.T) {
	t.Run("a mission's own end is no takeover", func(t *testing.T) {
		On(t, sim.PX4, Setup{}, func(_ *testing.T, f *Flight) {
			f.Launch(10)
			f.Call("fly_mission", "%s", zigzag(f.Start, 4))
			f.Restart()
			time.Sleep(time.Minute)
			f.Fly("land", "")
		})
	})
	t.Run("a return is not the agent's to cancel", func(t *testing.T) {
		Both(t, Setup{}, func(t *testing.T, f *Flight) {
			f.Launch(20)
			pilotSelects(t, f, "RTL")
			f.Restart()
			f.Refused("owner.pilot", "move", `{"up_m": 1}`)
		})
	})
	t.Run("wait is not done while it flies", func(t *testing.T) {
		Both(t, Setup{}, func(_ *testing.T, f *Flight) {
			f.Launch(20)
			f.Call("goto_offset", farNorth)
			f.Pass(5)
			f.Restart()
			f.Wait("done")
			f.WantAt(f.Start, 0, 150, 20, 4)
		})
	})
}

func TestLandingJustAsItArmsStopsTheMotors(t *testing.T) {
	Both(t, Setup{Sim: sim.Config{Faults: transport.Faults{Delay: 200 * time.Millisecond}}}, func(t *testing.T, f *Flight) {
		arming := make(chan struct{}, 8)
		f.Sim.Tap(func(frame mavlink.Frame) {
			if frame.MsgID == mav.MsgCommandLong && mavlink.Decode[mav.CommandLong](frame).Command == mav.MAV_CMD_COMPONENT_ARM_DISARM {
				arming <- struct{}{}
			}
		})
		launch := make(chan Result)
		go func() { launch <- f.Send("takeoff", takeoff20) }()
		<-arming
		f.Fly("land", "")
		f.Want(<-launch, "rule", "command.superseded")
		if truth := f.Sim.Truth(); truth.Armed || truth.MaxHeight > 0.5 {
			t.Errorf("%+v", truth)
		}
	})
}

func TestAnOldRequestIDDoesNotSwallowALanding(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		for range 2 {
			f.Launch(5)
			f.Pass(60)
			f.Fly("land", `{"request_id": "land-1"}`)
			f.Quietly(func() { f.Call("land", `{"request_id": "land-1"}`) })
		}
	})
}

func TestAFastSimulatorFliesTheSame(t *testing.T) {
	for _, speed := range []float64{20, 200} {
		Both(t, Setup{Sim: sim.Config{Speed: speed}}, func(t *testing.T, f *Flight) {
			for range 2 {
				f.Fly("fly_mission", `{"arm": true, "confirm": true, "waypoints": [{%s}]}`, Point(f.Start, 20, 0, 5))
				began := f.Sim.Truth().Time
				f.Fly("land", "")
				if took := f.Sim.Truth().Time - began; took > 30*time.Second {
					t.Errorf("at speed %g, landing from 5 m took %s", speed, took)
				}
			}
		})
	}
}
