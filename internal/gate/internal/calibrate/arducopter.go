package calibrate

import (
	"context"
	"math"
	"math/bits"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// ArduCopter runs a calibration. Only those that need a person report as they go.
func (r Run) ArduCopter(ctx context.Context) error {
	switch r.Sensor {
	case action.Accelerometer:
		err := r.sixSides(ctx)
		if mayStillRun(err) {
			return fault.From(err).Adding("ArduCopter cannot leave this calibration: call reboot, which keeps the old values")
		}
		return err
	case action.Magnetometer:
		err := r.compass(ctx)
		if err != nil && !fault.Is(err, fault.Refused) { // one compass may fail while another runs on
			return r.windUp(ctx, err, func(ctx context.Context) error {
				return exchange.Run(ctx, r.WindUp, exchange.Command{ID: mav.MAV_CMD_DO_CANCEL_MAG_CAL, What: "the cancelling"})
			})
		}
		return err
	default:
		return r.atOnce(ctx)
	}
}

// direction is a unit vector in the vehicle's frame: forward, right and down.
type direction [3]float64

func (d direction) within(degrees float64, e direction) bool {
	return d[0]*e[0]+d[1]*e[1]+d[2]*e[2] >= math.Cos(degrees*math.Pi/180)
}

func gravity(a state.Attitude) direction {
	roll, pitch := a.Roll.Radians(), a.Pitch.Radians()
	return direction{-math.Sin(pitch), math.Sin(roll) * math.Cos(pitch), math.Cos(roll) * math.Cos(pitch)}
}

// sides is in the order of ACCELCAL_VEHICLE_POS.
var sides = []struct {
	words string
	down  direction
}{
	{"exactly level", direction{0, 0, 1}}, {"on its left side", direction{0, -1, 0}}, {"on its right side", direction{0, 1, 0}},
	{"nose down", direction{1, 0, 0}}, {"nose up", direction{-1, 0, 0}}, {"upside down", direction{0, 0, -1}},
}

// sixSides stands in for the key that a person would press: it says that the vehicle is in place once its attitude shows that it rests there.
func (r Run) sixSides(ctx context.Context) error {
	const (
		roughly, still = 20, 1.5 // degrees
		resting        = 3 * time.Second
	)
	began := time.Now()
	if err := r.atOnce(ctx); err != nil { // it calibrates the gyroscopes first
		return err
	}
	requests, stop := r.Port.Listen(mav.MsgCommandLong)
	defer stop()
	var (
		step  int
		rest  direction
		since time.Duration
	)
	return r.follow(ctx, requests, func(f mavlink.Frame) (bool, error) {
		m := mavlink.Decode[mav.CommandLong](f)
		switch asked := m.Param1; {
		case m.Command != mav.MAV_CMD_ACCELCAL_VEHICLE_POS:
		case asked >= 1 && asked <= float32(len(sides)) && int(asked) > step:
			step, rest = int(asked), direction{}
			r.Prompt(float64(100*(step-1)/len(sides)), "place the vehicle "+sides[step-1].words+", and keep it still until it asks for the next side")
		case step == 0: // the verdict of an earlier calibration is repeated for ever
		case asked == mav.ACCELCAL_VEHICLE_POS_SUCCESS:
			return true, nil
		case asked == mav.ACCELCAL_VEHICLE_POS_FAILED:
			s := r.Port.Snapshot()
			return true, r.failed(s.Complaints(began)...)
		}
		return false, nil
	}, func() error {
		s, to := r.Port.Snapshot(), r.Port.Target()
		attitude, known := s.Attitude.Fresh(s.Now)
		if down := gravity(attitude); !known || !down.within(still, rest) {
			rest, since = down, s.Clock
		}
		if step == 0 || s.Clock-since < resting || !rest.within(roughly, sides[step-1].down) {
			return nil
		}
		// It names the side, so a repeat cannot be taken for the next.
		return r.Port.Send(&mav.CommandLong{TargetSystem: to.System, TargetComponent: to.Component, Command: mav.MAV_CMD_ACCELCAL_VEHICLE_POS, Param1: float32(step)})
	})
}

func (r Run) compass(ctx context.Context) error {
	const (
		prompt = "turn the vehicle slowly about every axis, so that each side points at the ground for a few seconds"
		// unreported is how long a calibration may be neither running nor over before it counts as dropped.
		unreported = 2 * longestSilence
	)
	began := time.Now()
	err := exchange.Run(ctx, r.Port, exchange.Command{ID: mav.MAV_CMD_DO_START_MAG_CAL, What: r.what(), Params: [7]float32{2: 1}}) // all, no retry, save
	if err != nil {
		return err
	}
	reports, stop := r.Port.Listen(mav.MsgMagCalProgress, mav.MsgMagCalReport)
	defer stop()
	r.Prompt(0, prompt)
	var running, saved uint8
	var percents [8]float64
	heard := time.Now()
	return r.follow(ctx, reports, func(f mavlink.Frame) (bool, error) {
		if heard = time.Now(); f.MsgID == mav.MsgMagCalProgress {
			m, sum := mavlink.Decode[mav.MagCalProgress](f), 0.0
			running, percents[m.CompassId%8] = running|m.CalMask|1<<(m.CompassId%8), float64(m.CompletionPct)
			for _, p := range percents {
				sum += p
			}
			r.Prompt(sum/float64(bits.OnesCount8(running)), prompt)
			return false, nil
		}
		switch m := mavlink.Decode[mav.MagCalReport](f); {
		case running>>m.CompassId&1 == 0: // the verdict of an earlier calibration
		case m.CalStatus > mav.MAG_CAL_SUCCESS:
			s := r.Port.Snapshot()
			return true, fault.From(r.failed(s.Complaints(began)...)).Adding("compass %d has MAG_CAL_STATUS %d, and %d others were saved", m.CompassId+1, m.CalStatus, bits.OnesCount8(saved))
		case m.CalStatus == mav.MAG_CAL_SUCCESS && m.Autosaved != 0:
			saved |= 1 << m.CompassId
		}
		return running != 0 && saved == running, nil
	}, func() error {
		if time.Since(heard) > unreported {
			return fault.New(Failed, "start it again", "the vehicle no longer reports %s; another station may have cancelled it", r.what())
		}
		if err := r.Port.Send(exchange.MessageRequest(r.Port.Target(), mav.MsgMagCalProgress)); err != nil {
			return err
		}
		return r.Port.Send(exchange.MessageRequest(r.Port.Target(), mav.MsgMagCalReport))
	})
}
