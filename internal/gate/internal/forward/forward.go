// Package forward lets a ground station such as QGroundControl or Mission Planner share the vehicle's link.
// The station hears everything and may read. Whatever else it sends is dropped, or, with control, put to the gate first.
package forward

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/transport"
)

const (
	// maxQueued bounds the station's frames that wait while Allow is busy. Later ones are dropped, as on a radio.
	maxQueued = 1024
	// streamEvery is how long one answer of Allow holds for a stream.
	streamEvery = time.Second
	// maxStreams bounds the streams whose answers are kept.
	maxStreams = 256
	// uploadGap is the silence that ends an upload. Both firmwares give up sooner.
	uploadGap = 10 * time.Second
)

// Config describes a relay.
type Config struct {
	// Endpoint is where the station is.
	Endpoint transport.Endpoint
	// Vehicle gives the vehicle's link, or nil while there is none.
	Vehicle func() *transport.Link
	// Control lets the station do more than read.
	Control bool
	// Allow is asked, with Control, before a frame that is not a read goes out. Only nil lets it go.
	// It is called for each command, write, mode change and upload, and once a second for a stream.
	Allow func(Request) error
	// Refused hears, without Control, of what was dropped: at most once in five seconds. It may be nil.
	Refused func(what string)
	// Logger may be nil.
	Logger *slog.Logger
}

// Request is something that the station wants to send.
type Request struct {
	// What names the command or message, such as "MAV_CMD_NAV_LAND". It holds no text from the station.
	What string
	// Detail has the sender and the arguments. It marshals to JSON, and holds no key or password.
	Detail map[string]any
	// Recover marks a hold, land or return, which should go out even when it cannot be audited.
	Recover bool
	// Steers marks what can move, arm or disarm the aircraft, and anything unknown. A recovery steers too.
	Steers bool
}

// Relay joins one station to one vehicle. A nil Relay does nothing.
type Relay struct {
	config    Config
	station   *transport.Link
	inbox     chan mavlink.Frame
	autopilot atomic.Pointer[autopilot]
	done      chan struct{}

	// What follows belongs to run.
	streams map[stream]answer
	upload  upload
	told    time.Time
}

// autopilot is the flight controller that was heard last.
type autopilot struct {
	address mavlink.Address
	kind    uint8 // MAV_AUTOPILOT
}

type stream struct {
	id     uint32
	steers bool
}

type answer struct {
	at  time.Time
	err error
}

// upload is a transfer that was allowed, whose items need no more asking.
type upload struct {
	list uint8
	last time.Time
}

// Open opens the station's link. Give the relay's Observe to the vehicle's link.
func Open(c Config) (*Relay, error) {
	if c.Endpoint == nil || c.Vehicle == nil || c.Control && c.Allow == nil {
		return nil, errors.New("a relay needs an endpoint, a vehicle and, for control, something to ask")
	}
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	r := &Relay{config: c, inbox: make(chan mavlink.Frame, maxQueued), done: make(chan struct{}), streams: map[stream]answer{}}
	var err error
	if r.station, err = transport.Open(c.Endpoint, transport.Options{Logger: c.Logger, Observe: r.hear}); err != nil {
		return nil, fmt.Errorf("forwarding: %w", err)
	}
	if r.station.ReadOnly() {
		return nil, errors.Join(fmt.Errorf("cannot forward to the recording %s; give an address such as udpout://127.0.0.1:14550", c.Endpoint), r.station.Close())
	}
	go r.run()
	return r, nil
}

// Observe takes a frame of the vehicle's link, as transport.Options.Observe. It never blocks.
func (r *Relay) Observe(f mavlink.Frame, outgoing bool) {
	if r == nil || outgoing {
		return
	}
	if f.MsgID == mav.MsgHeartbeat {
		if beat := mavlink.Decode[mav.Heartbeat](f); mavlink.IsAutopilot(beat) {
			r.autopilot.Store(&autopilot{f.Source, beat.Autopilot})
		}
	}
	_ = r.station.Pass(f) // a station may well be absent
}

// Close closes the station's link. Allow and Refused are not called once it has returned.
func (r *Relay) Close() error {
	if r == nil {
		return nil
	}
	err := r.station.Close()
	<-r.done
	return err
}

// hear queues the station's frames. Unlike the link's own channel, it gets unknown messages too.
func (r *Relay) hear(f mavlink.Frame, outgoing bool) {
	if !outgoing {
		select {
		case r.inbox <- f:
		default:
		}
	}
}

func (r *Relay) run() {
	defer close(r.done)
	for {
		select {
		case f := <-r.inbox:
			r.handle(f, time.Now())
		case _, open := <-r.station.Frames():
			if !open {
				return
			}
		}
	}
}

func (r *Relay) handle(f mavlink.Frame, now time.Time) {
	vehicle, pilot := r.config.Vehicle(), r.autopilot.Load()
	// A router on the station's side may send the vehicle's own frames back.
	if vehicle == nil || pilot == nil || f.Source == pilot.address {
		return
	}
	switch c := classify(f, pilot.kind); {
	case c.pace == read:
	case c.pace == heartbeat:
		// It would keep the autopilot's link-loss failsafe quiet after mavgate died, with nobody left who can command.
		if !r.config.Control {
			return
		}
	case !r.config.Control:
		if r.deny(f, pilot.address, "read-only link", now) && r.config.Refused != nil {
			r.config.Refused(c.What)
		}
		return
	default:
		if err := r.ask(f, c, now); err != nil {
			if r.deny(f, pilot.address, "see its log", now) {
				r.config.Logger.Warn("a ground station's frame was not sent", "what", c.What, "error", err)
			}
			return
		}
	}
	if err := vehicle.Pass(f); err != nil {
		r.config.Logger.Debug("a ground station's frame was lost", "error", err)
	}
}

// ask gets the answer for a frame: from Allow, or from what it said a moment ago of the same stream or upload.
func (r *Relay) ask(f mavlink.Frame, c class, now time.Time) error {
	key := stream{f.MsgID, c.Steers}
	if last, known := r.streams[key]; c.pace == streamed && known && now.Sub(last.at) < streamEvery {
		return last.err
	}
	if c.pace == uploadItem && c.list == r.upload.list && now.Sub(r.upload.last) < uploadGap {
		r.upload.last = now
		return nil
	}
	if c.Detail == nil {
		c.Detail = map[string]any{}
	}
	c.Detail["from"] = f.Source.String()
	err := r.config.Allow(c.Request)
	switch {
	case c.pace == streamed:
		if len(r.streams) >= maxStreams {
			clear(r.streams)
		}
		r.streams[key] = answer{now, err}
	case c.pace == uploadStart && err == nil:
		r.upload = upload{c.list, now}
	case c.pace == uploadStart:
		r.upload = upload{}
	}
	return err
}
