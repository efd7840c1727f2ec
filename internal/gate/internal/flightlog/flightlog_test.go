package flightlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

var pilot, station = mavlink.Address{System: 1, Component: 1}, mavlink.Address{System: 255, Component: 190}

// field is a recorder and a link on which both ends beat once a second, counting the seconds.
type field struct {
	*Recorder
	t      *testing.T
	dir    string
	logged bytes.Buffer
	second uint32
}

func onField(t *testing.T, adjust func(*folder), test func(*field)) {
	synctest.Test(t, func(t *testing.T) {
		f := &field{t: t, dir: filepath.Join(t.TempDir(), "flights")}
		d := newFolder(f.dir, "../a drone", slog.New(slog.NewTextHandler(&f.logged, nil)))
		if adjust != nil {
			adjust(&d)
		}
		f.Recorder = start(d)
		defer f.Close()
		time.Sleep(time.Second / 2) // or frames and ticks would race
		test(f)
	})
}

func (f *field) run(seconds int, armed bool) {
	for range seconds {
		beat := &mav.Heartbeat{Autopilot: mav.MAV_AUTOPILOT_PX4, CustomMode: f.second}
		if armed {
			beat.BaseMode = mav.MAV_MODE_FLAG_SAFETY_ARMED
		}
		f.Observe(mavlink.NewFrame(pilot, beat), false)
		// Ground stations do set the armed flag.
		f.Observe(mavlink.NewFrame(station, &mav.Heartbeat{Type: mav.MAV_TYPE_GCS, BaseMode: mav.MAV_MODE_FLAG_SAFETY_ARMED, CustomMode: f.second}), true)
		f.second++
		time.Sleep(time.Second)
	}
}

func (f *field) files() []string {
	synctest.Wait()
	names, err := filepath.Glob(filepath.Join(f.dir, "*Z-*.tlog"))
	if err != nil {
		f.t.Fatal(err)
	}
	return names
}

// want checks each log's first and last second, and its count of frames.
func (f *field) want(want ...string) {
	f.t.Helper()
	var got []string
	for _, name := range f.files() {
		data, err := os.ReadFile(name)
		if err != nil {
			f.t.Fatal(err)
		}
		var seconds []uint32
		r := mavlink.NewTlogReader(bytes.NewReader(data))
		for record, err := r.Next(); !errors.Is(err, io.EOF); record, err = r.Next() {
			seconds = append(seconds, mavlink.Decode[mav.Heartbeat](record.Frame).CustomMode)
		}
		if r.Stats != (mavlink.TlogStats{}) || len(seconds) == 0 {
			f.t.Fatalf("%s is empty or damaged: %+v", name, r.Stats)
		}
		got = append(got, fmt.Sprintf("%d-%d: %d", seconds[0], seconds[len(seconds)-1], len(seconds)))
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("got the logs %q; want %q", got, want)
	}
}

func (f *field) wantLogged(text string, times int) {
	f.t.Helper()
	if f.Close(); strings.Count(f.logged.String(), text) != times {
		f.t.Errorf("want %q %d times in %s", text, times, &f.logged)
	}
}

func TestEachFlightLeavesOneLog(t *testing.T) {
	onField(t, nil, func(f *field) {
		f.run(30, false)
		f.want()
		f.run(5, true)
		f.want("20-34: 30") // while it flies
		f.Observe(mavlink.NewFrame(station, &mav.SetupSigning{SecretKey: [32]byte{1}}), true)
		f.run(30, false)
		f.run(2, true)
		f.run(1, false)
		f.run(2, true)
		f.Close()
		f.want("20-38: 38", "55-67: 26", "67-69: 6")
		if got, want := filepath.Base(f.files()[0]), "20000101T000030Z-___a_drone.tlog"; got != want {
			f.t.Errorf("got %s; want %s", got, want)
		}
	})
}

func TestAFlightOutlastsALostLinkButNotForEver(t *testing.T) {
	onField(t, nil, func(f *field) {
		f.run(1, true)
		time.Sleep(goneAfter / 2)
		f.run(1, true)
		time.Sleep(goneAfter + time.Second)
		f.run(1, true)
		f.want("0-1: 4", "2-2: 2")
	})
}

func TestTheLeadIsBounded(t *testing.T) {
	onField(t, nil, func(f *field) {
		for range 2 * maxLead {
			f.Observe(mavlink.NewFrame(pilot, &mav.Heartbeat{}), false)
			synctest.Wait()
		}
		f.run(1, true)
		f.want(fmt.Sprintf("0-0: %d", maxLead+2))
	})
}

func TestFilesAndTheFolderAreBounded(t *testing.T) {
	onField(t, func(d *folder) { d.maxFile, d.maxFolder = 600, 1900 }, func(f *field) {
		f.FollowFence(func() json.RawMessage { return json.RawMessage("1") })
		f.run(1, true)
		kept := filepath.Join(f.dir, "0-maiden.tlog")
		if err := os.WriteFile(kept, make([]byte, 5000), 0o600); err != nil {
			f.t.Fatal(err)
		}
		f.run(49, true)
		f.want("22-32: 22", "33-43: 22", "44-49: 12")
		if _, err := os.Stat(kept); err != nil {
			f.t.Error(err)
		}
		var want []string
		for _, log := range f.files() {
			want = append(want, fencesOf(log))
		}
		if got, _ := filepath.Glob(filepath.Join(f.dir, "*"+FencesExtension)); !slices.Equal(got, want) {
			f.t.Errorf("got the fences %q; want one beside each log", got)
		}
	})
}

func TestALandingIsOnTheDiskAtOnce(t *testing.T) {
	onField(t, nil, func(f *field) {
		f.run(2, true)
		f.Observe(mavlink.NewFrame(pilot, &mav.Heartbeat{CustomMode: 2}), false)
		f.want("0-2: 5")
	})
}

func TestAFlightsFencesAreBounded(t *testing.T) {
	var h fenceHistory
	for _, digit := range "11234" {
		h.note(bytes.Repeat([]byte{byte(digit)}, MaxFencesBytes/3), time.Now())
	}
	if len(h.Changes) != 2 || h.Changes[1].Fence[0] != '2' || !h.Cut {
		t.Errorf("got %d changes, cut %t; want the two that fit", len(h.Changes), h.Cut)
	}
}

// hookedFile lets a test stand between a log and the disk.
type hookedFile struct {
	file
	write func(f file, data []byte, at int64) (int, error)
}

func (h hookedFile) WriteAt(data []byte, at int64) (int, error) { return h.write(h.file, data, at) }

func hook(write func(file, []byte, int64) (int, error)) func(*folder) {
	return func(d *folder) {
		open := d.open
		d.open = func(path string) (file, error) {
			f, err := open(path)
			return hookedFile{f, write}, err
		}
	}
}

func TestAFullDiskLeavesAGap(t *testing.T) {
	var full atomic.Bool
	onField(t, hook(func(f file, data []byte, at int64) (int, error) {
		if !full.Load() {
			return f.WriteAt(data, at)
		}
		n, err := f.WriteAt(data[:11], at)
		return n, errors.Join(err, errors.New("no space left"))
	}), func(f *field) {
		f.run(2, true)
		full.Store(true)
		f.run(5, true)
		f.want("0-1: 4")
		full.Store(false)
		f.run(2, true)
		f.want("0-8: 8")
		f.wantLogged("no space left", 1)
		f.wantLogged("missing_frames=10", 1)
	})
}

func TestAFolderThatCannotBeMadeIsTriedAgain(t *testing.T) {
	onField(t, nil, func(f *field) {
		if err := os.WriteFile(f.dir, nil, 0o600); err != nil {
			f.t.Fatal(err)
		}
		f.run(3, true)
		if err := os.Remove(f.dir); err != nil {
			f.t.Fatal(err)
		}
		f.run(2, true)
		f.want("3-4: 4")
	})
}

func TestAStalledDiskNeverBlocksTheLink(t *testing.T) {
	var freed chan struct{}
	onField(t, func(d *folder) {
		freed = make(chan struct{}) // in the bubble
		hook(func(f file, data []byte, at int64) (int, error) {
			<-freed
			return f.WriteAt(data, at)
		})(d)
	}, func(f *field) {
		f.run(1+maxQueued/2+3, true)
		close(freed)
		f.wantLogged("missing_frames=6", 1)
	})
}

func TestANilRecorderAndLoggerAreHarmless(t *testing.T) {
	dir := t.TempDir()
	for _, r := range []*Recorder{nil, New(dir, "drone", nil)} {
		r.Observe(mavlink.NewFrame(pilot, &mav.Heartbeat{BaseMode: mav.MAV_MODE_FLAG_SAFETY_ARMED}), false)
		r.Close()
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("got %v, %v", entries, err)
	}
}
