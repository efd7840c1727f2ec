package transport

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
)

func tempFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "flight.tlog")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReplayKeepsThePace(t *testing.T) {
	const ms = time.Millisecond
	steps := []struct {
		kind             uint8
		recorded, played time.Duration
	}{
		{mav.MAV_TYPE_GCS, 0, 0},
		{mav.MAV_TYPE_GCS, 900 * ms, 0},
		{mav.MAV_TYPE_QUADROTOR, 5000 * ms, 0},
		{mav.MAV_TYPE_GCS, 5250 * ms, 250 * ms},
		{mav.MAV_TYPE_QUADROTOR, time.Minute, 1250 * ms},
		{mav.MAV_TYPE_QUADROTOR, 0, 1250 * ms},
		{mav.MAV_TYPE_QUADROTOR, 100 * ms, 1350 * ms},
	}
	var log bytes.Buffer
	for n, step := range steps {
		frame := mavlink.NewFrame(vehicle, &mav.Heartbeat{CustomMode: uint32(n), Type: step.kind})
		if err := mavlink.NewTlogWriter(&log).Write(mavlink.Record{Time: time.Unix(1.7e9, 0).Add(step.recorded), Frame: frame}); err != nil {
			t.Fatal(err)
		}
	}
	path := tempFile(t, append(log.Bytes(), log.Bytes()[:20]...)) // with a cut record at the end
	synctest.Test(t, func(t *testing.T) {
		l, start := openURL(t, "tlog://"+path), time.Now()
		if s := l.Stats(); !s.Up || s.Ended || !l.ReadOnly() || !errors.Is(l.Send(station, numbered(0)), ErrReadOnly) {
			t.Errorf("at the start: got %+v; want it up and read-only", s)
		}
		for n, step := range steps {
			if expect(t, l, uint32(n)); time.Since(start) != step.played {
				t.Errorf("record %d came at %s; want %s", n, time.Since(start), step.played)
			}
		}
		synctest.Wait()
		if s := l.Stats(); s.Up || !s.Ended || !strings.Contains(s.Problem, "has ended") {
			t.Errorf("at the end: got %+v", s)
		}
	})
}

func TestReplayOfARealLog(t *testing.T) {
	path := sharedtest.Path(t, "samples/logs/px4-quad-v2.tlog")
	synctest.Test(t, func(t *testing.T) {
		l := openURL(t, "tlog://"+path)
		time.Sleep(time.Hour)
		if got, s := len(arrived(l)), l.Stats(); got != 17184 || s.BadFrames != 822 || !s.Ended {
			t.Errorf("got %d frames and %+v", got, s)
		}
	})
}

func TestReplayOfARawCapture(t *testing.T) {
	path := sharedtest.Path(t, "samples/logs/sitl-boot-text.raw")
	synctest.Test(t, func(t *testing.T) {
		l := must(Open(must(Parse("tlog://"+path)), Options{}))
		defer l.Close()
		start := time.Now()
		for range 6688 {
			<-l.Frames()
		}
		synctest.Wait()
		// 250 kB at 57600 baud, less what comes before the first heartbeat.
		if took := time.Since(start); took < 35*time.Second || took > 45*time.Second || !l.Stats().Ended {
			t.Errorf("after %s: %+v", took, l.Stats())
		}
	})
}

func TestReplayRefusesWhatItCannotPlay(t *testing.T) {
	for want, path := range map[string]string{
		"check the path": filepath.Join(t.TempDir(), "absent.tlog"),
		"not a file":     t.TempDir(),
		"is empty":       tempFile(t, nil),
		"text":           tempFile(t, []byte("QGC WPL 110\n")),
	} {
		if _, err := Open(must(Parse("tlog://"+path)), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
