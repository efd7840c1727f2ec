package gate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// frameEvery is by whichever clock is due first. PX4 gives a stream up after 1 s, and sticks after half of that.
	frameEvery, stickEvery = 100 * time.Millisecond, 50 * time.Millisecond
	// longestStill is how long the vehicle is kept still for a change of mode that does not come.
	longestStill = 15 * time.Second
	// modeInTransit is how long after a stream's end its mode may yet begin.
	modeInTransit = 2 * time.Second
	// centring is how long sticks must rest before a change of mode: PX4 takes moving ones for a pilot, and changes back.
	centring = 700 * time.Millisecond
	releases = 5
)

type pumpPhase int

// A pump sends "stand still" before and after it steers: PX4 will not enter its mode without frames, and starts a failsafe if they stop in it.
const (
	priming pumpPhase = iota
	steering
	stilling
	silenced
)

// pump sends one stream's frames, and judges each against the latest snapshot.
type pump struct {
	autopilot.Framer
	craft     *craft
	driver    autopilot.Streamer
	mode      uint32
	takeovers int
	flow      order.Flow
	// order is the id of its order, once it has one.
	order atomic.Int64

	// mu is held while a frame is sent, so that none of an earlier phase follows a change of phase.
	mu            sync.Mutex
	phase         pumpPhase
	stilled, sent time.Time

	// What follows belongs to run.
	setpoint *action.Setpoint
	clock    time.Duration
	entered  bool
	wanted   time.Time
}

func (p *pump) steering() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.phase == steering
}

func (p *pump) steer()   { p.advance(steering) }
func (p *pump) silence() { p.flow.End("it was replaced"); p.advance(silenced) }

func (p *pump) advance(to pumpPhase) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phase < stilling && to >= stilling {
		p.stilled = time.Now()
	}
	p.phase = max(p.phase, to)
}

// yield ends the steering. If what comes next may be a goto in the same mode, it ends the frames too.
func (p *pump) yield(why string, stops bool) {
	p.flow.End(why)
	if !stops && p.Sticks == nil && p.driver.SharesStreamMode() {
		p.advance(silenced)
	}
	p.advance(stilling)
}

func (p *pump) awaitCentred() {
	p.mu.Lock()
	left := centring - time.Since(p.stilled)
	p.mu.Unlock()
	if p.Sticks != nil && p.driver.MissesSticks() {
		time.Sleep(left)
	}
}

// run gives the reason if the stream was cut short.
func (p *pump) run(life context.Context) error {
	every := frameEvery
	if p.Sticks != nil {
		every = stickEvery
	}
	tick := time.NewTicker(every)
	defer tick.Stop()
	var sent time.Duration
	for due := true; ; {
		changed := p.craft.Watching()
		if s := p.craft.Snapshot(); due || s.Clock-sent >= every {
			if sent = s.Clock; !p.send(&s) {
				break
			}
			tick.Reset(every)
		}
		select {
		case <-changed:
			due = false
		case <-tick.C:
			due = true
		case <-life.Done():
			p.abandon()
			return context.Cause(life)
		}
	}
	if problem, _ := p.flow.Ended(); problem != "" {
		return fault.New("stream.ended", "", "%s", problem)
	}
	return nil
}

// send sends the frame that is due, and reports whether there will be more.
func (p *pump) send(s *state.Snapshot) bool {
	p.entered = p.entered || s.Heartbeat.Value.Mode.Number == p.mode
	frame := p.Still()
	if p.steering() {
		if m := p.next(s); m != nil {
			frame = m
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.phase == silenced:
		return false
	case p.phase == stilling && !p.needed(s):
		p.phase = silenced
		p.release()
		return false
	case p.phase == stilling:
		frame = p.Still()
	}
	p.sent = s.Now
	_ = p.craft.Send(frame) // a dead link shows as a position that ages
	return true
}

// next is the frame to steer by, or nil once the stream is over.
func (p *pump) next(s *state.Snapshot) mav.Message {
	if id := int(p.order.Load()); s.Owner.Takeovers != p.takeovers || id != 0 && s.Order.ID >= id && !p.ordered(s) {
		p.yield("its order was ended", false)
		return nil
	}
	at, attitude := s.Position.Value, s.Attitude.Value
	if p.setpoint == nil {
		p.setpoint, p.clock = new(p.Start(at, attitude)), s.Clock
	}
	sp := p.Seen(p.Advance(*p.setpoint, (s.Clock-p.clock).Seconds()), at, attitude)
	*p.setpoint, p.clock = sp, s.Clock
	problem, reach := safety.CheckFrame(p.Stream, sp, s, p.craft.limits(s))
	switch over := sp.Elapsed >= p.Seconds; {
	case over && p.Arrives():
		p.flow.End("the vehicle did not arrive in time")
	case over:
		p.flow.End("")
	case problem != "":
		p.flow.End(problem)
	}
	if _, over := p.flow.Ended(); over {
		p.advance(stilling)
		return nil
	}
	p.flow.Latest.Store(&order.Frame{Setpoint: sp, Reach: reach})
	return p.Frame(sp, at)
}

func (p *pump) ordered(s *state.Snapshot) bool {
	return s.Order.ID == int(p.order.Load()) && s.Order.Status == state.Running
}

// needed reports whether the vehicle must still be told to stand still.
func (p *pump) needed(s *state.Snapshot) bool {
	if p.wanted.IsZero() || s.Connected() && p.ordered(s) {
		p.wanted = s.Now
	}
	switch inMode := s.Heartbeat.Value.Mode.Number == p.mode; {
	case s.Disarmed():
		return false
	case p.Sticks != nil && p.driver.MissesSticks():
		return s.Owner.By != state.Pilot
	case s.Owner.Takeovers != p.takeovers:
		return false
	case !inMode:
		return !p.entered && s.Now.Sub(p.stilled) < modeInTransit
	}
	return s.Now.Sub(p.wanted) < longestStill
}

// release is sent several times, since nothing confirms it. If all are lost, the autopilot's own time-out does the same.
func (p *pump) release() {
	if p.Sticks != nil && !p.driver.MissesSticks() {
		for range releases {
			_ = p.craft.Send(p.Release())
		}
	}
}

// abandon leaves the vehicle holding when mavgate stops in the middle of a stream.
func (p *pump) abandon() {
	s := p.craft.Snapshot()
	p.mu.Lock()
	live := p.phase != silenced && s.Heartbeat.Value.Mode.Number == p.mode && s.Owner.Takeovers == p.takeovers
	p.mu.Unlock()
	if !live {
		return
	}
	p.yield("mavgate is shutting down", true)
	_ = p.craft.Send(p.Still())
	ctx, cancel := context.WithTimeout(context.Background(), modeInTransit)
	defer cancel()
	if p.driver.Hold(ctx, p.craft) == nil { // or else the autopilot's own time-out acts
		p.release()
	}
}
