//go:build unix

package console_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
)

// The clock stands still while the disk is stuck, so the command can leave only because it was cancelled.
func TestAStopDoesNotWaitBehindACommandThatWaitsForTheDisk(t *testing.T) {
	seated(t, nil, func(t *testing.T, s *seat) {
		s.Launch(10)
		time.Sleep(time.Second)
		synctest.Wait()
		dir := filepath.Join(s.StateDir, "audit")
		records := func() (found []string) {
			for e := range audit.From(dir, func(audit.Entry) bool { return true }) {
				if e.Caller == "slow" {
					found = append(found, strings.TrimSpace(e.Kind+" "+e.Outcome))
				}
			}
			return found
		}
		// Opening a named pipe waits for its other end, and the log opens this file after each sync.
		marker := filepath.Join(dir, "head.json")
		if os.Remove(marker) != nil || syscall.Mkfifo(marker, 0o600) != nil {
			t.Fatal("cannot make the pipe")
		}
		left, stopped := make(chan error), make(chan []gate.StopReport)
		go func() {
			_, err := s.Gate.Do(t.Context(), gate.Request{Caller: "slow", Action: action.SetSpeed{Speed: 3}})
			left <- err
		}()
		for len(records()) == 0 {
			runtime.Gosched()
		}
		go func() {
			reports, _ := s.Gate.Stop(t.Context(), "", action.Hold{})
			stopped <- reports
		}()
		if err := <-left; !fault.Is(err, "owner.operator") || !strings.Contains(err.Error(), "nothing was sent") {
			t.Errorf("the command gave %v", err)
		}

		pipe, err := os.OpenFile(marker, os.O_RDWR, 0)
		if err != nil || os.Remove(marker) != nil {
			t.Fatal("cannot free the disk: ", err)
		}
		defer pipe.Close()
		if reports := <-stopped; len(reports) != 1 || reports[0].Failed {
			t.Errorf("the stop gave %+v", reports)
		}
		synctest.Wait()
		if got := records(); !slices.Equal(got, []string{"intent", "outcome failed"}) {
			t.Errorf("the audit log has %q", got)
		}
	})
}
