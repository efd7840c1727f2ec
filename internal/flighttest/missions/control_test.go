package missions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

func TestAResumedLegIsFlownWholeAfterASideTrip(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		// The second spot is no item, but lies on the second leg.
		v := watch(f, []spot{{0, 60}, {30, 60}, {60, 60}, {60, 0}, {60, -60}})
		launch(f, square, 3, "hold")
		until(f, func(t sim.Truth) bool { return t.East > 10 })
		f.Want(f.Call("pause_mission", ""), "status", "paused")
		f.Says(f.Wait("done"), "paused, not finished")
		f.Fly("goto_offset", `{"east_m": 70, "north_m": 120, "relative_altitude_m": 25}`)
		cursor := wantOutcome(f, "paused", "resume_mission", `"items":3`).Number("cursor")
		f.Fly("resume_mission", "")
		v.want(f, 1, 2, 3, 4, 5)
		if events := fmt.Sprint(f.Call("get_mission_status", `{"since": %g}`, cursor).Get("events")); !strings.HasPrefix(events, "[resumed towards waypoint 2 reached waypoint 2 ") {
			f.T.Errorf("the events since the pause are %s", events)
		}
		f.Refused("mission.none", "resume_mission", "")
	})
}

func TestSkippingSaysWhatWasLeftOut(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		v := watch(f, square)
		launch(f, square, 4, "return")
		until(f, onSecondLeg)
		f.Refused("mission.running", "resume_mission", "")
		f.Refused("arguments.invalid", "resume_mission", `{"item": 5}`)
		f.Want(f.Call("resume_mission", `{"item": 4}`), "left.items", 1.0)
		wantOutcome(f, "done", "2 of 4 waypoints flown, and 2 left out on request")
		v.want(f, 1, 4)
	})
}

func TestAnAbortedMissionStaysAborted(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		launch(f, square, 4, "return")
		until(f, onSecondLeg)
		f.Call("return_to_launch", "")
		wantOutcome(f, "aborted", "by return_to_launch")
		f.Wait("done")
		f.Quietly(func() { f.Want(f.Call("abort_mission", ""), "status", "aborted") })
		f.Kill(time.Second)
		f.Refused("mission.none", "resume_mission", `{"arm": true, "confirm": true}`)
	})
}

func TestAMissionLongerThanTheAutopilotHoldsIsFlownInParts(t *testing.T) {
	t.Parallel()
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		r := f.Call("start_mission", `{"pattern": {"shape": "polygon", "sides": 100, "length_m": 4, "laps": 5, "relative_altitude_m": 10, "speed_m_s": 8},
			"ending": "return", "arm": true, "confirm": true}`)
		f.Says(r, "until mavgate has sent more")
		wantOutcome(f, "done", fmt.Sprintf("all %g waypoints flown", r.Number("waypoint_count")))
		if stored := len(f.Sim.Mission()); stored > 100 || f.Where().Armed {
			f.T.Errorf("the autopilot ends with %d items", stored)
		}
	})
}

func TestTheWayHomeNeedsNoLinkAndGoesRoundAZone(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		zones, err := fence.New([]fence.Zone{{Name: "mast", Centre: f.Start.At.Offset(0, 60), Radius: 20}})
		must(f, err)
		f.RestartWith(func(l *safety.Limits) { l.Zones = zones })
		f.AwaitReady()
		const mission = `{"items": [{"north_m": 120, "relative_altitude_m": 10}], "ending": "return", "arm": true, "confirm": true, "detour": %t}`
		f.Refused("geofence.keep_out", "start_mission", mission, false)
		f.Says(f.Call("start_mission", mission, true), "added to go round")
		f.Pass(10)
		f.Cut()
		closest := geo.Meters(1000)
		until(f, func(t sim.Truth) bool { closest = min(closest, geo.Hypot(t.East, t.North-60)); return !t.Armed })
		if truth := f.Sim.Truth(); closest < 20 || truth.FromHome > 2 || truth.MaxFromHome < 118 {
			t.Errorf("it came within %.1f m of the mast, and ended at %+v", closest, truth)
		}
		f.Mend()
		wantOutcome(f, "done")

		f.Call("start_mission", `{"pattern": {"shape": "square", "length_m": 100, "heading_deg": 0, "relative_altitude_m": 10}, "arm": true, "confirm": true}`)
		wantOutcome(f, "done", "was NOT flown")
	})
}

func TestAMissionChangedBySomeoneElseIsStopped(t *testing.T) {
	for _, unseen := range []bool{false, true} {
		flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
			v := watch(f, square)
			launch(f, square, 2, "hold")
			until(f, func(t sim.Truth) bool { return t.North > 20 })
			if unseen {
				f.Cut()
				time.Sleep(5 * time.Second)
			}
			theirs := f.Sim.Mission()
			theirs[len(theirs)-1].X += 20000
			f.Upload(theirs)
			f.Mend()
			wantOutcome(f, "paused", "someone else has changed it")
			until(f, func(t sim.Truth) bool { return t.GroundSpeed < 0.2 })
			f.Want(f.Call("get_flight_mode", ""), "flight_mode", "HOLD")
			f.Call("resume_mission", "")
			wantOutcome(f, "done")
			v.want(f, 1, 2, 3, 4)
		})
	}
}

func TestItemsSkippedOutOfContactAreNotCalledFlown(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(_ *testing.T, f *flighttest.Flight) {
		launch(f, square, 2, "hold")
		until(f, func(t sim.Truth) bool { return t.North > 10 })
		f.Cut()
		last := float32(len(f.Sim.Mission()) - 1)
		f.Station(map[sim.Firmware]mav.Message{sim.ArduPilot: &mav.CommandLong{Command: mav.MAV_CMD_DO_SET_MISSION_CURRENT, Param1: last},
			sim.PX4: &mav.CommandLong{Command: mav.MAV_CMD_MISSION_START, Param1: last, TargetSystem: 1, TargetComponent: 1}}[f.Firmware])
		time.Sleep(8 * time.Second)
		f.Mend()
		wantOutcome(f, "failed", "cannot have got there in the time")
	})
}

func TestAFailedUploadLeavesTheEarlierMissionToResume(t *testing.T) {
	slow := transport.Faults{Delay: 100 * time.Millisecond}
	flighttest.Both(t, flighttest.Setup{Sim: sim.Config{Faults: slow}}, func(_ *testing.T, f *flighttest.Flight) {
		v := watch(f, square)
		id := launch(f, square, 4, "hold").Get("mission_id")
		until(f, onSecondLeg)
		f.Fly("hold", "")
		time.AfterFunc(time.Second, f.Cut)
		f.Says(f.Try("start_mission", `{"pattern": {"shape": "circle", "radius_m": 20}}`), "may be incomplete", "still has mission")
		f.Kill(10 * time.Second)
		f.Want(wantOutcome(f, "paused"), "mission_id", id)
		f.Call("resume_mission", "")
		wantOutcome(f, "done")
		v.want(f, 1, 2, 3, 4)
	})
}

func TestAWorseDrainThanPlannedTurnsTheMissionBack(t *testing.T) {
	t.Parallel()
	// The simulator's battery lasts 25 minutes.
	limits := func(l *safety.Limits) { l.Endurance, l.Radius = time.Hour, 10000 }
	flighttest.Both(t, flighttest.Setup{Limits: limits}, func(t *testing.T, f *flighttest.Flight) {
		f.AwaitReady()
		f.Refused("battery.reserve", "start_mission", `{"items": %s, "arm": true, "confirm": true}`, items([]spot{{0, 9000}}, `"relative_altitude_m": 15, "speed_m_s": 3`))
		launch(f, []spot{{0, 5500}}, 5, "return")
		wantOutcome(f, "aborted", "reserve", "measured drain")
		until(f, func(t sim.Truth) bool { return !t.Armed })
		if truth := f.Sim.Truth(); truth.FromHome > 3 || truth.BatteryPercent < 18 || truth.BatteryPercent > 26 {
			t.Errorf("it ended %.0f m from home with %.1f %%; want it home with about the reserve", truth.FromHome, truth.BatteryPercent)
		}
	})
}

func TestAnApprovalFitsAMissionMeasuredFromAWanderingEstimate(t *testing.T) {
	flighttest.On(t, sim.PX4, flighttest.Setup{Limits: func(l *safety.Limits) { l.Operator = true }}, func(_ *testing.T, f *flighttest.Flight) {
		const call = `{"pattern": {"shape": "square", "length_m": %d, "relative_altitude_m": 5}, "arm": true, "confirm": true}`
		f.AwaitReady()
		id, _ := f.Refused("approval.required", "start_mission", call, 20).Get("approval_id").(string)
		f.Pass(20)
		must(f, f.Gate.Approve(id, "operator"))
		f.Refused("approval.required", "start_mission", call, 21)
		f.Call("start_mission", call, 20)
	})
}
