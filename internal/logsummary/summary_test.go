package logsummary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

var (
	autopilot = mavlink.Address{System: 1, Component: 1}
	gimbal    = mavlink.Address{System: 1, Component: 154}
)

// A recording is the same frames as a log and as a raw capture.
type recording struct{ tlog, raw bytes.Buffer }

func (r *recording) at(second int, from mavlink.Address, m mav.Message) {
	f := mavlink.NewFrame(from, m)
	r.raw.Write(f.Raw)
	if err := mavlink.NewTlogWriter(&r.tlog).Write(mavlink.Record{Time: time.Unix(1.7e9+int64(second), 0), Frame: f}); err != nil {
		panic(err)
	}
}

func heartbeat(mode uint32, armed bool) *mav.Heartbeat {
	h := &mav.Heartbeat{Type: mav.MAV_TYPE_HEXAROTOR, Autopilot: mav.MAV_AUTOPILOT_ARDUPILOTMEGA, CustomMode: mode}
	if armed {
		h.BaseMode = mav.MAV_MODE_FLAG_SAFETY_ARMED
	}
	return h
}

func say(severity uint8, id uint16, chunk uint8, text string) *mav.Statustext {
	m := &mav.Statustext{Severity: severity, Id: id, ChunkSeq: chunk}
	mavlink.SetText(m.Text[:], text)
	return m
}

func shortFlight() *recording {
	r := &recording{}
	r.at(0, gimbal, &mav.Heartbeat{Type: mav.MAV_TYPE_GIMBAL, Autopilot: mav.MAV_AUTOPILOT_ARDUPILOTMEGA, CustomMode: 77})
	r.at(1, autopilot, heartbeat(0, false))
	r.at(1, autopilot, &mav.AutopilotVersion{FlightSwVersion: 0x040502FF})
	r.at(1, autopilot, &mav.GlobalPositionInt{TimeBootMs: 1000, Lat: 1, RelativeAlt: 584_000})
	r.at(1, autopilot, &mav.SysStatus{VoltageBattery: 65535, BatteryRemaining: -1})
	r.at(2, autopilot, &mav.SysStatus{VoltageBattery: 12600, BatteryRemaining: 98})
	r.at(3, autopilot, say(mav.MAV_SEVERITY_INFO, 0, 0, "ready"))
	r.at(3, autopilot, say(mav.MAV_SEVERITY_CRITICAL, 0, 0, "\x1b[2Jcompass"))
	r.at(4, autopilot, say(mav.MAV_SEVERITY_CRITICAL, 0, 0, "\x1b[2Jcompass"))
	r.at(10, autopilot, heartbeat(4, true))
	r.at(10, autopilot, &mav.GlobalPositionInt{TimeBootMs: 10_000})
	r.at(11, autopilot, &mav.GlobalPositionInt{TimeBootMs: 11_000, Lat: 450_000_000, Lon: 80_000_000})
	r.at(20, autopilot, &mav.GlobalPositionInt{TimeBootMs: 20_000, Lat: 450_010_000, Lon: 80_000_000, RelativeAlt: 25_500})
	r.at(20, gimbal, &mav.GlobalPositionInt{TimeBootMs: 99_000, Lat: 1, RelativeAlt: 999_000})
	r.at(21, autopilot, &mav.SysStatus{VoltageBattery: 11100, BatteryRemaining: 70})
	r.at(22, autopilot, say(mav.MAV_SEVERITY_WARNING, 5, 0, "a long "))
	r.at(22, autopilot, say(mav.MAV_SEVERITY_WARNING, 5, 1, "text"))
	r.at(22, autopilot, say(mav.MAV_SEVERITY_WARNING, 5, 3, "end"))
	r.at(40, autopilot, heartbeat(4, false))
	r.at(41, autopilot, &mav.SysStatus{VoltageBattery: 11800, BatteryRemaining: 60})
	return r
}

func summarise(t *testing.T, r io.Reader) Summary {
	t.Helper()
	s, err := Read(r)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFlightIsTheAutopilotsOwn(t *testing.T) {
	got, err := json.Marshal(summarise(t, &shortFlight().tlog))
	// A thousandth of a degree of latitude is 111.1 m at 45 degrees.
	want := `{"format":"tlog","frames":20,"mavlink1":0,"mavlink2":20,"signed":0,"rejected_records":0,` +
		`"messages":{"AUTOPILOT_VERSION":1,"GLOBAL_POSITION_INT":5,"HEARTBEAT":4,"STATUSTEXT":6,"SYS_STATUS":4},` +
		`"start":"2023-11-14T22:13:20Z","duration_s":41,"senders":[{"system":1,"component":1,"type":"hexarotor","frames":18},` +
		`{"system":1,"component":154,"type":"gimbal","frames":2}],"flight":{"system":1,"component":1,"firmware":"ardupilot",` +
		`"firmware_version":"4.5.2","airframe":"hexarotor","armings":1,"armed_s":30,` +
		`"modes":[{"at_s":1,"custom_mode":0},{"at_s":10,"custom_mode":4}],"max_relative_altitude_m":25.5,"max_distance_m":111.1,` +
		`"battery":{"start_voltage_v":12.6,"min_voltage_v":11.1,"end_voltage_v":11.8,"start_percent":98,"end_percent":60},` +
		`"texts":[{"at_s":3,"severity":"critical","text":"\u001b[2Jcompass","count":2},` +
		`{"at_s":22,"severity":"warning","text":"a long text…end","count":1}]},"problems":[]}`
	if err != nil || string(got) != want {
		t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
}

func TestTextEscapesTheVehiclesWords(t *testing.T) {
	text := summarise(t, &shortFlight().tlog).Text()
	for _, want := range []string{`"\x1b[2Jcompass" (2 times)`, "25.5 m above home", "12.60 V to 11.80 V, lowest 11.10 V; 98% to 60%", "6  STATUSTEXT"} {
		if !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
			t.Errorf("want %s, and no escape character, in:\n%s", want, text)
		}
	}
}

func TestRawCaptureGoesByTheVehiclesClock(t *testing.T) {
	s := summarise(t, &shortFlight().raw)
	if s.Format != "raw" || s.Frames != 20 || s.Start != nil || *s.Duration != 19 || s.Flight.Modes[0].At != nil {
		t.Errorf("got\n%s", s.Text())
	}
}

func TestProblemsAccompanyWhatIsReadable(t *testing.T) {
	whole, raw := shortFlight().tlog.Bytes(), shortFlight().raw.Bytes()
	damaged := bytes.Clone(whole)
	damaged[len(damaged)-3]++
	var jump, nobody, two, endless recording
	jump.at(100, autopilot, heartbeat(0, true))
	jump.at(0, autopilot, heartbeat(0, true))
	nobody.at(0, gimbal, &mav.Attitude{})
	two.at(0, autopilot, heartbeat(0, false))
	two.at(0, mavlink.Address{System: 2, Component: 1}, heartbeat(0, false))
	for n := range 300 {
		endless.at(n, autopilot, heartbeat(uint32(n), false))
		endless.at(n, autopilot, say(0, 0, 0, fmt.Sprint(n)))
		endless.at(n, mavlink.Address{System: uint8(n), Component: uint8(2 + n/256)}, &mav.Attitude{})
	}
	for _, c := range []struct {
		in      io.Reader
		frames  uint64
		problem string
	}{
		{bytes.NewReader(whole[:len(whole)-5]), 19, "cut short"},
		{bytes.NewReader(raw[:len(raw)-5]), 19, "cut short"},
		{bytes.NewReader(damaged), 19, "damaged frames, skipped: 1"},
		{io.MultiReader(bytes.NewReader(bytes.Repeat(raw, 200)), iotest.ErrReader(errors.New("bad sector"))), 4000, "bad sector"},
		{&jump.tlog, 2, "jumps of the recorder's clock"},
		{&nobody.tlog, 1, "no autopilot"},
		{&two.tlog, 2, "several vehicles"},
		{&endless.tlog, 900, "256 senders are listed; only the first 200 changes of mode are listed; only the first 100 different"},
	} {
		if s := summarise(t, c.in); s.Frames != c.frames || !strings.Contains(strings.Join(s.Problems, "; "), c.problem) {
			t.Errorf("got %d frames and %q; want %d and %q", s.Frames, s.Problems, c.frames, c.problem)
		}
	}
}

func TestFileWithoutFramesIsAnError(t *testing.T) {
	for want, data := range map[string]string{"is empty": "", "text": "lat,lon\n1,2\n"} {
		if _, err := Read(strings.NewReader(data)); !errors.Is(err, mavlink.ErrNoFrames) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
