package groundwork

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/paramfile"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/sim/service"
	"mavgate/internal/transport"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// putFile makes a.param.
func putFile(t *testing.T, f *flighttest.Flight, content string) {
	must(t, os.MkdirAll(filepath.Join(f.StateDir, "files"), 0o700))
	must(t, os.WriteFile(filepath.Join(f.StateDir, "files", "a.param"), []byte(content), 0o600))
}

func auditLog(t *testing.T, f *flighttest.Flight) string {
	names, err := filepath.Glob(filepath.Join(f.StateDir, "audit", "*.jsonl"))
	must(t, err)
	data, err := os.ReadFile(names[0])
	must(t, err)
	return string(data)
}

// wantSaved demands that a file holds every parameter exactly as the simulator stores it.
func wantSaved(t *testing.T, f *flighttest.Flight, name string, count int) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(f.StateDir, "files", name))
	must(t, err)
	file, err := paramfile.Parse(data)
	if must(t, err); len(file.Entries) != count {
		t.Fatalf("the file holds %d parameters; want %d", len(file.Entries), count)
	}
	for _, e := range file.Entries {
		if stored, has := f.Sim.Param(e.Name); !has || stored != e.Value && (e.Type != "float" || float32(stored) != float32(e.Value)) {
			t.Fatalf("%s is %v in the file and %v on the vehicle", e.Name, e.Value, stored)
		}
	}
}

func bytesPerSecond(t *testing.T, e transport.Endpoint) float64 {
	const span = 10 * time.Second
	link, err := transport.Open(e, transport.Options{})
	must(t, err)
	defer link.Close()
	time.Sleep(time.Second)
	before := link.Stats().BytesIn
	for end := time.After(span); ; {
		select {
		case <-link.Frames():
		case <-end:
			return float64(link.Stats().BytesIn-before) / span.Seconds()
		}
	}
}

// The measure is PARAM_VALUE's 37 bytes for each parameter, against the bytes that arrive in that time less the telemetry among them.
func TestAllParametersFillALossyRadio(t *testing.T) {
	const count, frame, capacity, loss = 1400, 37, 5760, 0.1
	for name, c := range map[string]sim.Config{"px4": {Firmware: sim.PX4}, "ardupilot": {}, "ardupilot without FTP": {Without: []string{"card"}}} {
		t.Run(name, func(t *testing.T) {
			c.Faults = transport.Faults{BytesPerSecond: capacity, Loss: loss, Delay: 20 * time.Millisecond, Seed: 1}
			var station transport.Endpoint // which only counts the telemetry
			forward := func(g *gate.Config) { g.Forward, station = transport.Pipe("station") }
			flighttest.On(t, c.Firmware, flighttest.Setup{Sim: c, Gate: forward}, func(t *testing.T, f *flighttest.Flight) {
				f.Sim.PadParams(count)
				f.AwaitReady()
				f.Pass(5)
				beside := bytesPerSecond(t, station) / (1 - loss)
				var began time.Time
				f.Sim.Tap(func(frame mavlink.Frame) {
					if frame.MsgID == mav.MsgParamRequestRead && mavlink.Decode[mav.ParamRequestRead](frame).ParamIndex == 0 && began.IsZero() {
						began = time.Now()
					}
				})
				called := time.Now()
				f.Finish(f.Call("save_parameters", `{"file": "all.params"}`))
				if began.IsZero() {
					began = called
				}
				took := time.Since(began)
				share := count * frame / took.Seconds() / (1 - loss)
				t.Logf("%.1f s (%.1f s in all): %.0f%% of the link, and %.0f%% of what %.0f bytes a second of telemetry leave", took.Seconds(),
					time.Since(called).Seconds(), 100*share/capacity, 100*share/(capacity-beside), beside)
				if wantSaved(t, f, "all.params", count); share < 0.8*(capacity-beside) {
					t.Error("that is less than 80%")
				}
			})
		})
	}
}

func TestAListSurvivesAWorseLinkAndAChange(t *testing.T) {
	faults := transport.Faults{Loss: 0.3, Duplicate: 0.1, Reorder: 0.2, Delay: 100 * time.Millisecond, Jitter: 50 * time.Millisecond, Seed: 2}
	flighttest.On(t, sim.PX4, flighttest.Setup{Sim: sim.Config{Faults: faults}}, func(t *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		f.Sim.Tap(func(frame mavlink.Frame) {
			if frame.MsgID == mav.MsgParamRequestRead && mavlink.Decode[mav.ParamRequestRead](frame).ParamIndex > 50 {
				f.Sim.PadParams(400)
			}
		})
		f.Finish(f.Call("save_parameters", `{"file": "all.params"}`))
		wantSaved(t, f, "all.params", 400)

		f.Cut()
		f.Want(f.Ended(f.Try("save_parameters", `{"file": "cut.params"}`)), "rule", "link.lost")
		if _, err := os.Stat(filepath.Join(f.StateDir, "files", "cut.params")); err == nil {
			t.Error("a broken reading left a file")
		}
	})
}

func TestALargeIntegerIsExactOrFlagged(t *testing.T) {
	const odd = 1<<24 + 1
	setup := flighttest.Setup{Sim: sim.Config{Params: map[string]float64{"LOG_BITMASK": odd}}}
	flighttest.On(t, sim.ArduPilot, setup, func(_ *testing.T, f *flighttest.Flight) {
		f.Want(f.Call("get_parameter", `{"name": "LOG_BITMASK"}`), "value", float64(odd))
		f.Want(f.Call("list_parameters", `{"search": "log_*"}`), "parameters.LOG_BITMASK", float64(odd))
	})
	setup.Sim.Without = []string{"card"}
	flighttest.On(t, sim.ArduPilot, setup, func(_ *testing.T, f *flighttest.Flight) {
		f.Says(f.Call("get_parameter", `{"name": "LOG_BITMASK"}`), "last digits may be wrong")
		f.Says(f.Finish(f.Call("save_parameters", `{"file": "a.param"}`)), `"left_out":["LOG_BITMASK"]`)
	})
}

func TestSearch(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		f.Sim.PadParams(600)
		f.Says(f.Call("list_parameters", `{"search": "final rtl"}`), `"matches":1,"parameters":{"RTL_ALT_FINAL":0}`)
		f.Says(f.Call("list_parameters", `{"search": "fs_*timeout"}`), `"matches":1,"parameters":{"FS_GCS_TIMEOUT":5}`)
		f.Says(f.Call("list_parameters", `{"search": "wpnav_spede("}`), `"matches":0`, "WPNAV_SPEED")
		f.Says(f.Call("list_parameters", `{"offset": 400}`), "offset=500")
		f.Want(f.Call("list_parameters", `{"offset": 500}`), "next", nil)
		f.SetParameter("WPNAV_SPEED", 600)
		f.Want(f.Call("list_parameters", `{"search": "wpnav_speed"}`), "parameters.WPNAV_SPEED", 600.0)
	})
}

func TestAFileIsCheckedInFullBeforeAnyWrite(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		for last, says := range map[string]string{"RTL_ALT,high": "line 2", "NO_SUCH,1": "lacks 1", "WP_YAW_BEHAVIOR,300": "line 2", "RTL_ALT,1.5": "whole number", "RTL_ALT,16777217": "16777216"} {
			putFile(t, f, "WPNAV_SPEED,500\n"+last)
			f.Says(f.Refused("parameter.file", "restore_parameters", `{"file": "a.param"}`), says)
		}
		f.Refused("file.outside", "restore_parameters", `{"file": "../a.param"}`)
		if speed, _ := f.Sim.Param("WPNAV_SPEED"); speed != 1000 {
			t.Errorf("WPNAV_SPEED was set to %g", speed)
		}
		putFile(t, f, "WPNAV_SPEED,500\nNO_SUCH,1\nRALLY_TOTAL,3\nRTL_ALT,1.5")
		f.Says(f.Permitted("restore_parameters", `{"file": "a.param", "skip_unwritable": true}`),
			`"changed":[{"name":"WPNAV_SPEED","value":500,"previous":1000}]`, `"skipped":["NO_SUCH","RTL_ALT"]`)

		f.RestartWith(func(l *safety.Limits) { l.ReadOnly = true })
		f.Refused("control.read_only", "restore_parameters", `{"file": "a.param", "skip_unwritable": true}`)
	})
}

func TestPermissionIsForOneContent(t *testing.T) {
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		putFile(t, f, "WPNAV_SPEED,500\nARMING_CHECK,1")
		token := f.Refused("confirmation.required", "restore_parameters", `{"file": "a.param"}`).Get("confirmation_token")
		putFile(t, f, "WPNAV_SPEED,600\nARMING_CHECK,1")
		f.Refused("confirmation.arguments_changed", "restore_parameters", `{"file": "a.param", "confirmation_token": %q}`, token)

		putFile(t, f, "WPNAV_SPEED,600\nARMING_CHECK,0")
		asked := f.Refused("approval.required", "restore_parameters", `{"file": "a.param"}`)
		f.Says(asked, "1 can weaken safety: ARMING_CHECK=0")
		must(t, f.Gate.Approve(asked.Get("approval_id").(string), "operator"))
		putFile(t, f, "WPNAV_SPEED,600\nARMING_CHECK,0\nFENCE_ACTION,0")
		f.Refused("approval.required", "restore_parameters", `{"file": "a.param"}`)
		if checks, _ := f.Sim.Param("ARMING_CHECK"); checks != 1 {
			t.Error("ARMING_CHECK was written")
		}
	})
}

func TestAnInterruptedRestoreSaysExactlyWhatChanged(t *testing.T) {
	const count, first = 100, 400
	for rule, interrupt := range map[string]func(*flighttest.Flight, any){
		"job.cancelled":  func(f *flighttest.Flight, id any) { f.Call("cancel_job", `{"job_id": %q}`, id) },
		"owner.operator": func(f *flighttest.Flight, _ any) { _, _ = f.Gate.Stop(f.T.Context(), "", action.Hold{}) },
		"link.lost":      func(f *flighttest.Flight, _ any) { f.Cut() },
	} {
		flighttest.On(t, sim.PX4, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
			f.Sim.PadParams(first + count)
			var file strings.Builder
			for i := first; i < first+count; i++ {
				fmt.Fprintf(&file, "PAD%d_%c%04d,-1\n", i/14, 'A'+i%14, i)
			}
			putFile(t, f, file.String())
			started := f.Permitted("restore_parameters", `{"file": "a.param"}`)
			f.Refused("vehicle.busy", "takeoff", `{"altitude_m": 5, "arm": true, "confirm": true}`)
			f.SetParameter("MPC_XY_CRUISE", 4) // the queue is free
			interrupt(f, started.Get("job_id"))
			ended := f.Ended(started)
			f.Want(ended, "rule", rule)

			changed, _ := ended.Get("partial.changed").([]any)
			untried, _ := ended.Get("partial.not_written").([]any)
			unknown, _ := ended.Get("partial.unknown").([]any)
			if len(changed) == 0 || len(untried) == 0 || len(changed)+len(untried)+len(unknown) != count || len(unknown) > 0 && rule != "link.lost" {
				t.Fatalf("got %s", ended.Text)
			}
			for _, c := range changed {
				if v, _ := f.Sim.Param(c.(map[string]any)["name"].(string)); v != -1 {
					t.Errorf("%v is %g", c, v)
				}
			}
			for _, name := range untried {
				if v, _ := f.Sim.Param(name.(string)); v == -1 {
					t.Errorf("%s was written", name)
				}
			}
			if log := auditLog(t, f); !strings.Contains(log, `"sha256"`) || !strings.Contains(log, fmt.Sprintf("%d changed", len(changed))) {
				t.Errorf("the audit log lacks the intent or the outcome: %s", log)
			}
		})
	}
}

func TestOtherComponents(t *testing.T) {
	const lamp = service.PeripheralID
	flighttest.On(t, sim.ArduPilot, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		// The autopilot would take this for its own.
		f.Refused("tool.unsupported", "set_component_parameter", `{"component": 77, "name": "ARMING_CHECK", "value": 0}`)
		f.Refused("arguments.invalid", "set_component_parameter", `{"component": 1, "name": "ARMING_CHECK", "value": 0}`)
		f.Refused("arguments.invalid", "set_component_parameter", `{"component": %d, "extended": true, "name": "LAMP_NAME", "value": 1}`, lamp)
		f.Refused("parameter.value", "set_component_parameter", `{"component": %d, "extended": true, "name": "LAMP_TILT", "value": 128}`, lamp)
		f.Want(f.Permitted("set_component_parameter", `{"component": %d, "extended": true, "name": "LAMP_TILT", "value": -128}`, lamp), "value", -128.0)
		f.Want(f.Permitted("set_component_parameter", `{"component": %d, "extended": true, "name": "LAMP_KEY", "text": "9007199254740993"}`, lamp), "value", "9007199254740993")

		token := f.Refused("confirmation.required", "set_component_parameter", `{"component": 100, "extended": true, "name": "CAM_ISO", "value": 400}`).Get("confirmation_token")
		f.Want(f.Call("set_component_parameter", `{"component": 100, "extended": true, "name": "CAM_ISO", "value": 400, "confirmation_token": %q}`, token), "previous", 100.0)

		serial := fmt.Sprintf(`{"component": %d, "extended": true, "name": "LAMP_SERIAL", "text": "B"}`, lamp)
		must(t, f.Gate.Approve(f.Try("set_component_parameter", "%s", serial).Get("approval_id").(string), "operator"))
		f.Want(f.Refused("parameter.not_stored", "set_component_parameter", "%s", serial), "partial.value", "A-0001")

		sim.Inspect(f.Sim.Controls, func(p *service.Peripheral) { p.Casts = true })
		f.Want(f.Permitted("set_component_parameter", `{"component": %d, "name": "LAMP_MODE", "value": 0}`, lamp), "previous", 2.0)
		f.Says(f.Refused("parameter.value", "set_component_parameter", `{"component": %d, "name": "LAMP_MODE", "value": 1}`, lamp), "how it encodes")
	})
}
