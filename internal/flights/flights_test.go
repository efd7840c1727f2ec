package flights

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const testID = "20260101T120000Z-drone"

var (
	pad       = geo.LatLon{Lat: -35.3632621, Lon: 149.1652374}
	autopilot = mavlink.Address{System: 1, Component: 1}
)

// recording writes a log as the recorder would, a tenth of a second at a time.
type recording struct {
	bytes.Buffer
	now  time.Time
	boot time.Duration
	east geo.Meters
}

func (r *recording) add(from mavlink.Address, m mav.Message) {
	_ = mavlink.NewTlogWriter(r).Write(mavlink.Record{Time: r.now, Frame: mavlink.NewFrame(from, m)}) // into memory
}

// fly goes east at 5 m/s and 20 m up, with the host's clock running at a share of the vehicle's.
func (r *recording) fly(d time.Duration, hostShare float64) {
	const tick = 100 * time.Millisecond
	for i := range d / tick {
		if i%10 == 0 {
			r.add(autopilot, &mav.Heartbeat{Type: mav.MAV_TYPE_QUADROTOR, Autopilot: mav.MAV_AUTOPILOT_ARDUPILOTMEGA, BaseMode: mav.MAV_MODE_FLAG_SAFETY_ARMED, CustomMode: 4})
		}
		at := pad.Offset(r.east, 0)
		r.add(autopilot, &mav.GlobalPositionInt{TimeBootMs: uint32(r.boot.Milliseconds()), Lat: at.Lat.E7(), Lon: at.Lon.E7(), Alt: 604000, RelativeAlt: 20000, Vy: 500, Hdg: 65535})
		for range 4 {
			r.add(autopilot, &mav.Attitude{TimeBootMs: uint32(r.boot.Milliseconds()), Roll: 0.1, Pitch: 0.1, Yaw: 1.5, Yawspeed: 0.01})
		}
		r.now, r.boot, r.east = r.now.Add(time.Duration(float64(tick)*hostShare)), r.boot+tick, r.east+0.5
	}
}

// stand is a second on the ground, disarmed.
func (r *recording) stand() {
	r.add(autopilot, &mav.Heartbeat{Type: mav.MAV_TYPE_QUADROTOR, Autopilot: mav.MAV_AUTOPILOT_ARDUPILOTMEGA})
	at := pad.Offset(r.east, 0)
	r.add(autopilot, &mav.GlobalPositionInt{TimeBootMs: uint32(r.boot.Milliseconds()), Lat: at.Lat.E7(), Lon: at.Lon.E7(), Alt: 584000})
	r.now, r.boot = r.now.Add(time.Second), r.boot+time.Second
}

func (r *recording) say(text string) {
	m := &mav.Statustext{Severity: mav.MAV_SEVERITY_WARNING}
	copy(m.Text[:], text)
	r.add(autopilot, m)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored is a state folder with a log, and with records that are written now.
func stored(t testing.TB, log []byte, records ...audit.Record) *Store {
	t.Helper()
	s := Open(t.TempDir())
	check(t, os.Mkdir(filepath.Dir(s.path(testID)), 0o700))
	check(t, os.WriteFile(s.path(testID), log, 0o600))
	l, err := audit.Open(filepath.Join(s.dir, "audit"))
	check(t, err)
	for _, r := range records {
		check(t, l.Write(r))
	}
	check(t, l.Close())
	return s
}

func read(t testing.TB, s *Store) *Flight {
	t.Helper()
	f, err := s.Read(t.Context(), testID)
	check(t, err)
	return f
}

func TestTimeIsTheVehiclesOwn(t *testing.T) {
	r := recording{now: time.Now(), boot: time.Hour}
	r.fly(time.Minute, 0.1)
	r.add(mavlink.Address{System: 2, Component: 1}, &mav.GlobalPositionInt{TimeBootMs: 3_700_000, Lat: 1e7, Lon: 1e7, RelativeAlt: 900e3})
	r.add(autopilot, &mav.GlobalPositionInt{TimeBootMs: uint32((r.boot - time.Second).Milliseconds()), Lat: pad.Lat.E7(), Lon: pad.Lon.E7()}) // late
	r.boot = 0
	r.fly(time.Minute, 1)

	f := read(t, stored(t, r.Bytes()))
	if geo.Abs(f.Seconds-120) > 0.5 || geo.Abs(f.Distance-600) > 2 || *f.MaxHeight != 20 || !f.Unfinished || f.BatteryUsed != nil || f.Vehicle != "drone" {
		t.Errorf("got %+v; want 600 m in two minutes, over a reboot", f.Summary)
	}
	if s := f.Samples[len(f.Samples)/2]; len(f.Samples) < 590 || len(f.Samples) > 610 || s.Heading != nil || s.Battery != nil || s.Mode != "GUIDED" || s.AMSL != 604 {
		t.Errorf("got %d samples such as %+v", len(f.Samples), s)
	}
}

func TestTheTimelineIsThatFlightsAlone(t *testing.T) {
	for start, want := range map[time.Duration][]string{-5 * time.Minute: {"move", "geofence.drawn", "land"}, time.Hour: nil, -time.Hour: nil} {
		r := recording{now: time.Now().Add(start)}
		r.fly(10*time.Second, 60)
		f := read(t, stored(t, r.Bytes(),
			audit.Record{Kind: "intent", Vehicle: "drone", Tool: "move"}, audit.Record{Kind: "outcome", Vehicle: "drone", Tool: "move", Outcome: "accepted"},
			audit.Record{Kind: "intent", Vehicle: "drone2", Tool: "land"}, audit.Record{Kind: "intent", Vehicle: "dr", Tool: "land"},
			audit.Record{Kind: "event", Outcome: "geofence.drawn"}, audit.Record{Kind: "refusal", Caller: "operator", Tool: "hold", Rule: "state.on_ground"},
			audit.Record{Kind: "refusal", Caller: "local", Tool: "land", Rule: "state.on_ground"}))
		var got []string
		for _, e := range f.Events {
			got = append(got, e.Title)
		}
		if !slices.Equal(got, want) {
			t.Errorf("a flight that starts in %s has %q; want %q", start, got, want)
		}
	}
}

// The recorder once began a log with the 10 s before arming, whatever they held.
func TestTheEndOfAnEarlierFlightIsLeftOut(t *testing.T) {
	r := recording{now: time.Now().Add(time.Hour)}
	r.fly(8*time.Second, 1)
	r.say("of the earlier flight")
	landed := r.now
	r.stand()
	r.fly(20*time.Second, 1)
	r.stand()
	s := stored(t, r.Bytes())
	f := read(t, s)
	if geo.Abs(f.Seconds-20) > 1 || geo.Abs(f.Distance-100) > 2 || f.Start.Sub(landed).Abs() > time.Millisecond || f.Samples[0].Armed || len(f.Events) != 0 {
		t.Errorf("got %+v and %+v; want 100 m in 20 s, from the landing on", f.Summary, f.Events)
	}
	check(t, os.Rename(s.path(testID), s.path("a day")))
	if whole := s.Summarise(t.Context(), "a day"); geo.Abs(whole.Distance-140) > 2 {
		t.Errorf("a log that is not the recorder's gave %+v; want all its flights", whole)
	}
}

func TestADamagedLogGivesWhatItHolds(t *testing.T) {
	r := recording{now: time.Now()}
	r.fly(10*time.Second, 1)
	log := r.Bytes()[:r.Len()-7]
	clear(log[2000:2100])
	if f := read(t, stored(t, log)); geo.Abs(f.Distance-50) > 2 || len(f.Problems) != 1 {
		t.Errorf("got %+v", f.Summary)
	}
	for _, log := range []string{"", "not a log"} {
		if got := stored(t, []byte(log)).Summarise(t.Context(), testID); len(got.Problems) != 1 || !strings.Contains(got.Problems[0], "heartbeat") {
			t.Errorf("%q gave %+v", log, got)
		}
	}
}

func fenced(t *testing.T, r *recording, file string) *Flight {
	s := stored(t, r.Bytes())
	check(t, os.WriteFile(filepath.Join(s.dir, "flights", testID+".fence.json"), []byte(file), 0o600))
	return read(t, s)
}

func TestTheReportDrawsEachZoneAndSaysWhenItHeld(t *testing.T) {
	start := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	r := recording{now: start}
	r.fly(40*time.Second, 0.5) // 200 m
	place := func(east, north geo.Meters) string {
		p := pad.Offset(east, north)
		return fmt.Sprintf(`{"latitude_deg":%.9f,"longitude_deg":%.9f}`, p.Lat, p.Lon)
	}
	pond := `{"name":"pond","centre":` + place(100, 0) + `,"radius_m":50}`
	barn := `{"name":"barn","vertices":[` + place(0, 0) + "," + place(0, 100) + "," + place(-100, 0) + `]}`
	change := func(second, ceiling int, zones string) string {
		return fmt.Sprintf(`{"time":"2026-01-01T12:00:%02dZ","fence":{"anchor":%s,"radius_m":980,"max_altitude_m":%d,"zones":[%s]}}`, second, place(0, 0), ceiling, zones)
	}
	f := fenced(t, &r, `{"version":1,"changes":[`+change(1, 50, pond)+","+change(5, 50, pond+","+barn)+","+change(15, 30, "")+`]}`)
	if len(f.Fences) != 3 || f.Fences[0].Seconds != 0 || f.Fences[1].Seconds != 10 || len(f.Problems) != 0 {
		t.Fatalf("got %+v, %q; want three fences, by the vehicle's clock", f.Fences, f.Problems)
	}
	// The whole fence is 392 pixels high, so that a pixel is 5 m. In the close-up, 199 m of track are 812 pixels.
	for _, want := range []string{`"keep-in"><circle cx="450.0" cy="240.0" r="196.0"/>`, `"keep-out"><circle cx="470.0" cy="240.0" r="10.0"/>`,
		`"keep-out"><polygon points="450.0,240.0 450.0,220.0 430.0,240.0 "/>`, `r="204.0"`, ">pond, until 0:30<", ">barn, 0:10 to 0:30<",
		"throughout<td><b>Fence</b> 980 m", "until 0:30<td>50 m", "from 0:30<td>30 m"} {
		if !bytes.Contains(f.report(), []byte(want)) {
			t.Errorf("the report lacks %s", want)
		}
	}
}

func TestAFlightOpensWithoutItsFence(t *testing.T) {
	r := recording{now: time.Now()}
	r.fly(time.Second, 1)
	if f := read(t, stored(t, r.Bytes())); f.Fences == nil || len(f.Fences)+len(f.Problems) != 0 || !bytes.Contains(f.report(), []byte("No fence is on record")) {
		t.Errorf("got %+v, %q", f.Fences, f.Problems)
	}
	for _, file := range []string{"", `{"version":1,"chan`, `{"version":2}`, `{"version":1,"changes":[{"fence":{"zones":[{"vertices":[]}]}}]}`,
		`{"version":1,"changes":[{"fence":{"anchor":{},"radius_m":1e308}}]}`} {
		if f := fenced(t, &r, file); len(f.Fences) != 0 || len(f.Problems) != 1 || !bytes.Contains(f.report(), []byte("the fence is not shown")) {
			t.Errorf("%q gave %+v, %q", file, f.Fences, f.Problems)
		}
	}
}

func TestTextStaysTextInEveryExport(t *testing.T) {
	const tag, formula = `</td>]]><img src=x onerror="alert(1)">`, "=1+1;@SUM(A1)\r\n\x00\u202e"
	r := recording{now: time.Now().Add(-5 * time.Minute)}
	r.fly(5*time.Second, 60)
	r.say(tag)
	r.say(" " + formula)
	r.fly(5*time.Second, 60)
	f := read(t, stored(t, r.Bytes(),
		audit.Record{Kind: "refusal", Vehicle: "drone", Caller: tag, Tool: tag, Arguments: json.RawMessage(tag), Rule: tag, Message: tag},
		audit.Record{Kind: "refusal", Vehicle: "drone", Caller: formula, Tool: formula, Arguments: json.RawMessage("-1"), Rule: formula, Message: formula}))
	f.ID, f.Vehicle = tag, tag
	f.Fences = []Fence{{FlightFence: gate.FlightFence{Zones: []gate.Zone{{Name: tag, Centre: pad, Radius: 5}}}}}
	export := func(format string) []byte {
		data, _, err := f.Export(format)
		check(t, err)
		return data
	}

	if report := string(export("html")); strings.Contains(report, "<img") || !strings.Contains(report, "&lt;img") || strings.ContainsAny(report, "\x00\u202e") || strings.Contains(report, "%!") {
		t.Errorf("the report is %s", report)
	}

	var kml struct {
		Placemarks []struct {
			Name        string `xml:"name"`
			Description string `xml:"description"`
			Line        string `xml:"LineString>coordinates"`
		} `xml:"Document>Placemark"`
	}
	check(t, xml.Unmarshal(export("kml"), &kml))
	if len(kml.Placemarks) != 5 || !strings.HasPrefix(kml.Placemarks[0].Line, "\n149.1652374,-35.3632621,604.00\n") {
		t.Errorf("the KML has %+v", kml.Placemarks)
	}
	for _, p := range kml.Placemarks {
		if strings.Contains(p.Name+p.Description, "<") {
			t.Errorf("a viewer would find markup in %+v", p)
		}
	}

	rows, err := csv.NewReader(bytes.NewReader(export("csv"))).ReadAll()
	check(t, err)
	if len(rows) != 1+len(f.Samples)+4 || rows[1][2] != "-35.3632621" || rows[1][7] != "" {
		t.Errorf("the CSV has %d rows, beginning %q", len(rows), rows[1])
	}
	for _, row := range rows {
		for part := range strings.SplitSeq(strings.Join(row[9:], ";"), ";") {
			if strings.IndexAny(strings.TrimSpace(part), "=+-@") == 0 {
				t.Errorf("a spreadsheet would compute %q", part)
			}
		}
	}

	var collection struct {
		Features []struct {
			Geometry   struct{ Coordinates json.RawMessage }
			Properties struct{ Message string }
		}
	}
	check(t, json.Unmarshal(export("geojson"), &collection))
	if got := collection.Features; len(got) != 5 || got[1].Properties.Message != tag || !bytes.HasPrefix(got[0].Geometry.Coordinates, []byte("[[149.1652374,-35.3632621,604]")) {
		t.Errorf("the GeoJSON has %+v", got[1:])
	}
}

// BenchmarkOpenAnHour reads and encodes a flight of 51 messages a second, with a call every second.
func BenchmarkOpenAnHour(b *testing.B) {
	r := recording{now: time.Now().Add(-time.Minute)}
	r.fly(time.Hour, 1)
	call := audit.Record{Kind: "intent", Vehicle: "drone", Caller: "local", Tool: "move", Arguments: json.RawMessage(`{"forward_m":5}`), Verdict: "allowed"}
	s := stored(b, r.Bytes(), slices.Repeat([]audit.Record{call}, 3600)...)
	for b.Loop() {
		f := read(b, s)
		if data, err := json.Marshal(f); err != nil || len(f.Events) != 3600 || f.Seconds < 3599 {
			b.Fatalf("got %d bytes, %d events and %g s: %v", len(data), len(f.Events), f.Seconds, err)
		}
	}
}
