package app

import (
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"time"

	"mavgate/internal/token"
)

// reportHeld reports what the process holds now.
func reportHeld(b *testing.B, when string) {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	b.ReportMetric(float64(m.HeapAlloc)/1e6, "MB-"+when)
	b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines-"+when)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkADayOfFlying has one daemon fly a take-off, a square and a return for 24 simulated hours.
func BenchmarkADayOfFlying(b *testing.B) {
	for b.Loop() {
		k, call := assembled(b, "ardupilot")
		flights, pace := 0, time.Tick(450*time.Millisecond) // a caller may give five commands a second
		for _, hours := range []int{2, 12, 24} {
			for ; k.Sims[0].Truth().Time.Hours() < float64(hours); flights++ {
				<-pace
				k.Sims[0].SetBattery(100)
				flySquare(b, call, 130)
			}
			reportHeld(b, fmt.Sprintf("%dh", hours))
		}
		b.ReportMetric(float64(flights), "flights")
	}
}

// BenchmarkAHundredClients has 100 clients at once connect, make 50 calls and leave, forty times over.
func BenchmarkAHundredClients(b *testing.B) {
	daemon := served(b)
	dialWire(b, daemon.MCP, "").call("wait", `{"seconds":2}`, "done")
	secrets := make([]string, 100)
	for i := range secrets {
		var err error
		if secrets[i], err = (token.Store{Dir: daemon.Dir}).Add(b.Context(), fmt.Sprint("client", i), token.Read); err != nil {
			b.Fatal(err)
		}
	}
	const rounds, calls = 40, 50
	for b.Loop() {
		began := time.Now()
		for round := 1; round <= rounds; round++ {
			var clients sync.WaitGroup
			for _, secret := range secrets {
				clients.Go(func() {
					w := dialWire(b, daemon.MCP, secret)
					for range calls {
						w.call("get_telemetry", "{}", "latitude_deg")
					}
					w.send(http.MethodDelete, "")
					w.client.CloseIdleConnections()
				})
			}
			clients.Wait()
			if round == 4 || round == rounds/2 || round == rounds {
				reportHeld(b, fmt.Sprint("round", round))
			}
		}
		b.ReportMetric(float64(rounds*calls*len(secrets))/time.Since(began).Seconds(), "calls/s")
	}
}
