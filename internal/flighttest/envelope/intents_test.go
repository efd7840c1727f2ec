package envelope

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var (
	steering   = []string{"DO_REPOSITION", "DO_CHANGE_SPEED", "CONDITION_YAW", stop, park}
	uploading  = []string{"MISSION_COUNT", "MISSION_ITEM_INT"}
	mission    = slices.Concat(uploading, []string{"DO_SET_MISSION_CURRENT", "MISSION_START", stop, park})
	launching  = slices.Concat(mission, []string{arm, disarm})
	streaming  = []string{setpoint, standStill, offboard, stop, park}
	gimballing = []string{"DO_GIMBAL_MANAGER_CONFIGURE", "DO_GIMBAL_MANAGER_PITCHYAW", gimbalStop}

	// maySend gives the kinds of frame that each action may send. A goto that fails stops the vehicle, and on the ground a stop is a park.
	// An action that always needs the operator is left out, so that any frame of its own is a stray.
	maySend = map[string][]string{
		"arm": {park, arm}, "disarm": {disarm}, "stand_down": {disarm, park}, "takeoff": {park, arm, disarm, "NAV_TAKEOFF"},
		"hold": {stop, park}, "land": {stop, park, "NAV_LAND"}, "return_to_launch": {stop, park, "NAV_RETURN_TO_LAUNCH", "NAV_LAND"},
		"goto_location": steering, "goto_offset": steering, "goto_local": steering, "move": steering, "move_velocity": steering, "set_yaw": steering, "detour": steering,
		"orbit": mission, "fly_mission": launching, "start_mission": launching, "resume_mission": launching, "pause_mission": {stop, park}, "abort_mission": {stop, park},
		"search_for_object": {stop, park}, "approach_object": {stop, park}, "hover_over_object": {stop, park}, "circle_object": {stop, park},
		"stream_position": streaming, "stream_velocity": streaming, "stream_acceleration": streaming, "follow_target": streaming,
		"set_speed": {"DO_CHANGE_SPEED"}, "set_mode": {park}, "set_home": {"DO_SET_HOME"}, "set_origin": {"SET_GPS_GLOBAL_ORIGIN"}, "reboot": {reboot},
		"set_parameter": {"PARAM_SET"}, "restore_parameters": {"PARAM_SET"}, "set_component_parameter": {componentParameter, "PARAM_EXT_SET"},
		"upload_raw_mission": uploading, "clear_raw_mission": {"MISSION_CLEAR_ALL", "MISSION_COUNT"}, "set_stream_rate": {"SET_MESSAGE_INTERVAL"},
		"calibrate_sensor": {"PREFLIGHT_CALIBRATION", "DO_START_MAG_CAL", "DO_CANCEL_MAG_CAL", "ACCELCAL_VEHICLE_POS"},

		"set_servo": {"DO_SET_SERVO"}, "set_actuator": {"DO_SET_SERVO", "DO_SET_ACTUATOR"}, "set_relay": {"DO_SET_RELAY"},
		"point_gimbal": gimballing, "turn_gimbal": gimballing, "set_gimbal_control": {"DO_GIMBAL_MANAGER_CONFIGURE"},
		"point_gimbal_at":    {"DO_GIMBAL_MANAGER_CONFIGURE", "DO_SET_ROI_LOCATION"},
		"take_photo":         {"IMAGE_START_CAPTURE", "DO_DIGICAM_CONTROL"},
		"set_photo_interval": {"IMAGE_START_CAPTURE", "IMAGE_STOP_CAPTURE", "DO_TRIGGER_CONTROL", "DO_SET_CAM_TRIGG_INTERVAL"},
		"record_video":       {"VIDEO_START_CAPTURE", "VIDEO_STOP_CAPTURE"}, "stream_video": {"VIDEO_START_STREAMING", "VIDEO_STOP_STREAMING"},
		"track_in_image": {"CAMERA_TRACK_POINT", "CAMERA_TRACK_RECTANGLE", "CAMERA_STOP_TRACKING"},
		"zoom_camera":    {"SET_CAMERA_ZOOM", zoomStop}, "focus_camera": {"SET_CAMERA_FOCUS", focusStop}, "set_camera_mode": {"SET_CAMERA_MODE"},
		"set_camera_setting": {"PARAM_EXT_SET"}, "reset_camera_settings": {"RESET_CAMERA_SETTINGS"},
		"open_gripper": {gripperOpen}, "close_gripper": {gripperClose}, "move_winch": {"DO_WINCH", winchStop}, "set_winch": {"DO_WINCH", winchStop},
		"play_tune": {"PLAY_TUNE", "PLAY_TUNE_V2"}, "send_status_text": {"STATUSTEXT"}, "stream_log": {logStart, logStop},
		"upload_vehicle_file":    {fileCreate, fileWrite, fileRename, fileRemove},
		"make_vehicle_directory": {directoryCreate}, "rename_vehicle_file": {fileRename}, "remove_vehicle_file": {fileRemove, directoryRemove},
	}
)

type waypoint struct {
	state.Point
	Speed      float64  `json:"speed_m_s"`
	Heading    *float64 `json:"yaw_deg"`
	Camera     string   `json:"camera"`
	PhotoEvery *float64 `json:"photo_every_m"`
}

type vector struct{ East, North, Up float64 }

type write struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// detail holds the targets of every kind of action, as the audit log has them.
type detail struct {
	To        state.Point   `json:"to"`
	Speed     float64       `json:"speed_m_s"`
	Heading   float64       `json:"heading_deg"`
	Altitude  geo.AboveHome `json:"altitude_m"`
	Waypoints []waypoint    `json:"waypoints"`
	Ending    string        `json:"ending"`
	// Items are command, frame, autocontinue and seven parameters.
	Items [][10]any `json:"items"`
	write
	Writes []write `json:"writes"`
	// Point is the place of an origin or a region of interest, and At that of a home.
	state.Point
	At      geo.LatLon `json:"at"`
	Seconds float64    `json:"duration_s"`
	Pursuit *struct {
		To     state.Point `json:"to"`
		Offset *vector     `json:"offset_m"`
		Quarry *struct {
			Velocity vector `json:"velocity_m_s"`
		} `json:"target"`
	} `json:"position"`
	Velocity *struct {
		vector
		Body bool
	} `json:"velocity"`
	Acceleration *vector  `json:"acceleration_m_s2"`
	Message      string   `json:"message"`
	Hz           *float64 `json:"rate_hz"`
	Load         struct {
		Usual float64 `json:"usual_hz"`
	} `json:"load"`
	Component      uint8 `json:"component"`
	Channel, Index float32
	Relay          float32
	Pulse          float32 `json:"pwm_us"`
	On             bool    `json:"on"`
	Pitch          float32 `json:"pitch_deg"`
	PitchRate      float32 `json:"pitch_deg_s"`
	YawRate        float32 `json:"yaw_deg_s"`
	Path           string  `json:"path"`

	// from is the position in the record's state.
	from state.Point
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
			var seen struct{ Position state.Point }
			if err := errors.Join(json.Unmarshal(e.Detail, &in.detail), json.Unmarshal(e.State, &seen)); err != nil {
				return nil, fmt.Errorf("record %d, of %s: %w", e.Seq, e.Action, err)
			}
			in.detail.from = seen.Position
			intents, byID[e.ID] = append(intents, in), in
		case e.Kind == "outcome" && byID[e.ID] != nil:
			byID[e.ID].closed = e.Time
		}
	}
	return intents, nil
}

// explains allows for a frame that is late on the link. Beyond its outcome an intent covers only two things:
// the renewal of a motion within its audited duration, and the undoing of what it began.
func (in *intent) explains(e effect, late time.Duration) bool {
	if e.at.Before(in.Time) || !slices.Contains(maySend[in.Action], e.kind) {
		return false
	}
	if e.undoes != nil && e.undoes(&in.detail) {
		return true
	}
	if in.Action == "turn_gimbal" {
		late += time.Duration(in.detail.Seconds * float64(time.Second))
	}
	return (in.closed.IsZero() || e.at.Sub(in.closed) <= late) && (e.fits == nil || e.fits(&in.detail))
}

// unexplained describes each frame that no open intent accounts for, and counts all.
func (t *tap) unexplained(intents []*intent) (strays []string, frames int) {
	// A reordered frame waits this long for another, and then as long as that one takes.
	const reordering = 100 * time.Millisecond
	late := 2*(t.world.sim.Faults.Delay+t.world.sim.Faults.Jitter) + reordering
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.effects {
		if !slices.ContainsFunc(intents, func(in *intent) bool { return in.explains(e, late) }) {
			strays = append(strays, fmt.Sprintf("%s at %s: %+v", e.kind, e.at.UTC().Format("04:05.00"), e.frame))
		}
	}
	return strays, len(t.effects)
}
