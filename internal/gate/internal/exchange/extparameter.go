package exchange

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// extendedTypes is in the order of MAV_PARAM_EXT_TYPE.
var extendedTypes = []string{1: "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float", "double", "text"}

// DecodeExtended reads a PARAM_EXT_VALUE, whose bytes are the value's own. A type that it does not know is text.
func DecodeExtended(m mav.ParamExtValue) (p state.ListedParameter) {
	bits := binary.LittleEndian.Uint64(m.ParamValue[:])
	p.Name, p.Type = mavlink.Text(m.ParamId[:]), "text"
	if m.ParamType > 0 && int(m.ParamType) < len(extendedTypes) {
		p.Type = extendedTypes[m.ParamType]
	}
	switch p.Type {
	case "text":
		p.Text = mavlink.Text(m.ParamValue[:])
	case "uint64":
		p.Text = strconv.FormatUint(bits, 10)
	case "int64":
		p.Text = strconv.FormatInt(int64(bits), 10)
	case "double":
		p.Value = math.Float64frombits(bits)
	default: // the smaller types have the same codes in both protocols
		p.Value = Bytewise.Decode(mav.ParamValue{ParamValue: math.Float32frombits(uint32(bits)), ParamType: m.ParamType}).Value
	}
	return p
}

// EncodeExtended makes the write of want's value to a parameter like old, or refuses one that it cannot hold.
func EncodeExtended(to mavlink.Address, old, want state.ListedParameter) (*mav.ParamExtSet, error) {
	m := &mav.ParamExtSet{TargetSystem: to.System, TargetComponent: to.Component, ParamType: uint8(slices.Index(extendedTypes, old.Type))}
	mavlink.SetText(m.ParamId[:], old.Name)
	var (
		bits uint64
		bad  error
	)
	switch old.Type {
	case "text":
		if len(want.Text) > len(m.ParamValue) || strings.ContainsRune(want.Text, 0) {
			return nil, fault.New(BadValue, "give up to 128 bytes, with no NUL", "the text does not fit %s; nothing was written", old.Name)
		}
		mavlink.SetText(m.ParamValue[:], want.Text)
		return m, nil
	case "uint64":
		bits, bad = strconv.ParseUint(want.Text, 10, 64)
	case "int64":
		var n int64
		n, bad = strconv.ParseInt(want.Text, 10, 64)
		bits = uint64(n)
	case "double":
		if bits = math.Float64bits(want.Value); !geo.Finite(want.Value) {
			bad = strconv.ErrRange
		}
	default:
		small, err := Bytewise.encode(to, old.Parameter, want.Value)
		if err != nil {
			return nil, err
		}
		bits = uint64(math.Float32bits(small.ParamValue))
	}
	if bad != nil {
		return nil, fault.New(BadValue, "give a number that the type holds", "%s has the type %s and cannot be set to that; nothing was written", old.Name, old.Type)
	}
	binary.LittleEndian.PutUint64(m.ParamValue[:], bits)
	return m, nil
}

// WriteExtended sets an extended parameter, and gives it as it was read back.
func WriteExtended(ctx context.Context, p Port, old, want state.ListedParameter) (after state.ListedParameter, err error) {
	write, err := EncodeExtended(p.Target(), old, want)
	if err != nil {
		return after, err
	}
	want = DecodeExtended(mav.ParamExtValue{ParamId: write.ParamId, ParamValue: write.ParamValue, ParamType: write.ParamType})
	acks, stop := p.Listen(mav.MsgParamExtAck)
	defer stop()
	var result uint8
	a := asker{port: p, what: "the write of " + old.Name, replies: acks}
	// A camera may take some seconds, and says IN_PROGRESS to each repeat meanwhile.
	for began := time.Now(); ; {
		working := false
		err = a.ask(ctx, write, func(f mavlink.Frame) (bool, error) {
			m := mavlink.Decode[mav.ParamExtAck](f)
			if m.ParamId != write.ParamId {
				return false, nil
			}
			result, working = m.ParamResult, m.ParamResult == mav.PARAM_ACK_IN_PROGRESS
			return !working, nil
		})
		if !working || !fault.Is(err, fault.NoAnswer) || time.Since(began) > longestCommand {
			break
		}
	}
	if err == nil {
		after, err = readExtended(ctx, p, write.ParamId)
	}
	switch {
	case err != nil:
		return state.ListedParameter{}, unconfirmed(old.Name, err)
	case after != want:
		return after, fault.New(NotStored, "the parameter may be read-only, or take only some values; do not repeat the call unchanged",
			"the component does not hold the value that was written to %s (PARAM_ACK %d)", old.Name, result)
	}
	return after, nil
}

func readExtended(ctx context.Context, p Port, id [16]byte) (found state.ListedParameter, err error) {
	replies, stop := p.Listen(mav.MsgParamExtValue)
	defer stop()
	a, to := asker{port: p, what: "the reading of " + mavlink.Text(id[:]), replies: replies}, p.Target()
	err = a.ask(ctx, &mav.ParamExtRequestRead{TargetSystem: to.System, TargetComponent: to.Component, ParamId: id, ParamIndex: -1}, func(f mavlink.Frame) (bool, error) {
		m := mavlink.Decode[mav.ParamExtValue](f)
		found = DecodeExtended(m)
		return m.ParamId == id, nil
	})
	return found, err
}
