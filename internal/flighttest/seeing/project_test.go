package seeing

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/perception/project"
	"mavgate/internal/perception/vision"
	"mavgate/internal/sim/scene"
	"mavgate/internal/state"
)

var pad = geo.LatLon{Lat: 47.4, Lon: 8.5}

// shot is one object from a known pose, which leaves the projector's own error.
type shot struct {
	camera *project.Camera
	box    vision.Box
	object scene.Object
}

// shoot sees the first object from a leaning airframe with a tilted camera. It fails if the picture's edge cuts it.
func shoot(objects []scene.Object, height float64, lean state.Attitude, tilt geo.Degrees) (s shot, ok bool) {
	eye := scene.Eye{Up: height, Yaw: lean.Yaw.Radians()}.Leaning(lean.Roll.Radians(), lean.Pitch.Radians(), tilt.Radians())
	view := with(objects...).Build().Render(eye)
	whole := image.Rect(0, 0, scene.Width, scene.Height)
	if len(view.Masks) == 0 || view.Masks[0].Object != objects[0] || !view.Masks[0].Bounds.In(whole.Inset(1)) {
		return s, false
	}
	b := view.Masks[0].Bounds
	s = shot{object: objects[0], box: vision.Box{Label: objects[0].Label, X: float64(b.Min.X), Y: float64(b.Min.Y), Width: float64(b.Dx()), Height: float64(b.Dy())},
		camera: project.Aim(project.Lens{FX: 320, FY: 320, CX: 320, CY: 240, Size: whole.Size()}, project.Mount{Attitude: state.Attitude{Pitch: tilt}},
			state.Viewpoint{Point: state.Point{LatLon: pad, Height: geo.AboveHome(height)}, Attitude: lean})}
	s.camera.Depth = view.Depth
	return s, true
}

func (s shot) tally(t *testing.T, e *tally) project.Fix {
	fix, err := s.camera.Place(s.box)
	if err != nil {
		t.Fatalf("%+v: %v", s.object, err)
	}
	off := fix.Distance(pad.Offset(s.object.East, s.object.North))
	if e.errors = append(e.errors, off); off > fix.Error {
		e.understated++
	}
	return fix
}

func TestTheProjectorFindsTheCentreFromAnyPose(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	between := func(low, high float64) float64 { return low + r.Float64()*(high-low) }
	var depth, holes, ground tally
	for len(depth.errors) < 100**scenes {
		away, bearing, height := between(0, 20), between(0, 360), between(4, 15)
		o := scene.Default().Objects[len(depth.errors)%5]
		sin, cos := math.Sincos(geo.Degrees(bearing).Radians())
		o.East, o.North, o.Heading = geo.Meters(away*sin), geo.Meters(away*cos), geo.Degrees(between(0, 360))
		lean := state.Attitude{Roll: geo.Degrees(between(-15, 15)), Pitch: geo.Degrees(between(-15, 15)), Yaw: geo.Degrees(bearing + between(-35, 35))}
		s, ok := shoot([]scene.Object{o}, height, lean, geo.Degrees(between(-75, -10)))
		if !ok {
			continue
		}
		_, _, tall := o.Size()
		if fix := s.tally(t, &depth); !fix.Measured || geo.Abs(geo.Meters(fix.Top)-tall) > 0.3 || geo.Abs(geo.Meters(fix.Height)-tall/2) > 0.3 {
			t.Errorf("%+v from %.1f m gave %+v", o, height, fix)
		}
		const round = 24
		for y := max(int(s.box.Y)-round, 0); y < min(int(s.box.Y+s.box.Height)+round, scene.Height); y++ {
			for x := max(int(s.box.X)-round, 0); x < min(int(s.box.X+s.box.Width)+round, scene.Width); x++ {
				d := &s.camera.Depth[y*scene.Width+x]
				*d = []float32{0, float32(math.NaN()), *d, *d, *d, *d}[r.IntN(6)] * float32(1+0.005*r.NormFloat64())
			}
		}
		s.tally(t, &holes)
		s.camera.Depth = nil
		s.tally(t, &ground)
	}
	t.Logf("RESULT depth: %s\n    RESULT a third holes, 0.5%% noise: %s\n    RESULT no depth: %s", &depth, &holes, &ground)
	if depth.at(1) > 0.5 || holes.at(0.95) > 0.5 || ground.at(0.95) > 1 || depth.understated+holes.understated+ground.understated > len(depth.errors)/20 {
		t.Error("the errors are too great")
	}
}

func TestWhatElseIsInTheBoxDoesNotMoveAnObject(t *testing.T) {
	person, car := scene.Object{Label: scene.Person, North: 12}, scene.Object{Label: scene.Car, North: 15, Heading: 90}
	for name, objects := range map[string][]scene.Object{
		"a person before a car":   {person, car},
		"a car behind a person":   {car, person},
		"a person before a wall":  {person, {Label: "wall", North: 14, Length: 0.2, Width: 10, Height: 5}},
		"a shed of no usual size": {{Label: "shed", North: 15, Length: 3, Width: 2, Height: 2, Heading: 30}},
		"a mat that lies flat":    {{Label: "mat", North: 10, Length: 2, Width: 2, Height: 0.05}},
	} {
		var e tally
		s, ok := shoot(objects, 5, state.Attitude{}, -20)
		if !ok {
			t.Fatalf("%s is not in the picture", name)
		}
		if fix := s.tally(t, &e); e.at(1) > 0.5 || !fix.Measured {
			t.Errorf("%s: %s", name, &e)
		}
	}
}
