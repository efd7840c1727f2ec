package scene

import (
	"image"
	"math"
	"strings"
	"testing"

	"mavgate/internal/geo"
)

func build(objects ...Object) *Solid { return (&Scene{Objects: objects}).Build() }

func TestTheDefaultSceneIsInViewAndOutOfTheWay(t *testing.T) {
	s := Default()
	inner, masks := image.Rect(0, 0, Width, Height).Inset(20), s.Build().Render(Eye{Up: 8}).Masks
	if len(masks) != 5 {
		t.Fatalf("%d objects show from 8 m", len(masks))
	}
	for _, m := range masks {
		o := m.Object
		length, width, height := o.Size()
		if away := geo.Hypot(o.East, o.North); away < 15.5 || away > 19.5 || height > 3.5 || min(geo.Abs(o.East), o.North)-geo.Hypot(length, width)/2 < 3.5 {
			t.Errorf("%+v is %.1f m from the pad, tall, or near the line due north or east", o, away)
		}
		if !m.Bounds.In(inner) || m.Visible != m.Covered || m.Visible < 100 {
			t.Errorf("the %s shows as %+v", o.Label, m)
		}
	}
}

// The right values come from similar triangles, with a focal length of 320 pixels.
func TestACubeShowsWhereItStands(t *testing.T) {
	cube := build(Object{Label: "cube", East: 3, North: 11, Length: 2, Width: 2, Height: 2})
	for _, c := range []struct {
		name  string
		eye   Eye
		want  image.Rectangle
		depth float32
	}{
		{"from the south", Eye{East: 3, Up: 1}, image.Rect(288, 208, 352, 272), 10},
		{"from the west, looking past its left", Eye{East: -8, North: 11.5, Up: 1, Yaw: math.Pi / 2}, image.Rect(304, 208, 368, 272), 10},
		{"from above and to its south-west", Eye{East: 2.5, North: 10.5, Up: 12, Pitch: -math.Pi / 2}, image.Rect(304, 192, 368, 256), 10},
		{"with the right side down", Eye{East: 2.5, Up: 1, Roll: math.Pi / 2}, image.Rect(288, 192, 352, 256), 10},
	} {
		v := cube.Render(c.eye)
		if got := v.Depth[Height/2*Width+Width/2]; len(v.Masks) != 1 || v.Masks[0].Bounds != c.want || got != c.depth {
			t.Errorf("%s: got %+v at %g m; want %v at %g m", c.name, v.Masks, got, c.want, c.depth)
		}
	}
	v := cube.Render(Eye{Up: 8, Yaw: math.Pi})
	if sky, ground := v.Depth[0], v.Depth[(Height-1)*Width]; len(v.Masks) != 0 || sky != 0 || math.Abs(float64(ground)-8*320/239.5) > 0.001 {
		t.Errorf("facing away: masks %v, sky at %g m and ground at %g m", v.Masks, sky, ground)
	}
}

func TestWhatIsInFrontHidesWhatIsBehind(t *testing.T) {
	wall := Object{Label: "wall", North: 10, Length: 0.2, Width: 6, Height: 1.4, Color: "white"}
	hidden, half := Object{Label: FireHydrant, North: 12}, Object{Label: Person, East: 1, North: 11}
	for _, objects := range [][]Object{{wall, hidden, half}, {half, hidden, wall}} {
		v := build(objects...).Render(Eye{Up: 1})
		for _, m := range v.Masks {
			if m.Object == hidden || (m.Visible == m.Covered) != (m.Object == wall) {
				t.Errorf("got %+v", m)
			}
		}
		if c := v.Picture().RGBAAt(Width/2, Height/2+10); len(v.Masks) != 2 || c.R != c.G || c.R < 150 {
			t.Errorf("%d objects show, and the wall is %v", len(v.Masks), c)
		}
	}
}

func TestOnlyTouchingAnObjectStrikesIt(t *testing.T) {
	s := build(Object{Label: Car, East: 10, Heading: 90}, Object{Label: TrafficLight, North: 10})
	for at, want := range map[vec]string{
		{12.4, 0, 0.5}: Car, {10, 1.4, 0.5}: "", {10, 0, 1.5}: Car, {10, 0, 1.6}: "", {0.4, 10, 1}: TrafficLight, {0.6, 10, 1}: "", {0, 10, 3.4}: "",
	} {
		if got := s.Struck(at[0], at[1], at[2]); got != want {
			t.Errorf("at %v: got %q; want %q", at, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	s, err := Parse([]byte(`{"version": 1, "objects": [{"label": "Fire_Hydrant", "east_m": 0, "north_m": -3, "color": "Yellow", "height_m": 1}]}`))
	if want := (Object{Label: FireHydrant, North: -3, Color: "yellow", Height: 1}); err != nil || s.Objects[0] != want {
		t.Fatalf("got %+v, %v", s, err)
	}
	one := func(fields string) string { return `{"version": 1, "objects": [{"label": "car", ` + fields + `}]}` }
	const place = `"east_m": 1, "north_m": 1`
	for text, want := range map[string]string{
		"": "ends too soon", "{\n\n,": "line 3", "[]": "cannot be this array", "null": "needs its version", `{"objects": []}`: "needs its version",
		`{"version": 2, "trees": []}`: "newer mavgate", one(place) + "}": "after the scene's end", strings.Repeat(" ", MaxBytes+1): "at most",
		one(`"east_m": 1`): "object 1: give the car an east_m and a north_m", one(place + `, "x": 1`): `unknown field "x"`,
		one(`"east_m": "1"`): "east_m cannot be this string", one(place + `, "color": "mauve"`): "give one of red", one(place + `, "width_m": -1`): "give sizes",
		one(place + `, "label": "a\u001b[2J"`): `"a\x1b[2j"`, one(place + `, "heading_deg": 1e9`): "0 to 360",
		`{"version": 1, "objects": [` + strings.Repeat("{},", MaxObjects) + "{}]}": "501 objects",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v; want %q", text, err, want)
		}
	}
}

// BenchmarkRender draws colour, depth and masks at 640x480.
func BenchmarkRender(b *testing.B) {
	s := Default().Build()
	for name, eye := range map[string]Eye{"FiveObjects": {Up: 8, Pitch: -0.4}, "CarFillsThePicture": {East: 9.8, North: 15, Up: 3, Pitch: -math.Pi / 2}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Render(eye).Picture()
			}
		})
	}
	b.Run("DepthAndMasksAlone", func(b *testing.B) {
		for b.Loop() {
			s.Render(Eye{Up: 8, Pitch: -0.4})
		}
	})
}
