package service

import (
	"encoding/binary"
	"math"
	"slices"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// PeripheralID is the component of the Peripheral.
const PeripheralID = mav.MAV_COMP_ID_USER1

// Setting is one of a peripheral's parameters, as the bytes of its type.
type Setting struct {
	Name     string
	Type     uint8
	Value    [128]byte
	ReadOnly bool
}

// Peripheral is a part of the vehicle that has parameters of its own, in both protocols, and does nothing else. It speaks only when asked.
type Peripheral struct {
	Standard, Extended []Setting
	// Casts makes it send integers as ArduPilot does, and not bytewise.
	Casts bool
}

// NewPeripheral makes one with a parameter of each kind.
func NewPeripheral() *Peripheral {
	number := func(name string, kind uint8, bits uint64) Setting {
		s := Setting{Name: name, Type: kind}
		binary.LittleEndian.PutUint64(s.Value[:], bits)
		return s
	}
	text := func(name, value string, readOnly bool) Setting {
		s := Setting{Name: name, Type: mav.MAV_PARAM_EXT_TYPE_CUSTOM, ReadOnly: readOnly}
		mavlink.SetText(s.Value[:], value)
		return s
	}
	return &Peripheral{
		Standard: []Setting{number("LAMP_MODE", mav.MAV_PARAM_TYPE_INT32, 2), number("LAMP_GAIN", mav.MAV_PARAM_TYPE_REAL32, uint64(math.Float32bits(0.5)))},
		Extended: []Setting{text("LAMP_NAME", "searchlight", false), text("LAMP_SERIAL", "A-0001", true),
			number("LAMP_TILT", mav.MAV_PARAM_EXT_TYPE_INT8, 0xf6), number("LAMP_KEY", mav.MAV_PARAM_EXT_TYPE_UINT64, math.MaxUint64)},
	}
}

// Step implements onboard.Device.
func (*Peripheral) Step(*onboard.Board) {}

func pick(list []Setting, id [16]byte, index int16) (int, bool) {
	i := int(index)
	if index < 0 {
		i = slices.IndexFunc(list, func(s Setting) bool { return s.Name == mavlink.Text(id[:]) })
	}
	return i, i >= 0 && i < len(list)
}

// Receive implements onboard.Device.
func (p *Peripheral) Receive(b *onboard.Board, f mavlink.Frame) bool {
	var mine bool
	addressed := func(system, component uint8) bool {
		mine = b.ForSystem(system) && component == PeripheralID
		return mine
	}
	switch f.MsgID {
	case mav.MsgCommandLong:
		if c := onboard.DecodeCommand(f); addressed(c.To.System, c.To.Component) {
			b.SendAs(PeripheralID, c.Ack(mav.MAV_RESULT_UNSUPPORTED))
		}
	case mav.MsgParamRequestRead:
		m := mavlink.Decode[mav.ParamRequestRead](f)
		if i, ok := pick(p.Standard, m.ParamId, m.ParamIndex); addressed(m.TargetSystem, m.TargetComponent) && ok {
			p.sendStandard(b, i)
		}
	case mav.MsgParamSet:
		m := mavlink.Decode[mav.ParamSet](f)
		if i, ok := pick(p.Standard, m.ParamId, -1); addressed(m.TargetSystem, m.TargetComponent) && ok {
			bits := math.Float32bits(m.ParamValue)
			if p.casts(i) {
				bits = uint32(int32(m.ParamValue))
			}
			binary.LittleEndian.PutUint32(p.Standard[i].Value[:], bits)
			p.sendStandard(b, i)
		}
	case mav.MsgParamExtRequestRead:
		m := mavlink.Decode[mav.ParamExtRequestRead](f)
		if i, ok := pick(p.Extended, m.ParamId, m.ParamIndex); addressed(m.TargetSystem, m.TargetComponent) && ok {
			reply := &mav.ParamExtValue{ParamValue: p.Extended[i].Value, ParamType: p.Extended[i].Type, ParamCount: uint16(len(p.Extended)), ParamIndex: uint16(i)}
			mavlink.SetText(reply.ParamId[:], p.Extended[i].Name)
			b.SendAs(PeripheralID, reply)
		}
	case mav.MsgParamExtSet:
		if m := mavlink.Decode[mav.ParamExtSet](f); addressed(m.TargetSystem, m.TargetComponent) {
			b.SendAs(PeripheralID, p.setExtended(m))
		}
	}
	return mine
}

func (p *Peripheral) casts(i int) bool {
	return p.Casts && p.Standard[i].Type != mav.MAV_PARAM_TYPE_REAL32
}

func (p *Peripheral) sendStandard(b *onboard.Board, i int) {
	bits := binary.LittleEndian.Uint32(p.Standard[i].Value[:])
	m := &mav.ParamValue{ParamValue: math.Float32frombits(bits), ParamType: p.Standard[i].Type, ParamCount: uint16(len(p.Standard)), ParamIndex: uint16(i)}
	if mavlink.SetText(m.ParamId[:], p.Standard[i].Name); p.casts(i) {
		m.ParamValue = float32(int32(bits))
	}
	b.SendAs(PeripheralID, m)
}

func (p *Peripheral) setExtended(m mav.ParamExtSet) *mav.ParamExtAck {
	ack := &mav.ParamExtAck{ParamId: m.ParamId, ParamResult: mav.PARAM_ACK_FAILED}
	if i, ok := pick(p.Extended, m.ParamId, -1); ok {
		s := &p.Extended[i]
		if !s.ReadOnly && s.Type == m.ParamType {
			s.Value, ack.ParamResult = m.ParamValue, mav.PARAM_ACK_ACCEPTED
		}
		ack.ParamValue, ack.ParamType = s.Value, s.Type
	}
	return ack
}
