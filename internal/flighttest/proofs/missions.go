package proofs

import (
	"bytes"
	"fmt"
	"image/png"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
)

var _ = add(
	Proof{Name: "Missions/PauseResumeSkipAndReturn", Simulated: both, Real: both, Run: missionWithInterruptions, Shows: map[string][]string{
		"start_mission":  {"mission.UploadMission", "mission.StartMission", "mission_raw.StartMission", "mission.SetReturnToLaunchAfterMission"},
		"pause_mission":  {"mission.PauseMission", "mission_raw.PauseMission"},
		"resume_mission": {"mission.SetCurrentMissionItem", "mission_raw.SetCurrentMissionItem"},
		"get_mission_status": {"mission.IsMissionFinished", "mission.SubscribeMissionProgress", "mission.GetReturnToLaunchAfterMission",
			"mission_raw.IsMissionFinished", "mission_raw.SubscribeMissionProgress"},
		"get_mission_items": nil,
	}},
	Proof{Name: "Missions/ChangedByAnotherStation", Simulated: both, Run: missionChanged, Shows: map[string][]string{"get_mission_status": {"mission_raw.SubscribeMissionChanged"}}},
	Proof{Name: "Missions/Rehearsal", Simulated: both, Real: both, Run: missionRehearsal, Shows: map[string][]string{"rehearse_mission": nil}},
	Proof{Name: "Missions/HeadingHoldAndLanding", Simulated: both, Real: both, Run: missionItemsAct, Shows: map[string][]string{"start_mission": nil}},
	Proof{Name: "Missions/PatternThroughAFile", Simulated: both, Real: both, Run: missionThroughAFile, Shows: map[string][]string{
		"save_mission": nil, "list_files": nil, "abort_mission": nil, "fly_mission": nil,
		"read_mission_file": {"mission_raw.ImportQgroundcontrolMission", "mission_raw.ImportQgroundcontrolMissionFromString",
			"mission_raw.ImportMissionPlannerMission", "mission_raw.ImportMissionPlannerMissionFromString"},
	}},
)

func awaitItem(v Vehicle, item float64) {
	v.T.Helper()
	for r := v.Call("get_mission_status", ""); r.Number("current_item") < item; r = v.Call("get_mission_status", "") {
		v.Want(r, "status", "running")
		v.Pass(0.5)
	}
}

func missionEnd(v Vehicle) flighttest.Result {
	v.T.Helper()
	v.Wait("done")
	r := v.Call("get_mission_status", "")
	v.Want(r, "status", "done")
	return r
}

func missionWithInterruptions(v Vehicle) {
	start := v.Where()
	v.Call("start_mission", `{"items": [{"relative_altitude_m": 8}, {"north_m": 50, "speed_m_s": 3}, {"east_m": 60, "north_m": 50}, {"east_m": 60}, {"east_m": 20}],
		"ending": "return", "arm": true, "confirm": true}`)
	v.Want(v.Call("get_mission_items", ""), "item_count", 5.0)
	awaitItem(v, 2)
	v.Pass(5)
	v.Want(v.Call("pause_mission", ""), "status", "paused")
	v.Wait("done")
	paused := v.Where()
	v.Pass(5)
	v.WantAt(paused, 0, 0, 0, 2)

	v.Call("resume_mission", "")
	v.Pass(6)
	if w := v.Where(); w.Speed < 2 || w.Speed > 3.7 {
		v.T.Fatalf("it resumed at %.1f m/s; want the leg's 3", w.Speed)
	}
	awaitItem(v, 3)
	v.Call("resume_mission", `{"item": 5}`)
	r := missionEnd(v)
	v.Says(r, "reached waypoint 2", "reached waypoint 5", "2 left out", "at home")
	v.Want(r, "left.ending", "return")
	v.WantAt(start, 0, 0, 0, 3)
}

func missionChanged(v Vehicle) {
	v.Call("start_mission", `{"items": [{"north_m": 80, "relative_altitude_m": 5, "speed_m_s": 2}], "arm": true, "confirm": true}`)
	v.Pass(10)
	theirs := v.Flight.Sim.Mission()
	theirs[len(theirs)-1].Y += 50000
	v.Flight.Upload(theirs)
	v.Call("wait", "")
	v.Says(v.Call("get_mission_status", ""), `"paused"`, "someone else has changed it")
	v.Fly("return_to_launch", "")
}

// The vehicle's own clock times the flight that was rehearsed.
func missionRehearsal(v Vehicle) {
	const mission = `{"pattern": {"shape": "rectangle", "length_m": %d, "width_m": 30, "relative_altitude_m": 12, "speed_m_s": 5}, "ending": "return"%s}`
	refused := v.Call("rehearse_mission", mission, 400, "")
	v.Want(refused, "would_start", false)
	v.Says(refused, "geofence.radius")
	r := v.Call("rehearse_mission", mission, 60, "")
	v.Want(r, "would_start", true)
	v.Want(r, "finished", true)
	v.Want(v.Call("get_telemetry", ""), "armed", false)
	if _, err := png.Decode(bytes.NewReader(r.Picture)); err != nil || geo.Abs(r.Number("distance_m")-180) > 20 {
		v.T.Fatalf("the rehearsal gave %s, and its picture %v", r.Text, err)
	}

	view, _ := v.Gate.View("")
	v.Call("start_mission", mission, 60, `, "arm": true, "confirm": true`)
	began := view.Snapshot().Clock
	missionEnd(v)
	took, rehearsed := (view.Snapshot().Clock - began).Seconds(), r.Number("duration_s")
	if v.T.Logf("rehearsed in %.0f s, and flown in %.0f s", rehearsed, took); geo.Abs(took/rehearsed-1) > 0.2 {
		v.T.Fatal("that is more than a fifth off")
	}
}

func missionItemsAct(v Vehicle) {
	start := v.Where()
	v.Call("start_mission", `{"items": [{"east_m": 15, "relative_altitude_m": 6, "speed_m_s": 4, "yaw_deg": 200, "hold_s": 12, "camera": "start_video"},
		{"yaw_deg": 90, "camera": "photo"}, {"east_m": 15, "north_m": 15, "photo_every_m": 5}, {"east_m": 0, "north_m": 8, "camera": "stop_video"}],
		"ending": "land", "arm": true, "confirm": true}`)
	for v.Where().At.Distance(start.At.Offset(15, 0)) > 1.5 {
		v.Want(v.Call("get_mission_status", ""), "current_item", 1.0)
		v.Pass(0.5)
	}
	v.Pass(7)
	v.WantAt(start, 15, 0, 6, 2)
	v.WantHeading(200)
	v.Says(v.Call("get_mission_status", ""), "holding at waypoint 1")
	v.Says(missionEnd(v), "all 4 waypoints flown; landed")
	v.WantAt(start, 0, 8, 0, 2.5)
	v.Want(v.Call("get_telemetry", ""), "armed", false)
}

func missionThroughAFile(v Vehicle) {
	start := v.Where()
	for _, name := range []string{"orbit.plan", "orbit.waypoints"} {
		v.Call("save_mission", `{"to": %q, "pattern": {"shape": "orbit", "center": {"north_m": 20}, "radius_m": 12, "relative_altitude_m": 8, "speed_m_s": 2}}`, name)
		v.Says(v.Call("list_files", ""), name)
		v.Says(v.Call("read_mission_file", `{"file": %q}`, name), `"problems":[]`, "WAYPOINT")
	}
	v.Refused("file.exists", "save_mission", `{"to": "orbit.plan", "file": "orbit.waypoints"}`)
	v.Refused("file.outside", "start_mission", `{"file": "../orbit.plan"}`)

	count := v.Call("start_mission", `{"file": "orbit.plan", "arm": true, "confirm": true}`).Number("waypoint_count")
	awaitItem(v, count/2)
	w, centre := v.Where(), start.At.Offset(0, 20)
	if off := (w.Heading - w.At.Bearing(centre)).Wrap180(); geo.Abs(off) > 35 || geo.Abs(w.At.Distance(centre)-12) > 2.5 {
		v.T.Fatalf("it is %.1f m from the centre, and faces %.0f degrees away from it", w.At.Distance(centre), off)
	}
	v.Want(v.Call("abort_mission", ""), "status", "aborted")
	v.Wait("done")
	v.Refused("mission.none", "resume_mission", "")
	v.Fly("fly_mission", "%s", fmt.Sprintf(`{"waypoints": [{%s}]}`, flighttest.Point(start, 0, 0, 4)))
	v.WantAt(start, 0, 0, 4, 2)
	v.Fly("land", "")
}
