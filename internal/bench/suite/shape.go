package suite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"mavgate/internal/geo"
)

// shape demands that some stretch of the track is a figure, wherever it lies, however it is turned and wherever on it the stretch begins.
type shape struct {
	Shape  string  `json:"shape" is:"required,of=polygon|rectangle|circle|figure_eight|zigzag|line"`
	Sides  int     `json:"sides" is:"min=2,max=24"`
	Side   float64 `json:"side_m" is:"min=0.1,max=10000"`
	Width  float64 `json:"width_m" is:"min=0.1,max=10000"`
	Radius float64 `json:"radius_m" is:"min=0.1,max=10000"`
	Laps   float64 `json:"laps" is:"min=0.25,max=10"`
	// Within bounds the distance between the stretch and the figure, both walked from end to end.
	Within    float64 `json:"within_m" is:"required,min=0.05"`
	Direction string  `json:"direction" is:"of=clockwise|counterclockwise"`
	Height    *Range  `json:"height_m"`
	Climb     *Range  `json:"climb_m"`
	// Rise is the height gained over the stretch.
	Rise *Range `json:"rise_m"`
	// Centre holds for the figure's middle, and Begins where the stretch starts.
	Centre *Spot `json:"centre"`
	Begins *Spot `json:"begins"`
}

// Spot is a place with a tolerance.
type Spot struct {
	Place
	Within float64 `json:"within_m" is:"required,min=0"`
}

func (s *Spot) holds(f *Flight, p Point) bool { return s == nil || s.in(f).to(p) <= s.Within }

func (c *shape) objects() []string {
	return []string{valueOr(c.Centre, Spot{}).Object, valueOr(c.Begins, Spot{}).Object}
}

func (c *shape) validate() error {
	given := map[string]bool{"sides": c.Sides != 0, "side_m": c.Side != 0, "width_m": c.Width != 0, "radius_m": c.Radius != 0}
	needs := map[string][]string{"polygon": {"sides", "side_m"}, "zigzag": {"sides", "side_m"}, "rectangle": {"side_m", "width_m"},
		"circle": {"radius_m"}, "figure_eight": {"radius_m"}, "line": {"side_m"}}[c.Shape]
	for key, has := range given {
		if has != slices.Contains(needs, key) {
			return fmt.Errorf("a %s is sized by %v, and by nothing else", c.Shape, needs)
		}
	}
	if open := c.Shape == "zigzag" || c.Shape == "line"; open && (c.Laps != 0 || c.Direction != "") || c.Shape == "polygon" && c.Sides < 3 {
		return errors.New("a zigzag and a line have no laps or direction, and a polygon has at least 3 sides")
	}
	return nil
}

// outline is one lap, clockwise and closed.
func (c *shape) outline() (ring []Point) {
	const arc = 48
	switch c.Shape {
	case "rectangle":
		return []Point{{0, 0}, {0, c.Side}, {c.Width, c.Side}, {c.Width, 0}, {0, 0}}
	case "polygon":
		return regular(c.Sides, c.Side/2/math.Sin(math.Pi/float64(c.Sides)))
	case "circle":
		return regular(arc, c.Radius)
	}
	for _, side := range []float64{1, -1} {
		for _, p := range regular(arc, c.Radius) {
			ring = append(ring, Point{p.East, side * (p.North - c.Radius)})
		}
	}
	return ring
}

func regular(sides int, radius float64) (ring []Point) {
	for i := range sides + 1 {
		ring = append(ring, Point{North: radius}.turned(360*float64(i)/float64(sides)))
	}
	return ring
}

// figures are all the ways to fly the shape that turning it does not give.
func (c *shape) figures() (all []figure) {
	add := func(l line, from, length float64, centre Point) {
		n := min(max(int(3*length/c.Within), 24), 240)
		f := newFigure(l.resample(nil, from, length, n), length, centre)
		if c.Direction != "counterclockwise" {
			all = append(all, f)
		}
		if c.Direction != "clockwise" {
			all = append(all, f.mirrored())
		}
	}
	if c.Shape == "zigzag" || c.Shape == "line" {
		for turn := 60.0; turn <= 150 && (c.Shape == "zigzag" || all == nil); turn += 10 {
			points := []Point{{}}
			for i := range max(c.Sides, 1) {
				points = append(points, points[i].plus(Point{North: c.Side}.turned(turn*float64(i%2))))
			}
			l := newLine(points)
			add(l, 0, l.length(), mean(points))
		}
		return all
	}
	ring, laps := c.outline(), cmp.Or(c.Laps, 1)
	lap, l := newLine(ring).length(), newLine(slices.Repeat(ring, int(laps)+2))
	// Beginning later on a lap is the same as turning the figure, once past its first symmetry.
	period := map[string]float64{"polygon": c.Side, "rectangle": lap / 2, "figure_eight": lap / 2}[c.Shape]
	starts := min(max(int(math.Ceil(period/c.Within)), 1), 24)
	for i := range starts {
		add(l, period*float64(i)/float64(starts), lap*laps, mean(ring[1:]))
	}
	return all
}

// trace thins the track to points a step apart, so that hovering adds no length, and gives each point's sample.
func trace(f *Flight, from int, step float64) (l line, samples []int) {
	var points []Point
	for i := from; i < len(f.Track); i++ {
		if s := &f.Track[i]; s.InAir && (points == nil || s.to(points[len(points)-1]) >= step) {
			points, samples = append(points, s.Point), append(samples, i)
		}
	}
	return newLine(points), samples
}

// widened gives the form half of the slack, since laying the figure over the track takes up much of an error.
func (c shape) widened(by Slack) *shape {
	spot := func(s *Spot) *Spot {
		if s == nil {
			return nil
		}
		return &Spot{s.Place, s.Within + by.Level}
	}
	c.Within, c.Centre, c.Begins = geo.Round(c.Within+by.Level/2, 3), spot(c.Centre), spot(c.Begins)
	c.Height, c.Climb, c.Rise = c.Height.widened(by.Height), c.Climb.widened(by.Height), c.Rise.widened(by.Height)
	return &c
}

func (c *shape) find(f *Flight, from int) (int, error) {
	c = c.widened(f.Slack)
	figures := c.figures()
	want := figures[0].length
	flown, samples := trace(f, from, c.Within/2)
	miss, nearest := fmt.Errorf("it flew %.1f m, and the %s takes %.1f", flown.length(), c.Shape, want), math.Inf(1)
	var stretch []Point
	for start := range samples {
		// Cut corners shorten a figure, and overshoots lengthen it.
		for _, scale := range []float64{1, 0.96, 1.04, 0.92, 1.08, 0.88, 1.12, 1.18} {
			begin, length := flown.along[start], scale*want
			if begin+length > flown.length()+c.Within {
				continue
			}
			stretch = flown.resample(stretch[:0], begin, length, len(figures[0].points))
			off, centre := bestFit(figures, stretch, c.Within)
			if off > c.Within {
				if off < nearest {
					miss, nearest = fmt.Errorf("the stretch most like the %s was %.1f m off it (wanted at most %g)", c.Shape, off, c.Within), off
				}
				continue
			}
			last := samples[min(flown.index(begin+length), len(samples)-1)]
			if miss, nearest = c.placed(f, samples[start], last, centre), 0; miss == nil {
				return arrival(f, samples[start], last, 2*c.Within), nil
			}
		}
	}
	return 0, miss
}

// arrival is the first halt near a stretch's last sample, or else that sample. A stretch may run on into the next leg, past a hover or a climb that follows the figure.
func arrival(f *Flight, first, last int, near float64) int {
	at := last
	for i := last; i > first && f.Track[i].to(f.Track[last].Point) <= near; i-- {
		if f.Track[i].Speed <= hoverSpeed {
			at = i
		}
	}
	return at
}

// placed checks all but the form of a stretch.
func (c *shape) placed(f *Flight, first, last int, centre Point) error {
	a, b := &f.Track[first], &f.Track[last]
	switch {
	case !c.Centre.holds(f, centre):
		return fmt.Errorf("the %s lay round (%.1f east, %.1f north), too far from its centre", c.Shape, centre.East, centre.North)
	case !c.Begins.holds(f, a.Point):
		return fmt.Errorf("the %s began at (%.1f east, %.1f north), too far from its beginning", c.Shape, a.East, a.North)
	case !c.Rise.holds(b.Height - a.Height):
		return fmt.Errorf("it rose %.1f m over the %s (wanted %s)", b.Height-a.Height, c.Shape, c.Rise)
	}
	// At its ends the aircraft may climb on the spot.
	for i := first; i <= last; i++ {
		s := &f.Track[i]
		if away := s.to(a.Point) > c.Within && s.to(b.Point) > c.Within; away && (!c.Height.holds(s.Height) || !c.Climb.holds(s.Height-f.Track[0].Height)) {
			return fmt.Errorf("it flew the %s at the wrong height: %.1f m at %.0f s", c.Shape, s.Height, s.Time)
		}
	}
	return nil
}
