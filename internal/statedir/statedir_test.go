package statedir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func claimed(t *testing.T) *Claim {
	t.Helper()
	c, err := Dir(filepath.Join(t.TempDir(), "state")).Claim(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = c.lock.Close() })
	return c
}

func TestTheSimulatorHasItsOwnDefaultFolder(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	aircraft, _ := Choose("", false)
	simulator, _ := Choose("", true)
	if aircraft == "" || simulator == "" || aircraft == simulator {
		t.Errorf("got %q and %q", aircraft, simulator)
	}
	given := t.TempDir()
	if got, _ := Choose(given, true); string(got) != given {
		t.Errorf("got %q, want the folder as given", got)
	}
}

func TestOnlyTheLockSaysThatADaemonRuns(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		c := claimed(t)
		must(t, c.Register())
		go func() {
			time.Sleep(time.Second) // a daemon that is still starting is waited for
			if err := c.Publish(&Daemon{Address: "127.0.0.1:1", Instance: "first"}); err != nil {
				t.Error(err)
			}
		}()
		if d, err := Find(t.Context(), ""); err != nil || d.Instance != "first" || d.Dir != c.dir {
			t.Fatalf("got %+v, %v", d, err)
		}
		if _, err := c.dir.Claim(t.Context()); !errors.Is(err, ErrClaimed) {
			t.Fatalf("a second claim gave %v", err)
		}

		must(t, c.lock.Close()) // as a killed process does, leaving its files
		if _, err := Find(t.Context(), ""); !errors.Is(err, ErrNoDaemon) {
			t.Fatalf("after a kill, got %v", err)
		}
		next, err := c.dir.Claim(t.Context())
		must(t, err)
		if d, err := c.dir.Daemon(t.Context()); err == nil || errors.Is(err, ErrNoDaemon) {
			t.Errorf("a daemon that never finishes starting gave %+v, %v", d, err)
		}
		must(t, next.Release())
	})
}

func TestAnUnknownFormatIsRefused(t *testing.T) {
	c := claimed(t)
	must(t, writeJSON(c.dir.path(infoFile), Daemon{Format: 2}))
	if _, err := c.dir.Daemon(t.Context()); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestTheTokenIsKeptUnlessDamaged(t *testing.T) {
	c := claimed(t)
	first, agent, err := c.Tokens()
	must(t, err)
	if again, agentAgain, _ := c.Tokens(); again != first || agentAgain != agent || agent == first {
		t.Errorf("the tokens went from %q and %q to %q and %q", first, agent, again, agentAgain)
	}
	must(t, c.dir.WriteFile(Agent.file(), []byte(first)))
	if operator, agent, _ := c.Tokens(); agent == operator {
		t.Error("the agent's credential is the operator's token")
	}
	must(t, c.dir.WriteFile(Operator.file(), nil))
	if fresh, _, _ := c.Tokens(); fresh == first || len(fresh) != tokenLength {
		t.Errorf("an empty file gave the token %q", fresh)
	}
}

func TestTheLogIsBounded(t *testing.T) {
	c := claimed(t)
	log, err := c.OpenLog()
	must(t, err)
	for i := range 7 {
		_, err := log.Write(bytes.Repeat([]byte{byte('a' + i)}, maxLogBytes/2))
		must(t, err)
	}
	must(t, log.Close())
	older, _ := os.ReadFile(c.dir.LogPath() + ".1")
	newer, _ := os.ReadFile(c.dir.LogPath())
	if len(older) != maxLogBytes || older[0] != 'e' || len(newer) != maxLogBytes/2 || newer[0] != 'g' {
		t.Errorf("kept %d and %d bytes, want the last three writes", len(older), len(newer))
	}
}
