package scene

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"mavgate/internal/geo"
)

// The limits of a scene file.
const (
	Version    = 1
	MaxBytes   = 1 << 20
	MaxObjects = 500

	maxLabel            = 40
	furthest geo.Meters = 10000
	smallest geo.Meters = 0.05
	largest  geo.Meters = 200
)

const example = `{"version": 1, "objects": [{"label": "car", "east_m": 10, "north_m": 15}]}`

// Parse reads a scene file, which is JSON in UTF-8.
func Parse(data []byte) (*Scene, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("a scene holds at most %d bytes, and this one has %d", MaxBytes, len(data))
	}
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > Version {
		return nil, fmt.Errorf("the scene is of version %d, and this mavgate reads version %d; use a newer mavgate", head.Version, Version)
	}
	var file struct {
		Version int               `json:"version"`
		Objects []json.RawMessage `json:"objects"`
	}
	switch err := strictly(data, &file); {
	case err != nil:
		return nil, fmt.Errorf("%w; a scene looks like %s", err, example)
	case file.Version != Version || file.Objects == nil:
		return nil, fmt.Errorf("a scene needs its version and a list of objects, as in %s", example)
	case len(file.Objects) > MaxObjects:
		return nil, fmt.Errorf("the scene has %d objects; give at most %d", len(file.Objects), MaxObjects)
	}
	s := &Scene{Objects: make([]Object, len(file.Objects))}
	for i, raw := range file.Objects {
		var err error
		if s.Objects[i], err = parseObject(raw); err != nil {
			return nil, fmt.Errorf("object %d: %w", i+1, err)
		}
	}
	return s, nil
}

func strictly(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be this %.40s", strings.TrimSpace("the value "+kind.Field), kind.Value)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file ends too soon")
	case err != nil:
		return fmt.Errorf("%.80s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(data[d.InputOffset():])) > 0:
		return errors.New("there is text after the scene's end")
	}
	return nil
}

func parseObject(raw json.RawMessage) (Object, error) {
	// A place that is left out is refused, and not taken for the pad.
	o := Object{East: 2 * furthest, North: 2 * furthest}
	if err := strictly(raw, &o); err != nil {
		return o, fmt.Errorf("%w; the keys are label, east_m, north_m, heading_deg, color, length_m, width_m and height_m", err)
	}
	o.Label = strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(o.Label, "_", " "))), " ")
	o.Color = strings.ToLower(o.Color)
	return o, o.check()
}

func (o Object) check() error {
	length, width, height := o.Size()
	_, known := colorNamed(o.Paint())
	odd := func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	switch {
	case o.Label == "" || len(o.Label) > maxLabel || strings.ContainsFunc(o.Label, odd):
		return fmt.Errorf("the label is %.40q; give 1 to %d letters, digits and spaces", o.Label, maxLabel)
	case geo.Abs(o.East) > furthest || geo.Abs(o.North) > furthest:
		return fmt.Errorf("give the %s an east_m and a north_m, each within %g m of the first pad", o.Label, furthest)
	case geo.Abs(o.Heading) > 360:
		return fmt.Errorf("heading_deg is %g; give 0 to 360", o.Heading)
	case min(length, width, height) < smallest || max(length, width, height) > largest:
		return fmt.Errorf("the %s is %g by %g by %g m; give sizes from %g to %g m", o.Label, length, width, height, smallest, largest)
	case !known:
		return fmt.Errorf("there is no color %.20q; give one of %s", o.Color, colorNames())
	}
	return nil
}
