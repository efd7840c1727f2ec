package bench

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"time"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mcpserver"
	"mavgate/internal/state"
)

const (
	// longestGap is the flight time for which the simulator's next word is awaited.
	longestGap = time.Second
	// atRest is a speed, in m/s, at which two reports of slightly different ages still agree.
	atRest = 0.5
	// askAgain is the host time between requests for its messages, which the gate drops from a crowded link.
	askAgain    = 2 * time.Second
	truthStream = `{"stream": "ground_truth", "rate_hz": 10, "duration_s": 3600}`
)

type pose struct {
	state.Place
	heading geo.Degrees
	speed   float64
}

// follower makes an outside simulator's track, from its own messages while they come and otherwise from telemetry.
type follower struct {
	*field
	pad pose
	// heard is when the latest message came, on the host's clock and the vehicle's.
	heard      time.Time
	heardClock time.Duration
	// bias is how far the truth lay from the estimate when last at rest, so that a gap makes no jump.
	bias   suite.Point
	biasUp float64
	next   time.Duration
}

// follow starts the track, from the spot where the aircraft stands.
func (f *field) follow(ctx context.Context, tells bool) error {
	client, err := f.client(ctx, mcpserver.Caller{Name: crew + "-recorder"})
	if err != nil {
		return err
	}
	var work sync.WaitGroup
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	f.closers = append(f.closers, func() { stop(); work.Wait() })
	if f.truth = report.FromTelemetry; tells {
		f.truth = report.FromMessages
		work.Go(func() {
			for life.Err() == nil {
				if rates, _ := f.view.StreamRates(); rates[mav.MsgSimState].Hz+rates[mav.MsgHilStateQuaternion].Hz == 0 {
					_, _ = client.Call(life, "set_stream_rate", json.RawMessage(truthStream)) // a failure shows as a gap
				}
				lifetime.Pause(life, askAgain)
			}
		})
	}
	w := &follower{field: f}
	placed, err := f.until(ctx, longestBoot, func(s *state.Snapshot) (ok bool) {
		if w.pad, ok = estimate(s); ok && tells {
			w.pad, ok = w.truePose(s)
		}
		return ok
	})
	if err != nil || !placed {
		return errors.Join(err, errors.New("the vehicle reports no position"))
	}
	f.pad = w.pad.At
	work.Go(func() {
		for life.Err() == nil {
			_, _ = f.until(life, longestBoot, w.sample) // the trial notices a silent vehicle by itself
		}
	})
	return f.pass(ctx, 2*longestGap)
}

// sample is never done.
func (w *follower) sample(s *state.Snapshot) (done bool) {
	believed, placed := estimate(s)
	if !placed || s.Clock < w.next {
		return false
	}
	sample := w.onPad(believed, s)
	switch told, fresh := w.truePose(s); {
	case fresh:
		truth := w.onPad(told, s)
		if v := s.Position.Value; geo.Hypot(v.GroundSpeed(), v.Up) < atRest {
			w.bias, w.biasUp = suite.Point{East: truth.East - sample.East, North: truth.North - sample.North}, truth.Height-sample.Height
		}
		sample = truth
	case !w.heard.IsZero() && s.Clock-w.heardClock < longestGap:
		return false
	default:
		sample.East, sample.North, sample.Height, sample.Estimated = sample.East+w.bias.East, sample.North+w.bias.North, sample.Height+w.biasUp, true
	}
	w.next = s.Clock + sampleEvery/2
	w.add(s.Clock, sample)
	return false
}

func (w *follower) onPad(p pose, s *state.Snapshot) suite.Sample {
	return suite.Sample{Point: suite.PointAt(w.pad.At, p.At), Height: float64(p.AMSL.Over(w.pad.AMSL)), Heading: float64(p.heading), Speed: p.speed,
		Armed: s.Heartbeat.Value.Armed, InAir: s.Landed.Value != state.OnGround}
}

func estimate(s *state.Snapshot) (pose, bool) {
	p, ok := s.Fix()
	return pose{p.Place, s.Attitude.Value.Yaw, float64(p.GroundSpeed())}, ok
}

// truePose gives each of the simulator's reports once.
func (w *follower) truePose(s *state.Snapshot) (pose, bool) {
	heard := w.told()
	if heard == nil || heard.At.Equal(w.heard) {
		return pose{}, false
	}
	w.heard, w.heardClock = heard.At, s.Clock
	if heard.MsgID == mav.MsgSimState {
		m := mavlink.Decode[mav.SimState](heard.Frame)
		return poseOf(m.LatInt, m.LonInt, float64(m.Alt), [4]float32{m.Q1, m.Q2, m.Q3, m.Q4}, math.Hypot(float64(m.Vn), float64(m.Ve)))
	}
	m := mavlink.Decode[mav.HilStateQuaternion](heard.Frame)
	return poseOf(m.Lat, m.Lon, float64(m.Alt)/1000, m.AttitudeQuaternion, math.Hypot(float64(m.Vx), float64(m.Vy))/100)
}

func poseOf(lat, lon int32, amsl float64, q [4]float32, speed float64) (pose, bool) {
	w, x, y, z := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	heading := geo.FromRadians(math.Atan2(2*(w*z+x*y), 1-2*(y*y+z*z)))
	p := pose{state.Place{At: geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)}, AMSL: geo.AMSL(amsl)}, heading, speed}
	return p, (lat != 0 || lon != 0) && geo.Finite(amsl+speed+float64(heading))
}
