package vehicle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/sharedtest"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

// replay shows look the state every 50 ms of a log, with the seconds since its first heartbeat. It returns the state after the end.
func replay(t *testing.T, file string, look func(at float64, s *state.Snapshot)) (last state.Snapshot) {
	e, err := transport.Parse("tlog://" + sharedtest.Path(t, file+".tlog"))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		link, begun := open(t, e, transport.Options{}), time.Now()
		v := start(t, vehicle.Config{Link: link})
		for !link.Stats().Ended {
			time.Sleep(50 * time.Millisecond)
			synctest.Wait()
			look(time.Since(begun).Seconds(), new(v.Snapshot()))
		}
		time.Sleep(state.StaleAfter + time.Second)
		last = v.Snapshot()
	})
	return last
}

func TestRealVehicles(t *testing.T) {
	for _, c := range []struct {
		file, identity, modes string
		armings, reboots      int
	}{
		{"recordings/arducopter-a-boot", "{1 1 ardupilot 4.7.0-dev quadcopter true}", "STABILIZE GUIDED", 1, 0},
		{"recordings/px4-a-boot", "{1 1 px4 1.17.0 quadcopter true}", "AUTO.LOITER", 2, 0},
		{"recordings/px4-b-mission", "{1 1 px4  quadcopter true}",
			"AUTO.LOITER AUTO.MISSION AUTO.LOITER AUTO.MISSION AUTO.RTL AUTO.LOITER AUTO.MISSION AUTO.LOITER AUTO.LAND AUTO.LOITER", 2, 0},
		// A radio speaks as system 51.
		{"samples/logs/arducopter-2013-v1", "{1 1 ardupilot  quadcopter true}", "STABILIZE LOITER STABILIZE AUTO LOITER STABILIZE", 1, 0},
		// Its clock goes back twice, where older records follow the flight.
		{"samples/logs/arducopter-2021-v2", "{10 1 ardupilot  quadcopter true}",
			"STABILIZE ALT_HOLD STABILIZE ALT_HOLD STABILIZE ALT_HOLD LOITER AUTO LOITER RTL ALT_HOLD STABILIZE", 1, 2},
		// Two ground stations are heard first.
		{"samples/logs/arduplane-mixed", "{2 1 ardupilot  plane false}", "FBWA MANUAL AUTO", 1, 0},
		// A camera and an "armed" companion are heard first, under the vehicle's system id.
		{"samples/logs/ardusub-qgc", "{1 1 ardupilot  submarine false}", "MANUAL", 1, 0},
		{"samples/logs/px4-2015-v1", "{1 241 px4  quadcopter true}", "MANUAL", 0, 0},
		{"samples/logs/px4-quad-v2", "{1 1 px4  quadcopter true}", "AUTO.LOITER OFFBOARD POSCTL OFFBOARD POSCTL OFFBOARD POSCTL OFFBOARD", 1, 1},
	} {
		t.Run(c.file, func(t *testing.T) {
			var modes []string
			last := replay(t, c.file, func(_ float64, s *state.Snapshot) {
				if m, ok := s.Mode(); ok {
					modes = slices.Compact(append(modes, m.Name))
				}
				if len(s.Link.Others) > 0 {
					t.Errorf("systems %v were taken for vehicles", s.Link.Others)
				}
			})
			if got := strings.Join(modes, " "); fmt.Sprint(last.Identity) != c.identity || got != c.modes || last.Arming.Count != c.armings || last.Boots != c.reboots {
				t.Errorf("got %+v in %q, with %d armings and %d reboots", last.Identity, got, last.Arming.Count, last.Boots)
			}
			_, located := last.Fix()
			if _, known := last.Armed(); known || located || last.Connected() || !strings.Contains(last.Link.Problem, "has ended") {
				t.Errorf("after the end, old values pass for true: %+v", last)
			}
		})
	}
}

func facts(s *state.Snapshot) string {
	_, fix := s.Fix()
	_, pose := s.Pose()
	return fmt.Sprintf("%s fix=%t pose=%t home=%t armable=%t flying=%t owner=%s timedOut=%t",
		s.Heartbeat.Value.Mode.Name, fix, pose, s.Home.Known(), s.Health.Value.Armable, s.Flying(), s.Owner.By, s.Arming.TimedOut)
}

func TestMomentsOfRealFlights(t *testing.T) {
	for file, moments := range map[string]map[float64]string{
		"arducopter-a-boot": {6: "fix=false pose=false home=false armable=false", 25: "fix=true pose=false home=true armable=false",
			60: "pose=true home=true armable=true flying=false", 75: "timedOut=false", 80: "timedOut=true"},
		"arducopter-a-guided":     {46: "flying=false", 48: "flying=true", 238: "flying=true", 241: "flying=false owner= timedOut=false"},
		"arducopter-a-loiter-low": {58: "owner= ", 59: "LOITER fix=true pose=true home=true armable=true flying=true owner=pilot", 81: "owner= "},
		"arducopter-f-battery":    {82: "owner= ", 84: "owner=failsafe", 86: "owner=failsafe", 127: "owner= "},
		"px4-a-boot":              {0.5: "pose=false home=false armable=false", 11: "pose=true home=true armable=true", 14: "timedOut=false", 34: "timedOut=true"},
	} {
		t.Run(file, func(t *testing.T) {
			replay(t, "recordings/"+file, func(at float64, s *state.Snapshot) {
				if want, ok := moments[at]; ok && !strings.Contains(facts(s), want) {
					t.Errorf("at %g s: got %s; want %s", at, facts(s), want)
				}
				delete(moments, at)
			})
			if len(moments) > 0 {
				t.Errorf("the recording ended before %v", moments)
			}
		})
	}
}

func TestRealTexts(t *testing.T) {
	for file, want := range map[string]string{
		"recordings/arducopter-a-boot": "Requested rate for message ID 30 too fast. Increase SCHED_LOOP_RATE",
		"recordings/px4-e-refusals":    "Disarming denied: not landed",
		"samples/logs/px4-quad-v2":     "Preflight Fail: vertical velocity unstable",
	} {
		t.Run(file, func(t *testing.T) {
			var heard []string
			replay(t, file, func(_ float64, s *state.Snapshot) {
				for _, x := range s.Texts {
					if !slices.Contains(heard, x.Words) {
						heard = append(heard, x.Words)
					}
				}
			})
			if !slices.Contains(heard, want) {
				t.Errorf("heard %q; want %q", heard, want)
			}
		})
	}
}

func TestRealSettings(t *testing.T) {
	for file, want := range map[string]string{
		"arducopter-d-params": "{10 WPNAV_SPEED} {10s DISARM_DELAY} {false FS_GCS_ENABLE} {255 MAV_GCS_SYSID}",
		"px4-d-params":        "{5 MPC_XY_CRUISE} {10s COM_DISARM_PRFLT} {false NAV_DLL_ACT} {0 }",
	} {
		t.Run(file, func(t *testing.T) {
			var got string
			replay(t, "recordings/"+file, func(_ float64, s *state.Snapshot) {
				// The recording goes on to write some of them.
				if x := s.Settings; got != want {
					got = fmt.Sprint(x.Cruise, x.IdleDisarm, x.LinkFailsafe, x.LinkFailsafeSystem)
				}
			})
			if got != want {
				t.Errorf("got %s; want %s", got, want)
			}
		})
	}
}
