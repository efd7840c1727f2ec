package flighttest_test

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/flighttest"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mcpserver"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

const longStream = `{"east_m_s": 2, "duration_s": 60}`

// setpointLog keeps the time of each frame that steers, as opposed to one that only asks the vehicle to stand still.
type setpointLog struct {
	mu     sync.Mutex
	latest time.Time
}

func logSetpoints(f *flighttest.Flight) (latest func() time.Time) {
	var l setpointLog
	f.Sim.Tap(func(frame mavlink.Frame) {
		if frame.MsgID == mav.MsgSetPositionTargetLocalNed && mavlink.Decode[mav.SetPositionTargetLocalNed](frame).Vy != 0 {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.latest = time.Now()
		}
	})
	return func() time.Time {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.latest
	}
}

func TestWhoeverTakesOverEndsAStreamAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		take  func(*flighttest.Flight)
		late  time.Duration
		alert string
	}{
		"land": {take: func(f *flighttest.Flight) { f.Call("land", "") }},
		"a goto": {take: func(f *flighttest.Flight) {
			f.Fly("goto_offset", `{"east_m": 0, "north_m": 5, "relative_altitude_m": 5}`)
			f.WantAt(f.Start, 0, 5, 5, 1)
		}},
		"the operator": {alert: "owner.operator", take: func(f *flighttest.Flight) {
			if reports, err := f.Gate.Stop(f.T.Context(), "", action.Hold{}); err != nil || reports[0].Failed {
				f.T.Fatal(reports, err)
			}
		}},
		"the monitor": {alert: "battery.low", late: 3 * time.Second, take: func(f *flighttest.Flight) { f.Sim.SetBattery(15) }},
		"the pilot": {alert: "owner.pilot", late: 1200 * time.Millisecond, take: func(f *flighttest.Flight) {
			if err := f.Sim.PilotMode(map[sim.Firmware]string{sim.ArduPilot: "LOITER", sim.PX4: "POSCTL"}[f.Firmware]); err != nil {
				f.T.Fatal(err)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
				latest := logSetpoints(f)
				f.Launch(5)
				f.Call("stream_velocity", longStream)
				f.Pass(3)
				taken := time.Now()
				c.take(f)
				time.Sleep(6 * time.Second)
				f.Want(f.Call("get_stream_status", ""), "active", false)
				if after := latest().Sub(taken); after > c.late+100*time.Millisecond || after < -time.Second {
					t.Errorf("the last setpoint came %s after the takeover", after)
				}
				if want := c.alert; want != "" && !slices.Contains(f.Alerts, want) || slices.Contains(f.Alerts, "owner.failsafe") || want != "owner.pilot" && slices.Contains(f.Alerts, "owner.pilot") {
					t.Errorf("the alerts are %v; want %q", f.Alerts, want)
				}
			})
		})
	}
}

func TestAStreamRunsItsCourseInWindOnALossyLink(t *testing.T) {
	link := transport.Faults{Loss: 0.3, Reorder: 0.1, Delay: 150 * time.Millisecond, Seed: 3}
	flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Faults: link, Wind: sim.Wind{Speed: 6, Gust: 2}}}, func(_ *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		f.Launch(5)
		f.Fly("stream_velocity", `{"east_m_s": 3, "duration_s": 10}`)
		f.WantAt(f.Start, 30, 0, 5, 4)
		f.Want(f.Call("get_flight_mode", ""), "control", "agent")
	})
}

func TestTheLongestStreamStaysInsideIfTheLinkDiesAtItsEnd(t *testing.T) {
	const radius = 30
	flighttest.Both(t, flighttest.Setup{Limits: func(l *safety.Limits) { l.Radius = radius }}, func(t *testing.T, f *flighttest.Flight) {
		if f.Firmware == sim.PX4 {
			f.Permitted("set_parameter", `{"name": "COM_OBL_RC_ACT", "value": 5}`)
		}
		f.Launch(5)
		seconds := 16.0
		for seconds > 1 && f.Send("stream_velocity", `{"east_m_s": 2, "duration_s": %g}`, seconds).IsError {
			seconds -= 0.25
		}
		f.Pass(seconds - 0.4)
		f.Cut()
		time.Sleep(12 * time.Second)
		f.Mend()
		time.Sleep(10 * time.Second)
		if got := f.Sim.Truth(); got.MaxFromHome > radius-2 || got.MaxFromHome < radius-12 || got.GroundSpeed > 1 {
			t.Errorf("it got %.1f m out, and is now at %.1f m/s", got.MaxFromHome, got.GroundSpeed)
		}
		if r := f.Call("wait", ""); r.Get("status") == "running" {
			t.Errorf("wait gave %s", r.Text)
		}
	})
}

func TestShuttingDownInAStreamLeavesTheVehicleHolding(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.Launch(5)
		f.Call("stream_velocity", longStream)
		f.Pass(3)
		f.Restart()
		time.Sleep(10 * time.Second)
		if got := f.Sim.Truth(); got.Mode != "BRAKE" && got.Mode != "HOLD" || got.East > 10 {
			t.Errorf("the vehicle is in %s, %.1f m east", got.Mode, got.East)
		}
	})
}

func TestAStreamsRecordIsOpenUntilItsLastFrame(t *testing.T) {
	flighttest.On(t, sim.PX4, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		latest := logSetpoints(f)
		f.Launch(5)
		f.Fly("stream_velocity", `{"east_m_s": 2, "duration_s": 5}`)
		var times []time.Time
		for e, err := range audit.Entries(filepath.Join(f.StateDir, "audit")) {
			if err != nil {
				t.Fatal(err)
			}
			if e.Action == "stream_velocity" && e.Caller == "mavgate" {
				times = append(times, e.Time)
			}
		}
		if len(times) != 2 || times[1].Before(latest()) || latest().Sub(times[0]) < 4*time.Second {
			t.Errorf("the record spans %v, and the last frame came at %v", times, latest())
		}
	})
}

// ArduCopter's own fence stops a velocity in silence.
func TestAStreamThatIsNotObeyedFails(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{Sim: sim.Config{Params: map[string]float64{"FENCE_ENABLE": 1, "FENCE_RADIUS": 30}}}, func(_ *testing.T, f *flighttest.Flight) {
		f.Launch(5)
		f.Fly("goto_offset", `{"east_m": 27.5, "north_m": 0, "relative_altitude_m": 5}`)
		f.Call("stream_velocity", `{"east_m_s": 3, "duration_s": 6}`)
		f.Says(f.Wait("failed"), "did not follow")
	})
}

func TestAPilotWhoIsReadyGetsTheAircraft(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Transmitter: sim.TransmitterCentred}}, func(_ *testing.T, f *flighttest.Flight) {
		f.Launch(5)
		f.Call("stream_velocity", longStream)
		f.Permitted("hand_to_pilot", `{"mode": "POSCTL"}`)
		f.Refused("owner.pilot", "hold", "")
		f.Wait("interrupted")
	})
}

func TestOnlyItsHolderFeedsPositionsAndOnlyWhileItIsOpen(t *testing.T) {
	const pose = `{"east_m": %g, "north_m": 0, "up_m": 0, "roll_deg": 0, "pitch_deg": 0, "yaw_deg": 0}`
	flighttest.On(t, sim.PX4, flighttest.Setup{Sim: sim.Config{Indoor: true, Params: map[string]float64{"EKF2_EV_CTRL": 1}}}, func(t *testing.T, f *flighttest.Flight) {
		refused := func(p *flighttest.Pilot, rule string, east float64) {
			t.Helper()
			f.Quietly(func() { p.Refused(rule, "feed_position", pose, east) })
		}
		f.Pass(1)
		refused(f.Pilot, "feed.closed", 0)
		f.Refused("tool.unsupported", "open_position_feed", `{"format": "mocap", "duration_s": 5}`)
		f.Permitted("open_position_feed", `{"duration_s": 5}`)
		f.Call("feed_position", pose, 0.0)
		refused(f.As(mcpserver.Caller{Name: "other"}), "feed.closed", 0)
		refused(f.Pilot, "feed.jump", 8)
		refused(f.Pilot, "arguments.invalid", 1e5)
		f.Pass(6)
		refused(f.Pilot, "feed.closed", 0)

		f.Permitted("open_position_feed", `{"duration_s": 60}`)
		if _, err := f.Gate.Stop(t.Context(), "", action.Hold{}); err != nil {
			t.Fatal(err)
		}
		refused(f.Pilot, "feed.closed", 0)
	})
}
