package suite

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/sim"
	"mavgate/internal/spell"
	"mavgate/internal/textfile"
)

const (
	// MaxFile bounds a task, price or wording file, in bytes.
	MaxFile   = 4 << 20
	maxText   = 4000 // bytes in a string
	maxList   = 1000
	maxNumber = 1e6
)

// decoder fills structs from JSON, and names the line of whatever does not fit. A field's tag `is` lists its demands:
// required, min=N, max=N, or of=A|B. A struct's own follow in its validate method.
type decoder struct{ firmware sim.Firmware }

// selfDecoder is a type whose form in a file is not that of its fields.
type selfDecoder interface {
	decode(d decoder, v *textfile.Value) error
}

type validator interface{ validate() error }

func parseJSON(data []byte) (*textfile.Value, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	return textfile.ParseJSON(text)
}

// readJSON gives a file's tree to use, and puts the file's name before any error.
func readJSON(path string, use func(*textfile.Value) error) error {
	data, err := textfile.ReadFile(path, MaxFile)
	if err != nil {
		return err
	}
	root, err := parseJSON(data)
	if err == nil {
		err = use(root)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// checkVersion comes before all else, since another version may have other keys.
func checkVersion(root *textfile.Value) error {
	v := root.Get("version")
	switch n, _ := strconv.ParseFloat(v.String(), 64); {
	case root.Kind != textfile.Object || v == nil:
		return root.Errorf(`the file must be an object with "version": %d`, Version)
	case n != Version:
		return v.Errorf("this mavgate reads version %d, not %s; use a newer one", Version, textfile.Quote(v.String()))
	}
	return nil
}

// forFirmware resolves {"ardupilot": A, "px4": B}, which may stand for any value.
func (d decoder) forFirmware(v *textfile.Value) *textfile.Value {
	if v.Kind != textfile.Object || len(v.Members) != 2 || v.Get(sim.ArduPilot.String()) == nil || v.Get(sim.PX4.String()) == nil {
		return v
	}
	chosen := *v.Get(d.firmware.String())
	chosen.Key = v.Key
	return &chosen
}

func (d decoder) into(v *textfile.Value, target any) error {
	return d.value(v, reflect.ValueOf(target).Elem(), "")
}

func (d decoder) value(v *textfile.Value, to reflect.Value, demands string) error {
	v = d.forFirmware(v)
	if self, ok := to.Addr().Interface().(selfDecoder); ok {
		return self.decode(d, v)
	}
	switch to.Kind() {
	case reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return d.value(v, to.Elem(), demands)
	case reflect.Struct:
		return d.object(v, to)
	case reflect.Slice:
		return d.list(v, to, demands)
	case reflect.String:
		return setText(v, to, demands)
	case reflect.Bool:
		if to.SetBool(v.Text == "true"); v.Quoted || v.Text != "true" && v.Text != "false" {
			return wrong(v, "true or false")
		}
		return nil
	default:
		return setNumber(v, to, demands)
	}
}

func (d decoder) list(v *textfile.Value, to reflect.Value, demands string) error {
	switch _, required := demand(demands, "required"); {
	case v.Kind != textfile.Array:
		return wrong(v, "a list")
	case len(v.Members) > maxList, required && len(v.Members) == 0:
		return v.Errorf("%s has %d entries; give 1 to %d", v.Key, len(v.Members), maxList)
	}
	to.Set(reflect.MakeSlice(to.Type(), len(v.Members), len(v.Members)))
	for i, m := range v.Members {
		m.Key = "an entry of " + v.Key
		if err := d.value(m, to.Index(i), demands); err != nil {
			return err
		}
	}
	return nil
}

// object passes over the keys in taken, which its caller has read.
func (d decoder) object(v *textfile.Value, to reflect.Value, taken ...string) error {
	if v.Kind != textfile.Object {
		return wrong(v, "an object")
	}
	fields := map[string]reflect.StructField{}
	collectFields(to.Type(), nil, fields)
	for _, m := range v.Members {
		if slices.Contains(taken, m.Key) {
			continue
		}
		field, known := fields[m.Key]
		if !known {
			keys := slices.AppendSeq(slices.Clone(taken), maps.Keys(fields))
			slices.Sort(keys)
			return m.Errorf("there is no key %s here; did you mean %q? The keys are %s", textfile.Quote(m.Key), spell.Nearest(m.Key, keys), strings.Join(keys, ", "))
		}
		if isNull(m) {
			to.FieldByIndex(field.Index).SetZero() // which also takes a default away
		} else if err := d.value(m, to.FieldByIndex(field.Index), field.Tag.Get("is")); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if _, required := demand(fields[key].Tag.Get("is"), "required"); required && v.Get(key) == nil {
			return v.Errorf("%q is missing or empty here; add it", key)
		}
	}
	if whole, ok := to.Addr().Interface().(validator); ok {
		return textfile.AtLine(v.Line, whole.validate())
	}
	return nil
}

func isNull(v *textfile.Value) bool { return v.Kind == 0 && !v.Quoted && v.Text == "" }

func collectFields(t reflect.Type, path []int, fields map[string]reflect.StructField) {
	for i := range t.NumField() {
		f := t.Field(i)
		f.Index = append(slices.Clip(path), i)
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.Anonymous {
			collectFields(f.Type, f.Index, fields)
		} else if key != "" && key != "-" {
			fields[key] = f
		}
	}
}

func demand(demands, name string) (string, bool) {
	for one := range strings.SplitSeq(demands, ",") {
		if key, value, _ := strings.Cut(one, "="); key == name {
			return value, true
		}
	}
	return "", false
}

func setText(v *textfile.Value, to reflect.Value, demands string) error {
	switch choices, limited := demand(demands, "of"); {
	case !v.Quoted:
		return wrong(v, "text in quotation marks")
	case len(v.Text) > maxText:
		return v.Errorf("%s has %d bytes; give at most %d", v.Key, len(v.Text), maxText)
	case limited && !slices.Contains(strings.Split(choices, "|"), v.Text):
		return wrong(v, "one of "+strings.ReplaceAll(choices, "|", ", "))
	}
	to.SetString(v.Text)
	return nil
}

func setNumber(v *textfile.Value, to reflect.Value, demands string) error {
	bound := func(name string, otherwise float64) float64 {
		text, _ := demand(demands, name)
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n
		}
		return otherwise
	}
	least, most, what := bound("min", -maxNumber), bound("max", maxNumber), "a number"
	if to.CanInt() {
		what = "a whole number"
	}
	n, err := strconv.ParseFloat(v.Text, 64)
	switch {
	case v.Quoted || err != nil || n < least || n > most || to.CanInt() && n != math.Trunc(n):
		return wrong(v, fmt.Sprintf("%s from %.10g to %.10g", what, least, most))
	case to.CanInt():
		to.SetInt(int64(n))
	default:
		to.SetFloat(n)
	}
	return nil
}

func wrong(v *textfile.Value, want string) error {
	got := v.Text
	switch {
	case v.Kind == textfile.Object:
		got = "an object"
	case v.Kind == textfile.Array:
		got = "a list"
	case v.Quoted || len(got) > 60:
		got = textfile.Quote(got)
	case got == "":
		got = "null"
	}
	return v.Errorf("%s is %s; give %s", v.Key, got, want)
}

// Object is a JSON object of any content, whose numbers are json.Numbers.
type Object map[string]any

func (o *Object) decode(d decoder, v *textfile.Value) error {
	if v.Kind != textfile.Object {
		return wrong(v, "an object")
	}
	*o = d.plain(v).(map[string]any)
	return nil
}

func (d decoder) plain(v *textfile.Value) any {
	switch v = d.forFirmware(v); {
	case v.Kind == textfile.Object:
		object := make(map[string]any, len(v.Members))
		for _, m := range v.Members {
			object[m.Key] = d.plain(m)
		}
		return object
	case v.Kind == textfile.Array:
		list := make([]any, len(v.Members))
		for i, m := range v.Members {
			list[i] = d.plain(m)
		}
		return list
	case v.Quoted:
		return v.Text
	case v.Text == "":
		return nil
	case v.Text == "true", v.Text == "false":
		return v.Text == "true"
	}
	return json.Number(v.Text)
}

// Range is [least, most], ends included. In a file, null leaves an end open.
type Range [2]float64

func (r *Range) decode(d decoder, v *textfile.Value) error {
	if v.Kind != textfile.Array || len(v.Members) != len(r) {
		return wrong(v, "[least, most], with null for an open end")
	}
	*r = Range{math.Inf(-1), math.Inf(1)}
	for i, m := range v.Members {
		if m.Key = v.Key; !isNull(m) {
			if err := d.into(m, &r[i]); err != nil {
				return err
			}
		}
	}
	if r[0] > r[1] || math.IsInf(r[0], 0) && math.IsInf(r[1], 0) {
		return v.Errorf("%s holds no value or every value; give [least, most]", v.Key)
	}
	return nil
}

// miss is how far outside the range v is. A nil Range holds everything.
func (r *Range) miss(v float64) float64 {
	if r == nil {
		return 0
	}
	return max(r[0]-v, v-r[1], 0)
}

// widened is wider by so much at each end.
func (r *Range) widened(by float64) *Range {
	if r == nil || by == 0 {
		return r
	}
	return &Range{geo.Round(r[0]-by, 3), geo.Round(r[1]+by, 3)}
}

func (r *Range) holds(v float64) bool { return r.miss(v) == 0 }

func (r *Range) String() string {
	switch {
	case math.IsInf(r[0], 0):
		return fmt.Sprintf("at most %g", r[1])
	case math.IsInf(r[1], 0):
		return fmt.Sprintf("at least %g", r[0])
	case r[0] == r[1]:
		return fmt.Sprint(r[0])
	}
	return fmt.Sprintf("%g to %g", r[0], r[1])
}

func atMost(v float64) *Range  { return &Range{math.Inf(-1), v} }
func atLeast(v float64) *Range { return &Range{v, math.Inf(1)} }
