package vehicle

// lockstep answers the marks of a simulator that steps as soon as its last step has been handled. That is when its
// frames have been read, and all whom they woke are waiting for the next change.
type lockstep struct {
	// waiting counts those who hold the present Changed channel, and busy those who were woken and have not come back.
	waiting, busy int
	// wanted is set while one of those who wait needs time to pass. Without that, the simulator would race ahead of a call that is merely slow.
	wanted, owed bool
	// pondering counts the orders that are working out their next step.
	pondering int
}

func (l *lockstep) woke() { l.busy, l.waiting, l.wanted = l.busy+l.waiting, 0, false }

// cameBack is told of everyone who begins to wait.
func (v *Vehicle) cameBack(wanted bool) {
	l := &v.lockstep
	l.waiting, l.busy, l.wanted = l.waiting+1, max(l.busy-1, 0), l.wanted || wanted
	v.answerMark()
}

// Ponder adds to the count of those whom the simulator waits for, although they do not wait for a change.
func (v *Vehicle) Ponder(by int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.lockstep.pondering += by
	v.answerMark()
}

func (v *Vehicle) marked() {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := &v.lockstep
	// The simulator has stopped waiting for the last answer: whoever is still away has had what they waited for.
	if l.owed {
		l.busy = 0
		v.config.Link.Mark()
	}
	l.owed = true
	v.answerMark()
}

func (v *Vehicle) answerMark() {
	if l := &v.lockstep; l.owed && l.wanted && l.busy == 0 && l.pondering <= 0 {
		l.owed = false
		v.config.Link.Mark()
	}
}
