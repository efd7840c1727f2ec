package metadata

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"mavgate/internal/mavlink/mav"
)

// maxWords bounds each text of an event, before and after its arguments are put in.
const maxWords = 1000

// Events holds a firmware's definitions of its events.
type Events struct {
	byID map[uint32]definition
	// enums are named as "namespace::name".
	enums map[string]enum
}

type definition struct {
	Name, Type, Message, Description string
	Arguments                        []struct{ Type string }
	group, namespace                 string
}

type enum struct {
	Type     string
	Bitfield bool `json:"is_bitfield"`
	Entries  map[string]entry
}

type entry struct{ Name, Description string }

// ParseEvents reads an unpacked events file.
func ParseEvents(file []byte) (*Events, error) {
	var all struct {
		Components map[uint8]struct {
			Namespace string
			Enums     map[string]enum
			Groups    map[string]struct{ Events map[uint32]definition } `json:"event_groups"`
		}
	}
	if json.Unmarshal(file, &all) != nil || len(all.Components) == 0 {
		return nil, errors.New("it does not define events")
	}
	e := &Events{byID: map[uint32]definition{}, enums: map[string]enum{}}
	for id, c := range all.Components {
		for name, values := range c.Enums {
			e.enums[c.Namespace+"::"+name] = values
		}
		for group, g := range c.Groups {
			for sub, d := range g.Events {
				d.group, d.namespace = group, c.Namespace
				e.byID[uint32(id)<<24|sub] = d
			}
		}
	}
	return e, nil
}

// Event is an EVENT in words, which are the vehicle's own.
type Event struct {
	Name, Group, Message, Description string
	// Severity is a MAV_SEVERITY, or more for an event that is not meant for people.
	Severity uint8

	summary   bool
	arguments []argument
}

// ForPeople is false for an event that only a protocol uses.
func (e Event) ForPeople() bool { return e.Severity <= mav.MAV_SEVERITY_DEBUG }

type argument struct {
	bits          uint64
	float, signed bool
	enum          enum
}

var sizes = map[string]int{"uint8_t": 1, "int8_t": 1, "uint16_t": 2, "int16_t": 2, "uint32_t": 4, "int32_t": 4, "float": 4, "uint64_t": 8, "int64_t": 8}

// Decode words an event. One that is not defined, as all are for a nil e, has only its severity.
func (e *Events) Decode(m mav.Event) Event {
	out := Event{Severity: m.LogLevels & 0xf} // the upper half is for the onboard log
	if e == nil {
		return out
	}
	d, rest := e.byID[m.Id], m.Arguments[:]
	for _, declared := range d.Arguments {
		values, named := e.enums[declared.Type]
		if !named {
			values = e.enums[d.namespace+"::"+declared.Type]
		}
		base := cmp.Or(values.Type, declared.Type)
		size := sizes[base]
		if size == 0 || size > len(rest) {
			break
		}
		var wide [8]byte
		rest = rest[copy(wide[:size], rest):]
		a := argument{bits: binary.LittleEndian.Uint64(wide[:]), float: base == "float", signed: strings.HasPrefix(base, "int"), enum: values}
		if spare := 64 - 8*size; a.signed {
			a.bits = uint64(int64(a.bits<<spare) >> spare)
		}
		out.arguments = append(out.arguments, a)
	}
	out.Name, out.Group, out.summary = clip(d.Name), clip(d.group), d.Type == "summary"
	out.Message, out.Description = fill(d.Message, out.arguments), fill(d.Description, out.arguments)
	return out
}

// markup finds an escaped character, a part for another audience than developers, any other tag, and an argument as {1:.2m/s}.
var markup = regexp.MustCompile(`(?s)\\(.)|<profile name="(?:!dev|normal)">.*?</profile>|</?[a-z]+(?: [^>]*)?>|\{(\d+)(?::(?:\.(\d))?)?([^}]*)\}`)

func fill(text string, arguments []argument) string {
	text = markup.ReplaceAllStringFunc(clip(text), func(found string) string {
		part := markup.FindStringSubmatch(found)
		n, err := strconv.Atoi(part[2])
		switch {
		case err != nil:
			return part[1]
		case n < 1 || n > len(arguments):
			return found
		}
		return clip(arguments[n-1].text(part[3], strings.TrimSuffix(part[4], "_v")))
	})
	return clip(strings.Join(strings.Fields(text), " "))
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxWords)], "") }

func (a argument) number() string {
	if a.signed {
		return strconv.FormatInt(int64(a.bits), 10)
	}
	return strconv.FormatUint(a.bits, 10)
}

func (a argument) text(decimals, unit string) string {
	switch {
	case a.enum.Bitfield:
		var set []string
		for _, e := range a.flags() {
			set = append(set, e.Description)
		}
		return strings.Join(set, ", ")
	case a.enum.Type != "":
		return cmp.Or(a.enum.Entries[a.number()].Description, a.number())
	case !a.float:
		return strings.TrimSpace(a.number() + " " + unit)
	}
	digits, err := strconv.Atoi(decimals)
	if err != nil {
		digits = -1
	}
	return strings.TrimSpace(strconv.FormatFloat(float64(math.Float32frombits(uint32(a.bits))), 'f', digits, 32) + " " + unit)
}

// flags lists the defined bits that are set, lowest first.
func (a argument) flags() (set []entry) {
	for i := range 64 {
		if e, defined := a.enum.Entries[strconv.FormatUint(a.bits&(1<<i), 10)]; defined && a.bits&(1<<i) != 0 {
			set = append(set, e)
		}
	}
	return set
}
