package app

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/mcpserver"
)

func TestASessionOpensTheAPIOfItsOwnRunAlone(t *testing.T) {
	run, _ := newDoor(t)
	next, _ := newDoor(t)
	status := func(route func(http.Handler) http.Handler, secret string) int {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Authorization", "Bearer "+secret)
		route(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		return w.Code
	}
	got := []int{status(run.forOperator, run.session()), status(next.forOperator, run.session()), status(run.forAgents, run.session()), status(next.forOperator, "")}
	if !slices.Equal(got, []int{200, 401, 401, 401}) {
		t.Errorf("its own run, the next, MCP and no token gave %v", got)
	}
}

func tasksOf(k *Stack) *console.Tasks {
	return &console.Tasks{Gate: k.gate, Connect: func(ctx context.Context) (*harness.Client, error) {
		return k.Connect(ctx, mcpserver.Caller{Name: console.Caller})
	}}
}

func ended(tasks *console.Tasks, vehicle string) *console.TaskStatus {
	for tasks.Status(vehicle).Outcome == nil {
		time.Sleep(time.Second)
	}
	return tasks.Status(vehicle)
}

func TestATaskIsPlannedFirstAndFlown(t *testing.T) {
	settings := simSettings(t, "ardupilot")
	synctest.Test(t, func(t *testing.T) {
		k, _ := assembledFrom(t, settings)
		asked := 0
		model := llmtest.NewServer(t, "anthropic", func(llmtest.Seen) llmtest.Reply {
			asked++
			return llmtest.Say(`{"reasoning": "up and down", "steps": [
				{"tool": "takeoff", "arguments": {"altitude_m": 6, "arm": true, "confirm": true}}, {"tool": "land", "arguments": {}}]}`)
		})
		tasks := tasksOf(k)
		tasks.Model = model.Config()
		time.Sleep(10 * time.Second)
		if err := tasks.Start(console.TaskRequest{Pilot: "planner", Task: "hop"}); err != nil {
			t.Fatal(err)
		}
		status := ended(tasks, k.gate.Vehicles()[0])
		truth := k.Sims[0].Truth()
		if status.Outcome.End != harness.Finished || asked != 1 || !slices.Contains(status.Lines, console.TaskLine{Kind: "words", Text: "up and down"}) {
			t.Errorf("after %d model calls it ended %+v, with the lines %+v", asked, status.Outcome, status.Lines)
		}
		if truth.MaxHeight < 5 || truth.Armed {
			t.Errorf("it rose %.1f m, and armed is %t", truth.MaxHeight, truth.Armed)
		}
	})
}

// The API cancels a task only after the stop, by when the task may have failed of it.
func TestATaskThatAStopEndsIsCancelledNotFailed(t *testing.T) {
	settings := simSettings(t, "ardupilot")
	synctest.Test(t, func(t *testing.T) {
		k, _ := assembledFrom(t, settings)
		tasks, vehicle := tasksOf(k), k.gate.Vehicles()[0]
		if err := tasks.Start(console.TaskRequest{Pilot: "example"}); err != nil {
			t.Fatal(err)
		}
		for k.Sims[0].Truth().MaxHeight < 3 && tasks.Status(vehicle).Outcome == nil {
			time.Sleep(time.Second)
		}
		if _, err := k.gate.Stop(t.Context(), "", action.Hold{}); err != nil {
			t.Fatal(err)
		}
		if got := ended(tasks, vehicle).Outcome; got.End != harness.Interrupted {
			t.Errorf("it ended %+v", got)
		}
	})
}

func TestARefusalForBadArgumentsNamesItsVehicle(t *testing.T) {
	simSettings(t, "ardupilot")
	options := config.Options{Sim: new("ardupilot")}
	options.Vehicles = new(2)
	settings, err := config.Load(options, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		k, err := Assemble(settings, t.TempDir(), slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		defer k.Close()
		client, err := k.Connect(t.Context(), mcpserver.Local)
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		for _, args := range []string{`{"vehicle": "drone2", "altitude_m": "high"}`, `{"vehicle": 7}`} {
			if reply, err := client.Call(t.Context(), "takeoff", []byte(args)); err != nil || !reply.IsError {
				t.Fatalf("got %+v, %v", reply, err)
			}
		}
		var named []string
		for e := range audit.From(filepath.Join(k.gate.StateDir(), "audit"), func(audit.Entry) bool { return true }) {
			if e.Kind == "refusal" {
				named = append(named, e.Vehicle)
			}
		}
		if !slices.Equal(named, []string{"drone2", ""}) {
			t.Errorf("the refusals name %q", named)
		}
	})
}
