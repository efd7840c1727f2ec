package payload

import (
	"encoding/binary"
	"hash/crc32"
	"strings"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// The parts of a MAVLink FTP payload.
const (
	atOpcode, atSize, atRequest, atComplete, atOffset, atData = 3, 4, 5, 6, 8, 12

	chunk = 251 - atData
)

// serveFile is as much of MAVLink FTP as reading the definition file takes.
func (c *Camera) serveFile(b *onboard.Board, f mavlink.Frame) bool {
	if f.MsgID != mav.MsgFileTransferProtocol {
		return false
	}
	m := mavlink.Decode[mav.FileTransferProtocol](f)
	if !b.ForSystem(m.TargetSystem) || m.TargetComponent != cameraID {
		return false
	}
	le, in := binary.LittleEndian, m.Payload
	sequence, offset, size := le.Uint16(in[:]), int(le.Uint32(in[atOffset:])), min(int(in[atSize]), chunk)
	reply := func(opcode uint8, data ...byte) {
		out := &mav.FileTransferProtocol{TargetSystem: f.Source.System, TargetComponent: f.Source.Component}
		sequence++
		le.PutUint16(out.Payload[:], sequence)
		le.PutUint32(out.Payload[atOffset:], uint32(offset))
		out.Payload[atOpcode], out.Payload[atRequest], out.Payload[atSize] = opcode, in[atOpcode], uint8(copy(out.Payload[atData:], data))
		out.Payload[atComplete] = onboard.Flag[uint8](in[atOpcode] == mav.MAV_FTP_OPCODE_BURSTREADFILE && offset+len(data) >= len(c.Definition), 1)
		b.SendAs(cameraID, out)
	}
	const ack, nak = mav.MAV_FTP_OPCODE_ACK, mav.MAV_FTP_OPCODE_NAK

	switch opcode := in[atOpcode]; opcode {
	case mav.MAV_FTP_OPCODE_TERMINATESESSION, mav.MAV_FTP_OPCODE_RESETSESSION:
		reply(ack)
	case mav.MAV_FTP_OPCODE_OPENFILERO, mav.MAV_FTP_OPCODE_CALCFILECRC:
		switch name := strings.TrimLeft(mavlink.Text(in[atData:atData+size]), "/"); {
		case name == "" || !strings.HasSuffix(mavlink.Text(c.Info.CamDefinitionUri[:]), name):
			reply(nak, mav.MAV_FTP_ERR_FILENOTFOUND)
		case opcode == mav.MAV_FTP_OPCODE_OPENFILERO:
			reply(ack, le.AppendUint32(nil, uint32(len(c.Definition)))...)
		default:
			reply(ack, le.AppendUint32(nil, ^crc32.Update(^uint32(0), crc32.IEEETable, c.Definition))...)
		}
	case mav.MAV_FTP_OPCODE_READFILE, mav.MAV_FTP_OPCODE_BURSTREADFILE:
		if size == 0 {
			size = chunk
		}
		if offset >= len(c.Definition) {
			reply(nak, mav.MAV_FTP_ERR_EOF)
		}
		for ; offset < len(c.Definition); offset += size {
			reply(ack, c.Definition[offset:min(offset+size, len(c.Definition))]...)
			if opcode == mav.MAV_FTP_OPCODE_READFILE {
				break
			}
		}
	default:
		reply(nak, mav.MAV_FTP_ERR_UNKNOWNCOMMAND)
	}
	return true
}
