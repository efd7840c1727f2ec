package card

import (
	"encoding/binary"
	"slices"
	"strings"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	blockLen = 239
	// A burst's blocks, and how many go in a step: SITL's rate on PX4, and about twice it on ArduCopter.
	arduPilotBurst, px4Burst         = 500, 147
	arduPilotPerStep, px4BurstInStep = 8, 64

	errIsDirectory, errNoSpace, errReadOnly, errNotEmpty = 21, 28, 30, 39
)

// Server serves a card over MAVLink FTP. It is an onboard.Device, and another device may hold one for its own component.
type Server struct {
	*Card
	dialect   Dialect
	component uint8
	// attached are the other devices that use this card.
	attached []onboard.Device

	board *onboard.Board
	file  *openFile
	last  ftpPacket
	burst burst
	// queued holds the requests that ArduCopter leaves waiting while it sends a burst.
	queued []ftpPacket
	// staleExists is PX4's habit of giving EEXIST as the reason for every NAK, once it has met it.
	staleExists bool
}

type openFile struct {
	node    *node
	data    []byte
	writing bool
	// readSize is the one size of read that a generated file allows on ArduCopter.
	readSize int
}

type burst struct {
	next ftpPacket
	left int
}

type ftpPacket struct {
	peer                     mavlink.Address
	seq                      uint16
	session, opcode, answers uint8
	complete                 bool
	offset                   uint32
	size                     int
	data                     []byte
}

// NewServer serves a card as one of the vehicle's components.
func NewServer(c *Card, d Dialect, component uint8) *Server {
	return &Server{Card: c, dialect: d, component: component}
}

// Attach runs devices that share the card as parts of this one.
func (s *Server) Attach(devices ...onboard.Device) { s.attached = append(s.attached, devices...) }

// Receive implements onboard.Device.
func (s *Server) Receive(b *onboard.Board, f mavlink.Frame) bool {
	if f.MsgID != mav.MsgFileTransferProtocol {
		return slices.ContainsFunc(s.attached, func(d onboard.Device) bool { return d.Receive(b, f) })
	}
	m := mavlink.Decode[mav.FileTransferProtocol](f)
	if !b.ForSystem(m.TargetSystem) || m.TargetComponent != s.component && m.TargetComponent != 0 {
		return false
	}
	s.follow(b)
	p := m.Payload[:]
	request := ftpPacket{peer: f.Source, seq: binary.LittleEndian.Uint16(p), session: p[2], opcode: p[3], size: int(p[4]),
		offset: binary.LittleEndian.Uint32(p[8:]), data: p[12:][:min(int(p[4]), blockLen)]}
	const arduPilotQueue = 5
	if s.dialect == PX4 || s.burst.left == 0 {
		s.serve(request)
	} else if len(s.queued) < arduPilotQueue {
		s.queued = append(s.queued, request)
	}
	return true
}

// follow forgets what a reboot forgets.
func (s *Server) follow(b *onboard.Board) {
	if s.board != b {
		*s = Server{Card: s.Card, dialect: s.dialect, component: s.component, attached: s.attached, board: b}
	}
}

// Step implements onboard.Device.
func (s *Server) Step(b *onboard.Board) {
	s.follow(b)
	for _, d := range s.attached {
		d.Step(b)
	}
	for n := either(s.dialect, arduPilotPerStep, px4BurstInStep); n > 0 && s.burst.left > 0; n-- {
		s.sendBurst()
	}
	for len(s.queued) > 0 && s.burst.left == 0 {
		request := s.queued[0]
		s.queued = s.queued[1:]
		s.serve(request)
	}
}

func either[T any](d Dialect, arduPilot, px4 T) T {
	if d == PX4 {
		return px4
	}
	return arduPilot
}

func (s *Server) sendBurst() {
	p := &s.burst.next
	if int(p.offset) >= len(s.file.data) {
		s.burst.left = 0
		s.send(s.refuse(*p, mav.MAV_FTP_ERR_EOF))
		return
	}
	s.burst.left--
	p.data = s.file.data[p.offset:min(int(p.offset)+p.size, len(s.file.data))]
	p.complete = s.burst.left == 0 || s.dialect == ArduPilot && len(p.data) < p.size
	s.send(*p)
	p.seq, p.offset = p.seq+1, p.offset+uint32(len(p.data))
}

func (s *Server) serve(request ftpPacket) {
	if s.last.opcode != 0 && request.seq+1 == s.last.seq && (s.dialect == ArduPilot || len(s.last.data) <= 4) {
		s.send(s.last)
		return
	}
	answer := ftpPacket{peer: request.peer, seq: request.seq + 1, session: request.session, opcode: mav.MAV_FTP_OPCODE_ACK, answers: request.opcode}
	data, refusal := s.carryOut(request)
	if refusal == nil || s.dialect == PX4 || request.opcode == mav.MAV_FTP_OPCODE_LISTDIRECTORY {
		answer.offset = request.offset
	}
	switch answer.data = data; {
	case refusal != nil:
		s.send(s.refuse(answer, refusal...))
	case request.opcode == mav.MAV_FTP_OPCODE_BURSTREADFILE:
		if answer.size = blockLen; s.dialect == ArduPilot && request.size > 0 {
			answer.size = request.size
		}
		s.burst = burst{next: answer, left: either(s.dialect, arduPilotBurst, px4Burst)}
	default:
		s.send(answer)
	}
}

func (s *Server) refuse(p ftpPacket, reason ...byte) ftpPacket {
	if s.dialect == PX4 {
		if s.staleExists = s.staleExists || reason[0] == mav.MAV_FTP_ERR_FILEEXISTS; s.staleExists {
			reason = []byte{mav.MAV_FTP_ERR_FILEEXISTS}
		}
	}
	p.opcode, p.data = mav.MAV_FTP_OPCODE_NAK, reason
	return p
}

func (s *Server) send(p ftpPacket) {
	s.last = p
	m := &mav.FileTransferProtocol{TargetSystem: p.peer.System, TargetComponent: p.peer.Component}
	binary.LittleEndian.PutUint16(m.Payload[:], p.seq)
	m.Payload[2], m.Payload[3], m.Payload[4], m.Payload[5] = p.session, p.opcode, uint8(len(p.data)), p.answers
	if p.complete {
		m.Payload[6] = 1
	}
	binary.LittleEndian.PutUint32(m.Payload[8:], p.offset)
	copy(m.Payload[12:], p.data)
	s.board.SendAs(s.component, m)
}

// carryOut gives a request's data, or the reason for its NAK.
func (s *Server) carryOut(r ftpPacket) (data, refusal []byte) {
	name, second, _ := strings.Cut(string(r.data), "\x00")
	if r.size > blockLen {
		return nil, []byte{mav.MAV_FTP_ERR_INVALIDDATASIZE}
	}
	switch r.opcode {
	case mav.MAV_FTP_OPCODE_NONE:
		return nil, nil
	case mav.MAV_FTP_OPCODE_TERMINATESESSION, mav.MAV_FTP_OPCODE_RESETSESSION:
		if s.file == nil && s.dialect == PX4 && r.opcode == mav.MAV_FTP_OPCODE_TERMINATESESSION {
			return nil, []byte{mav.MAV_FTP_ERR_INVALIDSESSION}
		}
		s.file, s.burst = nil, burst{}
		return nil, nil
	case mav.MAV_FTP_OPCODE_LISTDIRECTORY:
		return s.list(name, int(r.offset))
	case mav.MAV_FTP_OPCODE_OPENFILERO, mav.MAV_FTP_OPCODE_CREATEFILE:
		return s.open(name, r.opcode == mav.MAV_FTP_OPCODE_CREATEFILE)
	case mav.MAV_FTP_OPCODE_READFILE, mav.MAV_FTP_OPCODE_BURSTREADFILE, mav.MAV_FTP_OPCODE_WRITEFILE:
		return s.access(r)
	case mav.MAV_FTP_OPCODE_CREATEDIRECTORY:
		return nil, s.create(name, &node{directory: true})
	case mav.MAV_FTP_OPCODE_REMOVEFILE, mav.MAV_FTP_OPCODE_REMOVEDIRECTORY:
		return nil, s.remove(name)
	case mav.MAV_FTP_OPCODE_RENAME:
		return nil, s.rename(name, second)
	case mav.MAV_FTP_OPCODE_CALCFILECRC:
		return s.checksum(name)
	}
	return nil, []byte{either[byte](s.dialect, mav.MAV_FTP_ERR_FAIL, mav.MAV_FTP_ERR_UNKNOWNCOMMAND)}
}
