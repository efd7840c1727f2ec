package streams

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
	"mavgate/internal/sim/avionics"
	"mavgate/internal/transport"
)

type flight = flighttest.Flight

func spare(f *flight) float64 { return f.Call("list_streams", "").Number("spare_bytes_s") }

// streaming reports whether the imu stream comes unasked.
func streaming(f *flight) bool {
	return f.Call("watch_message", `{"message": "HIGHRES_IMU", "count": 4, "timeout_s": 2}`).Get("frames.3") != nil
}

func TestRatesShareABudgetAndLapse(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{Loss: 0.1, Seed: 1}}}, func(t *testing.T, f *flight) {
		f.AwaitReady()
		time.Sleep(10 * time.Second)
		for _, name := range []string{"position", "attitude", "health", "landed_state", "gps", "estimator", "home", "local_position", "batteries", "traffic"} {
			f.Refused("stream_rate.needed", "set_stream_rate", `{"stream": %q, "rate_hz": 0.1}`, name)
		}
		f.Refused("tool.unsupported", "set_stream_rate", `{"stream": "radio", "rate_hz": 1}`)
		f.As(mcpserver.Caller{Name: "scout", ReadScope: true}).Refused("caller.scope", "set_stream_rate", `{"stream": "imu", "rate_hz": 1}`)
		f.Call("set_stream_rate", `{"stream": "imu", "rate_hz": 10, "duration_s": 30}`)
		f.Call("set_stream_rate", `{"stream": "imu", "rate_hz": 16, "duration_s": 30}`)
		f.Says(f.Refused("stream_rate.budget", "set_stream_rate", `{"stream": "pressure", "rate_hz": 10}`), "enough for 8.5 Hz")
		if !streaming(f) {
			t.Error("the stream does not come")
		}
		time.Sleep(35 * time.Second)
		if streaming(f) || spare(f) != 1440 {
			t.Error("the rate outlasted its duration")
		}
		logs, _ := filepath.Glob(filepath.Join(f.StateDir, "audit", "*.jsonl"))
		if record, _ := os.ReadFile(logs[0]); !strings.Contains(string(record), `"rate_hz":16`) || !strings.Contains(string(record), "stream.restored") {
			t.Errorf("the audit log lacks the change or its end: %s", record)
		}
	})
}

func TestARateThatCrowdsASlowRadioIsUndone(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{Sim: sim.Config{Faults: transport.Faults{BytesPerSecond: 1200}}}, func(t *testing.T, f *flight) {
		f.AwaitReady()
		f.Call("set_stream_rate", `{"stream": "imu", "rate_hz": 19}`)
		time.Sleep(25 * time.Second)
		if spare(f) != 1440 || !slices.Contains(f.Alerts, "link.crowded") || streaming(f) {
			t.Errorf("the stream goes on; alerts: %v", f.Alerts)
		}
		f.Want(f.Call("get_health", ""), "ready", true)
	})
}

func TestARateEndsWithMavgate(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(t *testing.T, f *flight) {
		f.AwaitReady()
		f.Call("set_stream_rate", `{"stream": "imu", "rate_hz": 10}`)
		if f.Restart(); streaming(f) {
			t.Error("the stream goes on")
		}
	})
}

func TestManyReadersStayWithinTheirShareOfTheLink(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(t *testing.T, f *flight) {
		f.AwaitReady()
		var bytes, refused atomic.Int64
		f.Sim.Tap(func(frame mavlink.Frame) {
			if m, ok := frame.Message().(*mav.CommandLong); ok && m.Command == mav.MAV_CMD_REQUEST_MESSAGE {
				bytes.Add(int64(mav.Lookup(uint32(m.Param1)).Len) + 12)
				if m.Param1 == mav.MsgMissionItemReached {
					t.Error("the autopilot was asked to say that it has reached a waypoint")
				}
			}
		})
		var readers sync.WaitGroup
		for _, spec := range mav.Specs()[:120] {
			readers.Go(func() {
				for range 2 {
					if f.Send("watch_message", `{"message": %q, "timeout_s": 2}`, spec.Name).Get("rule") == "rate.requests" {
						refused.Add(1)
					}
				}
			})
		}
		readers.Wait()
		if bytes.Load() > 4000+4*1000 || bytes.Load() < 2000 || refused.Load() == 0 {
			t.Errorf("%d bytes were asked for in 4 s, and %d reads refused", bytes.Load(), refused.Load())
		}
	})
}

func TestLostEventsAreFetchedAndWordedFromAFile(t *testing.T) {
	flighttest.On(t, sim.PX4, flighttest.Setup{Sim: sim.Config{Without: []string{"metadata"}}}, func(t *testing.T, f *flight) {
		f.AwaitReady()
		f.Call("arm", `{"confirm": true}`)
		time.Sleep(time.Second)
		f.Cut()
		f.Sim.PilotDisarm()
		time.Sleep(time.Second)
		f.Mend()
		time.Sleep(4 * time.Second)
		r := f.Call("get_events", "")
		f.Says(r, "cannot be put into words", `"message":null`)

		files := filepath.Join(f.StateDir, "files")
		if err := os.MkdirAll(files, 0o700); err != nil {
			t.Fatal(err)
		}
		for path, data := range avionics.Files() {
			if err := os.WriteFile(filepath.Join(files, filepath.Base(path)), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		f.Refused("metadata.invalid", "get_events", `{"metadata_file": "component_general.json"}`)
		r = f.Call("get_events", `{"metadata_file": "all_events.json"}`)
		f.Want(r, "events.1.message", "Disarmed after 1 s")
		f.Want(r, "events.2", nil)
	})
}

func TestARawMessageIsApprovedAsItWillBeSent(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(_ *testing.T, f *flight) {
		f.AwaitReady()
		const arm = `{"message": "command_long", "fields": {"command": 400, "param1": 1, "param2": %s}}`
		f.Quietly(func() {
			r := f.Refused("approval.required", "send_mavlink_message", arm, `"NaN"`)
			f.Says(r, "RAW COMMAND_LONG", "target_system=1", "400 (MAV_CMD_COMPONENT_ARM_DISARM)", "param1=1 param2=NaN")
			if err := f.Gate.Approve(fmt.Sprint(r.Get("approval_id")), "operator"); err != nil {
				f.T.Fatal(err)
			}
			f.Refused("approval.required", "send_mavlink_message", arm, "21196")
			f.Says(f.Refused("approval.required", "send_mavlink_message", `{"message": "SERIAL_CONTROL", "fields": {"data": [108, 115, 27, 10]}}`), `ls\\x1b\\n`)
			f.Says(f.Refused("approval.required", "send_mavlink_message", `{"message": "PING", "fields": {"time_usec": 18446744073709551615}}`), "18446744073709551615")
			for fields, says := range map[string]string{`"target_system": 2`: "system 1", `"target_system": 0`: "system 1", `"comand": 1`: "did you mean command",
				`"command": 65536`: "uint16", `"param1": [1]`: "float"} {
				f.Says(f.Refused("arguments.invalid", "send_mavlink_message", `{"message": "COMMAND_LONG", "fields": {%s}}`, fields), says)
			}
			f.Refused("message.withheld", "send_mavlink_message", `{"message": "SETUP_SIGNING", "fields": {}}`)
			f.Refused("message.withheld", "watch_message", `{"message": "serial_control"}`)
			f.Refused("arguments.invalid", "send_status_text", `{"text": "ok\nEKF failure"}`)
		})
	})
}

func TestLeaveToSendCorrectionsIsOneCallersAndEnds(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(_ *testing.T, f *flight) {
		const station = `{"data_base64": "0wATPtfTAgKYDt7vNLS9YqwJQZhvMzYLmA=="}`
		f.AwaitReady()
		f.Permitted("allow_rtk_corrections", `{"duration_s": 5}`)
		f.Want(f.Call("send_rtk_corrections", station), "message_types.0", 1005.0)
		f.Quietly(func() {
			f.Refused("arguments.invalid", "send_rtk_corrections", `{"data_base64": "tWIGBA=="}`)
			f.As(mcpserver.Caller{Name: "other"}).Refused("rtk.not_allowed", "send_rtk_corrections", station)
			time.Sleep(5 * time.Second)
			f.Refused("rtk.not_allowed", "send_rtk_corrections", station)
		})
	})
}

func TestWhatAFirmwareLacksIsNotOffered(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flight) {
		f.AwaitReady()
		lacks := f.Firmware == sim.ArduPilot
		r := f.Call("get_capabilities", "")
		f.Says(r, `"arm_disarm"`, `"toolsets":["core",`, `"advanced"`)
		found := f.Call("find_tools", `{"query": "get_events"}`)
		if slices.Contains(r.Get("unsupported_tools").([]any), "get_events") != lacks || (found.Get("tools.0.unsupported") != nil) != lacks || f.Try("get_events", "").IsError != lacks {
			t.Errorf("got %s and %s", r.Text, found.Text)
		}
	})
}

func TestARecordingOffersOnlyReads(t *testing.T) {
	flighttest.Replay(t, sharedtest.Path(t, "recordings/px4-a-boot.tlog"), func(p *flighttest.Pilot) {
		p.Says(p.Call("get_capabilities", ""), `"capabilities":["telemetry"]`, "only tools of the read tier")
		p.Want(p.Call("find_tools", `{"query": "takeoff"}`), "tools.0.unsupported", "a recording can only be read")
	})
}
