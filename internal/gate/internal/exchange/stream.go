package exchange

import (
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Requests for telemetry are proved by the telemetry, so nobody waits for their ACKs, which would all look alike.
// Both firmwares want 0 in the unused parameters of these two commands.

// StreamRequest asks for a message at an interval.
func StreamRequest(to mavlink.Address, id uint32, every time.Duration) mav.Message {
	return Command{ID: mav.MAV_CMD_SET_MESSAGE_INTERVAL, Params: [7]float32{float32(id), float32(every.Microseconds())}}.message(to, 0)
}

// MessageRequest asks for a message once.
func MessageRequest(to mavlink.Address, id uint32) mav.Message {
	return Command{ID: mav.MAV_CMD_REQUEST_MESSAGE, Params: [7]float32{float32(id)}}.message(to, 0)
}

// LegacyStreamRequest asks firmware that predates SET_MESSAGE_INTERVAL for all of its streams.
func LegacyStreamRequest(to mavlink.Address, hertz uint16) mav.Message {
	return &mav.RequestDataStream{TargetSystem: to.System, TargetComponent: to.Component,
		ReqStreamId: mav.MAV_DATA_STREAM_ALL, ReqMessageRate: hertz, StartStop: 1}
}

func probe(p Port, ids []uint32) {
	for _, id := range ids {
		_ = p.Send(MessageRequest(p.Target(), id)) // whoever waits notices a dead link by its silence
	}
}
