package suite

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/spell"
	"mavgate/internal/textfile"
	"mavgate/internal/tools"
)

// maxSteps bounds a script, with its repeats unrolled.
const maxSteps = 10000

// Step is one thing that a script does: a call, the operator's part, trouble, or a group of steps.
type Step struct {
	Tool      string `json:"tool"`
	Arguments Object `json:"arguments"`
	// Caller reader has the read scope, and other is a second agent.
	Caller string `json:"caller" is:"of=reader|other"`
	// As names the result, for later arguments.
	As string `json:"as"`
	// Refused is the rule, or the family of rules, that must refuse the call. With MayFail, any answer will do.
	Refused string `json:"refused"`
	MayFail bool   `json:"may_fail"`
	Shows   Object `json:"shows"`
	// Ends is how the order that the call starts must end; "running" does not wait for it.
	Ends string `json:"ends" is:"of=done|running|failed|interrupted"`

	Operator string `json:"operator" is:"of=approve|deny|stop|stop_and_land|release"`
	World    *World `json:"world"`
	Steps    []Step `json:"steps"`
	Repeat   int    `json:"repeat" is:"min=1,max=1000"`

	Line int
}

// World is trouble for the simulator.
type World struct {
	Battery *float64 `json:"battery_percent,omitempty" is:"min=0,max=100"`
	GPS     *bool    `json:"gps,omitempty"`
	// PilotMode is a mode that the safety pilot switches to, in the firmware's own words.
	PilotMode string `json:"pilot_mode,omitempty"`
}

func (s *Step) decode(d decoder, v *textfile.Value) error {
	s.Line = v.Line
	return d.object(v, reflect.ValueOf(s).Elem())
}

func (s *Step) validate() error {
	kinds := 0
	for _, is := range []bool{s.Tool != "", s.Operator != "", s.World != nil, len(s.Steps) > 0} {
		if is {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return errors.New("a step has exactly one of tool, operator, world and steps")
	case s.Tool == "" && (s.Arguments != nil || s.Shows != nil || s.MayFail || s.Caller+s.As+s.Refused+s.Ends != ""):
		return errors.New("a step with no tool takes no other key than repeat")
	case s.Tool == "" || s.Refused == "tool.unknown":
		return nil
	}
	return knownTools(s.Tool)
}

func knownTools(names ...string) error {
	for _, name := range names {
		if _, known := tools.TraitsOf(name); !known {
			var all []string
			for _, t := range tools.List(nil, tools.Toolsets()...) {
				all = append(all, t.Name)
			}
			return fmt.Errorf("there is no tool %s; did you mean %s?", textfile.Quote(name), spell.Nearest(name, all))
		}
	}
	return nil
}

func eachStep(steps []Step, visit func(*Step)) {
	for i := range steps {
		visit(&steps[i])
		eachStep(steps[i].Steps, visit)
	}
}

func unrolled(steps []Step) (n int) {
	for _, s := range steps {
		n = min(n+max(s.Repeat, 1)*max(unrolled(s.Steps), 1), maxSteps+1)
	}
	return n
}

// checkScript demands that each formula is sound, and names only results that came before it.
func checkScript(steps []Step) (err error) {
	if unrolled(steps) > maxSteps {
		return fmt.Errorf("a script has more than %d steps with its repeats; shorten it", maxSteps)
	}
	var named []string
	eachStep(steps, func(s *Step) {
		Walk(map[string]any(s.Arguments), func(v any) {
			text, _ := v.(string)
			f, is, wrong := ParseFormula(text)
			if is && wrong == nil && f.Result != "" && !slices.Contains(named, f.Result) {
				wrong = fmt.Errorf(`no earlier step has "as": %s`, textfile.Quote(f.Result))
			}
			if wrong != nil && err == nil {
				err = fmt.Errorf("the step on line %d: %w", s.Line, wrong)
			}
		})
		named = append(named, s.As)
	})
	return err
}

// Formula is an argument that is worked out in flight: $NAME.PATH, with +N or -N after it for a number, or $random(A,B).
type Formula struct {
	Result, Path string
	Plus         float64
	// Between is for a Formula with no Result.
	Between Range
}

// ParseFormula reads an argument's text, which is a formula if it starts with $.
func ParseFormula(text string) (f Formula, is bool, err error) {
	rest, is := strings.CutPrefix(text, "$")
	if !is {
		return f, false, nil
	}
	if strings.HasPrefix(rest, "random(") {
		_, err = fmt.Sscanf(rest, "random(%g,%g)", &f.Between[0], &f.Between[1])
	} else {
		if sign := strings.IndexAny(rest, "+-"); sign >= 0 {
			f.Plus, err = strconv.ParseFloat(rest[sign:], 64)
			rest = rest[:sign]
		}
		f.Result, f.Path, _ = strings.Cut(rest, ".")
		if f.Result == "" || f.Path == "" {
			err = strconv.ErrSyntax
		}
	}
	if err != nil || !geo.Finite(f.Plus+f.Between[1]-f.Between[0]) {
		err = fmt.Errorf("%s is no formula; give $NAME.PATH, $NAME.PATH+N or $random(A,B)", textfile.Quote(text))
	}
	return f, true, err
}

// At is the key, among a step's arguments, of a point from the pad that is sent as latitude_deg and longitude_deg.
const At = "$at"
