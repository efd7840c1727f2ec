package sim_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// connect starts a simulator on a pipe, and returns it with the ground's end.
func connect(t *testing.T, c sim.Config) (*sim.Sim, *transport.Link) {
	t.Helper()
	groundEnd, airEnd := transport.Pipe("test")
	link, err := transport.Open(groundEnd, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { link.Close() })
	s, err := sim.Start(c, airEnd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s, link
}

// exchange reports whether a command was accepted within a millisecond.
func exchange(t *testing.T, link *transport.Link, m *mav.CommandLong) bool {
	t.Helper()
	for len(link.Frames()) > 0 {
		<-link.Frames()
	}
	if err := link.Send(station, m); err != nil {
		t.Fatal(err)
	}
	for deadline := time.After(time.Millisecond); ; {
		select {
		case f := <-link.Frames():
			if ack := mavlink.Decode[mav.CommandAck](f); f.MsgID == mav.MsgCommandAck && ack.Command == m.Command {
				return ack.Result == accepted
			}
		case <-deadline:
			return false
		}
	}
}

func TestSimKeepsPaceAndAnswersAtOnce(t *testing.T) {
	for _, speed := range []float64{0.1, 1, 7, sim.MaxSpeed} {
		synctest.Test(t, func(t *testing.T) {
			s, link := connect(t, sim.Config{Speed: speed})
			sleep := func(simulated float64) { time.Sleep(time.Duration(simulated / speed * float64(time.Second))) }
			sleep(6)
			for _, m := range []*mav.CommandLong{setMode(4), armCommand(), long(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, 10)} {
				if !exchange(t, link, m) {
					t.Fatalf("at speed %g, command %d was not accepted at once", speed, m.Command)
				}
			}
			sleep(24)
			near(t, "simulated seconds", s.Truth().Time.Seconds(), 30, 0.03+speed/1000)
			near(t, "height", s.Truth().Height, 10, 0.3)
		})
	}
}

func TestWatchAndTapSeeEverythingAndMayUseTheControls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, link := connect(t, sim.Config{Firmware: sim.PX4, Boot: sim.BootWarm})
		var steps, frames atomic.Int64
		s.Watch(func(sim.Truth) {
			steps.Add(1)
			s.SetBattery(80)
		})
		s.Tap(func(mavlink.Frame) {
			frames.Add(1)
			s.SetGPS(true)
		})
		equal(t, "armed at the start", exchange(t, link, armCommand()), true)
		s.SetFaults(transport.Faults{Loss: 1})
		equal(t, "answered on a cut link", exchange(t, link, armCommand()), false)
		time.Sleep(2 * time.Second)
		synctest.Wait()
		equal(t, "frames", frames.Load(), 1)
		equal(t, "steps", steps.Load(), 100)
		equal(t, "charge", s.Truth().BatteryPercent, 80)
	})
}

func TestStartRefusesARecording(t *testing.T) {
	e, err := transport.Parse("tlog://" + sharedtest.Path(t, "recordings/px4-d-params.tlog"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := sim.Start(sim.Config{}, e); err == nil || !strings.Contains(err.Error(), "is a recording") {
		t.Errorf("got %v, want an error about the recording", err)
	}
}
