package fleets

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

var (
	fleets    = flag.Int("fleets", 1, "how many fleets the random agents fly")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first")
	flightFor = flag.Duration("flight", 80*time.Second, "how long each flies before all are called home")
)

const fleetSize = 20

// crowd is 20 pads 30 m apart, in a wind, and for some seeds on bad links.
func crowd(seed uint64) layout {
	var l layout
	for i := range fleetSize {
		l.pads = append(l.pads, pad{geo.Meters(i%5) * 30, geo.Meters(i/5) * 30})
	}
	l.sim = func(i int, c *sim.Config) {
		c.Seed, c.Wind = seed*fleetSize+uint64(i), sim.Wind{Speed: geo.Speed(seed % 3 * 3), From: geo.Degrees(seed * 70 % 360), Gust: geo.Speed(seed % 3)}
		if seed%2 == 0 {
			c.Faults = transport.Faults{Seed: c.Seed, Loss: 0.1, Delay: 80 * time.Millisecond, Jitter: 40 * time.Millisecond}
		}
	}
	return l
}

// tally counts what became of the commands that need room.
type tally struct {
	mu                    sync.Mutex
	taken, kept, refused  int
	takenByTool, byReason map[string]int
}

func (t *tally) add(tool string, r flighttest.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch rule, _ := r.Get("rule").(string); {
	case !r.IsError:
		if t.takenByTool[tool]++; tool != "hold" && tool != "land" && tool != "return_to_launch" && tool != "set_yaw" && tool != "set_speed" {
			t.taken++
		}
	case rule == "airspace.conflict":
		t.kept++
	default:
		t.refused++
		t.byReason[rule]++
	}
}

// commander gives one vehicle random orders, often before the last has ended. One target in five is another aircraft.
type commander struct {
	*rig
	*rand.Rand
	own   *flighttest.Pilot
	index int
}

func (c commander) between(low, high float64) float64 { return low + c.Float64()*(high-low) }

func (c commander) near(reach float64) geo.LatLon {
	return c.sims[c.index].Truth().Position.Along(geo.Degrees(c.between(0, 360)), geo.Meters(c.between(0, reach)), 0)
}

func (c commander) point(reach float64) string {
	own := c.sims[c.index].Truth()
	to, height := c.near(reach), min(max(float64(own.Height)+c.between(-8, 8), 3), 48)
	if other := c.sims[c.IntN(fleetSize)].Truth(); c.IntN(5) == 0 {
		to, height = other.Position, min(max(float64(other.AMSL.Over(own.AMSL)+own.Height), 3), 48)
	}
	return flighttest.Point(flighttest.Whereabouts{At: to}, 0, 0, height)
}

func (c commander) order() (tool, args string) {
	if own := c.sims[c.index].Truth(); !own.InAir && c.IntN(4) > 0 {
		return "takeoff", fmt.Sprintf(`"altitude_m": %.0f, "arm": true, "confirm": true`, c.between(4, 45))
	} else if !own.InAir {
		return "fly_mission", fmt.Sprintf(`"waypoints": [{%s}], "arm": true, "confirm": true`, c.point(20))
	}
	velocity := fmt.Sprintf(`"east_m_s": %.1f, "north_m_s": %.1f, "up_m_s": %.1f, "duration_s": %.1f`, c.between(-4, 4), c.between(-4, 4), c.between(-1, 1), c.between(1, 5))
	switch n := c.IntN(100); {
	case n < 30:
		return "goto_location", c.point(35)
	case n < 38:
		return "move", fmt.Sprintf(`"forward_m": %.0f, "up_m": %.0f`, c.between(-15, 15), c.between(-4, 8))
	case n < 50:
		return "start_mission", fmt.Sprintf(`"items": [{%s, "speed_m_s": %.0f}, {%s}, {%s}], "ending": %q`,
			c.point(20), c.between(2, 14), c.point(25), c.point(25), []string{"hold", "hold", "land", "return"}[c.IntN(4)])
	case n < 55:
		return "orbit", fmt.Sprintf(`%s, "radius_m": %.0f`, c.point(8), c.between(3, 10))
	case n < 62:
		return "move_velocity", velocity
	case n < 70:
		return "stream_velocity", velocity
	case n < 74:
		return "stream_position", c.point(25)
	case n < 78:
		return "set_speed", fmt.Sprintf(`"speed_m_s": %.0f`, c.between(1, 15))
	case n < 82:
		return "set_yaw", fmt.Sprintf(`"heading_deg": %.0f`, c.between(0, 359))
	case n < 84:
		return "resume_mission", `"confirm": true`
	case n < 92:
		return "hold", ""
	case n < 96:
		return "land", ""
	}
	return "return_to_launch", ""
}

func (c commander) run(counts *tally, goesOn func() bool) {
	for ; goesOn(); time.Sleep(time.Duration(c.between(0.5, 10) * float64(time.Second))) {
		tool, args := c.order()
		counts.add(tool, c.own.Send(tool, "{%s}", strings.TrimPrefix(fmt.Sprintf(`%s, "vehicle": %q`, args, name(c.index)), ", ")))
	}
}

// roam ends early once two aircraft have come too close.
func (r *rig) roam(seed uint64, longest time.Duration) *tally {
	end := time.Now().Add(longest)
	goesOn := func() bool {
		d, _ := r.nearest()
		return d >= separation && time.Now().Before(end)
	}
	counts := &tally{takenByTool: map[string]int{}, byReason: map[string]int{}}
	var all sync.WaitGroup
	for i := range r.sims {
		c := commander{rig: r, Rand: rand.New(rand.NewPCG(seed, uint64(i))), own: r.agent(fmt.Sprint("agent", i), name(i)), index: i}
		all.Go(func() { c.run(counts, goesOn) })
	}
	// Now and then a link dies for a while.
	all.Go(func() {
		random := rand.New(rand.NewPCG(seed, fleetSize))
		for ; goesOn(); time.Sleep(3 * time.Second) {
			i := random.IntN(fleetSize)
			var c sim.Config
			crowd(seed).sim(i, &c)
			r.cut(i)
			time.Sleep(time.Duration(1+random.IntN(10)) * time.Second)
			r.sims[i].SetFaults(c.Faults)
		}
	})
	all.Wait()
	return counts
}

func TestRandomAgentsNeverComeCloserThanTheSeparation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*fleets); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := crowd(seed)
			l.gate = func(c *gate.Config) { c.Lease = time.Hour }
			fly(t, l, func(r *rig) {
				counts := r.roam(seed, *flightFor)
				// After a link has died in a change of mode, that may pass for a pilot's.
				time.Sleep(3 * time.Second)
				if err := r.Gate.Release(""); err != nil {
					t.Error(err)
				}
				r.Call("return_all", "")
				began := time.Now()
				r.until("all are down", func() bool { return len(r.Gate.Armed()) == 0 })
				home := 0
				for _, v := range r.Gate.Views() {
					if s := v.Snapshot(); s.Position.Value.At.Distance(s.Home.Value.At) < 5 {
						home++
					}
				}
				closest, _ := r.nearest()
				r.T.Logf("closest %.1f m; motions: %d taken, %d kept apart, %d refused otherwise; %d home after %s; %v %v",
					closest, counts.taken, counts.kept, counts.refused, home, time.Since(began).Round(time.Second), counts.takenByTool, counts.byReason)
				if counts.taken <= counts.kept || counts.kept == 0 {
					r.T.Errorf("%d motions were taken and %d refused for separation; want most taken, and some refused", counts.taken, counts.kept)
				}
			})
		})
	}
}

func TestWithNoSeparationTheSameAgentsComeTooClose(t *testing.T) {
	l := crowd(*firstSeed)
	l.gate = func(c *gate.Config) { c.Separation = 0 }
	flyUnchecked(t, l, func(r *rig) {
		r.roam(*firstSeed, 5*time.Minute)
		if d, what := r.nearest(); d >= separation {
			r.T.Errorf("%s; the property could not fail", what)
		} else {
			r.T.Log(what)
		}
	})
}
