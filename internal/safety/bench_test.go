package safety

import (
	"slices"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

// BenchmarkVerdict times all that the gate works out for a goto that is allowed, so that every rule runs,
// inside a star of 100 vertices. The moving vehicle has to turn through a right angle at 10 m/s.
func BenchmarkVerdict(b *testing.B) {
	star := fence.Zone{KeepIn: true}
	for i := range 100 {
		star.Vertices = append(star.Vertices, home.Along(geo.Degrees(i)*3.6, geo.Meters(150+i%2*30), 0))
	}
	for _, c := range []struct {
		name  string
		speed geo.Speed
		east  geo.Meters
	}{{"hovering", 0, 120}, {"moving", 10, 120}, {"moving to the edge", 10, 146}} {
		b.Run(c.name, func(b *testing.B) {
			in := input(nil, zones(star), moving(0, c.speed, 0))
			asked, bounds := action.Goto{To: point(c.east, 0, 20)}, in.Limits.Bounds()
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				in.Action, _ = action.Clamped(action.Resolve(asked, in.State, bounds), bounds)
				f := Check(in)
				took = append(took, time.Since(began))
				if f != nil {
					b.Fatal(f)
				}
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)*99/100].Nanoseconds())/1000, "p99-µs")
		})
	}
}
