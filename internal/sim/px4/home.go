package px4

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	// After a takeoff PX4 keeps correcting home's altitude from the raw GPS altitude, whose noise then
	// shows in HOME_POSITION and in every relative altitude.
	homeCorrectionTime   = 2 * time.Minute
	homeCorrectionNoise  = 0.55 // m
	homeCorrectionChance = 0.1  // in each tenth of a second

	homeFollowDistance = 2 // m that a disarmed vehicle must move for home to follow
)

type homeKeeping struct {
	manual       bool    // DO_SET_HOME placed it
	level        float64 // its height without the noise
	correctUntil time.Duration
}

func (v *vehicle) moveHome() {
	if v.HasHome && v.HasPosition && !v.home.manual {
		v.Home, v.home = v.Pos(), homeKeeping{level: v.Pos().U}
	}
}

func (v *vehicle) keepHome() {
	switch {
	case v.FindOrigin():
	case !v.Armed:
		if v.Craft.OnGround && v.Pos().Sub(v.Home).Len() > homeFollowDistance {
			v.moveHome()
		}
	case !v.home.manual && v.HasFix() && v.Now < v.home.correctUntil && v.Rand.Float64() < homeCorrectionChance:
		v.Home.U = v.home.level + homeCorrectionNoise*v.Rand.NormFloat64()
	}
}

func (v *vehicle) homeCommand(cmd onboard.Command) onboard.Result {
	home := v.Field.Local(cmd.At, cmd.Z)
	switch {
	case !v.HasHome || !v.HasPosition:
		return mav.MAV_RESULT_TEMPORARILY_REJECTED
	case cmd.P1 > 0.5:
		home = v.Pos()
	case !cmd.At.Valid() || !home.Finite():
		return mav.MAV_RESULT_DENIED
	}
	v.Home, v.home = home, homeKeeping{manual: true}
	return mav.MAV_RESULT_ACCEPTED
}
