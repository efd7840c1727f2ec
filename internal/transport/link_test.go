package transport

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

func TestPipeIsUpWhileBothEndsAreOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, a := Pipe("sim://px4")
		ground := open(t, g, Options{})
		if _, err := Open(g, Options{}); err == nil {
			t.Error("one end was opened twice")
		}
		for round := range uint32(2) {
			if err := ground.Send(station, numbered(99)); !errors.Is(err, ErrDown) || ground.Stats().Up {
				t.Fatalf("alone: got %v, %+v", err, ground.Stats())
			}
			air := open(t, a, Options{})
			send(t, ground, round)
			expect(t, air, round)
			send(t, air, round)
			air.Close() // what was sent still goes out
			expect(t, ground, round)
			if _, open := <-air.Frames(); open || !errors.Is(air.Send(vehicle, numbered(0)), ErrClosed) {
				t.Error("a closed link still works")
			}
		}
		s := ground.Stats()
		if s.FramesIn != 2 || s.FramesOut != 2 || s.BytesIn != 2*uint64(len(wire(0))) || !s.LastFrame.Equal(time.Now()) {
			t.Errorf("got %+v", s)
		}
	})
}

func TestPipeDropsOnlyForAStuckReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, air := openPipe(t, Options{})
		for n := range uint32(maxBacklog) {
			send(t, air, n)
		}
		time.Sleep(time.Minute)
		if s := ground.Stats(); s.Dropped != 0 || s.Lost != 0 {
			t.Fatalf("after a burst: got %+v", s)
		}
		for n := range uint32(1000) {
			send(t, air, maxBacklog+n)
		}
		synctest.Wait()
		got := numbers(arrived(ground))
		if dropped := int(ground.Stats().Dropped); dropped == 0 || len(got)+dropped != maxBacklog+1000 || !slices.IsSorted(got) {
			t.Errorf("%d arrived and %d were dropped of %d", len(got), dropped, maxBacklog+1000)
		}
	})
}

func TestFrameBehindAFalseStartArrivesWhenTheLinkGoesQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, _ := openPipe(t, Options{})
		for n := range uint32(2) {
			start := time.Now()
			ground.receive(firstPeer(ground), append([]byte{0xFE, 200}, wire(n)...))
			expect(t, ground, n)
			if waited, bad := time.Since(start), ground.Stats().BadFrames; waited != quietAfter || bad != uint64(n)+1 {
				t.Errorf("waited %s, with %d bad frames", waited, bad)
			}
		}
	})
}

func TestVersionFollowsThePeer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, air := openPipe(t, Options{})
		hear := func(version uint8, m mav.Message) {
			ground.receive(firstPeer(ground), must(mavlink.AppendFrame(nil, mavlink.Header{Version: version, Source: vehicle}, m)))
		}
		check := func(when string, m mav.Message, want ...uint8) {
			t.Helper()
			if err := ground.Send(station, m); err != nil {
				t.Fatal(err)
			}
			var got []uint8
			for _, f := range arrived(air) {
				got = append(got, f.Version)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %T went as MAVLink %v; want %v", when, m, got, want)
			}
		}
		hear(1, &mav.RadioStatus{})
		check("with only a radio heard", &mav.CommandLong{}, 2)
		hear(1, numbered(0))
		check("to an old autopilot", &mav.CommandLong{}, 1)
		check("to an old autopilot", &mav.Heartbeat{}, 1, 2)
		check("to an old autopilot", &mav.ProtocolVersion{}, 2)
		check("about the mission", &mav.MissionClearAll{}, 1)
		check("about the fence", &mav.MissionClearAll{MissionType: mav.MAV_MISSION_TYPE_FENCE}, 2)
		hear(2, numbered(0))
		hear(1, numbered(0))
		check("after the upgrade", &mav.Heartbeat{}, 2)
		if lost := air.Stats().Lost; lost != 0 {
			t.Errorf("the peer counts %d frames as lost", lost)
		}
	})
}

func TestSigning(t *testing.T) {
	for name, c := range map[string]struct {
		airKey  []byte
		ids     []uint32
		problem string
	}{
		"same key":    {testKey, []uint32{mav.MsgHeartbeat, mav.MsgRadioStatus}, ""},
		"another key": {bytes.Repeat([]byte{8}, mavlink.KeyLen), []uint32{mav.MsgRadioStatus}, "another key"},
		"no key":      {nil, []uint32{mav.MsgRadioStatus}, "not signed"},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, a := Pipe("pipe")
			ground, air := open(t, g, Options{SigningKey: testKey}), open(t, a, Options{SigningKey: c.airKey})
			send(t, air, 1)
			if err := air.Send(vehicle, &mav.RadioStatus{}); err != nil {
				t.Fatal(err)
			}
			var ids []uint32
			for _, f := range arrived(ground) {
				ids = append(ids, f.MsgID)
				if f.MsgID == mav.MsgHeartbeat {
					ground.receive(firstPeer(ground), f.Raw)
				}
			}
			// Each case has one bad signature: the replay or the heartbeat itself.
			if s := ground.Stats(); !slices.Equal(ids, c.ids) || s.BadSignatures != 1 || !strings.Contains(s.SignatureProblem, c.problem) {
				t.Errorf("%s: got the messages %v and %+v", name, ids, s)
			}
		})
	}
}

func TestOpenRefusesBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"exactly 32": {SigningKey: []byte("short")},
		"chance 30":  {Faults: Faults{Loss: 30}},
		"chance NaN": {Faults: Faults{Reorder: math.NaN()}},
		"is -1s":     {Faults: Faults{Jitter: -time.Second}},
	} {
		ground, _ := Pipe("pipe")
		if _, err := Open(ground, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
