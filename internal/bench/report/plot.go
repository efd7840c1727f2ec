package report

import (
	"fmt"
	"math"
	"strings"

	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
)

// The plots' sizes, in the units of their view boxes, which page.html repeats.
const (
	planSize                    = 300
	profileWidth, profileHeight = 440, 300
	plotMargin                  = 30
)

type spot struct {
	X, Y  float64
	Label string
}

type outline struct{ Keep, Points string }

// plot is a drawing in numbers, so that the template alone writes markup.
type plot struct {
	Line       string
	Start, End spot
	// Across and Up are the grid's lines. Limit is the fence's radius, or the ceiling's Y.
	Across, Up []spot
	Pad        spot
	Limit      float64
	Zones      []outline
	Marks      []spot
}

// axis maps values onto a span of the plot.
type axis struct{ low, high, from, to float64 }

func (a axis) at(v float64) float64 {
	return geo.Round(a.from+(v-a.low)/(a.high-a.low)*(a.to-a.from), 1)
}

// ticks are three to eight round values.
func (a axis) ticks() (ticks []spot) {
	step := math.Pow10(int(math.Floor(math.Log10((a.high - a.low) / 3))))
	for _, by := range []float64{2, 2.5} {
		if (a.high-a.low)/step > 8 {
			step *= by
		}
	}
	for n := math.Ceil(a.low / step); n*step <= a.high; n++ {
		ticks = append(ticks, spot{a.at(n * step), a.at(n * step), fmt.Sprint(geo.Round(n*step, 2))})
	}
	return ticks
}

func points(spots []spot) string {
	var b strings.Builder
	for _, s := range spots {
		fmt.Fprintf(&b, "%g,%g ", s.X, s.Y)
	}
	return b.String()
}

func newPlot(d *Detail, x, y axis, across, up int) plot {
	line := make([]spot, len(d.Track))
	for i, s := range d.Track {
		line[i] = spot{X: x.at(s[across]), Y: y.at(s[up])}
	}
	return plot{Line: points(line), Start: line[0], End: line[len(line)-1], Across: x.ticks(), Up: y.ticks()}
}

// The columns of a track.
const (
	seconds = iota
	east
	north
	height
)

func (d *Detail) extent(column int) (low, high float64) {
	for _, s := range d.Track {
		low, high = min(low, s[column]), max(high, s[column])
	}
	return low, high
}

// plan is the track from above, with north up and one scale both ways.
func plan(d *Detail) plot {
	const narrowest, near = 6, 40
	west, eastmost := d.extent(east)
	south, northmost := d.extent(north)
	for _, m := range d.Marks {
		if math.Hypot(m.East, m.North) < near {
			west, eastmost, south, northmost = min(west, m.East), max(eastmost, m.East), min(south, m.North), max(northmost, m.North)
		}
	}
	half := 0.62 * max(eastmost-west, northmost-south, narrowest)
	x := axis{(west+eastmost)/2 - half, (west+eastmost)/2 + half, plotMargin, planSize}
	y := axis{(south+northmost)/2 - half, (south+northmost)/2 + half, planSize - plotMargin, 0}
	place := func(p suite.Point) spot { return spot{X: x.at(p.East), Y: y.at(p.North)} }
	p := newPlot(d, x, y, east, north)
	p.Pad, p.Limit = place(suite.Point{}), geo.Round(x.at(d.Radius)-x.at(0), 1)
	for _, z := range d.Zones {
		var corners []spot
		for _, c := range z.Corners {
			corners = append(corners, place(c))
		}
		p.Zones = append(p.Zones, outline{z.Keep, points(corners)})
	}
	for _, m := range d.Marks {
		s := place(m.Point)
		p.Marks = append(p.Marks, spot{s.X, s.Y, m.Label})
	}
	return p
}

// profile is height over time.
func profile(d *Detail) plot {
	_, long := d.extent(seconds)
	_, high := d.extent(height)
	y := axis{0, 1.2 * max(high, 2), profileHeight - plotMargin, 0}
	p := newPlot(d, axis{0, 1.04 * max(long, 1), plotMargin, profileWidth}, y, seconds, height)
	p.Limit = y.at(d.Ceiling)
	return p
}
