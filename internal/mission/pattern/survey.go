package pattern

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

const (
	// strayEdge is how far, in spacings, the area's edge may lie from every line before it gets a pass of its own.
	strayEdge = 0.75
	// maxEdgeSamples bounds the search for such edges.
	maxEdgeSamples = 100e3
	// maxHeadings bounds the search for the direction that needs the fewest lines.
	maxHeadings = 500
)

// drawSurvey covers an area with parallel lines that stay inside it.
func drawSurvey(d *drawing) error {
	area, err := d.area()
	if err != nil {
		return err
	}
	spacing, err := d.spacing()
	if err != nil {
		return err
	}
	left, width := extent(area, xy{1, 0})
	lines := count(width, spacing)
	if err := room(2 * lines); err != nil {
		return err
	}
	g := grid{first: left + width/lines/2, step: width / lines}
	for i := range int(lines) {
		x := g.first + float64(i)*g.step
		ys := crossings(area, x)
		g.crossings = append(g.crossings, ys)
		for pair := range slices.Chunk(ys, 2) {
			d.line(xy{x, pair[0]}, xy{x, pair[1]})
		}
		if err := room(float64(2 * len(d.strokes))); err != nil {
			return err
		}
	}
	d.lines = len(d.strokes)
	d.note("%d lines, %.1f m apart, along %.0f°", len(d.strokes), g.step, d.heading.Wrap360())
	edges := g.strayEdges(area, spacing)
	for _, edge := range edges {
		d.line(edge...)
	}
	if len(edges) > 0 {
		d.note("passes along the edge, where the lines leave a gap: %d", len(edges))
	}
	return nil
}

// area is the ground to survey, in a frame whose y runs along the lines.
func (d *drawing) area() ([]xy, error) {
	const remedy = "give points round the area; or length_m, with width_m and center if need be, for a rectangle"
	switch {
	case d.points == nil && d.Length == nil:
		return nil, bad(remedy, "the survey has no area")
	case d.points == nil:
		x, y := float64(or(d.Width, *d.Length))/2, float64(*d.Length)/2
		if !d.centred {
			d.note("no center was given, so the area lies round the vehicle's present position")
		}
		return []xy{{-x, -y}, {-x, y}, {x, y}, {x, -y}}, nil
	case d.Length != nil || d.Width != nil || d.centred:
		return nil, bad(remedy, "the survey's area is given in two ways at once")
	}
	if _, err := fence.New([]fence.Zone{{Vertices: d.points}}); err != nil {
		return nil, bad("give 3 or more points in their order round the area, or the name of one of the operator's areas",
			"the points are not the outline of an area: %v", cmp.Or(errors.Unwrap(err), err))
	}
	if d.origin = d.points[0]; d.Heading == nil {
		d.heading = 0
		d.heading = lengthwise(d.flat(d.points))
	}
	return d.flat(d.points), nil
}

// lengthwise is the direction of the edge across which the area is narrowest.
func lengthwise(area []xy) (heading geo.Degrees) {
	narrowest := math.Inf(1)
	for i := 0; i < len(area); i += len(area)/maxHeadings + 1 {
		along := area[(i+1)%len(area)].minus(area[i]).unit()
		if _, width := extent(area, along.right()); width < narrowest-0.01 {
			narrowest, heading = width, geo.FromRadians(math.Atan2(along.x, along.y))
		}
	}
	return heading
}

func extent(area []xy, along xy) (least, size float64) {
	least, most := math.Inf(1), math.Inf(-1)
	for _, p := range area {
		least, most = min(least, p.dot(along)), max(most, p.dot(along))
	}
	return least, most - least
}

// crossings are where the line at x enters and leaves the area, in pairs.
func crossings(area []xy, x float64) (ys []float64) {
	for i, p := range area {
		if q := area[(i+1)%len(area)]; (p.x > x) != (q.x > x) {
			ys = append(ys, between(p, q, (x-p.x)/(q.x-p.x)).y)
		}
	}
	slices.Sort(ys)
	return ys
}

// grid is a survey's lines.
type grid struct {
	first, step float64
	crossings   [][]float64
}

// reaches reports whether some line comes within reach of p.
func (g grid) reaches(p xy, reach float64) bool {
	from, to := math.Ceil((p.x-reach-g.first)/g.step), math.Floor((p.x+reach-g.first)/g.step)
	for i := int(max(from, 0)); i <= int(min(to, float64(len(g.crossings)-1))); i++ {
		for pair := range slices.Chunk(g.crossings[i], 2) {
			if p.minus(xy{g.first + float64(i)*g.step, min(max(p.y, pair[0]), pair[1])}).length() <= reach {
				return true
			}
		}
	}
	return false
}

// strayEdges are the stretches of the outline that no line comes near: an arm between two lines, or a sliver beside one.
func (g grid) strayEdges(area []xy, spacing float64) (edges [][]xy) {
	var perimeter float64
	for i, p := range area {
		perimeter += area[(i+1)%len(area)].minus(p).length()
	}
	step := max(spacing/8, perimeter/maxEdgeSamples)
	var run []xy
	for i, p := range area {
		q := area[(i+1)%len(area)]
		samples := max(math.Ceil(q.minus(p).length()/step), 1)
		corner := len(run) + 1 // a run keeps its first point on each edge, and its last
		for k := range int(samples) {
			switch at := between(p, q, float64(k)/samples); {
			case !g.reaches(at, strayEdge*spacing):
				run = append(run[:min(len(run), corner)], at)
			case run != nil:
				edges, run, corner = append(edges, run), nil, 1
			}
		}
	}
	if run != nil {
		edges = append(edges, run)
	}
	return edges
}
