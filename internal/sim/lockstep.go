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
	// patience is how long the vehicle waits for an answer. None comes when somebody on the ground has stopped listening.
	patience = 20 * time.Millisecond
	// faultySpeed stands in for Lockstep on a link with faults, whose delays and whose retries run on the host's clock.
	faultySpeed = 10
)

// lockstep runs until the speed changes, or with false, until the link closes.
func (s *Sim) lockstep() bool {
	// The first stride comes late, so that a call that is on its way finds the vehicle as its caller left it.
	timer := time.NewTimer(patience / 4)
	defer timer.Stop()
	for s.speed == Lockstep {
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
		}
		for range stride / Step {
			s.step()
		}
		if s.link.Mark() {
			s.unanswered++
		}
		timer.Reset(patience)
	}
	return true
}
