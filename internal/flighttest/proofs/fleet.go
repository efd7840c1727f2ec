package proofs

import (
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim/scene"
)

// These show the tools on a fleet of one. Package fleets flies several.
var _ = add(
	Proof{Name: "Fleet/Together", Simulated: both, Real: both, Run: proveTogether, Shows: map[string][]string{
		"get_fleet_status": nil, "takeoff_all": nil, "move_formation": nil, "get_fleet_task": nil, "hold_all": nil, "release_vehicle": nil, "land_all": nil}},
	Proof{Name: "Fleet/Survey", Simulated: both, Real: both, Run: proveSharedSurvey, Shows: map[string][]string{"survey_area": nil, "return_all": nil}},
	Proof{Name: "Fleet/Search", Simulated: both, Real: both, Run: proveSharedSearch, Shows: map[string][]string{"search_area": nil}},
)

func (v Vehicle) taskEnds(status string) flighttest.Result {
	v.T.Helper()
	r := v.Call("get_fleet_task", "")
	for r.Get("status") == "running" {
		r = v.Call("get_fleet_task", "")
	}
	v.Want(r, "status", status)
	return r
}

func proveTogether(v Vehicle) {
	start := v.Where()
	v.Call("takeoff_all", `{"altitude_m": 8, "confirm": true}`)
	v.Wait("done")
	v.Want(v.Call("get_fleet_status", ""), "flying", 1.0)
	v.Call("move_formation", `{"east_m": 12, "up_m": 2}`)
	v.taskEnds("done")
	v.WantAt(start, 12, 0, 10, 2.5)
	v.Call("move_formation", `{"east_m": -60, "speed_m_s": 1}`)
	v.Call("hold_all", "")
	v.Wait("done")
	v.taskEnds("failed")
	v.WantAt(start, 10, 0, 10, 5)
	v.Want(v.Call("release_vehicle", ""), "released", true)
	v.Fly("goto_offset", `{"east_m": 0, "north_m": 0, "relative_altitude_m": 4}`)
	v.Call("land_all", "")
	v.Wait("done")
	v.WantAt(start, 0, 0, 0, 2.5)
}

func proveSharedSurvey(v Vehicle) {
	start := v.Where()
	v.Launch(8)
	v.Call("survey_area", `{"length_m": 24, "width_m": 20, "spacing_m": 10, "relative_altitude_m": 8}`)
	v.Want(v.taskEnds("done"), "done", 2.0)
	if east, north := start.At.To(v.Where().At); geo.Abs(geo.Abs(east)-5) > 2.5 || geo.Abs(geo.Abs(north)-12) > 2.5 {
		v.T.Errorf("the vehicle is %.1f m east and %.1f m north; want the end of a line", east, north)
	}
	v.Call("return_all", "")
	v.Wait("done")
	v.WantAt(start, 0, 0, 0, 2.5)
}

func proveSharedSearch(v Vehicle) {
	yard := &scene.Scene{Objects: []scene.Object{{Label: scene.Car, East: 5, North: 12}}}
	start, rig := v.Where(), v.ImaginedRig(yard)
	if v.Flight != nil {
		rig = v.Flight.Rig(yard, simulated.Options{})
	}
	defer v.Fit(rig)()
	v.Launch(8)
	v.Call("search_area", `{"label": "car", "length_m": 30, "width_m": 16, "relative_altitude_m": 8, "ending": "return"}`)
	r := v.taskEnds("done")
	found := geo.LatLon{Lat: geo.Degrees(r.Number("found.latitude_deg")), Lon: geo.Degrees(r.Number("found.longitude_deg"))}
	if off := found.Distance(start.At.Offset(5, 12)); off > 3 {
		v.T.Errorf("the car was placed %.1f m from where it stands", off)
	}
	v.Wait("done")
}
