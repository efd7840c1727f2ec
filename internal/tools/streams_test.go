package tools

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func TestAnyPayloadOfAnyStreamIsJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, stream := range telemetryStreams {
		for _, source := range stream.sources {
			for i := range 60 {
				payload := bytes.Repeat([]byte{byte(0xff * i)}, 255) // zeros, then NaNs and maxima
				for j := range min(i/2, 1) * len(payload) {
					payload[j] = byte(random.Uint32())
				}
				s := state.Snapshot{Identity: state.Identity{Firmware: []string{onPX4, onArduPilot}[i%2]}}
				if _, err := json.Marshal(source.read(mavlink.Frame{MsgID: source.id, Payload: payload}, &s)); err != nil {
					t.Fatalf("%s of %x: %v", stream.name, payload, err)
				}
			}
		}
	}
}

func TestUnknownIsNullAndUnitsArePlain(t *testing.T) {
	const none = math.MaxUint16
	for _, c := range []struct {
		stream streamName
		m      mav.Message
		want   string
	}{
		{"gps", &mav.GpsRawInt{FixType: 1, Lat: 5, Lon: 5, Eph: 99, SatellitesVisible: 255}, `"hdop":null "latitude_deg":null "num_satellites":null "ground_speed_m_s":null`},
		{"batteries", &mav.BatteryStatus{Voltages: [10]uint16{4100, 4200, none}, CurrentBattery: -1, BatteryRemaining: -1, Temperature: math.MaxInt16},
			`"voltage_v":8.3 "cells_v":[4.1,4.2] "current_a":null "remaining_percent":null "temperature_c":null "charge_state":null`},
		{"batteries", &mav.BatteryStatus{Voltages: [10]uint16{none - 1, 4466, none}}, `"voltage_v":70 "cells_v":null`},
		{"range_finders", &mav.DistanceSensor{MinDistance: 20, MaxDistance: 700, CurrentDistance: 701}, `"distance_m":null "facing":"forward"`},
		{"range_finders", &mav.DistanceSensor{MaxDistance: 700, CurrentDistance: 700, Orientation: 1}, `"distance_m":7 "facing":"yaw_45"`},
		{"rc", &mav.RcChannels{Chan1Raw: 1500, Rssi: 255}, `"available":false "channels_us":null "signal_percent":null`},
		{"wind", &mav.Wind{Direction: -90, Speed: 3}, `"from_deg":270`},
		{"wind", &mav.Wind{Direction: -180}, `"from_deg":null "speed_m_s":null`},
		{"wind", &mav.WindCov{WindY: 3}, `"from_deg":270 "speed_m_s":3`},
		{"imu", &mav.HighresImu{Xmag: 230000, Zgyro: math.Pi}, `"magnetic_field_gauss":null "rotation_deg_s":[0,0,180]`},
		{"time", &mav.SystemTime{TimeUnixUsec: 5e6}, `"utc":null`},
		{"radio", &mav.RadioStatus{Rssi: 255, Remrssi: 180}, `"signal":null "remote_signal":180`},
		{"traffic", &mav.AdsbVehicle{Lat: 5, Lon: 5, Altitude: 9, Flags: mav.ADSB_FLAGS_VALID_SQUAWK, Squawk: 33}, `"latitude_deg":null "absolute_altitude_m":null "squawk":"0033"`},
	} {
		var got []byte
		for _, source := range c.stream.stream().sources {
			if source.id == c.m.MsgID() {
				got = mustJSON(source.read(mavlink.NewFrame(mavlink.Address{}, c.m), &state.Snapshot{}))
			}
		}
		for want := range strings.FieldsSeq(c.want) {
			if !bytes.Contains(got, []byte(want+",")) && !bytes.Contains(got, []byte(want+"}")) {
				t.Errorf("%s lacks %s", got, want)
			}
		}
	}
}

func TestACursorGivesEachEntryOnce(t *testing.T) {
	page := func(first, last int, a journalArgs) ([]int, journalEnd) {
		var journal []int
		for n := first; n <= last; n++ {
			journal = append(journal, n)
		}
		return fromJournal(a, journal, func(n int) (int, uint8) { return n, uint8(n % 8) })
	}
	var seen []int
	for end := (journalEnd{More: true}); end.More; {
		var got []int
		got, end = page(1, 50, journalArgs{After: new(uint32(end.Cursor)), Severity: "alert", Limit: new(uint8(5))})
		seen = append(seen, got...)
	}
	if got := string(mustJSON(seen)); got != "[1,8,9,16,17,24,25,32,33,40,41,48,49]" {
		t.Errorf("got %s", got)
	}
	if got, end := page(1, 50, journalArgs{}); got[0] != 31 || end != (journalEnd{Cursor: 50}) {
		t.Errorf("the latest are %v, %+v", got, end)
	}
	if _, end := page(101, 356, journalArgs{After: new(uint32(99))}); !end.Missed {
		t.Error("entry 100 was lost in silence")
	}
	if got, _ := page(1, 3, journalArgs{After: new(uint32(900))}); len(got) != 3 {
		t.Errorf("a cursor from before a restart gave %v", got)
	}
}

func TestEveryResourceReadsAndLeavesTheAlerts(t *testing.T) {
	withCatalog(t, true, func(t *testing.T, c *Catalog) {
		call(t, c, "get_health", "")
		if _, err := c.gate.Stop(t.Context(), "", action.Hold{}); err != nil {
			t.Fatal(err)
		}
		for _, resource := range c.Resources() {
			r := c.ReadResource(t.Context(), "test", strings.Replace(resource.URI, "{stream}", "wind", 1))
			// The status shows the latest alerts, which still wait for the model.
			if r.IsError || bytes.Contains(r.JSON, []byte(`"alerts"`)) != strings.HasSuffix(resource.URI, "/"+statusPath) {
				t.Errorf("%s gave %s", resource.URI, r.JSON)
			}
		}
		if r, object := call(t, c, "get_telemetry", ""); object["alerts"] == nil {
			t.Errorf("the model was not told of the operator's stop: %s", r.JSON)
		}
		for _, uri := range []string{"", "drone/telemetry", resourceRoot + "/telemetry", resourceRoot + "other/telemetry", resourceRoot + "drone/arm", resourceRoot + "drone/streams/x"} {
			if r := c.ReadResource(t.Context(), "test", uri); !bytes.Contains(r.JSON, []byte(UnknownResource)) {
				t.Errorf("%q gave %s", uri, r.JSON)
			}
		}
		time.Sleep(time.Second)
		for range readsPerSecond {
			c.ReadResource(t.Context(), "test", resourceRoot+"drone/telemetry")
		}
		if r, object := call(t, c, "get_telemetry", ""); object["rule"] != "rate.reads" {
			t.Errorf("resources do not count as reads: %s", r.JSON)
		}
	})
}
