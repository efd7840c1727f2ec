package rehearse

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	planWidth, trackWidth, fenceWidth = 4.5, 1.4, 2.0
	// border is the room round the flight, in pixels, and leastSpan the least ground shown, in metres.
	border, leastSpan = 44, 30
	// mostLabels keeps the numbers from hiding the route, and mostDots the dots.
	mostLabels, mostDots = 40, 400
	longestName          = 24
)

// chart is the view from above, with north up, in metres from the launch point.
type chart struct {
	canvas
	launch geo.LatLon
	// origin is where the launch point is, and scale the pixels in a metre.
	origin pixel
	scale  float64
	// taken is where there is text or a marker already.
	taken []image.Rectangle
}

func drawChart(c canvas, in Input, r Result) {
	plan, whole := in.plan(), in.Limits.Fence(in.Anchor)
	seen := []geo.LatLon{in.Launch.At}
	for _, w := range plan {
		seen = append(seen, w.LatLon)
	}
	for _, s := range r.Track {
		seen = append(seen, s.LatLon)
	}
	m := &chart{canvas: c, launch: in.Launch.At}
	m.fit(seen)
	zones := whole.Zones()
	rings := m.ground(zones)
	m.legs(plan, whole, in.Limits.Margin)
	m.path(m.all(seen[1+len(plan):]), trackWidth, trackInk)
	m.arrows(plan)
	m.furniture()
	m.markers(in, r, plan)
	for i, z := range zones {
		m.name(z, rings[i])
	}
}

func (m *chart) at(p geo.LatLon) pixel {
	east, north := m.launch.To(p)
	return m.origin.moved(float64(east)*m.scale, -float64(north)*m.scale)
}

func (m *chart) all(places []geo.LatLon) []pixel {
	points := make([]pixel, len(places))
	for i, p := range places {
		points[i] = m.at(p)
	}
	return points
}

func bounds(points []pixel) (low, high pixel) {
	low, high = points[0], points[0]
	for _, p := range points {
		low, high = pixel{min(low.x, p.x), min(low.y, p.y)}, pixel{max(high.x, p.x), max(high.y, p.y)}
	}
	return low, high
}

func (m *chart) fit(places []geo.LatLon) {
	m.scale = 1
	low, high := bounds(m.all(places))
	m.scale = min(float64(m.Rect.Dx()-2*border)/max(high.x-low.x, leastSpan), float64(m.Rect.Dy()-2*border)/max(high.y-low.y, leastSpan))
	middle := m.Rect.Min.Add(m.Rect.Max).Div(2)
	m.origin = pixel{float64(middle.X) - (low.x+high.x)/2*m.scale, float64(middle.Y) - (low.y+high.y)/2*m.scale}
}

// ground draws the zones and the grid, and gives each zone's outline.
func (m *chart) ground(zones []fence.Zone) (rings [][]pixel) {
	for _, z := range zones {
		outline := z.Vertices
		if z.IsCircle() {
			sides := int(min(max(6*math.Sqrt(float64(z.Radius)*m.scale), 12), 2000))
			for i := range sides {
				outline = append(outline, z.Centre.Along(geo.Degrees(360*float64(i)/float64(sides)), z.Radius, 0))
			}
		}
		rings = append(rings, m.all(outline))
	}
	for _, keepIn := range []bool{true, false} {
		for i, z := range zones {
			if z.KeepIn == keepIn {
				m.fill(rings[i], keepIn, either(keepIn, outside, pink))
			}
		}
	}
	for _, x := range m.gridLines(m.origin.x, m.Rect.Min.X, m.Rect.Max.X) {
		m.box(image.Rect(int(x), m.Rect.Min.Y, int(x)+1, m.Rect.Max.Y), gridInk)
	}
	for _, y := range m.gridLines(m.origin.y, m.Rect.Min.Y, m.Rect.Max.Y) {
		m.box(image.Rect(m.Rect.Min.X, int(y), m.Rect.Max.X, int(y)+1), gridInk)
	}
	for i, z := range zones {
		m.path(append(rings[i], rings[i][0]), either(z.KeepIn, fenceWidth, 1.2), either(z.KeepIn, keepInInk, red))
	}
	return rings
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// gridStep is in metres.
func (m *chart) gridStep() float64 { return roundStep(60 / m.scale) }

func (m *chart) gridLines(origin float64, first, end int) (lines []float64) {
	step := m.gridStep() * m.scale
	for v := origin + math.Ceil((float64(first)-origin)/step)*step; v < float64(end); v += step {
		lines = append(lines, v)
	}
	return lines
}

func (m *chart) legs(plan []state.Waypoint, whole *fence.Fence, margin geo.Meters) {
	var broken []int
	for i := 1; i < len(plan); i++ {
		m.line(m.at(plan[i-1].LatLon), m.at(plan[i].LatLon), planWidth, planInk)
		check := either(i == 1, whole.CheckEscape, whole.CheckLeg)
		if _, bad := check(plan[i-1].LatLon, plan[i].LatLon, margin); bad && plan[i-1].LatLon != plan[i].LatLon {
			broken = append(broken, i)
		}
	}
	for _, i := range broken {
		m.line(m.at(plan[i-1].LatLon), m.at(plan[i].LatLon), planWidth, red)
	}
}

// arrows show the direction, once in every stretch of the plan.
func (m *chart) arrows(plan []state.Waypoint) {
	const apart, most = 170, 60
	since, drawn := apart/2.0, 0
	for i := 1; i < len(plan) && drawn < most; i++ {
		a, b := m.at(plan[i-1].LatLon), m.at(plan[i].LatLon)
		length := a.from(b)
		if since += length; since < apart || length < 1 {
			continue
		}
		dx, dy, middle := (b.x-a.x)/length, (b.y-a.y)/length, pixel{(a.x + b.x) / 2, (a.y + b.y) / 2}
		m.line(middle.moved(3*dx, 3*dy), middle.moved(-4*dx-4*dy, -4*dy+4*dx), 1.8, itemInk)
		m.line(middle.moved(3*dx, 3*dy), middle.moved(-4*dx+4*dy, -4*dy-4*dx), 1.8, itemInk)
		since, drawn = 0, drawn+1
	}
}

// furniture is the frame, north, the scale bar and the grid's numbers.
func (m *chart) furniture() {
	top, bottom, right := float64(m.Rect.Min.Y), float64(m.Rect.Max.Y), float64(m.Rect.Max.X)
	m.box(image.Rect(0, m.Rect.Min.Y, side, m.Rect.Min.Y+1), grey)
	m.box(image.Rect(0, m.Rect.Max.Y-1, side, m.Rect.Max.Y), grey)

	tip := pixel{right - 18, top + 24}
	m.text(tip.moved(-4, -17), "N", black)
	m.fill([]pixel{tip, tip.moved(7, 22), tip.moved(0, 17), tip.moved(-7, 22)}, false, black)

	step := m.gridStep()
	from, to := pixel{10, top + 14}, pixel{10 + step*m.scale, top + 14}
	m.line(from, to, 2, black)
	m.line(from.moved(0, -4), from.moved(0, 4), 2, black)
	m.line(to.moved(0, -4), to.moved(0, 4), 2, black)
	m.taken = append(m.taken, image.Rect(side-30, m.Rect.Min.Y, side, m.Rect.Min.Y+50), image.Rect(0, m.Rect.Min.Y, int(to.x), m.Rect.Min.Y+22))
	m.label(length(step), black, to.moved(6, -7))

	offset := func(pixels float64, plus, minus string) string {
		metres := math.Round(pixels/m.scale/step) * step
		if metres == 0 {
			return "0"
		}
		return either(step < 1000, fmt.Sprintf("%.0f", math.Abs(metres)), fmt.Sprintf("%.0fk", math.Abs(metres)/1000)) + either(metres > 0, plus, minus)
	}
	for _, x := range m.gridLines(m.origin.x, m.Rect.Min.X, m.Rect.Max.X) {
		m.label(offset(x-m.origin.x, "E", "W"), grey, pixel{x + 3, bottom - 17})
	}
	for _, y := range m.gridLines(m.origin.y, m.Rect.Min.Y, m.Rect.Max.Y) {
		m.label(offset(m.origin.y-y, "N", "S"), grey, pixel{3, y - 15})
	}
}

// label writes text at the first of some places that is free, and reports whether there was one.
func (m *chart) label(text string, ink color.RGBA, places ...pixel) bool {
	for _, p := range places {
		if box := textBox(p, text); box.In(m.Rect) && !slices.ContainsFunc(m.taken, box.Inset(-1).Overlaps) {
			m.taken = append(m.taken, box)
			m.text(p, text, ink)
			return true
		}
	}
	return false
}

// beside labels a point, away from the middle of the chart if it can.
func (m *chart) beside(p pixel, gap float64, text string, ink color.RGBA) bool {
	left, up := -gap-float64(letterWidth*len(text)), -gap-letterHeight+2
	xs := either(p.x < side/2, []float64{left, gap}, []float64{gap, left})
	ys := either(p.y < float64(m.Rect.Min.Y+m.Rect.Max.Y)/2, []float64{up, gap - 2}, []float64{gap - 2, up})
	return m.label(text, ink, p.moved(xs[0], ys[0]), p.moved(xs[1], ys[0]), p.moved(xs[0], ys[1]), p.moved(xs[1], ys[1]))
}

func (m *chart) markers(in Input, r Result, plan []state.Waypoint) {
	disc := func(p pixel, letter string, ink color.RGBA) {
		m.line(p, p, 18, black)
		m.line(p, p, 15, ink)
		m.text(p.moved(-3.5, -6), letter, black)
		m.taken = append(m.taken, textBox(p.moved(-8, -7), "  "))
	}
	items := slices.DeleteFunc(slices.Clone(plan), func(w state.Waypoint) bool { return w.Item == 0 })
	for _, w := range items[:min(len(items), either(len(items) > mostDots, 1, mostDots))] {
		m.line(m.at(w.LatLon), m.at(w.LatLon), 6, itemInk)
	}
	home, start := m.origin, m.at(in.start().LatLon)
	if disc(home, "H", homeInk); start.from(home) > 10 {
		disc(start, "", paper)
		m.beside(start, 10, "start", black)
	}
	if n := len(r.Track); n > 0 && !r.Finished {
		end := m.at(r.Track[n-1].LatLon)
		disc(end, "X", pink)
		m.beside(end, 10, "stopped", red)
	}
	// The first and the last come first, then an even choice of the others. Of laps, only the first is numbered.
	var numbered []pixel
	number := func(w state.Waypoint) {
		p := m.at(w.LatLon)
		if slices.ContainsFunc(numbered, func(q pixel) bool { return p.from(q) < 18 }) {
			return
		}
		if text := strconv.Itoa(w.Item); m.beside(p, 5, text, itemInk) || m.beside(p, 11, text, itemInk) {
			numbered = append(numbered, p)
		}
	}
	if len(items) > 0 {
		number(items[0])
		number(items[len(items)-1])
	}
	for i := 0; i < len(items); i += (len(items)/mostLabels + 1) | 1 { // odd, to reach both ends of a survey's lines
		number(items[i])
	}
}

// name labels a keep-out zone in the middle of what shows of it, and a keep-in zone on its edge.
func (m *chart) name(z fence.Zone, ring []pixel) {
	text := z.Name
	if runes := []rune(text); len(runes) > longestName {
		text = string(runes[:longestName-2]) + ".."
	}
	half := float64(textBox(pixel{}, text).Dx()) / 2
	if low, high := bounds(ring); !z.KeepIn {
		low, high = pixel{max(low.x, 0), max(low.y, float64(m.Rect.Min.Y))}, pixel{min(high.x, side), min(high.y, float64(m.Rect.Max.Y))}
		if middle := (pixel{(low.x+high.x)/2 - half, (low.y+high.y)/2 - letterHeight/2}); high.x-low.x > 8 && high.y-low.y > 8 {
			m.label(text, red, middle, middle.moved(0, -letterHeight), middle.moved(0, letterHeight))
		}
		return
	}
	for i, p := range ring {
		q := ring[(i+1)%len(ring)]
		if on := (pixel{(p.x + q.x) / 2, (p.y + q.y) / 2}); image.Pt(int(on.x), int(on.y)).In(m.Rect) && m.beside(on, 5, text, keepInInk) {
			return
		}
	}
}
