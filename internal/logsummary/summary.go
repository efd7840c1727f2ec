// Package logsummary describes a telemetry log or a raw capture of a link. It
// reads as a stream, in memory that does not grow with the file.
package logsummary

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Limits on the lists of a Summary. A problem says when one was reached.
const (
	maxSenders = 256
	maxModes   = 200
	maxTexts   = 100
)

// A Summary describes a recording. What it does not tell is nil.
type Summary struct {
	Format string `json:"format"` // "tlog" or "raw"
	// Frames counts known messages with a good checksum, from every sender.
	Frames   uint64 `json:"frames"`
	Mavlink1 uint64 `json:"mavlink1"`
	Mavlink2 uint64 `json:"mavlink2"`
	Signed   uint64 `json:"signed"`
	// RejectedRecords counts frames that are damaged or of an unknown message.
	RejectedRecords uint64            `json:"rejected_records"`
	Messages        map[string]uint64 `json:"messages"`
	Start           *time.Time        `json:"start"`
	// Duration goes by the log's clock or, in a raw capture, by the vehicle's.
	Duration *float64 `json:"duration_s"`
	Senders  []Sender `json:"senders"`
	// Flight is that of the first autopilot to send a heartbeat.
	Flight   *Flight  `json:"flight"`
	Problems []string `json:"problems"`
}

// A Sender is one component that was heard.
type Sender struct {
	System    uint8   `json:"system"`
	Component uint8   `json:"component"`
	Type      *string `json:"type"` // from its heartbeat, such as "gcs"
	Frames    uint64  `json:"frames"`
}

// Read summarises a .tlog or a raw capture, telling them apart by content. A
// damaged file gives what can be read, and Problems. A file without a frame
// gives an error that wraps [mavlink.ErrNoFrames].
func Read(r io.Reader) (Summary, error) {
	capture, err := mavlink.OpenCapture(r)
	if err != nil {
		return Summary{}, err
	}
	t := tally{senders: map[mavlink.Address]*Sender{}}
	t.Messages, t.Problems = map[string]uint64{}, []string{}
	if capture.Timed {
		err = t.readTlog(capture)
	} else {
		err = t.readRaw(capture)
	}
	if t.Frames == 0 {
		return Summary{}, cmp.Or(err, fmt.Errorf("%w: every record is damaged", mavlink.ErrNoFrames))
	}
	if err != nil {
		t.problem("reading stopped early: %v", err)
	}
	return t.finish(), nil
}

// A tally is a Summary in the making.
type tally struct {
	Summary
	clock       clock
	senders     map[mavlink.Address]*Sender
	moreSenders bool
	vehicle     *vehicle
	moreFlights bool
}

func (t *tally) readTlog(c mavlink.Capture) error {
	t.Format = "tlog"
	records := mavlink.NewTlogReader(c)
	r, err := records.Next()
	if err == nil {
		t.Start = new(r.Time.UTC())
	}
	for ; err == nil; r, err = records.Next() {
		t.clock.advance(r.Time)
		t.add(r.Frame)
	}
	s := records.Stats
	t.damage(s.Rejected-s.Unknown, s.Unknown, s.Noise+c.Skipped, s.Cut)
	if s.BadTimes > 0 {
		t.problem("damaged times, replaced by a neighbouring one: %d", s.BadTimes)
	}
	if t.clock.jumps > 0 {
		t.problem("jumps of the recorder's clock, left out of the times: %d", t.clock.jumps)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (t *tally) readRaw(c mavlink.Capture) error {
	t.Format = "raw"
	var p mavlink.Parser
	buf := make([]byte, 32<<10)
	var err error
	for err == nil {
		var n int
		n, err = c.Read(buf)
		p.Feed(buf[:n])
		if err != nil {
			p.Flush()
		}
		for f := p.Next(); f != nil; f = p.Next() {
			if !f.Unknown {
				t.followBootClock(*f)
				t.add(*f)
			}
		}
	}
	t.damage(p.Stats.Bad, p.Stats.Unknown, p.Stats.Noise+c.Skipped, p.Buffered() > 0)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// followBootClock takes the time from the vehicle, as a raw capture has no other.
func (t *tally) followBootClock(f mavlink.Frame) {
	if t.vehicle == nil || f.Source != t.vehicle.address {
		return
	}
	switch f.MsgID {
	case mav.MsgAttitude:
		t.clock.advance(time.UnixMilli(int64(mavlink.Decode[mav.Attitude](f).TimeBootMs)))
	case mav.MsgGlobalPositionInt:
		t.clock.advance(time.UnixMilli(int64(mavlink.Decode[mav.GlobalPositionInt](f).TimeBootMs)))
	}
}

func (t *tally) add(f mavlink.Frame) {
	t.Frames++
	t.Messages[mav.Name(f.MsgID)]++
	if f.Version == 1 {
		t.Mavlink1++
	} else {
		t.Mavlink2++
	}
	if f.Signed {
		t.Signed++
	}
	sender := t.sender(f.Source)
	sender.Frames++
	if f.MsgID == mav.MsgHeartbeat {
		h := mavlink.Decode[mav.Heartbeat](f)
		if sender.Type == nil {
			sender.Type = new(typeName(h.Type))
		}
		if mavlink.IsAutopilot(h) {
			if t.vehicle == nil {
				t.vehicle = newVehicle(f.Source, h)
			}
			t.moreFlights = t.moreFlights || f.Source.System != t.vehicle.address.System
		}
	}
	if t.vehicle != nil && f.Source == t.vehicle.address {
		t.vehicle.add(f, t.clock)
	}
}

func (t *tally) sender(a mavlink.Address) *Sender {
	s := t.senders[a]
	if s == nil {
		s = &Sender{System: a.System, Component: a.Component}
		if len(t.senders) < maxSenders {
			t.senders[a] = s
		} else {
			t.moreSenders = true
		}
	}
	return s
}

func (t *tally) problem(format string, args ...any) {
	t.Problems = append(t.Problems, fmt.Sprintf(format, args...))
}

func (t *tally) damage(bad, unknown, noise uint64, cut bool) {
	t.RejectedRecords = bad + unknown
	if bad > 0 {
		t.problem("damaged frames, skipped: %d", bad)
	}
	if unknown > 0 {
		t.problem("frames of unknown messages, skipped: %d", unknown)
	}
	if noise > 0 {
		t.problem("bytes outside any frame, skipped: %d", noise)
	}
	if cut {
		t.problem("the file is cut short: it ends inside a frame")
	}
}

func (t *tally) finish() Summary {
	t.Duration = t.clock.seconds()
	for s := range maps.Values(t.senders) {
		t.Senders = append(t.Senders, *s)
	}
	slices.SortFunc(t.Senders, func(a, b Sender) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.Component, b.Component))
	})
	if t.moreSenders {
		t.problem("only the first %d senders are listed", maxSenders)
	}
	if t.vehicle == nil {
		t.problem("no autopilot sent a heartbeat, so there is no flight to describe")
		return t.Summary
	}
	t.Flight = t.vehicle.finish(t.clock)
	if t.moreFlights {
		t.problem("there are several vehicles; the flight is that of system %d", t.Flight.System)
	}
	if t.vehicle.moreModes {
		t.problem("only the first %d changes of mode are listed", maxModes)
	}
	if t.vehicle.texts.more {
		t.problem("only the first %d different warnings are listed", maxTexts)
	}
	return t.Summary
}
