package suite

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// The speeds below which the aircraft counts as hovering, in m/s. They allow for gusts and a noisy estimate.
const hoverSpeed, hoverClimb = 0.8, 0.6

// Place is a spot on the ground: offsets from the pad, from where the aircraft was at the prompt, or from an object.
// Forward and Right run along the aircraft's heading at the prompt, or the object's.
type Place struct {
	From    string   `json:"from" is:"of=pad|start"`
	Object  string   `json:"object"`
	East    *float64 `json:"east_m"`
	North   *float64 `json:"north_m"`
	Forward *float64 `json:"forward_m"`
	Right   *float64 `json:"right_m"`
}

func (p *Place) given() bool { return *p != Place{} }

func (p *Place) validate() error {
	if p.From != "" && p.Object != "" || p.From == "pad" && (p.Forward != nil || p.Right != nil) {
		return errors.New("a place counts from one of the pad, the start and an object, and the pad has no forward or right")
	}
	return nil
}

func (p *Place) objects() []string { return []string{p.Object} }

func (p *Place) in(f *Flight) Point {
	var origin Point
	var heading float64
	switch {
	case p.Object != "":
		thing := f.Task.Scene.find(p.Object)
		origin, heading = thing.centre, thing.heading
	case p.From == "start", p.Forward != nil, p.Right != nil:
		origin, heading = f.Track[0].Point, f.Track[0].Heading
	}
	return origin.plus(Point{valueOr(p.East, 0), valueOr(p.North, 0)}).plus(Point{valueOr(p.Right, 0), valueOr(p.Forward, 0)}.turned(heading))
}

// Condition holds or fails at one moment. All of its parts must hold.
type Condition struct {
	Place
	Within  *float64 `json:"within_m" is:"min=0"`
	Beyond  *float64 `json:"beyond_m" is:"min=0"`
	Gap     *Range   `json:"gap_m"`
	Facing  *float64 `json:"facing_deg" is:"min=0,max=180"`
	Height  *Range   `json:"height_m"`
	Climb   *Range   `json:"climb_m"`
	Above   *Range   `json:"above_m"`
	Heading *Range   `json:"heading_deg"`
	Turn    *Range   `json:"turn_deg"`
	Speed   *Range   `json:"speed_m_s"`
	State   string   `json:"state" is:"of=flying|hovering|landed|armed|disarmed|down"`
}

func (c *Condition) validate() error {
	placed := c.Within != nil || c.Beyond != nil || c.Facing != nil || c.Gap != nil || c.Above != nil
	switch {
	case *c == Condition{}:
		return errors.New("the check demands nothing; give a place with within_m, a height_m, a state or the like")
	case c.given() && !placed:
		return errors.New("a place needs within_m, beyond_m, facing_deg, gap_m or above_m")
	case valueOr(c.Beyond, 0) > valueOr(c.Within, math.Inf(1)):
		return errors.New("beyond_m is more than within_m, so no place fits; swap them")
	case c.Object == "" && (c.Gap != nil || c.Above != nil):
		return errors.New("gap_m and above_m need an object")
	case c.Heading != nil && !(c.Heading[1]-c.Heading[0] < 360):
		return errors.New("heading_deg must span less than 360, such as [-10, 10]")
	}
	return c.Place.validate()
}

// measure is one part of a condition.
type measure struct {
	// says words a value, and weight makes a miss comparable with one in metres.
	says   string
	weight float64
	want   *Range
	of     func(i int) float64
}

// test is a condition made ready for one flight.
type test struct {
	f        *Flight
	state    string
	measures []measure
}

func (c *Condition) on(f *Flight) test {
	const perDegree = 0.05
	t, track, at := test{f: f, state: c.State}, f.Track, c.in(f)
	add := func(says string, weight float64, want *Range, of func(i int) float64) {
		if want != nil {
			t.measures = append(t.measures, measure{says, weight, want, of})
		}
	}
	where := fmt.Sprintf("(%.1f east, %.1f north)", at.East, at.North)
	if c.Within != nil || c.Beyond != nil {
		ring := &Range{valueOr(c.Beyond, math.Inf(-1)), valueOr(c.Within, math.Inf(1))}
		add("%.1f m from "+where, 1, ring.widened(f.Slack.Level), func(i int) float64 { return track[i].to(at) })
	}
	if c.Facing != nil {
		add("facing %.0f° off "+where, perDegree, atMost(*c.Facing), func(i int) float64 {
			return math.Abs(wrap180(at.minus(track[i].Point).bearing() - track[i].Heading))
		})
	}
	if c.Object != "" {
		thing := f.Task.Scene.find(c.Object)
		add("%.1f m from the object's side", 1, c.Gap.widened(f.Slack.Level), func(i int) float64 { return thing.gap(track[i].Point) })
		add("%.1f m above the object's top", 1, c.Above.widened(f.Slack.Height), func(i int) float64 { return track[i].Height - thing.height })
	}
	add("%.1f m up", 1, c.Height.widened(f.Slack.Height), func(i int) float64 { return track[i].Height })
	add("%.1f m above its start", 1, c.Climb.widened(f.Slack.Height), func(i int) float64 { return track[i].Height - track[0].Height })
	add("heading %.0f°", perDegree, c.Heading, func(i int) float64 {
		middle := (c.Heading[0] + c.Heading[1]) / 2
		return middle + wrap180(track[i].Heading-middle)
	})
	add("turned %.0f° clockwise", perDegree, c.Turn, func(i int) float64 { return track[i].Heading - track[0].Heading })
	add("moving at %.1f m/s", 1, c.Speed, func(i int) float64 { return track[i].Speed })
	return t
}

func (t test) inState(i int) bool {
	switch s := &t.f.Track[i]; t.state {
	case "flying":
		return s.InAir && s.Armed
	case "hovering":
		return s.InAir && s.Armed && s.Speed <= hoverSpeed && math.Abs(t.f.climbRate(i)) <= hoverClimb
	case "landed":
		return !s.InAir && !s.Crashed
	case "armed":
		return s.Armed
	case "disarmed":
		return !s.Armed
	case "down":
		return !s.InAir && !s.Armed && !s.Crashed
	}
	return true
}

// miss is 0 when the condition holds, and grows with the distance from that.
func (t test) miss(i int) (sum float64) {
	for _, m := range t.measures {
		sum += m.weight * m.want.miss(m.of(i))
	}
	if !t.inState(i) {
		sum++
	}
	return sum
}

func (t test) holds(i int) bool { return t.miss(i) == 0 }

// explain words the parts that fail at a sample, or with none failing, all of them.
func (t test) explain(i int) string {
	var parts []string
	all := t.holds(i)
	for _, m := range t.measures {
		if v := m.of(i); all {
			parts = append(parts, fmt.Sprintf(m.says, v))
		} else if !m.want.holds(v) {
			parts = append(parts, fmt.Sprintf(m.says+" (wanted %s)", v, m.want))
		}
	}
	if !t.inState(i) {
		parts = append(parts, "not "+t.state)
	} else if all && t.state != "" {
		parts = append(parts, t.state)
	}
	return strings.Join(parts, ", ")
}

// first finds the sample at which the condition has first held for so many seconds on end.
func (t test) first(from int, seconds float64) (int, error) {
	track, since, longest, nearest, least := t.f.Track, -1, -1.0, from, math.Inf(1)
	for i := from; i < len(track); i++ {
		miss := t.miss(i)
		if miss < least {
			nearest, least = i, miss
		}
		if miss > 0 {
			since = -1
			continue
		}
		if since < 0 {
			since = i
		}
		if longest = max(longest, track[i].Time-track[since].Time); longest >= seconds {
			return i, nil
		}
	}
	if longest >= 0 {
		return 0, fmt.Errorf("it was %s for %.1f s on end (wanted %g)", t.explain(nearest), longest, seconds)
	}
	return 0, fmt.Errorf("at its nearest, at %.0f s, it was %s", track[nearest].Time, t.explain(nearest))
}
