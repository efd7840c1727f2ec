package autopilot

import (
	"fmt"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

type airframe struct {
	name        string
	multicopter bool
}

var vtol = airframe{name: "VTOL plane"}

var airframes = map[uint8]airframe{
	mav.MAV_TYPE_QUADROTOR:                 {"quadcopter", true},
	mav.MAV_TYPE_HEXAROTOR:                 {"hexacopter", true},
	mav.MAV_TYPE_OCTOROTOR:                 {"octocopter", true},
	mav.MAV_TYPE_TRICOPTER:                 {"tricopter", true},
	mav.MAV_TYPE_DECAROTOR:                 {"decacopter", true},
	mav.MAV_TYPE_DODECAROTOR:               {"dodecacopter", true},
	mav.MAV_TYPE_GENERIC_MULTIROTOR:        {"multicopter", true},
	mav.MAV_TYPE_COAXIAL:                   {name: "coaxial helicopter"},
	mav.MAV_TYPE_HELICOPTER:                {name: "helicopter"},
	mav.MAV_TYPE_FIXED_WING:                {name: "plane"},
	mav.MAV_TYPE_GROUND_ROVER:              {name: "rover"},
	mav.MAV_TYPE_SURFACE_BOAT:              {name: "boat"},
	mav.MAV_TYPE_SUBMARINE:                 {name: "submarine"},
	mav.MAV_TYPE_AIRSHIP:                   {name: "airship"},
	mav.MAV_TYPE_FREE_BALLOON:              {name: "balloon"},
	mav.MAV_TYPE_ROCKET:                    {name: "rocket"},
	mav.MAV_TYPE_FLAPPING_WING:             {name: "ornithopter"},
	mav.MAV_TYPE_KITE:                      {name: "kite"},
	mav.MAV_TYPE_PARAFOIL:                  {name: "parafoil"},
	mav.MAV_TYPE_VTOL_TAILSITTER_DUOROTOR:  vtol,
	mav.MAV_TYPE_VTOL_TAILSITTER_QUADROTOR: vtol,
	mav.MAV_TYPE_VTOL_TILTROTOR:            vtol,
	mav.MAV_TYPE_VTOL_FIXEDROTOR:           vtol,
	mav.MAV_TYPE_VTOL_TAILSITTER:           vtol,
	mav.MAV_TYPE_VTOL_TILTWING:             vtol,
}

type modeName struct {
	word state.Word
	name string
}

type modeTable map[uint32]modeName

// mode shows an unknown mode by its number.
func (t modeTable) mode(custom uint32) state.Mode {
	m, ok := t[custom]
	if !ok {
		m = modeName{state.OtherMode, fmt.Sprintf("mode %d", custom)}
	}
	return state.Mode{Word: m.word, Name: m.name, Number: custom}
}

// ArduPilot's vehicles share one autopilot id and give their modes different numbers.
func arduPilotModes(mavType uint8) modeTable {
	switch {
	case mavType == mav.MAV_TYPE_HELICOPTER || mavType == mav.MAV_TYPE_COAXIAL:
		return copterModes
	case mavType == mav.MAV_TYPE_FIXED_WING || airframes[mavType] == vtol:
		return planeModes
	case mavType == mav.MAV_TYPE_GROUND_ROVER || mavType == mav.MAV_TYPE_SURFACE_BOAT:
		return roverModes
	case mavType == mav.MAV_TYPE_SUBMARINE:
		return subModes
	}
	return nil
}

var planeModes = modeTable{
	0: {state.Manual, "MANUAL"}, 1: {state.Orbit, "CIRCLE"}, 2: {state.Stabilized, "STABILIZE"}, 4: {state.Acro, "ACRO"},
	5: {state.Stabilized, "FBWA"}, 6: {state.AltCtl, "FBWB"}, 7: {state.PosCtl, "CRUISE"}, 10: {state.InMission, "AUTO"},
	11: {state.Return, "RTL"}, 12: {state.Hold, "LOITER"}, 13: {state.Takeoff, "TAKEOFF"}, 15: {state.Hold, "GUIDED"},
	17: {state.Stabilized, "QSTABILIZE"}, 18: {state.AltCtl, "QHOVER"}, 19: {state.PosCtl, "QLOITER"},
	20: {state.Land, "QLAND"}, 21: {state.Return, "QRTL"},
}

var roverModes = modeTable{
	0: {state.Manual, "MANUAL"}, 1: {state.Acro, "ACRO"}, 3: {state.Stabilized, "STEERING"}, 4: {state.Hold, "HOLD"},
	5: {state.Hold, "LOITER"}, 6: {state.Follow, "FOLLOW"}, 10: {state.InMission, "AUTO"}, 11: {state.Return, "RTL"},
	12: {state.Return, "SMART_RTL"}, 15: {state.Hold, "GUIDED"},
}

var subModes = modeTable{
	0: {state.Stabilized, "STABILIZE"}, 1: {state.Acro, "ACRO"}, 2: {state.AltCtl, "ALT_HOLD"}, 3: {state.InMission, "AUTO"},
	4: {state.Hold, "GUIDED"}, 7: {state.Orbit, "CIRCLE"}, 9: {state.OtherMode, "SURFACE"}, 16: {state.PosCtl, "POSHOLD"},
	19: {state.Manual, "MANUAL"},
}

// onlooker reads a vehicle that mavgate does not command.
type onlooker struct {
	modes    modeTable
	encoding exchange.Encoding
	streams  []uint32
}

func (o onlooker) Mode(custom uint32) state.Mode            { return o.modes.mode(custom) }
func (o onlooker) Encoding() exchange.Encoding              { return o.encoding }
func (o onlooker) Streams() []uint32                        { return o.streams }
func (onlooker) Successor(uint32) (uint32, bool)            { return 0, false }
func (onlooker) Watched() [][]string                        { return nil }
func (onlooker) Settings(map[string]float64) state.Settings { return state.Settings{} }
func (onlooker) Landed(mav.Heartbeat) (state.Landed, bool)  { return 0, false }
