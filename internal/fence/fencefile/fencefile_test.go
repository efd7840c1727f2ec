package fencefile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"mavgate/internal/fence"
	"mavgate/internal/textfile"
)

// One triangle in each notation, and how show prints it.
const (
	triangle     = "47.1,8.5 47.2,8.5 47.2,8.6"
	listTriangle = "47.1 8.5\n47.2 8.5\n47.2 8.6\n"
	jsonRing     = `[[8.5,47.1],[8.5,47.2],[8.6,47.2],[8.5,47.1]]`
	jsonPolygon  = `{"type":"Polygon","coordinates":[` + jsonRing + `]}`
	jsonPoint    = `{"type":"Point","coordinates":[8.5,47.1]}`
	jsonLine     = `{"type":"LineString","coordinates":` + jsonRing + `}`
	planRing     = `[[47.1,8.5],[47.2,8.5],[47.2,8.6]]`
	kmlRing      = "<LinearRing><coordinates>8.5,47.1,0 8.5, 47.2\n8.6,47.2 8.5,47.1</coordinates></LinearRing>"
	kmlPolygon   = "<Polygon><outerBoundaryIs>" + kmlRing + "</outerBoundaryIs></Polygon>"

	in, out = "in " + triangle, "out " + triangle
)

func jsonFeature(properties, geometry string) string {
	return `{"type":"Feature","properties":{` + properties + `},"geometry":` + geometry + `}`
}

func collection(features ...string) string {
	return `{"type":"FeatureCollection","features":[` + strings.Join(features, ",\n") + `]}`
}

func placemark(content string) string { return "<kml><Placemark>" + content + "</Placemark></kml>" }

// wpl takes rows of command, first parameter, latitude and longitude.
func wpl(rows ...string) string {
	text := []byte("QGC WPL 110\n")
	for i, row := range rows {
		f := strings.Fields(row)
		text = fmt.Appendf(text, "%d\t0\t0\t%s\t%s\t0\t0\t0\t%s\t%s\t0\t0\n", i, f[0], f[1], f[2], f[3])
	}
	return string(text)
}

func kmz(files ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i, content := range files {
		f, _ := w.Create(fmt.Sprintf("doc%d.KML", i))
		_, _ = f.Write([]byte(content))
	}
	_ = w.Close()
	return b.String()
}

func show(f File) string {
	var parts []string
	for _, z := range f.Zones {
		s := []byte(map[bool]string{true: "in", false: "out"}[z.KeepIn])
		for _, v := range z.Vertices {
			s = fmt.Appendf(s, " %g,%g", v.Lat, v.Lon)
		}
		if z.IsCircle() {
			s = fmt.Appendf(s, " %g m at %g,%g", z.Radius, z.Centre.Lat, z.Centre.Lon)
		}
		parts = append(parts, string(s))
	}
	if p := f.ReturnPoint; p != nil {
		parts = append(parts, fmt.Sprintf("return %g,%g", p.Lat, p.Lon))
	}
	return strings.Join(parts, "; ")
}

var wplFence = wpl("5000 0 47.15 8.52", "5001 3 47.1 8.5", "5001 3 47.2 8.5", "5001 3 47.2 8.6",
	"5002 3 47.1 8.5", "5002 3 47.2 8.5", "5002 3 47.2 8.6", "5003 90 47.1 8.5", "5004 9.5 47.1 8.5", "16 0 1 1")

const wplZones = in + "; " + out + "; in 90 m at 47.1,8.5; out 9.5 m at 47.1,8.5; return 47.15,8.52"

var readable = []struct{ name, text, want, note string }{
	{"f.poly", "#saved by a planner 1.3\n" + listTriangle + "47.1 8.5", in, ""},
	{"f.FEN", "47.15\t8.52\n" + listTriangle + "47.1 8.5\n", in + "; return 47.15,8.52", ""},
	{"f.csv", "Survey of 25.12.2026;;\n\nLat;Lon\n47,1;8,5\n;\n47,2;8,5 # gate\n47,2;8,6\n", in, ""},
	{"f.csv", "id,Longitude (deg),Latitude (deg)\n1,8.5,47.1\n2,8.5,47.2\n3,8.6,47.2\n", in, "columns other"},
	{"f.txt", "# lon lat\n8,5 47,1\n8,5 47,2\n8,6 47,2\n", in, ""},
	{"f.txt", "# keep-out\n" + listTriangle, out, ""},
	{"school_NoFly.poly", listTriangle, out, ""},
	{"f.txt", wplFence, wplZones, "items (1)"},
	{"f.csv", "My fence\n" + strings.NewReplacer("\t", ";", ".", ",").Replace(wplFence), wplZones, "items (1)"},
	{"f.txt", "// a comment\n" + jsonPolygon, in, ""},
	{"nfz.geojson", jsonPolygon, out, ""},
	{"f.json", `{"type":"Polygon","coordinates":[` + jsonRing + `,` + jsonRing + `]}`, in + "; " + out, ""},
	{"f.json", jsonFeature(`"keep_out":true`, `{"type":"MultiPolygon","coordinates":[[`+jsonRing+`,`+jsonRing+`],[`+jsonRing+`]]}`), out + "; " + out, "holes"},
	{"f.json", collection(jsonFeature(`"max_alt":90`, jsonPolygon), jsonFeature(`"type":"no-fly","radius":"25"`, jsonPoint)), in + "; out 25 m at 47.1,8.5", "max_alt: 90"},
	{"f.json", collection(jsonFeature(`"name":"Field beside the no-fly zone","keepOut":false`, jsonPolygon), jsonFeature("", jsonLine)), in, "line has no area"},
	{"f.json", jsonFeature(`"name":"School exclusion zone","Name":"","fill":"red"`, jsonPolygon), out, ""},
	{"f.json", `{"type":"Feature","keep_out":true,"geometry":{"type":"GeometryCollection","geometries":[` + jsonPolygon + `]}}`, out, ""},
	{"f.json", strings.Replace(jsonPolygon, "47.2]", "47.2,120]", 1), in, "heights"},
	{"f.plan", `{"fileType":"Plan","geoFence":{"version":1,"polygon":` + planRing + `,"breachReturn":[47.15,8.52]}}`, in + "; return 47.15,8.52", ""},
	{"f.fence", `{"fileType":"GeoFence","version":1,"parameters":[{"name":"GF_MAX_VER_DIST"}],"polygon":` + planRing + `}`, in, "GF_MAX_VER_DIST"},
	{"f.plan", `{"geoFence":{"version":2,"polygons":[{"inclusion":false,"polygon":` + planRing + `}],` +
		`"circles":[{"inclusion":true,"circle":{"center":[47.1,8.5],"radius":70}}]}}`, out + "; in 70 m at 47.1,8.5", ""},
	{"f.kml", `<?xml version="1.0" encoding="UTF-16"?>` + placemark("<TimeSpan><end>2030</end></TimeSpan>"+kmlPolygon), in, "2030"},
	{"f.kml", placemark(strings.Replace(kmlPolygon, "</P", "<innerBoundaryIs>"+kmlRing+"</innerBoundaryIs></P", 1)), in + "; " + out, ""},
	{"f.kml", "<kml><Folder><name>No-fly zones</name><Placemark><MultiGeometry>" + kmlPolygon + kmlPolygon + "</MultiGeometry></Placemark></Folder></kml>", out + "; " + out, ""},
	{"f.kml", placemark(`<ExtendedData><Data name="radius"><value>30</value></Data><SchemaData><SimpleData name="keep_out">1</SimpleData></SchemaData></ExtendedData>` +
		"<Point><coordinates>8.5,47.1</coordinates></Point>"), "out 30 m at 47.1,8.5", ""},
}

func TestFormats(t *testing.T) {
	for _, c := range readable {
		wide := []byte{0xff, 0xfe}
		for _, u := range utf16.Encode([]rune(c.text)) {
			wide = append(wide, byte(u), byte(u>>8))
		}
		for _, data := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n\r\n"), string(wide)} {
			f, err := Parse(c.name, []byte(data))
			notes := strings.Join(f.Notes, "\n")
			if err != nil || show(f) != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("%q\ngot  %s, %q, %v\nwant %s, %q", data, show(f), notes, err, c.want, c.note)
			}
		}
	}
}

func TestKMZ(t *testing.T) {
	f, err := Parse("f.kmz", []byte(kmz(placemark("<name>North\n\tfield</name>"+kmlPolygon))))
	if err != nil || show(f) != in || f.Zones[0].Name != "North field" {
		t.Errorf("got %+v, %v", f, err)
	}
}

var refused = []struct{ name, text, want string }{
	{"f", " \n", "it is empty"},
	{"f", "hello\n", "holds no fence"},
	{"f", "\x89PNG\x00\x00", "not text"},
	{"f", "47.1 8.5\n47.2 8.5\n", "3 points or more"},
	{"f", "47.1x 8.5\n" + listTriangle, `line 1: "47.1x" is not a decimal number`},
	{"f", listTriangle + "47.3\n", "line 4: \"47.3\" is not a latitude and a longitude"},
	{"f", listTriangle + "NaN NaN\n", "line 4"},
	{"f", listTriangle + "47.3 8 5\n", "line 4: it has 3 columns"},
	{"f", "47°06'N 8°30'E\n", "decimal degrees"},
	{"f", "35.1 149.1 S E\n", "hemisphere"},
	{"f", "149.1 -35.1\n", "line 1: latitude 149.1 and longitude -35.1 are off the globe; they look swapped"},
	{"f", "47,1,8,5\n47,2,8,5\n47,2,8,6\n", "columns are in doubt"},
	{"f", "lat,lon\n47,1,8,5\n", "line 2: it has 4 columns and the header has 2"},
	{"f", "1 47.1 8.5\n2 47.2 8.5\n3 47.2 8.6\n", "columns are in doubt"},
	{"f", "# alt lat lon\n1.5 47.1 8.5\n", "line 2: a comment above"},
	{"f", "# longitude first, then the latitude\n" + listTriangle, "longitude comes first"},
	{"f", "lat,lon,radius\n", `column "radius"`},
	{"f", listTriangle + "47.1 8.5\n" + listTriangle + "47.1 8.5\n47 8\n", "the outline closes here"},
	{"f", listTriangle + "# keep out\n47.3 8.7\n", "could be keep-in or keep-out"},
	{"f.fen", "47.15 8.52\n" + listTriangle, "line 1: this could be the return point"},
	{"f", wpl("16 0 47.1 8.5"), "holds no fence (the mission's items (1)"},
	{"f", wpl("5001 3 47.1 8.5", "5001 3 47.2 8.5"), "from line 2 should have 3 vertices, and ends after 2"},
	{"f", wpl("5001 3 47.1 8.5", "5002 3 47.2 8.5"), "line 3: the polygon from line 2"},
	{"f", wpl("5001 3 47.1 8.5", "5001 4 47.2 8.5"), "line 3: the polygon from line 2"},
	{"f", wpl("5001 0 47.1 8.5"), "count of vertices"},
	{"f", wpl("5004 0 47.1 8.5"), "line 2: the radius"},
	{"f", wpl("5005 9 47.1 8.5"), "5005 is not known"},
	{"f", wpl("5000 0 47.1 8.5", "5000 0 47.1 8.5"), "second return point"},
	{"f", wpl() + "0 0 0 5004 9\n", "line 2: it has 5 columns"},
	{"f", "QGC WPL 120\n", "only version 110"},
	{"f", jsonPolygon[:40], "the JSON is broken"},
	{"f", jsonPolygon + "\n" + jsonPolygon, "more follows"},
	{"f", `{"features":[],"Features":[]}`, "appears twice"},
	{"f", strings.Repeat("[", 99) + strings.Repeat("]", 99), "nested"},
	{"f", `{"type":"Topology"}`, "not one of GeoJSON's"},
	{"f", `{"type":"Polygon","coordinates":` + jsonRing + `}`, `"8.5" is not a position`},
	{"f", "#N/A 8.5\n" + listTriangle, `line 1: "#N/A"`},
	{"f", "lat\tlon\talt\n47.1\t\t90.5\n", "line 2: it has 2 columns and the header has 3"},
	{"f", "{\"type\":\"Polygon\",\n\"coordinates\":[[[8.5,null]]]}", "line 2"},
	{"f", `{"type":"Polygon","crs":{"name":"EPSG:2056"}}`, "not WGS 84"},
	{"f", jsonFeature(`"keep_out":"maybe"`, jsonPolygon), `because of the property "keep_out: maybe"`},
	{"f", jsonFeature(`"keep_out":null`, jsonPolygon), "could be keep-in or keep-out"},
	{"f", jsonFeature(`"type":"exlusion"`, jsonPolygon), "could be keep-in or keep-out"},
	{"f", jsonFeature(`"is_no_fly":true`, jsonPolygon), "could be keep-in or keep-out"},
	{"f", jsonFeature(`"name":"Restricted"`, jsonPolygon), "could be keep-in or keep-out"},
	{"f", jsonFeature(`"name":"Field beside the no-fly zone"`, jsonPolygon), "could be keep-in or keep-out"},
	{"f", jsonFeature(`"name":"No-fly","keep_out":false`, jsonPolygon), "could be keep-in or keep-out"},
	{"no-fly.json", collection(jsonFeature("", jsonPolygon), jsonFeature(`"keep_out":true`, jsonPolygon)), `"zone 1" could be`},
	{"f", collection(jsonFeature("", jsonPolygon), jsonFeature(`"keep_out":true`, jsonPoint)), "line 2: the point is marked as a zone"},
	{"f", jsonFeature(`"keep_out":true`, "null"), "marked as a zone"},
	{"f", jsonFeature(`"radius":5`, jsonLine), "marked as a zone"},
	{"f", jsonFeature(`"radius":2,"units":"km"`, jsonPoint), "size in doubt"},
	{"f", jsonFeature(`"radius":"1,500"`, jsonPoint), "thousands"},
	{"f", `{"geoFence":{"version":3}}`, "only 1 and 2"},
	{"f", `{"geoFence":{"polygons":[{"polygon":` + planRing + `}]}}`, `set "inclusion"`},
	{"f", "<gpx/>", "not KML"},
	{"f", "<kml>\n<Placemark>", "line 2: the XML is broken"},
	{"f", strings.Repeat("<a>", 99), "nested"},
	{"f", placemark("<NetworkLink/>"), "NetworkLink"},
	{"f", placemark("<Polygon>" + kmlRing + "</Polygon>"), "outerBoundaryIs"},
	{"f", placemark(strings.Replace(kmlPolygon, "8.6,47.2", "8,6,47,2", 1)), `line 2: "8,6,47,2" is not a position`},
	{"f", placemark("<description>Keep out!</description>" + kmlPolygon), "could be keep-in or keep-out"},
	{"f", placemark("<LineString/>"), "holds no fence (the line has no area"},
	{"f", kmz("a", "b"), "2 KML files"},
	{"f", kmz("a")[:20], "damaged"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refused {
		if f, err := Parse(c.name, []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q\ngot  %s, %v\nwant %s", c.text, show(f), err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	huge := strings.Repeat(" ", MaxSize+1)
	for name, text := range map[string]string{
		"bytes":    huge,
		"unpacked": kmz(huge),
		"vertices": strings.Repeat(listTriangle, fence.MaxVertices),
		"zones":    placemark(strings.Repeat(kmlPolygon, fence.MaxZones+1)),
	} {
		if _, err := Parse("f", []byte(text)); !errors.Is(err, textfile.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.text))
	}
	for _, c := range refused {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("f", data)
		if (err == nil) != (len(file.Zones) > 0) || len(file.Notes) > maxNotes+1 {
			t.Fatalf("got %+v, %v", file, err)
		}
		built, invalid := fence.New(file.Zones)
		shown := fmt.Sprint(err, invalid, file.Notes, file.Zones)
		if strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("not printable: %q", shown)
		}
		for _, z := range built.Zones() {
			for _, v := range z.Vertices {
				if _, bad := built.CheckLeg(v, v, 0.01); !bad {
					t.Fatalf("the vertex %v is clear of its own zone", v)
				}
			}
		}
	})
}
