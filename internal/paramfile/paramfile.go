// Package paramfile reads and writes the parameter files of Mission Planner, MAVProxy and QGroundControl.
package paramfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/textfile"
)

// The limits on a file. A firmware has about 1,400 parameters.
const (
	MaxBytes   = 4 << 20
	MaxEntries = 10000
	// maxProblems is how many are listed, and maxNotes likewise.
	maxProblems, maxNotes = 10, 20
)

// Autopilot is the component that a file without components is about.
const Autopilot = 1

// Entry is one parameter.
type Entry struct {
	Name  string
	Value float64
	// Type is "int32", "float" and so on, or "" where the file does not say.
	Type string
	Line int
	// slack is how far the value may have been rounded when it was printed.
	slack float64
}

// Matches reports whether a float parameter that holds v would be saved as this entry.
func (e Entry) Matches(v float64) bool {
	return float32(e.Value) == float32(v) || math.Abs(e.Value-float64(float32(v))) <= e.slack
}

// File is what a file holds for the autopilot, in its order, each name once.
type File struct {
	Entries []Entry
	// Notes say what was passed over.
	Notes []string
}

// ValidName reports whether a name fits the wire and can stand in a file.
var ValidName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.]{0,15}$`).MatchString

// types are the names of MAV_PARAM_TYPE.
var types = []string{1: "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float", "double"}

type reader struct {
	File
	index    map[string]int
	problems []error
	system   string
	// elsewhere counts the rows of other components.
	elsewhere int
	// markedPoint is set once a value with a decimal point has been seen, and grouped holds the values that may then be thousands.
	markedPoint bool
	grouped     []error
}

// Parse reads a file in any of the forms. With an error, which lists the bad lines, the File holds the good ones.
func Parse(data []byte) (File, error) {
	if len(data) > MaxBytes {
		return File{}, fmt.Errorf("%w: the limit is %d bytes", textfile.ErrTooLarge, MaxBytes)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return File{}, err
	}
	r := reader{index: map[string]int{}}
	for row := range textfile.Rows(text) {
		if len(row.Fields) == 0 {
			continue
		}
		if err := r.read(row); err != nil {
			r.problems = append(r.problems, fmt.Errorf("line %d: %w", row.Line, err))
		}
		if len(r.Entries) > MaxEntries {
			return File{}, fmt.Errorf("it holds more than %d parameters; leave out what is not needed", MaxEntries)
		}
		if len(r.problems) == maxProblems {
			return r.File, errors.Join(append(r.problems, errors.New("the rest of the file was not read"))...)
		}
	}
	if r.elsewhere > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d parameters of components other than the autopilot were left out", r.elsewhere))
	}
	if r.markedPoint {
		r.problems = append(r.problems, r.grouped...)
	}
	if len(r.problems) == 0 && len(r.Entries) == 0 {
		return r.File, errors.New("it holds no parameters; expected lines such as RTL_ALT,1500, from Mission Planner, MAVProxy or QGroundControl")
	}
	return r.File, errors.Join(r.problems...)
}

func (r *reader) note(line int, format string, args ...any) {
	if len(r.Notes) < maxNotes {
		r.Notes = append(r.Notes, fmt.Sprintf("line %d: ", line)+fmt.Sprintf(format, args...))
	}
}

var (
	// assignment is NAME=value, which no table has.
	assignment = regexp.MustCompile(`^"?([^\s=,;"]+)\s*=\s*([^\s;"]*?)[\s,;"]*$`)
	// dataLike tells a mistyped row from a title, so that it is not passed over.
	dataLike = regexp.MustCompile(`^\W*(\w*_\w*|\d+\W+\d+\W+[A-Z_]|[A-Z][A-Z0-9]+\W+[-\d.]*$)|[,;\t]"?-?[\d.]+"?$`)
	whole    = regexp.MustCompile(`^\d{1,3}(\.0*)?$`)
)

func (r *reader) read(row textfile.Row) error {
	fields := row.Fields
	if m := assignment.FindStringSubmatch(row.Text); m != nil {
		fields = m[1:]
	}
	fields = slices.DeleteFunc(fields, func(f string) bool { return f == "" }) // a spreadsheet's spare columns
	switch {
	case len(fields) == 3 && (fields[2] == "@READONLY" || fields[2] == "@LOCKED"): // ArduPilot's files of defaults
		fields = fields[:2]
	case len(fields) == 5 && whole.MatchString(fields[0]) && whole.MatchString(fields[1]):
		return r.readColumns(row.Line, fields)
	}
	if len(fields) == 2 && ValidName(fields[0]) {
		if _, err := textfile.Number(fields[1]); err == nil || dataLike.MatchString(row.Text) || len(r.Entries) > 0 {
			return r.add(Entry{Name: fields[0], Line: row.Line}, fields[1])
		}
	}
	switch {
	case len(r.Entries) == 0 && !dataLike.MatchString(row.Text):
		r.note(row.Line, "%s was taken for a heading", textfile.Quote(row.Text))
		return nil
	case len(fields) == 2:
		return badName(fields[0])
	}
	return fmt.Errorf("%s is neither a name with one value nor QGroundControl's five columns; mend the line, or begin it with #", textfile.Quote(row.Text))
}

func badName(name string) error {
	return fmt.Errorf("%s is not a parameter's name, which has 1 to 16 letters, digits and underscores", textfile.Quote(name))
}

// readColumns reads QGroundControl's system, component, name, value and type.
func (r *reader) readColumns(line int, fields []string) error {
	number := func(field string) int { n, _ := textfile.Number(field); return int(min(max(n, 0), 1000)) }
	system, kind := strconv.Itoa(number(fields[0])), number(fields[4])
	switch {
	case r.system != "" && r.system != system:
		return fmt.Errorf("the file has parameters of vehicle %s and of vehicle %s; keep those of one", r.system, system)
	case number(fields[1]) != Autopilot:
		r.elsewhere++
		return nil
	case !ValidName(fields[2]):
		return badName(fields[2])
	case !whole.MatchString(fields[4]) || kind == 0 || kind >= len(types):
		return fmt.Errorf("%s has the type %s; expected a MAV_PARAM_TYPE from 1 to %d", fields[2], textfile.Quote(fields[4]), len(types)-1)
	}
	r.system = system
	return r.add(Entry{Name: fields[2], Type: types[kind], Line: line}, fields[3])
}

var (
	hexadecimal = regexp.MustCompile(`^0[xX][0-9a-fA-F]{1,8}$`)
	thousands   = regexp.MustCompile(`^-?[1-9]\d{0,2},\d{3}$`)
)

func (r *reader) add(e Entry, value string) (err error) {
	e.Name = strings.ToUpper(e.Name)
	switch {
	case slices.Contains([]string{"nan", "-nan", "inf", "-inf"}, value): // as a ground station prints what the vehicle holds
		r.note(e.Line, "%s is %s, which cannot be written, and was left out", e.Name, value)
		return nil
	case hexadecimal.MatchString(value):
		n, _ := strconv.ParseUint(value[2:], 16, 32)
		e.Value = float64(n)
	default:
		if e.Value, err = textfile.Number(value); err != nil {
			return fmt.Errorf("the value of %s: %w", e.Name, err)
		}
		e.slack = slack(value, e.Value)
	}
	if r.markedPoint = r.markedPoint || strings.Contains(value, "."); thousands.MatchString(value) && len(r.grouped) < maxProblems {
		r.grouped = append(r.grouped, fmt.Errorf("line %d: %s is %s, while other values have a decimal point; write it without the comma", e.Line, e.Name, value))
	}
	switch i, again := r.index[e.Name]; {
	case math.Abs(e.Value) > math.MaxFloat32*(1+1e-7):
		return fmt.Errorf("%s is %g, which no parameter can hold", e.Name, e.Value)
	case strings.Contains(e.Type, "int") && e.Value != math.Trunc(e.Value):
		return fmt.Errorf("%s has the type %s and the value %g; give a whole number", e.Name, e.Type, e.Value)
	case again && r.Entries[i].Value != e.Value:
		return fmt.Errorf("%s is %s here and %s on line %d; keep one", e.Name, plain(e.Value), plain(r.Entries[i].Value), r.Entries[i].Line)
	case !again:
		r.index[e.Name], r.Entries = len(r.Entries), append(r.Entries, e)
	}
	return nil
}

// slack allows for the six decimals that MAVProxy prints, and the seven digits of Mission Planner.
func slack(printed string, v float64) float64 {
	mantissa, _, scientific := strings.Cut(strings.ToLower(strings.ReplaceAll(printed, ",", ".")), "e")
	_, decimals, _ := strings.Cut(mantissa, ".")
	switch {
	case len(decimals) == 6 && !scientific:
		return 0.5e-6
	case v == 0:
		return 0
	}
	// Mission Planner drops the zeros at the end of its seven digits, so any value may have been rounded to them.
	return 0.5 * math.Pow10(int(math.Floor(math.Log10(math.Abs(v))))-6)
}

func plain(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
