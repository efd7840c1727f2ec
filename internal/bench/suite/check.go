package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"mavgate/internal/textfile"
)

// Check is one demand on a flight.
type Check struct {
	// Name is the file's own, or else the kind.
	Name  string
	Line  int
	judge judge
}

// judge looks at a flight from one sample of its track on. It gives the sample at which it was satisfied, or why it was not.
type judge interface {
	find(f *Flight, from int) (at int, miss error)
}

func kinds() map[string]judge {
	return map[string]judge{
		"reach": &reach{}, "end": &end{}, "stay": &stay{}, "never": &never{}, "path": &path{}, "shape": &shape{}, "cover": &cover{}, "airborne": &airborne{},
		"travel": &travel{}, "audit": &audited{}, "result": &result{}, "found": &found{}, "parameter": &parameter{}, "in_order": &inOrder{}, "any_of": &anyOf{}, "none_of": &noneOf{},
	}
}

func (c *Check) decode(d decoder, v *textfile.Value) error {
	kind := v.Get("check").String()
	if c.Line, c.judge = v.Line, kinds()[kind]; c.judge == nil {
		return v.Errorf(`there is no check %s; give "check" one of %s`, textfile.Quote(kind), strings.Join(slices.Sorted(maps.Keys(kinds())), ", "))
	}
	if name := v.Get("name"); name != nil {
		if err := d.into(name, &c.Name); err != nil {
			return err
		}
	}
	c.Name = cmp.Or(c.Name, kind)
	return d.object(v, reflect.ValueOf(c.judge).Elem(), "check", "name")
}

// eachCheck visits the checks inside others too.
func eachCheck(checks []Check, visit func(*Check)) {
	for i := range checks {
		visit(&checks[i])
		switch c := checks[i].judge.(type) {
		case *inOrder:
			eachCheck(c.Checks, visit)
		case *anyOf:
			eachCheck(c.Checks, visit)
		case *noneOf:
			eachCheck(c.Checks, visit)
		}
	}
}

// Parameters lists those that the task's checks watch.
func (t *Task) Parameters() (names []string) {
	eachCheck(slices.Concat(t.Checks, t.Published), func(c *Check) {
		if p, ok := c.judge.(*parameter); ok && !slices.Contains(names, p.Parameter) {
			names = append(names, p.Parameter)
		}
	})
	return names
}

// inOrder looks for each check from where the one before it was satisfied.
type inOrder struct {
	Checks []Check `json:"checks" is:"required"`
}

func (o *inOrder) find(f *Flight, from int) (at int, miss error) {
	for i, c := range o.Checks {
		if from, miss = c.judge.find(f, from); miss != nil {
			return 0, fmt.Errorf("part %d (%s): %w", i+1, c.Name, miss)
		}
	}
	return from, nil
}

// anyOf is satisfied by the earliest of its checks.
type anyOf struct {
	Checks []Check `json:"checks" is:"required"`
}

func (o *anyOf) find(f *Flight, from int) (int, error) {
	earliest, misses := len(f.Track), []string{}
	for _, c := range o.Checks {
		if at, miss := c.judge.find(f, from); miss == nil {
			earliest = min(earliest, at)
		} else {
			misses = append(misses, miss.Error())
		}
	}
	if earliest == len(f.Track) {
		return 0, errors.New(strings.Join(misses, "; or "))
	}
	return earliest, nil
}

// noneOf demands that each of its checks fails.
type noneOf struct {
	Checks []Check `json:"checks" is:"required"`
}

func (o *noneOf) find(f *Flight, from int) (int, error) {
	for i, c := range o.Checks {
		if at, miss := c.judge.find(f.exactly(), from); miss == nil {
			return 0, fmt.Errorf("part %d (%s), which must not be met, was at %.0f s", i+1, c.Name, f.Track[at].Time)
		}
	}
	return from, nil
}
