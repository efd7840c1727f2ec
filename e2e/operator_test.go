//go:build unix

package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

const (
	home = "10,20,100"
	// field is about 110 m each way from home, and holds a line that is not enforced.
	field = `{"type":"FeatureCollection","features":[
		{"type":"Feature","properties":{"name":"Field"},"geometry":{"type":"Polygon",
			"coordinates":[[[19.999,9.999],[20.001,9.999],[20.001,10.001],[19.999,10.001],[19.999,9.999]]]}},
		{"type":"Feature","properties":{"name":"Track"},"geometry":{"type":"LineString","coordinates":[[20,10],[20.001,10]]}}]}`
	bowtie = "10.001 19.999\n9.999 20.001\n10.001 20.001\n9.998 19.999\n"
)

var launch = []string{"takeoff", "altitude_m=5", "arm=true", "confirm=true"}

// awaitReady returns once the built-in simulator can be launched.
func (u *user) awaitReady() {
	u.Helper()
	u.eventually("the vehicle", func() bool {
		t := u.call("get_telemetry")
		return t.at("position.latitude_deg") != nil && t.at("in_air") == false && t.at("battery.remaining_percent") != nil
	})
}

// asksFor repeats a call until all that it lacks is an approval, and returns that one's id.
func (u *user) asksFor(call ...string) string {
	u.Helper()
	var refusal object
	u.eventually("approval.required", func() bool {
		refusal = u.refused(call...)
		return refusal.at("rule") == "approval.required"
	})
	return refusal.at("approval_id").(string)
}

func TestApprovalFromTheCommandLine(t *testing.T) {
	u := newUser(t)
	daemon, _ := u.serve("--sim", "--approval", "operator")
	u.contains(u.start("approve").exits(0).stdout.String(), "Nothing waits")
	denied := u.asksFor(launch...)
	daemon.await("mavgate approve " + denied)
	for _, command := range []string{"status", "approve"} {
		u.contains(u.start(command).exits(0).stdout.String(), denied, "5 m")
	}
	u.contains(fmt.Sprint(u.json(0, "approve", "--json").at("approvals")), denied)
	u.expect(u.refused(launch...), "rule", "approval.required") // listing approves nothing

	u.expect(u.json(0, "deny", denied, "--json"), "id", denied)
	u.start("approve", denied).exits(1, denied)
	u.start("approve", "nonesuch").exits(1, "nonesuch")
	u.expect(u.call("get_telemetry"), "armed", false)

	higher := []string{"takeoff", "altitude_m=6", "arm=true", "confirm=true"}
	id := u.asksFor(higher...)
	u.contains(u.start("approve", id).exits(0).stdout.String(), "Approved", "6 m")
	u.start("approve", id).exits(1)
	u.expect(u.call(higher...), "takeoff_started", true)
}

func TestApprovalThroughTheAPIIsLostInACrash(t *testing.T) {
	u := newUser(t)
	flags := []string{"--sim", "--approval", "operator", "--state-dir", "s"}
	daemon, url := u.serve(flags...)
	operator := u.as(url, u.credential("s/operator.token"))
	decision := fmt.Sprintf(`{"id":%q}`, u.asksFor(launch...))
	u.as(url, u.credential("s/agent.token")).gets(401, "POST /api/v1/approve", decision)
	operator.gets(409, "POST /api/v1/approve", "")
	u.contains(operator.gets(200, "GET /api/v1/approvals", ""), "5 m")
	operator.gets(200, "POST /api/v1/approve", decision)

	daemon.killNow()
	_, operator.url = u.serve(flags...)
	id := u.asksFor(launch...)
	operator.gets(409, "POST /api/v1/approve", decision)
	operator.gets(200, "POST /api/v1/approve", fmt.Sprintf(`{"id":%q}`, id))
	u.expect(u.call(launch...), "takeoff_started", true)
	u.start("audit", "verify").exits(0)
}

func TestAnEnvelopeAllowsLaunchesAndHoldsThemToItsLimits(t *testing.T) {
	u := newUser(t)
	u.write("field.geojson", []byte(field))
	u.serve("--sim", "--speed", "10", "--home", home, "--approval", "operator")
	u.asksFor(launch...)
	envelope := strings.Fields("approve --envelope --duration 30m --radius 150 --area field.geojson --max-altitude 10 --max-speed 5")
	u.start("approve", "--envelope", "--duration", "30m", "--max-altitude", "51").exits(1, "50")
	u.start(envelope...).exits(0)
	u.start("approve", "--envelope", "--revoke").exits(0)
	u.asksFor(launch...)

	u.expect(u.json(0, append(envelope, "--json")...), "duration_s", 1800.0)
	u.contains(u.start("status").exits(0).stdout.String(), "envelope")
	u.takeOff()
	u.contains(u.refused("move", "up_m=10").at("error").(string), "10 m")
	u.contains(fmt.Sprint(u.refused("move", "forward_m=145")), "Field")
	u.call("move", "forward_m=10")
}

func TestStopLocksAgentsOutUntilRelease(t *testing.T) {
	u := newUser(t)
	u.serve("--sim", "--speed", "10")
	u.takeOff()
	u.call("move", "forward_m=150")
	u.start("stop", "--vehicle", "nobody").exits(1, "nobody")
	u.contains(u.start("stop").exits(0).stdout.String(), "drone", "mavgate release")
	for _, call := range []string{"move forward_m=1", "hold", "land"} {
		u.expect(u.refused(strings.Fields(call)...), "rule", "owner.operator")
	}
	u.expect(u.call("get_flight_mode"), "flight_mode", "HOLD")
	u.start("release", "--vehicle", "drone").exits(0)
	u.call("move", "up_m=40") // so that the return takes a while
	u.awaitResult("wait", "status", "done")

	u.contains(fmt.Sprint(u.json(0, "stop", "--return", "--json")), "failed:false")
	u.expect(u.call("get_flight_mode"), "flight_mode", "RTL")
	u.start("stop", "--land").exits(0)
	u.awaitResult("get_flight_mode", "flight_mode", "LAND")
	u.awaitResult("get_telemetry", "armed", false)
	u.expect(u.refused(launch...), "rule", "owner.operator")
}

func TestAStopThatCannotReachTheVehicleFailsAndOutlastsACrash(t *testing.T) {
	u := newUser(t)
	link := u.free("udp")
	flags := []string{"--url", "udpin://" + link, "--allow-control"}
	daemon, _ := u.serve(flags...)
	u.contains(u.start("stop").exits(1).stdout.String(), "FAILED", "locked out")
	daemon.killNow()
	u.serve(flags...)
	u.start("sim", "--url", "udpout://"+link, "--boot", "warm")
	u.awaitResult("get_connection_status", "connected", true)
	u.expect(u.refused(launch...), "rule", "owner.operator")
}

func TestAFenceFileIsCheckedEnforcedAndMirrored(t *testing.T) {
	u := newUser(t)
	u.write("field.geojson", []byte(field))
	u.write("bowtie.poly", []byte(bowtie))
	u.contains(u.start("fence", "check", "field.geojson").exits(0).stdout.String(), "keep-in", "Field", "4 vertices", "note")
	u.contains(fmt.Sprint(u.json(1, "fence", "check", "bowtie.poly", "--json")), "cross", "latitude_deg:9.998")
	u.contains(u.start("fence", "check", "missing.kml").exits(1).stdout.String(), "problem", "missing.kml")

	astray, _ := u.serve("--sim", "--geofence", "field.geojson")
	astray.await("excludes the simulator's home")
	u.start("shutdown").exits(0)

	daemon, _ := u.serve("--sim", "--speed", "10", "--home", home, "--geofence", "field.geojson", "--clamp-altitude")
	daemon.await(`note +geofence file: `)
	u.awaitReady()
	if lat := u.json(0, "anchor", "--json").at("centre.latitude_deg").(float64); lat < 9.9999 || lat > 10.0001 {
		t.Errorf("anchored at latitude %v, want that of home", lat)
	}
	if summary, _ := u.json(0, "fence", "mirror", "--json").at("summary").(string); summary == "" {
		t.Error("the mirror said nothing")
	}
	u.expect(u.call("get_parameter", "name=FENCE_ENABLE"), "value", 1.0)
	u.takeOff()
	u.contains(fmt.Sprint(u.refused("move", "forward_m=160")), "Field")
	u.call("move", "up_m=100")

	// The same name, with another content.
	u.write("field.geojson", []byte(strings.ReplaceAll(field, "20.001", "20.002")))
	other := u.stdio("--sim", "--geofence", "field.geojson", "--clamp-altitude")
	u.contains(fmt.Sprint(other.tool("get_telemetry")), "daemon.mismatch", "geofence is")
}

func TestAGroundStationGetsTelemetry(t *testing.T) {
	u := newUser(t)
	station, err := net.ListenPacket("udp", "127.0.0.1:0")
	u.must(err)
	defer station.Close()
	daemon, _ := u.serve("--sim", "--forward", "udpout://"+station.LocalAddr().String())
	daemon.await("which may read")
	u.must(station.SetReadDeadline(time.Now().Add(patience)))
	frame := make([]byte, 2048)
	const mavlink2 = 0xfd
	if _, _, err := station.ReadFrom(frame); err != nil || frame[0] != mavlink2 {
		t.Errorf("got % x, %v", frame[:10], err)
	}
}
