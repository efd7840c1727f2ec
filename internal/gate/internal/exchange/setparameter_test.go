package exchange_test

import (
	"context"
	"math"
	"testing"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// storedParameter is a vehicle's one parameter, P, as it travels.
type storedParameter struct {
	kind  uint8
	value float32
	// write, if set, stands in for storing what was sent.
	write func()
}

func (s *storedParameter) message(value float32) mav.Message {
	m := &mav.ParamValue{ParamType: s.kind, ParamValue: value}
	mavlink.SetText(m.ParamId[:], "P")
	return m
}

func (s *storedParameter) serve(p *port) {
	p.Script = func(m mav.Message) error {
		switch set, ok := m.(*mav.ParamSet); {
		case ok && s.write != nil:
			s.write()
		case ok && set.ParamType == s.kind:
			s.value = set.ParamValue
		}
		p.Reply(20*ms, s.message(s.value))
		return nil
	}
}

func TestWriteParameterEncodesByFirmware(t *testing.T) {
	for name, c := range map[string]struct {
		kind     uint8
		encoding exchange.Encoding
		value    float64
		bits     uint32
	}{
		"cast":            {mav.MAV_PARAM_TYPE_INT8, exchange.Cast, -128, math.Float32bits(-128)},
		"cast at its end": {mav.MAV_PARAM_TYPE_INT32, exchange.Cast, 1 << 24, math.Float32bits(1 << 24)},
		"bytewise":        {mav.MAV_PARAM_TYPE_INT32, exchange.Bytewise, 1<<24 + 1, 1<<24 + 1},
		"a NaN's bits":    {mav.MAV_PARAM_TYPE_INT32, exchange.Bytewise, -1, math.MaxUint32},
		"signalling NaN":  {mav.MAV_PARAM_TYPE_INT32, exchange.Bytewise, 0x7F800001, 0x7F800001},
		"float":           {mav.MAV_PARAM_TYPE_REAL32, exchange.Bytewise, 0.1, math.Float32bits(0.1)},
		"unchanged":       {mav.MAV_PARAM_TYPE_REAL32, exchange.Cast, 0, 0},
	} {
		bubble(t, name, func(t *testing.T, p *port) {
			s := storedParameter{kind: c.kind}
			s.serve(p)
			before, after, err := exchange.WriteParameter(t.Context(), p, "P", c.value, c.encoding)
			if err != nil || before.Value != 0 || after.Value != c.value || math.Float32bits(s.value) != c.bits || len(sent[*mav.ParamSet](p)) != 1 {
				t.Errorf("got %+v, %+v, %v, and the bits %#x", before, after, err, math.Float32bits(s.value))
			}
		})
	}
}

func TestWriteParameterRefusesWhatTheTypeCannotHold(t *testing.T) {
	for kind, values := range map[uint8][]float64{
		mav.MAV_PARAM_TYPE_INT8:   {128, -129, 1.5, math.NaN(), math.Inf(1)},
		mav.MAV_PARAM_TYPE_UINT16: {-1, 65536},
		mav.MAV_PARAM_TYPE_INT32:  {1<<24 + 1, -1<<24 - 1},
		mav.MAV_PARAM_TYPE_REAL32: {1e39, 1e-50, 1<<24 + 1, 0.123456789, math.NaN()},
	} {
		bubble(t, "", func(t *testing.T, p *port) {
			(&storedParameter{kind: kind}).serve(p)
			for _, v := range values {
				_, _, err := exchange.WriteParameter(t.Context(), p, "P", v, exchange.Cast)
				outcome{rule: exchange.BadValue, says: "nothing was written"}.check(t, err)
			}
			if writes := sent[*mav.ParamSet](p); len(writes) > 0 {
				t.Errorf("sent %+v", writes)
			}
		})
	}
}

func TestWriteParameterIsProvedOnlyByReadingBack(t *testing.T) {
	for name, c := range map[string]struct {
		write func(p *port, s *storedParameter, cancel func())
		want  outcome
	}{
		"two writes lost": {write: func(p *port, s *storedParameter, _ func()) {
			if len(sent[*mav.ParamSet](p)) == 2 {
				s.value = 9
			}
		}},
		"an echo of a write that did not stay": {
			func(p *port, s *storedParameter, _ func()) { p.Reply(100*ms, s.message(9)) },
			outcome{rule: exchange.NotStored, says: "holds P = 1, not the 9"}},
		"clamped": {
			func(_ *port, s *storedParameter, _ func()) { s.value = 5 },
			outcome{rule: exchange.NotStored, says: "holds P = 5"}},
		"read-only": {
			func(p *port, _ *storedParameter, _ func()) { p.Say(ms, "Param write denied") },
			outcome{rule: exchange.NotStored, says: "Param write denied"}},
		"the link lost": {
			func(p *port, _ *storedParameter, _ func()) {
				p.Script = func(mav.Message) error { return nil }
				p.Silence(0)
			},
			outcome{rule: fault.LinkLost, unknown: true}},
		"the uplink lost": {
			func(p *port, _ *storedParameter, _ func()) { p.Script = func(mav.Message) error { return nil } },
			outcome{rule: fault.NoAnswer, unknown: true}},
		"cancelled": {
			func(_ *port, _ *storedParameter, cancel func()) { time.AfterFunc(ms, cancel) },
			outcome{rule: fault.Cancelled, unknown: true}},
	} {
		bubble(t, name, func(t *testing.T, p *port) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s := &storedParameter{kind: mav.MAV_PARAM_TYPE_INT16, value: 1}
			s.write = func() { c.write(p, s, cancel) }
			s.serve(p)
			_, _, err := exchange.WriteParameter(ctx, p, "P", 9, exchange.Cast)
			c.want.check(t, err)
		})
	}
}
