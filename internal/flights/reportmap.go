package flights

import (
	"cmp"
	"math"
	"slices"

	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

// mostNamed is how many zones a drawing names. The table has them all.
const mostNamed = 30

// extent is the ground that a drawing shows, in metres from an origin.
type extent struct {
	origin                   geo.LatLon
	west, east, south, north geo.Meters
}

func (x *extent) take(p geo.LatLon, round geo.Meters) {
	e, n := x.origin.To(p)
	x.west, x.east, x.south, x.north = min(x.west, e-round), max(x.east, e+round), min(x.south, n-round), max(x.north, n+round)
}

// scale is in pixels to a metre.
func (x extent) scale() float64 {
	return min((plotWidth-2*padding)/max(float64(x.east-x.west), 10), (mapHeight-2*padding)/max(float64(x.north-x.south), 10))
}

func (x extent) place(p geo.LatLon) (across, down float64) {
	e, n := x.origin.To(p)
	return plotWidth/2 + float64(e-(x.west+x.east)/2)*x.scale(), mapHeight/2 - float64(n-(x.south+x.north)/2)*x.scale()
}

// drawMaps shows the track within its fence, and first by itself if it would be small there.
func (f *Flight) drawMaps(m *markup, samples []Sample) {
	track := extent{origin: samples[0].LatLon}
	for _, s := range samples {
		track.take(s.LatLon, 0)
	}
	zones, whole := spells(f.Fences, Fence.limits), track
	for _, fence := range f.Fences {
		if fence.Anchor != nil { // no zone beyond the radius matters
			whole.take(*fence.Anchor, fence.Radius)
		}
	}
	m.add("<h2>Track</h2>")
	if whole.scale() < track.scale()/2 {
		f.drawMap(m, track, samples, zones)
		m.add("<h2>The whole fence</h2>")
	}
	f.drawMap(m, whole, samples, zones)
}

func (f *Flight) drawMap(m *markup, view extent, samples []Sample, zones []spell[gate.Zone]) {
	scale := view.scale()
	step := geo.GridStep(50 / scale)
	x0, y0 := view.place(view.origin)
	m.add(`<svg viewBox="0 0 %g %g" role="img" aria-label="The track from above">`, plotWidth, mapHeight)
	for x := math.Mod(x0, step*scale); x < plotWidth; x += step * scale {
		m.add(`<line x1="%.1f" x2="%.1[1]f" y2="%g"/>`, x, mapHeight)
	}
	for y := math.Mod(y0, step*scale); y < mapHeight; y += step * scale {
		m.add(`<line y1="%.1f" y2="%.1[1]f" x2="%g"/>`, y, plotWidth)
	}
	for _, z := range zones {
		drawZone(m, view, z, len(zones) <= mostNamed)
	}
	drawLine(m, samples, func(s Sample) (x, y float64) { return view.place(s.LatLon) })
	for _, e := range f.Events {
		if s, _ := f.sampleAt(e.Time); e.Kind != Note {
			x, y := view.place(s.LatLon)
			m.add(`<circle class="%s" cx="%.1f" cy="%.1f" r="4"><title>%s %s</title></circle>`, string(e.Kind), x, y, clock(e.Seconds), e.Title)
		}
	}
	m.add(`<text x="%.1f" y="%.1f">start</text><text x="12" y="%g">North is up. Grid %g m, from %s</text></svg>`+"\n", x0+8, y0+16, mapHeight-12, step, view.origin.String())
}

func drawZone(m *markup, view extent, s spell[gate.Zone], named bool) {
	z, name := s.held, cmp.Or(s.held.Name, "Fence")
	if !s.first || !s.last {
		name += ", " + s.when()
	}
	m.add(`<g class="%s">`, kindOf(z))
	// A keep-in zone is named at its top, and a keep-out zone in its middle.
	x, y := view.place(z.Centre)
	if z.Vertices == nil {
		r := float64(z.Radius) * view.scale()
		if m.add(`<circle cx="%.1f" cy="%.1f" r="%.1f"/>`, x, y, r); z.KeepIn {
			y -= r + 10
		}
	} else {
		var xs, ys []float64
		m.add(`<polygon points="`)
		for _, p := range z.Vertices {
			x, y = view.place(p)
			xs, ys = append(xs, x), append(ys, y)
			m.add("%.1f,%.1f ", x, y)
		}
		m.add(`"/>`)
		top := slices.Min(ys)
		if x, y = (slices.Min(xs)+slices.Max(xs))/2, (top+slices.Max(ys))/2; z.KeepIn {
			x, y = xs[slices.Index(ys, top)], top-10
		}
	}
	if named {
		m.add(`<text x="%.1f" y="%.1f" dy="4">%s</text>`, x, y, name)
	}
	m.add("</g>")
}

func kindOf(z gate.Zone) string {
	if z.KeepIn {
		return "keep-in"
	}
	return "keep-out"
}

// listLimits says what bound the flight, and when.
func (f *Flight) listLimits(m *markup) {
	if len(f.Fences) == 0 {
		m.add("<p>No fence is on record for this flight.</p>\n")
		return
	}
	m.add("<h2>Limits</h2><table><tr><th>Limit<th>Held<th>What\n")
	for _, s := range spells(f.Fences, func(f Fence) []geo.AboveHome { return []geo.AboveHome{f.MaxAltitude} }) {
		m.add("<tr><td>ceiling<td>%s<td>%g m above the launch point\n", s.when(), s.held)
	}
	for _, s := range spells(f.Fences, Fence.limits) {
		m.add("<tr><td>%s<td>%s<td><b>%s</b> ", kindOf(s.held), s.when(), cmp.Or(s.held.Name, "Fence"))
		if z := s.held; z.Vertices == nil {
			m.add("%g m round %s\n", geo.Round(z.Radius, 1), z.Centre.String())
		} else {
			m.add("%d corners, from %s\n", len(z.Vertices), z.Vertices[0].String())
		}
	}
	m.add("</table>\n")
}
