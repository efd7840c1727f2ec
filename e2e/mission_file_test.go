package e2e

import (
	"os"
	"strings"
	"testing"
)

const waypointFile = "QGC WPL 110\r\n" +
	"0\t1\t0\t16\t0\t0\t0\t0\t47\t8\t500\t1\r\n" +
	"1\t0\t3\t22\t0\t0\t0\t0\t0\t0\t20\t1\r\n" +
	"2\t0\t3\t16\t0\t0\t0\tnan\t47.001\t8\t40\t1\r\n" +
	"3\t0\t2\t20\t0\t0\t0\t0\t0\t0\t0\t1\r\n"

func reported(o object, key string) []any {
	list, _ := o.at(key).([]any)
	return list
}

func TestMissionCheckPrintsWhatItRead(t *testing.T) {
	u := newUser(t)
	report := u.json(0, "mission", "check", u.write("M.WAYPOINTS", []byte(waypointFile)), "--json")
	for key, want := range map[string]int{"items": 3, "fences": 0, "rally_points": 0, "problems": 0} {
		if list := reported(report, key); list == nil || len(list) != want {
			t.Fatalf("%s is %v, want a list of %d", key, report.at(key), want)
		}
	}
	for key, want := range map[string]float64{"command": 16, "latitude_deg": 47.001, "longitude_deg": 8, "altitude_m": 40, "frame": 3} {
		u.expect(reported(report, "items")[1].(map[string]any), key, want)
	}

	fences := reported(u.json(0, "mission", "check", u.write("f.poly", []byte("47.1 8.1\n47.2 8.1\n47.2 8.2\n47.1 8.1\n")), "--json"), "fences")
	if len(fences) != 1 || len(reported(fences[0].(map[string]any), "vertices")) != 3 {
		t.Errorf("got the fences %v", fences)
	}

	cut := u.json(1, "mission", "check", u.write("cut.txt", []byte(waypointFile[:len(waypointFile)-9])), "--json")
	if u.contains(reported(cut, "problems")[0].(string), "line 5", "columns"); len(reported(cut, "items")) != 2 {
		t.Errorf("got %v, want the two items before the cut", cut)
	}
	u.contains(reported(u.json(1, "mission", "check", "none.plan", "--json"), "problems")[0].(string), "none.plan")
}

func TestMissionCheckTakesTheLimitsOfServe(t *testing.T) {
	u := newUser(t)
	file := u.write("m.txt", []byte(waypointFile))
	refused := func(says string, flags ...string) {
		t.Helper()
		u.contains(u.start(append([]string{"mission", "check", file}, flags...)...).exits(1).stdout.String(), "item 2 (NAV_WAYPOINT, line 4)", says)
	}
	refused("radius is 100 m", "--geofence-radius", "100")
	refused(`keep-out zone`, "--geofence", u.write("no-fly.csv", []byte("47.0004,7.9999\n47.0006,7.9999\n47.0005,8.0002\n")))
	u.write("config/mavgate/config.toml", []byte("version = 1\nmax_altitude = 30\n"))
	refused("ceiling of 30 m")
	u.env = append(u.env, "MAVLINK_MCP_MAX_ALTITUDE_M=35")
	refused("ceiling of 35 m")
	u.start("mission", "check", file, "--max-altitude", "40").exits(0)
	u.start("mission", "check", file, "--max-altitude", "-4").exits(2, "max-altitude")
}

func TestMissionConvert(t *testing.T) {
	u := newUser(t)
	servo := "4\t0\t2\t183\t9\t2000\t0\t0\t0\t0\t0\t1\n"
	file := u.write("m.txt", []byte(waypointFile+servo+"5\t0\t0\t5003\t90\t0\t0\t0\t47\t8\t0\t1\n"))
	for _, next := range []string{"m.PLAN", "m.geojson", "m.kmz"} {
		u.start("mission", "convert", file, next).exits(0)
		file = next
	}
	u.contains(u.start("mission", "convert", file, "--to", "wpl").exits(0, "cannot carry the fence (1 zone)").stdout.String(), "QGC WPL 110\n", servo)

	kept := u.write("kept.csv", []byte("mine"))
	u.start("mission", "convert", file, kept).exits(1, "--force")
	u.start("mission", "convert", u.write("bad.txt", []byte("QGC WPL 110\n1 2\n")), kept, "--force").exits(1, "line 2")
	if data, _ := os.ReadFile(kept); string(data) != "mine" {
		t.Fatalf("the file now holds %q", data)
	}
	done := u.json(0, "mission", "convert", file, kept, "--force", "--json", "--altitude", "12")
	if data, _ := os.ReadFile(kept); !strings.Contains(string(data), "16,3,47.001,8,12,") || len(reported(done, "lost")) != 1 {
		t.Errorf("got %v and %s", done, data)
	}
	u.start("mission", "convert", file).exits(2, "--to")
	u.start("mission", "convert", file, "m.gpx").exits(2, ".plan")
}
