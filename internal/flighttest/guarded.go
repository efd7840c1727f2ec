package flighttest

import (
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

// The scripts in which the operator or the monitor has a part.

func (p *Pilot) must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatal(err)
	}
}

// The monitor's return, when the envelope is taken back, must go round the zone as the way out did.
func roundAKeepOut(p *Pilot) {
	const radius = 15
	start := p.Where()
	mast := start.At.Offset(0, 40)
	zones, err := fence.New([]fence.Zone{{Name: "mast", Centre: mast, Radius: radius}})
	p.must(err)
	p.must(p.Gate.ApproveEnvelope("", gate.Envelope{Zones: zones, Duration: time.Hour}))

	p.Launch(10)
	p.Refused("geofence.keep_out", "goto_location", "{%s}", Point(start, 0, 80, 10))
	p.Fly("fly_mission", `{"waypoints": [{%s}, {%s}]}`, Point(start, 30, 40, 10), Point(start, 0, 80, 10))
	p.must(p.Gate.RevokeEnvelope(""))
	for p.Call("get_flight_mode", "").Get("flight_mode") != "RTL" {
		p.Call("wait", `{"seconds": 1}`)
	}
	p.Refused("owner.monitor", "hold", "")

	closest := geo.Meters(1e9)
	for w := p.Where(); w.Armed; w = p.Where() {
		closest = min(closest, w.At.Distance(mast))
		p.Call("wait", `{"seconds": 0.5}`)
	}
	if closest <= radius || closest > 2*radius {
		p.T.Fatalf("the return passed %.1f m from the mast; want just outside its %d m", closest, radius)
	}
	p.Says(p.Wait("done"), "at home", "monitor")
}

func operatorSteps(p *Pilot) {
	start := p.Where()
	p.Launch(10)
	p.Call("goto_offset", `{"east_m": -120, "north_m": 0, "relative_altitude_m": 10}`)
	p.Pass(5)
	reports, err := p.Gate.Stop(p.T.Context(), "", action.Hold{})
	if p.must(err); reports[0].Failed {
		p.T.Fatal(reports[0].Message)
	}
	p.Want(p.Wait("interrupted"), "of", "goto_offset")
	p.Want(p.Wait("done"), "of", "hold")
	p.Refused("owner.operator", "land", "")
	p.must(p.Gate.Release(""))
	comeHome(p, start)

	for _, forced := range []struct {
		tool, args string
		armed      bool
	}{{"arm", `{"confirm": true, "force": true}`, true}, {"disarm", `{"force": true}`, false}} {
		id, _ := p.Refused("approval.required", forced.tool, "%s", forced.args).Get("approval_id").(string)
		p.must(p.Gate.Approve(id, "operator"))
		p.Call(forced.tool, "%s", forced.args)
		p.Want(p.Call("get_telemetry", ""), "armed", forced.armed)
	}
}
