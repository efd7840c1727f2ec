package onboard

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// ListMessage is any message of the mission protocol, with the old float forms read as the integer ones.
type ListMessage struct {
	ID       uint32 // never MISSION_REQUEST or MISSION_ITEM
	From, To mavlink.Address
	List     uint8 // MAV_MISSION_TYPE
	Number   int   // the count, the sequence number, or an acknowledgement's result
	Float    bool  // it came in the old form
	Item     mav.MissionItemInt
}

// DecodeListMessage reads a frame, and reports whether it belongs to the mission protocol.
func DecodeListMessage(f mavlink.Frame) (ListMessage, bool) {
	l := ListMessage{ID: f.MsgID, From: f.Source}
	head := func(system, component, list uint8, number uint16) {
		l.To, l.List, l.Number = mavlink.Address{System: system, Component: component}, list, int(number)
	}
	switch f.MsgID {
	case mav.MsgMissionRequestList:
		m := mavlink.Decode[mav.MissionRequestList](f)
		head(m.TargetSystem, m.TargetComponent, m.MissionType, 0)
	case mav.MsgMissionClearAll:
		m := mavlink.Decode[mav.MissionClearAll](f)
		head(m.TargetSystem, m.TargetComponent, m.MissionType, 0)
	case mav.MsgMissionCount:
		m := mavlink.Decode[mav.MissionCount](f)
		head(m.TargetSystem, m.TargetComponent, m.MissionType, m.Count)
	case mav.MsgMissionAck:
		m := mavlink.Decode[mav.MissionAck](f)
		head(m.TargetSystem, m.TargetComponent, m.MissionType, uint16(m.Type))
	case mav.MsgMissionSetCurrent:
		m := mavlink.Decode[mav.MissionSetCurrent](f)
		head(m.TargetSystem, m.TargetComponent, mav.MAV_MISSION_TYPE_MISSION, m.Seq)
	case mav.MsgMissionRequest, mav.MsgMissionRequestInt: // the two have one layout
		m := mavlink.Decode[mav.MissionRequestInt](f)
		head(m.TargetSystem, m.TargetComponent, m.MissionType, m.Seq)
		l.ID, l.Float = mav.MsgMissionRequestInt, f.MsgID == mav.MsgMissionRequest
	case mav.MsgMissionItem, mav.MsgMissionItemInt: // these differ only in the type of x and y
		m := mavlink.Decode[mav.MissionItemInt](f)
		head(m.TargetSystem, m.TargetComponent, m.MissionType, m.Seq)
		l.ID, l.Float = mav.MsgMissionItemInt, f.MsgID == mav.MsgMissionItem
		if l.Float {
			old := mavlink.Decode[mav.MissionItem](f)
			m.X, m.Y = coordinate(old.X), coordinate(old.Y)
		}
		m.TargetSystem, m.TargetComponent = 0, 0
		l.Item = m
	default:
		return l, false
	}
	return l, true
}

func coordinate(degrees float32) int32 {
	if !(math.Abs(float64(degrees)) <= 180) {
		return math.MaxInt32
	}
	return geo.Degrees(degrees).E7()
}

// Ack is a MISSION_ACK for the sender of l.
func (l ListMessage) Ack(result uint8) *mav.MissionAck {
	return &mav.MissionAck{TargetSystem: l.From.System, TargetComponent: l.From.Component, Type: result, MissionType: l.List}
}

// Count is a MISSION_COUNT for the sender of l.
func (l ListMessage) Count(n int) *mav.MissionCount {
	return &mav.MissionCount{TargetSystem: l.From.System, TargetComponent: l.From.Component, Count: uint16(n), MissionType: l.List}
}

// Request asks the sender of l for an item, in the old form or the new.
func (l ListMessage) Request(seq int, old bool) mav.Message {
	m := mav.MissionRequestInt{TargetSystem: l.From.System, TargetComponent: l.From.Component, Seq: uint16(seq), MissionType: l.List}
	if old {
		return (*mav.MissionRequest)(&m)
	}
	return &m
}

// Answer is the item that the request l asked for, in the form that it asked in.
func (l ListMessage) Answer(m mav.MissionItemInt) mav.Message {
	m.TargetSystem, m.TargetComponent, m.Seq, m.MissionType = l.From.System, l.From.Component, uint16(l.Number), l.List
	if !l.Float {
		return &m
	}
	return &mav.MissionItem{
		TargetSystem: m.TargetSystem, TargetComponent: m.TargetComponent, Seq: m.Seq, MissionType: m.MissionType,
		Frame: m.Frame, Command: m.Command, Current: m.Current, Autocontinue: m.Autocontinue,
		Param1: m.Param1, Param2: m.Param2, Param3: m.Param3, Param4: m.Param4,
		X: float32(geo.FromE7(m.X)), Y: float32(geo.FromE7(m.Y)), Z: m.Z,
	}
}

// Datum is what an altitude is measured from.
type Datum int

// The datums of the global frames.
const (
	NotGlobal Datum = iota
	SeaLevel
	AboveHome
	AboveTerrain
)

// DatumOf reads a MAV_FRAME.
func DatumOf(frame uint8) Datum {
	switch frame {
	case mav.MAV_FRAME_GLOBAL, mav.MAV_FRAME_GLOBAL_INT:
		return SeaLevel
	case mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT:
		return AboveHome
	case mav.MAV_FRAME_GLOBAL_TERRAIN_ALT, mav.MAV_FRAME_GLOBAL_TERRAIN_ALT_INT:
		return AboveTerrain
	default:
		return NotGlobal
	}
}

// Locate is the point at a place and an altitude in a global frame. There is no terrain data, and ArduCopter
// then takes the terrain to be at sea level.
func (b *Board) Locate(at geo.LatLon, altitude float64, frame uint8) airframe.Vec {
	if DatumOf(frame) == AboveHome {
		altitude += b.Field.AMSL + b.Home.U
	}
	return b.Field.Local(at, altitude)
}

// LocateItem is the point of a mission or rally item.
func (b *Board) LocateItem(m mav.MissionItemInt) airframe.Vec {
	return b.Locate(Place(m.X, m.Y), float64(m.Z), m.Frame)
}

// NearestRally is the rally point nearest to the craft, if there is one.
func (b *Board) NearestRally() (nearest airframe.Vec, ok bool) {
	for _, item := range b.Lists[mav.MAV_MISSION_TYPE_RALLY] {
		if p := b.LocateItem(item); !ok || b.Pos().Range(p) < b.Pos().Range(nearest) {
			nearest, ok = p, true
		}
	}
	return nearest, ok
}

// Jumps counts how often each DO_JUMP item has been taken.
type Jumps map[int]int

// Next is the item that follows the DO_JUMP at an index: its target, while it has a repeat left. A count of
// -1 never ends.
func (j *Jumps) Next(index int, m mav.MissionItemInt) int {
	if m.Param2 != -1 && float32((*j)[index]) >= m.Param2 {
		return index + 1
	}
	if *j == nil {
		*j = Jumps{}
	}
	(*j)[index]++
	return max(Whole(float64(m.Param1)), 0)
}
