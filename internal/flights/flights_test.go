package flights

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/audit"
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
	for start, want := range map[time.Duration][]string{-5 * time.Minute: {"move", "geofence.drawn"}, time.Hour: nil, -time.Hour: nil} {
		r := recording{now: time.Now().Add(start)}
		r.fly(10*time.Second, 60)
		f := read(t, stored(t, r.Bytes(),
			audit.Record{Kind: "intent", Vehicle: "drone", Tool: "move"}, audit.Record{Kind: "outcome", Vehicle: "drone", Tool: "move", Outcome: "accepted"},
			audit.Record{Kind: "intent", Vehicle: "drone2", Tool: "land"}, audit.Record{Kind: "intent", Vehicle: "dr", Tool: "land"},
			audit.Record{Kind: "event", Outcome: "geofence.drawn"}))
		var got []string
		for _, e := range f.Events {
			got = append(got, e.Title)
		}
		if !slices.Equal(got, want) {
			t.Errorf("a flight that starts in %s has %q; want %q", start, got, want)
		}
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
