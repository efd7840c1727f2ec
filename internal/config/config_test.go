package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const link = "udpin://127.0.0.1:15000"

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// given is the three sources. The variables are written without their prefix.
type given struct {
	flags     Options
	env, file string
}

func (g given) load(t *testing.T) (Settings, error) {
	t.Helper()
	environ := []string{"PATH=/bin"}
	for entry := range strings.FieldsSeq(g.env) {
		environ = append(environ, envPrefix+entry)
	}
	return Load(g.flags, environ, write(t, t.TempDir(), "c.toml", "version = 1\n"+g.file))
}

func TestWhatWins(t *testing.T) {
	urls := func(list ...string) Options { return Options{URL: list} }
	for name, c := range map[string]struct {
		given
		want map[string]string
	}{
		"defaults":                {given{}, map[string]string{"url": defaultURL, "allow-control": "false", "max-altitude": "50", "geofence-radius": "200"}},
		"the simulator is flown":  {given{env: "BACKEND=sim"}, map[string]string{"url": "sim://ardupilot", "allow-control": "true"}},
		"unless read-only":        {given{flags: Options{Sim: new("px4")}, env: "READONLY=true"}, map[string]string{"url": "sim://px4", "allow-control": "false"}},
		"a link beats BACKEND":    {given{flags: urls(link), env: "BACKEND=sim"}, map[string]string{"url": link, "allow-control": "false"}},
		"BACKEND beats URL":       {given{env: "URL=" + link + " BACKEND=sim"}, map[string]string{"url": "sim://ardupilot"}},
		"URL beats the file":      {given{env: "URL=" + link, file: "sim = 'px4'\n[simulator]\nspeed = 5"}, map[string]string{"url": link, "allow-control": "false", "speed": ""}},
		"the flag beats READONLY": {given{flags: Options{AllowControl: new(true)}, env: "READONLY=true"}, map[string]string{"allow-control": "true"}},
		"READONLY beats the file": {given{env: "READONLY=1", file: "allow_control = true"}, map[string]string{"allow-control": "false"}},
		"an empty variable":       {given{env: "MAX_ALTITUDE_M=", file: "max_altitude = 12"}, map[string]string{"max-altitude": "12"}},
		"tuning is merged": {
			given{flags: Options{Sim: new("px4"), Simulator: SimOptions{Wind: new("5,270")}}, file: "[simulator]\nhome = '-35.5,149,584'\ndelay = '80ms'\nloss = 0.25"},
			map[string]string{"wind": "5,270,0", "home": "-35.5,149,584", "delay": "80ms", "loss": "0.25"},
		},
	} {
		s, err := c.load(t)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for flag, want := range c.want {
			if got := s.Profile()[flag]; got != want {
				t.Errorf("%s: %s is %q, want %q", name, flag, got, want)
			}
		}
		if s.Unspecified != (name == "defaults") {
			t.Errorf("%s: Unspecified is %v", name, s.Unspecified)
		}
	}
}

func TestVehicleIDs(t *testing.T) {
	for links, want := range map[string][]string{
		link:                                     {"drone"},
		"tlog://a=b.tlog":                        {"drone"},
		"scout=" + link + " udp://:1501":         {"scout", "drone"},
		"udp://:1501 s=" + link + " udp://:1502": {"drone1", "s", "drone2"},
	} {
		s, err := given{flags: Options{URL: strings.Fields(links)}}.load(t)
		if err != nil || !slices.Equal(s.VehicleIDs(), want) {
			t.Errorf("%s: got %q, %v; want %q", links, s.VehicleIDs(), err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	simulator := func(o SimOptions) given { return given{flags: Options{Sim: new("px4"), Simulator: o}} }
	for says, g := range map[string]given{
		`line 2: unknown key "max-altitude"; the nearest valid key is "max_altitude"`: {file: "max-altitude = 3"},
		`the nearest valid key is "simulator.speed"`:                                  {file: "speed = 3"},
		`the nearest valid key is "simulator.wind"`:                                   {file: "[simulator]\nwnd = '3'"},
		"line 2: max_speed takes a number":                                            {file: "max_speed = 'fast'"},
		"line 2: url takes a list":                                                    {file: "url = '" + link + "'"},
		"line 2":                                                                      {file: "= ="},
		"max_altitude in":                                                             {file: "max_altitude = nan", flags: Options{MaxAltitude: new(5.0)}},
		"holds more than":                                                             {file: "#" + strings.Repeat("x", maxFileBytes)},
		"0 links":                                                                     {file: "url = []"},
		"exclude each other":                                                          {file: "sim = 'px4'\nurl = ['" + link + "']"},
		`is "MAVLINK_MCP_READONLY"`:                                                   {env: "READ_ONLY=true"},
		"give true or false":                                                          {env: "READONLY=flase"},
		"give sim":                                                                    {env: "BACKEND=simm"},
		"without a unit":                                                              {env: "MAX_ALTITUDE_M=30m"},
		"MAVLINK_MCP_GEOFENCE_RADIUS_M is +Inf":                                       {env: "GEOFENCE_RADIUS_M=inf"},
		"--min-battery is NaN":                                                        {flags: Options{MinBattery: new(math.NaN())}},
		"altitude":                                                                    {env: "MAX_ALTITUDE_M=5", file: "min_altitude = 6"},
		`is "battery"`:                                                                {flags: Options{Waive: []string{"batery"}}},
		"--system-id is 256":                                                          {flags: Options{SystemID: new(256)}},
		"not a loopback":                                                              {flags: Options{HTTP: new(":8765")}},
		"not HOST:PORT":                                                               {flags: Options{HTTP: new("127.0.0.1:70000")}},
		"given twice":                                                                 {flags: Options{URL: []string{link, link}}},
		"two vehicles":                                                                {flags: Options{URL: []string{"drone=" + link, "udp://:1501"}}},
		"cannot name a vehicle":                                                       {flags: Options{URL: []string{"a b=" + link}}},
		"--sim-param applies only":                                                    {flags: Options{Simulator: SimOptions{Param: []string{"A=1"}}}},
		"--speed is 0":                                                                simulator(SimOptions{Speed: new(0.0)}),
		"LAT,LON,ALT":                                                                 simulator(SimOptions{Home: new("1,NaN,3")}),
		"SPEED[,FROM":                                                                 simulator(SimOptions{Wind: new("1,2,3,4")}),
		"with its unit":                                                               simulator(SimOptions{Delay: new("100")}),
		"NAME=VALUE":                                                                  simulator(SimOptions{Param: []string{"A"}}),
	} {
		if _, err := g.load(t); !errors.As(err, &Error{}) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v; want an Error with %q", err, says)
		}
	}
}

func TestTheFileGivesItsVersion(t *testing.T) {
	for content, says := range map[string]string{"max_altitude = 3": "version = 1", "version = 2\nnew_key = 1": "upgrade"} {
		if _, err := decode([]byte(content)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v; want %q", content, err, says)
		}
	}
}

func TestTheUsersFileIsReadWhenItExists(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	if _, err := Load(Options{}, nil, ""); err != nil {
		t.Fatalf("with no file: %v", err)
	}
	dir, _ := os.UserConfigDir()
	dir = filepath.Join(dir, "mavgate")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "config.toml", "version = 1\nsigning_key_file = 'key'")
	hashed := sha256.Sum256([]byte("two words "))
	for _, content := range []string{"two words \r\n", " " + hex.EncodeToString(hashed[:]) + "\n"} {
		write(t, dir, "key", content)
		if s, err := Load(Options{}, nil, ""); err != nil || !slices.Equal(s.SigningKey, hashed[:]) {
			t.Errorf("%q: got key %x, %v", content, s.SigningKey, err)
		}
	}
}

func TestDifferencesCountTuningOnlyWhenAskedFor(t *testing.T) {
	plain, _ := given{file: "sim = 'px4'"}.load(t)
	fast, _ := given{file: "sim = 'px4'\n[simulator]\nspeed = 20"}.load(t)
	if got := plain.Differences(fast.Profile()); got != nil {
		t.Errorf("got %q", got)
	}
	if got := fast.Differences(plain.Profile()); !slices.Equal(got, []string{"speed is the default there and 20 here"}) {
		t.Errorf("got %q", got)
	}
}

// A setting that is missing from the profile would let stdio join a daemon that differs in it.
func TestEveryFlightSettingChangesTheProfile(t *testing.T) {
	changes := map[string]string{
		"url": "['" + link + "']", "sim": "'px4'", "target_system": "2", "system_id": "2",
		"signing_key_file": "'" + write(t, t.TempDir(), "key", "secret") + "'", "allow_control": "false",
		"max_altitude": "9", "min_altitude": "2", "geofence_radius": "90", "max_speed": "2", "min_battery": "2", "waive": "['battery']",
		"geofence": "'" + write(t, t.TempDir(), "field.poly", field) + "'", "fence_margin": "3", "clamp_altitude": "true",
		"local_fence": "'" + write(t, t.TempDir(), "room.json", roundRoom) + "'",
		"approval":    "'operator'", "trust_elicitation": "true", "return_battery": "25", "land_battery": "5", "silence": "'0'",
		"forward": "'" + link + "'", "forward_control": "true\nforward = '" + link + "'",
		"endurance": "'20m'", "files": "'.'", "places": "'" + write(t, t.TempDir(), "p.csv", "name,lat,lon\nbarn,47,8") + "'",
		"geocoder": "'http://map.invalid'", "elevation": "'http://map.invalid'", "simulator.battery": "'40m'", "simulator.indoor": "true",
		"simulator.speed": "2", "simulator.home": "'1,2,3'", "simulator.seed": "2", "simulator.wind": "'2'",
		"simulator.loss": "0.1", "simulator.duplicate": "0.1", "simulator.reorder": "0.1",
		"simulator.delay": "'1ms'", "simulator.jitter": "'1ms'", "simulator.param": "['FENCE_ENABLE=1']",
	}
	base, _ := given{file: "sim = 'ardupilot'"}.load(t)
	// These areas have tests of their own.
	apart := fileKeys(reflect.TypeFor[struct {
		ModelOptions
		CameraOptions
		PerceptionOptions
		FleetOptions
		ClusterOptions
		ConsoleOptions
		LogOptions
	}](), "")
	for key := range fileKeys(reflect.TypeFor[Options](), "") {
		if apart[key] != "" || slices.Contains([]string{"http", "http_host", "tls_cert", "tls_key", "allow_public", "toolsets", "simulator"}, key) {
			continue
		}
		file := key + " = " + changes[key]
		if key != "url" && key != "sim" {
			file += "\nsim = 'ardupilot'"
		}
		if s, err := (given{file: file}).load(t); err != nil || !differsIn(key, s, base) {
			t.Errorf("%s makes no difference (%v)", key, err)
		}
	}
}

func differsIn(key string, a, b Settings) bool {
	if flag := strings.ReplaceAll(key, "_", "-"); a.Profile()[flag] != "" {
		return a.Profile()[flag] != b.Profile()[flag]
	}
	return a.Differences(b.Profile()) != nil // the profile has it under another name
}

func TestTheManualsExampleLoads(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(manual)[1]
	if s, err := Load(Options{}, nil, write(t, t.TempDir(), "c.toml", string(example))); err != nil || s.Unspecified {
		t.Errorf("got %+v, %v", s, err)
	}
}
