package autopilot

import (
	"context"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
)

// Terminate ends the flight. ArduCopter disarms. PX4 stays armed, in a mode that only a reboot leaves.
func Terminate(ctx context.Context, p Port) error {
	const px4Termination = 10 << 16
	return comeDown(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_FLIGHTTERMINATION, What: "the flight termination", Params: [7]float32{1}}, px4Termination)
}
