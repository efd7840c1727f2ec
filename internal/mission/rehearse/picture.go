package rehearse

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// MaxPictureBytes bounds a picture, which a model's host may refuse if it is large.
const MaxPictureBytes = 40000

const side = 640

var (
	mapArea     = image.Rect(0, 46, side, 512)
	profileArea = image.Rect(48, 538, side-12, side-20)

	paper     = color.RGBA{255, 255, 255, 255}
	black     = color.RGBA{25, 25, 25, 255}
	grey      = color.RGBA{105, 105, 105, 255}
	gridInk   = color.RGBA{214, 219, 224, 255}
	outside   = color.RGBA{234, 234, 230, 255}
	keepInInk = color.RGBA{20, 135, 60, 255}
	red       = color.RGBA{210, 20, 30, 255}
	pink      = color.RGBA{252, 208, 208, 255}
	planInk   = color.RGBA{140, 190, 250, 255}
	itemInk   = color.RGBA{10, 70, 180, 255}
	trackInk  = color.RGBA{40, 40, 60, 255}
	homeInk   = color.RGBA{255, 190, 20, 255}

	inks = color.Palette{paper, black, grey, gridInk, outside, keepInInk, red, pink, planInk, itemInk, trackInk, homeInk}
)

// Picture is a PNG of the mission from above, over its heights. With no track in r, it shows the plan alone.
func Picture(in Input, r Result) (file []byte) {
	// A dense tangle of legs is drawn more coarsely until it fits.
	for _, try := range []struct{ shades, step int }{{3, 1}, {1, 1}, {1, 2}, {1, 3}} {
		c := canvas{image.NewRGBA(image.Rect(0, 0, side, side)), float64(try.shades)}
		c.box(c.Rect, paper)
		drawHead(c, in, r)
		drawChart(c.part(mapArea), in, r)
		drawProfile(c, in, r)
		if file = c.encode(inks, try.step); len(file) <= MaxPictureBytes {
			break
		}
	}
	return file
}

// plan is the start and the waypoints, numbered, without any that cannot be drawn.
func (in Input) plan() []state.Waypoint {
	numbered := false
	for _, w := range in.Route.Waypoints {
		numbered = numbered || w.Item != 0
	}
	var plan []state.Waypoint
	for i, w := range append([]state.Waypoint{{Point: in.start()}}, in.Route.Waypoints...) {
		if !numbered {
			w.Item = i
		}
		if w.Valid() && geo.Finite(w.Height) {
			plan = append(plan, w)
		}
	}
	return plan
}

func drawHead(c canvas, in Input, r Result) {
	title, ink := "Plan only, NOT flown", red
	if len(r.Track) > 0 {
		if title = "Rehearsal STOPPED after "; r.Finished {
			title, ink = "Rehearsal (an estimate): ", black
		}
		title += clock(r.Duration) + ", " + length(float64(r.Distance))
		if r.BatteryPercent != nil {
			title += fmt.Sprintf(", battery %.0f%% to %.0f%%", in.charge(), *r.BatteryPercent)
		}
	}
	c.text(pixel{8, 6}, title, ink)
	at := pixel{8, 26}
	for _, key := range []struct {
		name  string
		width float64
		ink   color.RGBA
	}{{"planned", planWidth, planInk}, {"flown", trackWidth, trackInk}, {"breaks fence", planWidth, red}, {"fence", fenceWidth, keepInInk}, {"keep-out", 11, pink}, {"home", 11, homeInk}} {
		c.line(at.moved(key.width/2, 7), at.moved(max(18-key.width, key.width/2), 7), key.width, key.ink)
		c.text(at.moved(22, 0), key.name, grey)
		at.x += float64(letterWidth*len(key.name) + 42)
	}
}

// drawProfile plots the height against time, or with no track, against the plan's distance.
func drawProfile(c canvas, in Input, r Result) {
	var points []pixel
	title, ink, width, label := "height (m) against time", trackInk, trackWidth, func(v float64) string { return fmt.Sprintf("%.0f:%02.0f", math.Floor(v/60), math.Mod(v, 60)) }
	for _, s := range r.Track {
		points = append(points, pixel{s.Time.Seconds(), float64(s.Height)})
	}
	if points == nil {
		title, ink, width, label = "planned height (m) against distance", itemInk, fenceWidth, length
		points = plannedHeights(in)
	}
	low, high, end := 0.0, 1.0, 5.0
	for _, p := range points {
		low, high, end = min(low, p.y), max(high, p.y), max(end, p.x)
	}
	ceiling := float64(in.Limits.MaxAltitude)
	if ceiling < 3*high {
		high = max(high, ceiling)
	}
	high += (high - low) / 10
	area := profileArea
	at := func(x, y float64) pixel {
		return pixel{float64(area.Min.X) + x/end*float64(area.Dx()), float64(area.Max.Y) - (y-low)/(high-low)*float64(area.Dy())}
	}
	c.text(pixel{8, float64(area.Min.Y) - 21}, title, grey)
	for step, h := geo.GridStep((high-low)/4), 0.0; h <= high; h += step {
		text := fmt.Sprintf("%5.4g", h)
		c.box(image.Rect(area.Min.X, int(at(0, h).y), area.Max.X, int(at(0, h).y)+1), gridInk)
		c.text(at(0, h).moved(-44, -7), text, grey)
	}
	step := geo.GridStep(end / 7)
	if r.Track != nil && step > 20 {
		step = 60 * max(geo.GridStep(end/7/60), 0.5)
	}
	for x := 0.0; x <= end; x += step {
		c.box(image.Rect(int(at(x, 0).x), area.Min.Y, int(at(x, 0).x)+1, area.Max.Y), gridInk)
		size := float64(letterWidth * len(label(x)))
		c.text(pixel{min(at(x, 0).x-size/2, side-size), float64(area.Max.Y) + 4}, label(x), grey)
	}
	text := fmt.Sprintf("ceiling %g m", ceiling)
	c.text(pixel{float64(area.Max.X - letterWidth*len(text)), float64(area.Min.Y) - 21}, text, red)
	if ceiling <= high {
		c.line(at(0, ceiling), at(end, ceiling), 1.2, red)
	}
	for i, p := range points {
		points[i] = at(p.x, p.y)
	}
	c.path(points, width, ink)
}

func plannedHeights(in Input) (points []pixel) {
	var flown float64
	plan := in.plan()
	for i, w := range plan {
		if i == 1 && !in.Flying {
			points = append(points, pixel{0, float64(w.Height)})
		}
		flown += float64(w.Distance(plan[max(i-1, 0)].LatLon))
		points = append(points, pixel{flown, float64(w.Height)})
	}
	return points
}

func length(metres float64) string {
	if metres >= 1000 {
		return fmt.Sprintf("%g km", tenths(metres/1000))
	}
	return fmt.Sprintf("%.0f m", metres)
}
