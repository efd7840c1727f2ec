package proofs

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"sync"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/rtcm"
	"mavgate/internal/sim"
	"mavgate/internal/sim/avionics"
)

var _ = add(
	Proof{Name: "Advanced/RawMessages", Simulated: both, Real: both, Run: rawMessages, Shows: map[string][]string{"describe_message": nil,
		"send_mavlink_message": {"mavlink_direct.SendMessage"}, "watch_message": {"mavlink_direct.SubscribeMessage"}}},
	Proof{Name: "Telemetry/Traffic", Simulated: both, Real: both, Run: adsbTraffic,
		Shows: map[string][]string{"get_traffic": {"transponder.SubscribeTransponder"}, "set_stream_rate": {"transponder.SetRateTransponder"}}},
	Proof{Name: "Advanced/RTK", Simulated: both, Real: px4, Run: rtkCorrections,
		Shows: map[string][]string{"allow_rtk_corrections": nil, "send_rtk_corrections": {"rtk.SendRtcmData"}}},
	Proof{Name: "Advanced/StatusText", Simulated: both, Run: textToStations, Shows: map[string][]string{"send_status_text": {"server_utility.SendStatusText"}}},
)

var _ = elsewhere(map[string]string{
	"mavlink_direct.LoadCustomXml": "Local. The ardupilotmega and development dialects are built in, and a message outside them can be neither sent nor watched.",
})

func rawInterval(v Vehicle, id, micros int) {
	v.T.Helper()
	v.Want(v.Permitted("send_mavlink_message", `{"message": "COMMAND_LONG", "fields": {"command": 511, "param1": %d, "param2": %d}}`, id, micros), "ack", "ACCEPTED")
}

func rawMessages(v Vehicle) {
	v.Want(v.Call("describe_message", `{"message": "system_time"}`), "fields.1.units", "ms")
	rawInterval(v, mav.MsgSystemTime, 400_000)
	r := v.Call("watch_message", `{"message": "SYSTEM_TIME", "count": 5}`)
	rawInterval(v, mav.MsgSystemTime, 0)
	if took := r.Number("frames.4.fields.time_boot_ms") - r.Number("frames.1.fields.time_boot_ms"); took < 1050 || took > 1350 {
		v.T.Errorf("three intervals of 400 ms took %g", took)
	}
	v.Says(v.Call("watch_message", ""), `"ATTITUDE":`)
}

// adsbTraffic plays the receiver, which speaks MAVLink to the autopilot.
func adsbTraffic(v Vehicle) {
	if v.Flight == nil && v.Firmware == sim.ArduPilot {
		v.Permitted("set_parameter", `{"name": "ADSB_TYPE", "value": 1}`)
		defer v.Permitted("set_parameter", `{"name": "ADSB_TYPE", "value": 0}`)
	}
	v.Want(v.Call("get_traffic", ""), "count", 0.0)
	v.Want(v.Call("set_stream_rate", `{"stream": "traffic", "rate_hz": 8}`), "rate_hz", 8.0)
	here := v.Where()
	for i, callsign := range []string{"FAR", "NEAR"} {
		at := here.At.Offset(0, 1800-600*geo.Meters(i))
		v.Permitted("send_mavlink_message", `{"message": "ADSB_VEHICLE", "fields": {"ICAO_address": %d, "lat": %d, "lon": %d, "altitude": %.0f, "altitude_type": 1,
			"heading": 9000, "hor_velocity": 5000, "callsign": %q, "emitter_type": 7, "flags": 31}}`, 0xABC000+i, at.Lat.E7(), at.Lon.E7(), (here.AMSL+700)*1000, callsign)
		time.Sleep(1500 * time.Millisecond)
	}
	r := v.Call("get_traffic", "")
	v.Call("set_stream_rate", `{"stream": "traffic"}`)
	for path, want := range map[string]any{"count": 2.0, "aircraft.0.callsign": "NEAR", "aircraft.0.icao_address": "ABC001", "aircraft.0.kind": "rotocraft",
		"aircraft.0.ground_speed_m_s": 50.0, "aircraft.0.squawk": nil, "aircraft.1.callsign": "FAR"} {
		v.Want(r, path, want)
	}
	wantNumber(v, r, "aircraft.0.distance_m", 1200, 5)
	wantNumber(v, r, "aircraft.0.above_vehicle_m", 700, 5)
}

// The frames are of type 4095, which is free for tests and which no receiver acts on.
func testCorrection(size int) rtcm.Frame {
	return rtcm.Seal(append([]byte{0xff, 0xf0}, bytes.Repeat([]byte{byte(size)}, size-8)...))
}

func rtkCorrections(v Vehicle) {
	args := func(data []byte) string {
		return fmt.Sprintf(`{"data_base64": %q}`, base64.StdEncoding.EncodeToString(data))
	}
	short := testCorrection(25)
	v.Refused("rtk.not_allowed", "send_rtk_corrections", "%s", args(short))
	v.Permitted("allow_rtk_corrections", `{"duration_s": 8}`)
	if v.Flight == nil {
		// PX4 can stream what it hands to its GPS driver.
		rawInterval(v, mav.MsgGpsRtcmData, 100_000)
		v.Call("send_rtk_corrections", "%s", args(short))
		r := v.Call("watch_message", `{"message": "GPS_RTCM_DATA", "timeout_s": 1}`)
		rawInterval(v, mav.MsgGpsRtcmData, -1)
		v.Want(r, "frames.0.fields.len", 25.0)
		v.Want(r, "frames.0.fields.data.24", float64(short[24]))
		return
	}
	for _, data := range [][]byte{slices.Concat(short, testCorrection(180), testCorrection(181), testCorrection(360), testCorrection(720)), testCorrection(1029)} {
		v.Want(v.Call("send_rtk_corrections", "%s", args(data)), "message_types.0", 4095.0)
		sim.Inspect(v.Flight.Sim.Controls, func(r *avionics.Receivers) {
			if !bytes.Equal(r.Corrections, data) {
				v.T.Errorf("%d bytes of %d reached the receiver, or others", len(r.Corrections), len(data))
			}
			r.Corrections = nil
		})
	}
}

func textToStations(v Vehicle) {
	var mu sync.Mutex
	var lines []string
	v.Flight.Sim.Tap(func(f mavlink.Frame) {
		if m, ok := f.Message().(*mav.Statustext); ok && m.Severity == mav.MAV_SEVERITY_WARNING && f.Source.System == 1 {
			mu.Lock()
			defer mu.Unlock()
			lines = append(lines, mavlink.Text(m.Text[:]))
		}
	})
	v.Call("send_status_text", `{"text": "Survey finished; there is a person near the landing site, été", "severity": "warning"}`)
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"agent: Survey finished; there is a person near ", "agent: the landing site, été"}; !slices.Equal(lines, want) {
		v.T.Errorf("the link carried %q; want %q", lines, want)
	}
}
