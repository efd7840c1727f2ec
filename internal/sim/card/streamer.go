package card

import (
	"maps"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	// recordsInStep gives some 13 kB a second, a third of what the firmwares' default logs take.
	recordsInStep = 16
	// mavlinkBackend is the bit of ArduCopter's LOG_BACKEND_TYPE, which counts from the next boot.
	mavlinkBackend = 1
	unackedBlocks  = 38
	resendBlocks   = 100 * time.Millisecond
	// How long each firmware goes on without an acknowledgement.
	arduPilotPatience, px4Patience = 10 * time.Second, 2500 * time.Millisecond
	noMessageStart                 = 255
)

// Streamer sends a log as it is written.
type Streamer struct {
	dialect            Dialect
	backends, disarmed onboard.Param

	board   *onboard.Board
	enabled bool
	running *stream
}

type stream struct {
	to      mavlink.Address
	next    uint32
	unacked map[uint32]mav.Message
	heard   time.Duration
	// pending is not sent yet, and its first carried bytes are the rest of a record.
	pending []byte
	carried int
}

// NewStreamer makes the streamer of an autopilot.
func NewStreamer(d Dialect, p *onboard.Params) *Streamer {
	s := &Streamer{dialect: d}
	if d == ArduPilot {
		s.backends, s.disarmed = p.Add("LOG_BACKEND_TYPE", mav.MAV_PARAM_TYPE_INT8, 1), p.Add("LOG_DISARMED", mav.MAV_PARAM_TYPE_INT8, 0)
	}
	return s
}

func (s *Streamer) follow(b *onboard.Board) {
	if s.board != b {
		s.board, s.running, s.enabled = b, nil, s.dialect == PX4 || b.Option(s.backends, mavlinkBackend)
	}
}

// Receive implements onboard.Device.
func (s *Streamer) Receive(b *onboard.Board, f mavlink.Frame) bool {
	s.follow(b)
	switch {
	case !s.enabled:
		return false
	case s.dialect == ArduPilot && f.MsgID == mav.MsgRemoteLogBlockStatus:
		switch m := mavlink.Decode[mav.RemoteLogBlockStatus](f); {
		case m.Status != mav.MAV_REMOTE_LOG_DATA_BLOCK_ACK:
		case m.Seqno == mav.MAV_REMOTE_LOG_DATA_BLOCK_START:
			s.start(f.Source)
		case m.Seqno == mav.MAV_REMOTE_LOG_DATA_BLOCK_STOP:
			s.running = nil
		default:
			s.acknowledge(m.Seqno)
		}
		return true
	case s.dialect == PX4 && f.MsgID == mav.MsgLoggingAck:
		s.acknowledge(uint32(mavlink.Decode[mav.LoggingAck](f).Sequence))
		return true
	}
	return s.dialect == PX4 && f.MsgID == mav.MsgCommandLong && s.command(onboard.DecodeCommand(f))
}

func (s *Streamer) command(c onboard.Command) bool {
	result := onboard.Result(mav.MAV_RESULT_ACCEPTED)
	switch {
	case !s.board.ForSystem(c.To.System) || c.ID != mav.MAV_CMD_LOGGING_START && c.ID != mav.MAV_CMD_LOGGING_STOP:
		return false
	case c.ID == mav.MAV_CMD_LOGGING_STOP:
		s.running = nil
	case s.running != nil:
		result = mav.MAV_RESULT_TEMPORARILY_REJECTED
	default:
		s.start(c.From)
	}
	s.board.Send(c.Ack(result))
	return true
}

func (s *Streamer) start(to mavlink.Address) {
	if s.running != nil {
		return
	}
	r := &stream{to: to, unacked: map[uint32]mav.Message{}, heard: s.board.Now, pending: logHeader(s.dialect, s.board)}
	if s.running = r; s.dialect == PX4 {
		header := &mav.LoggingDataAcked{TargetSystem: to.System, TargetComponent: to.Component}
		header.Length = uint8(copy(header.Data[:], r.pending))
		r.unacked[0], r.next, r.pending = header, 1, nil
	}
}

func (s *Streamer) acknowledge(number uint32) {
	if r := s.running; r != nil && r.unacked[number] != nil {
		delete(r.unacked, number)
		r.heard = s.board.Now
	}
}

// Step implements onboard.Device.
func (s *Streamer) Step(b *onboard.Board) {
	s.follow(b)
	r := s.running
	if r == nil {
		return
	}
	if len(r.unacked) == 0 {
		r.heard = b.Now
	} else if b.Since(r.heard) > either(s.dialect, arduPilotPatience, px4Patience) {
		s.running = nil
		return
	}
	sender := either(s.dialect, mav.MAV_COMP_ID_LOG, b.Address.Component)
	if b.Now%resendBlocks == 0 {
		for _, number := range slices.Sorted(maps.Keys(r.unacked)) {
			b.SendAs(sender, r.unacked[number])
		}
	}
	if len(r.unacked) >= either(s.dialect, unackedBlocks, 1) || s.dialect == ArduPilot && !b.Armed && b.Param(s.disarmed) == 0 {
		return
	}
	for range recordsInStep {
		r.pending = appendRecord(r.pending, s.dialect, b)
		if len(r.pending) >= either(s.dialect, len(mav.RemoteLogDataBlock{}.Data), len(mav.LoggingData{}.Data)) {
			b.SendAs(sender, r.take(s.dialect))
		}
	}
}

func (r *stream) take(d Dialect) mav.Message {
	number := r.next
	r.next++
	if d == ArduPilot {
		m := &mav.RemoteLogDataBlock{TargetSystem: r.to.System, TargetComponent: r.to.Component, Seqno: number}
		r.pending, r.unacked[number] = r.pending[copy(m.Data[:], r.pending):], m
		return m
	}
	m := &mav.LoggingData{TargetSystem: r.to.System, TargetComponent: r.to.Component, Sequence: uint16(number), FirstMessageOffset: uint8(min(r.carried, noMessageStart))}
	m.Length = uint8(copy(m.Data[:], r.pending))
	r.pending = r.pending[m.Length:]
	r.carried = len(r.pending)
	return m
}
