package onboardlog

import (
	"context"
	"io"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// Crowded is the rule id for a stream that was ended because telemetry suffered.
	Crowded = "log.link_too_thin"
	// MaxStream bounds a streamed log, in bytes.
	MaxStream = 1 << 30

	lookEvery = 250 * time.Millisecond
	// quietAfter is the silence that shows a stream to be over, and stopWithin how long it is told to stop.
	quietAfter, stopWithin = 600 * time.Millisecond, 8 * time.Second
	// px4Within is how long PX4, which logs on the ground too, may send nothing.
	px4Within = 6 * time.Second
	// crowding is the rise in the link's loss, in points, that ends a stream.
	crowding = 15
)

// StreamIDs are the frames that a Stream reads, from any of the vehicle's components.
var StreamIDs = []uint32{mav.MsgLoggingData, mav.MsgLoggingDataAcked, mav.MsgRemoteLogDataBlock, mav.MsgCommandAck}

// Stream records a log as the autopilot writes it. The autopilot sets the pace, so the link is watched in place of being paced.
type Stream struct {
	Port   exchange.Port
	Frames <-chan mavlink.Frame
	To     io.Writer
	// Progress hears the bytes written so far.
	Progress func(bytes int64)
}

// Streamed is what a stream brought. Lost counts PX4's pieces that never came; ArduCopter sends its own again.
type Streamed struct {
	Bytes int64
	Lost  int
}

// A dialect is one firmware's way to stream.
type dialect interface {
	order(start bool) mav.Message
	// take gives the bytes that a frame adds to the log, and what to answer.
	take(mavlink.Frame) (data []byte, answer mav.Message, err error)
	lost() int
}

// Record streams until ctx ends, which is no failure, or until the link cannot bear it.
func (s Stream) Record(ctx context.Context) (got Streamed, err error) {
	var d dialect = &dataFlash{to: s.Port.Target(), held: map[uint32][]byte{}}
	if isPX4(s.Port) {
		d = &uLog{to: s.Port.Target()}
	} else if err := s.backendOn(ctx); err != nil {
		return got, err
	}
	if !s.quiet() { // one that an earlier run left going
		s.stop(d)
	}
	got.Bytes, err = s.follow(ctx, d)
	if !s.stop(d) && err == nil {
		err = fault.New(fault.NoEffect, "reboot the autopilot once it has landed", "the autopilot went on streaming its log after it was told to stop")
	}
	got.Lost = d.lost()
	return got, err
}

func (s Stream) backendOn(ctx context.Context) error {
	const mavlinkBackend = 2
	p, err := exchange.ReadParameter(ctx, s.Port, "LOG_BACKEND_TYPE", exchange.Cast)
	if fault.Is(err, exchange.UnknownParameter) {
		return fault.New(fault.Unsupported, "use download_log after the flight", "this ArduCopter has no LOG_BACKEND_TYPE, so it streams no log")
	}
	if err == nil && int(p.Value)&mavlinkBackend == 0 {
		return fault.New(fault.Unsupported, "use download_log after the flight; or the operator can add 2 to LOG_BACKEND_TYPE and reboot, after which ArduCopter arms only while streaming",
			"ArduCopter streams no log while LOG_BACKEND_TYPE is %g", p.Value)
	}
	return err
}

func (s Stream) follow(ctx context.Context, d dialect) (bytes int64, err error) {
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	before := s.Port.Snapshot()
	grew, ordered := before.Now, time.Time{}
	for err == nil && ctx.Err() == nil && bytes < MaxStream {
		if bytes == 0 && time.Since(ordered) >= time.Second {
			ordered, err = time.Now(), s.Port.Send(d.order(true))
			continue
		}
		select {
		case f := <-s.Frames:
			var n int
			if n, err = s.write(d, f); n > 0 {
				bytes, grew = bytes+int64(n), time.Now()
			}
		case <-look.C:
			s.Progress(bytes)
			err = s.watch(&before, grew)
		case <-ctx.Done():
		}
	}
	return bytes, err
}

func (s Stream) write(d dialect, f mavlink.Frame) (int, error) {
	if !s.ours(f) {
		return 0, nil
	}
	data, answer, err := d.take(f)
	if answer != nil {
		err = s.Port.Send(answer)
	}
	if err != nil || len(data) == 0 {
		return 0, err
	}
	return s.To.Write(data)
}

func (s Stream) watch(before *state.Snapshot, grew time.Time) error {
	const what, remedy = "the log stream", "use download_log after the flight, or a faster link"
	switch now := s.Port.Snapshot(); {
	case !now.Connected() || isPX4(s.Port) && now.Now.Sub(grew) > px4Within:
		return bulk.Unanswered(s.Port, what, grew)
	case now.Boots != before.Boots:
		return fault.New(fault.LinkLost, "start it again", "the autopilot restarted during %s", what)
	case now.Link.LossPercent > before.Link.LossPercent+crowding:
		return fault.New(Crowded, remedy, "%s was stopped: the link's loss rose from %.0f%% to %.0f%%", what, before.Link.LossPercent, now.Link.LossPercent)
	case before.Attitude.Known() && now.Now.Sub(now.Attitude.At) > state.StaleAfter/2:
		return fault.New(Crowded, remedy, "%s was stopped: telemetry had not come for %s", what, state.StaleAfter/2)
	}
	return nil
}

// ours reports whether a frame is the autopilot's, and addressed to this station. ArduCopter sends its blocks as a component of their own.
func (s Stream) ours(f mavlink.Frame) bool {
	if f.Source != s.Port.Target() && f.Source.Component != mav.MAV_COMP_ID_LOG {
		return false
	}
	var system uint8
	switch m := f.Message().(type) {
	case *mav.LoggingData:
		system = m.TargetSystem
	case *mav.LoggingDataAcked:
		system = m.TargetSystem
	case *mav.RemoteLogDataBlock:
		system = m.TargetSystem
	case *mav.CommandAck:
		system = m.TargetSystem
	}
	return system == 0 || system == s.Port.Self().System
}

// quiet listens for a moment, and reports whether no stream came.
func (s Stream) quiet() bool {
	heard := false
	for over := time.After(quietAfter); ; {
		select {
		case f := <-s.Frames:
			heard = heard || f.MsgID != mav.MsgCommandAck && s.ours(f)
		case <-over:
			return !heard
		}
	}
}

// stop is shown by silence. An ArduCopter on the ground is silent anyway, so the order goes more than once.
func (s Stream) stop(d dialect) (stopped bool) {
	for start := time.Now(); !stopped && time.Since(start) < stopWithin; stopped = s.quiet() {
		for range 3 {
			_ = s.Port.Send(d.order(false)) // a link that is down carries no stream either
		}
	}
	return stopped
}
