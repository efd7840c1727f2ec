// Package flightlog keeps a telemetry log (.tlog) of each flight: every frame in both directions,
// from shortly before arming until just after disarming.
package flightlog

import (
	"encoding/json"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// lead and tail are how much is recorded before arming and after disarming.
	lead, tail = 10 * time.Second, 3 * time.Second
	// maxLead bounds the frames that are kept for the lead.
	maxLead = 4096
	// maxQueued bounds the frames that wait for the disk. Later ones are left out, and counted.
	maxQueued = 4096
	// goneAfter ends the flight of an autopilot that was last heard armed.
	goneAfter  = 10 * time.Minute
	flushEvery = time.Second
	// batch is how many frames may wait before the next flush. Waking for each would cost more than writing it.
	batch = 128
)

// Recorder records the flights on one link. A nil Recorder records nothing.
type Recorder struct {
	// queue holds pointers, so that its room costs a fleet little memory.
	queue   chan *mavlink.Record
	crowded chan struct{}
	missed  atomic.Int64
	fence   atomic.Pointer[func() json.RawMessage]
	closing sync.Once
	stop    chan struct{}
	done    chan struct{}

	// What follows belongs to run.
	folder folder
	recent []mavlink.Record
	// armed says when each armed autopilot was last heard.
	armed    map[mavlink.Address]time.Time
	disarmed time.Time
	flight   *flight
}

// New starts a recorder that writes into dir, which is STATE/flights and is made at the first flight.
// Trouble with the disk is logged, and never reaches the link. The logger may be nil.
func New(dir, vehicle string, log *slog.Logger) *Recorder {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return start(newFolder(dir, vehicle, log.With("vehicle", vehicle)))
}

func start(f folder) *Recorder {
	r := &Recorder{folder: f, queue: make(chan *mavlink.Record, maxQueued), armed: map[mavlink.Address]time.Time{},
		crowded: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{})}
	go r.run()
	return r
}

// Observe takes a frame, as transport.Options.Observe. It never blocks.
func (r *Recorder) Observe(f mavlink.Frame, _ bool) {
	// Logs get passed around, and these two messages carry a key and a password.
	if r == nil || f.MsgID == mav.MsgSetupSigning || f.MsgID == mav.MsgWifiConfigAp {
		return
	}
	select {
	case r.queue <- &mavlink.Record{Time: time.Now(), Frame: f}:
	default:
		r.missed.Add(1)
	}
	// A heartbeat may begin or end a flight.
	if len(r.queue) >= batch || f.MsgID == mav.MsgHeartbeat {
		select {
		case r.crowded <- struct{}{}:
		default:
		}
	}
}

// Close writes what was observed so far, and ends the log of a flight that is under way.
func (r *Recorder) Close() {
	if r != nil {
		r.closing.Do(func() { close(r.stop) })
		<-r.done
	}
}

func (r *Recorder) run() {
	defer close(r.done)
	tick := time.NewTicker(flushEvery)
	defer tick.Stop()
	for {
		select {
		case <-r.crowded:
			r.drain()
		case now := <-tick.C:
			r.drain()
			r.tick(now)
		case <-r.stop:
			r.drain()
			r.end()
			return
		}
	}
}

func (r *Recorder) drain() {
	for range len(r.queue) {
		r.take(*<-r.queue)
	}
}

func (r *Recorder) take(record mavlink.Record) {
	landed := record.Frame.MsgID == mav.MsgHeartbeat && r.hear(record)
	if r.flight != nil {
		r.flight.add(record)
	}
	if landed {
		r.flight.flush() // so that it can be replayed at once
		r.recent = nil   // or the next flight's log might begin with the end of this one
	}
	for len(r.recent) >= maxLead || len(r.recent) > 0 && record.Time.Sub(r.recent[0].Time) > lead {
		r.recent = r.recent[1:]
	}
	r.recent = append(r.recent, record)
}

// hear reports whether a heartbeat ends the flight.
func (r *Recorder) hear(record mavlink.Record) (landed bool) {
	beat, from := mavlink.Decode[mav.Heartbeat](record.Frame), record.Frame.Source
	_, wasArmed := r.armed[from]
	switch {
	case !mavlink.IsAutopilot(beat):
	case beat.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED != 0:
		if len(r.armed) == 0 {
			r.begin(record.Time)
		}
		r.armed[from] = record.Time
		if current := r.fence.Load(); current != nil {
			r.flight.fences.note((*current)(), time.Now())
		}
	case wasArmed:
		delete(r.armed, from)
		r.disarmed = record.Time
		return len(r.armed) == 0
	}
	return false
}

func (r *Recorder) begin(now time.Time) {
	r.end()
	r.missed.Store(0)
	r.flight = newFlight(r.folder, now)
	for _, record := range r.recent {
		if now.Sub(record.Time) <= lead {
			r.flight.add(record)
		}
	}
}

func (r *Recorder) tick(now time.Time) {
	maps.DeleteFunc(r.armed, func(_ mavlink.Address, heard time.Time) bool { return now.Sub(heard) >= goneAfter })
	switch {
	case r.flight == nil:
	case len(r.armed) == 0 && now.Sub(r.disarmed) >= tail:
		r.end()
	default:
		r.flight.flush()
	}
}

func (r *Recorder) end() {
	if r.flight != nil {
		r.flight.end(r.missed.Swap(0))
		r.flight = nil
	}
}
