package app

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/statedir"
)

// BenchmarkStopUnderFlood times a press of hold, from its HTTP request to its frame at the vehicle. Sixteen agents
// read and steer as fast as they are answered, and four pages ask for updates and never read them.
func BenchmarkStopUnderFlood(b *testing.B) {
	const agents, brake = 16, 17
	daemon, simulator := servedWithSimulator(b)
	pilot, operator := dialWire(b, daemon.MCP, ""), console.NewClient(daemon)
	simulator.SetSpeed(20)
	pilot.call("wait", `{"seconds": 5}`, "done")
	pilot.call("takeoff", `{"altitude_m": 20, "arm": true, "confirm": true}`, "takeoff_started")
	pilot.call("wait", `{}`, "done")
	simulator.SetSpeed(1)

	steered, stopped := make(chan time.Time, 1), make(chan time.Time, 1)
	simulator.Tap(func(f mavlink.Frame) {
		var heard chan time.Time
		if m := mavlink.Decode[mav.CommandLong](f); f.MsgID == mav.MsgCommandLong && m.Command == mav.MAV_CMD_DO_SET_MODE && m.Param2 == brake {
			heard = stopped
		} else if f.MsgID == mav.MsgCommandInt && mavlink.Decode[mav.CommandInt](f).Command == mav.MAV_CMD_DO_REPOSITION {
			heard = steered
		}
		select {
		case heard <- time.Now():
		default:
		}
	})

	ctx, cancel := context.WithCancel(b.Context())
	var flood sync.WaitGroup
	var calls atomic.Int64
	defer flood.Wait()
	defer cancel()
	for i := range agents {
		agent := dialWire(b, daemon.MCP, "")
		flood.Go(func() {
			for n := i; ctx.Err() == nil; n++ {
				if calls.Add(1); i%2 == 0 {
					agent.call("get_telemetry", `{}`, "result")
				} else {
					agent.call("goto_offset", fmt.Sprintf(`{"east_m": %d, "north_m": 0, "relative_altitude_m": 20}`, n%50), "result")
				}
			}
		})
	}
	for range 4 {
		stall(b, daemon)
	}

	var took []time.Duration
	began := time.Now()
	for b.Loop() {
		<-steered
		drain(stopped)
		pressed := time.Now()
		if r, err := operator.Stop(ctx, console.StopRequest{}); err != nil || r.Vehicles[0].Failed {
			b.Fatalf("got %+v, %v", r, err)
		}
		took = append(took, (<-stopped).Sub(pressed))
		drain(steered)
		if err := operator.Release(ctx, console.Target{}); err != nil {
			b.Fatal(err)
		}
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(took[len(took)-1].Seconds()*1000, "worst-ms")
	b.ReportMetric(float64(calls.Load())/time.Since(began).Seconds(), "calls/s")
}

func servedWithSimulator(b *testing.B) (daemon statedir.Daemon, simulator *sim.Sim) {
	s, ready, ended := simSettings(b, "ardupilot"), make(chan struct{}), make(chan error, 1)
	s.HTTP.Address = freeLoopbackPort
	go func() {
		ended <- Run(b.Context(), Options{Settings: s, Dir: statedir.Dir(b.TempDir()), Log: io.Discard,
			Simulating: func(all []*sim.Sim) { simulator = all[0] },
			Ready:      func(d statedir.Daemon, _ config.Settings) { daemon = d; close(ready) }})
	}()
	select {
	case <-ready:
	case err := <-ended:
		b.Fatal(err)
	}
	b.Cleanup(func() { <-ended })
	return daemon, simulator
}

func drain(c chan time.Time) {
	select {
	case <-c:
	default:
	}
}

// stall is a browser that asks for more updates than its connection can hold, and reads none.
func stall(b *testing.B, daemon statedir.Daemon) {
	token, err := daemon.Dir.Token(statedir.Operator)
	if err != nil {
		b.Fatal(err)
	}
	conn, err := daemon.Dial(b.Context(), "tcp", daemon.Address)
	if err != nil {
		b.Fatal(err)
	}
	context.AfterFunc(b.Context(), func() { conn.Close() })
	request := fmt.Sprintf("%s %s/live HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", http.MethodGet, console.Prefix, daemon.Address, token)
	go func() { _, _ = conn.Write([]byte(strings.Repeat(request, 5000))) }() // it ends with the connection
}
