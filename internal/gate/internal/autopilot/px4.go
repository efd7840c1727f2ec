package autopilot

import (
	"context"
	"math"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// px4 drives PX4. Unused command parameters are NaN: it reads 0 as a real place or heading.
// Command heights are above sea level whatever the frame says.
type px4 struct{}

const (
	px4Auto    = 4 << 16
	px4Takeoff = px4Auto | 2<<24
	px4Hold    = px4Auto | 3<<24
	px4Mission = px4Auto | 4<<24
	px4Return  = px4Auto | 5<<24
	px4Land    = px4Auto | 6<<24
)

var px4Modes = modeTable{
	1 << 16: {state.Manual, "MANUAL"}, 2 << 16: {state.AltCtl, "ALTCTL"}, 3 << 16: {state.PosCtl, "POSCTL"},
	3<<16 | 1<<24: {state.Orbit, "ORBIT"}, 3<<16 | 2<<24: {state.PosCtl, "POSITION_SLOW"}, 5 << 16: {state.Acro, "ACRO"},
	6 << 16: {state.Offboard, "OFFBOARD"}, 7 << 16: {state.Stabilized, "STABILIZED"}, 10 << 16: {state.OtherMode, "TERMINATION"},
	px4Auto | 1<<24: {state.Hold, "AUTO.READY"}, px4Takeoff: {state.Takeoff, "AUTO.TAKEOFF"}, px4Hold: {state.Hold, "AUTO.LOITER"},
	px4Mission: {state.InMission, "AUTO.MISSION"}, px4Return: {state.Return, "AUTO.RTL"}, px4Land: {state.Land, "AUTO.LAND"},
	px4Auto | 8<<24: {state.Follow, "AUTO.FOLLOW_TARGET"}, px4Auto | 9<<24: {state.Land, "AUTO.PRECLAND"},
}

var (
	px4ReturnHeight = []string{"RTL_RETURN_ALT"}
	px4ReturnDelay  = []string{"RTL_LAND_DELAY"}
	px4ReturnType   = []string{"RTL_TYPE"}
	px4Cruise       = []string{"MPC_XY_CRUISE"}
	px4Idle         = []string{"COM_DISARM_PRFLT"}
	px4AfterTakeoff = []string{"COM_TAKEOFF_ACT"}
	px4LinkLoss     = []string{"NAV_DLL_ACT"}
	px4LowBattery   = []string{"COM_LOW_BAT_ACT"}
)

func (px4) Mode(custom uint32) state.Mode             { return px4Modes.mode(custom) }
func (px4) Encoding() exchange.Encoding               { return exchange.Bytewise }
func (px4) Streams() []uint32                         { return []uint32{mav.MsgEstimatorStatus} }
func (px4) Landed(mav.Heartbeat) (state.Landed, bool) { return 0, false }

func (px4) Successor(custom uint32) (uint32, bool) {
	return px4Hold, custom == px4Takeoff || custom == px4Mission
}

func (px4) Watched() [][]string {
	return [][]string{px4ReturnHeight, px4ReturnDelay, px4ReturnType, px4Cruise, px4Idle, px4AfterTakeoff, px4LinkLoss, px4LowBattery}
}

func (px4) Settings(p map[string]float64) state.Settings {
	startsMission := setting(p, px4AfterTakeoff, nonZero)
	startsMission.Value = startsMission.Value || !startsMission.Known()
	return state.Settings{
		ReturnHeight:         setting(p, px4ReturnHeight, plain[geo.AboveHome]),
		ReturnHovers:         setting(p, px4ReturnDelay, func(_ string, v float64) bool { return v < 0 }),
		ReturnStrays:         setting(p, px4ReturnType, nonZero),
		Cruise:               setting(p, px4Cruise, plain[geo.Speed]),
		IdleDisarm:           setting(p, px4Idle, seconds),
		TakeoffStartsMission: startsMission,
		LinkFailsafe:         setting(p, px4LinkLoss, nonZero),
		BatteryFailsafe:      setting(p, px4LowBattery, nonZero),
	}
}

func unsetParams() [7]float32 { return [7]float32{unset, unset, unset, unset, unset, unset, unset} }

// Some releases acknowledge every mode change before they decide on it, so only the heartbeat proves one.
func (px4) selectHold(ctx context.Context, p Port) error {
	return enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_SET_MODE, What: "the change to Hold",
		Params: [7]float32{mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, px4Hold >> 16 & 0xff, px4Hold >> 24}}, px4Hold)
}

// Armed in Takeoff or Mission, where a failed launch leaves it, the vehicle would lift off at once.
func (d px4) Park(ctx context.Context, p Port) error {
	if s := p.Snapshot(); inMode(px4Hold)(&s) {
		return nil
	}
	return d.selectHold(ctx, p)
}

func (d px4) Arm(ctx context.Context, p Port) error {
	if err := d.Park(ctx, p); err != nil {
		return err
	}
	return arm(ctx, p)
}

func (px4) Takeoff(ctx context.Context, p Port, l Leg) error {
	params := unsetParams()
	params[6] = float32(l.AMSL)
	return enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_NAV_TAKEOFF, What: "the take-off", Params: params,
		Shows: func(s *state.Snapshot) bool { return inMode(px4Takeoff)(s) || s.Flying() }}, px4Takeoff, px4Hold)
}

func (px4) Goto(ctx context.Context, p Port, l Leg) (bool, error) {
	params := [7]float32{float32(l.Speed), mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE, unset,
		float32(l.Heading.Wrap180().Radians()), 6: float32(l.AMSL)}
	err := reposition(ctx, p, l, mav.MAV_FRAME_GLOBAL_INT, params, px4Hold)
	return err == nil, err
}

func (px4) GotoCarriesSpeed() bool { return true }

func (px4) SetSpeed(ctx context.Context, p Port, v geo.Speed) error {
	return exchange.Run(ctx, p, changeSpeed(v))
}

// Selecting Hold while in Hold does not stop a goto; a reposition to nowhere does. On the ground that would take off.
func (d px4) Hold(ctx context.Context, p Port) error {
	if p.Snapshot().Landed.Value == state.OnGround {
		return d.selectHold(ctx, p)
	}
	params := unsetParams()
	params[1] = mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE
	return enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_REPOSITION, What: "the stop", Params: params,
		At: &exchange.Coordinates{Frame: mav.MAV_FRAME_GLOBAL_INT, X: math.MaxInt32, Y: math.MaxInt32}}, px4Hold)
}

func (px4) Land(ctx context.Context, p Port) error {
	return comeDown(ctx, p, exchange.Command{ID: mav.MAV_CMD_NAV_LAND, What: "the landing", Params: unsetParams()}, px4Land)
}

func (px4) Return(ctx context.Context, p Port) error {
	return comeDown(ctx, p, exchange.Command{ID: mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, What: "the return", Params: unsetParams()}, px4Return)
}

func (px4) FirstItem() int { return 0 }

// Heights go above sea level, because PX4's own home jumps about for two minutes after lift-off.
func (px4) Compile(c Course) Plan {
	var plan Plan
	plan.add(c, dialect{early: true, blank: func(h geo.AboveHome) mav.MissionItemInt {
		return mav.MissionItemInt{Frame: mav.MAV_FRAME_GLOBAL_INT, Z: float32(h.AMSL(c.From.HomeAMSL())), Param4: unset}
	}})
	return plan
}

// MISSION_START arms a disarmed vehicle, and its first parameter winds the mission back.
func (px4) StartMission(ctx context.Context, p Port, _ Plan) error {
	// It checks a mission some time after taking it, and until then denies a start with an alarming text.
	const checking = 300 * time.Millisecond
	stored := p.Snapshot().Clock
	exchange.Await(ctx, p, 2*checking, func(s *state.Snapshot) bool { return s.Clock-stored > checking })
	start := time.Now()
	c := exchange.Command{ID: mav.MAV_CMD_MISSION_START, What: "the mission start", Probes: []uint32{mav.MsgMissionCurrent}}
	err := enter(ctx, p, c, px4Mission, px4Hold)
	if fault.Is(err, fault.Refused) {
		// A long one takes longer.
		err = enter(ctx, p, c, px4Mission, px4Hold)
	}
	// A mission that begins at its end is over between two heartbeats. The order goes by the track.
	if s := p.Snapshot(); fault.Is(err, fault.NoEffect) && s.Flying() && s.Progress.Since(start) && s.Progress.Value.Complete {
		return nil
	}
	return err
}
