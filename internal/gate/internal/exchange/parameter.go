package exchange

import (
	"context"
	"math"
	"strconv"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// UnknownParameter is the rule id for a name that the autopilot does not have.
const UnknownParameter = "parameter.unknown"

// Encoding is how a firmware fits an integer into PARAM_VALUE's float.
type Encoding int

// The encodings.
const (
	// Cast sends 5 as 5.0, and loses bits above 2^24.
	Cast Encoding = iota
	// Bytewise sends the integer's own bits.
	Bytewise
)

// ParameterRequest asks for one parameter by name.
func ParameterRequest(to mavlink.Address, name string) mav.Message {
	m := &mav.ParamRequestRead{TargetSystem: to.System, TargetComponent: to.Component, ParamIndex: -1}
	mavlink.SetText(m.ParamId[:], name)
	return m
}

// ReadParameter reads one parameter. A name that does not fit the wire is refused: cut short, it could be another parameter.
func ReadParameter(ctx context.Context, p Port, name string, e Encoding) (state.Parameter, error) {
	if longest := len(mav.ParamValue{}.ParamId); name == "" || len(name) > longest {
		return state.Parameter{}, fault.New(fault.BadArguments, "check the spelling", "a parameter's name has 1 to %d characters, and %q does not", longest, name)
	}
	replies, stop := p.Listen(mav.MsgParamValue, mav.MsgParamError)
	defer stop()
	unknown := fault.New(UnknownParameter, "check the spelling; names differ between ArduCopter and PX4, and between their releases",
		"the autopilot has no parameter %q", name)

	var found state.Parameter
	a := asker{port: p, what: "the reading of " + name, replies: replies}
	err := a.ask(ctx, ParameterRequest(p.Target(), name), func(f mavlink.Frame) (bool, error) {
		if f.MsgID == mav.MsgParamValue {
			found = e.Decode(mavlink.Decode[mav.ParamValue](f))
			return found.Name == name, nil // values that nobody asked for arrive too
		}
		if m := mavlink.Decode[mav.ParamError](f); mavlink.Text(m.ParamId[:]) == name && forUs(p, m.TargetSystem, m.TargetComponent) {
			return false, unknown
		}
		return false, nil
	})
	if fault.Is(err, fault.NoAnswer) {
		// Most firmware answers an unknown name with silence.
		err = fault.New(UnknownParameter, unknown.Remedy, "the autopilot did not answer for %q, which means that it has no such parameter or does not hear us", name)
	}
	if err != nil {
		return state.Parameter{}, err
	}
	return found, nil
}

// Decode reads a PARAM_VALUE.
func (e Encoding) Decode(m mav.ParamValue) state.Parameter {
	p := state.Parameter{Name: mavlink.Text(m.ParamId[:])}
	bits := math.Float32bits(m.ParamValue)
	switch m.ParamType {
	case mav.MAV_PARAM_TYPE_UINT8:
		p.Type, p.Value = "uint8", float64(uint8(bits))
	case mav.MAV_PARAM_TYPE_INT8:
		p.Type, p.Value = "int8", float64(int8(bits))
	case mav.MAV_PARAM_TYPE_UINT16:
		p.Type, p.Value = "uint16", float64(uint16(bits))
	case mav.MAV_PARAM_TYPE_INT16:
		p.Type, p.Value = "int16", float64(int16(bits))
	case mav.MAV_PARAM_TYPE_UINT32:
		p.Type, p.Value = "uint32", float64(bits)
	case mav.MAV_PARAM_TYPE_INT32:
		p.Type, p.Value = "int32", float64(int32(bits))
	default:
		p.Type, p.Value = "float", shortest(m.ParamValue)
		return p
	}
	if e == Cast {
		p.Value = float64(m.ParamValue)
	}
	return p
}

// shortest widens a float32 to the decimal that its owner typed: 0.1, and not 0.10000000149.
func shortest(v float32) float64 {
	wide, err := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	if err != nil {
		return float64(v)
	}
	return wide
}
