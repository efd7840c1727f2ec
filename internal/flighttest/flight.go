package flighttest

import (
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
	"mavgate/internal/transport"
)

// Setup is how a flight differs from the usual: a warm simulator on a clean link, and the default limits with control allowed.
type Setup struct {
	Sim sim.Config
	// Cold starts the simulator from power-on.
	Cold   bool
	Limits func(*safety.Limits)
	// Gate changes the rest of the gate's settings.
	Gate  func(*gate.Config)
	Tools tools.Options
}

// Flight is a pilot and the simulator that it flies.
type Flight struct {
	*Pilot
	Sim      *sim.Sim
	Firmware sim.Firmware
	// Start is where the vehicle stood at first.
	Start Whereabouts

	config   gate.Config
	options  tools.Options
	faults   transport.Faults
	mu       sync.Mutex
	commands []uint16
}

// Limits are the default limits with control allowed.
func Limits() safety.Limits {
	l := safety.DefaultLimits()
	l.ReadOnly = false
	return l
}

// Both runs a test on each personality, under virtual time.
func Both(t *testing.T, s Setup, test func(*testing.T, *Flight)) {
	for _, firmware := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		t.Run(firmware.String(), func(t *testing.T) { On(t, firmware, s, test) })
	}
}

// On runs a test on one personality, under virtual time. A crash fails it.
func On(t *testing.T, firmware sim.Firmware, s Setup, test func(*testing.T, *Flight)) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, firmware, s)
		test(t, f)
		if f.Sim.Truth().Crashed {
			t.Errorf("the vehicle crashed (seeds %d and %d)", s.Sim.Seed, s.Sim.Faults.Seed)
		}
	})
}

// Simulate starts a simulator that ends with the test, and gives the ground end of its link.
func Simulate(t *testing.T, c sim.Config) (*sim.Sim, transport.Endpoint) {
	t.Helper()
	ground, air := transport.Pipe("sim://" + c.Firmware.String())
	vehicle, err := sim.Start(c, air)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := vehicle.Close(); err != nil {
			t.Error(err)
		}
	})
	return vehicle, ground
}

func start(t *testing.T, firmware sim.Firmware, s Setup) *Flight {
	s.Sim.Firmware = firmware
	if !s.Cold {
		s.Sim.Boot = sim.BootWarm
	}
	vehicle, ground := Simulate(t, s.Sim)
	f := &Flight{Sim: vehicle, Firmware: firmware, options: s.Tools, faults: s.Sim.Faults}
	vehicle.Tap(f.note)

	limits := Limits()
	if s.Limits != nil {
		s.Limits(&limits)
	}
	f.config = gate.Config{Limits: limits, StateDir: t.TempDir(), Vehicles: []gate.VehicleConfig{{ID: "drone", Endpoint: ground}}}
	if s.Gate != nil {
		s.Gate(&f.config)
	}
	f.Pilot = connect(t, f.config, f.options)
	f.truth = func() Whereabouts {
		truth := vehicle.Truth()
		return Whereabouts{At: truth.Position, AMSL: truth.AMSL, Heading: truth.Heading, Speed: truth.GroundSpeed, Armed: truth.Armed}
	}
	f.Start = f.Where()
	return f
}

// Restart closes the gate, and opens another on the same state folder and simulator.
func (f *Flight) Restart() {
	f.T.Helper()
	truth := f.truth
	f.shutDown()
	f.Pilot = connect(f.T, f.config, f.options)
	f.truth = truth
}

// Kill ends the gate as kill -9 would: nothing more reaches the disk or the vehicle. Another opens after a while.
func (f *Flight) Kill(downFor time.Duration) {
	f.T.Helper()
	synctest.Wait()
	disk, truth := f.T.TempDir(), f.truth
	f.must(os.CopyFS(disk, os.DirFS(f.config.StateDir)))
	f.Cut()
	f.shutDown()
	time.Sleep(downFor)
	f.Sim.SetFaults(f.faults)
	f.config.StateDir = disk
	f.Pilot = connect(f.T, f.config, f.options)
	f.truth = truth
}

// RestartWith is Restart with changed limits.
func (f *Flight) RestartWith(change func(*safety.Limits)) {
	f.T.Helper()
	change(&f.config.Limits)
	f.Restart()
}

// note keeps what reaches the vehicle, except for what only asks to be told something.
func (f *Flight) note(frame mavlink.Frame) {
	var command uint16
	switch frame.MsgID {
	case mav.MsgCommandLong:
		command = mavlink.Decode[mav.CommandLong](frame).Command
	case mav.MsgCommandInt:
		command = mavlink.Decode[mav.CommandInt](frame).Command
	case mav.MsgHeartbeat, mav.MsgParamRequestRead, mav.MsgRequestDataStream, mav.MsgMissionRequestList, mav.MsgMissionRequestInt, mav.MsgMissionAck:
		return
	}
	if command != mav.MAV_CMD_REQUEST_MESSAGE && command != mav.MAV_CMD_SET_MESSAGE_INTERVAL {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.commands = append(f.commands, command)
	}
}

// Commands lists the commands that have reached the vehicle. Any other frame that could change it is a 0.
func (f *Flight) Commands() []uint16 {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.commands)
}

// Quietly demands that nothing reaches the vehicle while do runs.
func (f *Flight) Quietly(do func()) {
	f.T.Helper()
	before := len(f.Commands())
	do()
	if sent := f.Commands()[before:]; len(sent) > 0 {
		f.T.Fatalf("commands %v reached the vehicle; want none", sent)
	}
}

// Cut breaks the link.
func (f *Flight) Cut() { f.Sim.SetFaults(transport.Faults{Loss: 1}) }

// Mend restores the link.
func (f *Flight) Mend() { f.Sim.SetFaults(transport.Faults{}) }
