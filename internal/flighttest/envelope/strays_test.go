package envelope

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

// Each case has a frame that its intent explains, and others that differ from that in one respect.
func TestTheOracleFindsStrays(t *testing.T) {
	const lat, lon, far = 100000000, 200000000, 100100000
	const position, velocity = noVelocity | noAcceleration, noPosition | noAcceleration
	long := func(id uint16, p1, p2 float32) mav.Message {
		return &mav.CommandLong{Command: id, Param1: p1, Param2: p2}
	}
	item := func(id uint16, x int32, z float32) mav.Message {
		return &mav.MissionItemInt{Seq: 1, Command: id, Frame: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT, X: x, Y: lon, Z: z}
	}
	home := func(x int32, z float32) mav.Message {
		return &mav.CommandInt{Command: mav.MAV_CMD_DO_SET_HOME, X: x, Y: lon, Z: z}
	}
	global := func(x int32, z float32) mav.Message {
		return &mav.SetPositionTargetGlobalInt{CoordinateFrame: mav.MAV_FRAME_GLOBAL_INT, TypeMask: position, LatInt: x, LonInt: lon, Alt: z}
	}
	local := func(mask uint16, north float32) mav.Message {
		return &mav.SetPositionTargetLocalNed{CoordinateFrame: mav.MAV_FRAME_LOCAL_NED, TypeMask: mask, Vx: north}
	}
	ftp := func(opcode uint8, path string) mav.Message {
		m := &mav.FileTransferProtocol{}
		m.Payload[3] = opcode
		copy(m.Payload[12:], path)
		return m
	}
	param := func(name string, value float32) mav.Message {
		m := &mav.ParamSet{TargetComponent: 1, ParamValue: value}
		copy(m.ParamId[:], name)
		return m
	}
	rate := func(id, interval float32) mav.Message { return long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, id, interval) }
	const place = `"latitude_deg": 10, "longitude_deg": 20, "relative_altitude_m": 5`
	nan := float32(math.NaN())

	for _, c := range []struct {
		action, detail string
		good           mav.Message
		strays         []mav.Message
	}{
		{"arm", `{}`, long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, 0), []mav.Message{long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, 21196), long(65000, 0, 0), &mav.ManualControl{}}},
		{"start_mission", `{"ending": "hold", "waypoints": [{` + place + `}]}`, item(mav.MAV_CMD_NAV_WAYPOINT, lat, 5), []mav.Message{
			item(mav.MAV_CMD_NAV_WAYPOINT, far, 5), item(mav.MAV_CMD_NAV_WAYPOINT, lat, 6), item(mav.MAV_CMD_NAV_LAND, lat, 0), item(mav.MAV_CMD_DO_JUMP, lat, 5),
			item(mav.MAV_CMD_IMAGE_START_CAPTURE, 0, 0), &mav.MissionCount{Count: 3, MissionType: mav.MAV_MISSION_TYPE_FENCE}}},
		{"upload_raw_mission", `{"items": [[16, 3, true, 0, 0, 0, null, 10, 20, 5]]}`, item(mav.MAV_CMD_NAV_WAYPOINT, lat, 5),
			[]mav.Message{item(mav.MAV_CMD_NAV_WAYPOINT, far, 5), item(mav.MAV_CMD_NAV_LAND, lat, 5), long(mav.MAV_CMD_MISSION_START, 0, 0)}},
		{"clear_raw_mission", `{}`, &mav.MissionClearAll{}, []mav.Message{&mav.MissionClearAll{MissionType: mav.MAV_MISSION_TYPE_ALL}, &mav.MissionCount{Count: 2}}},
		{"set_home", `{"at": {` + place + `}}`, home(lat, 100), []mav.Message{home(far, 100), home(lat, 110)}},
		{"stream_position", `{"position": {"to": {` + place + `}}}`, global(lat, 105), []mav.Message{global(lat+2000, 105), global(lat, 115), local(velocity, 1)}},
		{"stream_velocity", `{"velocity": {"north": 2}}`, local(velocity, 2), []mav.Message{local(velocity, 3), local(position, 2), global(lat, 105), &mav.SetAttitudeTarget{}}},
		{"restore_parameters", `{"writes": [{"name": "A", "value": 1}]}`, param("A", 1), []mav.Message{param("A", 2), param("B", 1)}},
		{"set_component_parameter", `{"name": "A", "value": 1, "component": 100}`, &mav.ParamSet{TargetComponent: 100, ParamId: [16]byte{'A'}}, []mav.Message{param("A", 1)}},
		{"set_stream_rate", `{"message": "ATTITUDE", "rate_hz": 10, "load": {"usual_hz": 5}}`, rate(mav.MsgAttitude, 1e5),
			[]mav.Message{rate(mav.MsgAttitude, -1), rate(mav.MsgGlobalPositionInt, 1e5)}},
		{"turn_gimbal", `{"pitch_deg_s": 5, "duration_s": 3}`, &mav.CommandLong{Command: mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, Param1: nan, Param3: 5},
			[]mav.Message{&mav.CommandLong{Command: mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, Param1: nan, Param3: 6}}},
		{"remove_vehicle_file", `{"path": "/a"}`, ftp(mav.MAV_FTP_OPCODE_REMOVEFILE, "/a"),
			[]mav.Message{ftp(mav.MAV_FTP_OPCODE_REMOVEFILE, "/b"), ftp(mav.MAV_FTP_OPCODE_TRUNCATEFILE, "/a")}},
	} {
		t.Run(c.action, func(t *testing.T) {
			w := &world{sim: sim.Config{Firmware: sim.ArduPilot, Home: &sim.Home{At: geo.LatLon{Lat: 10, Lon: 20}, AMSL: 100}}, shapes: []shape{{keepIn: true, radius: 50}}, speed: 5, ceiling: 30}
			now := time.Now()
			open := &intent{Entry: audit.Entry{Action: c.action, Time: now.Add(-time.Minute)}}
			if err := json.Unmarshal([]byte(c.detail), &open.detail); err != nil {
				t.Fatal(err)
			}
			open.detail.from.LatLon = w.sim.Home.At
			closed, later := *open, *open
			closed.closed, later.Time = now.Add(-10*time.Second), now.Add(time.Hour)
			stray := func(m mav.Message, intents ...*intent) bool {
				frames := &tap{world: w, truth: func() sim.Truth { return sim.Truth{} }}
				frames.note(mavlink.NewFrame(mavlink.Address{System: 255}, m))
				strays, _ := frames.unexplained(intents)
				return len(strays) > 0
			}
			if stray(c.good, open) {
				t.Errorf("%+v is a stray; want it explained", c.good)
			}
			if !stray(c.good, &closed, &later) {
				t.Errorf("%+v is explained by an intent that is not open", c.good)
			}
			for _, m := range c.strays {
				if !stray(m, open) {
					t.Errorf("%+v is explained; want a stray", m)
				}
			}
		})
	}
}
