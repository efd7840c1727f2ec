package missionfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"mavgate/internal/fault"
	"mavgate/internal/safety"
)

func collection(features ...string) string {
	return `{"type":"FeatureCollection","features":[` + "\n" + strings.Join(features, ",\n") + "]}"
}

func geoFeature(kind, coordinates, properties string) string {
	return fmt.Sprintf(`{"type":"Feature","properties":{%s},"geometry":{"type":%q,"coordinates":%s}}`, properties, kind, coordinates)
}

func placemarks(marks ...string) string {
	return "<kml><Document>\n<Placemark>" + strings.Join(marks, "</Placemark>\n<Placemark>") + "</Placemark></Document></kml>"
}

func plan(items ...string) string {
	return `{"fileType":"Plan","mission":{"version":2,"items":[` + "\n" + strings.Join(items, ",\n") + "]}}"
}

const (
	square   = "[[[7,46],[9,46],[9,48],[7,48],[7,46]]]"
	planStop = `{"command":16,"frame":3,"doJumpId":40,"params":[0,0,0,null,47.001,8,20]}`
)

// forms are missions as people and other programs write them. 47.001, 8 is 111 m north of origin.
var forms = []struct{ name, text, want, note string }{
	{"m.csv", "lat,lon,alt\n47.001,8,20\n47,8,30\n", "0,111,20; 0,0,30; hold", "taken as metres above the launch point"},
	{"m.csv", "Survey 12, north\n\nLongitude (deg);Latitude (deg);Altitude (m);Note\n8,000;47,001;20,500;gate\n", "0,111,20.5; hold", `"Note" is not used`},
	{"m.csv", "47.001,8.0,20\n", "0,111,20; hold", "no header"},
	{"m.txt", "# lon lat alt\n8.0 47.001 20\n", "0,111,20; hold", ""},
	{"m.csv", "latitude_deg,longitude_deg,relative_altitude_m,speed_m_s,yaw_deg,hold_s,camera,photo_every_m\n47.001,8,20,5,0,3,photo,10\n47,8,20\n",
		"0,111,20 speed=5 yaw=0 hold=3 photo every=10; 0,0,20; hold", ""},
	{"m.csv", "latitude,longitude,altitude(ft),heading(deg),altitudemode,speed(km/h),photo_distinterval\n47.001,8,100,90,0,18,-1\n", "0,111,30.48 speed=5 yaw=90; hold", ""},
	{"m.csv", "lat,lon,altitude_amsl_m\n47.001,8,520\n", "0,111,20; hold", ""},
	{"m.csv", "command,lat,lon,alt,speed,p1,p2\nTAKEOFF,,,10,2\nwaypoint,47.001,8,20,5\nDO_JUMP,,,,,2,1\nRTL\n", "0,0,10 speed=2; 0,111,20 speed=5; 0,111,20 speed=5; return", ""},
	{"m.csv", "name,lat,lon,alt,note,speed\nGate #2; east,47.001,8,20,see\t// map,5\nBarn,47,8,20,,4 # slower\n", "0,111,20 speed=5; 0,0,20 speed=4; hold", ""},
	{"m.tsv", "lat\tlon\talt\tspeed\thold\n47.001\t8\t20\t\t4\n47\t8\t20\t\t\n", "0,111,20 hold=4; 0,0,20; hold", ""},
	{"m.geojson", `{"type":"LineString","coordinates":[[8,47.001,20],[8,47,30]]}`, "0,111,20; 0,0,30; hold", "above the launch point"},
	{"m.geojson", geoFeature("LineString", "[[8,47.001,480],[8,47,481]]", `"altitude_m":25`), "0,111,25; 0,0,25; hold", ""},
	{"m.geojson", collection(geoFeature("Point", "[8,47.001,520]", `"frame":"amsl","hold_s":2`), geoFeature("Polygon", square, ""), geoFeature("Point", "[8.5,47]", `"radius":9,"keep_out":true`)),
		"0,111,20 hold=2; hold", "fence (2 zones)"},
	{"m.geojson", collection(geoFeature("Point", "[8,47.001,9]", ""), geoFeature("Point", "[8,47,9]", ""), geoFeature("LineString", "[[8,47.001],[8,47]]", "")), "0,111,9; 0,0,9; hold", ""},
	{"m.kml", placemarks("<LineString><altitudeMode>absolute</altitudeMode><coordinates>8,47.001,520\n8, 47, 530</coordinates></LineString>"), "0,111,20; 0,0,30; hold", ""},
	{"m.kml", placemarks(`<ExtendedData><Data name="altitude"><value>15</value></Data></ExtendedData><Point><coordinates>8,47.001,0</coordinates></Point>`), "0,111,15; hold", ""},
	{"m.plan", plan(planStop, `{"command":177,"frame":2,"params":[40,1,0,0,0,0,0]}`), "0,111,20; 0,111,20; hold", ""},
	{"m.txt", "QGC WPL 110\n0 1 3 22 0 0 0 0 0 0 9 1\n1 0 3 16 0 0 0 0 47.001 8 20 0\n2 0 2 177 1 1 0 0 0 0 0 1\n", "0,0,9; 0,111,20; 0,111,20; hold", "autocontinue"},
	{"m.txt", "QGC WPL 110\n0 1 3 16 0 0 0 0 47 8 9 1\n2 0 3 16 0 0 0 nan 47.001 8 20 1\n", "0,111,20; hold", "line 2 is taken as home"},
}

func TestForms(t *testing.T) {
	for _, c := range forms {
		route, notes := mustRoute(t, mustParse(t, c.name, c.text), field0)
		if got := sketch(route); got != c.want || c.note != "" && !says(notes, c.note) {
			t.Errorf("%s\ngot  %s %q\nwant %s %q", c.text, got, notes, c.want, c.note)
		}
	}
}

func TestAPathOnTheGroundNeedsAHeight(t *testing.T) {
	f := mustParse(t, "m.kml", placemarks("<LineString><coordinates>8,47.001,512 8,47,500</coordinates></LineString>"))
	if _, _, err := f.Route(field0); err == nil || !strings.Contains(err.Error(), "has no height") {
		t.Errorf("got %v", err)
	}
	if route, _ := mustRoute(t, f.AtHeight(30), field0); sketch(route) != "0,111,30; 0,0,30; hold" {
		t.Errorf("got %s", sketch(route))
	}
}

func TestMarkersBesideAFenceAreNoMission(t *testing.T) {
	for _, beside := range [][]string{
		{geoFeature("Point", "[8,47]", `"name":"gate"`)},
		{geoFeature("LineString", "[[8,47],[8,48]]", ""), geoFeature("LineString", "[[7,47],[7,48]]", ""), geoFeature("Point", "[8,47]", "")},
	} {
		if f := mustParse(t, "f.geojson", collection(append(beside, geoFeature("Polygon", square, ""))...)); len(f.Items) != 0 || len(f.Zones) != 1 {
			t.Errorf("got %+v", f)
		}
	}
}

var unreadable = []struct{ text, want string }{
	{" \n", "empty"},
	{"\x00\x01\x02\x00\x00", "UTF-16"},
	{"shopping list", "no mission item"},
	{"QGC WPL 120\n", "line 1: only version 110"},
	{script("16 e=1 h=9") + "2 0 3 16 0 0 0 0 47 8", "line 4: it has 10 columns"},
	{script("16 p5=147 p6=8"), "line 3: latitude 147 and longitude 8 are off the globe"},
	{script("16 p5=473977507 p6=85456075 f=5"), "off the globe"},
	{script("16 p5=47 p6=nan"), "only one of"},
	{script("16.5"), "line 3: the command"},
	{script("16 e=1; 177 p1=9"), "line 4: the jump's target, 9,"},
	{script("16 e=1") + "5 0 2 177 1 1 0 0 0 0 0 1", "numbering breaks at line 4"},
	{script("5001 p1=3 e=1"), "should have 3 vertices"},
	{strings.TrimPrefix(script("16 e=1"), "QGC WPL 110\n"), "line 1: this looks like a row of a waypoint file"},
	{plan(planStop)[:90], "line 2: the JSON is broken"},
	{plan(planStop, `{"command":16,"command":21}`), `line 3: the JSON is broken: the key "command" appears twice`},
	{plan(`{"command":16,"frame":3,"params":[0,0,0,0]}`), "line 2: params should be a list of 7"},
	{plan(`{"frame":3,"params":[0,0,0,0,47,8,9]}`), "line 2: the command"},
	{plan(planStop, planStop, `{"command":177,"frame":2,"params":[40,1,0,0,0,0,0]}`), "line 4: the jump's target, 40, is the doJumpId of several"},
	{plan(`{"complexItemType":"fwLandingPattern"}`), `line 2: the "fwLandingPattern" stores no items`},
	{plan(`{"complexItemType":"survey","TransectStyleComplexItem":{"CameraCalc":{"DistanceMode":1}}}`), "VisualTransectPoints has fewer"},
	{plan(`{"complexItemType":"StructureScan","Layers":1,"EntranceAltitude":9,"ScanBottomAlt":9,"GimbalPitch":0,
		"CameraCalc":{"DistanceToSurface":30,"AdjustedFootprintFrontal":5,"AdjustedFootprintSide":5},
		"polygon":[[47,8],[47.001,8],[47.001,8.0004],[47.0002,8.0004],[47.0002,8.0005],[47.001,8.0005],[47.001,8.001],[47,8.001]]}`), "recess"},
	{"lat,lon,alt\n47,1,8,5,20\n", "line 2: it has 5 columns where 3"},
	{"lat,lon,alt\n47.1,8.5,\"1,200\"\n", "line 2: the comma"},
	{"lat,lon,alt\n47.1,8.5,20 m\n", `line 2: in "alt"`},
	{"lat,lon,alt\n,,20\n", "line 2: it has no position"},
	{"lat,lon,alt,height\n47.1,8.5,20,30\n", "say the same thing"},
	{"lat lon speed alt\n47.1 8.5 20\n", "line 2: it has 3 columns"},
	{"name,lat,lon,alt\nGate,47.1,8.5,20\nTotal,47.1,8.5,20\n", "line 3: \"Total\" looks like a spreadsheet's summary"},
	{collection(`{"type":"Faeture","properties":{"command":16}}`, geoFeature("Point", "[7,47,9]", `"command":16`)), `line 2: the type "Faeture"`},
	{collection(geoFeature("Point", "[7,47,9]", ""), `{"type":"Feature","properties":{"altitude":9},"geometry":null}`), "line 3: it has no position"},
	{placemarks(`<ExtendedData><Data name="altitude"><value>9</value></Data></ExtendedData>`), "line 2: it has no position"},
	{"lat,lon,elevation\n47.1,8.5,20\n", `line 1: the column "elevation"`},
	{"lat,lon,alt_amsl,frame\n47.1,8.5,20,3\n", "disagree"},
	{"lat,lon,alt,camera\n47.1,8.5,20,zoom\n", "camera action"},
	{"lat,lon,alt,command\n47.1,8.5,20,loop\n", `the command "loop"`},
	{"Longitude, then latitude\n8.5,47.1,20\n", "line 1: this suggests that longitude comes first"},
	{"1,47.1,8.5\n2,47.2,8.5\n", "line 1: the first two columns"},
	{collection(geoFeature("LineString", "[[8,47,9],[8,48,9]]", ""), geoFeature("LineString", "[[7,47,9],[7,48,9]]", "")), "line 3: this is a second path"},
	{collection(geoFeature("LineString", "[[8,47,9],[8,48,9]]", ""), geoFeature("Point", "[7,47,9]", "")), "either could be the mission"},
	{collection(geoFeature("Point", "[7,47,9]", `"keep_out":true`)), "marked as a zone"},
	{collection(geoFeature("Point", "[7,null]", "")), "line 2"},
	{`{"type":"LineString","crs":{"name":"EPSG:3857"},"coordinates":[[8,47,9]]}`, "not WGS 84"},
	{placemarks("<Point><coordinates>8,1,47,1,20</coordinates></Point>"), "line 2"},
	{placemarks(`<ExtendedData><Data name="frame"><value>3</value></Data></ExtendedData><Point><altitudeMode>absolute</altitudeMode><coordinates>8,47,520</coordinates></Point>`), "disagree"},
}

func TestUnreadableFilesSayWhereAndWhy(t *testing.T) {
	for _, c := range unreadable {
		_, err := Parse("m", []byte(c.text))
		if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Cause, c.want) || f.Remedy == "" {
			t.Errorf("%s\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestLimitsOnSize(t *testing.T) {
	if _, err := Parse("m", make([]byte, MaxSize+1)); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
	f, err := Parse("m.csv", []byte("lat,lon,alt\n"+strings.Repeat("47,8,9\n", MaxFileItems+1)))
	if err == nil || !strings.Contains(err.Error(), "at most 65535 items") || len(f.Items) != MaxFileItems {
		t.Errorf("got %d items, %v", len(f.Items), err)
	}
}

// FuzzParse holds that whatever is read can be judged, and keeps its items in every format.
func FuzzParse(f *testing.F) {
	for _, c := range forms {
		f.Add([]byte(c.text))
	}
	for _, c := range unreadable {
		f.Add([]byte(c.text))
	}
	f.Add([]byte(script("22 h=9 f=10; 201 n=9; 18 e=99 h=9 p1=1 p3=9; 115 p1=9; 93 p1=1; 177 p1=2 p2=2; 21 e=5; 5100 e=1; 5004 p1=3 e=7")))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("m", data)
		if err != nil {
			if !fault.Is(err, RuleUnreadable) || strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("got %q", err)
			}
			return
		}
		file.Check(safety.DefaultLimits())
		if route, _, err := file.Route(hilly()); (err == nil) != (len(route.Waypoints) > 0) {
			t.Fatalf("got %s, %v", sketch(route), err)
		}
		if len(file.Items) == 0 {
			return
		}
		file.Zones, file.ReturnPoint, file.Rally = nil, nil, nil
		for _, extension := range Extensions {
			roundTrip(t, extension, file)
		}
	})
}
