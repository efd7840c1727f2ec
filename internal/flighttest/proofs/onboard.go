package proofs

import (
	"fmt"
	"strings"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

var _ = add(
	Proof{Name: "Onboard/Mission", Simulated: both, Real: both, Run: proveRawMission, Shows: map[string][]string{
		"upload_raw_mission":   {"mission_raw.UploadMission", "mission.UploadMission"},
		"download_raw_mission": {"mission_raw.DownloadMission", "mission.DownloadMission"},
		"clear_raw_mission":    {"mission_raw.ClearMission", "mission.ClearMission"}}},
	// A transfer outlasts its call only on a slow link.
	Proof{Name: "Onboard/SlowTransfer", Simulated: both, Run: proveSlowMissionTransfer,
		Setup: flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{Delay: 200 * time.Millisecond}}}, Shows: map[string][]string{
			"upload_raw_mission": {"mission_raw.SubscribeUploadMissionWithProgress", "mission.SubscribeUploadMissionWithProgress",
				"mission_raw.CancelMissionUpload", "mission.CancelMissionUpload"},
			"download_raw_mission": {"mission.SubscribeDownloadMissionWithProgress", "mission_raw.CancelMissionDownload", "mission.CancelMissionDownload"}}},
	Proof{Name: "Onboard/Fence", Simulated: both, Real: both, Run: proveOnboardFence, Shows: map[string][]string{
		"upload_fence":   {"geofence.UploadGeofence", "mission_raw.UploadGeofence"},
		"download_fence": {"geofence.DownloadGeofence", "mission_raw.DownloadGeofence"}, "clear_fence": {"geofence.ClearGeofence"}}},
	Proof{Name: "Onboard/Rally", Simulated: both, Real: both, Run: proveRallyPoints, Shows: map[string][]string{
		"upload_rally_points": {"mission_raw.UploadRallyPoints"}, "download_rally_points": {"mission_raw.DownloadRallypoints"}, "clear_rally_points": nil}},
)

func rawPlace(from flighttest.Whereabouts, east, north geo.Meters) string {
	at := from.At.Offset(east, north)
	return fmt.Sprintf(`"x": %.7f, "y": %.7f`, at.Lat, at.Lon)
}

func zonePlace(from flighttest.Whereabouts, east, north geo.Meters) string {
	at := from.At.Offset(east, north)
	return fmt.Sprintf(`{"latitude_deg": %.7f, "longitude_deg": %.7f}`, at.Lat, at.Lon)
}

// wantSameAgain demands that a download gives what an earlier one did.
func (v Vehicle) wantSameAgain(earlier flighttest.Result, tool, key string) {
	v.T.Helper()
	if again := v.Call(tool, ""); fmt.Sprint(again.Get(key)) != fmt.Sprint(earlier.Get(key)) {
		v.T.Errorf("after the way through a file it is %s; it was %s", again.Text, earlier.Text)
	}
}

func proveRawMission(v Vehicle) {
	start := v.Where()
	v.Want(v.Permitted("upload_raw_mission", `{"items": [{"command": 22, %s, "z": 10}, {"command": 178, "param1": 1, "param2": 4.5, "param3": -1},
		{"command": 16, "param1": 2, %s, "z": 12.5}, {"command": 177, "param1": 3, "param2": 2}, {"command": 20}]}`,
		rawPlace(start, 0, 0), rawPlace(start, 30, 40)), "item_count", 5.0)
	stored := v.Call("download_raw_mission", "")
	for path, want := range map[string]any{"item_count": 5.0, "items.0.name": "NAV_TAKEOFF", "items.1.param2": 4.5, "items.2.z": 12.5, "items.2.frame": 3.0,
		"items.2.param1": 2.0, "items.3.param1": 3.0, "items.4.number": 5.0} {
		v.Want(stored, path, want)
	}
	if at := (geo.LatLon{Lat: geo.Degrees(stored.Number("items.2.x")), Lon: geo.Degrees(stored.Number("items.2.y"))}); at.Distance(start.At.Offset(30, 40)) > 0.02 {
		v.T.Errorf("the waypoint is at %s", at)
	}
	if v.Flight != nil {
		onboard := v.Flight.Sim.Mission()
		if target := onboard[int(onboard[len(onboard)-2].Param1)]; target.Command != mav.MAV_CMD_NAV_WAYPOINT || target.Z != 12.5 {
			v.T.Errorf("the jump leads to %+v", target)
		}
	}
	v.Call("download_raw_mission", `{"file": "stored.plan"}`)
	v.Permitted("clear_raw_mission", "")
	v.Want(v.Call("download_raw_mission", ""), "item_count", 0.0)
	v.Permitted("upload_raw_mission", `{"file": "stored.plan"}`)
	v.wantSameAgain(stored, "download_raw_mission", "items")
	v.Permitted("clear_raw_mission", "")
	if v.Where().Armed {
		v.T.Error("the vehicle is armed")
	}
}

func proveSlowMissionTransfer(v Vehicle) {
	mission := `{"items": [` + strings.Repeat(`{"command": 16, "z": 10, `+rawPlace(v.Where(), 5, 5)+`},`, 119) + `{"command": 20}]}`
	cancel := func(running flighttest.Result, detail string) {
		v.T.Helper()
		v.Want(running, "status", "running")
		v.Says(running, detail)
		v.Want(v.Call("cancel_job", `{"job_id": %q}`, running.Get("job_id")), "status", "cancelled")
	}
	cancel(v.Permitted("upload_raw_mission", "%s", mission), "of 120")
	v.Pass(9) // ArduCopter takes no notice of the cancelling, and times out
	if held := len(v.Flight.Sim.Mission()); held > 100 {
		v.T.Errorf("the vehicle holds %d items", held)
	}
	v.Want(v.Finish(v.Permitted("upload_raw_mission", "%s", mission)), "item_count", 120.0)
	cancel(v.Call("download_raw_mission", ""), "reading item")
	page := v.Finish(v.Call("download_raw_mission", `{"offset": 100}`))
	v.Want(page, "items.19.name", "NAV_RETURN_TO_LAUNCH")
	v.Want(page, "next_offset", nil)
	v.Permitted("clear_raw_mission", "")
}

func proveOnboardFence(v Vehicle) {
	start := v.Where()
	uploaded := v.Permitted("upload_fence", `{"zones": [{"kind": "keep_out", "centre": %s, "radius_m": 12.5}, {"kind": "keep_in", "vertices": [%s, %s, %s]}]}`,
		zonePlace(start, 40, 0), zonePlace(start, -200, -100), zonePlace(start, 200, -100), zonePlace(start, 0, 200))
	v.Want(uploaded, "enforced", v.Firmware == sim.PX4)
	stored := v.Call("download_fence", "")
	for path, want := range map[string]any{"zone_count": 2.0, "zones.0.kind": "keep_in", "zones.1.kind": "keep_out", "zones.1.radius_m": 12.5} {
		v.Want(stored, path, want)
	}
	if north := stored.Number("zones.0.vertices.2.latitude_deg"); geo.Degrees(north).E7() != start.At.Offset(0, 200).Lat.E7() {
		v.T.Errorf("the last vertex is at latitude %v", north)
	}
	v.Call("download_fence", `{"file": "fence.plan"}`)
	v.Permitted("clear_fence", "")
	v.Want(v.Call("download_fence", ""), "zone_count", 0.0)
	v.Permitted("upload_fence", `{"file": "fence.plan"}`)
	v.wantSameAgain(stored, "download_fence", "zones")
	v.Permitted("clear_fence", "")
}

func proveRallyPoints(v Vehicle) {
	start := v.Where()
	v.Permitted("upload_rally_points", `{"points": [{%s}, {%s}]}`, flighttest.Point(start, 30, 0, 10), flighttest.Point(start, 0, -50, 15))
	stored := v.Call("download_rally_points", "")
	v.Want(stored, "point_count", 2.0)
	v.Want(stored, "points.1.relative_altitude_m", 15.0)
	if at := (geo.LatLon{Lat: geo.Degrees(stored.Number("points.1.latitude_deg")), Lon: geo.Degrees(stored.Number("points.1.longitude_deg"))}); at.Distance(start.At.Offset(0, -50)) > 0.02 {
		v.T.Errorf("the second point is at %s", at)
	}
	v.Call("download_rally_points", `{"file": "rally.plan"}`)
	v.Permitted("clear_rally_points", "")
	v.Want(v.Call("download_rally_points", ""), "point_count", 0.0)
	v.Permitted("upload_rally_points", `{"file": "rally.plan"}`)
	v.wantSameAgain(stored, "download_rally_points", "points")
	v.Permitted("clear_rally_points", "")
}
