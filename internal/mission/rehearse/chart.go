package rehearse

import (
	"image"
	"math"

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
func (m *chart) gridStep() float64 { return geo.GridStep(60 / m.scale) }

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
