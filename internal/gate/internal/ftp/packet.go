package ftp

import (
	"encoding/binary"
	"fmt"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	headerLen = 12
	// BlockLen is the most data in one message. Every read asks for this much: ArduCopter's @PARAM allows only one size.
	BlockLen = 239
)

// The rule ids of this package's failures.
const (
	Missing  = "vehicle_file.missing"
	Exists   = "vehicle_file.exists"
	Failed   = "vehicle_file.failed"
	TooLarge = "vehicle_file.too_large"
	Damaged  = "vehicle_file.damaged"
)

type packet struct {
	seq             uint16
	session, opcode uint8
	// answers is the opcode of the request.
	answers  uint8
	complete bool
	offset   uint32
	// size is the length of data, or what a read asks for.
	size uint8
	data []byte
}

func (p packet) message(to mavlink.Address) mav.Message {
	m := &mav.FileTransferProtocol{TargetSystem: to.System, TargetComponent: to.Component}
	binary.LittleEndian.PutUint16(m.Payload[:], p.seq)
	m.Payload[2], m.Payload[3], m.Payload[4] = p.session, p.opcode, max(p.size, uint8(len(p.data)))
	binary.LittleEndian.PutUint32(m.Payload[8:], p.offset)
	copy(m.Payload[headerLen:], p.data)
	return m
}

// reply reads a frame that holds a well-formed answer to this station.
func reply(f mavlink.Frame, self mavlink.Address) (packet, bool) {
	m := mavlink.Decode[mav.FileTransferProtocol](f)
	b := m.Payload[:]
	p := packet{seq: binary.LittleEndian.Uint16(b), session: b[2], opcode: b[3], size: b[4], answers: b[5], complete: b[6] != 0,
		offset: binary.LittleEndian.Uint32(b[8:])}
	ours := (m.TargetSystem == 0 || m.TargetSystem == self.System) && (m.TargetComponent == 0 || m.TargetComponent == self.Component)
	if !ours || p.size > BlockLen || p.opcode != mav.MAV_FTP_OPCODE_ACK && (p.opcode != mav.MAV_FTP_OPCODE_NAK || p.size == 0) {
		return packet{}, false
	}
	p.data = b[headerLen:][:p.size]
	return p, true
}

// refusal is the reason of a NAK, or MAV_FTP_ERR_NONE.
func (p packet) refusal() uint8 {
	if p.opcode == mav.MAV_FTP_OPCODE_ACK {
		return mav.MAV_FTP_ERR_NONE
	}
	return max(p.data[0], mav.MAV_FTP_ERR_FAIL)
}

// ended reports a NAK for the end of a file. Once PX4 has met EEXIST, it gives that as the reason for every NAK.
func (p packet) ended() bool {
	return p.refusal() == mav.MAV_FTP_ERR_EOF || p.refusal() == mav.MAV_FTP_ERR_FILEEXISTS
}

func (p packet) number() uint32 {
	var b [4]byte
	copy(b[:], p.data)
	return binary.LittleEndian.Uint32(b[:])
}

// errnos are those that Linux, NuttX and ChibiOS number alike.
var errnos = map[uint8]string{5: "the storage gave an input or output error", 13: "access is denied", 20: "a part of the path is not a directory",
	21: "it is a directory", 28: "the storage is full", 30: "the storage is read-only"}

// failure is the fault of a NAK, or nil.
func (p packet) failure(what string) error {
	why := fmt.Sprintf("error %d", p.refusal())
	switch p.refusal() {
	case mav.MAV_FTP_ERR_NONE:
		return nil
	case mav.MAV_FTP_ERR_FILENOTFOUND:
		return fault.New(Missing, "call list_vehicle_files to see what is there", "%s failed: the vehicle has no such file or directory", what)
	case mav.MAV_FTP_ERR_FILEEXISTS:
		return fault.New(Exists, "choose another path", "%s failed: the vehicle says that it exists already", what)
	case mav.MAV_FTP_ERR_UNKNOWNCOMMAND:
		return fault.New(fault.Unsupported, "do without it", "%s failed: this component does not know the request", what)
	case mav.MAV_FTP_ERR_FILEPROTECTED:
		why = "the path is protected; PX4 writes only below /fs/microsd"
	case mav.MAV_FTP_ERR_INVALIDSESSION, mav.MAV_FTP_ERR_NOSESSIONSAVAILABLE:
		why = "another station is transferring a file, or the vehicle has closed this one"
	case mav.MAV_FTP_ERR_FAILERRNO:
		if p.size > 1 {
			if why = errnos[p.data[1]]; why == "" {
				why = fmt.Sprintf("system error %d", p.data[1])
			}
		}
	}
	return fault.New(Failed, "check the path with list_vehicle_files, and repeat the call", "%s failed on the vehicle: %s", what, why)
}
