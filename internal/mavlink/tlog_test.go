package mavlink

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"mavgate/internal/mavlink/mav"
)

// record returns raw as logged the given number of seconds into newYear.
func record(second int, raw []byte) []byte {
	var b bytes.Buffer
	if err := NewTlogWriter(&b).Write(Record{newYear.Add(time.Duration(second) * time.Second), Frame{Raw: raw}}); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func readLog(r io.Reader) (records []Record, stats TlogStats, err error) {
	log := NewTlogReader(r)
	for {
		next, err := log.Next()
		if err != nil {
			return records, log.Stats, err
		}
		records = append(records, Record{next.Time, next.Frame.Clone()})
	}
}

func TestTlogReaderRecovers(t *testing.T) {
	r1, r2, r3 := record(1, beat(1)), record(2, beat(2)), record(3, beat(3))
	carrier := mav.Tunnel{}
	copy(carrier.Payload[20:], beat(50))
	const day = 86400
	for _, c := range []struct {
		name    string
		parts   [][]byte
		seconds []int
		stats   TlogStats
	}{
		{"whole", [][]byte{r1, r2, r3}, []int{1, 2, 3}, TlogStats{}},
		{"cut in a frame", [][]byte{r1, r2[:20]}, []int{1}, TlogStats{Cut: true}},
		{"cut in a time", [][]byte{r1, r2[:5]}, []int{1}, TlogStats{Cut: true, Noise: 5}},
		{"cut at the start", [][]byte{r1[11:], r2, r3}, []int{2, 3}, TlogStats{Noise: 18}},
		{"cut and continued", [][]byte{r1, r2[:20], r3}, []int{1, 3}, TlogStats{Rejected: 1}},
		{"zeros between records", [][]byte{r1, make([]byte, 40000), r2}, []int{1, 2}, TlogStats{Noise: 40000}},
		{"a damaged payload", [][]byte{r1, flipped(r2, 20), r3}, []int{1, 3}, TlogStats{Rejected: 1}},
		{"a damaged length", [][]byte{r1, flipped(r2, 9), r3, r3, r3}, []int{1, 3, 3, 3}, TlogStats{Rejected: 1}},
		{"a damaged length near the end", [][]byte{r1, flipped(r2, 9), r3}, []int{1, 3}, TlogStats{Rejected: 1}},
		{"a damaged time", [][]byte{r1, flipped(r2, 3), r3}, []int{1, 1, 3}, TlogStats{BadTimes: 1}},
		{"a damaged first time", [][]byte{flipped(r1, 0), r2, r3}, []int{2, 2, 3}, TlogStats{BadTimes: 1}},
		{"a clock that is set", [][]byte{r1, record(day, beat(2)), record(day+1, beat(3))}, []int{1, day, day + 1}, TlogStats{}},
		{"an unknown message", [][]byte{r1, record(2, rawFrame(0, 60000, 7, []byte{1})), r3}, []int{1, 3}, TlogStats{Rejected: 1, Unknown: 1}},
		{"a frame inside a damaged one", [][]byte{r1, record(2, flipped(NewFrame(station, &carrier).Raw, 12)), r3}, []int{1, 3}, TlogStats{Rejected: 1}},
	} {
		records, stats, err := readLog(iotest.OneByteReader(bytes.NewReader(slices.Concat(c.parts...))))
		var seconds []int
		for _, r := range records {
			seconds = append(seconds, int(r.Time.Sub(newYear)/time.Second))
		}
		if !errors.Is(err, io.EOF) || !slices.Equal(seconds, c.seconds) || stats != c.stats {
			t.Errorf("%s: got %v, %+v, %v; want %v, %+v", c.name, seconds, stats, err, c.seconds, c.stats)
		}
	}
}

func TestTlogReaderYieldsRecordsBeforeAReadError(t *testing.T) {
	broken := errors.New("bad sector")
	records, _, err := readLog(io.MultiReader(bytes.NewReader(record(1, beat(1))), iotest.ErrReader(broken)))
	if len(records) != 1 || !errors.Is(err, broken) {
		t.Errorf("got %d records and %v", len(records), err)
	}
}

func TestTlogWriterNeedsTheWireForm(t *testing.T) {
	if err := NewTlogWriter(io.Discard).Write(Record{Frame: Frame{Payload: []byte{1}}}); err == nil {
		t.Error("a frame without Raw was written")
	}
}

func TestOpenCaptureTellsTheForm(t *testing.T) {
	fromBoot := slices.Concat(make([]byte, 7), []byte{1}, beat(1))
	for name, c := range map[string]struct {
		data  []byte
		timed bool
	}{
		"one record":                 {record(1, beat(1)), true},
		"times that count from boot": {slices.Concat(fromBoot, fromBoot), true},
		"a log after many zeros":     {slices.Concat(make([]byte, 3*sniffLen), record(1, beat(1)), record(2, beat(2))), true},
		"one frame":                  {beat(1), false},
		"frames after eight letters": {slices.Concat([]byte("Init AP\n"), beat(1), beat(2)), false},
	} {
		got, err := OpenCapture(bytes.NewReader(c.data))
		if err != nil || got.Timed != c.timed || !bytes.Equal(must(io.ReadAll(got)), c.data[got.Skipped:]) {
			t.Errorf("%s: timed is %t, error %v; want %t and the rest of the file", name, got.Timed, err, c.timed)
		}
	}
}

func TestOpenCaptureNamesOtherFiles(t *testing.T) {
	for want, data := range map[string]string{
		"is empty":     "",
		"text":         strings.Repeat("QGC WPL 110 é\n", 10000),
		"gzip":         "\x1f\x8b\x08" + string(beat(1)),
		"unknown kind": "\x00\x01\x02\x03",
		"first record": string(record(1, beat(1))[:15]),
	} {
		if _, err := OpenCapture(strings.NewReader(data)); !errors.Is(err, ErrNoFrames) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}

func FuzzTlogReader(f *testing.F) {
	f.Add(slices.Concat(record(1, beat(1)), record(2, unhex(vectors[0].signed)), record(3, unhex(vectors[1].v1))))
	f.Add(slices.Concat(record(1, beat(1))[:20], make([]byte, 9), record(2, beat(2))))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _, err := readLog(bytes.NewReader(data))
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		// Whatever was salvaged makes a clean log of the same frames.
		var clean bytes.Buffer
		for _, r := range records {
			if !bytes.Contains(data, r.Frame.Raw) || NewTlogWriter(&clean).Write(r) != nil {
				t.Fatalf("%x is not in the file, or cannot be written", r.Frame.Raw)
			}
		}
		again, stats, _ := readLog(&clean)
		same := slices.EqualFunc(records, again, func(a, b Record) bool { return bytes.Equal(a.Frame.Raw, b.Frame.Raw) })
		if !same || stats != (TlogStats{BadTimes: stats.BadTimes}) {
			t.Fatalf("%d records became %d, with %+v", len(records), len(again), stats)
		}
		// The magic number of another format is the only excuse for missing them.
		if _, err := OpenCapture(bytes.NewReader(data)); len(records) > 0 && err != nil && otherFormat(data) == "" {
			t.Fatal(err)
		}
	})
}
