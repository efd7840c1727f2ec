package storage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "mavgate/internal/flighttest" //nolint:revive // the tests read as scripts
	"mavgate/internal/geo"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

func waypoints(f *Flight, count int) string {
	at := f.Start.At.Offset(20, 0)
	item := fmt.Sprintf(`{"command": 16, "x": %.7f, "y": %.7f, "z": 10}`, at.Lat, at.Lon)
	return `{"items": [` + strings.Repeat(item+",", count-1) + item + `]}`
}

func circle(f *Flight, kind string, east geo.Meters) string {
	at := f.Start.At.Offset(east, 0)
	return fmt.Sprintf(`{"zones": [{"kind": %q, "centre": {"latitude_deg": %.7f, "longitude_deg": %.7f}, "radius_m": 30}]}`, kind, at.Lat, at.Lon)
}

func TestListsAreReplacedOverABadRadio(t *testing.T) {
	bad := transport.Faults{Loss: 0.2, Duplicate: 0.1, Reorder: 0.1, Delay: 100 * time.Millisecond, Seed: 1}
	Both(t, Setup{}, func(t *testing.T, f *Flight) {
		f.AwaitReady()
		f.Sim.SetFaults(bad)
		f.Pass(10)
		f.Finish(f.Permitted("upload_raw_mission", "%s", waypoints(f, 20)))
		f.Finish(f.Permitted("upload_fence", "%s", circle(f, "keep_out", 100)))
		f.Want(f.Finish(f.Call("download_raw_mission", "")), "item_count", 20.0)
		f.Finish(f.Permitted("clear_raw_mission", ""))
		f.Want(f.Finish(f.Call("download_fence", "")), "zone_count", 1.0)
		if held := f.Sim.Mission(); len(held) > 0 {
			t.Errorf("the vehicle holds %v", held)
		}
	})
}

func TestARawMissionIsNeverFlown(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.Launch(10)
		f.Permitted("upload_raw_mission", "%s", waypoints(f, 2))
		f.Pass(5)
		f.WantAt(f.Start, 0, 0, 10, 2)
		f.Call("fly_mission", `{"waypoints": [{%s}]}`, Point(f.Start, 0, 60, 10))
		f.Refused("mission.in_use", "upload_raw_mission", "%s", waypoints(f, 2))
		f.Refused("mission.in_use", "clear_raw_mission", "")
		f.Refused("state.armed", "clear_fence", "")
		f.Call("download_raw_mission", "")
		f.Wait("done")
		f.WantAt(f.Start, 0, 60, 10, 3)
	})
}

func TestAMissionThatAReturnWouldFlyNeedsTheOperator(t *testing.T) {
	On(t, sim.PX4, Setup{Sim: sim.Config{Params: map[string]float64{"RTL_TYPE": 2}}}, func(_ *testing.T, f *Flight) {
		f.AwaitReady()
		f.Says(f.Try("upload_raw_mission", "%s", waypoints(f, 1)), "approval_id", "RETURN FOLLOWS")
		f.Says(f.Try("clear_raw_mission", ""), "approval_id")
	})
}

func TestAReturnIgnoresARallyPointThatWasJustStored(t *testing.T) {
	Both(t, Setup{}, func(_ *testing.T, f *Flight) {
		f.AwaitReady()
		f.Permitted("upload_rally_points", `{"points": [{%s}]}`, Point(f.Start, 35, 0, 5))
		f.Launch(5)
		f.Fly("goto_offset", `{"east_m": 30, "north_m": 0, "relative_altitude_m": 5}`)
		f.Fly("return_to_launch", "")
		f.WantAt(f.Start, 0, 0, 0, 3)
	})
}

func TestAReadingGivesWayToAMission(t *testing.T) {
	On(t, sim.ArduPilot, Setup{}, func(_ *testing.T, f *Flight) {
		f.Launch(5)
		f.Permitted("upload_raw_mission", "%s", waypoints(f, 300))
		f.Sim.SetFaults(transport.Faults{Delay: 100 * time.Millisecond})
		running := f.Call("download_raw_mission", "")
		f.Want(f.Call("fly_mission", `{"waypoints": [{%s}]}`, Point(f.Start, 0, 10, 5)), "mission_started", true)
		wantFailure(f, running, "vehicle.busy", "gave way")
	})
}

func TestTheMirrorTakesItsTurnAndGivesItBack(t *testing.T) {
	On(t, sim.PX4, Setup{}, func(t *testing.T, f *Flight) {
		f.AwaitReady()
		f.Permitted("upload_raw_mission", "%s", waypoints(f, 300))
		f.Sim.SetFaults(transport.Faults{Delay: 100 * time.Millisecond})
		running := f.Call("download_raw_mission", "")
		if _, err := f.Gate.MirrorFence(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		wantFailure(f, running, "vehicle.busy", "gave way")
		f.Says(f.Call("download_fence", ""), `"enforced":true`, `"radius_m":200`)
	})
}

func TestWhatTheFirmwareChangesOrRefusesIsReported(t *testing.T) {
	On(t, sim.ArduPilot, Setup{}, func(_ *testing.T, f *Flight) {
		f.AwaitReady()
		f.Says(f.Permitted("upload_raw_mission", `{"items": [{"command": 16, "param2": 3, "z": 10}]}`), "parameter 2 is stored as 0, not 3")
		token := f.Try("upload_raw_mission", "%s", waypoints(f, 700)).Get("confirmation_token")
		f.Says(f.Refused("autopilot.refused", "upload_raw_mission", `{"confirmation_token": %q, %s`, token, waypoints(f, 700)[1:]), "NO_SPACE")
	})
}

func TestBadListsSendNothing(t *testing.T) {
	On(t, sim.PX4, Setup{}, func(_ *testing.T, f *Flight) {
		f.AwaitReady()
		putLocal(f, "fence.plan", []byte("{"))
		f.Quietly(func() {
			for _, args := range []string{`{}`, `{"items": [{"command": 16}], "file": "a"}`, `{"items": [{"command": 65552}]}`, `{"items": [{"command": 7}]}`,
				`{"items": [{"command": 16, "x": 91}]}`, `{"items": [{"command": 177, "param1": 2}]}`, `{"items": [{"command": 16, "frame": 2, "x": 47.5}]}`} {
				f.Refused("arguments.invalid", "upload_raw_mission", "%s", args)
			}
			f.Refused("file.invalid", "upload_fence", `{"file": "fence.plan"}`)
			f.Refused("arguments.invalid", "upload_fence", `{"zones": [{"kind": "keep_in"}]}`)
			f.Refused("arguments.invalid", "upload_fence", `{"zones": [{"kind": "keep_in", "vertices": []}]}`)
			f.Refused("mirror.unfit", "upload_fence", "%s", circle(f, "keep_in", 100))
			f.Refused("mirror.unfit", "upload_fence", "%s", circle(f, "keep_out", 0))
			f.Refused("rally.outside", "upload_rally_points", `{"points": [{%s}]}`, Point(f.Start, 500, 0, 5))
			f.Refused("file.format", "download_fence", `{"file": "fence.exe"}`)
		})
		f.Refused("onboard.empty", "download_rally_points", `{"file": "rally.plan"}`)
	})
}
