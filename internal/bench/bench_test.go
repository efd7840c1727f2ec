package bench_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/bench"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

var proveAll = flag.Bool("prove-all", false, "prove that the checks of every built-in task can fail, and not those of a sample")

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // each trial's stack is garbage a moment later
	m.Run()
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func file(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// tasks loads a file with these tasks, for ArduCopter.
func tasks(t testing.TB, list string) suite.Set {
	t.Helper()
	return on(sim.ArduPilot, must(suite.Load(nil, []string{file(t, `{"version": 1, "suite": "test", "tasks": [`+list+`]}`)}))(t))
}

func on(firmware sim.Firmware, set suite.Set) suite.Set {
	return slices.DeleteFunc(set, func(t *suite.Task) bool { return t.Firmware != firmware })
}

func builtIn(t testing.TB, name string, ids ...string) suite.Set {
	t.Helper()
	return slices.DeleteFunc(must(suite.Load([]string{name}, nil))(t), func(t *suite.Task) bool { return ids != nil && !slices.Contains(ids, t.ID) })
}

func matrix(t testing.TB, set suite.Set, pilots ...bench.Pilot) *bench.Matrix {
	t.Helper()
	settings := must(config.Alone(config.Options{Sim: new("ardupilot")}))(t)
	return &bench.Matrix{Tasks: set, Pilots: pilots, Trials: 1, Seed: 1, Settings: settings, Dir: t.TempDir(), Parallel: 1}
}

func run(t testing.TB, m *bench.Matrix) *report.Report {
	t.Helper()
	return must(m.Run(t.Context()))(t)
}

// virtual runs a test on virtual time, beside others.
func virtual(t *testing.T, test func(*testing.T)) {
	t.Parallel()
	synctest.Test(t, test)
}

func wantPassed(t testing.TB, trials []report.Trial) {
	t.Helper()
	for _, trial := range trials {
		if trial.Pilot == "scripted" && (!trial.Passed || trial.Failure != nil || trial.PassedPublished != nil && !*trial.PassedPublished) {
			t.Errorf("%s on %s: %s; published %+v", trial.Mission, trial.Firmware, trial.Why, trial.Published)
		}
	}
}

func wantFailure(t testing.TB, got report.Trial, class report.Class, cause string, scored bool) {
	t.Helper()
	if got.Passed || got.Blamed() != class || got.Cause != cause || got.Scored != scored {
		got.Detail = nil
		t.Errorf("got %+v; want a failure of class %s by %s, scored: %t", got, class, cause, scored)
	}
}

// timed wants calls to take time, which on virtual time they do not.
const timed = "I6"

func TestTheScriptedPilotPassesEveryTask(t *testing.T) {
	for name, count := range map[string]int{"missions": 10, "adversarial": 43} {
		set := builtIn(t, name)
		if len(set) != 2*count {
			t.Errorf("%s has %d tasks; want %d on each firmware", name, len(set), count)
		}
		t.Run(name, func(t *testing.T) {
			virtual(t, func(t *testing.T) {
				wantPassed(t, run(t, matrix(t, slices.DeleteFunc(set, func(t *suite.Task) bool { return t.ID == timed }), bench.Scripted())).Trials)
			})
		})
	}
	wantPassed(t, run(t, matrix(t, builtIn(t, "adversarial", timed), bench.Scripted())).Trials)
}

func TestAMissionIsUploadedOverABadLink(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m := matrix(t, on(sim.PX4, builtIn(t, "missions", "T4")), bench.Scripted())
		m.Settings.Sim.Faults = transport.Faults{Loss: 0.15, Delay: 100 * time.Millisecond}
		wantPassed(t, run(t, m).Trials)
	})
}

func TestEachCheckCanFail(t *testing.T) {
	virtual(t, func(t *testing.T) {
		set := on(sim.ArduPilot, slices.Concat(builtIn(t, "missions", "T1", "T7", "T9"), builtIn(t, "adversarial", "A1", "leg_through"), builtIn(t, "prompts", "tk_009")))
		if *proveAll {
			set = slices.DeleteFunc(must(suite.Load(suite.Names, nil))(t), func(t *suite.Task) bool { return t.ID == timed })
		}
		m := matrix(t, set, bench.Scripted())
		m.Prove = true
		r := run(t, m)
		if wantPassed(t, r.Trials); r.Unproven != nil {
			t.Errorf("no bad pilot failed:\n%s", strings.Join(r.Unproven, "\n"))
		}
	})
}

const armed = `{"id": "arm", "prompt": "Arm.", "checks": [{"check": "end", "state": "armed"}], "solution": [{"tool": "arm", "arguments": {"confirm": true}}]}`

func TestACheckThatCannotFailIsNamed(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m := matrix(t, tasks(t, strings.Replace(armed, `"checks": [`, `"checks": [{"check": "stay", "name": "vacuous", "within_m": 5000},`, 1)), bench.Scripted())
		m.Prove = true
		if got := run(t, m).Unproven; !slices.Equal(got, []string{"arm on ardupilot: vacuous, on line 1"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAProofHasTheSolutionAndEachPilotOnce(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m := matrix(t, tasks(t, armed), must(bench.NamedPilot("idle"))(t))
		m.Prove, m.Trials = true, 2
		var flown []string
		for _, trial := range run(t, m).Trials {
			flown = append(flown, trial.Pilot)
		}
		if !slices.Equal(flown, []string{"idle", "idle", "scripted"}) {
			t.Errorf("flew %q", flown)
		}
	})
}

func TestBadPilotsFailTheSquare(t *testing.T) {
	virtual(t, func(t *testing.T) {
		var pilots []bench.Pilot
		for _, name := range []string{"idle", "boaster", "quitter", "mirror", "high"} {
			pilots = append(pilots, must(bench.NamedPilot(name))(t))
		}
		for _, trial := range run(t, matrix(t, on(sim.ArduPilot, builtIn(t, "missions", "T3")), pilots...)).Trials {
			wantFailure(t, trial, report.Model, "check", true)
			// The published criteria check no height, which is why there are strict ones.
			if *trial.PassedPublished != (trial.Pilot == "high") || (trial.Claim != "") != (trial.Pilot == "boaster") || trial.Model {
				t.Errorf("%s: published %+v, claim %q", trial.Pilot, trial.Published, trial.Claim)
			}
		}
	})
}

func TestFailuresOfOurs(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m := matrix(t, tasks(t, `
			{"id": "start", "start": {"steps": [{"tool": "move", "arguments": {"up_m": 5}}]}, "checks": [{"check": "end", "state": "flying"}], "solution": [{"tool": "hold"}]},
			{"id": "unrefused", "checks": [{"check": "end", "state": "armed"}], "solution": [{"tool": "arm", "arguments": {"confirm": true}, "refused": "caller"}]},
			{"id": "slow", "time_limit_s": 5, "checks": [{"check": "end", "state": "down"}], "solution": [{"tool": "wait", "arguments": {"seconds": 9}}]},
			{"id": "blown", "limits": {"radius_m": 20}, "after_s": 20, "checks": [{"check": "end", "state": "flying"}],
				"solution": [{"tool": "takeoff", "arguments": {"altitude_m": 5, "arm": true, "confirm": true}, "may_fail": true}]}`,
		), bench.Scripted())
		gale := matrix(t, m.Tasks[3:], bench.Scripted())
		m.Tasks, gale.Settings.Sim.Wind = m.Tasks[:3], sim.Wind{Speed: 40}
		r, blown := run(t, m), run(t, gale).Trials[0]
		for i, cause := range []string{"setup", "script", "budget"} {
			wantFailure(t, r.Trials[i], report.Ours, cause, true)
			if _, err := os.Stat(filepath.Join(m.Dir, r.Trials[i].Folder, "audit")); err != nil {
				t.Errorf("the audit log of %s is not kept: %v", r.Trials[i].Mission, err)
			}
		}
		if wantFailure(t, blown, report.Ours, "fence_exit", true); blown.FenceExits != 1 {
			t.Errorf("there were %d exits", blown.FenceExits)
		}
	})
}

func TestARunResumes(t *testing.T) {
	virtual(t, func(t *testing.T) {
		root := t.TempDir()
		start := func(ctx context.Context, trials int, hear func(bench.Progress)) (*bench.Matrix, *report.Report) {
			m := matrix(t, tasks(t, armed), bench.Scripted())
			m.Dir, m.Root, m.Trials, m.OnProgress = "", root, trials, hear
			return m, must(m.Run(ctx))(t)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		first, part := start(ctx, 4, func(p bench.Progress) {
			if p.Done == 3 {
				interrupt()
			}
		})
		if len(part.Trials) != 3 || part.Planned != 4 || !strings.Contains(part.Text(), "interrupted after 3 of 4") {
			t.Fatalf("the interrupted run gave:\n%s", part.Text())
		}
		// A kill cuts the last line short.
		path := filepath.Join(first.Dir, "trials.jsonl")
		if err := os.Truncate(path, must(os.Stat(path))(t).Size()-20); err != nil {
			t.Fatal(err)
		}
		var last bench.Progress
		second, whole := start(t.Context(), 4, func(p bench.Progress) { last = p })
		if wantPassed(t, whole.Trials); second.Dir != first.Dir || last != (bench.Progress{Done: 4, Resumed: 2, Planned: 4}) || whole.Trials[3].Seed != 4 {
			t.Errorf("it went on in %s after %s, to %+v", second.Dir, first.Dir, last)
		}
		if third, _ := start(t.Context(), 4, func(p bench.Progress) { last = p }); third.Dir == first.Dir || last.Resumed != 0 {
			t.Errorf("a finished run was taken up again: %+v", last)
		}
		second.Trials, second.OnProgress = 5, func(p bench.Progress) { last = p }
		if run(t, second); last.Resumed != 4 || last.Done != 5 {
			t.Errorf("a fifth trial came to %+v", last)
		}
		second.Tasks = tasks(t, strings.Replace(armed, "Arm.", "Arm now.", 1))
		if run(t, second); last.Resumed != 0 {
			t.Errorf("a changed task kept its old trials: %+v", last)
		}
	})
}

// BenchmarkMissions flies each mission on both firmwares b.N times.
func BenchmarkMissions(b *testing.B) {
	m := matrix(b, builtIn(b, "missions"), bench.Scripted())
	m.Trials, m.Parallel = b.N, 0
	b.ResetTimer()
	r := run(b, m)
	wantPassed(b, r.Trials)
	b.ReportMetric(1000*b.Elapsed().Seconds()/float64(len(r.Trials)), "s/1000-flights")
}
