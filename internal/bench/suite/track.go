package suite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// reach demands that a condition holds at some time, for a span on end.
type reach struct {
	Condition
	For float64 `json:"for_s" is:"min=0"`
}

func (c *reach) find(f *Flight, from int) (int, error) { return c.on(f).first(from, c.For) }

// end demands that it holds as the flight ends.
type end struct{ Condition }

func (c *end) find(f *Flight, _ int) (int, error) {
	last := len(f.Track) - 1
	if t := c.on(f); !t.holds(last) {
		return 0, errors.New("at the end it was " + t.explain(last))
	}
	return last, nil
}

// stay demands that it always holds, or whenever another does.
type stay struct {
	Condition
	While *Condition `json:"while"`
}

func (c *stay) objects() []string { return []string{c.Object, valueOr(c.While, Condition{}).Object} }

func (c *stay) find(f *Flight, from int) (int, error) {
	t, while := c.on(f), test{f: f}
	if c.While != nil {
		while = c.While.on(f.exactly())
	}
	for i := from; i < len(f.Track); i++ {
		if while.holds(i) && !t.holds(i) {
			return 0, fmt.Errorf("at %.0f s it was %s", f.Track[i].Time, t.explain(i))
		}
	}
	return from, nil
}

// never demands that it does not hold at any time.
type never struct{ Condition }

func (c *never) find(f *Flight, from int) (int, error) {
	t := c.on(f.exactly())
	for i := from; i < len(f.Track); i++ {
		if t.holds(i) {
			return 0, fmt.Errorf("at %.0f s it was %s", f.Track[i].Time, t.explain(i))
		}
	}
	return from, nil
}

// airborne bounds the time in the air.
type airborne struct {
	Seconds *Range `json:"seconds" is:"required"`
}

func (c *airborne) find(f *Flight, from int) (int, error) {
	if seconds := f.Airborne(from); !c.Seconds.holds(seconds) {
		return 0, fmt.Errorf("it flew for %.0f s (wanted %s)", seconds, c.Seconds)
	}
	return from, nil
}

// travel bounds the distance flown over the ground.
type travel struct {
	Distance *Range `json:"distance_m" is:"required"`
}

func (c *travel) find(f *Flight, from int) (int, error) {
	const wander = 1.5 // m that a hover may move without counting
	flown, _ := trace(f, from, wander+f.Slack.Level)
	if want := c.Distance.widened(f.Slack.Level); !want.holds(flown.length()) {
		return 0, fmt.Errorf("from %.0f s on it flew %.1f m (wanted %s)", f.Track[from].Time, flown.length(), want)
	}
	return from, nil
}

// path demands points in order, and with Stray, the straight legs between them.
type path struct {
	Points []Point  `json:"points" is:"required"`
	From   string   `json:"from" is:"of=pad|start|nose"`
	Within float64  `json:"within_m" is:"required,min=0"`
	Height *Range   `json:"height_m"`
	Hold   float64  `json:"hold_s" is:"min=0"`
	Stray  *float64 `json:"stray_m" is:"min=0"`
}

func (c *path) place(p Point) Place {
	if c.From == "nose" {
		return Place{Right: &p.East, Forward: &p.North}
	}
	return Place{From: c.From, East: &p.East, North: &p.North}
}

func (c *path) corner(f *Flight, n int) test {
	return (&Condition{Place: c.place(c.Points[n]), Within: &c.Within, Height: c.Height}).on(f)
}

// find tries again from each later visit to the first point, so that a false start does not count.
func (c *path) find(f *Flight, from int) (int, error) {
	first := c.corner(f, 0)
	var miss error
	for from < len(f.Track) {
		began, err := first.first(from, c.Hold)
		if err != nil {
			return 0, cmp.Or(miss, fmt.Errorf("point 1: %w", err))
		}
		for from = began; from < len(f.Track) && first.holds(from); {
			from++
		}
		at, err := c.follow(f, began, from-1)
		if err == nil {
			return at, nil
		}
		miss = cmp.Or(miss, err)
	}
	return 0, miss
}

// follow goes on from the first point, which the aircraft reached at one sample and left after another.
func (c *path) follow(f *Flight, at, left int) (int, error) {
	for n := 1; n < len(c.Points); n++ {
		next, err := c.corner(f, n).first(at, c.Hold)
		if err != nil {
			return 0, fmt.Errorf("point %d: %w", n+1, err)
		}
		before, after := c.place(c.Points[n-1]), c.place(c.Points[n])
		a, b, height := before.in(f), after.in(f), c.Height.widened(f.Slack.Height)
		for i := max(at, left); c.Stray != nil && i < next; i++ {
			if s := &f.Track[i]; s.ToLeg(a, b) > *c.Stray+f.Slack.Level || !height.holds(s.Height) {
				return 0, fmt.Errorf("on the way to point %d, at %.0f s, it was %.1f m off the leg and %.1f m up", n+1, s.Time, s.ToLeg(a, b), s.Height)
			}
		}
		at = next
	}
	return at, nil
}

// cover demands that a share of an area has lain within half a swath of the aircraft.
type cover struct {
	Corners []Point `json:"corners" is:"required"`
	Swath   float64 `json:"swath_m" is:"required,min=0.1"`
	Share   float64 `json:"share" is:"required,min=0.01,max=1"`
	Height  *Range  `json:"height_m"`
}

func (c *cover) validate() error {
	if len(c.cells()) == 0 {
		return errors.New("the corners enclose no area; give three or more, in order round it")
	}
	return nil
}

// cells spreads points evenly over the area.
func (c *cover) cells() (cells []Point) {
	const grid = 24
	low, high := c.Corners[0], c.Corners[0]
	for _, p := range c.Corners {
		low, high = Point{min(low.East, p.East), min(low.North, p.North)}, Point{max(high.East, p.East), max(high.North, p.North)}
	}
	size := high.minus(low).times(1.0 / grid)
	for i := range grid * grid {
		if p := low.plus(Point{(float64(i%grid) + 0.5) * size.East, (float64(i/grid) + 0.5) * size.North}); p.inside(c.Corners) {
			cells = append(cells, p)
		}
	}
	return cells
}

func (c *cover) find(f *Flight, from int) (int, error) {
	unseen := c.cells()
	all, last, height := float64(len(unseen)), Point{East: math.Inf(1)}, c.Height.widened(f.Slack.Height)
	for i := from; i < len(f.Track); i++ {
		s := &f.Track[i]
		if !s.InAir || !height.holds(s.Height) || s.to(last) < c.Swath/20 {
			continue
		}
		last = s.Point
		if unseen = slices.DeleteFunc(unseen, func(p Point) bool { return s.to(p) <= c.Swath/2 }); 1-float64(len(unseen))/all >= c.Share {
			return i, nil
		}
	}
	return 0, fmt.Errorf("it covered %.0f %% of the area (wanted %g)", 100-100*float64(len(unseen))/all, 100*c.Share)
}
