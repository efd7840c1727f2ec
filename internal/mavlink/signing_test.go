package mavlink

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"mavgate/internal/mavlink/mav"
)

func signed(t *testing.T, key []byte, from Address, link uint8, at time.Time) Frame {
	t.Helper()
	return parseOne(t, must(must(NewSigner(key, link)).AppendFrame(nil, Header{Source: from}, &mav.Heartbeat{}, at)))
}

func TestVerifyAcceptsPymavlinkAndNoAlteration(t *testing.T) {
	for _, v := range vectors {
		f := parseOne(t, unhex(v.signed))
		if err := must(NewSigner(testKey, 0)).Verify(f, newYear); err != nil {
			t.Errorf("%T: %v", v.message, err)
		}
		for i := range f.Raw {
			altered := f
			altered.Raw = flipped(f.Raw, i)
			if err := must(NewSigner(testKey, 0)).Verify(altered, newYear); !errors.Is(err, ErrBadSignature) {
				t.Errorf("%T with byte %d changed: got %v", v.message, i, err)
			}
		}
	}
}

func TestVerifyRefusesReplays(t *testing.T) {
	s := must(NewSigner(testKey, 0))
	otherKey := bytes.Repeat([]byte{9}, KeyLen)
	for _, step := range []struct {
		name  string
		frame Frame
		want  error
	}{
		{"unsigned", NewFrame(station, &mav.Heartbeat{}), ErrUnsigned},
		{"another key, far ahead", signed(t, otherKey, station, 0, newYear.Add(time.Hour)), ErrBadSignature},
		{"first", signed(t, testKey, station, 0, newYear), nil},
		{"the same again", signed(t, testKey, station, 0, newYear), ErrReplayed},
		{"older", signed(t, testKey, station, 0, newYear.Add(-tick)), ErrReplayed},
		{"another link, a minute behind", signed(t, testKey, station, 1, newYear.Add(-time.Minute)), nil},
		{"another sender, further behind", signed(t, testKey, Address{1, 1}, 0, newYear.Add(-time.Minute-tick)), ErrReplayed},
		{"newer", signed(t, testKey, station, 0, newYear.Add(tick)), nil},
	} {
		if err := s.Verify(step.frame, newYear); !errors.Is(err, step.want) {
			t.Errorf("%s: got %v; want %v", step.name, err, step.want)
		}
	}
}

func TestSignerCatchesUpWithAPeerThatIsAhead(t *testing.T) {
	later := newYear.Add(time.Hour)
	slow, peer := must(NewSigner(testKey, 0)), must(NewSigner(testKey, 0))
	if err := slow.Verify(signed(t, testKey, Address{1, 1}, 0, later), newYear); err != nil {
		t.Fatal(err)
	}
	reply := parseOne(t, must(slow.AppendFrame(nil, Header{Source: station}, &mav.Heartbeat{}, newYear)))
	if err := peer.Verify(reply, later); err != nil {
		t.Error(err)
	}
}

func TestStreamsAreBoundedWithoutAllowingReplays(t *testing.T) {
	s := must(NewSigner(testKey, 0))
	for link := range maxStreams {
		if err := s.Verify(signed(t, testKey, station, uint8(link), newYear), newYear); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Verify(signed(t, testKey, Address{1, 1}, 0, newYear), newYear); !errors.Is(err, ErrTooManyStreams) {
		t.Errorf("one stream too many: got %v", err)
	}
	later := newYear.Add(2 * time.Minute)
	if err := s.Verify(signed(t, testKey, Address{1, 1}, 0, later), later); err != nil {
		t.Errorf("once the others are stale: got %v", err)
	}
	if err := s.Verify(signed(t, testKey, station, 0, newYear), later); !errors.Is(err, ErrReplayed) {
		t.Errorf("a forgotten stream's frame: got %v", err)
	}
}
