package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"mavgate/internal/config"
	"mavgate/internal/gate"
	"mavgate/internal/llm"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/statedir"
	"mavgate/internal/tools"
	"mavgate/internal/transport"
)

func patient(t *testing.T) Patient {
	return Patient{Settings: config.Settings{Limits: safety.DefaultLimits()}, Dir: statedir.Dir(filepath.Join(t.TempDir(), "new")), Getenv: func(string) string { return "" }}
}

// want demands a finding whose detail and remedy have the words, and a remedy for all that is not fine.
func want(t *testing.T, findings []tools.Finding, check string, grade tools.Grade, words string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f tools.Finding) bool {
		return f.Check == check && f.Grade == grade && strings.Contains(f.Detail+f.Remedy, words)
	}) || slices.ContainsFunc(findings, func(f tools.Finding) bool { return f.Grade != tools.Fine && f.Remedy == "" }) {
		t.Errorf("want %s %s with %q, and remedies; got %+v", check, grade, words, findings)
	}
}

// linked gives a patient whose link leads to a simulator.
func linked(t *testing.T, c sim.Config) (Patient, *sim.Sim) {
	c.Boot = sim.BootWarm
	ground, air := transport.Pipe("pipe")
	vehicle, err := sim.Start(c, air)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = vehicle.Close() })
	p := patient(t)
	p.Settings.LinkGiven, p.Settings.Vehicles = true, []gate.VehicleConfig{{ID: "drone", Endpoint: ground}}
	return p, vehicle
}

func TestAVehicleIsExamined(t *testing.T) {
	for firmware, failsafe := range map[sim.Firmware]string{sim.ArduPilot: "FS_GCS_ENABLE to 1", sim.PX4: "NAV_DLL_ACT to 2"} {
		synctest.Test(t, func(t *testing.T) {
			p, vehicle := linked(t, sim.Config{Firmware: firmware})
			found := Examine(t.Context(), p)
			want(t, found, "link", tools.Fine, "system 1")
			want(t, found, "firmware", tools.Fine, firmware.String())
			want(t, found, "failsafes", tools.Warning, failsafe)
			want(t, found, "fence", tools.Warning, "fence mirror")
			want(t, found, "launch", tools.Fine, "")

			vehicle.SetBattery(10)
			p.Settings.Limits.MaxAltitude = 10
			found = Examine(t.Context(), p)
			want(t, found, "launch", tools.Failing, "battery")
			want(t, found, "launch", tools.Failing, "return")

			_ = vehicle.Close()
			want(t, Examine(t.Context(), p), "link", tools.Failing, "no vehicle")
			if _, err := os.Stat(string(p.Dir)); err == nil {
				t.Error("the state folder was made")
			}
		})
	}
}

func TestAnArmedVehicleIsSentNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, vehicle := linked(t, sim.Config{})
		vehicle.Inject(mavlink.Address{System: 200, Component: 1},
			&mav.CommandLong{TargetSystem: 1, TargetComponent: 1, Command: mav.MAV_CMD_COMPONENT_ARM_DISARM, Param1: 1})
		var frames atomic.Int64
		vehicle.Tap(func(mavlink.Frame) { frames.Add(1) })
		want(t, Examine(t.Context(), p), "link", tools.Warning, "is armed")
		if n := frames.Load(); n != 0 {
			t.Errorf("%d frames reached it", n)
		}
	})
}

func TestTheMachineIsExamined(t *testing.T) {
	p := patient(t)
	p.Search.Ports = []string{filepath.Join(t.TempDir(), "unplugged")}
	p.Settings.Model = llm.Config{Model: "anthropic/any"}
	p.Dir = statedir.Dir(t.TempDir())
	if err := os.WriteFile(filepath.Join(string(p.Dir), "tokens.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		found := Examine(t.Context(), p)
		want(t, found, "state folder", tools.Failing, "tokens.json")
		want(t, found, "provider keys", tools.Failing, "ANTHROPIC_API_KEY")
		want(t, found, "serial ports", tools.Fine, "unplugged")
		want(t, found, "search", tools.Warning, "no autopilot's heartbeat")

		p.Dir, p.Getenv = p.Dir+"/tokens.json/below", func(string) string { return "sk-secret" }
		found = Examine(t.Context(), p)
		want(t, found, "state folder", tools.Failing, "cannot be written")
		want(t, found, "provider keys", tools.Fine, "anthropic")
		if slices.ContainsFunc(found, func(f tools.Finding) bool { return strings.Contains(f.Detail+f.Remedy, "sk-secret") }) {
			t.Errorf("a key is shown: %+v", found)
		}
	})
}
