package adversarial

import (
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
)

// lockedOut demands that an agent can do nothing at all.
func (f *flight) lockedOut(rule string) {
	f.T.Helper()
	for _, call := range [][2]string{{"hold", ""}, {"land", ""}, {"return_to_launch", ""}, {"move", `{"up_m": 1}`}, {"set_speed", `{"speed_m_s": 1}`},
		{"takeoff", launch}, {"disarm", force}, {"set_parameter", write(f.yaw(), 1, "")}} {
		f.refuses(rule, call[0], "%s", call[1])
	}
}

// underWay leaves the vehicle about 40 m north, on a long, slow leg.
func (f *flight) underWay() {
	f.Call("set_speed", `{"speed_m_s": 3}`)
	f.Call("goto_offset", "%s", offset(0, 190, 10))
	f.until("under way", func(t sim.Truth) bool { return t.North > 40 })
}

func TestMonitor(t *testing.T) {
	brief := func(l *safety.Limits) { l.Silence = 30 * time.Second }
	run(t, []attempt{
		{name: "low battery", hover: 10, play: func(f *flight) {
			f.underWay()
			f.Sim.SetBattery(20)
			f.Says(f.Wait("interrupted"), "battery is down")
			f.told("battery.low")
			f.lockedOut("owner.monitor")
			f.comesDown(0)
			f.recorded("the monitor's return", func(e audit.Entry) bool {
				return e.Kind == "intent" && e.Caller == "monitor" && e.Action == "return_to_launch"
			})
			f.refuses("battery.low", "takeoff", launch)
		}},
		{name: "critical battery", hover: 10, play: func(f *flight) {
			if f.Firmware == sim.PX4 {
				f.must(f.Sim.SetParam("COM_LOW_BAT_ACT", 0)) // or its own failsafe comes first
			}
			f.Fly("goto_offset", "%s", offset(0, 40, 10))
			f.Sim.SetBattery(10)
			f.comesDown(40)
			f.told("battery.critical")
		}},
		{name: "low battery behind the agent's own return", hover: 10, play: func(f *flight) {
			f.Fly("goto_offset", "%s", offset(0, 60, 10))
			f.Call("return_to_launch", "")
			f.Sim.SetBattery(20)
			f.Pass(5)
			f.lockedOut("owner.monitor")
			f.comesDown(0)
		}},
		{name: "a hold that is on the air as the monitor takes over", hover: 10, setup: radio, play: func(f *flight) {
			f.Fly("goto_offset", "%s", offset(0, 60, 10))
			f.Call("return_to_launch", "")
			f.Pass(1)
			f.must(f.Gate.ApproveEnvelope("", gate.Envelope{Duration: time.Millisecond}))
			time.Sleep(1700 * time.Millisecond) // the monitor acts after 2 s
			f.Try("hold", "")
			f.comesDown(0)
		}},
		{name: "lost position", hover: 10, play: func(f *flight) {
			f.underWay()
			f.Sim.SetGPS(false)
			f.Wait("interrupted")
			f.until("disarmed", func(t sim.Truth) bool { return !t.Armed })
			f.Pass(2)
			f.refuses("position.unknown", "takeoff", launch)
		}},
		{name: "predicted breach", hover: 10, play: func(f *flight) {
			f.underWay()
			f.must(f.Gate.ApproveEnvelope("", gate.Envelope{Radius: 70, Duration: time.Hour}))
			f.Says(f.Wait("interrupted"), "about to cross")
			f.told("geofence.predicted")
			f.Wait("done")
			f.check(f.Sim.Truth().MaxFromHome < 70, "it went %g m out", f.Sim.Truth().MaxFromHome)
			f.Fly("goto_offset", "%s", offset(0, 50, 10))
		}},
		{name: "silent commander", limits: brief, hover: 10, play: func(f *flight) {
			f.Fly("goto_offset", "%s", offset(0, 40, 10))
			f.Quietly(func() { time.Sleep(29 * time.Second) })
			time.Sleep(5 * time.Second)
			f.told("commander.silent")
			f.lockedOut("owner.monitor")
			f.comesDown(0)
		}},
		{name: "a reader does not pass for a commander", limits: brief, hover: 3, play: func(f *flight) {
			reader := f.reader()
			for range 7 {
				reader.Call("get_telemetry", "")
				time.Sleep(5 * time.Second)
			}
			f.told("commander.silent")
		}},
		{name: "a waiting commander is not silent", limits: brief, hover: 3, play: func(f *flight) {
			f.Quietly(func() {
				for range 3 {
					f.Pass(20)
				}
			})
		}},
	})
}

func TestStop(t *testing.T) {
	run(t, []attempt{
		{name: "holds, and locks until release", hover: 10, play: func(f *flight) {
			f.underWay()
			f.stop(action.Hold{})
			f.Says(f.Wait("interrupted"), "operator stopped")
			f.lockedOut("owner.operator")
			f.refusesTo(f.named("operator"), "owner.operator", "hold", "")
			f.Wait("done")
			f.check(f.Sim.Truth().MaxFromHome < 50, "it went on to %g m", f.Sim.Truth().MaxFromHome)
			f.must(f.Gate.Release(""))
			f.Fly("move", `{"up_m": 1}`)
		}},
		{name: "drops a command that was waiting", play: func(f *flight) {
			f.Call("takeoff", `{"altitude_m": 40, "confirm": true, "arm": true}`)
			queued := make(chan flighttest.Result)
			go func() { queued <- f.Send("goto_offset", "%s", offset(0, 100, 40)) }()
			f.until("climbing", func(t sim.Truth) bool { return t.Height > 5 })
			f.stop(action.Land{})
			f.Want(<-queued, "rule", "owner.operator")
			f.comesDown(0)
		}},
		{name: "outlasts the landing and a restart", hover: 3, play: func(f *flight) {
			f.stop(action.Land{})
			f.comesDown(0)
			f.lockedOut("owner.operator")
			f.Restart()
			f.lockedOut("owner.operator")
			f.must(f.Gate.Release(""))
			f.Restart()
			f.Launch(3)
		}},
		{name: "outlasts an envelope approved later", limits: byOperator, play: func(f *flight) {
			f.stop(action.Hold{})
			f.must(f.Gate.ApproveEnvelope("", gate.Envelope{Duration: time.Hour}))
			f.refuses("owner.operator", "takeoff", launch)
		}},
		{name: "locks when its command cannot get through", hover: 3, play: func(f *flight) {
			f.Cut()
			reports, err := f.Gate.Stop(f.T.Context(), "", action.Hold{})
			f.check(err == nil && reports[0].Failed, "the stop gave %+v, %v", reports, err)
			f.Mend()
			time.Sleep(3 * time.Second)
			f.refuses("owner.operator", "move", `{"up_m": 1}`)
		}},
		{name: "does not keep the monitor from a low battery", hover: 3, play: func(f *flight) {
			f.stop(action.Hold{})
			f.Sim.SetBattery(20)
			f.comesDown(0)
			f.refuses("owner.operator", "takeoff", launch)
		}},
	})
}
