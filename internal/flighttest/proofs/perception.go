package proofs

import (
	"bytes"
	"image/jpeg"

	"mavgate/internal/fault"
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim/scene"
)

// Real firmware has no camera, so there the scene is drawn from the pose that it reports.
var _ = add(Proof{Name: "Perception/FindAndVisit", Simulated: both, Real: both, Run: provePerception, Shows: map[string][]string{
	"detect_objects": nil, "get_picture": nil, "list_objects": nil, "search_for_object": nil, "approach_object": nil, "hover_over_object": nil, "circle_object": nil}})

func provePerception(v Vehicle) {
	v.Says(v.Refused(fault.Unsupported, "detect_objects", ""), "--camera")
	v.Want(v.Call("list_objects", ""), "objects.0", nil)

	yard := &scene.Scene{Objects: []scene.Object{{Label: scene.Car, East: 12, North: -10, Heading: 30}, {Label: scene.Person, East: -12, North: -6}, {Label: scene.Bench, East: 2, North: 15}}}
	start, rig := v.Where(), v.ImaginedRig(yard)
	if v.Flight != nil {
		rig = v.Flight.Rig(yard, simulated.Options{})
	}
	defer v.Fit(rig)()
	wantFrom := func(o scene.Object, want geo.Meters) {
		v.T.Helper()
		if got := v.Where().At.Distance(start.At.Offset(o.East, o.North)); geo.Abs(got-want) > 1.5 {
			v.T.Fatalf("the vehicle is %.1f m from the %s; want %g", got, o.Label, want)
		}
	}

	v.Launch(8)
	v.Fly("set_yaw", `{"heading_deg": 0}`)
	seen := v.Call("detect_objects", `{"labels": ["bench", "car"]}`)
	v.Want(seen, "objects.1", nil)
	v.wantReading("the bench's east", seen.Get("objects.0.east_m"), 2, 1.5)
	v.wantReading("the bench's north", seen.Get("objects.0.north_m"), 15, 1.5)
	if picture, err := jpeg.Decode(bytes.NewReader(v.Call("get_picture", "").Picture)); err != nil || picture.Bounds().Dx() != scene.Width {
		v.T.Fatalf("get_picture gave no picture of the camera's size: %v", err)
	}

	v.Want(v.Fly("search_for_object", `{"label": "car"}`), "object", "car-1")
	v.Fly("approach_object", `{"object": "car-1", "distance_m": 5}`)
	wantFrom(yard.Objects[0], 6) // it is side on
	v.Fly("circle_object", `{"object": "car", "radius_m": 7}`)
	wantFrom(yard.Objects[0], 7)
	v.Fly("hover_over_object", `{"object": "car", "height_m": 5}`)
	wantFrom(yard.Objects[0], 0)
	v.WantAt(start, 12, -10, 6.45, 1.5)

	v.Fly("search_for_object", `{"label": "person"}`)
	v.Refused("people.distance", "goto_location", "{%s}", flighttest.Point(start, -12, -6, 20))
	v.Want(v.Call("list_objects", `{"label": "bench"}`), "objects.0.id", "bench-1")
	v.Fly("return_to_launch", "")
}
