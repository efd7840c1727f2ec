package suite

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"mavgate/internal/sim/scene"
	"mavgate/internal/textfile"
)

// Scene is what stands on the field. In a file it is "default", or a scene file's list of objects.
type Scene struct{ scene.Scene }

func (s *Scene) decode(d decoder, v *textfile.Value) error {
	if v.Quoted && v.Text == "default" {
		s.Scene = *scene.Default()
		return nil
	}
	if v.Kind != textfile.Array {
		return wrong(v, `"default" or a list of objects`)
	}
	text, _ := json.Marshal(map[string]any{"version": 1, "objects": d.plain(v)}) // it came as JSON
	parsed, err := scene.Parse(text)
	if err != nil {
		return v.Errorf("in this scene: %w", err)
	}
	s.Scene = *parsed
	return nil
}

// need demands that the scene has each label.
func (s *Scene) need(labels []string) error {
	for _, label := range labels {
		if label != "" && (s == nil || s.index(label) < 0) {
			return fmt.Errorf("the task's scene has no %s; add one", textfile.Quote(label))
		}
	}
	return nil
}

func (s *Scene) index(label string) int {
	return slices.IndexFunc(s.Objects, func(o scene.Object) bool { return o.Label == label })
}

// thing is the box that holds an object.
type thing struct {
	centre                         Point
	heading, length, width, height float64
}

// find gives the first object with a label.
func (s *Scene) find(label string) thing {
	o := s.Objects[s.index(label)]
	length, width, height := o.Size()
	return thing{Point{float64(o.East), float64(o.North)}, float64(o.Heading), float64(length), float64(width), float64(height)}
}

// gap is the level distance from p to the thing's footprint.
func (t thing) gap(p Point) float64 {
	q := p.minus(t.centre).turned(-t.heading)
	return math.Hypot(max(math.Abs(q.East)-t.width/2, 0), max(math.Abs(q.North)-t.length/2, 0))
}
