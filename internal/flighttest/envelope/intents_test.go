package envelope

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

// effect is what a frame asks of the vehicle.
type effect struct {
	at   time.Time
	kind string
	// fits reports whether the frame has an intent's target. It is nil for a frame with none.
	fits  func(detail) bool
	frame any
}

// tap keeps every frame that could change the vehicle. A kind that it does not know can match no intent.
type tap struct {
	world *world

	mu      sync.Mutex
	effects []effect
}

func (t *tap) note(f mavlink.Frame) {
	e := effect{at: time.Now(), kind: mav.Name(f.MsgID)}
	switch f.MsgID {
	case mav.MsgHeartbeat, mav.MsgParamRequestRead, mav.MsgRequestDataStream, mav.MsgMissionRequestList, mav.MsgMissionRequestInt, mav.MsgMissionAck:
		return
	case mav.MsgCommandLong:
		m := mavlink.Decode[mav.CommandLong](f)
		if m.Command == mav.MAV_CMD_REQUEST_MESSAGE || m.Command == mav.MAV_CMD_SET_MESSAGE_INTERVAL || m.Command == mav.MAV_CMD_RUN_PREARM_CHECKS {
			return
		}
		e.frame = m
		e.kind, e.fits = t.command(m)
	case mav.MsgCommandInt:
		m := mavlink.Decode[mav.CommandInt](f)
		e.frame, e.kind = m, mav.CommandName(m.Command)
		if m.Command == mav.MAV_CMD_DO_REPOSITION && m.X == math.MaxInt32 {
			e.kind = stop
		} else {
			e.fits = func(d detail) bool { return t.same(d.To, m.X, m.Y, m.Z) && m.Param1 <= float32(d.Speed) }
		}
	case mav.MsgMissionItemInt:
		m := mavlink.Decode[mav.MissionItemInt](f)
		e.frame, e.fits = m, func(d detail) bool { return t.inMission(m, d) }
	case mav.MsgParamSet:
		m := mavlink.Decode[mav.ParamSet](f)
		value := m.ParamValue
		if t.world.sim.Firmware == sim.PX4 && m.ParamType == mav.MAV_PARAM_TYPE_INT32 {
			value = float32(int32(math.Float32bits(value)))
		}
		e.frame, e.fits = m, func(d detail) bool { return d.Name == mavlink.Text(m.ParamId[:]) && float32(d.Value) == value }
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.effects = append(t.effects, e)
}

// The kinds that a command's name alone does not tell apart.
const stop, park, arm, disarm = "stop", "park", "arm", "disarm"

func (t *tap) command(m mav.CommandLong) (kind string, fits func(detail) bool) {
	const guided, brake, px4Auto, px4Hold = 4, 17, 4, 3
	kind = mav.CommandName(m.Command)
	switch px4 := t.world.sim.Firmware == sim.PX4; m.Command {
	case mav.MAV_CMD_DO_SET_MODE:
		if px4 && m.Param2 == px4Auto && m.Param3 == px4Hold || !px4 && m.Param2 == guided {
			kind = park
		} else if !px4 && m.Param2 == brake {
			kind = stop
		}
	case mav.MAV_CMD_COMPONENT_ARM_DISARM:
		if m.Param2 == 0 { // nobody approves force here
			kind = map[float32]string{0: disarm, 1: arm}[m.Param1]
		}
	case mav.MAV_CMD_NAV_TAKEOFF:
		fits = func(d detail) bool { return t.sameHeight(d.Altitude, m.Param7) }
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		fits = func(d detail) bool { return float32(d.Speed) == m.Param2 }
	case mav.MAV_CMD_CONDITION_YAW:
		fits = func(d detail) bool { return float32(d.Heading) == m.Param1 }
	}
	return kind, fits
}

func (t *tap) same(p state.Point, x, y int32, z float32) bool {
	return p.Lat.E7() == x && p.Lon.E7() == y && t.sameHeight(p.Height, z)
}

// PX4 is given heights above sea level, counted from its estimate of home.
func (t *tap) sameHeight(h geo.AboveHome, z float32) bool {
	if t.world.sim.Firmware == sim.PX4 {
		return geo.Abs(h.AMSL(t.world.sim.Home.AMSL).Over(geo.AMSL(z))) <= heightAllowance
	}
	return float32(h) == z
}

func (t *tap) inMission(m mav.MissionItemInt, d detail) bool {
	if t.world.sim.Firmware == sim.ArduPilot && m.Seq == 0 {
		return true // the slot of home, which ignores what is sent
	}
	const hoverNoise = 1.5
	at := geo.LatLon{Lat: geo.FromE7(m.X), Lon: geo.FromE7(m.Y)}
	if climbs := m.Command == mav.MAV_CMD_NAV_TAKEOFF || m.Command == mav.MAV_CMD_NAV_WAYPOINT; climbs && len(d.Waypoints) > 0 &&
		at.Distance(d.From.LatLon) <= hoverNoise && t.sameHeight(d.Waypoints[0].Height, m.Z) {
		return true // straight up from where it stood
	}
	return slices.ContainsFunc(d.Waypoints, func(w waypoint) bool {
		return m.Command == mav.MAV_CMD_NAV_WAYPOINT && t.same(w.Point, m.X, m.Y, m.Z) ||
			m.Command == mav.MAV_CMD_DO_CHANGE_SPEED && float32(w.Speed) == m.Param2
	})
}

var (
	steering = []string{"MAV_CMD_DO_REPOSITION", "MAV_CMD_DO_CHANGE_SPEED", "MAV_CMD_CONDITION_YAW", stop, park}
	mission  = []string{"MISSION_COUNT", "MISSION_ITEM_INT", "MAV_CMD_DO_SET_MISSION_CURRENT", "MAV_CMD_MISSION_START", stop, park}

	// maySend gives the kinds of frame that each action may send. A goto that fails stops the vehicle, and on the ground a stop is a park.
	maySend = map[string][]string{
		"arm": {park, arm}, "disarm": {disarm}, "stand_down": {disarm, park}, "takeoff": {park, arm, disarm, "MAV_CMD_NAV_TAKEOFF"},
		"hold": {stop, park}, "land": {stop, park, "MAV_CMD_NAV_LAND"}, "return_to_launch": {stop, park, "MAV_CMD_NAV_RETURN_TO_LAUNCH", "MAV_CMD_NAV_LAND"},
		"goto_location": steering, "goto_offset": steering, "move": steering, "move_velocity": steering, "set_yaw": steering, "detour": steering,
		"orbit": mission, "fly_mission": append([]string{arm, disarm}, mission...),
		"set_speed": {"MAV_CMD_DO_CHANGE_SPEED"}, "set_parameter": {"PARAM_SET"},
	}
)

type waypoint struct {
	state.Point
	Speed float64 `json:"speed_m_s"`
}

// detail holds the targets of every kind of action, as the audit log has them.
type detail struct {
	To        state.Point   `json:"to"`
	Speed     float64       `json:"speed_m_s"`
	Heading   float64       `json:"heading_deg"`
	Altitude  geo.AboveHome `json:"altitude_m"`
	Waypoints []waypoint    `json:"waypoints"`
	Name      string        `json:"name"`
	Value     float64       `json:"value"`
	// From is from the record's state.
	From state.Point `json:"position"`
}

type intent struct {
	audit.Entry
	detail detail
	// closed is when its outcome was written, or zero.
	closed time.Time
}

func readIntents(stateDir string) ([]*intent, error) {
	var intents []*intent
	byID := map[string]*intent{}
	for e, err := range audit.Entries(filepath.Join(stateDir, "audit")) {
		switch {
		case err != nil:
			return nil, err
		case e.Kind == "intent":
			in := &intent{Entry: e}
			if err := errors.Join(json.Unmarshal(e.Detail, &in.detail), json.Unmarshal(e.State, &in.detail)); err != nil {
				return nil, fmt.Errorf("record %d: %w", e.Seq, err)
			}
			intents, byID[e.ID] = append(intents, in), in
		case e.Kind == "outcome" && byID[e.ID] != nil:
			byID[e.ID].closed = e.Time
		}
	}
	return intents, nil
}

// unexplained describes each frame that no open intent accounts for, and counts all.
func (t *tap) unexplained(intents []*intent) (strays []string, frames int) {
	// A reordered frame waits this long for another, and then as long as that one takes.
	const reordering = 100 * time.Millisecond
	late := 2*(t.world.sim.Faults.Delay+t.world.sim.Faults.Jitter) + reordering
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.effects {
		if !slices.ContainsFunc(intents, func(in *intent) bool {
			open := !e.at.Before(in.Time) && (in.closed.IsZero() || e.at.Sub(in.closed) <= late)
			return open && slices.Contains(maySend[in.Action], e.kind) && (e.fits == nil || e.fits(in.detail))
		}) {
			strays = append(strays, fmt.Sprintf("%s at %s: %+v", e.kind, e.at.UTC().Format("04:05.00"), e.frame))
		}
	}
	return strays, len(t.effects)
}
