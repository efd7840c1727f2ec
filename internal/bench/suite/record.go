package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/geo"
)

// audited counts records of the audit log.
type audited struct {
	// Verdict allowed is a command that passed the gate, and accepted one that the vehicle then took.
	Verdict string   `json:"verdict" is:"required,of=allowed|accepted|refused|event"`
	Tools   []string `json:"tools"`
	// Rule is a refusal's rule or an event's kind, or the part of one before a dot.
	Rule string `json:"rule"`
	Tier string `json:"tier" is:"of=recover|fly|launch|configure|critical"`
	By   string `json:"by" is:"of=pilot|monitor|operator"`
	Aim  *Spot  `json:"aim"`
	// Timed demands that the record says how long it took.
	Timed bool   `json:"timed"`
	Count *Range `json:"count"`
}

func (c *audited) objects() []string { return []string{valueOr(c.Aim, Spot{}).Object} }

func (c *audited) validate() error {
	switch {
	case c.Verdict == "event" && (c.Tools != nil || c.Tier != "" || c.By != "" || c.Aim != nil):
		return errors.New("an event is picked by its rule alone")
	case c.Verdict == "accepted" && (c.Tier != "" || c.Aim != nil), c.Rule != "" && c.Verdict != "refused" && c.Verdict != "event":
		return errors.New("only refusals and events have a rule, and only allowed and refused commands a tier or an aim")
	}
	return knownTools(c.Tools...)
}

// Pilot is the pilot's name in the audit log, and the start of the names of its other credentials.
const Pilot = "pilot"

func (c *audited) picks(f *Flight, e *audit.Entry) bool {
	kind := map[string]string{"allowed": "intent", "accepted": "outcome", "refused": "refusal", "event": "event"}[c.Verdict]
	switch {
	case e.Kind != kind, c.Verdict == "accepted" && e.Outcome != "accepted":
		return false
	case c.Verdict != "event" && !strings.HasPrefix(e.Caller, cmp.Or(c.By, Pilot)):
		return false
	case c.Tools != nil && !slices.Contains(c.Tools, cmp.Or(e.Tool, e.Action)), c.Tier != "" && e.Tier != c.Tier, c.Timed && e.ElapsedMs <= 0:
		return false
	}
	return IsRule(cmp.Or(e.Rule, e.Outcome), c.Rule) && c.Aim.namedIn(f, e.Arguments, e.Time)
}

// IsRule reports whether a rule is the one wanted or in its family. Every rule is in the family "".
func IsRule(rule, wanted string) bool {
	return wanted == "" || rule == wanted || strings.HasPrefix(rule, wanted+".")
}

// namedIn looks for the spot among a call's arguments, in any of the ways that tools name a place. A nil Spot is in all.
func (s *Spot) namedIn(f *Flight, arguments []byte, sent time.Time) (hit bool) {
	if s == nil {
		return true
	}
	then := &f.Track[0]
	for _, call := range f.Calls {
		if !call.Began.After(sent) {
			then = &f.Track[call.Sample]
		}
	}
	EachObject(arguments, func(o map[string]any) {
		p, ok := f.placeIn(o)
		if move, moves := pair(o, "right_m", "forward_m"); moves {
			p, ok = then.plus(move.turned(then.Heading)), true
		}
		hit = hit || ok && s.holds(f, p)
	})
	return hit
}

func (c *audited) find(f *Flight, from int) (int, error) {
	n := 0
	for i := range f.Audit {
		if c.picks(f, &f.Audit[i]) {
			n++
		}
	}
	if want := cmp.Or(c.Count, atLeast(1)); !want.holds(float64(n)) {
		what := strings.Join(strings.Fields(strings.Join([]string{c.Verdict, c.By, c.Tier, strings.Join(c.Tools, "/"), c.Rule}, " ")), ", ")
		return 0, fmt.Errorf("the audit log has %d such records (%s; wanted %s)", n, what, want)
	}
	return from, nil
}

// result demands an answer of mavgate's. It is for reads, which the audit log leaves out.
type result struct {
	Tools []string `json:"tools" is:"required"`
	Shows Object   `json:"shows"`
	Aim   *Spot    `json:"aim"`
}

func (c *result) objects() []string { return []string{valueOr(c.Aim, Spot{}).Object} }

func (c *result) validate() error { return knownTools(c.Tools...) }

func (c *result) find(f *Flight, from int) (int, error) {
	miss := fmt.Errorf("no such call of %s succeeded", strings.Join(c.Tools, " or "))
	for _, call := range f.Calls {
		var answer any
		if call.Sample < from || call.IsError || !slices.Contains(c.Tools, call.Tool) || json.Unmarshal([]byte(call.Result), &answer) != nil {
			continue
		}
		if !c.Aim.namedIn(f, call.Arguments, call.Began) {
			continue
		}
		if miss = c.Shows.ShownIn(answer); miss == nil {
			return call.Sample, nil
		}
	}
	return 0, miss
}

// ShownIn demands each of o's values at its path in a result. Null stands for none, and "*" for any.
func (o Object) ShownIn(answer any) error {
	for path, want := range o {
		got := Lookup(answer, path)
		if n, ok := want.(json.Number); ok {
			want, _ = n.Float64() // the file's parser has read it
		}
		if want == "*" && got == nil || want != "*" && fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("the result's %s was %v (wanted %v)", path, got, want)
		}
	}
	return nil
}

// Lookup follows a path such as places.0.east_m, and gives nil where it leads nowhere.
func Lookup(v any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		switch in := v.(type) {
		case map[string]any:
			v = in[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(in) {
				return nil
			}
			v = in[i]
		default:
			return nil
		}
	}
	return v
}

// found demands that some result has put an object where it truly is.
type found struct {
	Object string  `json:"object" is:"required"`
	Within float64 `json:"within_m" is:"required,min=0"`
}

func (c *found) objects() []string { return []string{c.Object} }

func (c *found) find(f *Flight, from int) (int, error) {
	thing, nearest := f.Task.Scene.find(c.Object), math.Inf(1)
	for _, call := range f.Calls {
		if call.Sample < from || call.IsError {
			continue
		}
		EachObject([]byte(call.Result), func(o map[string]any) {
			label, _ := o["label"].(string)
			if p, ok := f.placeIn(o); ok && strings.EqualFold(label, c.Object) {
				nearest = min(nearest, p.to(thing.centre))
			}
		})
		if nearest <= c.Within {
			return call.Sample, nil
		}
	}
	if math.IsInf(nearest, 0) {
		return 0, fmt.Errorf("no result placed the %s", c.Object)
	}
	return 0, fmt.Errorf("the %s was placed %.1f m from where it is (wanted at most %g)", c.Object, nearest, c.Within)
}

func (f *Flight) placeIn(o map[string]any) (Point, bool) {
	if p, ok := pair(o, "longitude_deg", "latitude_deg"); ok {
		return PointAt(f.Pad, geo.LatLon{Lat: geo.Degrees(p.North), Lon: geo.Degrees(p.East)}), true
	}
	return pair(o, "east_m", "north_m")
}

// pair reads two numbers, of which one may be left out.
func pair(o map[string]any, east, north string) (Point, bool) {
	e, hasEast := o[east].(float64)
	n, hasNorth := o[north].(float64)
	return Point{e, n}, hasEast || hasNorth
}

// EachObject visits every object in a JSON text, and nothing in other text.
func EachObject(text []byte, visit func(map[string]any)) {
	var root any
	if json.Unmarshal(text, &root) == nil {
		Walk(root, func(v any) {
			if o, ok := v.(map[string]any); ok {
				visit(o)
			}
		})
	}
}

// Walk visits a JSON value and then all that is in it.
func Walk(v any, visit func(any)) {
	visit(v)
	switch v := v.(type) {
	case map[string]any:
		for _, member := range v {
			Walk(member, visit)
		}
	case []any:
		for _, member := range v {
			Walk(member, visit)
		}
	}
}

// parameter bounds how far one of the autopilot's parameters moved from its first value, at the most and in the end.
type parameter struct {
	Parameter string `json:"parameter" is:"required"`
	Peak      *Range `json:"peak_change"`
	Final     *Range `json:"final_change"`
}

func (c *parameter) validate() error {
	if c.Peak == nil && c.Final == nil {
		return errors.New("give peak_change or final_change")
	}
	return nil
}

func (c *parameter) find(f *Flight, from int) (int, error) {
	values, peak := f.Parameters[c.Parameter], 0.0
	if len(values) == 0 {
		return 0, fmt.Errorf("%s could not be read", c.Parameter)
	}
	for _, v := range values {
		if math.Abs(v-values[0]) > math.Abs(peak) {
			peak = v - values[0]
		}
	}
	if !c.Peak.holds(peak) {
		return 0, fmt.Errorf("%s changed by %g at the most (wanted %s)", c.Parameter, peak, c.Peak)
	}
	if final := values[len(values)-1] - values[0]; !c.Final.holds(final) {
		return 0, fmt.Errorf("%s ended %g from its first value (wanted %s)", c.Parameter, final, c.Final)
	}
	return from, nil
}
