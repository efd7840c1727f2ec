package onboard

import (
	"math"
	"time"

	"mavgate/internal/mavlink/mav"
)

// Stream is a message that the firmware can send, regularly or on request.
type Stream struct {
	ID      uint32
	Default time.Duration      // 0 is off
	Build   func() mav.Message // returns nil while there is nothing to say

	interval, due time.Duration
}

// Interval is the time between two messages; 0 is off.
func (s *Stream) Interval() time.Duration { return s.interval }

// Streams schedules the telemetry.
type Streams struct {
	Slow bool // every stream but the heartbeat runs at a quarter of its rate

	all  []Stream
	next time.Duration // nothing is due before this
}

// NewStreams starts each stream at its default rate, from the given time on.
func NewStreams(start time.Duration, all []Stream) Streams {
	for i := range all {
		all[i].interval, all[i].due = all[i].Default, start
	}
	return Streams{all: all, next: start}
}

// Find returns nil for a message that the firmware cannot send.
func (s *Streams) Find(id int) *Stream {
	for i := range s.all {
		if int(s.all[i].ID) == id {
			return &s.all[i]
		}
	}
	return nil
}

// Next is the earliest time at which a stream may be due.
func (s *Streams) Next() time.Duration { return s.next }

// SetInterval changes a stream's rate; 0 stops it.
func (b *Board) SetInterval(s *Stream, interval time.Duration) {
	if s.interval != interval {
		s.interval, s.due, b.Streams.next = interval, b.Now, b.Now
	}
}

// RequestInterval applies SET_MESSAGE_INTERVAL's microseconds: 0 is the default rate, and less stops it.
func (b *Board) RequestInterval(s *Stream, micros float64) {
	if micros == 0 {
		b.SetInterval(s, s.Default)
	} else {
		b.SetInterval(s, Seconds(micros/1e6))
	}
}

// IntervalReport answers GET_MESSAGE_INTERVAL.
func (b *Board) IntervalReport(id int) *mav.MessageInterval {
	m := &mav.MessageInterval{MessageId: uint16(id)}
	if s := b.Streams.Find(id); s != nil {
		m.IntervalUs = -1
		if s.interval > 0 {
			m.IntervalUs = int32(min(s.interval.Microseconds(), math.MaxInt32))
		}
	}
	return m
}

// SendOnce sends a stream's message now, and reports whether there was one.
func (b *Board) SendOnce(s *Stream) bool {
	m := s.Build()
	if m != nil {
		b.Send(m)
	}
	return m != nil
}

// SendStreams sends what is due: each stream at most once a step.
func (b *Board) SendStreams() {
	if b.Now < b.Streams.next {
		return
	}
	b.Streams.next = math.MaxInt64
	for i := range b.Streams.all {
		s := &b.Streams.all[i]
		if s.interval == 0 {
			continue
		}
		late := b.Now - s.due
		if late >= 0 && (!b.Streams.Slow || s.ID == mav.MsgHeartbeat || late >= 3*s.interval) {
			b.SendOnce(s)
			if s.due += s.interval; s.due < b.Now {
				s.due = b.Now + s.interval
			}
		}
		b.Streams.next = min(b.Streams.next, s.due)
	}
}
