package bench_test

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"mavgate/internal/bench"
	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

const sidestep = `{"id": "sidestep", "checks": [{"check": "end", "east_m": 8, "within_m": 1, "height_m": [2, 4], "heading_deg": [80, 100], "state": "hovering"}],
	"solution": [{"tool": "takeoff", "arguments": {"altitude_m": 3, "arm": true, "confirm": true}},
		{"tool": "goto_offset", "arguments": {"east_m": 8, "north_m": 0, "relative_altitude_m": 3, "yaw_deg": 90}}]}`

// outside aims a matrix at a simulator that the bench knows only by its link.
func outside(t *testing.T, firmware sim.Firmware, list string) (*bench.Matrix, *sim.Sim) {
	ground, air := transport.Pipe("outside")
	s := must(sim.Start(sim.Config{Firmware: firmware}, air))(t)
	t.Cleanup(func() { _ = s.Close() })
	m := matrix(t, must(suite.Load(nil, []string{file(t, `{"version": 1, "suite": "test", "tasks": [`+list+`]}`)}))(t), bench.Scripted())
	m.Settings = must(config.Alone(config.Options{}))(t)
	m.Settings.Vehicles[0].Endpoint = ground
	return m, s
}

func TestAnOutsideSimulatorTellsItsOwnTrack(t *testing.T) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		t.Run(firmware.String(), func(t *testing.T) {
			virtual(t, func(t *testing.T) {
				m, s := outside(t, firmware, sidestep+","+strings.Replace(armed, `"checks"`, `"scene": "default", "checks"`, 1))
				m.Trials = 2
				r := run(t, m)
				if wantPassed(t, r.Trials); len(r.Trials) != 2 || r.Trials[1].Truth != report.FromMessages || r.Trials[0].Firmware != firmware.String() || !strings.Contains(r.Text(), "left out") {
					t.Errorf("got:\n%s", r.Text())
				}
				if end := s.Truth(); end.Armed || end.FromHome > 2 || math.Abs(float64(end.MaxFromHome)-8) > 2 {
					t.Errorf("it was left at %+v", end)
				}
			})
		})
	}
}

func TestALinkThatMayBeAnAircraftIsRefused(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m, s := outside(t, sim.ArduPilot, sidestep)
		s.RefuseCommand(mav.MAV_CMD_REQUEST_MESSAGE, mav.MAV_RESULT_FAILED)
		var commanded atomic.Bool
		s.Tap(func(f mavlink.Frame) {
			c, ok := f.Message().(*mav.CommandLong)
			if ok && c.Command != mav.MAV_CMD_REQUEST_MESSAGE && c.Command != mav.MAV_CMD_SET_MESSAGE_INTERVAL && c.Command != mav.MAV_CMD_GET_HOME_POSITION {
				commanded.Store(true)
			}
		})
		if r, err := m.Run(t.Context()); r != nil || err == nil || !strings.Contains(err.Error(), "--is-simulator") || commanded.Load() {
			t.Fatalf("got %v; commanded: %t", err, commanded.Load())
		}
		m.Vouched = true
		r := run(t, m)
		if wantPassed(t, r.Trials); r.Trials[0].Truth != report.FromTelemetry || !strings.Contains(r.Text(), "TELEMETRY") {
			t.Errorf("got:\n%s", r.Text())
		}
	})
}

func TestTelemetryFillsAGapInTheSimulatorsMessages(t *testing.T) {
	virtual(t, func(t *testing.T) {
		mute := `"solution": [{"tool": "set_stream_rate", "arguments": {"stream": "ground_truth", "rate_hz": 0.1}},`
		m, _ := outside(t, sim.ArduPilot, strings.Replace(sidestep, `"solution": [`, mute, 1))
		r := run(t, m)
		if wantPassed(t, r.Trials); r.Trials[0].Truth != report.FromBoth {
			t.Errorf("the track is said to be the %s", r.Trials[0].Truth)
		}
	})
}

func TestSlackIsForAnOutsideSimulatorAlone(t *testing.T) {
	virtual(t, func(t *testing.T) {
		short := strings.Replace(sidestep, `"checks": [{"check": "end", "east_m": 8`, `"outside_slack": {"level_m": 4}, "checks": [{"check": "end", "east_m": 11`, 1)
		m, _ := outside(t, sim.ArduPilot, short)
		r := run(t, m)
		if wantPassed(t, r.Trials); !strings.Contains(r.Text(), "outside_slack") {
			t.Errorf("got:\n%s", r.Text())
		}
		wantFailure(t, run(t, matrix(t, tasks(t, short), bench.Scripted())).Trials[0], report.Ours, "check", true)
	})
}

func TestARunStopsWhenItsSimulatorHas(t *testing.T) {
	virtual(t, func(t *testing.T) {
		m, s := outside(t, sim.ArduPilot, armed)
		m.Trials, m.OnProgress = 50, func(bench.Progress) { _ = s.Close() }
		if r, err := m.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "Restart the simulator") || len(r.Trials) != 3 {
			t.Errorf("got %v, and %+v", err, r)
		}
	})
}
