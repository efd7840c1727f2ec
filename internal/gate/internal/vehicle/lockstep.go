package vehicle

// lockstep answers the marks of a simulator that steps as soon as its last step has been handled. That is when its
// frames have been read, and all whom they woke are waiting for the next change.
type lockstep struct {
	// waiting counts those who hold the present Changed channel, and busy those who were woken and have not come back.
	waiting, busy int
	owed          bool
}

func (l *lockstep) woke() { l.busy, l.waiting = l.busy+l.waiting, 0 }

// cameBack is told of everyone who begins to wait.
func (v *Vehicle) cameBack() {
	l := &v.lockstep
	l.waiting, l.busy = l.waiting+1, max(l.busy-1, 0)
	v.answerMark()
}

func (v *Vehicle) marked() {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := &v.lockstep
	// The simulator has stopped waiting for the last answer: whoever is still away has had what they waited for.
	if l.owed {
		l.busy = 0
		v.answerMark()
	}
	l.owed = true
	v.answerMark()
}

func (v *Vehicle) answerMark() {
	if l := &v.lockstep; l.owed && l.busy == 0 {
		l.owed = false
		v.config.Link.Mark()
	}
}
