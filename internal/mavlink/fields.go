package mavlink

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"mavgate/internal/mavlink/mav"
)

// Value reads one field of a payload in a form that JSON can hold: a number, a string or a list of numbers.
// A float that is not finite is the string "NaN", "+Inf" or "-Inf", and an integer that a float64 would round is a string of digits.
func Value(f mav.Field, payload []byte) any {
	var full [255]byte
	copy(full[:], payload)
	b := full[f.Offset:][:f.Size()*max(f.Count, 1)]
	if f.Type == "char" {
		return Text(b)
	}
	if f.Count == 0 {
		return Scalar(f, b)
	}
	list := make([]any, f.Count)
	for i := range list {
		list[i] = Scalar(f, b[i*f.Size():])
	}
	return list
}

// Scalar reads one number of f's type from the start of b, as Value does.
func Scalar(f mav.Field, b []byte) any {
	const exact = 1 << 53
	var wide [8]byte
	copy(wide[:f.Size()], b)
	bits, spare := binary.LittleEndian.Uint64(wide[:]), 64-8*f.Size()
	var text string
	var fits bool
	switch signed := int64(bits<<spare) >> spare; {
	case f.Type == "float" || f.Type == "double":
		v := math.Float64frombits(bits)
		if f.Type == "float" {
			v = float64(math.Float32frombits(uint32(bits)))
		}
		text, fits = strconv.FormatFloat(v, 'g', -1, 8*f.Size()), !math.IsNaN(v) && !math.IsInf(v, 0)
	case strings.HasPrefix(f.Type, "int"):
		text, fits = strconv.FormatInt(signed, 10), -exact <= signed && signed <= exact
	default:
		text, fits = strconv.FormatUint(bits, 10), bits <= exact
	}
	if fits {
		return json.Number(text)
	}
	return text
}

// SetValue is the inverse of Value, on a payload of full length. It rounds no integer and cuts nothing short; a short list ends in zeros.
func SetValue(f mav.Field, payload []byte, value any) error {
	b := payload[f.Offset:][:f.Size()*max(f.Count, 1)]
	text, isText := value.(string)
	list, isList := value.([]any)
	switch {
	case f.Type == "char" && (!isText || len(text) > len(b) || strings.ContainsRune(text, 0)):
		return fmt.Errorf("%s must be a string of at most %d bytes, with no NUL", f.Name, len(b))
	case f.Type == "char":
		SetText(b, text)
		return nil
	case f.Count == 0:
		return setScalar(f, b, value)
	case !isList || len(list) > f.Count:
		return fmt.Errorf("%s must be a list of at most %d numbers", f.Name, f.Count)
	}
	clear(b)
	for i, v := range list {
		if err := setScalar(f, b[i*f.Size():], v); err != nil {
			return err
		}
	}
	return nil
}

func setScalar(f mav.Field, b []byte, value any) error {
	text := fmt.Sprint(value)
	var bits uint64
	var err error
	switch {
	case f.Type == "float" || f.Type == "double":
		var v float64
		v, err = strconv.ParseFloat(text, 8*f.Size())
		if bits = math.Float64bits(v); f.Type == "float" {
			bits = uint64(math.Float32bits(float32(v)))
		}
	case strings.HasPrefix(f.Type, "int"):
		var v int64
		v, err = strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 8*f.Size())
		bits = uint64(v)
	default:
		bits, err = strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 8*f.Size())
	}
	if err != nil {
		return fmt.Errorf("%s is of type %s, which cannot hold %.40q", f.Name, f.Type, text)
	}
	copy(b[:f.Size()], binary.LittleEndian.AppendUint64(nil, bits))
	return nil
}
