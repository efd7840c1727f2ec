package tools

import (
	"slices"
	"strings"
	"testing"
)

// plainRequests are model-written and model-labelled. A request may have several right answers.
const plainRequests = `
how windy is it: read_streams
how far is the ground according to the lidar: read_streams
is the remote control connected: read_streams
battery cell voltages: read_streams
send the imu data more often: set_stream_rate
why won't it arm: get_arming_checks
what warnings has the autopilot given: get_status_text
which firmware version is this: get_vehicle_info
are there any planes nearby: get_traffic
what does the parameter MPC_XY_CRUISE mean: get_component_metadata
send a custom mavlink command: send_mavlink_message
inject rtcm corrections: send_rtk_corrections
show a message on the ground station: send_status_text
restart the flight controller: reboot
power off the autopilot: shutdown
emergency stop the motors: kill
circle around a point: orbit
give control to the pilot: hand_to_pilot
change the home position: set_home
switch on the relay: set_relay
move a servo: set_servo set_actuator
download the latest flight log: download_log
delete all logs: erase_logs
which logs are on the vehicle: list_logs
list the files on the sd card: list_vehicle_files
copy a script onto the sd card: upload_vehicle_file
run a console command: run_shell_command
calibrate the compass: calibrate_sensor
simulate a gps failure: inject_failure
pause the mission: pause_mission
cancel the mission: abort_mission
open a qgroundcontrol plan: read_mission_file
where is the nearest hospital: find_place
terrain height at this point: get_elevation
follow me: follow_target
joystick input: manual_control
upload a geofence: upload_fence
remove the geofence: clear_fence
add rally points: upload_rally_points
change the rtl height: set_return_altitude
back up all parameters: save_parameters
load parameters from a file: restore_parameters
search for battery parameters: list_parameters
diff the parameters against a file: compare_parameters
send motion capture poses: feed_position
set the ekf origin: set_origin
fly indoors without gps: goto_local
how is the download getting on: get_job
come back home: return_to_launch
take off: takeoff
turn to face east: set_yaw
fly slower: set_speed
survey a field: start_mission
take a picture: take_photo
start recording: record_video
zoom in: zoom_camera
point the camera straight down: point_gimbal
keep the camera aimed at this location: point_gimbal_at
a photo every two seconds: set_photo_interval
change the iso: set_camera_setting
wipe the camera's memory card: format_camera_storage
rtsp address of the live feed: stream_video get_camera_status
drop the package: open_gripper
lower the winch: move_winch
make it beep: play_tune
how much space is left on the camera: get_camera_status
track that car: track_in_image
check the vibration levels: read_streams
what is the esc temperature: watch_message
read the waypoints stored on the autopilot: download_raw_mission
level the horizon: calibrate_sensor
export the mission to a file: save_mission
deploy the parachute: terminate
`

func TestFindToolsRanksTheRightToolFirst(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(plainRequests)) {
		request, right, _ := strings.Cut(line, ":")
		var names []string
		for _, tool := range search(request) {
			names = append(names, tool.Name)
		}
		if len(names) == 0 || !slices.Contains(strings.Fields(right), names[0]) {
			t.Errorf("%q finds %v; want %s", request, names[:min(len(names), matchesInFull)], strings.TrimSpace(right))
		}
	}
}

func TestFindToolsFindsEachToolByItsNameInWords(t *testing.T) {
	for _, tool := range declared {
		if found := search(strings.ReplaceAll(tool.Name, "_", " ")); len(found) == 0 || found[0] != tool {
			t.Errorf("%s is not found first", tool.Name)
		}
	}
}

func TestEverydayWordsBelongToTools(t *testing.T) {
	for name := range everyday {
		if find(name) == nil {
			t.Errorf("there is no tool called %s", name)
		}
	}
}
