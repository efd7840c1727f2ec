package proofs

import (
	"maps"
	"math"
	"slices"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/payload"
)

var _ = add(
	Proof{Name: "Payload/Gripper", Shows: map[string][]string{"open_gripper": {"gripper.Release"}, "close_gripper": {"gripper.Grab"}},
		Simulated: both, Real: both, Run: proveGripper},
	Proof{Name: "Payload/Winch", Simulated: both, Real: ardupilot, Run: proveWinch, Shows: map[string][]string{"get_winch_status": {"winch.SubscribeStatus"},
		"move_winch": {"winch.RelativeLengthControl", "winch.RateControl"}, "set_winch": {"winch.Hold", "winch.Retract"}, "release_winch": {"winch.Relax"}}},
	// Only a winch that is a MAVLink component knows these.
	Proof{Name: "Payload/WinchRoutines", Simulated: px4, Run: proveWinchRoutines, Shows: map[string][]string{
		"set_winch": {"winch.Lock", "winch.LoadLine", "winch.LoadPayload"}, "release_winch": {"winch.Deliver", "winch.AbandonLine"}}},
	Proof{Name: "Payload/Tune", Shows: map[string][]string{"play_tune": {"tune.PlayTune"}}, Simulated: both, Real: px4, Run: proveTune},
)

// fitDevice sets the parameters that give ArduCopter a device, each from 0, and reboots it. It returns the undoing.
func (v Vehicle) fitDevice(parameters map[string]float64) (remove func()) {
	if v.Firmware != sim.ArduPilot {
		return func() {}
	}
	names := slices.Sorted(maps.Keys(parameters))
	write := func(share float64) {
		for _, name := range names {
			v.Permitted("set_parameter", `{"name": %q, "value": %g}`, name, parameters[name]*share)
		}
		v.Reboot()
	}
	write(1)
	return func() {
		slices.Reverse(names)
		write(0)
	}
}

// fitRealDevice is fitDevice for what the simulator carries already.
func (v Vehicle) fitRealDevice(parameters map[string]float64) (remove func()) {
	if v.Flight != nil {
		return func() {}
	}
	return v.fitDevice(parameters)
}

// wantDevice demands something of a simulated device's true state.
func wantDevice[D onboard.Device](v Vehicle, what string, holds func(D) bool) {
	v.T.Helper()
	if v.Flight == nil {
		return
	}
	held := false
	sim.Inspect(v.Flight.Sim.Controls, func(d D) { held = holds(d) })
	if !held {
		v.T.Fatalf("it is not so in the simulator that %s", what)
	}
}

// wantConfirmed demands that a command's effect was seen in the device's own reports.
func (v Vehicle) wantConfirmed(r flighttest.Result) flighttest.Result {
	v.T.Helper()
	v.Want(r, "confirmed", true)
	return r
}

func (v Vehicle) wantReading(what string, got any, want, within float64) {
	v.T.Helper()
	if n, ok := got.(float64); !ok || math.Abs(n-want) > within {
		v.T.Fatalf("%s is %v; want %g within %g", what, got, want, within)
	}
}

// deviceRows is a list of objects in a result.
func deviceRows(r flighttest.Result, path string) (rows []map[string]any) {
	list, _ := r.Get(path).([]any)
	for _, row := range list {
		rows = append(rows, row.(map[string]any))
	}
	return rows
}

func proveGripper(v Vehicle) {
	defer v.fitRealDevice(map[string]float64{"GRIP_ENABLE": 1, "GRIP_TYPE": 1, "SERVO9_FUNCTION": 28})()
	servo := "servo9_raw"
	if v.Firmware == sim.PX4 {
		servo = "servo8_raw"
		defer v.changeParameter("PWM_MAIN_FUNC8", 430)()
		v.Refused("gripper.unpowered", "open_gripper", "")
		defer v.changeParameter("COM_PREARM_MODE", 2)()
	}
	wantJaws := func(r flighttest.Result, open bool) {
		v.T.Helper()
		v.Want(r, "confirmed", v.Firmware == sim.ArduPilot)
		wantDevice(v, "the jaws have moved", func(g *payload.Gripper) bool { return g.Open == open })
		// watch_message may give a frame that is some seconds old.
		const least, middle, looks = 1000, 1500, 30
		for look := 1; v.Flight == nil; look++ {
			pulse := deviceRows(v.Call("watch_message", `{"message": "SERVO_OUTPUT_RAW"}`), "frames")[0]["fields"].(map[string]any)[servo].(float64)
			if pulse >= least && pulse < middle == open {
				break
			}
			if v.Pass(1); look == looks {
				v.T.Fatalf("the gripper's servo gets %g µs", pulse)
			}
		}
	}
	wantJaws(v.Call("open_gripper", ""), true)
	wantJaws(v.Call("close_gripper", ""), false)
	v.Launch(4)
	wantJaws(v.Permitted("open_gripper", ""), true)
	wantDevice(v, "the load fell from 4 m", func(g *payload.Gripper) bool { return math.Abs(g.OpenedAt.U-4) < 1.5 })
	wantJaws(v.Call("close_gripper", ""), false)
	v.Fly("land", "")
}

func proveWinch(v Vehicle) {
	defer v.fitRealDevice(map[string]float64{"WINCH_TYPE": 1, "SERVO10_FUNCTION": 88})()
	wantLine := func(want, within float64) {
		v.T.Helper()
		r := v.Call("get_winch_status", "")
		v.wantReading("the line", r.Get("line_m"), want, within)
		v.wantReading("the winch's speed", r.Get("speed_m_s"), 0, 0.05)
		wantDevice(v, "the line is where it is reported", func(w *payload.Winch) bool { return math.Abs(w.Line-r.Number("line_m")) < 0.1 })
	}
	wantLine(0, 0.01)
	v.Refused("winch.range", "move_winch", `{"length_m": -1}`)
	v.wantConfirmed(v.Call("move_winch", `{"length_m": 2}`))
	v.Pass(6)
	wantLine(2, 0.1)
	v.wantConfirmed(v.Call("move_winch", `{"rate_m_s": 0.5, "duration_s": 4}`))
	v.Pass(6)
	wantLine(4, 0.5)

	v.Call("move_winch", `{"length_m": 50}`)
	held := v.wantConfirmed(v.Call("set_winch", `{"action": "hold"}`)).Number("winch.line_m")
	v.Pass(2)
	wantLine(held, 0.05)
	v.wantConfirmed(v.Call("set_winch", `{"action": "retract"}`))
	v.Pass(held + 4)
	wantLine(0, 0.1)

	// A relaxed winch obeys nothing, so the length that it was sent to is never reached.
	v.Call("move_winch", `{"length_m": 50}`)
	v.Permitted("release_winch", `{"action": "relax"}`)
	slack := v.Call("get_winch_status", "").Number("line_m")
	v.Pass(3)
	v.wantReading("the line of a relaxed winch", v.Call("get_winch_status", "").Get("line_m"), slack, 0.05)
	wantDevice(v, "the winch is relaxed", func(w *payload.Winch) bool { return w.Action == 0 })
	v.Call("set_winch", `{"action": "retract"}`)
	v.Pass(slack + 4)
}

func proveWinchRoutines(v Vehicle) {
	for _, routine := range [][2]string{{"load_line", "load_line"}, {"load_payload", "load_payload"}, {"lock", "locked"}} {
		r := v.wantConfirmed(v.Call("set_winch", `{"action": %q}`, routine[0]))
		v.Says(r, routine[1])
	}
	v.Launch(6)
	v.Refused("payload.loading", "set_winch", `{"action": "load_payload"}`)
	v.wantConfirmed(v.Permitted("release_winch", `{"action": "deliver"}`))
	v.Pass(10)
	wantDevice(v, "the load is on the ground", func(w *payload.Winch) bool { return math.Abs(w.Line-6) < 1.5 })
	v.wantConfirmed(v.Permitted("release_winch", `{"action": "abandon_line"}`))
	v.Pass(10)
	wantDevice(v, "the line is running off", func(w *payload.Winch) bool { return w.Line > 12 })
	v.Call("set_winch", `{"action": "lock"}`)
	v.Fly("land", "")
}

func proveTune(v Vehicle) {
	const tune = "MFT120 L8 O4 CDEFGAB>C <BAGFEDC P4 L16 CEGCEGCEG" // longer than the older message's first field
	v.Call("play_tune", `{"tune": %q}`, tune)
	v.Pass(1)
	wantDevice(v, "the buzzer has the whole tune", func(z *payload.Buzzer) bool { return z.Tune == tune })
	if v.Flight == nil {
		// No message tells of a tune, but PX4's shell shows the last note that went to the buzzer.
		v.Pass(6)
		v.Call("play_tune", `{"tune": "T120 L4 O4 A"}`)
		v.Says(v.Permitted("run_shell_command", `{"command": "listener tune_control"}`), "frequency: 1760", "duration: 437500")
	}
}
