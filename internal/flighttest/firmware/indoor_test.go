//go:build firmware

package firmware_test

import (
	"math"
	"os"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mcpserver"
	"mavgate/internal/transport"
)

// TestFlightOnAFeed needs a PX4 SIH that was started, at normal speed, with its simulated GPS off, EKF2_GPS_CTRL=0, EKF2_EV_CTRL=11 and
// EKF2_HGT_REF=3, and MAVGATE_TRUTH_URL set to another of its links. That link's true state stands in for a motion capture system.
func TestFlightOnAFeed(t *testing.T) {
	endpoint, err := transport.Parse(os.Getenv("MAVGATE_TRUTH_URL"))
	if err != nil {
		t.Skip("MAVGATE_TRUTH_URL is not set")
	}
	link, err := transport.Open(endpoint, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p := connect(t)
	awaitContact(p)
	tracker := p.As(mcpserver.Caller{Name: "tracker"})
	tracker.Permitted("open_position_feed", `{"duration_s": 600}`)
	truth, fed := make(chan [3]float64, 1), make(chan struct{})
	go func() { defer close(fed); track(link, tracker, truth) }()
	defer func() { _ = link.Close(); <-fed }()
	wantTruth := func(want [3]float64) {
		<-truth // that one may be old
		if got := <-truth; math.Hypot(math.Hypot(got[0]-want[0], got[1]-want[1]), got[2]-want[2]) > 0.7 {
			t.Fatalf("the vehicle is really at %.2f; want %g", got, want)
		} else {
			t.Logf("the vehicle is really at %.2f", got)
		}
	}

	p.Pass(10)
	p.Call("get_local_position", "")
	p.Refused("position.unknown", "takeoff", `{"altitude_m": 2, "arm": true, "confirm": true}`)
	p.Permitted("set_origin", `{"latitude_deg": 47.39, "longitude_deg": 8.54}`)
	p.AwaitReady()
	p.Launch(2)
	p.Fly("goto_local", `{"east_m": 3, "north_m": -2, "up_m": 2.5, "yaw_deg": 0}`)
	wantTruth([3]float64{3, -2, 2.5})
	p.Fly("move", `{"forward_m": 4}`)
	wantTruth([3]float64{3, 2, 2.5})
	p.Fly("stream_position", `{"east_m": 0, "north_m": 0, "relative_altitude_m": 2, "speed_m_s": 1}`)
	wantTruth([3]float64{0, 0, 2})
	p.Fly("land", "")
}

func awaitContact(p *flighttest.Pilot) {
	p.T.Helper()
	for began := time.Now(); p.Send("get_connection_status", "").Get("connected") != true; time.Sleep(time.Second) {
		if time.Since(began) > time.Minute {
			p.T.Fatal("no vehicle is heard")
		}
	}
}

// track feeds the true pose, measured from the first one, until the link closes.
func track(link *transport.Link, tracker *flighttest.Pilot, truth chan<- [3]float64) {
	const every = 30_000 // µs
	ask := time.NewTicker(time.Second)
	defer ask.Stop()
	var zero *mav.HilStateQuaternion
	for {
		select {
		case <-ask.C:
			if zero == nil {
				_ = link.Send(mavlink.Address{System: 254, Component: 1}, &mav.CommandLong{TargetSystem: 1, TargetComponent: 1,
					Command: mav.MAV_CMD_SET_MESSAGE_INTERVAL, Param1: mav.MsgHilStateQuaternion, Param2: every})
			}
		case f, open := <-link.Frames():
			if !open {
				return
			}
			if f.MsgID != mav.MsgHilStateQuaternion {
				continue
			}
			m := mavlink.Decode[mav.HilStateQuaternion](f)
			if zero == nil {
				zero = &m
			}
			east, north := geo.LatLon{Lat: geo.FromE7(zero.Lat), Lon: geo.FromE7(zero.Lon)}.To(geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)})
			at, q := [3]float64{float64(east), float64(north), float64(m.Alt-zero.Alt) / 1000}, m.AttitudeQuaternion
			w, x, y, z := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
			tracker.Send("feed_position", `{"east_m": %g, "north_m": %g, "up_m": %g, "roll_deg": %g, "pitch_deg": %g, "yaw_deg": %g}`, at[0], at[1], at[2],
				geo.FromRadians(math.Atan2(2*(w*x+y*z), 1-2*(x*x+y*y))), geo.FromRadians(math.Asin(2*(w*y-z*x))), geo.FromRadians(math.Atan2(2*(w*z+x*y), 1-2*(y*y+z*z))))
			select {
			case truth <- at:
			default:
			}
		}
	}
}
