package safety

import (
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

func rallyAt(east, north geo.Meters, h geo.AboveHome) action.StoreRally {
	return action.StoreRally{Points: []state.Point{point(0, 0, 10), point(east, north, h)}}
}

func runsArduPilot(in *Input) { in.State.Identity.Firmware = "ardupilot" }

var _ = cases(
	verdict{"a raw mission while hovering", allowed, input(action.StoreMission{})},
	verdict{"a raw mission in mission mode", "mission.in_use", input(action.StoreMission{}, parked, mode(state.InMission))},
	verdict{"a raw mission between two stages of ours", "mission.in_use", input(action.StoreMission{}, func(in *Input) { in.State.Mission.Status = state.Running })},
	verdict{"a fence while armed", "state.armed", input(action.StoreFence{}, idling)},
	verdict{"rally points while armed", "state.armed", input(action.StoreRally{}, idling)},
	verdict{"clearing rally points with no position", allowed, input(action.StoreRally{}, parked, noAnchor)},
	verdict{"a rally point with no position", "rally.outside", input(rallyAt(0, 0, 10), parked, noAnchor)},
	verdict{"a rally point beyond the radius", "rally.outside", input(rallyAt(199.9, 0, 10), parked)},
	verdict{"a rally point in a keep-out zone", "rally.outside", input(rallyAt(0, 40, 10), parked, tower)},
	verdict{"a rally point off the globe", "rally.outside", input(action.StoreRally{Points: []state.Point{{LatLon: geo.LatLon{Lat: 91}}}}, parked)},
	verdict{"PX4's highest rally point", allowed, input(rallyAt(50, 0, 35), parked)},
	verdict{"one that PX4 reaches above the ceiling", "rally.outside", input(rallyAt(50, 0, above[geo.AboveHome](35)), parked)},
	verdict{"PX4's lowest rally point", allowed, input(rallyAt(50, 0, 0), parked)},
	verdict{"ArduCopter's highest rally point", allowed, input(rallyAt(50, 0, 50), parked, runsArduPilot)},
	verdict{"one that ArduCopter approaches along the ground", "rally.outside", input(rallyAt(50, 0, 0), parked, runsArduPilot)},
)

func TestAStoredMissionNeedsTheOperatorUnlessItCouldBeFlownHarmlessly(t *testing.T) {
	raw := func(command uint16, frame uint8, east, north geo.Meters, z float64) action.RawItem {
		at := home.Offset(east, north)
		return action.RawItem{Command: command, Frame: frame, Params: [7]float64{4: float64(at.Lat), 5: float64(at.Lon), 6: z}}
	}
	to := func(east, north geo.Meters, z float64) action.RawItem {
		return raw(mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, east, north, z)
	}
	do := func(command uint16, first, second float64) action.RawItem {
		return action.RawItem{Command: command, Frame: mav.MAV_FRAME_MISSION, Params: [7]float64{first, second}}
	}
	items := func(list ...action.RawItem) action.StoreMission { return action.StoreMission{Items: list} }
	inPlace := items(action.RawItem{Command: mav.MAV_CMD_NAV_TAKEOFF, Frame: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, Params: [7]float64{6: 10}})
	roundTheTower := []action.RawItem{to(40, 0, 10), to(40, 80, 10), to(0, 80, 10)}
	for want, inputs := range map[action.Tier][]Input{
		action.Configure: {
			input(items(), noAnchor), input(inPlace, runsArduPilot), input(items(roundTheTower...), tower),
			input(items(to(100, 0, 50), to(0, 0, 1), do(mav.MAV_CMD_DO_CHANGE_SPEED, 1, 15), do(mav.MAV_CMD_DO_JUMP, 1, 2), do(mav.MAV_CMD_IMAGE_START_CAPTURE, 0, 1),
				raw(mav.MAV_CMD_NAV_LAND, mav.MAV_FRAME_GLOBAL, 5, 5, float64(homeAMSL)), do(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, 0, 0))),
		},
		action.Critical: {
			input(action.StoreMission{ReturnFliesIt: true}), input(inPlace), input(items(to(0, 0, 10)), noAnchor), input(items(to(0, 0, 10)), noHome),
			input(items(to(201, 0, 10))), input(items(to(0, 0, above(50.0)))), input(items(to(0, 0, below(1.0)))), input(items(to(0, 0, nan))),
			input(items(raw(mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_FRAME_GLOBAL, 0, 0, float64(homeAMSL)+51))),
			input(items(raw(mav.MAV_CMD_NAV_WAYPOINT, mav.MAV_FRAME_GLOBAL_TERRAIN_ALT, 0, 0, 10))),
			input(items(to(0, 80, 10)), tower), input(items(append(roundTheTower[:3:3], do(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, 0, 0))...), tower),
			input(items(do(mav.MAV_CMD_DO_JUMP, 1, 1)), tower),
			input(items(do(mav.MAV_CMD_DO_CHANGE_SPEED, 1, above(15.0)))), input(items(do(mav.MAV_CMD_DO_CHANGE_SPEED, 3, 5))),
			input(items(do(mav.MAV_CMD_DO_LAND_START, 0, 0), to(0, 0, 10))), input(items(do(mav.MAV_CMD_DO_RETURN_PATH_START, 0, 0))),
			input(items(do(mav.MAV_CMD_DO_PARACHUTE, 2, 0))), input(items(do(mav.MAV_CMD_DO_FENCE_ENABLE, 0, 0))), input(items(do(mav.MAV_CMD_DO_SET_HOME, 1, 0))),
			input(action.StoreFence{}), input(action.StoreRally{}), input(action.EraseLogs{}), input(action.ShellCommand{}),
		},
	} {
		for i, in := range inputs {
			if got := in.Tier(); got != want {
				t.Errorf("case %d of the %s tier, %+v, is %s", i, want, in.Action, got)
			}
		}
	}
}
