// Package onboardlog lists, downloads, erases and streams the logs that an autopilot writes.
package onboardlog

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// listPause is the silence after which a listing is taken to be over.
	listPause = time.Second
	// listWithin bounds a listing.
	listWithin = 2 * time.Minute
	// listRun is how many entries a radio's buffer holds.
	listRun = 48
	// eraseWithin is how long a slow card may take, and eraseAgain when the order, which nothing answers, is repeated.
	eraseWithin, eraseAgain = 60 * time.Second, 5 * time.Second
)

// Entry is one log. Its ID is its place in the list, and changes when older logs are deleted.
type Entry struct {
	ID   int
	Size int64
	// Time is zero if the autopilot's clock was not set.
	Time time.Time
}

// Client talks to one autopilot.
type Client struct {
	Port exchange.Port
	// Replies holds the autopilot's LOG_ENTRY and LOG_DATA frames, and has room for bulk.Backlog.
	Replies <-chan mavlink.Frame
}

func isPX4(p exchange.Port) bool { return p.Snapshot().Identity.Firmware == "px4" }

// end stops what the autopilot is sending. Until then ArduCopter ignores other requests, and does not arm.
func (c Client) end() {
	to := c.Port.Target()
	_ = c.Port.Send(&mav.LogRequestEnd{TargetSystem: to.System, TargetComponent: to.Component}) // a request for a few pieces ends by itself too
}

// List gives every log, by ID.
func (c Client) List(ctx context.Context) ([]Entry, error) {
	const what = "the listing of the logs"
	start, to := time.Now(), c.Port.Target()
	l := listing{entries: map[int]Entry{}, count: -1, first: 1}
	if isPX4(c.Port) {
		l.first = 0
	}
	// A PX4 with no logs does not answer, so silence has to be as sure as the link allows.
	tries := 3 + int(c.Port.Snapshot().Link.LossPercent/3)
	for unanswered := 0; unanswered < tries && time.Since(start) < listWithin; unanswered++ {
		c.end()
		first := l.missing()
		last := min(first+listRun-1, math.MaxUint16)
		if err := c.Port.Send(&mav.LogRequestList{TargetSystem: to.System, TargetComponent: to.Component, Start: uint16(first), End: uint16(last)}); err != nil {
			return nil, err
		}
		if isPX4(c.Port) {
			last = math.MaxUint16 // it sends all the rest
		}
		if c.collect(ctx, &l, last, start.Add(listWithin)) {
			unanswered = -1
		}
		switch {
		case ctx.Err() != nil:
			return nil, bulk.Stopped(ctx, what)
		case len(l.entries) == l.count:
			return slices.SortedFunc(maps.Values(l.entries), func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) }), nil
		}
	}
	if s := c.Port.Snapshot(); isPX4(c.Port) && l.count < 0 && s.Now.Sub(s.Link.LastHeard) < listPause {
		return nil, c.hearsUs(ctx)
	}
	return nil, bulk.Unanswered(c.Port, what, start)
}

// hearsUs tells a PX4 that has nothing to list from one that gets no requests.
func (c Client) hearsUs(ctx context.Context) error {
	_, err := exchange.ReadParameter(ctx, c.Port, "MAV_SYS_ID", exchange.Bytewise)
	if err != nil && ctx.Err() == nil {
		return fault.New(fault.NoAnswer, "check get_connection_status, and repeat the call", "the autopilot answers neither for its logs nor for a parameter")
	}
	return err
}

type listing struct {
	entries      map[int]Entry
	first, count int
	// latest is the id that came last.
	latest int
}

// missing sweeps through the gaps, so that one entry's bad luck does not hold up the rest.
func (l *listing) missing() int {
	for step := range max(l.count, 0) {
		id := l.first + (l.latest-l.first+step)%l.count
		if _, has := l.entries[id]; !has {
			return id
		}
	}
	return l.first
}

// collect takes entries until the list is whole, the last has come or they stop, and reports whether any came.
func (c Client) collect(ctx context.Context, l *listing, last int, deadline time.Time) (heard bool) {
	for pause := time.NewTimer(listPause); len(l.entries) != l.count && time.Now().Before(deadline); {
		select {
		case f := <-c.Replies:
			if f.MsgID == mav.MsgLogEntry {
				l.take(mavlink.Decode[mav.LogEntry](f))
				if heard = true; l.latest == min(last, l.first+l.count-1) {
					return true
				}
				pause.Reset(listPause)
			}
		case <-pause.C:
			return heard
		case <-ctx.Done():
			return heard
		}
	}
	return heard
}

func (l *listing) take(m mav.LogEntry) {
	if int(m.NumLogs) != l.count {
		clear(l.entries)
		l.count, l.latest = int(m.NumLogs), l.first
	}
	if e := (Entry{ID: int(m.Id), Size: int64(m.Size)}); e.ID >= l.first && e.ID < l.first+l.count {
		const year2001 = 978307200 // earlier times are a file system's own epoch
		if m.TimeUtc > year2001 {
			e.Time = time.Unix(int64(m.TimeUtc), 0).UTC()
		}
		l.entries[e.ID], l.latest = e, e.ID
	}
}

func withData(logs []Entry) (n int) {
	for _, e := range logs {
		if e.Size > 0 {
			n++
		}
	}
	return n
}

// begunSince reports whether a log is none of those before. Ids begin again after an erasing, and a log only grows.
func begunSince(e Entry, before []Entry) bool {
	same := slices.ContainsFunc(before, func(b Entry) bool { return b.Size == e.Size })
	return e.Size > 0 && !same && slices.ContainsFunc(before, func(b Entry) bool { return b.Size > e.Size })
}

// Erase deletes every log, and gives how many there were. An ArduCopter that is logging, as it does for 15 s after disarming, begins a new one at once.
func (c Client) Erase(ctx context.Context) (int, error) {
	before, err := c.List(ctx)
	if err != nil || len(before) == 0 {
		return 0, err
	}
	// ArduCopter erases one number after another, and lists what is gone with size 0 until it is through. A repeat would wind it back.
	var sent time.Time
	underWay := false
	for start, to := time.Now(), c.Port.Target(); time.Since(start) < eraseWithin; {
		if !underWay && time.Since(sent) >= eraseAgain {
			if err := c.Port.Send(&mav.LogErase{TargetSystem: to.System, TargetComponent: to.Component}); err != nil {
				return 0, err
			}
			sent = time.Now()
		}
		lifetime.Pause(ctx, listPause)
		for len(c.Replies) > 0 {
			<-c.Replies // stragglers of the last listing
		}
		left, err := c.List(ctx)
		switch {
		case fault.Is(err, fault.NoAnswer): // the card is busy
		case err != nil:
			return 0, fault.Unknown(fault.From(err).Rule, "the order to erase was sent, and then %v", err)
		case len(left) == 0, len(left) == 1 && !isPX4(c.Port) && begunSince(left[0], before):
			return len(before), nil
		default:
			underWay = withData(left) < withData(before)
		}
	}
	return 0, fault.New(fault.NoEffect, "call list_logs to see what is left", "the autopilot still had logs %s after it was told to erase them", eraseWithin)
}
