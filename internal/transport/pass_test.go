package transport

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

func framed(t *testing.T, version, seq uint8, n uint32) mavlink.Frame {
	t.Helper()
	f, ok := mavlink.Parse(must(mavlink.AppendFrame(nil, mavlink.Header{Version: version, Seq: seq, Source: vehicle}, numbered(n))))
	if !ok {
		t.Fatal("a whole frame was not parsed")
	}
	return f
}

func pass(t *testing.T, l *Link, f mavlink.Frame) {
	t.Helper()
	if err := l.Pass(f); err != nil {
		t.Fatal(err)
	}
}

func TestObserverSeesBothDirectionsWithTheirBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		ground, air := openPipe(t, Options{Observe: func(f mavlink.Frame, outgoing bool) { seen = append(seen, fmt.Sprintf("%x %t", f.Raw, outgoing)) }})
		send(t, ground, 1)
		out := arrived(air)[0]
		send(t, air, 2)
		in := arrived(ground)[0]
		if want := []string{fmt.Sprintf("%x true", out.Raw), fmt.Sprintf("%x false", in.Raw)}; !slices.Equal(seen, want) {
			t.Errorf("saw %q; want %q", seen, want)
		}
	})
}

func TestObserverSeesNoForgery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, air := openPipe(t, Options{SigningKey: testKey, Observe: func(f mavlink.Frame, _ bool) { t.Errorf("saw %+v", f) }})
		send(t, air, 1)
		if arrived(ground); ground.Stats().BadSignatures != 1 {
			t.Errorf("got %+v", ground.Stats())
		}
	})
}

func TestPassKeepsTheBytesAndMakesRoomInTheSequence(t *testing.T) {
	for _, version := range []uint8{1, 2} {
		synctest.Test(t, func(t *testing.T) {
			ground, air := openPipe(t, Options{})
			first := framed(t, version, 254, 1)
			pass(t, ground, first)
			if err := ground.Send(vehicle, numbered(2)); err != nil {
				t.Fatal(err)
			}
			pass(t, ground, framed(t, version, 255, 3))
			pass(t, ground, framed(t, version, 1, 4)) // one was lost before it got here
			got := arrived(air)
			var seqs []uint8
			for _, f := range got {
				seqs = append(seqs, f.Seq)
			}
			if !slices.Equal(seqs, []uint8{254, 255, 0, 2}) || !slices.Equal(numbers(got), []uint32{1, 2, 3, 4}) || !bytes.Equal(got[0].Raw, first.Raw) {
				t.Errorf("MAVLink %d: got %+v", version, got)
			}
		})
	}
}

func TestPassSignsForTheOriginalSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, a := Pipe("pipe")
		ground, air := open(t, g, Options{SigningKey: testKey}), open(t, a, Options{SigningKey: testKey})
		pass(t, ground, framed(t, 1, 8, 1))
		pass(t, ground, framed(t, 2, 9, 2))
		got := arrived(air)
		if !slices.Equal(numbers(got), []uint32{1, 2}) || got[1].Source != vehicle || got[1].Seq != 9 {
			t.Errorf("got %+v; %+v", got, air.Stats())
		}
	})
}

func TestPassRefusesWhatCannotGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ground, _ := openPipe(t, Options{})
		if err := ground.Pass(mavlink.Frame{MsgID: mav.MsgHeartbeat}); err == nil {
			t.Error("a frame without bytes was passed")
		}
		ground.Close()
		if err := ground.Pass(framed(t, 2, 0, 1)); !errors.Is(err, ErrClosed) {
			t.Errorf("got %v", err)
		}
	})
}
