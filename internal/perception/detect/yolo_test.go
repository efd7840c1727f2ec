package detect

import (
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mavgate/internal/perception/vision"
	"mavgate/internal/sharedtest"
)

func runtimePath(t testing.TB) string {
	t.Helper()
	path := os.Getenv("MAVGATE_ONNXRUNTIME")
	if path == "" {
		sharedtest.Missing(t, "MAVGATE_ONNXRUNTIME does not name ONNX Runtime's library or folder")
	}
	return path
}

func open(t testing.TB, c Config) vision.Detector {
	t.Helper()
	d, err := Open(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

func realModel(t testing.TB) vision.Detector {
	return open(t, Config{File: sharedtest.Path(t, "samples/models/yolox_nano.onnx"), Runtime: runtimePath(t), Threads: 1})
}

func photo(t testing.TB, name string) vision.Frame {
	t.Helper()
	file, err := os.Open(sharedtest.Path(t, "samples/images/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, _, err := image.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	return vision.Frame{Picture: picture}
}

func save(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func bestOverlap(b vision.Box, among []vision.Box) (best float64) {
	for _, other := range among {
		if other.Label == b.Label {
			best = max(best, overlap(b, other))
		}
	}
	return best
}

// Another scaler moves the numbers, so only the confident boxes of each side must be among the other's.
func TestTheRealModelFindsTheExpectedBoxes(t *testing.T) {
	const confident, sameObject = 0.5, 0.7
	d := realModel(t)
	var expected map[string]struct {
		Found []struct {
			Label string
			Score float64
			Box   [4]float64
		} `json:"yolox_nano"`
	}
	data, _ := os.ReadFile(sharedtest.Path(t, "samples/images/expected.json"))
	if err := json.Unmarshal(data, &expected); err != nil || len(expected) != 9 {
		t.Fatalf("%d photographs: %v", len(expected), err)
	}
	var overlaps []float64
	for name, e := range expected {
		var want []vision.Box
		for _, b := range e.Found {
			want = append(want, vision.Box{Label: b.Label, Confidence: b.Score, X: b.Box[0], Y: b.Box[1], Width: b.Box[2], Height: b.Box[3]})
		}
		got, err := d.Detect(t.Context(), photo(t, name), nil)
		if err != nil {
			t.Fatal(err)
		}
		for side, lists := range [][2][]vision.Box{{want, got}, {got, want}} {
			for _, b := range lists[0] {
				best := bestOverlap(b, lists[1])
				if b.Confidence >= confident && best < sameObject {
					t.Errorf("%s: %+v is %s; the best overlap is %.2f", name, b, []string{"missed", "invented"}[side], best)
				}
				if b.Confidence >= confident && side == 0 {
					overlaps = append(overlaps, best)
				}
			}
		}
	}
	slices.Sort(overlaps)
	t.Logf("%d confident boxes; the least overlap is %.2f, and the median %.2f", len(overlaps), overlaps[0], overlaps[len(overlaps)/2])
}

func TestOnlyWhatIsAskedForIsFound(t *testing.T) {
	d, f := realModel(t), photo(t, "car-and-red-light.jpg")
	var calls sync.WaitGroup
	for label, want := range map[string]string{"Traffic_Light": "traffic light", "car": "car", "giraffe": "", "unicorn": ""} {
		calls.Go(func() {
			got, err := d.Detect(t.Context(), f, []string{label})
			if err != nil || got == nil || (len(got) == 0) != (want == "") || slices.ContainsFunc(got, func(b vision.Box) bool { return b.Label != want }) {
				t.Errorf("%s: got %+v, %v", label, got, err)
			}
		})
	}
	calls.Wait()
	d.Close()
	if _, err := d.Detect(t.Context(), f, nil); err == nil || len(d.(vision.Vocabulary).Labels()) != 80 {
		t.Errorf("closed: %v", err)
	}
}

// wide is twice the size of a 64x64 input, and half as tall: Ultralytics pads it by 16 rows above.
var wide = vision.Frame{Picture: image.NewRGBA(image.Rect(0, 0, 128, 64))}

const cells = 8*8 + 4*4 + 2*2

func TestEachFamilysLayout(t *testing.T) {
	nan := float32(math.NaN())
	car := vision.Box{Label: "car", Confidence: 0.75, X: 24, Y: 12, Width: 32, Height: 16}
	for name, c := range map[string]struct {
		shape []int64
		rows  map[int][]float32
	}{
		// Each has the car, a weaker double of it, and rows that are no object.
		"YOLOX":           {[]int64{1, cells, 7}, map[int][]float32{64 + 1: {0.25, 0.625, 0, -math.Ln2, 1, 0.1, 0.75}, 64: {1.25, 0.625, 0, -math.Ln2, 1, 0, 0.5}, 3: {0, 0, 99, 99, 1, 1, 0}, 4: {0, 0, 0, 0, 1, nan, 1}}},
		"YOLOv5":          {[]int64{1, 3 * cells, 7}, map[int][]float32{200: {20, 26, 16, 8, 0.75, 0.1, 1}, 9: {21, 26, 16, 8, 0.5, 0, 1}, 3: {20, 26, 16, 8, 0.2, 1, 0}, 4: {20, 5, 8, 8, 1, 1, 0}}},
		"YOLOv8":          {[]int64{1, 6, cells}, map[int][]float32{80: {20, 26, 16, 8, 0.4, 0.75}, 9: {21, 26, 16, 8, 0, 0.5}, 3: {nan, 26, 16, 8, 1, 0}, 4: {20, 26, -4, 8, 1, nan}}},
		"end-to-end YOLO": {[]int64{1, 300, 6}, map[int][]float32{0: {12, 22, 28, 30, 0.75, 1}, 1: {12, 22, 28, 30, 0.5, 1}, 2: {12, 22, 28, 30, 0.9, 7}}},
	} {
		out := tensor{c.shape, make([]float32, c.shape[1]*c.shape[2])}
		for i, row := range c.rows {
			for j, v := range row {
				out.data[map[bool]int{false: i*len(row) + j, true: j*cells + i}[name == "YOLOv8"]] = v
			}
		}
		d := open(t, Config{File: constantModel(t, []int64{1, 3, 64, 64}, out, `{0: 'Cone', 1: "car"}`), Runtime: runtimePath(t)})
		got, err := d.Detect(t.Context(), wide, nil)
		if fmt.Sprintf("%.3v", got) != fmt.Sprintf("%.3v", []vision.Box{car}) || d.Name() != "model.onnx ("+name+")" {
			t.Errorf("%s: %s found %+v, %v", name, d.Name(), got, err)
		}
	}
}

func TestAModelThatDoesNotFitFailsAtTheStart(t *testing.T) {
	lib, square := runtimePath(t), []int64{1, 3, 64, 64}
	model := func(in []int64, fill float32, shape ...int64) string {
		size := int64(1)
		for _, n := range shape {
			size *= n
		}
		return constantModel(t, in, tensor{shape, slices.Repeat([]float32{fill}, int(size))}, "")
	}
	good := model(square, 0, 1, 7, cells)
	for _, c := range []struct {
		Config
		want string
	}{
		{Config{File: "absent.onnx"}, "cannot be read"},
		{Config{File: good, Runtime: t.TempDir()}, "give --onnx-runtime"},
		{Config{File: good, Runtime: good}, "ONNX Runtime cannot be loaded"},
		{Config{File: save(t, "m.onnx", "version https://git-lfs.github.com/spec/v1"), Runtime: lib}, "Git LFS"},
		{Config{File: save(t, "m.onnx", ""), Runtime: lib}, "whole ONNX file"},
		{Config{File: model([]int64{1, 64, 64, 3}, 0, 1, 84, cells), Runtime: lib}, "input has the shape [1 64 64 3]"},
		{Config{File: model([]int64{1, 3, 50000, 50000}, 0, 1, 84, cells), Runtime: lib}, "at most 4096"},
		{Config{File: model(square, 0, 1, 1000), Runtime: lib}, "output has the shape [1 1000]"},
		{Config{File: model(square, 48, 1, cells, 7), Runtime: lib}, "exporter's defaults"}, // YOLOX's shape, but in pixels
		{Config{File: model([]int64{-1, 3, -1, -1}, 0, 1, 6, 8400), Runtime: lib}, "2 classes, and there are 80 labels"},
		{Config{File: good, Runtime: lib, Labels: []string{"a"}}, "3 classes, and there are 1 labels"},
		{Config{File: model(square, 0, 1, 300, 6), Runtime: lib}, "--detector-labels"},
	} {
		if _, err := Open(c.Config); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestLetterboxing(t *testing.T) {
	// Each is orange within a green frame, which a crop takes off again.
	area, inner := image.Rect(0, 0, 48, 32), image.Rect(8, 8, 40, 24)
	rgba, nrgba, ycc := image.NewRGBA(area), image.NewNRGBA(area), image.NewYCbCr(area, image.YCbCrSubsampleRatio420)
	for i := range 48 * 32 {
		at, c := image.Pt(i%48, i/48), color.RGBA{0, 255, 0, 255}
		if at.In(inner) {
			c = color.RGBA{255, 102, 0, 255}
		}
		rgba.Set(at.X, at.Y, c)
		ycc.Y[ycc.YOffset(at.X, at.Y)], ycc.Cb[ycc.COffset(at.X, at.Y)], ycc.Cr[ycc.COffset(at.X, at.Y)] = color.RGBToYCbCr(c.R, c.G, c.B)
	}
	draw.Draw(nrgba, area, rgba, image.Point{}, draw.Src)
	for _, picture := range []image.Image{rgba.SubImage(inner), nrgba.SubImage(inner), ycc.SubImage(inner)} {
		for megvii, want := range map[bool]struct {
			area         image.Rectangle
			colour, fill [3]float32
			slack        float64
		}{
			true:  {image.Rect(0, 0, 8, 4), [3]float32{0, 102, 255}, [3]float32{114, 114, 114}, 1.5},
			false: {image.Rect(0, 2, 8, 6), [3]float32{1, 0.4, 0}, [3]float32{0.447, 0.447, 0.447}, 0.006},
		} {
			in := input{make([]float32, 3*64), 8, 8, megvii}
			if at := in.fit(picture); at != (placement{want.area, 0.25}) {
				t.Errorf("%T lies at %+v", picture, at)
			}
			for i, v := range in.data {
				if expected := map[bool][3]float32{true: want.colour, false: want.fill}[image.Pt(i%8, i/8%8).In(want.area)]; math.Abs(float64(v-expected[i/64])) > want.slack {
					t.Fatalf("%T, megvii %v: value %d is %v, want %v", picture, megvii, i, v, expected[i/64])
				}
			}
		}
	}
}

func TestLabelFiles(t *testing.T) {
	for _, text := range []string{
		"traffic light\n3d printer", "\ufeff# classes\r\nTraffic_Light \r\n\r\n3D printer\r\n", "names:\n  0: 'traffic light'\n  1: 3d printer\n", "0,traffic light\n1\t\"3d printer\",\n",
	} {
		if got, err := ReadLabels(save(t, "l.txt", text)); !reflect.DeepEqual(got, []string{"traffic light", "3d printer"}) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"\n": "no class", "1 a\n2 b": "line 1 has the number 1", "a\n\x1b[2J": "line 2", coco: "one name"} {
		if _, err := ReadLabels(save(t, "l.txt", text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// BenchmarkYOLO reports our own work, which is letterboxing, decoding and suppression, as a share of inference on one thread.
func BenchmarkYOLO(b *testing.B) {
	y, f := realModel(b).(*yolo), photo(b, "busy-crossing.jpg")
	s := <-y.idle
	defer func() { y.idle <- s }()
	var ours time.Duration
	for b.Loop() {
		start := time.Now()
		at := y.input.fit(f.Picture)
		ours += time.Since(start)
		if err := s.run(y.input.tensor(), func(out tensor) error {
			start = time.Now()
			y.boxes(out.data, at, nil)
			ours += time.Since(start)
			return nil
		}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(100*ours.Seconds()/(b.Elapsed()-ours).Seconds(), "%-of-inference")
}
