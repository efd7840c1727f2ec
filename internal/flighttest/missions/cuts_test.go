package missions

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

var cuts = flag.Uint64("cuts", 12, "how many missions meet a cut of the link")

var corner = []spot{{0, 30}, {30, 30}, {30, 0}}

func startCorner(f *flighttest.Flight, ending string) flighttest.Result {
	return f.Try("start_mission", `{"items": %s, "ending": %q, "arm": true, "confirm": true}`, items(corner, `"relative_altitude_m": 10`), ending)
}

// The link is cut a little later each time, until that comes just before the start reaches the vehicle.
func TestAStartLostOnTheLinkIsNoPilot(t *testing.T) {
	const delay = 100 * time.Millisecond
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.Launch(10)
		v := watch(f, corner)
		for after := delay / 2; outcome(f).Get("status") == "none"; after += delay {
			f.Sim.SetFaults(transport.Faults{Delay: delay})
			cut := time.AfterFunc(after, f.Cut)
			if r := startCorner(f, "hold"); cut.Stop() {
				t.Fatalf("the cut came too late: %v", r)
			}
			f.Mend()
			time.Sleep(10 * time.Second)
		}
		wantOutcome(f, "failed", "nothing shows that the start")
		f.Call("resume_mission", "")
		wantOutcome(f, "done")
		v.want(f, 1, 2, 3)
	})
}

func TestNoCutOfALossyLinkIsTakenForAPilotOrLosesAWaypoint(t *testing.T) {
	for seed := range *cuts {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 0))
			span := func(most time.Duration) time.Duration {
				return time.Duration(dice.Float64() * dice.Float64() * float64(most))
			}
			lossy := transport.Faults{Loss: 0.1 + 0.3*dice.Float64(), Delay: span(300 * time.Millisecond), Seed: seed}
			flighttest.On(t, []sim.Firmware{sim.PX4, sim.ArduPilot}[seed%2], flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
				if f.AwaitReady(); dice.IntN(2) == 0 {
					f.Launch(10)
				}
				v, from, mended := watch(f, corner), span(45*time.Second), make(chan struct{})
				f.Sim.SetFaults(lossy)
				time.AfterFunc(from, f.Cut)
				time.AfterFunc(from+span(90*time.Second)+time.Millisecond, func() { f.Sim.SetFaults(lossy); close(mended) })
				started := startCorner(f, []string{"hold", "land", "return"}[dice.IntN(3)])
				<-mended
				ended := outcome(f)
				f.Mend()
				time.Sleep(10 * time.Second)
				if said := fmt.Sprint(started, ended, f.Call("get_telemetry", "")); strings.Contains(said, "owner.pilot") {
					t.Fatalf("no pilot was there: %s", said)
				}
				if ended.Get("status") == "failed" && f.Sim.Truth().Armed {
					f.Call("resume_mission", "")
					ended = wantOutcome(f, "done")
				}
				if ended.Get("status") == "done" && !slices.Equal(v.seen(), upTo(len(corner))) {
					t.Errorf("it is done, and the vehicle visited %v", v.seen())
				}
			})
		})
	}
}
