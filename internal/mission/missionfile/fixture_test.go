package missionfile

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// tester is what testing and rapid share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

var (
	origin = geo.LatLon{Lat: 47, Lon: 8}
	field0 = Ground{Here: state.Point{LatLon: origin}, Launch: state.Place{At: origin, AMSL: 500}}
)

func mustParse(t tester, name, text string) File {
	t.Helper()
	f, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatalf("%v, in\n%.600s", err, text)
	}
	return f
}

func mustRoute(t tester, f File, g Ground) (state.Route, []string) {
	t.Helper()
	route, notes, err := f.Route(g)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return route, notes
}

// script writes a waypoint file from rows such as "16 p1=5 e=100 h=20 f=10", parted by semicolons:
// a command, then parameters, metres east and north of origin, the height and the frame.
func script(rows string) string {
	var text strings.Builder
	text.WriteString("QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 500 1\n")
	for i, row := range strings.Split(rows, ";") {
		words, v := strings.Fields(row), map[string]float64{"f": frameLaunch}
		for _, word := range words[1:] {
			name, number, _ := strings.Cut(word, "=")
			v[name], _ = parameter(number)
		}
		if strings.Contains(row, " e=") || strings.Contains(row, " n=") {
			at := origin.Offset(geo.Meters(v["e"]), geo.Meters(v["n"]))
			v["p5"], v["p6"] = float64(at.Lat), float64(at.Lon)
		}
		fmt.Fprintln(&text, i+1, 0, v["f"], words[0], v["p1"], v["p2"], v["p3"], v["p4"], v["p5"], v["p6"], v["h"], 1)
	}
	return text.String()
}

// sketch writes a route as "east,north,height extras; ...; ending", in whole metres from origin.
func sketch(route state.Route) string {
	var b strings.Builder
	for _, w := range route.Waypoints {
		east, north := origin.To(w.LatLon)
		fmt.Fprintf(&b, "%d,%d,%.4g", int(math.Round(float64(east))), int(math.Round(float64(north))), w.Height)
		if w.Speed != nil {
			fmt.Fprintf(&b, " speed=%.4g", *w.Speed)
		}
		if w.Heading != nil {
			fmt.Fprintf(&b, " yaw=%.0f", *w.Heading)
		}
		if w.Hold != 0 {
			fmt.Fprintf(&b, " hold=%g", w.Hold)
		}
		if w.Camera != "" {
			fmt.Fprintf(&b, " %s", w.Camera)
		}
		if w.PhotoEvery != nil {
			fmt.Fprintf(&b, " every=%g", *w.PhotoEvery)
		}
		b.WriteString("; ")
	}
	return b.String() + string(route.Ending)
}

func says(texts []string, part string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
}

// listing is items without their lines, and comparable although NaN is not.
func listing(items []Item) (lines []string) {
	for _, it := range items {
		lines = append(lines, fmt.Sprint(it.Command, it.Frame, it.Params, it.Waits))
	}
	return lines
}

// roundTrip demands that each part of f comes back, or is said to be lost.
func roundTrip(t tester, extension string, f File) File {
	t.Helper()
	data, lost, err := Encode("m."+extension, f)
	if err != nil {
		t.Fatalf("%s: %v", extension, err)
	}
	back := mustParse(t, "m."+extension, string(data))
	same := func(part string, got, want any, excuse string) {
		t.Helper()
		if equal := fmt.Sprint(got) == fmt.Sprint(want); equal == (excuse != "" && says(lost, excuse)) {
			t.Fatalf("%s: %s came back as\n%v, from\n%v\nand it is said to lose %q", extension, part, got, want, lost)
		}
	}
	same("the items", listing(back.Items), listing(f.Items), "")
	same("the rally points", listing(back.Rally), listing(f.Rally), "rally point")
	same("the zones", shapes(back), shapes(f), "the fence")
	if f.Home != nil {
		same("home", back.Home, f.Home, "home")
	}
	return back
}

func shapes(f File) []string {
	list := []string{fmt.Sprint(f.ReturnPoint)}
	for _, z := range f.Zones {
		list = append(list, fmt.Sprintf("%#v", fence.Zone{KeepIn: z.KeepIn, Vertices: z.Vertices, Centre: z.Centre, Radius: z.Radius}))
	}
	return slices.Sorted(slices.Values(list))
}
