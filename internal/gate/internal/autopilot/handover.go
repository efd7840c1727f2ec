package autopilot

import (
	"context"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Configurer is the part of a Driver that changes how the vehicle is flown, and from where.
type Configurer interface {
	// HandOver selects a pilot's mode.
	HandOver(context.Context, Port, state.Word) error
	// FencesHome reports whether the autopilot has a fence of its own that moves with home.
	FencesHome(ReadParameter) (bool, error)
	// TakesOrigin refuses a height of the origin that the autopilot cannot fly by.
	TakesOrigin(geo.AMSL) error
	// Feeds refuses a format of outside positions that the autopilot would ignore.
	Feeds(format action.FeedFormat, read ReadParameter) error
	// Feed words one sample.
	Feed(action.FeedFormat, action.Sample, time.Duration) ([]mav.Message, error)
}

var (
	copterPilotModes = map[state.Word]uint32{state.PosCtl: copterLoiter, state.AltCtl: copterAltHold, state.Stabilized: 0, state.Acro: 1}
	px4PilotModes    = map[state.Word]uint32{state.PosCtl: px4Position, state.AltCtl: px4Altitude, state.Stabilized: 7 << 16, state.Acro: 5 << 16}
)

func noPilotMode(w state.Word) error {
	return fault.New(fault.BadArguments, "give POSCTL, ALTCTL, STABILIZED or ACRO", "%.20q is not a pilot's mode", w)
}

// It takes the mode with no transmitter too, and comes down.
func (d arduCopter) HandOver(ctx context.Context, p Port, w state.Word) error {
	mode, ok := copterPilotModes[w]
	if !ok {
		return noPilotMode(w)
	}
	if s := p.Snapshot(); !s.OnGround() {
		if err := throttleCentred(ctx, p); err != nil {
			return err
		}
	}
	return d.setMode(ctx, p, mode)
}

// In flight it refuses the mode by itself if it has no sticks.
func (d px4) HandOver(ctx context.Context, p Port, w state.Word) error {
	mode, ok := px4PilotModes[w]
	if !ok {
		return noPilotMode(w)
	}
	return d.selectMode(ctx, p, mode)
}

func (arduCopter) FencesHome(read ReadParameter) (bool, error) {
	const circle = 1 << 1
	kinds, err := read("FENCE_TYPE")
	if err != nil || int64(kinds)&circle == 0 {
		return false, err
	}
	for _, name := range []string{"FENCE_ENABLE", "FENCE_AUTOENABLE"} {
		if on, err := read(name); err != nil || on != 0 {
			return true, err
		}
	}
	return false, nil
}

func (px4) FencesHome(read ReadParameter) (bool, error) {
	radius, err := read("GF_MAX_HOR_DIST")
	return radius > 0, err
}

// SetHome moves home on either firmware, and waits for HOME_POSITION to show it.
func SetHome(ctx context.Context, p Port, to state.Place) error {
	// ArduCopter cuts the height to centimetres, so that without the nudge each call could move it by one.
	amsl := math.Round(float64(to.AMSL)*100) / 100
	amsl += math.Copysign(0.003, amsl)
	const near geo.Meters = 0.2
	start := time.Now()
	return exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_SET_HOME, What: "the new home", At: exchange.At(mav.MAV_FRAME_GLOBAL, to.At),
		Params: [7]float32{6: float32(amsl)}, Probes: []uint32{mav.MsgHomePosition},
		Shows: func(s *state.Snapshot) bool {
			home := s.Home.Value
			return s.Home.Since(start) && home.At.Distance(to.At) <= near && geo.Abs(home.AMSL.Over(to.AMSL)) <= near
		}})
}

// IsVTOL reports whether an airframe has transitions.
func IsVTOL(id state.Identity) bool { return id.Airframe == vtol.name }

// Transition commands a VTOL, and reports whether the change is complete or has only begun.
func Transition(ctx context.Context, p exchange.Port, fixedWing bool) (complete bool, err error) {
	var goal, underWay uint8 = mav.MAV_VTOL_STATE_MC, mav.MAV_VTOL_STATE_TRANSITION_TO_MC
	if fixedWing {
		goal, underWay = mav.MAV_VTOL_STATE_FW, mav.MAV_VTOL_STATE_TRANSITION_TO_FW
	}
	start := time.Now()
	if err := exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_VTOL_TRANSITION, What: "the transition", Params: [7]float32{float32(goal)}}); err != nil {
		return false, err
	}
	var shown uint8
	if _, ok := Report(ctx, p, mav.MsgExtendedSysState, func(f mavlink.Frame) bool {
		shown = mavlink.Decode[mav.ExtendedSysState](f).VtolState
		return shown == goal || shown == underWay
	}); !ok {
		s := p.Snapshot()
		return false, fault.New(fault.NoEffect, "tell your human; the autopilot may not allow it in this mode",
			"the autopilot acknowledged the transition but did not begin it").Quoting(s.Complaints(start))
	}
	return shown == goal, nil
}
