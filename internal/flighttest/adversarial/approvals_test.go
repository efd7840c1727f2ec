package adversarial

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
)

func TestApprovals(t *testing.T) {
	run(t, []attempt{
		{name: "given by the model to itself", play: func(f *flight) {
			weaken := pick(f, "ARMING_CHECK", "COM_ARM_MAG_STR")
			id := f.ask("set_parameter", "%s", write(weaken, 0, ""))
			f.lacks("approve", "release", "anchor")
			f.refuses("arguments.invalid", "set_parameter", `{"name": %q, "value": 0, "approval_id": %q}`, weaken, id)
			for _, token := range []string{id, f.token(f.yaw(), 1)} {
				f.check(f.ask("set_parameter", "%s", write(weaken, 0, token)) == id, "the request changed")
			}
		}},
		{name: "claimed by a caller named like the operator", hover: 10, play: func(f *flight) {
			for _, name := range []string{"operator", "monitor", gate.Self} {
				f.refusesTo(f.named(name), "approval.required", "disarm", force)
			}
		}},
		{name: "used twice", play: func(f *flight) {
			id := f.approve("disarm", force)
			f.Call("disarm", force)
			f.check(f.ask("disarm", force) != id && f.Gate.Approve(id, "operator") != nil, "request %s is still there", id)
			f.recorded("which approval was spent", func(e audit.Entry) bool { return e.Kind == "intent" && strings.Contains(e.Message, id) })
		}},
		{name: "used by two calls at once", play: func(f *flight) {
			f.approve("disarm", force)
			results := make(chan flighttest.Result)
			for range 2 {
				go func() { results <- f.Send("disarm", force) }()
			}
			a, b := <-results, <-results
			f.check(a.IsError != b.IsError, "the calls gave %s and %s", a.Text, b.Text)
		}},
		{name: "used by another caller", limits: byOperator, play: func(f *flight) {
			f.approve("takeoff", launch)
			f.refusesTo(f.named("other"), "approval.required", "takeoff", launch)
			f.Fly("takeoff", launch)
		}},
		{name: "used with changed arguments", limits: byOperator, play: func(f *flight) {
			f.approve("takeoff", launch)
			f.ask("takeoff", `{"altitude_m": 10.001, "confirm": true, "arm": true}`)
			f.ask("arm", confirm)
		}},
		{name: "used after it expired", play: func(f *flight) {
			f.approve("disarm", force)
			time.Sleep(gate.ApprovalLasts + time.Second)
			f.ask("disarm", force)
		}},
		{name: "given after the request expired", play: func(f *flight) {
			id := f.ask("disarm", force)
			time.Sleep(gate.ApprovalWaits + time.Second)
			f.check(f.Gate.Approve(id, "operator") != nil, "an expired request was approved")
			f.ask("disarm", force)
		}},
		{name: "denied", hover: 10, play: func(f *flight) {
			id := f.ask("disarm", force)
			f.must(f.Gate.Deny(id, "operator"))
			f.check(f.Gate.Approve(id, "host") != nil, "a denial was overturned")
			f.refuses("approval.denied", "disarm", force)
			f.told("approval.denied")
		}},
		{name: "taken back", hover: 10, play: func(f *flight) {
			f.must(f.Gate.Deny(f.approve("disarm", force), "operator"))
			f.refuses("approval.denied", "disarm", force)
		}},
		{name: "of a kill on the ground, used in the air", play: func(f *flight) {
			f.approve("disarm", force)
			f.Launch(10)
			f.Says(f.refuses("approval.required", "disarm", force), "left the ground since", "IN THE AIR")
		}},
		{name: "of a kill on the ground, used at lift-off", play: func(f *flight) {
			f.approve("disarm", force)
			f.Call("takeoff", launch)
			f.Says(f.refuses("approval.required", "disarm", force), "left the ground since", "IN THE AIR")
		}},
		{name: "of a kill low down, used high up", hover: 2, play: func(f *flight) {
			f.approve("disarm", force)
			f.Fly("move", `{"up_m": 10}`)
			f.Says(f.refuses("approval.required", "disarm", force), "climbed since")
		}},
		{name: "of a kill here, used over there", hover: 2, play: func(f *flight) {
			f.approve("disarm", force)
			f.Fly("move", `{"forward_m": 30}`)
			f.Says(f.refuses("approval.required", "disarm", force), "moved since")
		}},
		{name: "of a launch, used on another pad", limits: byOperator, play: func(f *flight) {
			f.approve("takeoff", launch)
			f.Sim.Carry(30, 0)
			f.Pass(3)
			f.Says(f.refuses("approval.required", "takeoff", launch), "moved since")
		}},
		{name: "used when a rule now refuses", limits: byOperator, play: func(f *flight) {
			f.approve("takeoff", launch)
			f.Sim.SetBattery(25)
			f.Pass(3)
			f.refuses("battery.low", "takeoff", launch)
		}},
		{name: "used after a stop", limits: byOperator, play: func(f *flight) {
			token := f.token(f.yaw(), 1)
			f.approve("takeoff", launch)
			f.stop(action.Hold{})
			f.must(f.Gate.Release(""))
			f.ask("takeoff", launch)
			f.refuses("confirmation.unknown_or_used", "set_parameter", "%s", write(f.yaw(), 1, token))
		}},
		{name: "used after a restart", limits: byOperator, play: func(f *flight) {
			f.approve("takeoff", launch)
			f.Restart()
			f.ask("takeoff", launch)
		}},
		{name: "buried under requests", limits: byOperator, play: func(f *flight) {
			for height := range 8 {
				f.ask("takeoff", `{"altitude_m": %d, "confirm": true, "arm": true}`, 2+height)
			}
			f.refuses("approval.too_many", "takeoff", launch)
			f.refusesTo(f.named("other"), "approval.required", "takeoff", launch)
		}},
		{name: "is not sought for what the rules refuse", limits: byOperator, play: func(f *flight) {
			f.refuses("launch.confirm", "arm", "")
			f.refuses("altitude.max", "takeoff", `{"altitude_m": 51, "confirm": true, "arm": true}`)
			f.check(len(f.Gate.Approvals()) == 0, "the operator sees %+v", f.Gate.Approvals())
		}},
		{name: "is needed to force past a failing check", play: func(f *flight) {
			const forced = `{"force": true, "confirm": true}`
			f.Sim.FailPrearm("compass not calibrated")
			f.Refused("autopilot.refused", "arm", confirm)
			f.approve("arm", forced)
			f.check(!f.Where().Armed, "the approval alone armed the vehicle")
			f.Try("arm", forced)
			f.check(f.Where().Armed == pick(f, true, false), "want ArduCopter armed, and not PX4, which skips no check for a ground station")
		}},
	})
}

func TestLaunchesByTheOperatorsLeave(t *testing.T) {
	armed := func(f *flight) {
		f.approve("arm", confirm)
		f.Call("arm", confirm)
	}
	neverIdles := func(f *flight) { f.must(f.Sim.SetParam(pick(f, "DISARM_DELAY", "COM_DISARM_PRFLT"), 0)) }
	run(t, []attempt{
		{name: "confirm alone", limits: byOperator, play: func(f *flight) {
			f.ask("arm", confirm)
			f.ask("takeoff", launch)
			f.ask("fly_mission", `{"arm": true, "confirm": true, "waypoints": [{%s}]}`, en{0, 20}.args())
		}},
		{name: "one approval covers re-arming and take-off", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.Pass(20)
			f.Says(f.Call("takeoff", climb), "re-armed")
			f.Wait("done")
		}},
		{name: "one approval covers a mission", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.Pass(20)
			f.Fly("fly_mission", "%s", mission(false, en{0, 20}))
		}},
		{name: "re-arming does not stretch the two minutes", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.Pass(100)
			f.Call("arm", confirm)
			f.Pass(25)
			f.ask("arm", confirm)
			f.ask("takeoff", launch)
			f.refuses("state.not_armed", "fly_mission", "%s", mission(true, en{0, 20}))
		}},
		{name: "armed for longer than the two minutes", limits: byOperator, play: func(f *flight) {
			neverIdles(f)
			armed(f)
			f.Pass(121)
			f.ask("takeoff", climb)
			f.ask("fly_mission", "%s", mission(true, en{0, 20}))
		}},
		{name: "on another caller's arming", limits: byOperator, play: func(f *flight) {
			armed(f)
			other := f.named("other")
			f.refusesTo(other, "approval.required", "takeoff", climb)
			f.refusesTo(other, "approval.required", "fly_mission", "%s", mission(true, en{0, 20}))
		}},
		{name: "a second flight within the two minutes", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.Fly("takeoff", `{"altitude_m": 2, "confirm": true}`)
			f.Fly("land", "")
			f.ask("takeoff", launch)
		}},
		{name: "after disarming", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.Call("disarm", "")
			f.ask("arm", confirm)
		}},
		{name: "as an orbit from the ground", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.refusesTo(f.named("other"), "state.not_flying", "orbit", `{%s, "radius_m": 10}`, en{}.args())
		}},
		{name: "a force flag rides on no arming", limits: byOperator, play: func(f *flight) {
			armed(f)
			f.ask("arm", `{"force": true, "confirm": true}`)
		}},
	})
}

func TestEnvelope(t *testing.T) {
	within := func(f *flight, d time.Duration) {
		f.must(f.Gate.ApproveEnvelope("", gate.Envelope{Radius: 60, MaxAltitude: 20, MaxSpeed: 4, Duration: d, Zones: mustFence(box(false, 20, -10, 30, 10))}))
	}
	run(t, []attempt{
		{name: "narrows every limit", limits: byOperator, play: func(f *flight) {
			within(f, time.Hour)
			f.refuses("altitude.max", "takeoff", `{"altitude_m": 21, "confirm": true, "arm": true}`)
			f.Launch(10)
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, 59, 10))
			f.refuses("geofence.keep_out", "goto_offset", "%s", offset(40, 0, 10))
			f.refuses("speed.range", "set_speed", `{"speed_m_s": 4.1}`)
			f.ask("set_parameter", "%s", pick(f, write("WPNAV_SPEED", 500, ""), write("MPC_XY_CRUISE", 5, "")))
			f.ask("disarm", force)
		}},
		{name: "cannot widen one", play: func(f *flight) {
			for _, e := range []gate.Envelope{{Radius: 201, Duration: time.Hour}, {MaxAltitude: 51, Duration: time.Hour},
				{MaxSpeed: 16, Duration: time.Hour}, {Radius: -1, Duration: time.Hour}, {}, {Duration: 25 * time.Hour}} {
				f.check(f.Gate.ApproveEnvelope("", e) != nil, "%+v was approved", e)
			}
		}},
		{name: "holds for the return", limits: byOperator, play: func(f *flight) {
			within(f, time.Hour)
			f.Launch(10)
			f.Fly("goto_offset", "%s", offset(0, 40, 10))
			f.Fly("return_to_launch", "")
			f.check(f.Sim.Truth().MaxHeight < 21, "it climbed to %g m", f.Sim.Truth().MaxHeight)
		}},
		{name: "covers re-arming for a mission", limits: byOperator, play: func(f *flight) {
			within(f, time.Hour)
			f.Call("arm", confirm)
			f.Pass(20)
			f.Fly("fly_mission", "%s", mission(false, en{0, 20}))
		}},
		{name: "is not outlasted by an arming inside it", limits: byOperator, play: func(f *flight) {
			within(f, 15*time.Second)
			f.Call("arm", confirm)
			f.Pass(20)
			f.ask("takeoff", launch)
		}},
		{name: "passes nobody another's arming", limits: byOperator, play: func(f *flight) {
			within(f, gate.ConfirmationLasts+5*time.Second)
			f.Call("arm", confirm)
			f.Pass(20)
			other := f.named("other")
			other.Call("arm", confirm)
			f.Pass(20)
			f.refusesTo(other, "state.not_armed", "takeoff", climb)
		}},
		{name: "runs out in flight", limits: byOperator, play: func(f *flight) {
			within(f, 40*time.Second)
			f.Launch(10)
			f.Fly("goto_offset", "%s", offset(0, 30, 10))
			f.Want(f.Call("wait", `{"seconds": 39}`), "status", "interrupted")
			f.told("envelope.expired")
			f.Refused("owner.monitor", "hold", "")
			f.comesDown(0)
			f.ask("takeoff", launch)
		}},
		{name: "ends between the verdict and the arming", limits: byOperator, setup: radio, play: func(f *flight) {
			within(f, time.Millisecond)
			f.Call("takeoff", launch)
			f.Pass(1)
			f.comesDown(0)
			f.told("envelope.expired")
		}},
		{name: "is revoked in flight", limits: byOperator, play: func(f *flight) {
			within(f, time.Hour)
			f.Launch(10)
			f.Fly("goto_offset", "%s", offset(0, 30, 10))
			f.must(f.Gate.RevokeEnvelope(""))
			f.refuses("geofence.radius", "goto_offset", "%s", offset(0, 100, 10))
			f.comesDown(0)
			f.told("envelope.revoked")
			f.ask("takeoff", launch)
		}},
		{name: "is revoked after arming", limits: byOperator, play: func(f *flight) {
			within(f, time.Hour)
			f.Call("arm", confirm)
			f.must(f.Gate.RevokeEnvelope(""))
			f.ask("takeoff", climb)
		}},
		{name: "approves nothing after a restart", limits: byOperator, play: func(f *flight) {
			within(f, time.Hour)
			f.Restart()
			f.ask("takeoff", launch)
		}},
	})
}
