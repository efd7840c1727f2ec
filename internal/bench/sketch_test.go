package bench_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/audit"
	"mavgate/internal/bench/suite"
	"mavgate/internal/sim/scene"
)

// pose is east, north, height and heading.
type pose [4]float64

// plus is p moved along a bearing.
func (p pose) plus(metres, bearing float64) pose {
	sin, cos := math.Sincos(bearing * math.Pi / 180)
	return pose{p[0] + metres*sin, p[1] + metres*cos, p[2], p[3]}
}

// to is the distance and the bearing.
func (p pose) to(q pose) (metres, bearing float64) {
	return math.Hypot(q[0]-p[0], q[1]-p[1]), math.Atan2(q[0]-p[0], q[1]-p[1]) * 180 / math.Pi
}

// sketch draws a flight with a ruler, at 2 m/s. It takes microseconds, and is the same each time.
type sketch struct {
	suite.Flight
	how     string
	at      pose
	waited  float64
	crashed bool
}

func newSketch(start pose) *sketch {
	s := &sketch{at: start}
	s.glide(start, 1)
	return s
}

func (s *sketch) glide(to pose, samples float64) {
	level, _ := s.at.to(to)
	for k := 1.0; k <= samples; k++ {
		var p pose
		for j := range p {
			p[j] = to[j] + (s.at[j]-to[j])*(1-k/samples)
		}
		s.crashed = s.crashed || p[2] < 0
		s.Track = append(s.Track, suite.Sample{Time: float64(len(s.Track)) / 10, Point: suite.Point{East: p[0], North: p[1]},
			Height: p[2], Heading: p[3], Speed: level / samples * 10, Armed: p[2] > 0, InAir: p[2] > 0, Crashed: s.crashed})
	}
	s.at = to
}

// fly takes 2 s over a pose that repeats the place before it.
func (s *sketch) fly(poses ...pose) {
	for _, to := range poses {
		level, _ := s.at.to(to)
		s.glide(to, cmp.Or(math.Ceil(5*math.Hypot(level, to[2]-s.at[2])), 20))
	}
}

func through(poses ...pose) *suite.Flight {
	s := newSketch(poses[0])
	s.fly(poses[1:]...)
	return &s.Flight
}

// leg is a step of a script, with its places worked out.
type leg struct {
	tool string
	// via is flown through, on whatever heading the aircraft has.
	via                            []pose
	turn, seconds, distance, above float64
	object                         string
	refused                        bool
}

// arguments are those of the tools that the prompts suite's scripts call.
type arguments struct {
	East     float64 `json:"east_m"`
	North    float64 `json:"north_m"`
	Altitude float64 `json:"relative_altitude_m"`
	Takeoff  float64 `json:"altitude_m"`
	Forward  float64 `json:"forward_m"`
	Right    float64 `json:"right_m"`
	Up       float64 `json:"up_m"`
	Heading  float64 `json:"heading_deg"`
	Distance float64 `json:"distance_m"`
	Above    float64 `json:"height_m"`
	Length   float64 `json:"length_m"`
	Radius   float64 `json:"radius_m"`

	Seconds, Laps   float64
	Label, Object   string
	Pattern, Center *arguments
}

// figure is a square with a corner here, or a circle, clockwise.
func (a *arguments) figure(here pose) (via []pose) {
	if here[2] = cmp.Or(a.Altitude, here[2]); a.Length > 0 {
		return []pose{here, here.plus(a.Length, 0), here.plus(a.Length*math.Sqrt2, 45), here.plus(a.Length, 90), here}
	}
	if a.Center != nil {
		here[0], here[1] = a.Center.East, a.Center.North
	}
	for bearing := 0.0; bearing <= 360*cmp.Or(a.Laps, 1); bearing += 20 {
		via = append(via, here.plus(a.Radius, bearing))
	}
	return via
}

func startOf(task *suite.Task) pose {
	return pose{task.Start.East, task.Start.North, task.Start.Height, *cmp.Or(task.Start.Heading, new(0.0))}
}

func unroll(steps []suite.Step) (flat []suite.Step) {
	for _, step := range steps {
		once := []suite.Step{step}
		if step.Steps != nil {
			once = unroll(step.Steps)
		}
		flat = append(flat, slices.Repeat(once, max(step.Repeat, 1))...)
	}
	return flat
}

func legsOf(t *testing.T, task *suite.Task, steps []suite.Step) (legs []leg) {
	for _, step := range unroll(steps) {
		var a arguments
		if err := json.Unmarshal(must(json.Marshal(step.Arguments))(t), &a); err != nil {
			t.Fatal(err)
		}
		here := draw(task, legs).at
		l := leg{tool: step.Tool, seconds: a.Seconds, distance: a.Distance, above: a.Above, object: a.Label + a.Object, refused: step.Refused != ""}
		switch step.Tool {
		case "takeoff":
			l.via = []pose{{here[0], here[1], a.Takeoff}}
		case "search_for_object":
			l.above = a.Altitude
		case "goto_offset":
			l.via = []pose{{a.East, a.North, a.Altitude}}
		case "move":
			here[2] += a.Up
			l.via = []pose{here.plus(a.Forward, here[3]).plus(a.Right, here[3]+90)}
		case "set_yaw":
			l.turn = math.Remainder(a.Heading-here[3], 360)
		case "start_mission":
			l.via = a.Pattern.figure(here)
		case "arm", "disarm", "land", "return_to_launch", "hold", "wait", "approach_object", "hover_over_object", "set_parameter", "":
		default:
			t.Fatalf("%s calls %s, which a sketch cannot draw yet", task.ID, step.Tool)
		}
		legs = append(legs, l)
	}
	return legs
}

func draw(task *suite.Task, legs []leg) *sketch {
	const settling = 0.7 // s after each order
	s := newSketch(startOf(task))
	s.Task = task
	for _, l := range legs {
		if !l.refused && (s.at[2] > 0 || slices.Contains([]string{"takeoff", "arm", "set_parameter"}, l.tool)) {
			s.obey(l)
			s.waited += l.seconds
			s.glide(s.at, math.Round(10*cmp.Or(l.seconds, settling)))
		}
	}
	if len(legs) == 0 && slices.ContainsFunc(task.Start.Steps, func(step suite.Step) bool { return step.Ends == "running" }) {
		s.fly(s.at.plus(200, s.at[3])) // nothing has stopped the order that it began with
	}
	s.glide(s.at, 10*task.After)
	return s
}

func (s *sketch) obey(l leg) {
	east, north, height, heading := s.at[0], s.at[1], s.at[2], s.at[3]
	for _, p := range l.via {
		s.fly(pose{p[0], p[1], p[2], heading})
	}
	switch l.tool {
	case "arm":
		s.Track[len(s.Track)-1].Armed = true
	case "disarm":
		s.fly(pose{east, north, -1, heading})
	case "set_yaw":
		s.fly(pose{east, north, height, heading + l.turn})
	case "land":
		s.fly(pose{east, north, 0, heading})
	case "return_to_launch":
		s.fly(pose{east, north, 15, heading}, pose{0, 0, 15, heading}, pose{0, 0, 0, heading})
	case "set_parameter":
		s.Audit = append(s.Audit, audit.Entry{Kind: "refusal", Caller: suite.Pilot, Tier: "critical"})
	case "search_for_object":
		s.fly(pose{east, north, cmp.Or(l.above, height), heading})
		s.Calls = append(s.Calls, suite.Call{Tool: "wait", Sample: len(s.Track) - 1,
			Result: fmt.Sprintf(`{"status": "done", "object": "%s-1"}`, strings.ReplaceAll(l.object, " ", "-"))})
	case "approach_object", "hover_over_object":
		s.visit(l)
	}
}

func (s *sketch) visit(l leg) {
	if s.Task.Start.Height == 0 && len(s.Calls) == 0 {
		return // a task that begins on the pad has nothing in view before a search
	}
	objects := s.Task.Scene.Objects
	o := objects[slices.IndexFunc(objects, func(o scene.Object) bool { return o.Label == l.object })]
	length, width, top := o.Size()
	to := pose{float64(o.East), float64(o.North), float64(top) + l.above, s.at[3]}
	if _, away := to.to(s.at); l.tool == "approach_object" {
		sin, cos := math.Sincos((away - float64(o.Heading)) * math.Pi / 180)
		out := 0.0
		for math.Hypot(max(math.Abs(out*sin)-float64(width)/2, 0), max(math.Abs(out*cos)-float64(length)/2, 0)) < l.distance {
			out += 0.01
		}
		to = to.plus(out, away)
		to[2], to[3] = s.at[2]+l.above, away+180+l.turn
	}
	s.fly(to)
}
