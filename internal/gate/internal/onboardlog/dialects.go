package onboardlog

import (
	"encoding/binary"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// dataFlash is ArduCopter's stream: numbered blocks, each sent until it is acknowledged.
type dataFlash struct {
	to   mavlink.Address
	next uint32
	held map[uint32][]byte
}

func (d *dataFlash) status(number uint32) mav.Message {
	return &mav.RemoteLogBlockStatus{TargetSystem: d.to.System, TargetComponent: d.to.Component, Seqno: number, Status: mav.MAV_REMOTE_LOG_DATA_BLOCK_ACK}
}

func (d *dataFlash) order(start bool) mav.Message {
	if start {
		return d.status(mav.MAV_REMOTE_LOG_DATA_BLOCK_START)
	}
	return d.status(mav.MAV_REMOTE_LOG_DATA_BLOCK_STOP)
}

func (d *dataFlash) take(f mavlink.Frame) (data []byte, answer mav.Message, err error) {
	const maxAhead = 4096
	m := mavlink.Decode[mav.RemoteLogDataBlock](f)
	if f.MsgID != mav.MsgRemoteLogDataBlock || m.Seqno >= d.next+maxAhead {
		return nil, nil, nil
	}
	if m.Seqno >= d.next {
		d.held[m.Seqno] = m.Data[:]
	}
	for ; d.held[d.next] != nil; d.next++ {
		data = append(data, d.held[d.next]...)
		delete(d.held, d.next)
	}
	return data, d.status(m.Seqno), nil
}

func (*dataFlash) lost() int { return 0 }

// uLog is PX4's stream. Only its definitions are acknowledged. After a lost piece, the file stays readable
// because only whole messages are written, with a dropout message between them.
type uLog struct {
	to       mavlink.Address
	begun    bool
	next     uint16
	missed   int
	rejected int
	// partial is the start of a message. With adrift, it is empty and the next piece may begin inside one.
	partial []byte
	adrift  bool
}

const (
	uLogHeaderLen, uLogPrefixLen = 16, 3
	uLogDropout                  = "\x02\x00O\x00\x00"
)

func (u *uLog) order(start bool) mav.Message {
	m := &mav.CommandLong{TargetSystem: u.to.System, TargetComponent: u.to.Component, Command: mav.MAV_CMD_LOGGING_STOP}
	if start {
		m.Command = mav.MAV_CMD_LOGGING_START
	}
	return m
}

func (u *uLog) take(f mavlink.Frame) (data []byte, answer mav.Message, err error) {
	switch f.MsgID {
	case mav.MsgCommandAck:
		return nil, nil, u.judge(mavlink.Decode[mav.CommandAck](f))
	case mav.MsgLoggingData, mav.MsgLoggingDataAcked: // they have one layout
		m := mavlink.Decode[mav.LoggingData](f)
		if f.MsgID == mav.MsgLoggingDataAcked {
			answer = &mav.LoggingAck{TargetSystem: u.to.System, TargetComponent: u.to.Component, Sequence: m.Sequence}
		}
		return u.add(m), answer, nil
	}
	return nil, nil, nil
}

func (u *uLog) judge(ack mav.CommandAck) error {
	if ack.Command != mav.MAV_CMD_LOGGING_START || u.begun || ack.Result == mav.MAV_RESULT_ACCEPTED || ack.Result == mav.MAV_RESULT_IN_PROGRESS {
		return nil
	}
	// A repeat of an order that was carried out is rejected too.
	if u.rejected++; ack.Result == mav.MAV_RESULT_TEMPORARILY_REJECTED && u.rejected < 3 {
		return nil
	}
	return fault.New(fault.Refused, "use download_log after the flight",
		"PX4 refused to stream its log: it needs a port set to 5000 bytes a second or more, and no other station streaming")
}

func (u *uLog) add(m mav.LoggingData) (whole []byte) {
	piece := m.Data[:min(int(m.Length), len(m.Data))]
	gap := int16(m.Sequence - u.next)
	switch {
	case gap < 0 || !u.begun && (gap != 0 || len(piece) < uLogHeaderLen):
		return nil
	case !u.begun:
		u.begun, whole, piece = true, piece[:uLogHeaderLen:uLogHeaderLen], piece[uLogHeaderLen:]
	case gap > 0:
		u.missed, u.partial, u.adrift, whole = u.missed+int(gap), nil, true, []byte(uLogDropout)
	}
	if u.next = m.Sequence + 1; u.adrift {
		if int(m.FirstMessageOffset) >= len(piece) {
			return whole
		}
		piece, u.adrift = piece[m.FirstMessageOffset:], false
	}
	for u.partial = append(u.partial, piece...); len(u.partial) >= uLogPrefixLen; {
		size := uLogPrefixLen + int(binary.LittleEndian.Uint16(u.partial))
		if size > len(u.partial) {
			break
		}
		whole, u.partial = append(whole, u.partial[:size]...), u.partial[size:]
	}
	return whole
}

func (u *uLog) lost() int { return u.missed }
