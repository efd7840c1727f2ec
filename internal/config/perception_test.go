package config

import (
	"strings"
	"testing"
)

func TestPerceptionSettingsTellDaemonsApart(t *testing.T) {
	base, _ := given{file: "sim = 'px4'"}.load(t)
	for _, line := range []string{"person_distance = 9", "watch = '2s'", "scene = 'none'", "no_depth = true", "mask_misses = 0.1", "mask_noise = 1"} {
		if s, err := (given{file: "sim = 'px4'\n" + line}).load(t); err != nil || len(s.Differences(base.Profile())) == 0 {
			t.Errorf("%s makes no difference (%v)", line, err)
		}
	}
}

func TestOnlyTheSimulatorHasAScene(t *testing.T) {
	file := write(t, t.TempDir(), "yard.json", "\ufeff"+`{"version": 1, "objects": [{"label": "Shed", "east_m": 9, "north_m": 0}]}`)
	for settings, want := range map[string]int{
		"sim = 'px4'": 5, "sim = 'px4'\nscene = 'default'": 5, "sim = 'px4'\nscene = '" + file + "'": 1,
		"sim = 'px4'\nscene = 'none'": 0, "scene = 'default'": 0, "": 0,
	} {
		s, err := given{file: settings}.load(t)
		got := 0
		if s.Perception.Scene != nil {
			got = len(s.Perception.Scene.Objects)
		}
		if err != nil || got != want || s.Perception.PersonDistance != 5 {
			t.Errorf("%q gave %d objects and %g m from people, %v; want %d and 5", settings, got, s.Perception.PersonDistance, err, want)
		}
	}
}

func TestWrongPerceptionFlagsStopTheStart(t *testing.T) {
	for want, o := range map[string]PerceptionOptions{
		"--scene applies only to the built-in simulator": {Scene: new("default")},
		"give a scene file, default or none":             {Scene: new("missing.json")},
		"--person-distance is -1":                        {PersonDistance: new(-1.0)},
		"--mask-misses is 2":                             {MaskMisses: new(2.0)},
		"or 0 to turn it off":                            {Watch: new("1ms")},
	} {
		if _, err := Load(Options{PerceptionOptions: o}, nil, write(t, t.TempDir(), "c.toml", "version = 1")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
