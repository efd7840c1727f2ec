package payload

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ulikunitz/xz"
	"pgregory.net/rapid"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func TestAnIntegerSettingHoldsExactlyItsTypesRange(t *testing.T) {
	for kind, span := range map[uint8][2]float64{
		mav.MAV_PARAM_EXT_TYPE_UINT8: {0, 255}, mav.MAV_PARAM_EXT_TYPE_INT8: {-128, 127}, mav.MAV_PARAM_EXT_TYPE_UINT16: {0, 65535},
		mav.MAV_PARAM_EXT_TYPE_INT16: {-32768, 32767}, mav.MAV_PARAM_EXT_TYPE_UINT32: {0, 1<<32 - 1}, mav.MAV_PARAM_EXT_TYPE_INT32: {-1 << 31, 1<<31 - 1},
		mav.MAV_PARAM_EXT_TYPE_UINT64: {0, 1<<53 - 1}, mav.MAV_PARAM_EXT_TYPE_INT64: {1 - 1<<53, 1<<53 - 1},
	} {
		for v, want := range map[float64]bool{span[0]: true, span[1]: true, span[0] - 1: false, span[1] + 1: false, 0.5: false, math.NaN(): false} {
			if raw, ok := bytesOf(kind, v); ok != want || ok && number(kind, raw) != v {
				t.Errorf("type %d takes %v: %t, as %v", kind, v, ok, number(kind, raw))
			}
		}
	}
	if raw, _ := bytesOf(mav.MAV_PARAM_EXT_TYPE_INT16, -2); !bytes.Equal(raw[:4], []byte{0xFE, 0xFF, 0, 0}) {
		t.Errorf("-2 as an int16 is % x", raw[:4])
	}
}

func quaternionOf(pitch, yaw geo.Degrees) [4]float32 {
	sp, cp := math.Sincos(pitch.Radians() / 2)
	sy, cy := math.Sincos(yaw.Radians() / 2)
	return [4]float32{float32(cp * cy), float32(-sp * sy), float32(sp * cy), float32(cp * sy)}
}

func TestAnglesKeepTheYawEvenStraightDown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pitch, yaw := geo.Degrees(rapid.IntRange(-900, 900).Draw(t, "pitch"))/10, geo.Degrees(rapid.IntRange(-180, 180).Draw(t, "yaw"))
		if a := angles(quaternionOf(pitch, yaw)); geo.Abs(a.pitch-pitch) > 0.1 || geo.Abs((a.yaw-yaw).Wrap180()) > 0.1 || geo.Abs(a.roll) > 0.1 {
			t.Errorf("got %+v", a)
		}
	})
}

// The simulator's gimbal is servos. This is one with a component of its own behind PX4, whose nose is at 90°.
func TestAMAVLinkGimbalsYawIsReadInTheFrameThatItNames(t *testing.T) {
	b := New(Vehicle{Snapshot: func() state.Snapshot {
		return state.Snapshot{Identity: state.Identity{Firmware: "px4", Component: 1}, Attitude: state.Read(state.Attitude{Yaw: 90}, time.Now())}
	}})
	b.note(mavlink.NewFrame(mavlink.Address{System: 1, Component: 1}, &mav.GimbalManagerInformation{GimbalDeviceId: mav.MAV_COMP_ID_GIMBAL,
		CapFlags: mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_YAW_AXIS, YawMin: float32(math.Inf(-1)), YawMax: float32(math.Inf(1))}))
	g := b.gimbals()[0]
	if g.pitch != nil || *g.yaw != [2]geo.Degrees{-180, 180} {
		t.Errorf("the ranges are %v and %v", g.pitch, g.yaw)
	}
	const lock = mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK
	for flags, want := range map[uint16]geo.Degrees{0: 120, lock: 30, lock | mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME: 120, mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME: 30} {
		b.note(mavlink.NewFrame(mavlink.Address{System: 1, Component: mav.MAV_COMP_ID_GIMBAL}, &mav.GimbalDeviceAttitudeStatus{Flags: flags, Q: quaternionOf(0, 120)}))
		if a, ok := b.aim(g, 0); !ok || geo.Abs(a.yaw-want) > 0.01 {
			t.Errorf("with flags %d the yaw from the nose is %v (%t); want %v", flags, a.yaw, ok, want)
		}
	}
}

func TestWhatIsKeptOfABabblingDeviceIsBounded(t *testing.T) {
	b := New(Vehicle{Snapshot: func() state.Snapshot { return state.Snapshot{} }})
	for i := range 2 * keptPhotos {
		b.note(mavlink.NewFrame(mavlink.Address{System: 1, Component: 100}, &mav.CameraImageCaptured{ImageIndex: int32(i)}))
		b.note(mavlink.NewFrame(mavlink.Address{System: 1, Component: uint8(i >> 8)}, &mav.StorageInformation{StorageId: uint8(i)}))
	}
	if photos := len(b.photos[100].photos); photos != keptPhotos || len(b.reports) != maxReports {
		t.Errorf("%d photos and %d reports are kept", photos, len(b.reports))
	}
}

func packed(t *testing.T, text string) []byte {
	var out bytes.Buffer
	w, err := xz.WriterConfig{DictCap: 1 << 16}.NewWriter(&out)
	if err == nil {
		_, err = w.Write([]byte(text))
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestADefinitionFileIsReadPackedOrNotAndWithinItsLimits(t *testing.T) {
	const file = `<mavlinkcamera><parameters><parameter name="A"><description>two&#10;lines</description></parameter></parameters></mavlinkcamera>`
	for _, data := range [][]byte{[]byte(file), packed(t, file)} {
		d, err := parseDefinition(data)
		if err != nil {
			t.Fatal(err)
		}
		settings := []state.CameraSetting{{Name: "A"}}
		if d.explain(settings); settings[0].Description != "two lines" {
			t.Errorf("got %+v", settings)
		}
	}
	// The first block's header follows the stream's 12 bytes.
	greedy := packed(t, file)
	header := greedy[12 : 12+4*int(greedy[12])]
	header[bytes.Index(header, []byte{0x21, 1})+2] = 40
	binary.LittleEndian.PutUint32(greedy[12+len(header):], crc32.ChecksumIEEE(header))

	for want, data := range map[string][]byte{"unexpected EOF": []byte(file[:40]), "expected element": []byte("<html/>"),
		"more than": packed(t, strings.Repeat(" ", maxDefinition+1)), "too much memory": greedy} {
		if _, err := parseDefinition(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
