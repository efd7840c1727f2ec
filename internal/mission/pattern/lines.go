package pattern

import (
	"context"
	"slices"

	"mavgate/internal/geo"
)

// Lines gives a survey's lines as they lie side by side, and then its passes along the edge, for several vehicles to share.
// It heeds no fence. Every error is a *fault.Fault.
func Lines(ctx context.Context, s Spec, f Frame) (lines [][2]geo.LatLon, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	d := &drawing{Spec: s, frame: f, origin: f.Here.LatLon}
	if err := d.locate(ctx); err != nil {
		return nil, err
	}
	if err := drawSurvey(d); err != nil {
		return nil, err
	}
	for _, stroke := range d.strokes {
		for i := range max(len(stroke)-1, 1) {
			lines = append(lines, [2]geo.LatLon{stroke[i], stroke[min(i+1, len(stroke)-1)]})
		}
	}
	return slices.Clip(lines), nil
}
