package app

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
)

func simSettings(t testing.TB, firmware string) config.Settings {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s, err := config.Load(config.Options{Sim: &firmware}, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// assembled is a stack with a simulator, and a way to call tools in lockstep that must succeed.
func assembled(t testing.TB, firmware string) (*Stack, func(tool, args string) map[string]any) {
	t.Helper()
	return assembledFrom(t, simSettings(t, firmware))
}

func assembledFrom(t testing.TB, settings config.Settings) (*Stack, func(tool, args string) map[string]any) {
	t.Helper()
	k, err := Assemble(settings, t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	var client *harness.Client
	if client, err = k.Connect(t.Context(), mcpserver.Local); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), k.Close() })
	return k, func(tool, args string) (result map[string]any) {
		t.Helper()
		k.Sims[0].SetSpeed(sim.Lockstep)
		defer k.Sims[0].SetSpeed(1)
		reply, err := client.Call(t.Context(), tool, json.RawMessage(args))
		if err != nil || reply.IsError || json.Unmarshal([]byte(reply.Text), &result) != nil {
			t.Fatalf("%s gave %s, %v", tool, reply.Text, err)
		}
		return result
	}
}

func flySquare(t testing.TB, call func(tool, args string) map[string]any, side int) {
	t.Helper()
	call("wait", `{"seconds": 3}`)
	for _, step := range [][2]string{
		{"takeoff", `{"altitude_m": 20, "arm": true, "confirm": true}`},
		{"start_mission", fmt.Sprintf(`{"pattern": {"shape": "square", "length_m": %d}}`, side)},
		{"return_to_launch", `{}`},
	} {
		call(step[0], step[1])
		r := call("wait", `{}`)
		for r["status"] == "running" {
			r = call("wait", `{}`)
		}
		if r["status"] != "done" {
			t.Fatalf("%s ended as %v", step[0], r)
		}
	}
}

func TestAFlightInLockstep(t *testing.T) {
	for _, firmware := range []string{"ardupilot", "px4"} {
		k, call := assembled(t, firmware)
		flySquare(t, call, 60)
		if got := k.Sims[0].Truth(); got.InAir || got.Crashed || got.FromHome > 2 || got.MaxFromHome < 40 {
			t.Errorf("%s: got %+v; want it back from the square", firmware, got)
		}
	}
}

func TestLockstepHurriesOnlyForAWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, call := assembled(t, "px4")
		k.Sims[0].SetSpeed(sim.Lockstep)
		time.Sleep(10 * time.Second)
		if got := k.Sims[0].Truth().Time; got < 9*time.Second || got > 11*time.Second {
			t.Errorf("with nobody waiting, %s were flown in 10 s", got)
		}
		began := time.Now()
		call("wait", `{"seconds": 30}`)
		if flown, took := k.Sims[0].Truth().Time, time.Since(began); flown < 39*time.Second || flown > 42*time.Second || took > time.Second {
			t.Errorf("waiting for 30 s more took %s, and ended at %s", took, flown)
		}
	})
}
