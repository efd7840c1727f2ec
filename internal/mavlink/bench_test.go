package mavlink

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"mavgate/internal/mavlink/mav"
)

var streamFile = flag.String("stream", "", "write BenchmarkParseAndDecode's stream to this file, to give to another library")

// telemetry returns blocks of 50 MAVLink 2 frames in the mix that an autopilot
// sends, with random payloads of full length.
func telemetry(blocks int) []byte {
	ids := slices.Concat(
		slices.Repeat([]uint32{mav.MsgAttitude}, 10),
		slices.Repeat([]uint32{mav.MsgGlobalPositionInt, mav.MsgLocalPositionNed, mav.MsgVfrHud}, 5),
		slices.Repeat([]uint32{mav.MsgGpsRawInt, mav.MsgRawImu}, 4),
		slices.Repeat([]uint32{
			mav.MsgSysStatus, mav.MsgScaledPressure, mav.MsgServoOutputRaw,
			mav.MsgRcChannels, mav.MsgNavControllerOutput, mav.MsgMissionCurrent,
		}, 2),
		[]uint32{mav.MsgHeartbeat, mav.MsgBatteryStatus, mav.MsgExtendedSysState, mav.MsgSystemTime, mav.MsgVibration},
	)
	random := rand.New(rand.NewPCG(1, 2))
	var stream []byte
	h := Header{Source: Address{1, 1}}
	for range blocks {
		random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		for _, id := range ids {
			payload := make([]byte, mav.Lookup(id).Len)
			for i := range payload {
				payload[i] = byte(1 + random.IntN(255))
			}
			m := mav.New(id)
			m.Unmarshal(payload)
			stream = must(AppendFrame(stream, h, m))
			h.Seq++
		}
	}
	return stream
}

// decoded keeps the latest of each message, so no decoding is optimised away.
type decoded struct {
	frames    int
	latitudes int64

	attitude  mav.Attitude
	global    mav.GlobalPositionInt
	local     mav.LocalPositionNed
	hud       mav.VfrHud
	gps       mav.GpsRawInt
	imu       mav.RawImu
	status    mav.SysStatus
	pressure  mav.ScaledPressure
	servos    mav.ServoOutputRaw
	channels  mav.RcChannels
	nav       mav.NavControllerOutput
	mission   mav.MissionCurrent
	heartbeat mav.Heartbeat
	battery   mav.BatteryStatus
	extended  mav.ExtendedSysState
	clock     mav.SystemTime
	vibration mav.Vibration
}

func (d *decoded) read(p *Parser, stream []byte) {
	d.frames, d.latitudes = 0, 0
	p.Feed(stream)
	for f := p.Next(); f != nil; f = p.Next() {
		d.frames++
		switch f.MsgID {
		case mav.MsgAttitude:
			d.attitude = Decode[mav.Attitude](*f)
		case mav.MsgGlobalPositionInt:
			d.global = Decode[mav.GlobalPositionInt](*f)
			d.latitudes += int64(d.global.Lat)
		case mav.MsgLocalPositionNed:
			d.local = Decode[mav.LocalPositionNed](*f)
		case mav.MsgVfrHud:
			d.hud = Decode[mav.VfrHud](*f)
		case mav.MsgGpsRawInt:
			d.gps = Decode[mav.GpsRawInt](*f)
		case mav.MsgRawImu:
			d.imu = Decode[mav.RawImu](*f)
		case mav.MsgSysStatus:
			d.status = Decode[mav.SysStatus](*f)
		case mav.MsgScaledPressure:
			d.pressure = Decode[mav.ScaledPressure](*f)
		case mav.MsgServoOutputRaw:
			d.servos = Decode[mav.ServoOutputRaw](*f)
		case mav.MsgRcChannels:
			d.channels = Decode[mav.RcChannels](*f)
		case mav.MsgNavControllerOutput:
			d.nav = Decode[mav.NavControllerOutput](*f)
		case mav.MsgMissionCurrent:
			d.mission = Decode[mav.MissionCurrent](*f)
		case mav.MsgHeartbeat:
			d.heartbeat = Decode[mav.Heartbeat](*f)
		case mav.MsgBatteryStatus:
			d.battery = Decode[mav.BatteryStatus](*f)
		case mav.MsgExtendedSysState:
			d.extended = Decode[mav.ExtendedSysState](*f)
		case mav.MsgSystemTime:
			d.clock = Decode[mav.SystemTime](*f)
		case mav.MsgVibration:
			d.vibration = Decode[mav.Vibration](*f)
		}
	}
}

func TestParsingAndDecodingDoNotAllocate(t *testing.T) {
	stream := append([]byte{startV2, startV1, 3}, telemetry(10)...)
	var p Parser
	var d decoded
	if n := testing.AllocsPerRun(5, func() { d.read(&p, stream) }); n != 0 || d.frames != 500 {
		t.Errorf("%v allocations for %d frames; want 0 for 500", n, d.frames)
	}
}

// One operation is a pass over 200,000 frames.
func BenchmarkParseAndDecode(b *testing.B) {
	stream := telemetry(4000)
	if *streamFile != "" {
		if err := os.WriteFile(*streamFile, stream, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	var p Parser
	var d decoded
	b.SetBytes(int64(len(stream)))
	b.ReportAllocs()
	for b.Loop() {
		d.read(&p, stream)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*d.frames), "ns/frame")
	b.Logf("%d frames in %d bytes; GLOBAL_POSITION_INT.lat sums to %d", d.frames, len(stream), d.latitudes)
}
