// Package bulk moves a file's blocks over a lossy link, as fast as the link goes and no faster. An autopilot that is asked
// for a whole file sends it at the speed of its own port and floods a radio, so the asking is what gets paced.
package bulk

import (
	"context"
	"errors"
	"slices"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
)

const (
	// Backlog is the queue that a transfer's listener needs.
	Backlog = 2048
	// maxAhead bounds the blocks that wait in memory for an earlier one.
	maxAhead = 8192
	// overtaken is how many later blocks must be due before a missing one counts as lost, and not as reordered.
	overtaken = 2
	// stalledAfter is how long a transfer outlasts a silent vehicle.
	stalledAfter = 15 * time.Second
	// longestBridge is the most blocks that are fetched again to save a request.
	longestBridge = 10
	// stretch is by how many blocks a file of uncertain length is presumed to go on.
	stretch = 16
)

// Piece is one block, as it arrived.
type Piece struct {
	Index int
	Data  []byte
	// Last is set when nothing lies beyond this block, which may be empty.
	Last bool
	// Closes is set on the end of a burst.
	Closes bool
}

// Transfer is one file's way over the link.
type Transfer struct {
	Port exchange.Port
	// What names the transfer in a fault.
	What    string
	Replies <-chan mavlink.Frame
	// The blocks from First up to End are wanted. With Uncertain, End is a guess, and only a Last piece ends the transfer.
	First, End int
	Uncertain  bool

	// Run is the most blocks that one request can name, and Window the most that may be on their way.
	Run, Window int
	// Spacing is the least time between requests.
	Spacing time.Duration
	Ask     func(first, count int) error
	// Take reads a reply. A piece with a negative index is none.
	Take func(mavlink.Frame) (Piece, error)
	// Deliver gets each block once, in order.
	Deliver func([]byte) error
	// Burst, if set, asks the vehicle to send from a block on at its own pace.
	Burst func(first int) error
}

type request struct {
	index, serial int
	at            time.Time
	repeat        bool
}

type mover struct {
	Transfer
	*pace
	// next is the first block not delivered, and fresh the first never asked for.
	next, fresh int
	held        map[int][]byte
	again       []int // ascending
	flight      []request
	serial      int
	asked       time.Time
	// starved is set while Spacing, and not the link, limits the transfer.
	starved    bool
	progressed time.Time
	timer      *time.Timer
}

// Move runs the transfer to its end.
func Move(ctx context.Context, t Transfer) error {
	now := time.Now()
	m := &mover{Transfer: t, next: t.First, fresh: t.First, held: map[int][]byte{}, progressed: now, timer: time.NewTimer(time.Hour)}
	defer m.timer.Stop()
	m.pace = newPace(t.Window, m.loss(), now)
	for m.next < m.End {
		now = time.Now()
		if err := m.check(ctx, now); err != nil {
			return err
		}
		m.expire(now)
		m.adjust(now, m.loss)
		if m.burstIsDue() {
			if err := m.burst(ctx); err != nil {
				return err
			}
			continue
		}
		wait, err := m.ask(now)
		if err == nil {
			_, _, err = m.receive(ctx, wait)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) loss() float64 { return m.Port.Snapshot().Link.LossPercent }

func (m *mover) check(ctx context.Context, now time.Time) error {
	if ctx.Err() != nil {
		return Stopped(ctx, m.What)
	}
	if now.Sub(m.progressed) < stalledAfter {
		return nil
	}
	return Unanswered(m.Port, m.What, m.progressed)
}

// Stopped turns the end of ctx into a fault.
func Stopped(ctx context.Context, what string) error {
	if cause, ok := errors.AsType[*fault.Fault](context.Cause(ctx)); ok {
		return cause
	}
	return fault.New(fault.Cancelled, "repeat the call if it is still wanted", "%s was cancelled", what)
}

// Unanswered is the fault of a vehicle that has given nothing since a time.
func Unanswered(p exchange.Port, what string, since time.Time) error {
	s := p.Snapshot()
	if !s.Connected() {
		return fault.New(fault.LinkLost, "call get_connection_status, and repeat the call once the link is back", "the link went silent during %s", what)
	}
	return fault.New(fault.NoAnswer, "check get_connection_status, and repeat the call", "the vehicle did not answer for %.0f s during %s",
		s.Now.Sub(since).Seconds(), what).Quoting(s.Complaints(since))
}

// ask sends a request if one is due, and says how long to wait for replies.
func (m *mover) ask(now time.Time) (wait time.Duration, err error) {
	first, count := m.wanted()
	wait = m.timeout
	if len(m.flight) > 0 {
		wait = m.flight[0].at.Add(m.timeout).Sub(now)
	}
	if count == 0 || len(m.flight)+count > int(m.window+0.5) {
		return wait, nil
	}
	if early := m.asked.Add(m.Spacing).Sub(now); early > 0 {
		return min(wait, early), nil
	}
	repeat := first < m.fresh
	for index := first; index < first+count; index++ {
		m.serial++
		m.flight = append(m.flight, request{index, m.serial, now, repeat})
	}
	if repeat {
		m.again = slices.DeleteFunc(m.again, func(index int) bool { return index < first+count })
	} else {
		m.fresh += count
	}
	m.asked, m.starved = now, float64(len(m.flight)) < m.window/2
	return min(wait, m.Spacing), m.Ask(first, count)
}

// wanted is the next run of blocks to ask for.
func (m *mover) wanted() (first, count int) {
	most := min(m.Run, m.run())
	m.again = slices.DeleteFunc(m.again, m.has)
	if len(m.again) == 0 {
		return m.fresh, max(min(most, m.End-m.fresh, m.next+maxAhead-m.fresh), 0)
	}
	// When requests are scarcer than bytes, one takes in the blocks between two gaps.
	first, count, bridge := m.again[0], 1, 0
	if m.starved {
		bridge = longestBridge
	}
	for _, index := range m.again[1:] {
		if index > first+count+bridge || index >= first+most {
			break
		}
		count = index - first + 1
	}
	return first, count
}

func (m *mover) has(index int) bool {
	_, held := m.held[index]
	return held || index < m.next || index >= m.End
}

func (m *mover) expire(now time.Time) {
	for len(m.flight) > 0 && now.Sub(m.flight[0].at) >= m.timeout {
		m.lose(1)
		m.expired(now)
	}
}

// lose gives up on the n oldest requests.
func (m *mover) lose(n int) {
	for _, r := range m.flight[:n] {
		m.repeat(r.index)
	}
	m.flight = m.flight[n:]
}

func (m *mover) repeat(index int) {
	if at, listed := slices.BinarySearch(m.again, index); !listed {
		m.again = slices.Insert(m.again, at, index)
	}
}

// receive takes one reply, unless the wait ends first.
func (m *mover) receive(ctx context.Context, wait time.Duration) (p Piece, heard bool, err error) {
	m.timer.Reset(wait)
	select {
	case f := <-m.Replies:
		if p, err = m.Take(f); err == nil && p.Index >= 0 {
			m.landed(p, time.Now())
			err = m.keep(p)
		}
		return p, true, err
	case <-m.timer.C:
	case <-ctx.Done():
	}
	return Piece{}, false, nil
}

// landed learns what a piece says about the link, and about the blocks that were asked for before it.
func (m *mover) landed(p Piece, now time.Time) {
	m.arrived++
	i := slices.IndexFunc(m.flight, func(r request) bool { return r.index == p.Index })
	if i < 0 {
		return
	}
	r := m.flight[i]
	m.flight = slices.Delete(m.flight, i, i+1)
	took := now.Sub(r.at)
	if r.repeat && (!m.measured || took < m.base) {
		return // it answers the earlier request
	}
	if !r.repeat && !p.Last {
		m.sample(took)
	}
	lost := 0
	for lost < i && m.flight[lost].serial+overtaken <= r.serial {
		lost++
	}
	m.lose(lost)
}

// keep delivers what is now in order.
func (m *mover) keep(p Piece) error {
	if m.has(p.Index) || p.Index >= m.next+maxAhead {
		return nil
	}
	m.held[p.Index], m.progressed = p.Data, time.Now()
	if p.Last {
		m.End, m.Uncertain = p.Index+1, false
	} else if m.Uncertain && p.Index == m.End-1 {
		m.End += stretch
	}
	for m.next < m.End {
		data, held := m.held[m.next]
		if !held {
			break
		}
		delete(m.held, m.next)
		m.next++
		if err := m.Deliver(data); err != nil {
			return err
		}
	}
	return nil
}
