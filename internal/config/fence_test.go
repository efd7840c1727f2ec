package config

import (
	"strings"
	"testing"
)

const field = "10.001 19.999\n10.001 20.001\n9.999 20.001\n9.999 19.999\n"

func withFence(t *testing.T, content, home string) Settings {
	t.Helper()
	path := write(t, t.TempDir(), "field.poly", content)
	s, err := given{flags: Options{Sim: new("px4"), Geofence: &path, Simulator: SimOptions{Home: &home}}}.load(t)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFencesAreComparedByContent(t *testing.T) {
	running := withFence(t, field, "10,20,0").Profile()
	if got := withFence(t, field, "10,20,0").Differences(running); got != nil {
		t.Errorf("the same fence in another folder: %q", got)
	}
	if got := withFence(t, strings.Replace(field, "10.001", "10.00100001", 1), "10,20,0").Differences(running); len(got) != 1 {
		t.Errorf("a vertex that has moved: %q", got)
	}
}

func TestAFenceThatExcludesTheSimulatorsHomeIsReported(t *testing.T) {
	for home, want := range map[string]string{"10,20,0": "", "10.1,20,0": "--home", "20,10,0": "look swapped"} {
		got := strings.Join(withFence(t, field, home).Warnings(), "\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", home, got, want)
		}
	}
}
