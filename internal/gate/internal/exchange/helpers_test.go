package exchange_test

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange/exchangetest"
	"mavgate/internal/mavlink/mav"
)

const ms = time.Millisecond

type port = exchangetest.Port

var us, them = exchangetest.Station, exchangetest.Vehicle

func TestMain(m *testing.M) {
	// A fixed seed and a short run, unless the command line asks for another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "20")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// bubble runs a subtest in virtual time, on a new port.
func bubble(t *testing.T, name string, f func(*testing.T, *port)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { f(t, exchangetest.New()) })
	})
}

// outcome is how an exchange ends. The zero outcome is success.
type outcome struct {
	rule, says string
	unknown    bool
}

func (want outcome) check(t *testing.T, err error) {
	t.Helper()
	if err == nil || want.rule == "" {
		if err != nil || want.rule != "" {
			t.Fatalf("got %v; want %+v", err, want)
		}
		return
	}
	if f := fault.From(err); f.Rule != want.rule || f.OutcomeUnknown != want.unknown || !strings.Contains(f.Cause, want.says) || f.Remedy == "" {
		t.Fatalf("got %#v; want %+v", f, want)
	}
}

// sent gives the messages of one kind that left the port.
func sent[M mav.Message](p *port) (found []M) {
	for _, m := range p.Sent() {
		if m, ok := m.(M); ok {
			found = append(found, m)
		}
	}
	return found
}
