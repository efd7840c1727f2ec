package vehicle_test

import (
	"bytes"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

var second = mavlink.Address{System: 2, Component: 1}

func TestOnlyTheAutopilotIsTheVehicle(t *testing.T) {
	onBench(t, "bystanders, and a second vehicle", func(t *testing.T, b *bench) {
		acks, stop := b.Listen(mav.MsgCommandAck)
		defer stop()
		bystanders := func() *state.Snapshot {
			b.hearFrom(mavlink.Address{System: 1, Component: 154}, &mav.Heartbeat{Type: mav.MAV_TYPE_GIMBAL, Autopilot: 3}, b.position(0), &mav.CommandAck{})
			b.hearFrom(mavlink.Address{Component: 1}, parked(land))
			return b.hearFrom(mavlink.Address{System: 254, Component: 190}, &mav.Heartbeat{Type: mav.MAV_TYPE_GCS, Autopilot: 8})
		}
		if s := bystanders(); s.Connected() || b.Reader() != nil {
			t.Fatalf("took %+v for the vehicle", s.Identity)
		}
		b.hear(flying(guided), &mav.CommandAck{})
		b.hearFrom(second, parked(loiter), b.position(0), &mav.CommandAck{})
		if s := bystanders(); b.Target() != autopilot || !s.Flying() || s.Position.Known() || len(acks) != 1 || !slices.Equal(s.Link.Others, []int{2}) {
			t.Errorf("others' frames got in: %d ACKs, %+v", len(acks), s)
		}
		if s := b.after(11 * time.Second); len(s.Link.Others) != 0 {
			t.Errorf("%v is not forgotten", s.Link.Others)
		}
	})
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, vehicle.Config{System: 2})
		b.hear(flying(guided))
		if s := b.hearFrom(second, parked(loiter)); b.Target() != second || !s.Disarmed() || len(s.Link.Others) != 0 {
			t.Errorf("the operator chose system 2, and got %+v", s)
		}
	})
}

func wantDiagnosis(t *testing.T, s *state.Snapshot, problem, remedy string) {
	t.Helper()
	if l := s.Link; s.Connected() || !strings.Contains(l.Problem, problem) || !strings.Contains(l.Remedy, remedy) {
		t.Errorf("got %q, %q; want %q, %q", l.Problem, l.Remedy, problem, remedy)
	}
}

func TestDiagnosis(t *testing.T) {
	for _, c := range []struct {
		name            string
		system          uint8
		happens         func(*bench)
		problem, remedy string
	}{
		{"nothing", 0, func(*bench) {}, "no vehicle on radio: no autopilot heartbeat in 5s", "sends to this address"},
		{"link down", 0, func(b *bench) { b.air.Close() }, "the other end of radio is not running", "--url"},
		{"only a radio", 0, func(b *bench) { b.hear(&mav.RadioStatus{}) }, "1 MAVLink frames, but no autopilot's heartbeat", "only a radio"},
		{"another system", 9, func(b *bench) { b.hear(parked(guided)) }, "no autopilot heartbeat from system 9", "--target-system"},
		{"fell silent", 0, func(b *bench) { b.hear(parked(guided)) }, "has been silent for 5s", "power"},
		{"replaced", 0, func(b *bench) { b.hear(parked(guided)); b.hearFrom(second, parked(guided)) }, "silent", "systems [2] are heard in place of 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBench(t, vehicle.Config{System: c.system})
				c.happens(b)
				wantDiagnosis(t, b.after(5*time.Second), c.problem, c.remedy)
			})
		})
	}
	synctest.Test(t, func(t *testing.T) {
		ground, air := transport.Pipe("radio")
		key := func(b byte) transport.Options { return transport.Options{SigningKey: bytes.Repeat([]byte{b}, 32)} }
		b := &bench{t: t, air: open(t, air, key(1)), Vehicle: start(t, vehicle.Config{Link: open(t, ground, key(2))})}
		wantDiagnosis(t, b.hear(parked(guided)), "1 frames failed the signature check", "the same signing key")
	})
}

// A pipe carries only whole frames, so this one needs a socket.
func TestNoiseIsBlamedOnTheBaudRate(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	e, err := transport.Parse("tcpout://" + server.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	link := open(t, e, transport.Options{})
	v := start(t, vehicle.Config{Link: link})
	peer, err := server.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	if _, err := peer.Write([]byte("noise")); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(10 * time.Second); link.Stats().BytesIn < 5 && time.Now().Before(deadline); {
		<-v.Changed()
	}
	wantDiagnosis(t, new(v.Snapshot()), "5 bytes in", "baud rate")
}

func TestLinkLostAndRestored(t *testing.T) {
	onBench(t, "in flight", func(t *testing.T, b *bench) {
		b.hear(flying(guided))
		wantAlerts(t, b.after(3*time.Second))
		if s := b.after(2 * time.Second); len(s.Alerts) != 1 || !strings.Contains(s.Alerts[0].Message, "it was armed") {
			t.Errorf("alerts %+v", s.Alerts)
		}
		s := b.hear(flying(guided))
		if wantAlerts(t, s, "link.lost", "link.restored"); !s.Flying() || s.Link.Problem != "" {
			t.Errorf("not restored: %+v", s)
		}
		b.air.Close()
		if err := b.Send(&mav.Heartbeat{}); !fault.Is(err, fault.LinkDown) {
			t.Errorf("sending on a dead link gave %v", err)
		}
	})
}

// asked drains what the ground sent: its heartbeats, and the streams and parameters that it asked for.
func (b *bench) asked() (beats int, streams []uint32, parameters []string) {
	for synctest.Wait(); ; synctest.Wait() {
		select {
		case f := <-b.air.Frames():
			switch c := mavlink.Decode[mav.CommandLong](f); {
			case f.MsgID == mav.MsgHeartbeat && mavlink.Decode[mav.Heartbeat](f).Type == mav.MAV_TYPE_GCS:
				beats++
			case f.MsgID == mav.MsgParamRequestRead:
				m := mavlink.Decode[mav.ParamRequestRead](f)
				parameters = append(parameters, mavlink.Text(m.ParamId[:]))
			case f.MsgID == mav.MsgCommandLong && c.Command == mav.MAV_CMD_SET_MESSAGE_INTERVAL && c.TargetSystem == 1 && c.Param3 == 0:
				streams = append(streams, uint32(c.Param1))
			}
		default:
			return beats, streams, parameters
		}
	}
}

func TestAsksForWhatIsMissing(t *testing.T) {
	onBench(t, "ArduCopter", func(t *testing.T, b *bench) {
		b.after(4500 * time.Millisecond)
		if beats, streams, _ := b.asked(); beats != 5 || streams != nil {
			t.Errorf("with no vehicle: %d heartbeats and requests for %v; want 5 and none", beats, streams)
		}
		height := &mav.ParamValue{ParamValue: 1500, ParamType: mav.MAV_PARAM_TYPE_INT32}
		mavlink.SetText(height.ParamId[:], "RTL_ALT")
		for _, missing := range []bool{true, false} {
			for range 20 {
				if b.hear(parked(guided)); !missing {
					b.hear(b.position(0), height)
				}
			}
			_, streams, names := b.asked()
			if slices.Contains(streams, mav.MsgGlobalPositionInt) != missing || !slices.Contains(streams, mav.MsgExtendedSysState) ||
				slices.Contains(names, "RTL_ALT") != missing || slices.Contains(names, "RTL_ALT_M") != missing {
				t.Errorf("position and return height missing = %t: asked for %v and %v", missing, streams, names)
			}
			b.hear(b.position(0), height)
			b.asked()
		}
	})
}
