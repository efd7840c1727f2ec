package camera

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"mavgate/internal/perception/vision"
)

// numbered is a JPEG whose width tells which one it is.
func numbered(n int) []byte {
	picture := image.NewGray(image.Rect(0, 0, n, 8))
	for i := range picture.Pix {
		picture.Pix[i] = byte(i * i) // noise, so that the data holds bytes 0xff
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, picture, nil)
	return file.Bytes()
}

func number(f vision.Frame) int {
	if f.Picture == nil {
		return 0
	}
	return f.Picture.Bounds().Dx()
}

func open(t *testing.T, source string, c Config) vision.Camera {
	t.Helper()
	var err error
	if c.Source, err = Parse(source); err != nil {
		t.Fatal(err)
	}
	cam, err := Open(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cam.Close() })
	return cam
}

func save(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func pngClaiming(width, height uint32) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 3, 8)))
	data := file.Bytes()
	binary.BigEndian.PutUint32(data[16:], width)
	binary.BigEndian.PutUint32(data[20:], height)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func TestAFolderGivesItsPicturesInTurn(t *testing.T) {
	dir := t.TempDir()
	for name, data := range map[string][]byte{"b.JPG": numbered(2), "a.jpeg": numbered(1), "c.png": pngClaiming(3, 8), "notes.txt": nil, "._a.jpg": nil} {
		save(t, dir, name, data)
	}
	cam := open(t, dir, Config{})
	for _, want := range []int{1, 2, 3, 1} {
		if f, err := cam.Capture(t.Context()); number(f) != want || f.Captured.IsZero() {
			t.Errorf("got picture %d, %v; want %d", number(f), err, want)
		}
	}
	empty, _ := Parse(t.TempDir())
	if _, err := Open(Config{Source: empty}); !errors.Is(err, ErrDropped) {
		t.Errorf("an empty folder: %v", err)
	}
}

func TestBadPictures(t *testing.T) {
	whole := numbered(200)
	for want, data := range map[string][]byte{
		"no JPEG or PNG": []byte("GIF89a"), "unknown format": nil, "cut short": whole[:len(whole)-100], "60000x60000": pngClaiming(60000, 60000), "more than 32 MB": make([]byte, maxPictureBytes+1),
	} {
		_, err := open(t, save(t, t.TempDir(), "p.jpg", data), Config{}).Capture(t.Context())
		if !errors.Is(err, ErrPicture) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "p.jpg") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPicturesAreCutFromAnyStream(t *testing.T) {
	thumbnail := numbered(9)
	withThumbnail := slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1}, binary.BigEndian.AppendUint16(nil, uint16(2+len(thumbnail))), thumbnail, numbered(40)[2:])
	brokenOff := numbered(300)
	between := []string{"", "\r\n--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 1\r\n\r\n", "\xff\xd9\xff\xff\x00", string(brokenOff[:len(brokenOff)-50])}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.SampledFrom([][]byte{numbered(1), numbered(200), withThumbnail}), 1, 4).Draw(t, "pictures")
		var stream bytes.Buffer
		for _, picture := range want {
			stream.WriteString(rapid.SampledFrom(between).Draw(t, "between"))
			stream.Write(picture)
		}
		r := bufio.NewReaderSize(iotest.HalfReader(&stream), rapid.IntRange(16, 300).Draw(t, "buffer"))
		for i, picture := range want {
			if got, err := nextJPEG(r); !bytes.Equal(got, picture) {
				t.Fatalf("picture %d has %d bytes, not %d: %v", i, len(got), len(picture), err)
			}
		}
		if _, err := nextJPEG(r); !errors.Is(err, io.EOF) {
			t.Fatalf("it ends in %v", err)
		}
	})
	if _, err := nextJPEG(bufio.NewReader(bytes.NewReader(append([]byte{0xff, 0xd8}, make([]byte, maxPictureBytes+8192)...)))); !errors.Is(err, ErrPicture) {
		t.Errorf("an endless picture: %v", err)
	}
}

func TestALensScalesWithThePicture(t *testing.T) {
	calibrated := Lens{FX: 1000, FY: 1010, CX: 959.5, CY: 499.5, Width: 1920, Height: 1080}
	for lens, want := range map[Lens]string{{FOV: 90}: "480 480 480 270", calibrated: "500 505 480 250"} {
		if fx, fy, cx, cy, err := lens.At(960, 540); fmt.Sprint(math.Round(fx), math.Round(fy), cx, cy) != want || err != nil {
			t.Errorf("%+v: got %v %v %v %v, %v", lens, fx, fy, cx, cy, err)
		}
	}
	for lens, want := range map[Lens]string{{}: "--camera-fov", calibrated: "another shape"} {
		if _, _, _, _, err := lens.At(640, 480); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v", lens, err)
		}
	}
}
