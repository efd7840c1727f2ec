package forward

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/transport"
)

const ardupilot, px4 = mav.MAV_AUTOPILOT_ARDUPILOTMEGA, mav.MAV_AUTOPILOT_PX4

var (
	pilot    = mavlink.Address{System: 1, Component: 1}
	operator = mavlink.Address{System: 254, Component: 190}
	nan      = float32(math.NaN())
)

// far is the vehicle's or the station's end of a link.
type far struct {
	*transport.Link
	heard chan mavlink.Frame
}

func (f far) arrived() []mavlink.Frame { return drain(f.heard) }

// rig is a relay between a station and a vehicle whose link is signed.
type rig struct {
	t                *testing.T
	own              *transport.Link
	vehicle, station far
	// verdicts holds the error, if any, for Allow to return next.
	verdicts chan error
	asked    chan Request
	refused  chan string
}

func drain[T any](c chan T) (all []T) {
	for synctest.Wait(); len(c) > 0; {
		all = append(all, <-c)
	}
	return all
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open(e transport.Endpoint, o transport.Options) *transport.Link {
	l, err := transport.Open(e, o)
	r.check(err)
	r.t.Cleanup(func() { l.Close() })
	return l
}

func (r *rig) openFar(e transport.Endpoint, key []byte) far {
	heard := make(chan mavlink.Frame, 1000)
	return far{r.open(e, transport.Options{SigningKey: key, Observe: func(f mavlink.Frame, outgoing bool) {
		if !outgoing {
			heard <- f
		}
	}}), heard}
}

func onRig(t *testing.T, control bool, kind uint8, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, verdicts: make(chan error, 1), asked: make(chan Request, 1000), refused: make(chan string, 1000)}
		ground, air := transport.Pipe("radio")
		out, desk := transport.Pipe("desk")
		relay, err := Open(Config{Endpoint: out, Control: control, Vehicle: func() *transport.Link { return r.own },
			Refused: func(what string) { r.refused <- what },
			Allow: func(q Request) error {
				if r.asked <- q; len(r.verdicts) > 0 {
					return <-r.verdicts
				}
				return nil
			}})
		r.check(err)
		defer relay.Close()
		key := bytes.Repeat([]byte{7}, mavlink.KeyLen)
		r.own = r.open(ground, transport.Options{SigningKey: key, Observe: relay.Observe})
		r.vehicle, r.station = r.openFar(air, key), r.openFar(desk, nil)
		r.check(r.vehicle.Send(pilot, &mav.Heartbeat{Autopilot: kind}))
		if got := r.station.arrived(); len(got) != 1 || got[0].Source != pilot {
			t.Fatalf("the station heard %+v", got)
		}
		test(r)
	})
}

// passes sends from the station, and reports whether the vehicle heard just that.
func (r *rig) passes(m mav.Message) bool {
	r.t.Helper()
	return r.passesFrame(mavlink.NewFrame(operator, m))
}

func (r *rig) passesFrame(f mavlink.Frame) bool {
	r.t.Helper()
	r.check(r.station.Pass(f))
	got := r.vehicle.arrived()
	if len(got) > 1 || len(got) == 1 && (got[0].Source != f.Source || !bytes.Equal(got[0].Payload, f.Payload)) {
		r.t.Fatalf("%+v arrived as %+v", f, got)
	}
	return len(got) == 1
}

func long(id uint16, params ...float32) mav.Message {
	var p [7]float32
	copy(p[:], params)
	return &mav.CommandLong{Command: id, Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6]}
}

func ftp(opcode uint8, path string) mav.Message {
	m := &mav.FileTransferProtocol{}
	m.Payload[0], m.Payload[ftpOpcode] = 41, opcode
	copy(m.Payload[ftpData:], path)
	return m
}

func paramSet(name string, value float32, kind uint8) mav.Message {
	m := &mav.ParamSet{ParamValue: value, ParamType: kind}
	mavlink.SetText(m.ParamId[:], name)
	return m
}

// alien is a frame of a message in no known dialect.
func alien(t *testing.T, from mavlink.Address) mavlink.Frame {
	known := mavlink.NewFrame(from, &mav.Ping{Seq: 5})
	raw := bytes.Clone(known.Raw)
	raw[9] = 0x77 // the top byte of the id
	for sum := range 1 << 16 {
		raw[len(raw)-2], raw[len(raw)-1] = byte(sum), byte(sum>>8)
		if f, ok := mavlink.Parse(raw); ok && f.Unknown {
			return f
		}
	}
	t.Fatal("no checksum fits")
	return known
}

func TestTheStationHearsTheVehicleAndNotUs(t *testing.T) {
	onRig(t, false, px4, func(r *rig) {
		r.check(r.own.Send(operator, long(mav.MAV_CMD_NAV_LAND)))
		r.check(r.vehicle.Send(mavlink.Address{System: 1, Component: 100}, &mav.Attitude{}))
		r.check(r.vehicle.Pass(alien(t, pilot)))
		if got := r.station.arrived(); len(got) != 2 || got[0].MsgID != mav.MsgAttitude || !got[1].Unknown {
			t.Errorf("got %+v", got)
		}
	})
}

func TestReadsPassUnasked(t *testing.T) {
	for _, control := range []bool{false, true} {
		onRig(t, control, px4, func(r *rig) {
			for _, m := range []mav.Message{
				&mav.ParamRequestList{}, &mav.ParamRequestRead{}, paramSet("_HASH_CHECK", 1, mav.MAV_PARAM_TYPE_UINT32),
				&mav.MissionRequestList{MissionType: 1}, &mav.MissionRequestInt{}, &mav.MissionAck{}, &mav.LogRequestList{}, &mav.Timesync{},
				long(mav.MAV_CMD_REQUEST_MESSAGE, 148), long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, 33, 1e6),
				&mav.RequestDataStream{ReqMessageRate: 4, StartStop: 1}, ftp(mav.MAV_FTP_OPCODE_OPENFILERO, "@MISSION/mission.dat"),
			} {
				if !r.passes(m) {
					t.Errorf("%T %+v was dropped", m, m)
				}
			}
			if r.passes(&mav.Heartbeat{Type: mav.MAV_TYPE_GCS}) != control {
				t.Errorf("control is %t, and the heartbeat did not go by that", control)
			}
			if n := len(drain(r.asked)) + len(drain(r.refused)) + len(r.station.arrived()); n > 0 {
				t.Errorf("%d questions or refusals", n)
			}
		})
	}
}

// Whatever the dialects hold, only what is named a request gets through without control.
func TestNothingElsePassesWithoutControl(t *testing.T) {
	onRig(t, false, ardupilot, func(r *rig) {
		for _, spec := range mav.Specs() {
			reads := strings.Contains(spec.Name, "REQUEST") || strings.Contains(spec.Name, "FETCH") ||
				slices.Contains([]string{"PING", "TIMESYNC", "MISSION_ACK", "FILE_TRANSFER_PROTOCOL"}, spec.Name)
			if r.passes(mav.New(spec.ID)) && !reads {
				t.Errorf("%s passed", spec.Name)
			}
		}
		for id := range uint16(math.MaxUint16) {
			name := mav.CommandName(id)
			reads := strings.Contains(name, "_REQUEST_") || strings.Contains(name, "_GET_") || id == mav.MAV_CMD_DO_SEND_BANNER
			if (name != "" || id == 12345) && r.passes(&mav.CommandInt{Command: id}) && !reads {
				t.Errorf("command %d (%s) passed", id, name)
			}
			if name != "" {
				r.station.arrived()
			}
		}
		for _, m := range []mav.Message{
			long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, 33, -1), long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, 33, 2e6), long(mav.MAV_CMD_SET_MESSAGE_INTERVAL, 33, nan),
			&mav.RequestDataStream{ReqMessageRate: 4}, &mav.RequestDataStream{StartStop: 1}, &mav.LogRequestData{},
			&mav.MissionAck{Type: mav.MAV_MISSION_OPERATION_CANCELLED}, ftp(mav.MAV_FTP_OPCODE_REMOVEFILE, "a"), ftp(mav.MAV_FTP_OPCODE_WRITEFILE, ""), ftp(99, ""),
		} {
			if r.passes(m) {
				t.Errorf("%T %+v passed", m, m)
			}
		}
		if r.passesFrame(alien(t, operator)) || len(drain(r.asked)) > 0 {
			t.Error("an unknown message passed, or Allow was asked")
		}
	})
}

func TestTheStationIsToldOfADrop(t *testing.T) {
	onRig(t, false, ardupilot, func(r *rig) {
		r.passes(long(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1))
		r.passes(&mav.MissionCount{Count: 3, MissionType: 1})
		r.passes(ftp(mav.MAV_FTP_OPCODE_CREATEFILE, "a"))
		time.Sleep(tellEvery)
		r.passes(&mav.ManualControl{})
		got := r.station.arrived()
		if len(got) != 5 || got[0].Source != pilot || got[1].MsgID != mav.MsgStatustext || got[4].MsgID != mav.MsgStatustext {
			t.Fatalf("got %+v", got)
		}
		ack, list, nak := mavlink.Decode[mav.CommandAck](got[0]), mavlink.Decode[mav.MissionAck](got[2]), mavlink.Decode[mav.FileTransferProtocol](got[3]).Payload
		if ack != (mav.CommandAck{Command: 400, Result: mav.MAV_RESULT_DENIED, TargetSystem: 254, TargetComponent: 190}) ||
			list.Type != mav.MAV_MISSION_DENIED || list.MissionType != 1 || nak[0] != 42 || nak[ftpOpcode] != mav.MAV_FTP_OPCODE_NAK {
			t.Errorf("got %+v, %+v, % x", ack, list, nak[:16])
		}
		if got := drain(r.refused); !slices.Equal(got, []string{"MAV_CMD_COMPONENT_ARM_DISARM", "MANUAL_CONTROL"}) {
			t.Errorf("refused %q", got)
		}
	})
}

func TestAllowIsToldWhatAFrameDoes(t *testing.T) {
	const quiet, steers, recovers = 0, 1, 2
	for _, c := range []struct {
		kind   uint8
		m      mav.Message
		effect int
		detail string
	}{
		{ardupilot, long(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH), recovers, `"from":"254/190"`},
		{ardupilot, &mav.SetMode{BaseMode: 1, CustomMode: 17}, recovers, `"custom_mode":17`},
		{ardupilot, long(mav.MAV_CMD_DO_SET_MODE, 1, 6), recovers, ""},
		{px4, long(mav.MAV_CMD_DO_SET_MODE, 1, 6), steers, ""},
		{px4, long(mav.MAV_CMD_DO_SET_MODE, 1, 4, 5), recovers, ""},
		{px4, &mav.SetMode{BaseMode: 1, CustomMode: 0x03040000}, recovers, ""},
		{px4, long(mav.MAV_CMD_DO_REPOSITION, -1, 1, 0, nan, nan, nan, nan), recovers, `[-1,1,0,"NaN"`},
		{px4, long(mav.MAV_CMD_DO_REPOSITION, -1, 1, 0, nan, nan, nan, 500), steers, ""},
		{ardupilot, long(mav.MAV_CMD_DO_PAUSE_CONTINUE, 0), recovers, ""},
		{ardupilot, long(mav.MAV_CMD_DO_PAUSE_CONTINUE, 1), steers, ""},
		{ardupilot, long(12345), steers, ""},
		{ardupilot, &mav.RcChannelsOverride{}, steers, ""},
		{ardupilot, &mav.MissionCount{Count: 7}, steers, `"count":7`},
		{ardupilot, &mav.MissionClearAll{MissionType: mav.MAV_MISSION_TYPE_ALL}, steers, ""},
		{ardupilot, ftp(mav.MAV_FTP_OPCODE_CREATEFILE, "@MISSION/mission.dat"), steers, "mission.dat"},
		{ardupilot, &mav.MissionCount{MissionType: mav.MAV_MISSION_TYPE_RALLY}, quiet, ""},
		{ardupilot, long(mav.MAV_CMD_IMAGE_START_CAPTURE), quiet, ""},
		{ardupilot, &mav.GpsRtcmData{}, quiet, ""},
		{ardupilot, &mav.SetupSigning{SecretKey: [32]byte{9}}, quiet, `{"from":"254/190"}`},
		{px4, paramSet("GF_ACTION", math.Float32frombits(3), mav.MAV_PARAM_TYPE_INT32), quiet, `"name":"GF_ACTION","value":3`},
	} {
		onRig(t, true, c.kind, func(r *rig) {
			passed, asked := r.passes(c.m), drain(r.asked)
			if !passed || len(asked) != 1 {
				t.Fatalf("%+v: passed %t after %+v", c.m, passed, asked)
			}
			detail, err := json.Marshal(asked[0].Detail)
			if q := asked[0]; err != nil || q.Steers != (c.effect >= steers) || q.Recover != (c.effect == recovers) || !strings.Contains(string(detail), c.detail) {
				t.Errorf("%+v: got %+v, %s, %v", c.m, q, detail, err)
			}
			time.Sleep(streamEvery)
			if r.verdicts <- errors.New("no"); r.passes(c.m) || len(r.station.arrived()) == 0 {
				t.Errorf("%+v passed against the verdict, or the station was not told", c.m)
			}
		})
	}
}

func TestAStreamIsAskedAboutOnceASecond(t *testing.T) {
	onRig(t, true, px4, func(r *rig) {
		r.verdicts <- errors.New("no")
		for i := range 30 {
			if got := r.passes(&mav.ManualControl{}); got != (i >= 10) {
				t.Errorf("frame %d passed: %t", i, got)
			}
			time.Sleep(100 * time.Millisecond)
		}
		if asked := drain(r.asked); len(asked) != 3 {
			t.Errorf("asked %+v", asked)
		}
		if !r.passesFrame(alien(t, operator)) || !drain(r.asked)[0].Steers {
			t.Error("an unknown message was dropped, or does not steer")
		}
		if r.passesFrame(mavlink.NewFrame(pilot, &mav.Attitude{})) || len(drain(r.asked)) > 0 {
			t.Error("the vehicle's own frame was taken for the station's")
		}
	})
}

func TestAnUploadIsAskedAboutOnceAndCoversOnlyItsItems(t *testing.T) {
	onRig(t, true, ardupilot, func(r *rig) {
		for i, step := range []struct {
			after time.Duration
			m     mav.Message
			asks  int
		}{
			{0, &mav.MissionItemInt{}, 1},
			{0, &mav.MissionCount{Count: 3}, 1},
			{uploadGap - 1, &mav.MissionItemInt{Current: 1}, 0},
			{uploadGap - 1, &mav.MissionItem{Seq: 1}, 0},
			{0, &mav.MissionItemInt{Current: 2}, 1},
			{0, &mav.MissionItemInt{MissionType: 1}, 1},
			{uploadGap, &mav.MissionItemInt{Seq: 2}, 1},
		} {
			if time.Sleep(step.after); !r.passes(step.m) || len(drain(r.asked)) != step.asks {
				t.Errorf("step %d was dropped, or not asked about %d times", i, step.asks)
			}
		}
	})
}

func TestOpenRefusesControlWithNobodyToAsk(t *testing.T) {
	e, _ := transport.Pipe("desk")
	if _, err := Open(Config{Endpoint: e, Vehicle: func() *transport.Link { return nil }, Control: true}); err == nil {
		t.Error("it opened")
	}
}
