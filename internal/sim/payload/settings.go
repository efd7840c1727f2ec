package payload

import (
	_ "embed" // for the definition file
	"encoding/binary"
	"math"
	"slices"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const definitionPath = "camera.xml"

//go:embed definition.xml
var definition []byte

// Setting is one of the camera's extended parameters. It is as wide as its type, and Value holds it exactly.
type Setting struct {
	Name      string
	Type      uint8
	Value     float64
	low, high float64
}

func factorySettings() []Setting {
	return []Setting{
		{"CAM_EXPMODE", mav.MAV_PARAM_EXT_TYPE_UINT8, 0, 0, 1},
		{"CAM_ISO", mav.MAV_PARAM_EXT_TYPE_UINT32, 100, 100, 1600},
		{"CAM_EV", mav.MAV_PARAM_EXT_TYPE_REAL32, 0, -2, 2},
		{"CAM_VIDRES", mav.MAV_PARAM_EXT_TYPE_UINT8, 0, 0, 1},
		{"CAM_VIDFPS", mav.MAV_PARAM_EXT_TYPE_INT16, 30, 30, 60},
		{"CAM_TEMP", mav.MAV_PARAM_EXT_TYPE_INT8, -4, -4, -4},
	}
}

func (s Setting) encode() (raw [128]byte) {
	switch s.Type {
	case mav.MAV_PARAM_EXT_TYPE_REAL32:
		binary.LittleEndian.PutUint32(raw[:], math.Float32bits(float32(s.Value)))
	case mav.MAV_PARAM_EXT_TYPE_UINT32:
		binary.LittleEndian.PutUint32(raw[:], uint32(s.Value))
	case mav.MAV_PARAM_EXT_TYPE_INT16:
		binary.LittleEndian.PutUint16(raw[:], uint16(int16(s.Value)))
	default:
		raw[0] = uint8(int16(s.Value))
	}
	return raw
}

func (s Setting) decode(raw [128]byte) float64 {
	switch s.Type {
	case mav.MAV_PARAM_EXT_TYPE_REAL32:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[:])))
	case mav.MAV_PARAM_EXT_TYPE_UINT32:
		return float64(binary.LittleEndian.Uint32(raw[:]))
	case mav.MAV_PARAM_EXT_TYPE_INT16:
		return float64(int16(binary.LittleEndian.Uint16(raw[:])))
	case mav.MAV_PARAM_EXT_TYPE_INT8:
		return float64(int8(raw[0]))
	}
	return float64(raw[0])
}

func (c *Camera) setting(id [16]byte) int {
	return slices.IndexFunc(c.Settings, func(s Setting) bool { return s.Name == mavlink.Text(id[:]) })
}

// parameter serves the extended parameter protocol.
func (c *Camera) parameter(b *onboard.Board, f mavlink.Frame) bool {
	mine := func(system, component uint8) bool { return b.ForSystem(system) && component == cameraID }
	switch f.MsgID {
	case mav.MsgParamExtRequestList:
		if m := mavlink.Decode[mav.ParamExtRequestList](f); mine(m.TargetSystem, m.TargetComponent) {
			for i := range c.Settings {
				c.sendSetting(b, i)
			}
			return true
		}
	case mav.MsgParamExtRequestRead:
		if m := mavlink.Decode[mav.ParamExtRequestRead](f); mine(m.TargetSystem, m.TargetComponent) {
			i := int(m.ParamIndex)
			if i < 0 {
				i = c.setting(m.ParamId)
			}
			c.sendSetting(b, i)
			return true
		}
	case mav.MsgParamExtSet:
		if m := mavlink.Decode[mav.ParamExtSet](f); mine(m.TargetSystem, m.TargetComponent) {
			b.SendAs(cameraID, c.write(m))
			return true
		}
	}
	return false
}

func (c *Camera) sendSetting(b *onboard.Board, i int) {
	if i >= 0 && i < len(c.Settings) {
		s := c.Settings[i]
		m := &mav.ParamExtValue{ParamValue: s.encode(), ParamType: s.Type, ParamCount: uint16(len(c.Settings)), ParamIndex: uint16(i)}
		copy(m.ParamId[:], s.Name)
		b.SendAs(cameraID, m)
	}
}

func (c *Camera) write(m mav.ParamExtSet) mav.Message {
	ack := &mav.ParamExtAck{ParamId: m.ParamId, ParamType: m.ParamType, ParamResult: mav.PARAM_ACK_VALUE_UNSUPPORTED}
	if i := c.setting(m.ParamId); i >= 0 {
		s := &c.Settings[i]
		if v := s.decode(m.ParamValue); m.ParamType == s.Type && v >= s.low && v <= s.high {
			ack.ParamResult = mav.PARAM_ACK_ACCEPTED
			if !c.Deaf {
				s.Value = v
			}
		}
		ack.ParamValue = s.encode()
	}
	return ack
}
