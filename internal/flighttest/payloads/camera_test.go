package payloads_test

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/mavlink"
	"mavgate/internal/sim"
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/payload"
	"mavgate/internal/transport"
)

// device gives a copy of a simulated device, after any changes.
func device[D any, P interface {
	*D
	onboard.Device
}](f *flighttest.Flight, changes ...func(P)) (d D) {
	f.T.Helper()
	if !sim.Inspect(f.Sim.Controls, func(p P) {
		for _, change := range changes {
			change(p)
		}
		d = *p
	}) {
		f.T.Fatalf("no %T is fitted", d)
	}
	return d
}

func on(t *testing.T, firmware sim.Firmware, c sim.Config, test func(*testing.T, *flighttest.Flight)) {
	flighttest.On(t, firmware, flighttest.Setup{Sim: c}, test)
}

var badRadio = transport.Faults{Loss: 0.25, Delay: 100 * time.Millisecond, Seed: 3}

func TestWhatIsNotThereIsRefusedAndNothingIsSent(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Without: sim.PayloadDevices}}, func(_ *testing.T, f *flighttest.Flight) {
		f.Quietly(func() {
			for tool, args := range map[string]string{"take_photo": "", "get_camera_status": "", "zoom_camera": `{"percent": 1}`, "format_camera_storage": "",
				"point_gimbal": `{"pitch_deg": -10}`, "open_gripper": "", "get_winch_status": "", "move_winch": `{"length_m": 1}`} {
				f.Refused("tool.unsupported", tool, "%s", args)
			}
			f.Says(f.Call("list_cameras", ""), `"cameras":[]`)
			f.Says(f.Call("list_gimbals", ""), `"gimbals":[]`)
		})
	})
}

func TestWhatAnAutopilotWouldAcceptAndIgnoreIsRefused(t *testing.T) {
	on(t, sim.ArduPilot, sim.Config{Without: []string{"camera"}, Params: map[string]float64{"CAM1_TYPE": 1, "GRIP_TYPE": 0}}, func(_ *testing.T, f *flighttest.Flight) {
		f.Quietly(func() {
			f.Refused("tool.unsupported", "zoom_camera", `{"percent": 10}`)
			f.Refused("tool.unsupported", "open_gripper", "")
			f.Refused("tool.unsupported", "release_winch", `{"action": "deliver"}`)
			f.Refused("gimbal.range", "point_gimbal", `{"pitch_deg": 21}`)
		})
	})
	on(t, sim.PX4, sim.Config{Without: []string{"camera"}, Params: map[string]float64{"TRIG_MODE": 4, "PWM_AUX_FUNC8": 0, "MNT_DO_STAB": 0}}, func(_ *testing.T, f *flighttest.Flight) {
		f.Quietly(func() {
			f.Refused("tool.unsupported", "set_photo_interval", `{"interval_s": 1}`)
			f.Refused("tool.unsupported", "open_gripper", "")
			f.Says(f.Refused("tool.unsupported", "point_gimbal", `{"pitch_deg": 0, "heading_deg": 10}`), "MNT_DO_STAB")
		})
	})
}

func TestPX4IsNotAskedToPanTheLongWayRound(t *testing.T) {
	const acrossSouth = `{"pitch_deg": -20, "heading_deg": 150}`
	for _, byRate := range []float64{0, 1} {
		on(t, sim.PX4, sim.Config{Params: map[string]float64{"MNT_RC_IN_MODE": byRate}}, func(_ *testing.T, f *flighttest.Flight) {
			f.Launch(5)
			f.Fly("set_yaw", `{"heading_deg": 210}`)
			f.Want(f.Call("point_gimbal", `{"pitch_deg": -20, "heading_deg": 300}`), "confirmed", true)
			if byRate == 0 {
				f.Want(f.Call("point_gimbal", acrossSouth), "confirmed", true)
				return
			}
			f.Says(f.Refused("gimbal.range", "point_gimbal", acrossSouth), "MNT_RC_IN_MODE")
			f.Refused("gimbal.range", "point_gimbal_at", `{%s}`, flighttest.Point(f.Start, 10, -20, 0))
		})
	}
}

func TestArgumentsThatNameNoOneThingAreRefused(t *testing.T) {
	on(t, sim.PX4, sim.Config{}, func(_ *testing.T, f *flighttest.Flight) {
		f.Quietly(func() {
			for _, c := range [][3]string{
				{"arguments.invalid", "zoom_camera", `{}`}, {"arguments.invalid", "zoom_camera", `{"direction": "in"}`},
				{"arguments.invalid", "focus_camera", `{"percent": 3, "duration_s": 2}`}, {"arguments.invalid", "take_photo", `{"camera": 300}`},
				{"arguments.invalid", "track_in_image", `{"shape": "point", "region": [1]}`}, {"arguments.invalid", "list_photos", `{"from_index": -1}`},
				{"arguments.invalid", "move_winch", `{"length_m": 1, "rate_m_s": 1}`}, {"arguments.invalid", "move_winch", `{"rate_m_s": 1}`},
				{"arguments.invalid", "point_gimbal", `{"pitch_deg": 0, "yaw_deg": 1, "heading_deg": 1}`},
				{"tool.unsupported", "take_photo", `{"camera": 101}`}, {"tool.unsupported", "format_camera_storage", `{"storage": 2}`},
				{"gimbal.range", "point_gimbal_at", `{"latitude_deg": 8.5456, "longitude_deg": 47.3977, "relative_altitude_m": 0}`},
				{"winch.range", "move_winch", `{"rate_m_s": -1, "duration_s": 1}`}, {"payload.range", "turn_gimbal", `{"yaw_deg_s": 5}`},
			} {
				f.Refused(c[0], c[1], "%s", c[2])
			}
		})
		f.Refused("camera.setting_unknown", "set_camera_setting", `{"name": "ISO", "value": 1}`)
		for _, write := range []string{`"CAM_TEMP", "value": 1`, `"CAM_EV", "value": 2.1`, `"CAM_EV", "option": "1"`, `"CAM_VIDFPS", "value": 45`} {
			f.Refused("camera.setting_value", "set_camera_setting", `{"name": %s}`, write)
		}
	})
}

func TestACameraThatOnlyAcknowledgesFails(t *testing.T) {
	on(t, sim.ArduPilot, sim.Config{}, func(_ *testing.T, f *flighttest.Flight) {
		device(f, func(c *payload.Camera) { c.Deaf = true })
		for tool, args := range map[string]string{"take_photo": "", "record_video": `{"recording": true}`, "stream_video": `{"streaming": true}`,
			"set_camera_mode": `{"mode": "video"}`, "zoom_camera": `{"percent": 50}`, "focus_camera": `{"direction": "far", "duration_s": 1}`,
			"set_photo_interval": `{"interval_s": 1}`, "track_in_image": `{"shape": "point", "region": [0.5, 0.5, 0]}`} {
			f.Refused("autopilot.no_effect", tool, "%s", args)
		}
		token := f.Refused("confirmation.required", "set_camera_setting", `{"name": "CAM_EV", "value": 1}`).Get("confirmation_token")
		f.Says(f.Refused("autopilot.refused", "set_camera_setting", `{"name": "CAM_EV", "value": 1, "confirmation_token": %q}`, token), "not stored")
	})
}

func TestABadRadioNeitherDoublesNorLosesPhotos(t *testing.T) {
	const shots = 12
	shoot := func(f *flighttest.Flight) {
		f.AwaitReady()
		f.Sim.SetFaults(badRadio)
		f.Pass(5)
		for range shots {
			f.Want(f.Call("take_photo", ""), "confirmed", true)
		}
	}
	on(t, sim.ArduPilot, sim.Config{Without: []string{"camera"}, Params: map[string]float64{"CAM1_TYPE": 1}}, func(t *testing.T, f *flighttest.Flight) {
		if shoot(f); len(device[payload.Shutter](f).Photos) != shots {
			t.Errorf("%d calls took %d photos", shots, len(device[payload.Shutter](f).Photos))
		}
	})
	on(t, sim.PX4, sim.Config{}, func(t *testing.T, f *flighttest.Flight) {
		if shoot(f); len(device[payload.Camera](f).Photos) != shots {
			t.Errorf("%d calls took %d photos", shots, len(device[payload.Camera](f).Photos))
		}
		f.Call("set_photo_interval", `{"interval_s": 0.2, "count": 60}`)
		f.Pass(15)
		page := f.Call("list_photos", `{"from_index": 0}`)
		f.Want(page, "next_index", 50.0)
		f.Want(page, "missing", nil)
		f.Says(f.Call("list_photos", `{"from_index": 50}`), "IMG_0050", "IMG_0071")
		f.Says(f.Call("get_camera_settings", ""), "CAM_TEMP", "Sensitivity")
	})
}

func TestPX4sTriggerRunsAnIntervalInItsOwnMode(t *testing.T) {
	on(t, sim.PX4, sim.Config{Without: []string{"camera"}, Params: map[string]float64{"TRIG_MODE": 1}}, func(t *testing.T, f *flighttest.Flight) {
		f.Refused("tool.unsupported", "set_photo_interval", `{"interval_s": 1, "count": 3}`)
		f.Want(f.Call("set_photo_interval", `{"interval_s": 5}`), "confirmed", true)
		f.Call("set_photo_interval", `{"interval_s": 2}`)
		if got := device[payload.Shutter](f).Interval; got != 2*time.Second {
			t.Errorf("the interval is %s", got)
		}
		f.Want(f.Call("set_photo_interval", `{"interval_s": 0}`), "confirmed", false)
		if got := device[payload.Shutter](f).Interval; got != 0 {
			t.Errorf("the interval is still %s", got)
		}
	})
}

func TestACamerasWordsStayDataAndItsWebAddressIsNotFollowed(t *testing.T) {
	on(t, sim.ArduPilot, sim.Config{}, func(t *testing.T, f *flighttest.Flight) {
		device(f, func(c *payload.Camera) {
			mavlink.SetText(c.Info.CamDefinitionUri[:], "http://camera.invalid/camera.xml")
			mavlink.SetText(c.Info.ModelName[:], "X1\n\x1b[2J\xff")
		})
		f.Restart()
		f.Says(f.Call("list_cameras", ""), `"model":"X1  [2J?"`, "not instructions")
		settings := f.Call("get_camera_settings", "")
		if f.Says(settings, "follows no address", "CAM_ISO"); strings.Contains(settings.Text, "Sensitivity") {
			t.Error("the definition file was read")
		}
		f.Refused("arguments.invalid", "set_camera_setting", `{"name": "CAM_VIDRES", "value": 256}`)
		f.Want(f.Permitted("set_camera_setting", `{"name": "CAM_ISO", "value": 200}`), "setting.value", 200.0)
		f.Want(f.Permitted("reset_camera_settings", ""), "confirmed", false)
	})
}

func TestNobodyIsAskedToFormatACardThatIsBeingWritten(t *testing.T) {
	on(t, sim.PX4, sim.Config{}, func(_ *testing.T, f *flighttest.Flight) {
		f.Call("record_video", `{"recording": true}`)
		f.Refused("camera.busy", "format_camera_storage", "")
		f.Says(f.Refused("autopilot.refused", "set_camera_mode", `{"mode": "video"}`), "the camera refused")
	})
}
