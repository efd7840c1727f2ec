package place

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

var field = geo.LatLon{Lat: 47.5, Lon: 8.25}

func TestEveryFormatGivesTheSamePlace(t *testing.T) {
	want := []Place{{Name: "Old Barn", Aliases: []string{"shed", "hay store"}, Categories: []string{"building"}, At: field}}
	for _, text := range []string{
		"name,latitude,longitude,aliases,category\nOld Barn,47.5,8.25,shed|hay store,building\n",
		"name,latitude,longitude,aliases,category\nOld Barn,47.5,8.25,\"shed; hay store\",building\n",
		"\ufeffOur places\r\n\r\nLon;Lat;Type;Name;Alias\r\n# checked\r\n8,25;47,5;building;Old Barn;shed, hay store\r\n",
		"name\tlat\tlng\talias\tkind\nOld Barn\t47.5\t8.25\tshed|hay store\tbuilding",
		`{"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"Point","coordinates":[8.25,47.5,400]},
			"properties":{"title":"x","name":"Old\nBarn","aliases":["shed","hay store"],"amenity":"building"}}]}`,
		`<kml><Document><name>All</name><Placemark><name>Old Barn</name><ExtendedData><Data name="aliases"><value>shed;hay store</value></Data>
			<Data name="category"><value>building</value></Data></ExtendedData><Point><coordinates>8.25,47.5,0</coordinates></Point></Placemark></Document></kml>`,
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngave %+v, %v", text, got, err)
		}
	}
}

func feature(kind, coordinates string) string {
	return `{"type":"Feature","properties":{"name":"it"},"geometry":{"type":"` + kind + `","coordinates":` + coordinates + `}}`
}

func TestAnAreaStandsForAPointInsideItAndALineForItsMiddle(t *testing.T) {
	for text, want := range map[string]geo.LatLon{
		// A U, whose centroid is in its bay.
		feature("MultiPolygon", "[[[[8,47],[8.01,47],[8.01,47.01],[8.008,47.01],[8.008,47.001],[8.001,47.001],[8.001,47.01],[8,47.01],[8,47]]]]"): {Lat: 47.005, Lon: 8.009},
		feature("LineString", "[[8,47],[8,47.001],[8,47.004]]"):                                                                                   {Lat: 47.002, Lon: 8},
	} {
		got, err := Parse([]byte(text))
		if err != nil || got[0].At.Distance(want) > 0.5 || got[0].Area != (len(got[0].Outline) == 8) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no named places",
		"Barn,47.512,8.251":                      "line 1: no header",
		"name,lat,lon\nBarn,47,5,8,25":           "line 2: it has 5 fields",
		"name,lat,lon\nBarn,47.5":                "line 2: it has 2 fields",
		"name,lat,lon\n\n,47.5,8":                "line 3: a place has no name",
		"name,lat,lon\nBarn,NaN,8":               "line 2",
		feature("Point", "[-35,149]"):            "swapped",
		feature("Point", "[8,null]"):             "line 1",
		feature("Point", "[8]"):                  "needs a longitude and a latitude",
		feature("Polygon", "[[]]"):               "0 positions",
		feature("MultiPoint", "[[8,47],[9,47]]"): "2 geometries",
		feature("Polygon", "[[[8,47],[8.1,47.1],[8.1,47],[8,47.1]]]"): "crosses",
		`{"type":"Point","coordinates":[8,47]}`:                       "only a Feature",
		"<kml>\n<Placemark><name>a</name></Placemark></kml>":          "line 2",
		"name,lat,lon\n" + strings.Repeat("a,1,2\n", MaxPlaces+1):     "more than 10000",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func farm() *Finder {
	return New(Config{Places: []Place{
		{Name: "St. Mary's", Categories: []string{"hospital"}, At: field.Offset(900, 0)},
		{Name: "Clinic", Categories: []string{"hospital"}, At: field.Offset(300, 0)},
		{Name: "Gate", At: field.Offset(0, 20)}, {Name: "gate", At: field.Offset(0, 10)},
		{Name: "Gate House", Aliases: []string{"Lodge"}, At: field.Offset(0, 5)},
	}})
}

func TestARefIsOneOfThreeFormsAndNeverAGuess(t *testing.T) {
	for text, want := range map[string]any{
		`{}`:                                   nil,
		`{"east_m":0}`:                         field,
		`{"east_m":3,"north_m":-4}`:            field.Offset(3, -4),
		`{"latitude_deg":0,"longitude_deg":0}`: geo.LatLon{},
		`{"place":"st marys"}`:                 field.Offset(900, 0),
		`{"place":" LODGE "}`:                  field.Offset(0, 5),
		`{"place":"gate"}`:                     Ambiguous,
		`{"place":"hospital"}`:                 Unknown,
		`{"place":"Clinik"}`:                   Unknown,
		`{"latitude_deg":47}`:                  fault.BadArguments,
		`{"north_m":900000}`:                   fault.BadArguments,
		`{"place":"lodge","east_m":1}`:         fault.BadArguments,
		`{"latitude_deg":47,"longitude_deg":8,"north_m":1}`: fault.BadArguments,
		`{"latitude_deg":149,"longitude_deg":-35}`:          "coordinates.range",
	} {
		var r Ref
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			t.Fatal(err)
		}
		var got any
		if at, given, err := r.Resolve(t.Context(), farm(), field); err != nil {
			got = fault.From(err).Rule
		} else if given {
			got = at
		}
		if got != want {
			t.Errorf("%s gave %v, want %v", text, got, want)
		}
	}
}

func names(places []Place) string {
	var all []string
	for _, p := range places {
		all = append(all, p.Name)
	}
	return strings.Join(all, ",")
}

func TestMatchesComeNearestFirst(t *testing.T) {
	for query, want := range map[string]string{
		"": "Gate House,gate,Gate,Clinic,St. Mary's", "the nearest Hospital": "Clinic,St. Mary's", "hospitals": "Clinic,St. Mary's",
		"gate": "gate,Gate", "house": "Gate House", "light house": "", "?": "",
	} {
		if got := names(farm().Match(query, field)); got != want {
			t.Errorf("%q gave %q, want %q", query, got, want)
		}
	}
}

func TestANilFinderKnowsNothing(t *testing.T) {
	var f *Finder
	_, _, nameErr := Ref{Place: "barn"}.Resolve(t.Context(), f, field)
	_, heightErr := f.Elevation(t.Context(), []geo.LatLon{field})
	found, _, err := f.Geocode(t.Context(), "barn", field)
	if !fault.Is(nameErr, Unknown) || !fault.Is(heightErr, fault.Unsupported) || found != nil || err != nil || f.Match("", field) != nil {
		t.Errorf("got %v; %v; %v, %v", nameErr, heightErr, found, err)
	}
}
