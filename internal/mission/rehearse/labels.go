package rehearse

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"mavgate/internal/fence"
	"mavgate/internal/state"
)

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

// label writes text at the free place that hides the least, the earlier the better, and reports whether there was one.
func (m *chart) label(text string, ink color.RGBA, places ...pixel) bool {
	best, fewest := -1, math.MaxInt
	for i, p := range places {
		if box := textBox(p, text); fewest > 0 && box.In(m.Rect) && !slices.ContainsFunc(m.taken, box.Inset(-1).Overlaps) {
			if hidden := m.inked(box.Inset(-2)); hidden < fewest {
				best, fewest = i, hidden
			}
		}
	}
	if best < 0 {
		return false
	}
	box := textBox(places[best], text)
	if m.inked(box) > box.Dx() {
		m.box(box, paper)
	}
	m.taken = append(m.taken, box)
	m.text(places[best], text, ink)
	return true
}

// inked counts the pixels of a box that lines have been drawn on.
func (m *chart) inked(box image.Rectangle) (count int) {
	box = box.Intersect(m.Rect)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if c := m.RGBAAt(x, y); min(c.R, c.G, c.B) < pink.G {
				count++
			}
		}
	}
	return count
}

// around is where text can stand at each gap from a point: first at its corners, then at its sides.
func around(p pixel, text string, gaps ...float64) (places []pixel) {
	w, h := float64(textBox(p, text).Dx()), float64(letterHeight)
	for _, g := range gaps {
		places = append(places, p.moved(g, -g-h), p.moved(-g-w, -g-h), p.moved(g, g), p.moved(-g-w, g),
			p.moved(-w/2, -g-h-2), p.moved(-w/2, g+2), p.moved(g+2, -h/2), p.moved(-g-w-2, -h/2))
	}
	return places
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
		m.label("start", black, around(start, "start", 10)...)
	}
	if n := len(r.Track); n > 0 && !r.Finished {
		end := m.at(r.Track[n-1].LatLon)
		disc(end, "X", pink)
		m.label("stopped", red, around(end, "stopped", 10)...)
	}
	// The first and the last come first, then an even choice of the others. Of laps, only the first is numbered.
	var numbered []pixel
	number := func(w state.Waypoint) {
		p := m.at(w.LatLon)
		if slices.ContainsFunc(numbered, func(q pixel) bool { return p.from(q) < 18 }) {
			return
		}
		if text := strconv.Itoa(w.Item); m.label(text, itemInk, around(p, text, 4, 9)...) {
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
			off := min((high.y-low.y)/3, 2*letterHeight)
			m.label(text, red, middle, middle.moved(0, -off), middle.moved(0, off))
		}
		return
	}
	var shown []pixel
	for i, p := range ring {
		for _, t := range []float64{0.5, 0.3, 0.7, 0.1, 0.9} {
			q := ring[(i+1)%len(ring)]
			if on := p.moved((q.x-p.x)*t, (q.y-p.y)*t); image.Pt(int(on.x), int(on.y)).In(m.Rect) {
				shown = append(shown, on)
			}
		}
	}
	// The middle of what shows is the furthest from the frame, where other edges cross it.
	var places []pixel
	for _, on := range shown[len(shown)/2 : min(len(shown), len(shown)/2+mostLabels)] {
		places = append(places, around(on, text, 3)...)
	}
	m.label(text, keepInInk, places...)
}
