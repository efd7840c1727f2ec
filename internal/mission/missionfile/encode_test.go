package missionfile

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func anyPlace(t *rapid.T) geo.LatLon {
	return geo.LatLon{Lat: geo.Degrees(rapid.Float64Range(-90, 90).Draw(t, "lat")), Lon: geo.Degrees(rapid.Float64Range(0.001, 180).Draw(t, "lon"))}
}

func anyItem(t *rapid.T, items int) Item {
	known := rapid.SampledFrom(append([]uint16{cmdJump, 178, 183, 20}, positioned...))
	it := Item{
		Command: rapid.OneOf(known, rapid.Uint16()).Filter(func(c uint16) bool { return !isFence(c) && c != cmdRally }).Draw(t, "command"),
		Frame:   rapid.Uint8Range(0, 21).Draw(t, "frame"), Waits: rapid.Bool().Draw(t, "waits"),
	}
	for i := range it.Params {
		it.Params[i] = rapid.OneOf(rapid.Just(math.NaN()), rapid.Just(0.0), rapid.Float64Range(0.001, 1e12), rapid.Float64Range(-1e3, -1)).Draw(t, "param")
	}
	if it.Command == cmdJump {
		it.Params[0] = float64(rapid.IntRange(1, items).Draw(t, "target"))
	}
	if it.checkPosition() != nil {
		at := anyPlace(t)
		it.Params[4], it.Params[5] = float64(at.Lat), float64(at.Lon)
	}
	return it
}

func TestAnyCommandSurvivesEveryFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var f File
		n := rapid.IntRange(1, 5).Draw(t, "items")
		for range n {
			f.Items = append(f.Items, anyItem(t, n))
		}
		if rapid.Bool().Draw(t, "home") {
			f.Home = &state.Place{At: anyPlace(t), AMSL: rapid.SampledFrom([]geo.AMSL{488.5, 0, geo.AMSL(math.NaN())}).Draw(t, "height")}
		}
		if rapid.Bool().Draw(t, "rally") {
			f.Rally = []Item{{Command: cmdRally, Frame: frameLaunch, Params: [7]float64{4: 47.1, 8.1, 30}}}
		}
		if rapid.Bool().Draw(t, "fence") {
			f.Zones = []fence.Zone{
				{Name: `<A & "B">`, KeepIn: true, Vertices: []geo.LatLon{origin, origin.Offset(99, 0), origin.Offset(0, 99)}},
				{Name: "hole 1 in keep-in", Centre: origin.Offset(9, 9), Radius: 2.5},
			}
			f.ReturnPoint = new(origin.Offset(20, 20))
		}
		for _, extension := range Extensions {
			roundTrip(t, extension, f)
		}
	})
}

func TestAPlanIsWrittenAsQGroundControlReadsIt(t *testing.T) {
	data, lost, err := Encode("M.PLAN", mustParse(t, "m.txt", script("16 p5=47.5 p6=8.5 h=9 p4=nan; 177 p1=1 p2=2; 5100 p5=47.1 p6=8.1 h=30")))
	const want = `{"fileType":"Plan","version":1,"groundStation":"mavgate",
"mission":{"version":2,"firmwareType":0,"vehicleType":2,"cruiseSpeed":15,"hoverSpeed":5,"plannedHomePosition":[47,8,500],"items":[
{"autoContinue":true,"command":16,"doJumpId":1,"frame":3,"params":[0,0,0,null,47.5,8.5,9],"type":"SimpleItem"},
{"autoContinue":true,"command":177,"doJumpId":2,"frame":3,"params":[1,2,0,0,0,0,0],"type":"SimpleItem"}
]},
"geoFence":{"circles":[],"polygons":[],"version":2},
"rallyPoints":{"points":[[47.1,8.1,30]],"version":2}}
`
	if string(data) != want || len(lost) > 0 || err != nil {
		t.Errorf("got %s%q, %v", data, lost, err)
	}
}

func TestAWaypointFileAlwaysStartsWithAHomeRow(t *testing.T) {
	data, _, err := Encode("m.waypoints", File{Items: []Item{placed(cmdWaypoint, frameLaunch, origin, 9)}})
	if want := "QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t0\t0\t0\t1\n1\t0\t3\t16\t0\t0\t0\tNaN\t47\t8\t9\t1\n"; string(data) != want || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestAYawOfZeroIsNorthOnlyInAPlanForPX4(t *testing.T) {
	f := mustParse(t, "m.txt", script("16 e=1 h=9"))
	data, _, _ := Encode("m.plan", f)
	for firmware, want := range map[string]string{"3": "1,0,9; hold", "12": "1,0,9 yaw=0; hold"} {
		plan := mustParse(t, "m.plan", strings.Replace(string(data), `"firmwareType":0`, `"firmwareType":`+firmware, 1))
		for _, extension := range Extensions {
			if route, _ := mustRoute(t, roundTrip(t, extension, plan), field0); sketch(route) != want {
				t.Errorf("firmware %s, by way of %s: got %s, want %s", firmware, extension, sketch(route), want)
			}
		}
	}
}

func TestWhatIsLostIsNamed(t *testing.T) {
	f := mustParse(t, "m.txt", script("16 e=1 h=9; 5100 e=5; 5003 p1=90 e=5"))
	f.Complex = []Complex{{Kind: "survey"}}
	const survey = `the outline and settings of the "survey", whose items are kept`
	for extension, want := range map[string][]string{
		"plan": {survey}, "kml": {survey}, "csv": {survey, "the fence (1 zone)"}, "waypoints": {survey, "the fence (1 zone)", "1 rally point"},
	} {
		if _, lost, err := Encode("m."+extension, f); !slices.Equal(lost, want) {
			t.Errorf("%s: got %q, %v; want %q", extension, lost, err, want)
		}
	}
}

func TestEncodeRefuses(t *testing.T) {
	for name, f := range map[string]File{
		"m.gpx": {Items: []Item{placed(cmdWaypoint, frameLaunch, origin, 9)}}, "empty.plan": {},
		"fence.csv": {Zones: []fence.Zone{{Centre: origin, Radius: 9}}}, "jump.txt": {Items: []Item{unplaced(mav.MAV_CMD_DO_JUMP, 9, 1)}},
	} {
		if data, _, err := Encode(name, f); !fault.Is(err, RuleFormat) || data != nil {
			t.Errorf("%s: got %q, %v", name, data, err)
		}
	}
}
