package exchange_test

import (
	"context"
	"math"
	"testing"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func id(name string) (field [16]byte) {
	copy(field[:], name)
	return field
}

func value(name string, v float32) mav.Message {
	return &mav.ParamValue{ParamId: id(name), ParamValue: v, ParamType: mav.MAV_PARAM_TYPE_REAL32, ParamIndex: 65535}
}

func TestReadParameter(t *testing.T) {
	const name = "COM_DISARM_PRFLT" // all 16 bytes, so no NUL
	right := value(name, 10)
	missing := func(name string, station uint8) mav.Message {
		return &mav.ParamError{ParamId: id(name), TargetSystem: station, Error: mav.MAV_PARAM_ERROR_DOES_NOT_EXIST}
	}
	for _, c := range []struct {
		name, ask string
		script    turns
		requests  int
		want      outcome
	}{
		{"clean", name, turns{{right}}, 1, outcome{}},
		{"lost twice", name, turns{{}, {}, {right, right}}, 3, outcome{}},
		{"among other values", name, turns{{value("COM_DISARM_PRFL", 1), value("STAT_RUNTIME", 2)}, {right}}, 2, outcome{}},
		{"foreign errors", name, turns{{missing("OTHER", us.System), missing(name, 255), right}}, 1, outcome{}},
		{"unknown, by an error", name, turns{{missing(name, us.System)}}, 1, outcome{rule: exchange.UnknownParameter, says: "has no parameter"}},
		{"unknown, by silence", name, nil, 6, outcome{rule: exchange.UnknownParameter, says: "or does not hear us"}},
		{"a name is not cut short", name + "X", turns{{right}}, 0, outcome{rule: fault.BadArguments}},
		{"no name", "", nil, 0, outcome{rule: fault.BadArguments}},
	} {
		bubble(t, c.name, func(t *testing.T, p *port) {
			c.script.play(p)
			got, err := exchange.ReadParameter(t.Context(), p, c.ask, exchange.Cast)
			c.want.check(t, err)
			if err == nil && got != (state.Parameter{Name: name, Value: 10, Type: "float"}) || len(p.Sent()) != c.requests {
				t.Errorf("got %+v in %d requests; want 10 in %d", got, len(p.Sent()), c.requests)
			}
			for _, m := range sent[*mav.ParamRequestRead](p) {
				if *m != (mav.ParamRequestRead{TargetSystem: 7, TargetComponent: 3, ParamId: id(name), ParamIndex: -1}) {
					t.Errorf("sent %+v", m)
				}
			}
		})
	}
	bubble(t, "a dead link is not an unknown name", func(t *testing.T, p *port) {
		p.Silence(0)
		_, err := exchange.ReadParameter(t.Context(), p, name, exchange.Cast)
		outcome{rule: fault.LinkLost}.check(t, err)
	})
	bubble(t, "cancelled", func(t *testing.T, p *port) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := exchange.ReadParameter(ctx, p, name, exchange.Cast)
		outcome{rule: fault.Cancelled}.check(t, err)
		if len(p.Sent()) != 0 {
			t.Errorf("sent %v", p.Sent())
		}
	})
}

func TestDecode(t *testing.T) {
	cast := math.Float32bits
	for _, c := range []struct {
		encoding exchange.Encoding
		wireType uint8
		bits     uint32
		kind     string
		want     float64
	}{
		{exchange.Cast, mav.MAV_PARAM_TYPE_INT32, cast(1500), "int32", 1500},
		{exchange.Cast, mav.MAV_PARAM_TYPE_INT16, cast(-5), "int16", -5},
		{exchange.Cast, mav.MAV_PARAM_TYPE_INT8, cast(-1), "int8", -1},
		{exchange.Cast, mav.MAV_PARAM_TYPE_REAL32, cast(0.1), "float", 0.1},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_REAL32, cast(0.14), "float", 0.14},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_INT32, 3, "int32", 3},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_INT32, 0xffffffff, "int32", -1},         // a quiet NaN
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_INT32, 0x7f800001, "int32", 2139095041}, // a signalling one
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_UINT32, 0xffffffff, "uint32", 4294967295},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_INT16, 0xfffe, "int16", -2},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_UINT16, 0xfffe, "uint16", 65534},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_INT8, 0x80, "int8", -128},
		{exchange.Bytewise, mav.MAV_PARAM_TYPE_UINT8, 0x80, "uint8", 128},
	} {
		f := mavlink.NewFrame(them, &mav.ParamValue{ParamId: id("P"), ParamType: c.wireType, ParamValue: math.Float32frombits(c.bits)})
		if got := c.encoding.Decode(mavlink.Decode[mav.ParamValue](f)); got != (state.Parameter{Name: "P", Type: c.kind, Value: c.want}) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
