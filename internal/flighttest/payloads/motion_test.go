package payloads_test

import (
	"math"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/mavlink"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/sim/payload"
)

func TestAJammedGimbalFailsAndDoesNotDelayAHold(t *testing.T) {
	on(t, sim.ArduPilot, sim.Config{}, func(t *testing.T, f *flighttest.Flight) {
		device(f, func(g *payload.Gimbal) { g.Jammed = true })
		f.Refused("autopilot.no_effect", "point_gimbal", `{"pitch_deg": -45}`)
		f.Refused("autopilot.no_effect", "turn_gimbal", `{"yaw_deg_s": 10, "duration_s": 20}`)
		f.Launch(3)
		pointing := make(chan flighttest.Result)
		go func() { pointing <- f.Send("point_gimbal", `{"pitch_deg": -45}`) }()
		time.Sleep(time.Second)
		began := time.Now()
		if f.Call("hold", ""); time.Since(began) > time.Second {
			t.Errorf("the hold took %s", time.Since(began))
		}
		f.Want(<-pointing, "rule", "command.superseded")
	})
}

func TestAGimbalIsNotTakenFromSomeoneElseWithoutTheOperator(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		f.Call("list_gimbals", "")
		device(f, func(g *payload.Gimbal) { g.Holder = mavlink.Address{System: 254, Component: 190} })
		f.Quietly(func() {
			f.Refused("gimbal.controlled", "point_gimbal", `{"pitch_deg": -45}`)
			f.Says(f.Refused("approval.required", "set_gimbal_control", `{"control": "take"}`), "away from system 254")
		})
		f.Permitted("set_gimbal_control", `{"control": "take"}`)
		f.Call("point_gimbal", `{"pitch_deg": -45}`)
	})
}

func TestARegionOfInterestNeverTurnsTheAirframe(t *testing.T) {
	on(t, sim.ArduPilot, sim.Config{}, func(_ *testing.T, f *flighttest.Flight) {
		device(f, func(g *payload.Gimbal) { g.NoPan = true })
		f.Restart()
		f.Launch(3)
		f.Quietly(func() {
			f.Says(f.Refused("tool.unsupported", "point_gimbal_at", `{%s}`, flighttest.Point(f.Start, 30, 0, 0)), "set_yaw")
		})
		f.Call("point_gimbal", `{"pitch_deg": -45}`)
	})
}

// ArduCopter keeps a rate for ever, so mavgate's stop is all that ends it.
func TestADriveEndsWhateverHappens(t *testing.T) {
	for name, c := range map[string]struct {
		happens func(*flighttest.Flight)
		line    float64
	}{
		"nothing":       {func(*flighttest.Flight) {}, 10},
		"a restart":     {(*flighttest.Flight).Restart, 2},
		"a pilot":       {func(f *flighttest.Flight) { _ = f.Sim.PilotMode("POSHOLD") }, 2.5},
		"a lost link":   {func(f *flighttest.Flight) { f.Cut(); time.Sleep(15 * time.Second); f.Mend() }, 17},
		"a later order": {func(f *flighttest.Flight) { f.Call("move_winch", `{"length_m": 20}`) }, 22},
	} {
		t.Run(name, func(t *testing.T) {
			on(t, sim.ArduPilot, sim.Config{Transmitter: sim.TransmitterCentred}, func(t *testing.T, f *flighttest.Flight) {
				f.Launch(2)
				f.Call("move_winch", `{"rate_m_s": 1, "duration_s": 10}`)
				time.Sleep(1700 * time.Millisecond)
				c.happens(f)
				time.Sleep(28 * time.Second)
				if w := device[payload.Winch](f); math.Abs(w.Line-c.line) > 1 || math.Abs(w.Speed) > 0.01 {
					t.Errorf("%.1f m is out, at %.2f m/s; want %g at rest", w.Line, w.Speed, c.line)
				}
			})
		})
	}
}

func TestABadRadioDoesNotLengthenAWinchsMoves(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		if f.AwaitReady(); f.Firmware == sim.PX4 {
			f.Permitted("set_parameter", `{"name": "COM_PREARM_MODE", "value": 2}`)
		}
		f.Sim.SetFaults(badRadio)
		f.Pass(5)
		for range 6 {
			before := device[payload.Winch](f).Line
			f.Call("move_winch", `{"length_m": 2}`)
			time.Sleep(7 * time.Second)
			if moved := device[payload.Winch](f).Line - before; math.Abs(moved-2) > 0.5 {
				t.Errorf("the line moved %.2f m; want 2", moved)
			}
			f.Call("open_gripper", "")
			f.Call("close_gripper", "")
		}
	})
}

func TestNobodyIsAskedToApproveADropThatCouldLeaveTheFence(t *testing.T) {
	flighttest.On(t, sim.PX4, flighttest.Setup{Limits: func(l *safety.Limits) { l.Radius = 20 }}, func(_ *testing.T, f *flighttest.Flight) {
		f.Launch(12)
		f.Fly("goto_offset", `{"east_m": 17, "north_m": 0, "relative_altitude_m": 12}`)
		f.Quietly(func() {
			f.Refused("payload.drop_zone", "open_gripper", "")
			f.Refused("payload.drop_zone", "release_winch", `{"action": "deliver"}`)
		})
		f.Fly("move", `{"up_m": -10}`)
		f.Says(f.Refused("approval.required", "open_gripper", ""), "DROP ITS LOAD, IN THE AIR")
	})
}
