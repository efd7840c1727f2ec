package mavlink

import (
	"bytes"
	"encoding/hex"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless the command line gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	station = Address{255, 190}
	newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	testKey = unhex("0102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f20")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func unhex(s string) []byte { return must(hex.DecodeString(s)) }

// vectors were encoded by pymavlink, from station with sequence number 7. The
// signed ones have testKey, link id 3 and the time newYear.
var vectors = []struct {
	message        mav.Message
	v1, v2, signed string
}{
	{
		&mav.Heartbeat{Type: 6, Autopilot: 8, SystemStatus: 4, MavlinkVersion: 3},
		"fe0907ffbe00000000000608000403ce51",
		"fd09000007ffbe0000000000000006080004037efa",
		"fd09010007ffbe00000000000000060800040399020300e03cd6921f2e122a9e0ab9",
	},
	{
		&mav.CommandLong{TargetSystem: 1, TargetComponent: 1, Command: 22, Param4: -1.5, Param7: 20},
		"fe2107ffbe4c0000000000000000000000000000c0bf00000000000000000000a0411600010100139c",
		"fd20000007ffbe4c00000000000000000000000000000000c0bf00000000000000000000a04116000101193e",
		"fd20010007ffbe4c00000000000000000000000000000000c0bf00000000000000000000a04116000101cea00300e03cd6921f7dcb9de9522d",
	},
}

func TestEncodingAgreesWithPymavlink(t *testing.T) {
	for _, v := range vectors {
		for want, got := range map[string][]byte{
			v.v1:     must(AppendFrame(nil, Header{1, 7, station}, v.message)),
			v.v2:     must(AppendFrame(nil, Header{2, 7, station}, v.message)),
			v.signed: must(must(NewSigner(testKey, 3)).AppendFrame(nil, Header{2, 7, station}, v.message, newYear)),
		} {
			if hex.EncodeToString(got) != want {
				t.Errorf("%T:\n got %x\nwant %s", v.message, got, want)
			}
			if m := parseOne(t, unhex(want)).Message(); !reflect.DeepEqual(m, v.message) {
				t.Errorf("%s decodes to %+v; want %+v", want, m, v.message)
			}
		}
	}
}

// pymavlink leaves extensions in a frame that it is told to send as MAVLink 1.
func TestVersion1WithExtensionsIsRead(t *testing.T) {
	got := Decode[mav.CommandAck](parseOne(t, unhex("fe0a07ffbe4d9001040007000000ffbe5424")))
	if got != (mav.CommandAck{Command: 400, Result: 4, ResultParam2: 7, TargetSystem: 255, TargetComponent: 190}) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryMessageRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := Header{2, rapid.Byte().Draw(t, "seq"), Address{rapid.Byte().Draw(t, "system"), rapid.Byte().Draw(t, "component")}}
		// Zeros follow the content, so that truncation falls at every length.
		content := make([]byte, 255)
		n := rapid.IntRange(0, 255).Draw(t, "length")
		copy(content, rapid.SliceOfN(rapid.Byte(), n, n).Draw(t, "content"))
		sender, receiver := must(NewSigner(testKey, 0)), must(NewSigner(testKey, 0))

		for _, spec := range mav.Specs() {
			m := mav.New(spec.ID)
			m.Unmarshal(content)
			check := func(h Header, raw []byte, kept uint8) Frame {
				f := parseOne(t, raw)
				want := append(bytes.Clone(content[:kept]), make([]byte, spec.Len-kept)...)
				if got := f.Message().AppendPayload(nil); (Header{f.Version, f.Seq, f.Source}) != h || !bytes.Equal(got, want) {
					t.Fatalf("%s sent as %+v with %x came back as %+v", spec.Name, h, want, f)
				}
				return f
			}
			if f := check(h, must(AppendFrame(nil, h, m)), spec.Len); len(f.Payload) > 1 && f.Payload[len(f.Payload)-1] == 0 {
				t.Fatalf("%s ends in a zero: %x", spec.Name, f.Payload)
			}
			if err := receiver.Verify(check(h, must(sender.AppendFrame(nil, h, m, newYear)), spec.Len), newYear); err != nil {
				t.Fatalf("%s: %v", spec.Name, err)
			}
			if v1 := (Header{1, h.Seq, h.Source}); spec.ID < 256 {
				check(v1, must(AppendFrame(nil, v1, m)), spec.BaseLen)
			}
		}
	})
}

func TestRecordedFramesEncodeToTheSameBytes(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(sharedtest.Path(t, "recordings"), "*.tlog")))
	frames := 0
	for _, path := range paths {
		log := NewTlogReader(bytes.NewReader(must(os.ReadFile(path))))
		for r, err := log.Next(); !errors.Is(err, io.EOF); r, err = log.Next() {
			f := r.Frame
			got := must(AppendFrame(nil, Header{f.Version, f.Seq, f.Source}, f.Message()))
			if !bytes.Equal(got, f.Raw) {
				t.Fatalf("%s, %s:\n got %x\nwant %x", filepath.Base(path), mav.Name(f.MsgID), got, f.Raw)
			}
			frames++
		}
	}
	if frames < 50_000 {
		t.Errorf("only %d frames in %d recordings", frames, len(paths))
	}
}

// foreign is a message from outside the known dialects.
type foreign struct{ value byte }

func (*foreign) MsgID() uint32                     { return 60000 }
func (m *foreign) AppendPayload(dst []byte) []byte { return append(dst, m.value) }
func (m *foreign) Unmarshal(payload []byte)        { m.value = payload[0] }

func TestWhatCannotBeFramed(t *testing.T) {
	if _, err := AppendFrame(nil, Header{Version: 1}, &mav.ProtocolVersion{}); !errors.Is(err, ErrNeedsVersion2) {
		t.Errorf("a high id in MAVLink 1: got %v", err)
	}
	if _, err := AppendFrame(nil, Header{}, &foreign{}); !errors.Is(err, ErrUnknownMessage) {
		t.Errorf("a foreign message: got %v", err)
	}
	f := NewFrame(station, &foreign{5}).Clone()
	if !f.Unknown || f.Message() != nil || Decode[foreign](f).value != 5 {
		t.Errorf("a foreign message in memory: got %+v", f)
	}
}

func TestCloneOwnsItsBytes(t *testing.T) {
	original := NewFrame(station, &mav.Heartbeat{CustomMode: 4})
	clone := original.Clone()
	clear(original.Raw)
	if Decode[mav.Heartbeat](clone).CustomMode != 4 || clone.Raw[0] != startV2 {
		t.Errorf("got %+v", clone)
	}
}

func TestText(t *testing.T) {
	field := []byte("stale")
	for _, c := range []struct{ set, field, text string }{{"ab", "ab\x00\x00\x00", "ab"}, {"abcdefg", "abcde", "abcde"}} {
		if SetText(field, c.set); string(field) != c.field || Text(field) != c.text {
			t.Errorf("SetText(%q) left %q, which reads %q", c.set, field, Text(field))
		}
	}
}
