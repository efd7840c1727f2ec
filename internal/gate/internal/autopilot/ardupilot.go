package autopilot

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// arduCopter drives ArduCopter. Unused command parameters are 0: it refuses NaN in several places.
type arduCopter struct{}

// The only modes that the driver selects. LOITER is not among them: it sinks when the throttle stick is low.
const (
	copterAuto   = 3
	copterGuided = 4
	copterRTL    = 6
	copterLand   = 9
	copterBrake  = 17
)

var copterModes = modeTable{
	0: {state.Stabilized, "STABILIZE"}, 1: {state.Acro, "ACRO"}, 2: {state.AltCtl, "ALT_HOLD"},
	copterAuto: {state.InMission, "AUTO"}, copterGuided: {state.Hold, "GUIDED"}, 5: {state.PosCtl, "LOITER"},
	copterRTL: {state.Return, "RTL"}, 7: {state.Orbit, "CIRCLE"}, copterLand: {state.Land, "LAND"},
	11: {state.Stabilized, "DRIFT"}, 13: {state.AltCtl, "SPORT"}, 14: {state.Acro, "FLIP"}, 15: {state.OtherMode, "AUTOTUNE"},
	16: {state.PosCtl, "POSHOLD"}, copterBrake: {state.Hold, "BRAKE"}, 18: {state.OtherMode, "THROW"},
	19: {state.OtherMode, "AVOID_ADSB"}, 20: {state.Offboard, "GUIDED_NOGPS"}, 21: {state.Return, "SMART_RTL"},
	22: {state.PosCtl, "FLOWHOLD"}, 23: {state.Follow, "FOLLOW"}, 24: {state.PosCtl, "ZIGZAG"}, 25: {state.OtherMode, "SYSTEMID"},
	26: {state.OtherMode, "AUTOROTATE"}, 27: {state.Return, "AUTO_RTL"}, 28: {state.OtherMode, "TURTLE"},
}

// Release 4.7 renamed these and moved from centimetres to metres. The newer name is first.
var (
	copterReturnHeight = []string{"RTL_ALT_M", "RTL_ALT"}
	copterReturnFinal  = []string{"RTL_ALT_FINAL_M", "RTL_ALT_FINAL"}
	copterCruise       = []string{"WP_SPD", "WPNAV_SPEED"}
	copterStation      = []string{"MAV_GCS_SYSID", "SYSID_MYGCS"}
	copterRally        = []string{"RALLY_TOTAL"}
	copterIdle         = []string{"DISARM_DELAY"}
	copterLinkLoss     = []string{"FS_GCS_ENABLE"}
	copterLowBattery   = []string{"BATT_FS_LOW_ACT"}
)

func metric[T ~float64](name string, v float64) T {
	if name == "RTL_ALT" || name == "WPNAV_SPEED" {
		return T(v / 100)
	}
	return T(v)
}

func (arduCopter) Mode(custom uint32) state.Mode   { return copterModes.mode(custom) }
func (arduCopter) Successor(uint32) (uint32, bool) { return 0, false }
func (arduCopter) Encoding() exchange.Encoding     { return exchange.Cast }
func (arduCopter) Streams() []uint32               { return []uint32{mav.MsgEkfStatusReport} }

func (arduCopter) Watched() [][]string {
	return [][]string{copterReturnHeight, copterReturnFinal, copterCruise, copterStation, copterIdle, copterLinkLoss, copterLowBattery, copterRally}
}

func (arduCopter) Settings(p map[string]float64) state.Settings {
	return state.Settings{
		ReturnHeight:       setting(p, copterReturnHeight, metric[geo.AboveHome]),
		ReturnHovers:       setting(p, copterReturnFinal, nonZero),
		Cruise:             setting(p, copterCruise, metric[geo.Speed]),
		Rally:              setting(p, copterRally, nonZero),
		IdleDisarm:         setting(p, copterIdle, seconds),
		LinkFailsafe:       setting(p, copterLinkLoss, nonZero),
		LinkFailsafeSystem: setting(p, copterStation, plain[int]),
		BatteryFailsafe:    setting(p, copterLowBattery, nonZero),
	}
}

func (arduCopter) Landed(hb mav.Heartbeat) (state.Landed, bool) {
	switch {
	case hb.SystemStatus == mav.MAV_STATE_STANDBY, hb.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED == 0: // old releases are always "active"
		return state.OnGround, true
	case hb.SystemStatus == mav.MAV_STATE_ACTIVE:
		return state.Airborne, true
	}
	return 0, false
}

func (arduCopter) setMode(ctx context.Context, p Port, mode uint32) error {
	return enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_SET_MODE, What: "the change to " + copterModes[mode].name,
		Params: [7]float32{mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, float32(mode)}}, mode)
}

// A flight ends in LAND, RTL or AUTO, none of which can be armed in.
func (d arduCopter) Park(ctx context.Context, p Port) error {
	if s := p.Snapshot(); inMode(copterGuided)(&s) {
		return nil
	}
	return d.setMode(ctx, p, copterGuided)
}

func (d arduCopter) Arm(ctx context.Context, p Port) error {
	if err := d.Park(ctx, p); err != nil {
		return err
	}
	return arm(ctx, p)
}

func (d arduCopter) Takeoff(ctx context.Context, p Port, l Leg) error {
	if err := d.Park(ctx, p); err != nil {
		return err
	}
	// It reports itself on the ground for seconds yet, and refuses a repeat once it has lifted.
	return exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_NAV_TAKEOFF, What: "the take-off", Params: [7]float32{6: float32(l.Height)},
		TrustAck: true, Shows: (*state.Snapshot).Flying, Probes: []uint32{mav.MsgExtendedSysState}})
}

// DO_REPOSITION ignores its speed and yaw and resets both, so they follow as commands of their own.
func (d arduCopter) Goto(ctx context.Context, p Port, l Leg) (bool, error) {
	err := reposition(ctx, p, l, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT,
		[7]float32{1: mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE, 6: float32(l.Height)}, copterGuided)
	if err != nil {
		return false, err
	}
	if err := d.SetSpeed(ctx, p, l.Speed); err != nil {
		return true, err
	}
	// An absolute heading, the short way round, so that a repeat turns no further.
	return true, exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_CONDITION_YAW, What: "the turn", Params: [7]float32{float32(l.Heading)}})
}

func (arduCopter) GotoCarriesSpeed() bool { return false }

func (arduCopter) SetSpeed(ctx context.Context, p Port, v geo.Speed) error {
	return exchange.Run(ctx, p, changeSpeed(v))
}

// BRAKE ignores the sticks. Selecting GUIDED while in GUIDED would stop nothing.
func (d arduCopter) Hold(ctx context.Context, p Port) error {
	err := d.setMode(ctx, p, copterBrake)
	if !fault.Is(err, fault.Refused) {
		return err
	}
	// Small boards are built without BRAKE. Entering GUIDED stops the vehicle, and so does a zero velocity within it.
	if d.Park(ctx, p) != nil {
		return err
	}
	const velocityOnly = 0b1101_1100_0111
	to := p.Target()
	return p.Send(&mav.SetPositionTargetLocalNed{TargetSystem: to.System, TargetComponent: to.Component,
		CoordinateFrame: mav.MAV_FRAME_LOCAL_NED, TypeMask: velocityOnly})
}

func (arduCopter) Land(ctx context.Context, p Port) error {
	return comeDown(ctx, p, exchange.Command{ID: mav.MAV_CMD_NAV_LAND, What: "the landing"}, copterLand)
}

func (arduCopter) Return(ctx context.Context, p Port) error {
	return comeDown(ctx, p, exchange.Command{ID: mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, What: "the return"}, copterRTL)
}

// Slot 0 is home, whatever is sent there.
func (arduCopter) FirstItem() int { return 1 }

func (d arduCopter) Compile(c Course) Plan {
	plan := Plan{Items: []mav.MissionItemInt{{Command: mav.MAV_CMD_NAV_WAYPOINT, Frame: mav.MAV_FRAME_GLOBAL, Autocontinue: 1}}, First: d.FirstItem(), Lingers: true}
	plan.add(c, dialect{turnsByItem: true, lateSpeed: true, hasty: true, blank: func(h geo.AboveHome) mav.MissionItemInt {
		return mav.MissionItemInt{Frame: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT, Z: float32(h)}
	}})
	return plan
}

// MISSION_START resumes at the old mission's index, so that is wound back first.
func (arduCopter) StartMission(ctx context.Context, p Port, plan Plan) error {
	err := exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_SET_MISSION_CURRENT, What: "the rewinding of the mission",
		Params: [7]float32{float32(plan.First)}})
	if fault.Is(err, fault.Refused) && rewindByMessage(ctx, p, plan) {
		err = nil
	}
	if err != nil {
		return err
	}
	return enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_MISSION_START, What: "the mission start"}, copterAuto)
}

// rewindByMessage is for releases before DO_SET_MISSION_CURRENT. Only MISSION_CURRENT confirms it.
func rewindByMessage(ctx context.Context, p Port, plan Plan) bool {
	const tries = 6
	to, start := p.Target(), time.Now()
	rewound := func(s *state.Snapshot) bool { return s.Progress.Since(start) && s.Progress.Value.Seq <= plan.Seqs[0] }
	for range tries {
		if p.Send(&mav.MissionSetCurrent{TargetSystem: to.System, TargetComponent: to.Component, Seq: uint16(plan.First)}) != nil {
			return false
		}
		if exchange.Await(ctx, p, reportWait/tries, rewound, mav.MsgMissionCurrent) {
			return true
		}
	}
	return false
}
