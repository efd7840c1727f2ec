package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
	"mavgate/internal/transport"
)

// swarm is a daemon with simulators in this process, ArduCopter and PX4 in turn, so that the daemon's process holds its cost alone.
type swarm struct {
	*user
	daemon *process
	client *mcpserver.Client
	sims   []*sim.Sim
	// stopped is when each vehicle last got a command to stop, in Unix nanoseconds.
	stopped []atomic.Int64
}

// newSwarm puts so many vehicles on each UDP link.
func newSwarm(tb testing.TB, size, perLink int) *swarm {
	s := &swarm{user: newUser(tb), stopped: make([]atomic.Int64, size)}
	args, links := []string{"--allow-control", "--state-dir", "s"}, make([]string, size)
	var releases []func()
	for i := range links {
		if links[i] = links[i-i%perLink]; i%perLink == 0 {
			address, release := s.occupy("udp")
			links[i], releases = address, append(releases, release)
		}
		args = append(args, "--url", fmt.Sprintf("v%d@%d=udpin://%s", i, i%perLink+1, links[i]))
	}
	for _, release := range releases {
		release()
	}
	s.free("udp") // which waits for forks
	daemon, url := s.serve(args...)
	for i, link := range links {
		s.simulate(i, uint8(i%perLink+1), link)
	}
	client, err := mcpserver.Dial(tb.Context(), url+"/mcp", nil)
	s.must(err)
	tb.Cleanup(func() { client.Close() })
	s.daemon, s.client = daemon, client
	return s
}

func (s *swarm) simulate(i int, system uint8, link string) {
	endpoint, err := transport.Parse("udpout://" + link)
	s.must(err)
	pad := geo.LatLon{Lat: 47.4, Lon: 8.5}.Offset(geo.Meters(i%32)*30, geo.Meters(i/32)*60)
	vehicle, err := sim.Start(sim.Config{Firmware: sim.Firmware(i % 2), Boot: sim.BootWarm, Seed: uint64(i), SystemID: system,
		Home: &sim.Home{At: pad, AMSL: 400}, Without: []string{"camera", "gimbal"}}, endpoint)
	s.must(err)
	s.Cleanup(func() { vehicle.Close() })
	vehicle.Tap(func(f mavlink.Frame) {
		if i < len(s.stopped) && (f.MsgID == mav.MsgCommandInt || f.MsgID == mav.MsgCommandLong && mavlink.Decode[mav.CommandLong](f).Command == mav.MAV_CMD_DO_SET_MODE) {
			s.stopped[i].CompareAndSwap(0, time.Now().UnixNano())
		}
	})
	s.sims = append(s.sims, vehicle)
}

func (s *swarm) tool(name, args string) object {
	s.Helper()
	r, err := s.client.Call(s.Context(), tools.Call{Name: name, Arguments: json.RawMessage(args)})
	s.must(err)
	return s.decode(string(r.JSON))
}

func TestVehiclesShareALinkAndTwoWithOneIDAreRefusedAlone(t *testing.T) {
	s := newSwarm(t, 3, 3)
	s.eventually("all are heard", func() bool { return s.tool("get_fleet_status", `{}`).at("out_of_contact") == 0.0 })
	s.expect(s.tool("get_capabilities", `{"vehicle": "v1"}`), "vehicle.firmware", "px4")
	link, _ := s.tool("get_connection_status", `{"vehicle": "v2"}`).at("endpoint").(string)
	s.simulate(8, 3, strings.TrimPrefix(link, "udpin://"))
	s.eventually("the twin is noticed", func() bool { return s.tool("disarm", `{"vehicle": "v2"}`).at("rule") == "vehicle.duplicate" })
	s.eventually("v1 arms", func() bool { return s.tool("arm", `{"vehicle": "v1", "confirm": true}`).at("armed") == true })
	for i, vehicle := range s.sims {
		if vehicle.Truth().Armed != (i == 1) {
			t.Errorf("simulator %d: armed is %t", i, i != 1)
		}
	}
}

// hover launches all, and sets each to send about 50 messages a second.
func (s *swarm) hover() {
	for began := time.Now(); ; time.Sleep(5 * time.Second) {
		var grounded []string
		for i, vehicle := range s.sims {
			if !vehicle.Truth().InAir {
				grounded = append(grounded, strconv.Quote(fmt.Sprint("v", i)))
			}
		}
		if grounded == nil {
			break
		}
		r := s.tool("takeoff_all", `{"altitude_m": 5, "confirm": true, "vehicles": [`+strings.Join(grounded, ",")+`]}`)
		if time.Since(began) > 5*patience {
			s.Fatalf("%d vehicles did not take off: %.600s", len(grounded), fmt.Sprint(r))
		}
	}
	time.Sleep(10 * time.Second)
	for i, vehicle := range s.sims {
		rates := map[uint32]float32{mav.MsgGlobalPositionInt: 10, mav.MsgAttitude: 50}
		if i%2 == 1 { // PX4 sends more than that by itself
			rates = map[uint32]float32{mav.MsgGlobalPositionInt: 10, mav.MsgAttitude: 10, mav.MsgAttitudeQuaternion: 1}
		}
		for id, hertz := range rates {
			vehicle.Inject(mavlink.Address{System: 200, Component: 1}, &mav.CommandLong{Command: mav.MAV_CMD_SET_MESSAGE_INTERVAL, Param1: float32(id), Param2: 1e6 / hertz})
		}
	}
}

// usage is the daemon's processor time, and its resident memory at the most.
func (s *swarm) usage() (cpu time.Duration, peakMB float64) {
	const tick = 10 * time.Millisecond
	read := func(name, after string) []string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.daemon.cmd.Process.Pid, name))
		s.must(err)
		_, rest, _ := strings.Cut(string(text), after)
		return strings.Fields(rest)
	}
	number := func(text string) float64 {
		n, err := strconv.ParseFloat(text, 64)
		s.must(err)
		return n
	}
	stat := read("stat", ") ")
	return time.Duration(number(stat[11])+number(stat[12])) * tick, number(read("status", "VmHWM:")[0]) * 1024 / 1e6
}

func (s *swarm) frames() (each float64) {
	for _, id := range []string{"v0", "v1"} {
		n, _ := s.tool("get_connection_status", `{"vehicle": "`+id+`"}`).at("link.frames_received").(float64)
		each += n / 2
	}
	return each
}

// holdAll is the time from the call until the last vehicle has its command.
func (s *swarm) holdAll() (slowest time.Duration) {
	for i := range s.stopped {
		s.stopped[i].Store(0)
	}
	began := time.Now()
	if r := s.tool("hold_all", `{}`); r.at("failed") != 0.0 {
		s.Fatalf("hold_all gave %.600s", fmt.Sprint(r))
	}
	for i := range s.stopped {
		at := s.stopped[i].Load()
		if at == 0 {
			s.Fatalf("v%d got no command: %+v", i, s.sims[i].Truth())
		}
		slowest = max(slowest, time.Unix(0, at).Sub(began))
	}
	return slowest
}

// BenchmarkFleet flies each vehicle on a UDP link of its own, with separation, the monitor, flight logs and the audit log all at work.
func BenchmarkFleet(b *testing.B) {
	const window = 15 * time.Second
	for _, size := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				s := newSwarm(b, size, 1)
				s.hover()
				if r := s.tool("move_formation", `{"north_m": 40, "speed_m_s": 1}`); r.at("status") != "running" {
					b.Logf("they hover, since the formation did not start: %.300s", fmt.Sprint(r.at("error"), r.at("detail")))
				}
				frames, began := s.frames(), time.Now()
				before, _ := s.usage()
				time.Sleep(window)
				after, _ := s.usage()
				elapsed := time.Since(began).Seconds()
				b.ReportMetric((s.frames()-frames)/elapsed, "msgs/s/vehicle")
				b.ReportMetric((after-before).Seconds()/elapsed, "cores")
				b.ReportMetric(s.holdAll().Seconds()*1000, "hold-ms")
				held, peak := s.usage()
				b.ReportMetric((held-after).Seconds()*1000, "hold-cpu-ms")
				b.ReportMetric(peak, "peak-RSS-MB")
				b.ReportMetric(0, "ns/op")
				s.daemon.killNow()
			}
		})
	}
}
