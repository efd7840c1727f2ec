package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func point(north geo.Meters, item int) state.Waypoint {
	at := geo.LatLon{Lat: 47 + geo.Degrees(north)/1e5, Lon: 8}
	return state.Waypoint{Point: state.Point{LatLon: at, Height: 10}, Speed: new(geo.Speed(5)), Item: item}
}

// flight writes a mission that is started, paused, and resumed from higher ground, and gives it as it then stands.
func flight(t *testing.T, j *Journal) state.Mission {
	t.Helper()
	items := []state.Waypoint{point(100, 1), point(200, 2), point(300, 3)}
	items[1].Hold, items[1].Camera, items[1].Heading, items[1].PhotoEvery = 4, state.Photo, new(geo.Degrees(90)), new(geo.Meters(0))
	m := state.Mission{ID: "m-1", Name: "start_mission", Origin: state.Place{At: geo.LatLon{Lat: 47, Lon: 8}, AMSL: 488},
		Route: &state.Route{Waypoints: items, Ending: state.EndReturn}}
	must(t, j.Draft(m))
	m.Status, m.Stage = state.Running, &state.Stage{Course: append(slices.Clone(items), point(0, 0)), Seqs: []int{2, 4, 7, 8}, Lands: true, Stored: 10, Digest: "a"}
	must(t, j.Start(m))
	m.Standing = state.Standing{Behind: 1, Leg: 1, Active: true, Seen: point(150, 0).Point, Uptime: 9e10}
	m.Log("reached waypoint 1")
	m.Become(state.Paused, "by hold")
	must(t, j.Follow(m))

	course := []state.Waypoint{point(150, 0), items[1], items[2], point(0, 0)}
	course[1].Height, course[2].Height = 3, 3
	m.Status, m.Why, m.Leg, m.Stage = state.Running, "", 0, &state.Stage{Course: course, First: 1, Seqs: []int{1, 3}, Lingers: true, Stored: 6, Digest: "b"}
	must(t, j.Start(m))
	return m
}

func wantRead(t *testing.T, dir string, want state.Mission) {
	t.Helper()
	_, got, err := Open(dir)
	if got.Revision = want.Revision; err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func fresh(t *testing.T) (*Journal, string) {
	dir := t.TempDir()
	j, _, err := Open(dir)
	must(t, err)
	return j, dir
}

func TestAMissionReadsBackAsItStood(t *testing.T) {
	j, dir := fresh(t)
	want := flight(t, j)
	wantRead(t, dir, want)
	// What the first release wrote must open in every later one.
	first, err := os.ReadFile("testdata/version1.jsonl")
	must(t, err)
	must(t, os.WriteFile(j.current(), first, 0o600))
	wantRead(t, dir, want)
}

func TestAJournalTornAnywhereOpensAndTakesMore(t *testing.T) {
	j, dir := fresh(t)
	flight(t, j)
	whole, err := os.ReadFile(j.current())
	must(t, err)
	for end := bytes.IndexByte(whole, '\n') + 1; end < len(whole); end += 97 {
		must(t, os.WriteFile(j.current(), whole[:end], 0o600))
		again, m, err := Open(dir)
		must(t, err)
		m.Become(state.Aborted, "by land")
		must(t, again.Follow(m))
		wantRead(t, dir, m)
	}
}

func TestADraftReplacesTheMissionBeforeOnlyAfterACrash(t *testing.T) {
	j, dir := fresh(t)
	old := flight(t, j)
	next := state.Mission{ID: "m-2", Route: old.Route}
	must(t, j.Draft(next))
	j.DropDraft()
	wantRead(t, dir, old)

	must(t, j.Draft(next))
	_, m, err := Open(dir)
	aside, _ := filepath.Glob(filepath.Join(dir, "*-m-1.jsonl"))
	if err != nil || m.ID != "m-2" || m.Status != state.Failed || !m.Open() || len(aside) != 1 {
		t.Errorf("got %+v, %v, with %v set aside", m, err, aside)
	}
}

func TestADamagedJournalNamesItsLine(t *testing.T) {
	j, dir := fresh(t)
	flight(t, j)
	whole, err := os.ReadFile(j.current())
	must(t, err)
	for _, c := range [][3]string{{`"behind":1`, `"behind":9`, "line 3"}, {`"first":1`, `"first":-1`, "line 4"}, {`"seqs":[1,3]`, `"seqs":[]`, "line 4"},
		{`"speed_m_s":5`, `"speed_m_s":0`, "line 1"}, {`"status":"paused"`, `"status":paused`, "line 3"}, {`"version":1`, `"version":2`, "version 2"}} {
		must(t, os.WriteFile(j.current(), bytes.Replace(whole, []byte(c[0]), []byte(c[1]), 1), 0o600))
		if _, m, err := Open(dir); err == nil || !strings.Contains(err.Error(), c[2]) || m.ID != "" {
			t.Errorf("%s: got %v", c[1], err)
		}
	}
}
