package tools

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// repeater calls through repeats with commands that only count themselves.
type repeater struct {
	t       *testing.T
	catalog *Catalog
	repeats *repeats
	path    string
	runs    atomic.Int64
}

// An ending is how a command goes.
type ending func(*invocation) (failed bool)

func flown(in *invocation) bool   { in.sent = true; return false }
func garbled(in *invocation) bool { in.sent = true; return true }
func unsent(*invocation) bool     { return true }

func withRepeater(t *testing.T, test func(*repeater)) {
	withCatalog(t, false, func(t *testing.T, c *Catalog) {
		test(&repeater{t: t, catalog: c, repeats: &repeats{}, path: filepath.Join(c.gate.StateDir(), journalName)})
	})
}

func (r *repeater) restart() { r.repeats = &repeats{} }

func (r *repeater) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// want makes a call, given as "caller tool id arguments", and checks a part of its result.
func (r *repeater) want(part, call string, end ending) {
	r.t.Helper()
	w := strings.SplitN(call, " ", 4)
	in := &invocation{Call: Call{Caller: w[0], Name: w[1], Arguments: json.RawMessage(w[3])}, catalog: r.catalog, common: commonArgs{RequestID: w[2]}}
	result := r.repeats.once(r.t.Context(), in, func() Result {
		return Result{JSON: fmt.Appendf(nil, `{"run":%d}`, r.runs.Add(1)), IsError: end(in)}
	})
	if got := fmt.Sprintf("%s %t", result.JSON, result.IsError); !strings.Contains(got, part) {
		r.t.Errorf("%s gave %s; want %s", call, got, part)
	}
}

// dieDuring leaves the journal as it was in the middle of a call.
func (r *repeater) dieDuring(call string) {
	var then []byte
	r.want(`"run"`, call, func(in *invocation) bool {
		then, _ = os.ReadFile(r.path) // there may be none yet
		return flown(in)
	})
	r.check(os.WriteFile(r.path, then, 0o600))
	r.restart()
}

func TestARepeatReturnsTheFirstResultOverRestarts(t *testing.T) {
	withRepeater(t, func(r *repeater) {
		for range 3 {
			r.want(`{"run":1} false`, `a move x {"up_m":1}`, flown)
			r.want(`{"run":1} false`, `a move x {"confirmation_token":"t","up_m":1}`, flown)
			r.want(`{"run":2} false`, `b move x {"up_m":1}`, flown)
			r.want(`{"run":3} true`, `a move y {}`, garbled)
			r.want("request.reused", `a move x {"up_m":2}`, flown)
			r.want("request.reused", `a set_yaw y {}`, flown)
			r.restart()
			time.Sleep(time.Minute)
		}
	})
}

func TestARefusedCallIsNotRemembered(t *testing.T) {
	withRepeater(t, func(r *repeater) {
		r.want(`{"run":1}`, `a takeoff x {}`, unsent)
		r.want(`{"run":2}`, `a takeoff x {}`, unsent)
		r.restart()
		r.want(`{"run":3}`, `a takeoff x {"altitude_m":5}`, flown)
	})
}

func TestRepeatsAtOnceRunOnce(t *testing.T) {
	withRepeater(t, func(r *repeater) {
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				r.want(`{"run":1}`, `a move x {}`, func(in *invocation) bool { time.Sleep(time.Second); return flown(in) })
			})
		}
		synctest.Wait()
		start := time.Now()
		if r.want(`{"run":2}`, `a hold x {}`, flown); time.Since(start) > 0 {
			t.Error("a hold waited for the call that had its id")
		}
		calls.Wait()
	})
}

func TestADeathInTheMiddleLeavesTheOutcomeUnknown(t *testing.T) {
	withRepeater(t, func(r *repeater) {
		r.dieDuring(`a move x {}`)
		r.want(`"outcome_unknown":true`, `a move x {}`, flown)
		r.dieDuring(`a land y {}`)
		r.want(`{"run":3}`, `a land y {}`, flown)
		r.want("request.interrupted", `a move x {}`, flown)
	})
}

func TestARecoveryIsNeverRefused(t *testing.T) {
	withRepeater(t, func(r *repeater) {
		r.want(`{"run":1}`, `a move x {}`, flown)
		r.want(`{"run":2}`, `a hold x {}`, flown)
		r.want(`{"run":3}`, `a land y {}`, garbled)
		r.want(`{"run":4}`, `a land y {}`, flown)
		r.restart()
		r.want(`{"run":4}`, `a land y {}`, flown)
		r.want(`{"run":1}`, `a move x {}`, flown)

		// A folder in the file's place can be neither written nor read.
		r.check(os.Remove(r.path))
		r.check(os.Mkdir(r.path, 0o700))
		r.want("request.unrecorded", `a move z {}`, flown)
		r.want(`{"run":5}`, `a hold w {}`, flown)
		r.restart()
		r.want("request.unrecorded", `a move z {}`, flown)
		r.want(`{"run":6}`, `a hold v {}`, flown)
		r.check(os.Remove(r.path))
		r.want(`{"run":7}`, `a move z {}`, flown)
	})
}

func TestADamagedJournalLosesOnlyItsDamagedLines(t *testing.T) {
	withRepeater(t, func(r *repeater) {
		r.want(`{"run":1}`, `a move x {}`, flown)
		r.want(`{"run":2}`, `a move y {}`, flown)
		data, err := os.ReadFile(r.path)
		r.check(err)
		r.check(os.WriteFile(r.path, append([]byte("\x00\xff\nnull\n{\"version\":2}\n"), data[:len(data)-9]...), 0o600))
		for range 2 {
			r.restart()
			r.want(`{"run":1}`, `a move x {}`, flown)
			r.want("request.interrupted", `a move y {}`, flown)
			r.want(`{"run":3}`, `a move z {}`, flown)
		}
	})
}

func TestTheJournalIsBoundedInTimeAndSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), journalName)
		open := func() *journal { return &journal{path: path, log: slog.New(slog.DiscardHandler)} }
		known := func(j *journal, id int) bool {
			r, err := j.find(requestKey{ID: fmt.Sprint(id)})
			if err != nil {
				t.Fatal(err)
			}
			return r != nil
		}
		const count = 50
		j, large := open(), Result{JSON: mustJSON(map[string]string{"text": strings.Repeat("x", maxJournal/32)})}
		for id := range count {
			time.Sleep(time.Second)
			known(j, id)
			j.finish(request{requestKey: requestKey{ID: fmt.Sprint(id)}, Time: time.Now()}, large)
			if info, err := os.Stat(path); err != nil || info.Size() > maxJournal {
				t.Fatalf("got %+v, %v", info, err)
			}
		}
		if j = open(); known(j, 0) || !known(j, count-15) {
			t.Error("it did not keep just the newest")
		}
		if time.Sleep(rememberFor); known(j, count-2) || !known(j, count-1) {
			t.Error("it did not keep them for just a day")
		}
	})
}
