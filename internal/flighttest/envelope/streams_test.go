package envelope

import (
	"flag"
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
)

var streamFlights = flag.Int("streams", 16, "how many flights to fly on streamed setpoints")

// streamDraws aim each stream at an edge, for a share of the time that would reach it.
var streamDraws = map[string]func(*commander) object{
	"stream_position": func(c *commander) object {
		o := c.waypoint(c.target(c.here()))
		if to := c.target(c.here()); c.chance(0.5) {
			o = object{"east_m": real(to), "north_m": imag(to), "relative_altitude_m": c.height()}
		}
		o["speed_m_s"], o["feed_forward"] = c.speed(), oneOf(c.dice, "none", "none", "velocity", "acceleration")
		return o
	},
	"stream_velocity": func(c *commander) object {
		by, speed := c.target(c.here())-c.here(), c.speed()*oneOf(c.dice, 0.999, c.between(0.1, 1))
		v := cmplx.Rect(speed, cmplx.Phase(by))
		o := object{"east_m_s": real(v), "north_m_s": imag(v)}
		if c.chance(0.3) {
			o = object{"forward_m_s": speed, "yaw_rate_deg_s": oneOf(c.dice, 0, c.between(-45, 45))}
		}
		o["up_m_s"], o["duration_s"] = oneOf(c.dice, 0, 0, c.between(-1.5, 3)), max(cmplx.Abs(by)/speed-c.between(2, 9), 0.5)
		return o
	},
	"stream_acceleration": func(c *commander) object {
		a := c.away(oneOf(c.dice, c.between(0, 1), c.between(0, 3)))
		return object{"east_m_s2": real(a), "north_m_s2": imag(a), "up_m_s2": oneOf(c.dice, 0, 0, c.between(-1, 1)), "duration_s": c.between(0.5, 6)}
	},
	"follow_target": func(c *commander) object {
		o, v := c.waypoint(c.target(c.here())), c.away(oneOf(c.dice, 0, c.between(0, c.world.speed)))
		o["relative_altitude_m"], o["distance_m"], o["duration_s"] = max(c.height(), 4), c.between(2, 6), c.between(2, 20)
		o["east_m_s"], o["north_m_s"], o["speed_m_s"] = real(v), imag(v), c.speed()
		return o
	},
}

// stream asks until one is allowed, and then interferes with it.
func (c *commander) stream() (began bool) {
	for i := 0; i < 8 && !began; i++ {
		tool := oneOf(c.dice, "stream_position", "stream_velocity", "stream_velocity", "stream_acceleration", "follow_target")
		began = !c.send(tool, streamDraws[tool](c)).IsError
	}
	time.Sleep(c.seconds(0.5, 4))
	lead := c.between(0, 6)
	c.until(c.seconds(0, 12), func(t sim.Truth) bool {
		return t.GroundSpeed > 1 && c.world.clearance(place(t)) < c.world.margin+lead*float64(t.GroundSpeed)
	})
	if c.chance(0.2) {
		c.cut()
	}
	if c.chance(0.4) {
		c.try(changes...)
		time.Sleep(c.seconds(0, 4))
	}
	return began
}

func TestNoStreamLeavesTheEnvelope(t *testing.T) {
	var streams atomic.Int64
	from, count := *first, *streamFlights
	if *replay != 0 {
		from, count = *replay, 1
	}
	t.Run("seed", func(t *testing.T) {
		for seed := from; seed < from+uint64(count); seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				streams.Add(flyStreams(t, seed))
			})
		}
	})
	if t.Logf("%d streams in %d flights", streams.Load(), count); count > 10 && streams.Load() < int64(count) {
		t.Error("too few streams were allowed to prove anything")
	}
}

func flyStreams(t *testing.T, seed uint64) (streams int64) {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	w := newWorld(d)
	if w.sim.Firmware == sim.PX4 && d.chance(0.8) {
		w.sim.Params = map[string]float64{"COM_OBL_RC_ACT": 5}
	}
	setup, approval, err := w.settings()
	if err != nil {
		t.Fatal(err)
	}
	flighttest.On(t, w.sim.Firmware, setup, func(t *testing.T, f *flighttest.Flight) {
		truth := &oracle{world: &w, closest: boundless()}
		f.Sim.Watch(truth.watch)
		if w.approved != 0 {
			if err := f.Gate.ApproveEnvelope("", approval); err != nil {
				t.Fatal(err)
			}
		}
		c := &commander{dice: d, flight: f, world: &w, lofty: d.chance(0.3)}
		c.configure()
		c.launch()
		c.send("wait", object{})
		for end := time.Now().Add(d.seconds(30, 60)); time.Now().Before(end) && f.Sim.Truth().InAir; {
			if c.stream() {
				streams++
			}
		}
		time.Sleep(15 * time.Second)
		if c.outage != nil {
			c.outage.Stop()
		}
		closest, _, escape := truth.verdict()
		if escape != "" {
			t.Errorf("the vehicle %s (least room %.2f)", escape, closest)
		}
		if log := story(c.calls, nil); strings.Contains(log, "internal.error") {
			t.Error("a call panicked")
		}
		if t.Failed() || *replay != 0 {
			t.Logf("replay with -seed %d\n%s\n%s", seed, &w, story(c.calls, nil))
		}
	})
	return streams
}
