package forward

import (
	"cmp"
	"fmt"
	"strings"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// A pace says when Allow is asked about a frame.
type pace uint8

const (
	each        pace = iota
	streamed         // once a second
	uploadStart      // each, and it opens an upload
	uploadItem       // only outside an open upload
	read             // never, and it needs no control
	heartbeat        // never, but it needs control
)

// A class is what a frame from the station amounts to.
type class struct {
	Request
	pace pace
	list uint8 // of an upload, the MAV_MISSION_TYPE
}

// Places in the payload of FILE_TRANSFER_PROTOCOL.
const ftpSession, ftpOpcode, ftpSize, ftpAnswered, ftpData = 2, 3, 4, 5, 12

func set[T comparable](members ...T) map[T]bool {
	s := make(map[T]bool, len(members))
	for _, m := range members {
		s[m] = true
	}
	return s
}

var (
	readMessages = set[uint32](mav.MsgPing, mav.MsgTimesync, mav.MsgAutopilotVersionRequest, mav.MsgRequestEvent,
		mav.MsgParamRequestRead, mav.MsgParamRequestList, mav.MsgParamExtRequestRead, mav.MsgParamExtRequestList,
		mav.MsgMissionRequestList, mav.MsgMissionRequest, mav.MsgMissionRequestInt, mav.MsgFenceFetchPoint, mav.MsgRallyFetchPoint,
		mav.MsgLogRequestList, mav.MsgLogRequestEnd)
	readOpcodes = set[uint8](mav.MAV_FTP_OPCODE_NONE, mav.MAV_FTP_OPCODE_TERMINATESESSION, mav.MAV_FTP_OPCODE_RESETSESSION,
		mav.MAV_FTP_OPCODE_LISTDIRECTORY, mav.MAV_FTP_OPCODE_OPENFILERO, mav.MAV_FTP_OPCODE_READFILE,
		mav.MAV_FTP_OPCODE_LISTDIRECTORYWITHTIME, mav.MAV_FTP_OPCODE_CALCFILECRC, mav.MAV_FTP_OPCODE_BURSTREADFILE)

	// quietWrites and quietStreams change something other than where the aircraft goes.
	quietWrites = set[uint32](mav.MsgParamExtSet, mav.MsgLogErase, mav.MsgSetupSigning, mav.MsgFencePoint, mav.MsgRallyPoint,
		mav.MsgPlayTune, mav.MsgPlayTuneV2, mav.MsgLedControl, mav.MsgDigicamControl)
	quietStreams = set[uint32](mav.MsgGpsRtcmData, mav.MsgGpsInjectData, mav.MsgSystemTime, mav.MsgTerrainData, mav.MsgTerrainCheck,
		mav.MsgLogRequestData, mav.MsgLoggingAck, mav.MsgRemoteLogBlockStatus, mav.MsgStatustext, mav.MsgCommandAck, mav.MsgRadioStatus,
		mav.MsgMountControl, mav.MsgGimbalManagerSetAttitude, mav.MsgGimbalManagerSetPitchyaw, mav.MsgGimbalManagerSetManualControl,
		mav.MsgOpenDroneIdBasicId, mav.MsgOpenDroneIdSelfId, mav.MsgOpenDroneIdOperatorId, mav.MsgOpenDroneIdSystem, mav.MsgOpenDroneIdSystemUpdate)
	// steeringWrites are single acts. Whatever is in no list is taken for a stream that steers.
	steeringWrites = set[uint32](mav.MsgMissionSetCurrent, mav.MsgSetGpsGlobalOrigin, mav.MsgSetHomePosition)
)

// classify judges a frame that is meant for an autopilot of the given MAV_AUTOPILOT.
func classify(f mavlink.Frame, kind uint8) class {
	m := f.Message()
	if c, ok := asCommand(m); ok {
		return c.classify(kind)
	}
	c := class{Request: Request{What: cmp.Or(mav.Name(f.MsgID), fmt.Sprintf("message %d", f.MsgID))}}
	if list, ok := listWritten(m); ok {
		c.listWrite(m, list)
		return c
	}
	switch m := m.(type) {
	case *mav.Heartbeat:
		c.pace = heartbeat
	case *mav.SetMode:
		c.Steers, c.Recover = true, recoveryMode(kind, m.BaseMode, m.CustomMode)
		c.Detail = map[string]any{"base_mode": m.BaseMode, "custom_mode": m.CustomMode}
	case *mav.ParamSet:
		c.parameter(m, kind)
	case *mav.MissionAck: // it closes a download; any other result could cancel an upload of ours
		c.readIf(m.Type == mav.MAV_MISSION_ACCEPTED)
	case *mav.RequestDataStream:
		c.readIf(m.StartStop == 1 && m.ReqMessageRate > 0)
		c.Detail = map[string]any{"stream": m.ReqStreamId, "rate_hz": m.ReqMessageRate, "start": m.StartStop}
	case *mav.FileTransferProtocol:
		c.file(m)
	default:
		c.Steers = !quietWrites[f.MsgID] && !quietStreams[f.MsgID]
		if !quietWrites[f.MsgID] && !steeringWrites[f.MsgID] {
			c.pace = streamed
		}
		c.readIf(readMessages[f.MsgID])
	}
	return c
}

func (c *class) readIf(pure bool) {
	if pure {
		c.pace = read
	}
}

func (c *class) parameter(m *mav.ParamSet, kind uint8) {
	encoding := exchange.Cast
	if kind == mav.MAV_AUTOPILOT_PX4 {
		encoding = exchange.Bytewise
	}
	p := encoding.Decode(mav.ParamValue{ParamId: m.ParamId, ParamValue: m.ParamValue, ParamType: m.ParamType})
	c.Detail = map[string]any{"name": p.Name, "value": number(p.Value)}
	// This is no parameter: it tells PX4 that the station has the list in its cache.
	c.readIf(kind == mav.MAV_AUTOPILOT_PX4 && p.Name == "_HASH_CHECK")
}

func (c *class) file(m *mav.FileTransferProtocol) {
	opcode := m.Payload[ftpOpcode]
	c.Detail = map[string]any{"opcode": opcode}
	if opcode == mav.MAV_FTP_OPCODE_WRITEFILE {
		c.pace = streamed
		return
	}
	path := mavlink.Text(m.Payload[ftpData:])
	c.Detail["path"] = path
	c.Steers = strings.Contains(strings.ToUpper(path), "@MISSION") // ArduPilot takes a mission as a file too
	c.readIf(readOpcodes[opcode])
}

// listWritten finds the mission, fence or rally list that a message writes to.
func listWritten(m mav.Message) (list uint8, ok bool) {
	switch m := m.(type) {
	case *mav.MissionCount:
		return m.MissionType, true
	case *mav.MissionWritePartialList:
		return m.MissionType, true
	case *mav.MissionClearAll:
		return m.MissionType, true
	case *mav.MissionItem:
		return m.MissionType, true
	case *mav.MissionItemInt:
		return m.MissionType, true
	}
	return 0, false
}

func (c *class) listWrite(m mav.Message, list uint8) {
	// A mission that is being flown changes course as soon as it is rewritten.
	c.list, c.Steers = list, list != mav.MAV_MISSION_TYPE_FENCE && list != mav.MAV_MISSION_TYPE_RALLY
	c.Detail = map[string]any{"mission_type": list}
	switch m := m.(type) {
	case *mav.MissionCount:
		c.pace, c.Detail["count"] = uploadStart, m.Count
	case *mav.MissionWritePartialList:
		c.pace, c.Detail["first"], c.Detail["last"] = uploadStart, m.StartIndex, m.EndIndex
	case *mav.MissionItem:
		c.item(m.Current, float64(m.X), float64(m.Y), float64(m.Z))
	case *mav.MissionItemInt:
		c.item(m.Current, float64(m.X), float64(m.Y), float64(m.Z))
	}
}

// item tells a part of an upload from ArduPilot's "fly here now", which is an item whose current is 2 or 3.
func (c *class) item(current uint8, x, y, z float64) {
	c.Detail["current"], c.Detail["position"] = current, numbers(x, y, z)
	if current > 1 {
		c.Steers = true
	} else {
		c.pace = uploadItem
	}
}
