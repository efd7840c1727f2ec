package exchange

import (
	"context"
	"math"
	"strconv"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Rule ids of a parameter write.
const (
	// BadValue is for a value that the parameter's type cannot hold.
	BadValue = "parameter.value"
	// NotStored is for a write after which the autopilot holds something else.
	NotStored = "parameter.not_stored"
)

// exactInFloat is the end of the run of whole numbers that a float32 holds.
const exactInFloat = 1 << 24

// integerTypes describes the integer types by their names in state.Parameter.
var integerTypes = map[string]struct {
	code        uint8
	least, most float64
}{
	"uint8":  {mav.MAV_PARAM_TYPE_UINT8, 0, math.MaxUint8},
	"int8":   {mav.MAV_PARAM_TYPE_INT8, math.MinInt8, math.MaxInt8},
	"uint16": {mav.MAV_PARAM_TYPE_UINT16, 0, math.MaxUint16},
	"int16":  {mav.MAV_PARAM_TYPE_INT16, math.MinInt16, math.MaxInt16},
	"uint32": {mav.MAV_PARAM_TYPE_UINT32, 0, math.MaxUint32},
	"int32":  {mav.MAV_PARAM_TYPE_INT32, math.MinInt32, math.MaxInt32},
}

// WriteParameter sets one parameter, and returns it as it was read before and after.
// With the rule NotStored, after is what the autopilot holds. Any other failure once the write has left has an unknown outcome.
func WriteParameter(ctx context.Context, p Port, name string, value float64, e Encoding) (before, after state.Parameter, err error) {
	if before, err = ReadParameter(ctx, p, name, e); err != nil {
		return before, after, err
	}
	write, err := e.encode(p.Target(), before, value)
	if err != nil {
		return before, after, err
	}
	want, start := e.Decode(mav.ParamValue{ParamValue: write.ParamValue, ParamType: write.ParamType}).Value, time.Now()
	// The write goes out even when the value seems to be there already: what was read may be a straggler.
	if err := p.Send(write); err != nil {
		return before, after, err
	}
	for sends, last := 1, before; ; sends, last = sends+1, after {
		if after, err = readBack(ctx, p, name, e); err != nil {
			return before, state.Parameter{}, unconfirmed(name, err)
		}
		if after.Value == want {
			return before, after, nil
		}
		// The old value may mean that the write was lost. Another one, read twice, is the autopilot's last word.
		if s := p.Snapshot(); sends >= tries(&s) || after.Value != before.Value && after.Value == last.Value {
			return before, after, fault.New(NotStored, "the parameter may be read-only, or limited by the autopilot; do not repeat the call unchanged",
				"the autopilot holds %s = %s, not the %s that was written; before, it held %s",
				name, plain(after.Value), plain(want), plain(before.Value)).Quoting(s.Complaints(start))
		}
		if err := p.Send(write); err != nil && !fault.Is(err, fault.LinkDown) {
			return before, state.Parameter{}, unconfirmed(name, err)
		}
	}
}

// readBack reads a parameter that was just written. A PARAM_VALUE does not say what it answers,
// so nothing listens until the write's echo and the answers to earlier requests have had time to pass.
func readBack(ctx context.Context, p Port, name string, e Encoding) (state.Parameter, error) {
	lifetime.Pause(ctx, resendAfter)
	return ReadParameter(ctx, p, name, e)
}

func unconfirmed(name string, err error) error {
	f := fault.From(err)
	if f.Rule == UnknownParameter { // it answered to this name a moment ago
		f = fault.New(fault.NoAnswer, "", "the autopilot stopped answering")
	}
	f = fault.Unknown(f.Rule, "the write of %s was sent and could not be read back: %s", name, f.Cause)
	f.Remedy = "do not assume either way: call get_connection_status, then get_parameter"
	return f
}

// encode makes the write of a value, or refuses one that the autopilot would round, clamp or wrap.
func (e Encoding) encode(to mavlink.Address, old state.Parameter, value float64) (*mav.ParamSet, error) {
	m := &mav.ParamSet{TargetSystem: to.System, TargetComponent: to.Component, ParamType: mav.MAV_PARAM_TYPE_REAL32, ParamValue: float32(value)}
	mavlink.SetText(m.ParamId[:], old.Name)
	refuse := func(remedy string) error {
		return fault.New(BadValue, remedy, "%s has the type %s and cannot be set to %s; nothing was written", old.Name, old.Type, plain(value))
	}
	integer, ok := integerTypes[old.Type]
	if !ok {
		switch nearest := shortest(m.ParamValue); {
		case math.IsNaN(nearest) || math.IsInf(nearest, 0):
			return nil, refuse("give a finite number within ±3.4e38")
		case nearest != value && float64(m.ParamValue) != value:
			return nil, refuse("a float keeps about seven digits; the nearest that it holds is " + plain(nearest))
		}
		return m, nil
	}
	if e == Cast {
		integer.least, integer.most = max(integer.least, -exactInFloat), min(integer.most, exactInFloat)
	}
	if value != math.Trunc(value) || value < integer.least || value > integer.most { // NaN differs from itself
		return nil, refuse("give a whole number from " + plain(integer.least) + " to " + plain(integer.most))
	}
	m.ParamType = integer.code
	if e == Bytewise {
		m.ParamValue = math.Float32frombits(uint32(int64(value)))
	}
	return m, nil
}

// plain writes a number without an exponent, unless it is huge or tiny.
func plain(v float64) string {
	if size := math.Abs(v); size >= 1 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Check refuses a value that WriteParameter would, without asking the vehicle.
func (e Encoding) Check(old state.Parameter, value float64) error {
	_, err := e.encode(mavlink.Address{}, old, value)
	return err
}

// Rounds reports whether a parameter that was read in this encoding may have lost its last bits.
func (e Encoding) Rounds(p state.Parameter) bool {
	_, integer := integerTypes[p.Type]
	return e == Cast && integer && math.Abs(p.Value) >= exactInFloat
}
