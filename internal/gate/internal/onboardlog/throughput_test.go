//go:build throughput

package onboardlog

import (
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/gate/internal/bulk/bulktest"
	"mavgate/internal/sim"
)

// This is a benchmark on virtual time, which only a test can have. Its figures do not depend on the computer.
func TestTenMegabytes(t *testing.T) {
	for _, name := range []string{"radio", "cellular", "serial"} {
		for _, firmware := range bulktest.Firmwares {
			synctest.Test(t, func(t *testing.T) {
				p := carry(t, firmware, links[name], 10_000_000)
				t.Logf("%s, %s: %s; %.0f%% of what telemetry leaves, %.0f%% of the link; %.0f%% of commands answered, within %s", name, firmware,
					p.took.Round(time.Second), 100*p.share, 100*p.ofAll, 100*p.answered, p.lag.Round(ms))
				// PX4 takes one request a tick, and each lost piece needs its own.
				if p.share < 0.8 && (name != "serial" || firmware != sim.PX4) {
					t.Error("that is less than 80%")
				}
			})
		}
	}
}
