package logsummary

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mavgate/internal/mavlink"
	"mavgate/internal/sharedtest"
)

func readFile(t *testing.T, path string) (Summary, error) {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	return Read(f)
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(sharedtest.Path(t, dir), pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s: %v", pattern, dir, err)
	}
	return paths
}

func asJSON(t *testing.T, s Summary) map[string]any {
	t.Helper()
	data, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// The expected counts come from pymavlink.
func TestSamplesDecodeToTheExpectedCounts(t *testing.T) {
	data, err := os.ReadFile(sharedtest.Path(t, "samples/expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]map[string]any
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for _, path := range append(glob(t, "samples/logs", "*.tlog"), glob(t, "samples/logs", "*.raw")...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s, err := readFile(t, path)
			if err != nil {
				t.Fatal(err)
			}
			got, want := asJSON(t, s), expected["logs/"+filepath.Base(path)]
			keys := []string{"frames", "messages", "mavlink1", "mavlink2", "signed"}
			if filepath.Ext(path) == ".tlog" {
				keys = append(keys, "rejected_records")
			}
			for _, key := range keys {
				if want[key] == nil || !reflect.DeepEqual(got[key], want[key]) {
					t.Errorf("%s = %v; want %v", key, got[key], want[key])
				}
			}
			if "."+s.Format != filepath.Ext(path) {
				t.Errorf("format = %s", s.Format)
			}
		})
	}
}

func TestRecordingsDecodeWhole(t *testing.T) {
	for _, path := range glob(t, "recordings", "*.tlog") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s, err := readFile(t, path)
			if err != nil {
				t.Fatal(err)
			}
			if want := countRecords(t, path); s.Frames != want || len(s.Problems) > 0 {
				t.Errorf("%d frames with the problems %q; want %d and none", s.Frames, s.Problems, want)
			}
			want := "ardupilot"
			if strings.HasPrefix(filepath.Base(path), "px4") {
				want = "px4"
			}
			if f := s.Flight; f.Firmware != want || f.System != 1 || f.Component != 1 {
				t.Errorf("flight of %d/%d, %s; want 1/1, %s", f.System, f.Component, f.Firmware, want)
			}
		})
	}
}

// countRecords goes by the length bytes alone, which works for an undamaged
// log of unsigned MAVLink 2.
func countRecords(t *testing.T, path string) (n uint64) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for ; len(data) > 0; n++ {
		data = data[8+10+int(data[9])+2:]
	}
	return n
}

func TestOnBoardLogsAreNamed(t *testing.T) {
	for file, want := range map[string]string{"px4-small.ulg": "PX4 on-board log", "ardusub-dataflash.bin": "dataflash"} {
		_, err := readFile(t, sharedtest.Path(t, "samples/logs/"+file))
		if !errors.Is(err, mavlink.ErrNoFrames) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want an error naming %q", file, err, want)
		}
	}
}
