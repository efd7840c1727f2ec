package autopilot

import (
	"context"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// ReadParameter gives the value of one of the autopilot's parameters.
type ReadParameter func(name string) (float64, error)

// Streamer is the part of a Driver that takes streams of setpoints.
type Streamer interface {
	Driver
	// Handling reads how the autopilot will take this stream, and refuses one that it would ignore or misread.
	Handling(context.Context, Port, action.Stream, ReadParameter) (action.Handling, error)
	// StreamMode is the mode that the stream is flown in.
	StreamMode(action.Stream) uint32
	// EnterStream selects it. Frames must be flowing already.
	EnterStream(context.Context, Port, action.Stream) error
	// SharesStreamMode is true if gotos are flown in the mode that takes setpoints, so that a late setpoint would replace one.
	SharesStreamMode() bool
	// MissesSticks is true if sticks, once seen, must go on until the landing, or a failsafe starts.
	MissesSticks() bool
}

const (
	copterAltHold = 2
	copterLoiter  = 5

	px4Altitude = 2 << 16
	px4Position = 3 << 16
	px4Offboard = 6 << 16

	// longestRunOn is the longest time-out, in seconds, that still counts as one.
	longestRunOn = 10
)

func unsupportedStream(remedy, cause string, args ...any) error {
	return fault.New(fault.Unsupported, remedy, cause, args...)
}

func (arduCopter) SharesStreamMode() bool { return true }
func (arduCopter) MissesSticks() bool     { return false }

func (arduCopter) StreamMode(a action.Stream) uint32 {
	switch {
	case a.Sticks == nil:
		return copterGuided
	case a.Sticks.Drifts:
		return copterAltHold
	}
	return copterLoiter
}

func (d arduCopter) EnterStream(ctx context.Context, p Port, a action.Stream) error {
	// It can be set to ignore our sticks, and would then sink on those of a transmitter that lies on a table.
	if a.Sticks != nil {
		if err := throttleCentred(ctx, p); err != nil {
			return err
		}
	}
	return d.setMode(ctx, p, d.StreamMode(a))
}

// throttleCentred reads ArduCopter's throttle input, which is the third channel unless an owner has moved it.
func throttleCentred(ctx context.Context, p Port) error {
	const low, high = 1300, 1700
	if _, ok := Report(ctx, p, mav.MsgRcChannels, func(f mavlink.Frame) bool {
		throttle := mavlink.Decode[mav.RcChannels](f).Chan3Raw
		return throttle >= low && throttle <= high
	}); !ok {
		return fault.New("sticks.not_centred", "the pilot must switch the transmitter on and centre the throttle; RC_OPTIONS may be set to ignore other sticks",
			"the autopilot does not show a centred throttle, so in a pilot's mode the vehicle would sink or climb")
	}
	return nil
}

func (arduCopter) Handling(ctx context.Context, p Port, a action.Stream, read ReadParameter) (h action.Handling, err error) {
	timeout := "GUID_TIMEOUT"
	if a.Sticks != nil {
		timeout = "RC_OVERRIDE_TIME"
		if id := p.Snapshot().Settings.LinkFailsafeSystem; id.Known() && id.Value != int(p.Self().System) {
			return h, unsupportedStream("use stream_velocity", "the autopilot takes sticks only from system %d (%s)", id.Value, id.Parameter)
		}
	}
	if h.RunOn, err = read(timeout); err != nil {
		return h, err
	}
	if h.Mend = timeout + " to 3"; h.RunOn > 0 && h.RunOn <= longestRunOn {
		h.OnLoss = action.LossStays
	}
	const rawThrust, unstabilised = 1 << 3, 1<<4 | 1<<5
	options, err := read("GUID_OPTIONS")
	switch bits := int64(options); {
	case err != nil || a.Sticks != nil:
	case a.Tilt == nil && bits&unstabilised != 0:
		h.OnLoss, h.Mend = action.LossUnsafe, "bits 4 and 5 of GUID_OPTIONS to 0"
	case a.Tilt == nil:
	case a.Tilt.Thrust != nil && bits&rawThrust == 0:
		err = unsupportedStream("leave thrust out, and the height is kept", "ArduCopter would read thrust as a climb rate, since bit 3 of GUID_OPTIONS is not set")
	case a.Tilt.Thrust == nil && bits&rawThrust != 0:
		h.Hover, err = hoverThrust(ctx, p)
	}
	return h, err
}

func (px4) SharesStreamMode() bool { return false }
func (px4) MissesSticks() bool     { return true }

func (px4) StreamMode(a action.Stream) uint32 {
	switch {
	case a.Sticks == nil:
		return px4Offboard
	case a.Sticks.Drifts:
		return px4Altitude
	}
	return px4Position
}

func (px4) selectMode(ctx context.Context, p Port, mode uint32) error {
	return enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_SET_MODE, What: "the change to " + px4Modes[mode].name,
		Params: [7]float32{mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, float32(mode >> 16 & 0xff), float32(mode >> 24)}}, mode)
}

// It refuses the mode until its checks have seen the frames.
func (d px4) EnterStream(ctx context.Context, p Port, a action.Stream) (err error) {
	const tries, noticing = 3, 300 * time.Millisecond
	for range tries {
		began := p.Snapshot().Clock
		exchange.Await(ctx, p, noticing, func(s *state.Snapshot) bool { return s.Clock-began > noticing })
		if err = d.selectMode(ctx, p, d.StreamMode(a)); !fault.Is(err, fault.Refused) {
			break
		}
	}
	return err
}

// What the values of COM_OBL_RC_ACT and NAV_RCL_ACT lead to. The former's default leaves it to a pilot, or with none to the latter.
var (
	px4StreamLoss = map[float64]action.Loss{3: action.LossReturns, 4: action.LossStays, 5: action.LossStays}
	px4StickLoss  = map[float64]action.Loss{1: action.LossStays, 2: action.LossReturns, 3: action.LossStays}
)

func (px4) Handling(ctx context.Context, p Port, a action.Stream, read ReadParameter) (h action.Handling, err error) {
	value := func(name string) (v float64) {
		if err == nil {
			v, err = read(name)
		}
		return v
	}
	h.Wanders = true
	timeout, onLoss := "COM_RC_LOSS_T", 0.0
	if h.Mend = "NAV_RCL_ACT to 1 (hold)"; a.Sticks == nil {
		timeout, onLoss, h.Mend = "COM_OF_LOSS_T", value("COM_OBL_RC_ACT"), "COM_OBL_RC_ACT to 5 (hold)"
	} else if source := value("COM_RC_IN_MODE"); err == nil && source != 1 {
		// With any other setting our sticks are ignored, or shut out the pilot's for the rest of the flight.
		return h, unsupportedStream("use stream_velocity", "the autopilot is not set to take sticks only by MAVLink (COM_RC_IN_MODE is %g, not 1)", source)
	}
	if h.RunOn, h.OnLoss = value(timeout), px4StreamLoss[onLoss]; onLoss == 0 {
		h.OnLoss = px4StickLoss[value("NAV_RCL_ACT")]
	}
	if !(h.RunOn > 0 && h.RunOn <= longestRunOn) {
		h.OnLoss, h.Mend = action.LossUnsafe, timeout+" to 1"
	}
	if err == nil && a.Tilt != nil && a.Tilt.Thrust == nil {
		h.Hover, err = hoverThrust(ctx, p)
	}
	return h, err
}

// hoverThrust takes the throttle of a vehicle that keeps its height. The parameter for it is only a first guess.
func hoverThrust(ctx context.Context, p Port) (float64, error) {
	const least, most, level = 10, 85, 0.5
	f, ok := Report(ctx, p, mav.MsgVfrHud, func(f mavlink.Frame) bool {
		m := mavlink.Decode[mav.VfrHud](f)
		return m.Throttle >= least && m.Throttle <= most && math.Abs(float64(m.Climb)) < level
	})
	if !ok {
		return 0, fault.New("state.not_hovering", "call hold and wait, then repeat the call", "the vehicle is not keeping its height, so the thrust for that is unknown")
	}
	return float64(mavlink.Decode[mav.VfrHud](f).Throttle) / 100, nil
}

// Report asks for a message until one comes that fits.
func Report(ctx context.Context, p exchange.Port, id uint32, fits func(mavlink.Frame) bool) (found mavlink.Frame, ok bool) {
	frames, stop := p.Listen(id)
	defer stop()
	ok = exchange.Await(ctx, p, reportWait, func(*state.Snapshot) bool {
		for len(frames) > 0 {
			if found = <-frames; fits(found) {
				return true
			}
		}
		return false
	}, id)
	return found, ok
}
