package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheSimulatorsBatteryLastsAsAsked(t *testing.T) {
	for _, firmware := range []string{"ardupilot", "px4"} {
		for file, want := range map[string]time.Duration{"": 25 * time.Minute, "[simulator]\nbattery = '70m'": 70 * time.Minute} {
			s, err := given{flags: Options{Sim: &firmware}, file: file}.load(t)
			if err != nil {
				t.Fatal(err)
			}
			if core, err := idleSimulator(*s.Sim); err != nil || core.Endurance() != want {
				t.Errorf("%s: got %s, %v; want %s", firmware, core.Endurance(), err, want)
			}
		}
	}
}

func TestPlacesAndFilesLieBesideTheSettings(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "p.csv", "name,lat,lon\nbarn,47,8")
	s, err := Load(Options{}, nil, write(t, dir, "c.toml", "version = 1\nplaces = 'p.csv'\nfiles = '.'\ngeocoder = 'https://me:sesame@map.invalid/?key=sesame'"))
	if err != nil || len(s.Places.Places) != 1 || s.Files != filepath.Clean(dir) || strings.Contains(fmt.Sprint(s.Profile()), "sesame") {
		t.Errorf("got %v, %v", s.Profile(), err)
	}
}

func TestMistakesInMissionSettingsAreNamed(t *testing.T) {
	for says, o := range map[string]Options{
		"--endurance is \"25\"":  {Endurance: new("25")},
		"from 1m to 24h":         {Endurance: new("10s")},
		"a folder that exists":   {Files: new(filepath.Join(t.TempDir(), "none"))},
		"--places":               {Places: new(filepath.Join(t.TempDir(), "none"))},
		"--geocoder is not":      {Geocoder: new("map.invalid/?key=sesame")},
		"--battery applies only": {Simulator: SimOptions{Battery: new("40m")}},
		"both size the battery":  {Sim: new("px4"), Simulator: SimOptions{Battery: new("40m"), Param: []string{"BAT1_CAPACITY=100"}}},
	} {
		if _, err := (given{flags: o}).load(t); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
