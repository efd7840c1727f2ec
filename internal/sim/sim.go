package sim

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/transport"
)

const (
	// shortestSleep keeps a fast simulation from waking for every step.
	shortestSleep = time.Millisecond
	// longestBacklog is the simulated time made up at one waking. A host that falls further behind, or
	// was suspended, loses the rest, so that commands are still answered.
	longestBacklog = 2 * time.Second
)

// Sim is a vehicle that runs on a link, paced by the clock.
type Sim struct {
	*Controls

	link   *transport.Link
	faulty atomic.Bool
	speeds chan float64
	done   chan struct{}

	// Only run uses these.
	speed      float64
	stepped    time.Time // when it last did
	unanswered int       // marks

	// Guarded by mu. They are replaced, never changed.
	watchers []func(Truth)
	taps     []func(mavlink.Frame)
}

// Start opens the endpoint and runs a vehicle on it until Close.
func Start(c Config, e transport.Endpoint) (*Sim, error) {
	s := &Sim{speed: c.speed(), speeds: make(chan float64), done: make(chan struct{})}
	// A message that cannot be sent is lost, as it would be over the air.
	core, err := NewCore(c, func(from mavlink.Address, m mav.Message) { _ = s.link.Send(from, m) })
	if err != nil {
		return nil, err
	}
	s.Controls = &core.Controls
	if s.link, err = transport.Open(e, transport.Options{Faults: c.Faults, SigningKey: c.SigningKey}); err != nil {
		return nil, err
	}
	if s.link.ReadOnly() {
		_ = s.link.Close()
		return nil, fmt.Errorf("the simulator cannot send on %s, which is a recording; give it a UDP, TCP or serial link", e)
	}
	s.faulty.Store(c.Faults.Any())
	go s.run()
	return s, nil
}

// Close stops the vehicle and closes its link. It must not be called from a Watch or Tap function.
func (s *Sim) Close() error {
	err := s.link.Close()
	<-s.done
	return err
}

// SetSpeed changes the pace to Lockstep, or to a speed from MinSpeed to MaxSpeed. It must not be called from a Watch or Tap function.
func (s *Sim) SetSpeed(speed float64) {
	if speed != Lockstep {
		speed = min(max(speed, MinSpeed), MaxSpeed)
	} else if s.faulty.Load() {
		speed = faultySpeed
	}
	select {
	case s.speeds <- speed:
	case <-s.done:
	}
}

// SetFaults changes the link's faults.
func (s *Sim) SetFaults(f transport.Faults) {
	s.faulty.Store(f.Any())
	s.link.SetFaults(f)
}

// Watch adds a function that is called after every physics step, on the simulator's goroutine. It may use
// the Controls.
func (s *Sim) Watch(f func(Truth)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(slices.Clip(s.watchers), f)
}

// Tap adds a function that is called for every frame that reaches the vehicle, before the vehicle acts on
// it, on the simulator's goroutine. It may use the Controls.
func (s *Sim) Tap(f func(mavlink.Frame)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taps = append(slices.Clip(s.taps), f)
}

func (s *Sim) run() {
	defer close(s.done)
	epoch := time.Now()
	timer := time.NewTimer(s.hostTime(Step))
	defer timer.Stop()
	for {
		select {
		case f, open := <-s.link.Frames():
			if !open {
				return
			}
			epoch = s.catchUp(epoch)
			s.receive(f)
			timer.Reset(time.Until(epoch.Add(s.hostTime(s.core.Time() + Step))))
		case s.speed = <-s.speeds:
			if !s.lockstep() {
				return
			}
			epoch = time.Now().Add(-s.hostTime(s.core.Time()))
			timer.Reset(s.hostTime(Step))
		case <-timer.C:
			epoch = s.catchUp(epoch)
			timer.Reset(max(time.Until(epoch.Add(s.hostTime(s.core.Time()+s.quietFor()))), shortestSleep))
		}
	}
}

// hostTime rounds up, so that a step is due when its timer fires.
func (s *Sim) hostTime(simulated time.Duration) time.Duration {
	return time.Duration(math.Ceil(float64(simulated) / s.speed))
}

// catchUp runs the steps that are due. The epoch is the host's time at simulated time zero; it moves when
// a backlog is dropped.
func (s *Sim) catchUp(epoch time.Time) time.Time {
	now := time.Now()
	if earliest := now.Add(-s.hostTime(s.core.Time() + longestBacklog)); epoch.Before(earliest) {
		epoch = earliest
	}
	for s.hostTime(s.core.Time()+Step) <= now.Sub(epoch) {
		s.step()
		s.stepped = now
	}
	return epoch
}

func (s *Sim) quietFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.core.quietFor()
}

func (s *Sim) step() {
	var truth Truth
	s.mu.Lock()
	s.core.Step()
	watchers := s.watchers
	if len(watchers) > 0 {
		truth = s.core.truth()
	}
	s.mu.Unlock()
	for _, watch := range watchers {
		watch(truth)
	}
}

func (s *Sim) receive(f mavlink.Frame) {
	if transport.IsMark(f) {
		s.unanswered--
		return
	}
	s.mu.Lock()
	taps := s.taps
	s.mu.Unlock()
	for _, tap := range taps {
		tap(f)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.core.Receive(f)
}
