package vehicle_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// stop is a vehicle seen some way north of the field, after which the geofence's centre is at centre.
type stop struct {
	beat          func(uint32) *mav.Heartbeat
	north, centre geo.Meters
}

// visit runs one life of the program, and gives its last state.
func visit(t *testing.T, file string, stops ...stop) (s *state.Snapshot) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, vehicle.Config{AnchorFile: file, Radius: 100})
		for i, x := range stops {
			b.after(state.StaleAfter / 2)
			b.hear(x.beat(guided), b.position(x.north))
			if s = b.after(time.Second); s.Anchor == nil || s.Anchor.Distance(field.Offset(0, x.centre)) > 0.1 {
				t.Fatalf("stop %d: the centre is at %v; want it %g m north of %v", i, s.Anchor, x.centre, field)
			}
		}
	})
	return s
}

func TestAnchor(t *testing.T) {
	aloft := []stop{{parked, 5, 5}, {parked, 0, 0}, {idling, 0, 0}, {flying, 90, 0}}
	landed := slices.Concat(aloft, []stop{{parked, 90, 0}})
	moved := []string{"geofence.moved"}
	for _, c := range []struct {
		name          string
		before, after []stop
		alerts        []string
	}{
		{"a second launch does not walk it", nil, slices.Concat(landed, []stop{{idling, 90, 0}, {flying, 95, 0}}), nil},
		{"nor does a restart", landed, []stop{{parked, 90, 0}, {idling, 90, 0}}, nil},
		{"a restart in flight", aloft, []stop{{flying, 95, 0}}, nil},
		{"it landed while the program was off", aloft, []stop{{parked, 80, 0}}, nil},
		{"GPS wanders", landed, []stop{{parked, 100, 0}}, nil},
		{"carried", landed, []stop{{parked, 90, 0}, {parked, 120, 120}, {idling, 120, 120}, {flying, 150, 120}}, moved},
		{"carried while the program was off", landed, []stop{{parked, 5000, 5000}}, moved},
		{"and its landing was never seen", aloft, []stop{{parked, 5000, 5000}}, moved},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "new folder", "anchor.json")
			visit(t, file, c.before...)
			wantAlerts(t, visit(t, file, c.after...), c.alerts...)
		})
	}
}

func TestUnreadableAnchorIsKeptAndReported(t *testing.T) {
	for name, content := range map[string]string{
		"empty": "", "cut short": `{"version":1,"centre":{"lat`, "newer": `{"version":2}`,
		"off the globe": `{"version":1,"centre":{"latitude_deg":91,"longitude_deg":0}}`,
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "anchor.json")
			if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			wantAlerts(t, visit(t, file, stop{idling, 7, 7}), "geofence.moved")
			if kept, err := os.ReadFile(file + ".unread"); err != nil || string(kept) != content {
				t.Errorf("kept %q, %v", kept, err)
			}
			wantAlerts(t, visit(t, file, stop{flying, 50, 7}))
		})
	}
}

func TestUnsavedAnchorIsReported(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "anchors")
	if err := os.Symlink("nowhere", dir); err != nil { // it holds no file, and cannot be made
		t.Skip(err)
	}
	wantAlerts(t, visit(t, filepath.Join(dir, "anchor.json"), stop{idling, 0, 0}, stop{flying, 50, 0}), "geofence.unsaved")
}
