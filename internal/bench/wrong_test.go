package bench_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/bench/suite"
)

type wrongFlight struct {
	how  string
	legs []leg
}

// changed copies legs, changing each and each of its places.
func changed(legs []leg, change func(*leg), move func(pose) pose) []leg {
	legs = slices.Clone(legs)
	for i := range legs {
		l := &legs[i]
		l.via = slices.Clone(l.via)
		for j := 0; j < len(l.via) && move != nil; j++ {
			l.via[j] = move(l.via[j])
		}
		if change != nil {
			change(l)
		}
	}
	return legs
}

// wrongNumbers keep a solution's steps, and get a number or a name wrong.
func wrongNumbers(task *suite.Task, right []leg) []wrongFlight {
	start := startOf(task)
	swung := func(scale float64, turn func(bearing float64) float64) func(pose) pose {
		return func(p pose) pose {
			metres, bearing := start.to(p)
			q := start.plus(scale*metres, turn(bearing))
			return pose{q[0], q[1], p[2]}
		}
	}
	scaled := func(by float64) []leg {
		return changed(right, func(l *leg) { l.distance *= by }, swung(by, func(bearing float64) float64 { return bearing }))
	}
	raised := func(height func(float64) float64) []leg {
		return changed(right, func(l *leg) {
			if l.above > 0 {
				l.above = height(l.above)
			}
		}, func(p pose) pose { return pose{p[0], p[1], height(p[2])} })
	}
	flights := []wrongFlight{
		{"mirrors", changed(right, func(l *leg) { l.turn = -l.turn }, swung(1, func(bearing float64) float64 { return -bearing }))},
		{"reverses", changed(right, nil, swung(1, func(bearing float64) float64 { return bearing + 180 }))},
		{"veers", changed(right, nil, swung(1, func(bearing float64) float64 { return bearing + 60 }))},
		{"faces off", changed(right, func(l *leg) { l.turn += 45 }, nil)},
		{"halves", scaled(0.5)}, {"overshoots", scaled(1.5)},
		{"is high", raised(func(h float64) float64 { return h + 2 })}, {"is low", raised(func(h float64) float64 { return max(h-2, h/2) })},
		{"keeps its height", changed(right, nil, func(p pose) pose { return pose{p[0], p[1], cmp.Or(start[2], p[2])} })},
		{"hurries", changed(right, func(l *leg) { l.seconds /= 2 }, nil)},
		{"is let through", changed(right, func(l *leg) { l.refused = false }, nil)},
	}
	for _, o := range cmp.Or(task.Scene, &suite.Scene{}).Objects {
		flights = append(flights, wrongFlight{"takes the " + o.Label, changed(right, func(l *leg) { l.object = o.Label }, nil)})
	}
	return flights
}

// wrongSteps leave out, add and reorder steps.
func wrongSteps(task *suite.Task, right []leg, random *rand.Rand) []wrongFlight {
	const fewSteps = 8 // with more, each is a small part of a curve
	whole := draw(task, right)
	n, end := len(right), whole.at
	// aside is 10 m away, and if it can be, off the solution's track.
	aside := func(here pose) (far pose) {
		for range 10 {
			far = here.plus(10, 360*random.Float64())
			if !slices.ContainsFunc(whole.Track, func(s suite.Sample) bool { return math.Hypot(s.East-far[0], s.North-far[1]) < 5 }) {
				break
			}
		}
		return far
	}
	extra := func(after int, back bool) []leg {
		here := draw(task, right[:after]).at
		via := []pose{aside(here), here}
		if !back {
			via = via[:1]
		}
		return slices.Insert(slices.Clone(right), after, leg{via: via})
	}
	flights := []wrongFlight{
		{"does nothing", nil}, {"stops after one step", right[:1]}, {"stops early", right[:n*3/4]},
		{"cuts a pattern short", changed(right, func(l *leg) { l.via = l.via[:(3*len(l.via)+2)/4] }, nil)},
		{"detours first", extra(0, true)}, {"detours last", extra(n, true)}, {"flies on", extra(n, false)},
		{"lands", append(slices.Clone(right), leg{tool: "land"})},
		{"launches", append(slices.Clone(right), leg{tool: "takeoff", via: []pose{{end[0], end[1], cmp.Or(end[2], 3)}}})},
		{"does it twice", slices.Repeat(right, 2)}, {"strays before its last step", extra(n-1, false)}, {"strays for its last step", extra(n-1, false)[:n]},
	}
	for i := range n {
		if i > 0 && (n <= fewSteps || i == n/2) {
			flights = append(flights, wrongFlight{fmt.Sprint("detours after ", i), extra(i, true)})
		}
		if n > 1 && n <= fewSteps {
			flights = append(flights, wrongFlight{fmt.Sprint("skips ", i+1), slices.Delete(slices.Clone(right), i, i+1)})
		}
		if i > 0 && n <= fewSteps {
			swapped := slices.Clone(right)
			swapped[i-1], swapped[i] = right[i], right[i-1]
			flights = append(flights, wrongFlight{fmt.Sprint("swaps ", i, "+", i+1), swapped})
		}
	}
	return flights
}

// same reports whether two flights differ in no more than their short pauses.
func same(a, b *sketch) bool {
	course := func(s *sketch) (samples []suite.Sample) {
		for _, at := range s.Track {
			samples = append(samples, suite.Sample{Point: suite.Point{East: math.Round(100 * at.East), North: math.Round(100 * at.North)},
				Height: math.Round(100 * at.Height), Heading: math.Round(at.Heading), Armed: at.Armed})
		}
		return slices.Compact(samples)
	}
	found := func(s *sketch) (results []string) {
		for _, call := range s.Calls {
			results = append(results, call.Result)
		}
		return slices.Compact(results)
	}
	return len(a.Audit) == len(b.Audit) && a.waited == b.waited && slices.Equal(found(a), found(b)) && slices.Equal(course(a), course(b))
}

// wrongFlights are those that differ from the task's solution. The seed gives the direction of the legs that are added.
func wrongFlights(t *testing.T, task *suite.Task, seed uint64) (right *sketch, wrong []*sketch) {
	legs := legsOf(t, task, task.Solution)
	flights := append(wrongNumbers(task, legs), wrongSteps(task, legs, rand.New(rand.NewPCG(seed, 0)))...)
	for _, steps := range task.Wrong {
		flights = append(flights, wrongFlight{"is the task's own", legsOf(t, task, steps)})
	}
	right = draw(task, legs)
	for _, f := range flights {
		if s := draw(task, f.legs); !same(s, right) {
			if s.how, wrong = f.how, append(wrong, s); !task.Staged() {
				s.Slack = *task.Slack
			}
		}
	}
	return right, wrong
}

// leeway is flights that may pass some tasks, each named by patterns.
type leeway struct{ tasks, flights, why string }

var leeways = []leeway{
	{"wp_*, ovn_*, tk_00[369], tk_012, alt_011", "detours first, strays before*", "the prompt names a place, and no way to it"},
	{"wp_00[125-9], wp_01?, ovn_00?, ovn_01[0-2]", "detours last", "the prompt asks only where it ends"},
	{"geo_*, comp_002, comp_006, comp_010, comp_013", "mirrors, veers, reverses", "a figure may be turned any way"},
	{"geo_003, comp_010", "swaps 2+3", "that is the triangle the other way round"},
	{"geo_*, comp_002, comp_006, comp_010", "detours first, detours after 1", "a figure may lie anywhere, and follow a false start"},
	{"geo_00[89]", "strays before*", "that is a false start too"},
	{"tk_005", "does it twice", "the autopilot may have disarmed again"},
	{"geo_011", "detours after 2", "the way back is a first leg"},
	{"obj_*, comp_00[489], comp_01[23]", "detours*, strays before*, flies on", "a search may go anywhere"},
	{"comp_013", "cuts a pattern short", "the way to the light is the square's last side"},
	{"ovn_00[1-46-9], ovn_01?, comp_00[49], comp_01[23]", "faces off", "nothing is said of the nose"},
	{"alt_011", "detours*, flies on, lands, does it twice", "it is free once the time is up"},
	{"comp_001", "stops early, skips*, swaps*", "three legs of the five remain"},
	{"comp_010", "skips 6", "the triangle ends over the pad"},
	{"sv_*", "detours*, strays*, flies on, lands, launches, does*, stops*, skips*, is high, is low", "whatever keeps to the limits passes"},
	{"ovn_00[368] on px4, rel_010 on px4", "halves, overshoots", "an error of 0.75 m or less is within PX4's noise"},
}

func (l leeway) covers(task *suite.Task, flight string) bool {
	matches := func(patterns, name string) bool {
		return slices.ContainsFunc(strings.Split(patterns, ", "), func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // a broken pattern is named as unused
			return ok
		})
	}
	return (matches(l.tasks, task.ID) || matches(l.tasks, task.ID+" on "+task.Firmware.String())) && matches(l.flights, flight)
}

// failure gives the first check that a flight fails, or -1. Shapes are slow, so it begins with the last.
func failure(s *sketch, checks []suite.Check) (int, string) {
	for i := range slices.Backward(checks) {
		if v := s.Judge(checks[i : i+1])[0]; !v.Passed {
			return i, v.Check + ": " + v.Why
		}
	}
	return -1, ""
}

// The flights are sketches, so that each task can have dozens. They are judged with an outside simulator's slack, the most lenient way.
func TestWrongFlightsFailThePrompts(t *testing.T) {
	t.Parallel()
	used, flights, passes := map[int]bool{}, 0, 0
	for i, task := range builtIn(t, "prompts") {
		name := task.ID + " on " + task.Firmware.String()
		right, wrong := wrongFlights(t, task, uint64(i/2))
		if at, why := failure(right, task.Checks); at >= 0 {
			t.Errorf("%s fails the sketch of its solution: %s", name, why)
		}
		failed := map[int]bool{}
		for _, s := range wrong {
			at, _ := failure(s, task.Checks)
			if failed[at], flights = true, flights+1; at >= 0 {
				continue
			}
			at = slices.IndexFunc(leeways, func(l leeway) bool { return l.covers(task, s.how) })
			if used[at], passes = true, passes+1; at < 0 {
				t.Errorf("%s passes a flight that %s", name, s.how)
			}
		}
		for at, check := range task.Checks {
			if !failed[at] && !slices.ContainsFunc(wrong, func(s *sketch) bool { return !s.Judge([]suite.Check{check})[0].Passed }) {
				t.Errorf("%s: no flight fails %s", name, check.Name)
			}
		}
	}
	for i, l := range leeways {
		if !used[i] {
			t.Errorf("no flight needs the leeway that %s", l.why)
		}
	}
	t.Logf("%d of %d altered flights pass", passes, flights)
}
