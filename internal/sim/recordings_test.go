package sim_test

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
)

// How far the simulator may be from a recording. The replay is blind, so a command that stops a leg at 10 m/s
// turns 0.3 s of difference into 3 m. PX4's own simulated sensors make its flights vary more.
var (
	answerSlack   = 500 * time.Millisecond
	stateSlack    = map[sim.Firmware]time.Duration{sim.ArduPilot: 3 * time.Second, sim.PX4: 8 * time.Second}
	pathTolerance = map[sim.Firmware]tolerance{
		sim.ArduPilot: {flat: 4, vertical: 1, slack: 2 * time.Second},
		sim.PX4:       {flat: 4, vertical: 2, slack: 4 * time.Second},
	}
)

// setUp is the vehicle of a recording, and what happened to it from outside before each step.
func setUp(name string) (c sim.Config, world func(*sim.Core)) {
	c.Boot, world = sim.BootRecorded, func(*sim.Core) {}
	c.Without = append(c.Without, sim.PayloadDevices...)
	if strings.HasPrefix(name, "px4") {
		c.Firmware = sim.PX4
	}
	switch name {
	case "arducopter-a-loiter-norc":
		c.Transmitter = sim.TransmitterOff
	case "px4-f-battery":
		// PX4's own simulated pack was set to drain in 100 s. It never stops the motors, and refills on disarming.
		percent := 100.0
		world = func(core *sim.Core) {
			if percent = max(percent-sim.Step.Seconds(), 1); !core.Truth().Armed {
				percent = 100
			}
			core.SetBattery(percent)
		}
	}
	return c, world
}

// known is a way in which the simulator differs from a recording.
type known struct {
	reason      string
	differences []string
}

func readRecording(t *testing.T, path string) []stamped {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var frames []stamped
	var boot time.Time
	for reader := mavlink.NewTlogReader(file); ; {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return frames
		} else if err != nil {
			t.Fatal(err)
		}
		if boot.IsZero() {
			boot = record.Time
		}
		frames = append(frames, stamped{record.Time.Sub(boot), record.Frame.Clone()})
	}
}

// replay gives a simulator the ground station's half of a recording, and returns the new conversation.
func replay(t *testing.T, name string, recorded []stamped) (*sim.Core, []stamped) {
	t.Helper()
	c, world := setUp(name)
	var frames []stamped
	var core *sim.Core
	core, err := sim.NewCore(c, func(from mavlink.Address, m mav.Message) {
		frames = append(frames, stamped{core.Time(), mavlink.NewFrame(from, m)})
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range recorded {
		for core.Time() < f.at {
			world(core)
			core.Step()
		}
		if !f.fromVehicle() {
			frames = append(frames, f)
			core.Receive(f.Frame)
		}
	}
	// What a recording shows in its last moment may come a moment later here.
	for range time.Second / sim.Step {
		core.Step()
	}
	return core, frames
}

// compare returns the differences from a recording, and how many answers and changes of state it has.
func compare(t *testing.T, name string, recorded []stamped) (found []string, answers, states int) {
	t.Helper()
	c, _ := setUp(name)
	core, simulated := replay(t, name, recorded)
	realParams := listedParams(recorded)
	modelled := func(param string) bool {
		_, ours := core.Param(strings.ToUpper(param))
		_, theirs := realParams[param]
		return ours || !theirs // a name that neither knows must get no answer
	}
	want, got := transcribe(recorded, modelled), transcribe(simulated, modelled)
	end := recorded[len(recorded)-1].at
	for _, protocol := range []string{"ack", "mission", "param"} {
		answers += len(want.answers[protocol])
		found = append(found, differences(protocol, want.answers[protocol], got.answers[protocol], answerSlack, end)...)
	}
	for _, kind := range []string{"mode", "armed", "status", "landed", "progress", "reached"} {
		states += len(want.states[kind])
		found = append(found, differences(kind, want.states[kind], got.states[kind], stateSlack[c.Firmware], end)...)
	}
	found = append(found, pathDifferences(want.path, got.path, pathTolerance[c.Firmware])...)
	return found, answers, states
}

func TestAnswersAsTheRecordedFirmwareDid(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(sharedtest.Path(t, "recordings"), "*.tlog"))
	if err != nil {
		t.Fatal(err)
	}
	unused := maps.Clone(knownDifferences)
	var allAnswers, allStates int
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".tlog")
		if strings.HasSuffix(name, "g-files") {
			continue // FTP and logs are not modelled
		}
		delete(unused, name)
		t.Run(name, func(t *testing.T) {
			found, answers, states := compare(t, name, readRecording(t, path))
			allAnswers, allStates = allAnswers+answers, allStates+states
			for _, k := range knownDifferences[name] {
				for _, listed := range k.differences {
					if i := slices.IndexFunc(found, func(d string) bool { return untimed(d) == listed }); i >= 0 {
						found = slices.Delete(found, i, i+1)
					} else {
						t.Errorf("listed, but no longer differs: %s (%s)", listed, k.reason)
					}
				}
			}
			for _, d := range found {
				t.Errorf("not listed: %s", d)
			}
		})
	}
	t.Logf("compared %d answers and %d changes of state", allAnswers, allStates)
	if len(unused) > 0 {
		t.Errorf("differences are listed for recordings that are absent: %v", slices.Sorted(maps.Keys(unused)))
	}
}

// listedParams is the first value that a conversation shows of each parameter.
func listedParams(frames []stamped) map[string]string {
	params := map[string]string{}
	for _, f := range slices.Backward(frames) {
		if f.MsgID == mav.MsgParamValue {
			m := mavlink.Decode[mav.ParamValue](f.Frame)
			params[mavlink.Text(m.ParamId[:])] = describeParam(m)
		}
	}
	return params
}

func TestParametersHaveTheRecordedTypesAndDefaults(t *testing.T) {
	for _, name := range []string{"arducopter-d-params", "px4-d-params"} {
		recorded := readRecording(t, sharedtest.Path(t, "recordings/"+name+".tlog"))
		_, simulated := replay(t, name, recorded)
		want, got := listedParams(recorded), listedParams(simulated)
		delete(got, "_HASH_CHECK")
		if len(got) < 40 {
			t.Errorf("%s listed only %d parameters", name, len(got))
		}
		for param, value := range got {
			if value != want[param] {
				t.Errorf("%s %s is %s; recorded as %q", name, param, value, want[param])
			}
		}
	}
}
