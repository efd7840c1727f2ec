package sim

import (
	"time"

	"mavgate/internal/transport"
)

// Lockstep is the speed, for [Sim.SetSpeed], at which a vehicle on a link in memory steps as soon as the ground has
// handled its last step. A busy host then makes a flight slower, and no different.
const Lockstep = MaxSpeed + 1

const (
	// stride is the simulated time between two marks: the period of the position reports.
	stride = 5 * Step
	// patience is how long the vehicle first waits for an answer. None comes when somebody on the ground has stopped
	// listening, or nobody waits for the flight; it then goes on in real time.
	patience = 20 * time.Millisecond
	// faultySpeed stands in for Lockstep on a link with faults, whose delays and whose retries run on the host's clock.
	faultySpeed = 10
)

// lockstep runs until the speed changes, or with false, until the link closes.
func (s *Sim) lockstep() bool {
	timer := time.NewTimer(stride - time.Since(s.stepped))
	defer timer.Stop()
	if s.speed == Lockstep && s.unanswered == 0 {
		s.mark()
	}
	for s.speed == Lockstep {
		wait := patience
		select {
		case f, open := <-s.link.Frames():
			if !open {
				return false
			}
			if s.receive(f); !transport.IsMark(f) || s.unanswered > 0 {
				continue
			}
		case speed := <-s.speeds:
			s.speed = speed
			continue
		case <-timer.C:
			wait = stride
		}
		for range stride / Step {
			s.step()
		}
		s.stepped = time.Now()
		s.mark()
		timer.Reset(wait)
	}
	return true
}

func (s *Sim) mark() {
	if s.link.Mark() {
		s.unanswered++
	}
}
