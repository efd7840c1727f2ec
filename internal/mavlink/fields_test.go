package mavlink_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// The typed structs, which are checked against other implementations' frames, are the oracle.
func TestEveryFieldReadsAndWritesAsItsStructDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spec := range mav.Specs() {
		payload, copied := make([]byte, spec.Len), make([]byte, spec.Len)
		for i := range payload {
			payload[i] = byte(1+random.IntN(0x3f)) | byte(random.IntN(2)<<7) // no NUL and no NaN, whose other bits are not kept
		}
		m := mav.New(spec.ID)
		m.Unmarshal(payload)
		for i, f := range mav.Fields(spec.ID) {
			value, typed := mavlink.Value(f, payload), reflect.ValueOf(m).Elem().Field(i)
			if f.Type != "char" && fmt.Sprint(value) != fmt.Sprint(typed) {
				t.Errorf("%s.%s is %v; want %v", spec.Name, f.Name, value, typed)
			}
			if err := mavlink.SetValue(f, copied, value); err != nil {
				t.Errorf("%s: %v", spec.Name, err)
			}
		}
		if !bytes.Equal(payload, copied) {
			t.Errorf("%s came back as %x; want %x", spec.Name, copied, payload)
		}
	}
}

func TestWhatJSONCannotHoldIsText(t *testing.T) {
	payload := (&mav.WindCov{TimeUsec: math.MaxUint64, WindX: float32(math.NaN()), WindY: 0.1}).AppendPayload(nil)
	var values []any
	for _, f := range mav.Fields(mav.MsgWindCov)[:3] {
		values = append(values, mavlink.Value(f, payload))
	}
	if got, err := json.Marshal(values); string(got) != `["18446744073709551615","NaN",0.1]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAValueThatDoesNotFitIsRefused(t *testing.T) {
	for _, c := range []struct {
		field mav.Field
		value any
	}{
		{mav.Field{Type: "uint8"}, json.Number("256")}, {mav.Field{Type: "uint8"}, json.Number("-1")}, {mav.Field{Type: "int16"}, json.Number("1.5")},
		{mav.Field{Type: "float"}, json.Number("1e39")}, {mav.Field{Type: "float"}, true}, {mav.Field{Type: "float"}, nil}, {mav.Field{Type: "int32"}, "NaN"},
		{mav.Field{Type: "char", Count: 2}, "abc"}, {mav.Field{Type: "char", Count: 4}, "a\x00b"}, {mav.Field{Type: "char", Count: 2}, json.Number("1")},
		{mav.Field{Type: "uint8", Count: 1}, []any{1, 2}}, {mav.Field{Type: "uint8", Count: 1}, json.Number("1")},
	} {
		if mavlink.SetValue(c.field, make([]byte, 8), c.value) == nil {
			t.Errorf("a %+v took %v", c.field, c.value)
		}
	}
}
