package forward

import (
	"encoding/binary"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// tellEvery bounds how often the station and the gate are told in words of a dropped frame.
const tellEvery = 5 * time.Second

// deny answers a dropped frame in the autopilot's name, as a station listens to no other.
// It reports whether it was time to say why, too.
func (r *Relay) deny(f mavlink.Frame, pilot mavlink.Address, why string, now time.Time) (told bool) {
	if reply := denial(f); reply != nil {
		_ = r.station.Send(pilot, reply) // a station that misses it times out instead
	}
	if now.Sub(r.told) < tellEvery {
		return false
	}
	r.told = now
	text := &mav.Statustext{Severity: mav.MAV_SEVERITY_WARNING}
	mavlink.SetText(text.Text[:], "mavgate did not pass that on: "+why)
	_ = r.station.Send(pilot, text)
	return true
}

// denial is the refusal that a frame's protocol has, or nil.
func denial(f mavlink.Frame) mav.Message {
	to, m := f.Source, f.Message()
	if c, ok := asCommand(m); ok {
		return &mav.CommandAck{Command: c.id, Result: mav.MAV_RESULT_DENIED, TargetSystem: to.System, TargetComponent: to.Component}
	}
	if list, ok := listWritten(m); ok {
		return &mav.MissionAck{Type: mav.MAV_MISSION_DENIED, MissionType: list, TargetSystem: to.System, TargetComponent: to.Component}
	}
	request, ok := m.(*mav.FileTransferProtocol)
	if !ok {
		return nil
	}
	nak := &mav.FileTransferProtocol{TargetSystem: to.System, TargetComponent: to.Component}
	binary.LittleEndian.PutUint16(nak.Payload[:], binary.LittleEndian.Uint16(request.Payload[:])+1)
	nak.Payload[ftpSession], nak.Payload[ftpAnswered] = request.Payload[ftpSession], request.Payload[ftpOpcode]
	nak.Payload[ftpOpcode], nak.Payload[ftpSize], nak.Payload[ftpData] = mav.MAV_FTP_OPCODE_NAK, 1, mav.MAV_FTP_ERR_FILEPROTECTED
	return nak
}
