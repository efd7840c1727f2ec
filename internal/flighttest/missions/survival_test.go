package missions

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

var kills = flag.Int("kills", 12, "how many missions to kill the daemon in, on each firmware")

func TestFortyMinutesThroughAbsenceLinkLossAndAKill(t *testing.T) {
	t.Parallel()
	for firmware, capacity := range map[sim.Firmware]string{sim.ArduPilot: "BATT_CAPACITY", sim.PX4: "BAT1_CAPACITY"} {
		t.Run(firmware.String(), func(t *testing.T) {
			t.Parallel()
			flighttest.On(t, firmware, flighttest.Setup{Sim: sim.Config{Params: map[string]float64{capacity: 9000}}}, func(t *testing.T, f *flighttest.Flight) {
				spots := star(32, 180)
				v, began := watch(f, spots), time.Now()
				started := launch(f, spots, 4.7, "return")
				time.Sleep(4 * time.Minute)
				f.Want(f.Call("get_mission_status", ""), "status", "running")

				time.Sleep(3 * time.Minute)
				f.Cut()
				time.Sleep(4 * time.Minute)
				f.Says(f.Call("get_mission_status", ""), "last that was heard")
				f.Mend()
				time.Sleep(3 * time.Minute)
				f.Says(f.Call("get_mission_status", ""), "while out of contact")

				sent := len(f.Commands())
				f.Kill(3 * time.Minute)
				r := f.Call("get_mission_status", "")
				f.Want(r, "mission_id", started.Get("mission_id"))
				expected := time.Now().Add(time.Duration(r.Number("left.time_s")) * time.Second)

				r = f.Call("get_mission_status", `{"wait_s": 3600}`)
				f.Want(r, "status", "done")
				f.Says(r, "all 32 waypoints flown", "at home")
				v.want(f, upTo(len(spots))...)
				if took := time.Since(began); took < 40*time.Minute || len(r.Text) > 1600 || time.Until(expected).Abs() > 3*time.Minute {
					t.Errorf("it took %s, ended %s before the estimate, and the last result had %d bytes", took, time.Until(expected), len(r.Text))
				}
				if since := f.Commands()[sent:]; slices.ContainsFunc(since, func(c uint16) bool { return c != mav.MAV_CMD_DO_SET_MODE }) {
					t.Errorf("after the kill, mavgate sent %v", since)
				}
			})
		})
	}
}

// The daemon dies at any moment from the call on, up to three times. A client then does only what the status tells it to.
func TestAKillAtAnyMomentLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	seeds := []uint64{129, 177} // these die in the middle of an upload, which leaves PX4 busy
	for seed := range uint64(*kills) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		dice := rand.New(rand.NewPCG(seed, 4))
		setup := flighttest.Setup{Sim: sim.Config{Seed: seed, Faults: transport.Faults{Seed: seed, Delay: 40 * time.Millisecond, Loss: float64(seed%3) / 10}}}
		ending := []string{"hold", "return", "land"}[dice.IntN(3)]
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			flighttest.Both(t, setup, func(t *testing.T, f *flighttest.Flight) { killAtRandom(t, f, dice, ending) })
		})
	}
}

func killAtRandom(t *testing.T, f *flighttest.Flight, dice *rand.Rand, ending string) {
	within := func(limits ...time.Duration) time.Duration {
		return time.Duration(dice.Int64N(int64(limits[dice.IntN(len(limits))])))
	}
	v, answer := watch(f, square), make(chan flighttest.Result, 1)
	f.AwaitReady()
	first := f.Pilot
	go func() {
		answer <- first.Send("start_mission", `{"items": %s, "ending": %q, "arm": true, "confirm": true}`, items(square, `"relative_altitude_m": 15, "speed_m_s": 6`), ending)
	}()
	time.Sleep(time.Millisecond + within(2*time.Second, 5*time.Second, time.Minute, 2*time.Minute))
	for kill := range 1 + dice.IntN(3) {
		if kill > 0 {
			time.Sleep(within(time.Second, 30*time.Second))
		}
		f.Kill(time.Second + within(time.Second, 20*time.Second, 2*time.Minute))
		if kill == 0 {
			<-answer
		}
	}
	sent := len(f.Commands())
	r := outcome(f)
	for _, c := range f.Commands()[sent:] {
		if c != mav.MAV_CMD_DO_SET_MODE && c != mav.MAV_CMD_DO_REPOSITION && c != mav.MAV_CMD_DO_CHANGE_SPEED && c != mav.MAV_CMD_CONDITION_YAW {
			t.Fatalf("mavgate sent %s by itself after a restart", mav.CommandName(c))
		}
	}
	if flown := v.seen(); r.Get("status") != "done" {
		// It may be unable to tell only if it saw nothing between the take-off and the landing.
		if f.Want(r, "current_item", 1.0); len(flown) > 0 {
			f.Says(r, "nothing shows whether it flew")
			return
		}
		f.AwaitReady()
		f.Call("resume_mission", `{"arm": true, "confirm": true}`)
		r = outcome(f)
	} else if v.armings != 1 {
		t.Fatalf("the vehicle was armed %d times", v.armings)
	}
	f.Want(r, "status", "done")
	v.want(f, 1, 2, 3, 4)
	end := map[string]spot{"hold": square[3], "land": square[3]}[ending]
	if f.WantAt(f.Start, end.east, end.north, map[string]geo.Meters{"hold": 15}[ending], 3); f.Where().Armed != (ending == "hold") {
		t.Fatalf("it is done with the ending %s, and armed is %t", ending, f.Where().Armed)
	}
}

func TestAMissionThatEndsUnseenIsDoneOnlyIfItWasFlown(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*flighttest.Flight)
		status    string
	}{
		"left alone": {func(*flighttest.Flight) {}, "done"},
		"brought home by the pilot": {func(f *flighttest.Flight) {
			must(f, f.Sim.PilotMode("RTL"))
		}, "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
				launch(f, square, 6, "return")
				until(f, onSecondLeg)
				f.Cut()
				c.meanwhile(f)
				until(f, disarmed)
				time.Sleep(5 * time.Minute)
				f.Mend()
				wantOutcome(f, c.status)
			})
		})
	}
}

func must(f *flighttest.Flight, err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

func TestARebootEndsTheMissionAndNothingRestartsIt(t *testing.T) {
	for _, unseen := range []bool{false, true} {
		flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
			v := watch(f, square)
			launch(f, square, 3, "return")
			until(f, func(t sim.Truth) bool { return t.East > 30 })
			f.Cut()
			must(f, f.Sim.PilotMode("LAND"))
			until(f, func(t sim.Truth) bool { return !t.Armed })
			f.Sim.Reboot()
			f.Quietly(func() {
				if f.Mend(); unseen {
					f.Kill(time.Second)
				}
				wantOutcome(f, "failed", "rebooted", "resume_mission")
				time.Sleep(time.Minute)
			})
			f.Refused("state.not_armed", "resume_mission", "")
			f.Refused("launch.confirm", "resume_mission", `{"arm": true}`)
			f.Call("resume_mission", `{"arm": true, "confirm": true}`)
			wantOutcome(f, "done")
			v.want(f, 1, 2, 3, 4)
		})
	}
}

func TestAPauseOutlastsARestart(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		v := watch(f, square)
		launch(f, square, 4, "land")
		until(f, onSecondLeg)
		f.Fly("hold", "")
		f.Quietly(func() {
			f.Kill(time.Minute)
			f.Want(wantOutcome(f, "paused", "by hold", "reached waypoint 1"), "current_item", 2.0)
		})
		f.Fly("resume_mission", "")
		v.want(f, 1, 2, 3, 4)
		f.Kill(time.Second)
		wantOutcome(f, "done", "landed")
	})
}

func TestAJournalThatCannotBeUsed(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		launch(f, square, 6, "hold")
		until(f, onSecondLeg)
		dir := filepath.Join(f.StateDir, "missions", "drone")
		f.Fly("hold", "")
		must(f, os.WriteFile(filepath.Join(dir, "current.jsonl"), []byte("{\"version\":99}\n"), 0o600))
		must(f, os.Mkdir(filepath.Join(dir, "draft.jsonl"), 0o700))
		f.Restart()
		f.Says(wantOutcome(f, "none"), "mission.journal", "format version 99")
		f.Quietly(func() {
			f.Refused("mission.unrecorded", "fly_mission", `{"waypoints": [{%s}]}`, flighttest.Point(f.Start, 0, 0, 10))
		})
		f.Fly("return_to_launch", "")
		if data, err := os.ReadFile(filepath.Join(dir, "current.jsonl")); err != nil || len(data) != 15 {
			t.Errorf("the file that could not be read now holds %q, %v", data, err)
		}
	})
}
