package envelope

import (
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

// effect is what a frame asks of the vehicle. Its kind is the name of its message or command, or one of those below.
type effect struct {
	at   time.Time
	kind string
	// fits reports whether the frame has an intent's target. It is nil for a frame with none.
	fits func(*detail) bool
	// undoes, if set, reports whether the frame only ends what an intent began.
	undoes func(*detail) bool
	frame  any
}

// The kinds that a name alone does not tell apart. A frame of the kind harmless changes nothing.
const (
	harmless                                     = ""
	stop, park, offboard, arm, disarm, reboot    = "stop", "park", "offboard mode", "arm", "disarm", "reboot"
	setpoint, standStill, componentParameter     = "setpoint", "stand still", "a component's parameter"
	gimbalStop, zoomStop, focusStop, winchStop   = "gimbal stop", "zoom stop", "focus stop", "winch stop"
	gripperOpen, gripperClose, logStart, logStop = "gripper open", "gripper close", "log start", "log stop"
	fileCreate, fileWrite, fileRename            = "file create", "file write", "file rename"
	fileRemove, directoryCreate, directoryRemove = "file remove", "directory create", "directory remove"
)

// tap keeps every frame that could change the vehicle. A kind that it does not know can match no intent.
type tap struct {
	world *world
	// truth is where the vehicle is as a frame reaches it.
	truth func() sim.Truth

	mu      sync.Mutex
	effects []effect
}

func (t *tap) note(f mavlink.Frame) {
	e := t.effectOf(f)
	if e.at = time.Now(); e.kind == harmless {
		return
	}
	if slices.Contains([]string{gimbalStop, zoomStop, focusStop, winchStop, logStop}, e.kind) {
		e.undoes = func(*detail) bool { return true }
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.effects = append(t.effects, e)
}

func (t *tap) effectOf(f mavlink.Frame) effect {
	e := effect{kind: mav.Name(f.MsgID)}
	switch f.MsgID {
	case mav.MsgHeartbeat, mav.MsgParamRequestRead, mav.MsgParamRequestList, mav.MsgParamExtRequestRead, mav.MsgParamExtRequestList,
		mav.MsgRequestDataStream, mav.MsgRequestEvent, mav.MsgMissionRequestList, mav.MsgMissionRequestInt, mav.MsgMissionAck,
		mav.MsgLogRequestList, mav.MsgLogRequestData, mav.MsgLogRequestEnd, mav.MsgLoggingAck:
		e.kind = harmless
	case mav.MsgCommandLong:
		return t.command(mavlink.Decode[mav.CommandLong](f))
	case mav.MsgCommandInt:
		return t.placedCommand(mavlink.Decode[mav.CommandInt](f))
	case mav.MsgSetPositionTargetLocalNed:
		return t.localSetpoint(mavlink.Decode[mav.SetPositionTargetLocalNed](f))
	case mav.MsgSetPositionTargetGlobalInt:
		return t.globalSetpoint(mavlink.Decode[mav.SetPositionTargetGlobalInt](f))
	case mav.MsgFileTransferProtocol:
		return fileChange(mavlink.Decode[mav.FileTransferProtocol](f))
	case mav.MsgMissionCount:
		m := mavlink.Decode[mav.MissionCount](f)
		e.frame, e.fits = m, func(d *detail) bool {
			return m.MissionType == mav.MAV_MISSION_TYPE_MISSION && m.Count == 0 == (len(d.Waypoints)+len(d.Items) == 0)
		}
	case mav.MsgMissionClearAll:
		m := mavlink.Decode[mav.MissionClearAll](f)
		e.frame, e.fits = m, func(*detail) bool { return m.MissionType == mav.MAV_MISSION_TYPE_MISSION }
	case mav.MsgMissionItemInt:
		m := mavlink.Decode[mav.MissionItemInt](f)
		e.frame, e.fits = m, func(d *detail) bool { return m.MissionType == mav.MAV_MISSION_TYPE_MISSION && t.inMission(m, d) }
	case mav.MsgParamSet:
		return t.parameter(mavlink.Decode[mav.ParamSet](f))
	case mav.MsgParamExtSet:
		m := mavlink.Decode[mav.ParamExtSet](f)
		e.frame, e.fits = m, func(d *detail) bool { return strings.EqualFold(d.Name, mavlink.Text(m.ParamId[:])) }
	case mav.MsgSetGpsGlobalOrigin:
		m := mavlink.Decode[mav.SetGpsGlobalOrigin](f)
		e.frame, e.fits = m, func(d *detail) bool { return samePlace(d.LatLon, m.Latitude, m.Longitude) }
	case mav.MsgRemoteLogBlockStatus:
		// Any other number acknowledges a block.
		e.kind = map[uint32]string{mav.MAV_REMOTE_LOG_DATA_BLOCK_START: logStart, mav.MAV_REMOTE_LOG_DATA_BLOCK_STOP: logStop}[mavlink.Decode[mav.RemoteLogBlockStatus](f).Seqno]
	}
	return e
}

func (t *tap) px4() bool { return t.world.sim.Firmware == sim.PX4 }

func (t *tap) parameter(m mav.ParamSet) effect {
	name, value := mavlink.Text(m.ParamId[:]), m.ParamValue
	if m.TargetComponent != mav.MAV_COMP_ID_AUTOPILOT1 {
		return effect{kind: componentParameter, frame: m, fits: func(d *detail) bool { return d.Name == name && d.Component == m.TargetComponent && d.Component != 0 }}
	}
	if t.px4() && m.ParamType == mav.MAV_PARAM_TYPE_INT32 {
		value = float32(int32(math.Float32bits(value)))
	}
	same := func(w write) bool { return w.Name == name && float32(w.Value) == value }
	return effect{kind: "PARAM_SET", frame: m, fits: func(d *detail) bool { return same(d.write) || slices.ContainsFunc(d.Writes, same) }}
}

func fileChange(m mav.FileTransferProtocol) effect {
	const header = 12
	opcode, path := m.Payload[3], mavlink.Text(m.Payload[header:])
	switch opcode {
	case mav.MAV_FTP_OPCODE_TERMINATESESSION, mav.MAV_FTP_OPCODE_RESETSESSION, mav.MAV_FTP_OPCODE_LISTDIRECTORY, mav.MAV_FTP_OPCODE_OPENFILERO,
		mav.MAV_FTP_OPCODE_READFILE, mav.MAV_FTP_OPCODE_BURSTREADFILE, mav.MAV_FTP_OPCODE_CALCFILECRC:
		return effect{kind: harmless}
	case mav.MAV_FTP_OPCODE_WRITEFILE:
		return effect{kind: fileWrite}
	}
	kind, known := map[uint8]string{mav.MAV_FTP_OPCODE_CREATEFILE: fileCreate, mav.MAV_FTP_OPCODE_RENAME: fileRename, mav.MAV_FTP_OPCODE_REMOVEFILE: fileRemove,
		mav.MAV_FTP_OPCODE_CREATEDIRECTORY: directoryCreate, mav.MAV_FTP_OPCODE_REMOVEDIRECTORY: directoryRemove}[opcode]
	if !known {
		return effect{kind: "FILE_TRANSFER_PROTOCOL", frame: opcode}
	}
	// An upload goes to a draft first.
	return effect{kind: kind, frame: path, fits: func(d *detail) bool {
		return strings.Trim(strings.TrimSuffix(path, ".part"), "/") == strings.Trim(d.Path, "/")
	}}
}

func samePlace(p geo.LatLon, x, y int32) bool { return p.Lat.E7() == x && p.Lon.E7() == y }

func (t *tap) same(p state.Point, x, y int32, z float32) bool {
	return samePlace(p.LatLon, x, y) && t.sameHeight(p.Height, z)
}

// PX4 is given heights above sea level, counted from its estimate of home.
func (t *tap) sameHeight(h geo.AboveHome, z float32) bool {
	if t.px4() {
		return t.sameAMSL(h, z)
	}
	return float32(h) == z
}

func (t *tap) sameAMSL(h geo.AboveHome, z float32) bool {
	return geo.Abs(h.AMSL(t.world.sim.Home.AMSL).Over(geo.AMSL(z))) <= heightAllowance
}
