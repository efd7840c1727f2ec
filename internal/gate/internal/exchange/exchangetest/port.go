// Package exchangetest is a scripted autopilot, for tests that run under testing/synctest.
package exchangetest

import (
	"slices"
	"sync"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// The two ends. Neither is the usual address, so that code which assumes one fails.
var (
	Station = mavlink.Address{System: 250, Component: 191}
	Vehicle = mavlink.Address{System: 7, Component: 3}
)

// Port implements exchange.Port. Its vehicle is heard, and its heartbeat and landed state stay fresh, until Silence.
type Port struct {
	// Script is called with each message that is sent. Its error is that of Send.
	Script func(mav.Message) error

	mu        sync.Mutex
	sent      []mav.Message
	now       state.Snapshot
	silenced  bool
	changed   chan struct{}
	listeners map[chan mavlink.Frame][]uint32
}

// New makes a port whose vehicle answers nothing.
func New() *Port {
	return &Port{Script: func(mav.Message) error { return nil }, changed: make(chan struct{}), listeners: map[chan mavlink.Frame][]uint32{}}
}

// Send implements exchange.Port.
func (p *Port) Send(m mav.Message) error {
	if err := p.Script(m); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent = append(p.sent, m)
	return nil
}

// Sent gives the messages that left, in order.
func (p *Port) Sent() []mav.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.sent)
}

// Listen implements exchange.Port.
func (p *Port) Listen(ids ...uint32) (frames <-chan mavlink.Frame, stop func()) {
	c := make(chan mavlink.Frame, 64)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners[c] = ids
	return c, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.listeners, c)
	}
}

// Snapshot implements exchange.Port.
func (p *Port) Snapshot() state.Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refresh()
	return p.now
}

func (p *Port) refresh() {
	s := &p.now
	if s.Now = time.Now(); !p.silenced {
		s.Link.LastHeard, s.Heartbeat.At = s.Now, s.Now
		if s.Landed.Value != 0 {
			s.Landed.At = s.Now
		}
	}
}

// Changed implements exchange.Port.
func (p *Port) Changed() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.changed
}

// Self implements exchange.Port.
func (*Port) Self() mavlink.Address { return Station }

// Target implements exchange.Port.
func (*Port) Target() mavlink.Address { return Vehicle }

// Reply delivers messages from the vehicle, in order, after a delay.
func (p *Port) Reply(after time.Duration, messages ...mav.Message) {
	p.Update(after, func(*state.Snapshot) {
		for _, m := range messages {
			for c, ids := range p.listeners {
				if slices.Contains(ids, m.MsgID()) && len(c) < cap(c) {
					c <- mavlink.NewFrame(Vehicle, m)
				}
			}
		}
	})
}

// Say has the vehicle send a warning after a delay.
func (p *Port) Say(after time.Duration, words string) {
	p.Update(after, func(s *state.Snapshot) {
		s.Texts = append(slices.Clip(s.Texts), state.Text{Words: words, Severity: state.Critical, At: s.Now})
	})
}

// Silence cuts the link after a delay.
func (p *Port) Silence(after time.Duration) {
	p.Update(after, func(*state.Snapshot) { p.silenced = true })
}

// Update changes the snapshot after a delay, or at once if that is 0.
func (p *Port) Update(after time.Duration, change func(*state.Snapshot)) {
	apply := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refresh()
		change(&p.now)
		close(p.changed)
		p.changed = make(chan struct{})
	}
	if after == 0 {
		apply()
		return
	}
	time.AfterFunc(after, apply)
}
