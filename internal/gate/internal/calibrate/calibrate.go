// Package calibrate takes a sensor's calibration from its start to the firmware's verdict.
package calibrate

import (
	"context"
	"fmt"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Failed is the rule id for a calibration that the firmware rejected.
const Failed = "calibration.failed"

const (
	// longestByHand allows a person to turn a large vehicle onto all six sides.
	longestByHand, longestAtRest = 15 * time.Minute, 90 * time.Second
	// longestSilence allows for a radio whose antenna is turned to the ground.
	longestSilence = 20 * time.Second
	lookEvery      = 500 * time.Millisecond
	windUpWithin   = 10 * time.Second
)

// Run is one calibration.
type Run struct {
	// WindUp still sends after Port has gone dead, and is only for cancelling.
	Port, WindUp exchange.Port
	Sensor       action.Sensor
	// Prompt is Progress with something that the person at the aircraft must do.
	Progress, Prompt func(percent float64, message string)
}

// parameters are those of PREFLIGHT_CALIBRATION.
var parameters = map[action.Sensor][7]float32{
	action.Gyroscope: {0: 1}, action.Magnetometer: {1: 1}, action.Barometer: {2: 1},
	action.Accelerometer: {4: 1}, action.GimbalAccelerometer: {4: 1}, action.Level: {4: 2}, action.AccelerometerQuick: {4: 4},
}

func (r Run) what() string { return fmt.Sprintf("the %s calibration", r.Sensor) }

func (r Run) start(ctx context.Context, c exchange.Command) error {
	params, ok := parameters[r.Sensor]
	if !ok {
		return fault.New(fault.BadArguments, "choose a listed sensor", "there is no calibration of %.40q", r.Sensor)
	}
	r.Progress(0, "keep the vehicle still")
	c.ID, c.What, c.Params = mav.MAV_CMD_PREFLIGHT_CALIBRATION, r.what(), params
	return exchange.Run(ctx, r.Port, c)
}

// atOnce runs a calibration whose ACK comes at its end and is its verdict.
func (r Run) atOnce(ctx context.Context) error {
	// ArduCopter refuses a second one within 5 s of the first's end, and its gyroscopes may take as long again to settle.
	const slowest = 12 * time.Second
	err := r.start(ctx, exchange.Command{Takes: slowest})
	if fault.Is(err, fault.Refused) {
		return fault.From(err).Adding("it must stand still, and rest 5 s between calibrations")
	}
	if err != nil && ctx.Err() != nil {
		return fault.From(err).Adding("this calibration cannot be stopped, and ends by itself within seconds")
	}
	return err
}

// Gimbal calibrates the gimbal that Port leads to.
func (r Run) Gimbal(ctx context.Context) error { return r.atOnce(ctx) }

// follow hands frames to hear, and calls look twice a second, until either says that it is over.
func (r Run) follow(ctx context.Context, frames <-chan mavlink.Frame, hear func(mavlink.Frame) (bool, error), look func() error) error {
	longest := longestAtRest
	if r.Sensor == action.Accelerometer || r.Sensor == action.Magnetometer {
		longest = longestByHand
	}
	tick, limit, boots := time.NewTicker(lookEvery), time.After(longest), r.Port.Snapshot().Boots
	defer tick.Stop()
	for {
		select {
		case f := <-frames:
			if over, err := hear(f); over || err != nil {
				return err
			}
		case <-tick.C:
			switch s := r.Port.Snapshot(); {
			case s.Boots != boots:
				return fault.New(Failed, "start it again", "the autopilot rebooted during %s", r.what())
			case s.Now.Sub(s.Link.LastHeard) > longestSilence:
				return fault.Unknown(fault.LinkLost, "the link went silent during %s", r.what())
			}
			if err := look(); err != nil && !fault.Is(err, fault.LinkDown) {
				return err
			}
		case <-limit:
			return fault.New("calibration.timeout", "start it again with a person at the aircraft", "%s was not finished in %s", r.what(), longest)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// mayStillRun reports whether a calibration that has ended in err for us may not have for the vehicle.
func mayStillRun(err error) bool {
	return err != nil && !fault.Is(err, Failed) && !fault.Is(err, fault.Refused)
}

// windUp cancels the calibration on the vehicle, and adds to the reason whether that worked.
func (r Run) windUp(ctx context.Context, reason error, cancel func(context.Context) error) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), windUpWithin)
	defer stop()
	if cancel(ctx) != nil {
		return fault.From(reason).Adding("the vehicle did not confirm the cancelling and may still be calibrating; a reboot ends that")
	}
	return fault.From(reason).Adding("the vehicle has stopped calibrating")
}

func (r Run) failed(texts ...string) error {
	return fault.New(Failed, "mend what the vehicle names, and start it again; keep it still, and away from steel and motors", "%s failed", r.what()).Quoting(texts)
}
