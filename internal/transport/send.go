package transport

import (
	"fmt"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Send queues a message for every peer, and never blocks. An error means that
// it surely was not sent; nil does not mean that it arrived.
func (l *Link) Send(from mavlink.Address, m mav.Message) error {
	if l.ReadOnly() {
		return ErrReadOnly
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if err := l.canSend(now); err != nil {
		return err
	}
	header := mavlink.Header{Version: 2, Seq: l.seq[from], Source: from}
	frame, err := l.encode(header, m, now)
	if err != nil {
		return err
	}
	l.seq[from]++
	if _, passed := l.inserted[from]; passed {
		l.inserted[from]++
	}
	l.sent(frame)
	for _, p := range l.peers {
		if p.unproven {
			continue
		}
		if p.heardV1 && !p.heardV2 && l.signer == nil {
			if old := asVersion1(header, m); old != nil {
				l.post(p, old)
				// An autopilot that knows MAVLink 2 switches when it hears
				// some, so heartbeats go in both versions.
				if m.MsgID() != mav.MsgHeartbeat {
					continue
				}
			}
		}
		l.post(p, frame)
	}
	return nil
}

func (l *Link) canSend(now time.Time) error {
	if l.closed {
		return ErrClosed
	}
	busy := false
	for _, p := range l.peers {
		if !p.unproven {
			if !p.outbox.full() {
				return nil
			}
			busy = true
		}
	}
	if busy {
		return ErrBusy
	}
	return fmt.Errorf("%w: %s", ErrDown, l.problem(now))
}

func (l *Link) encode(h mavlink.Header, m mav.Message, now time.Time) ([]byte, error) {
	const usualLen = 64
	buf := make([]byte, 0, usualLen)
	if l.signer != nil {
		return l.signer.AppendFrame(buf, h, m, now)
	}
	return mavlink.AppendFrame(buf, h, m)
}

func (l *Link) post(p *peer, frame []byte) {
	l.out.pass(len(frame), func() {
		if !p.outbox.push(packet{frame, time.Now()}) {
			l.stats.Dropped++
		}
	})
}

// asVersion1 returns nil for a message that MAVLink 1 cannot express.
func asVersion1(h mavlink.Header, m mav.Message) []byte {
	if concernsFenceOrRally(m) {
		return nil
	}
	h.Version = 1
	frame, err := mavlink.AppendFrame(nil, h, m)
	if err != nil {
		return nil
	}
	return frame
}

// concernsFenceOrRally finds messages that would, without their first
// extension field, mission_type, read or overwrite the flight plan instead.
func concernsFenceOrRally(m mav.Message) bool {
	switch id := m.MsgID(); id {
	case mav.MsgMissionCount, mav.MsgMissionClearAll, mav.MsgMissionAck, mav.MsgMissionItem, mav.MsgMissionItemInt,
		mav.MsgMissionRequest, mav.MsgMissionRequestInt, mav.MsgMissionRequestList,
		mav.MsgMissionRequestPartialList, mav.MsgMissionWritePartialList:
		return m.AppendPayload(nil)[mav.Lookup(id).BaseLen] != mav.MAV_MISSION_TYPE_MISSION
	}
	return false
}
