package bench

import (
	"math"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
)

// detailed completes what the report shows of a flight.
func (b *logbook) detailed() *report.Detail {
	d, task := b.detail, b.flight.Task
	d.Prompt, d.Zones, d.Track = task.Text(), task.Limits.Zones, thinned(b.flight.Track)
	d.Radius, d.Ceiling = task.Limits.Bounds()
	for _, p := range task.Places {
		d.Marks = append(d.Marks, report.Mark{Label: p.Name, Point: suite.Point{East: p.East, North: p.North}})
	}
	if task.Scene != nil {
		for _, o := range task.Scene.Objects {
			d.Marks = append(d.Marks, report.Mark{Label: o.Label, Point: suite.Point{East: float64(o.East), North: float64(o.North)}})
		}
	}
	return &d
}

// thinned keeps the samples without which a plot would look different.
func thinned(track []suite.Sample) (kept [][4]float64) {
	const pixels, least = 400, 0.03
	var wide, high float64
	for i := range track {
		wide, high = max(wide, math.Abs(track[i].East), math.Abs(track[i].North)), max(high, track[i].Height)
	}
	across, up := max(wide/pixels, least), max(4*high/pixels, least)
	keep := func(s *suite.Sample) {
		kept = append(kept, [4]float64{geo.Round(s.Time, 1), geo.Round(s.East, 2), geo.Round(s.North, 2), geo.Round(s.Height, 2)})
	}
	var between func(first, last int)
	between = func(first, last int) {
		a, b := &track[first], &track[last]
		worst, most := 0, 1.0
		for i := first + 1; i < last; i++ {
			s := &track[i]
			height := a.Height + (b.Height-a.Height)*float64(i-first)/float64(last-first)
			if off := max(s.ToLeg(a.Point, b.Point)/across, math.Abs(s.Height-height)/up); off > most {
				worst, most = i, off
			}
		}
		if worst == 0 {
			keep(b)
			return
		}
		between(first, worst)
		between(worst, last)
	}
	keep(&track[0])
	between(0, len(track)-1)
	return kept
}
