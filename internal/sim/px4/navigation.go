package px4

import (
	"math"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// navigation is the target that the automatic modes fly to.
type navigation struct {
	leg      airframe.Leg
	since    time.Duration // when the target was set
	lift     bool          // the target may lift the vehicle off the ground
	liftedAt time.Duration
	climbing bool // a takeoff from the ground is under way

	speed    float64 // from DO_CHANGE_SPEED, until the mode changes
	legSpeed float64 // from DO_REPOSITION, for that leg alone

	// What NAV_TAKEOFF asked for.
	takeoffAsked bool
	takeoffAt    geo.LatLon
	takeoffAMSL  float64
}

func (v *vehicle) limits() airframe.Limits {
	speed := v.Param(cruiseSpeed)
	if v.nav.legSpeed > 0 {
		speed = v.nav.legSpeed
	} else if v.nav.speed > 0 {
		speed = v.nav.speed
	}
	return airframe.Limits{
		Speed: min(speed, v.Param(maxSpeed)), Up: v.Param(speedUp), Down: v.Param(speedDown), Sag: 0.3,
		Accel: v.Param(accelFlat), Approach: v.Param(accelFlat) / 2, Jerk: v.Param(jerkAuto) / 2, Vertical: 2,
	}.Bounded()
}

// brakingLimits put the stopping point where the firmware's own estimate of it lies.
func (v *vehicle) brakingLimits() airframe.Limits {
	l := v.limits()
	l.Accel = l.Approach
	return l
}

func (v *vehicle) yawRate() float64 { return geo.Degrees(v.Param(yawRateAuto)).Radians() }

// stopHere is how every mode begins: it brakes, and on the ground it idles.
func (v *vehicle) stopHere() {
	n := &v.nav
	n.speed, n.legSpeed, n.lift, n.climbing, n.since = 0, 0, false, false, v.Now
	n.leg = v.Ctl.LegTo(v.Ctl.StoppingPoint(v.brakingLimits()))
	v.Ctl.Turn(0, 0)
}

// goTo sets the target. A yaw of NaN points the nose along the way.
func (v *vehicle) goTo(target airframe.Vec, yaw float64) {
	n := &v.nav
	if !n.lift {
		n.since = v.Now
	}
	n.leg, n.lift, n.climbing = v.Ctl.LegTo(target), target.U > v.Pos().U, false
	if geo.Finite(yaw) {
		v.Ctl.Face(yaw, v.yawRate())
	} else if n.leg.From.Range(target) > v.Param(acceptRadius) {
		v.Ctl.Face(target.Sub(n.leg.From).Bearing(), v.yawRate())
	}
}

func (v *vehicle) flyLeg() {
	if !v.Landed || v.nav.lift && v.liftOff() {
		v.Ctl.Follow(v.nav.leg, v.limits())
	}
}

// arrived reports whether the target is within the acceptance radius, and near enough in height.
func (v *vehicle) arrived(radius float64) bool {
	return !v.Landed && v.Pos().Range(v.nav.leg.To) <= max(radius, 0.1) && v.atHeight()
}

func (v *vehicle) atHeight() bool {
	return math.Abs(v.nav.leg.To.U-v.Pos().U) <= max(v.Param(acceptHeight), 0.1)
}

// startTakeoff takes the altitude as above sea level, and 0, 0 as a place.
func (v *vehicle) startTakeoff() {
	if !v.Armed {
		return
	}
	n := &v.nav
	target := v.Pos().Add(airframe.Vec{U: v.Param(takeoffAlt)})
	if n.takeoffAsked && n.takeoffAt.Valid() {
		target = v.Field.Local(n.takeoffAt, 0).WithUp(target.U)
	}
	if n.takeoffAsked && geo.Finite(n.takeoffAMSL) {
		target.U = n.takeoffAMSL - v.Field.AMSL
	}
	n.takeoffAsked = false
	if target.U <= v.Pos().U {
		v.warn("Already higher than takeoff altitude")
		target.U = v.Pos().U
	}
	v.climbTo(target)
}

func (v *vehicle) climbTo(target airframe.Vec) {
	v.goTo(target, v.Craft.Yaw)
	v.nav.climbing = v.Craft.OnGround
}

// climb flies a takeoff, and reports whether it is high enough to count as done.
func (v *vehicle) climb() bool {
	if v.Landed && (!v.nav.lift || !v.liftOff()) {
		return false
	}
	const unstick = 2 // s of thrust before the craft moves
	l := v.limits()
	ramp := (v.Since(v.nav.liftedAt).Seconds() - unstick) / max(v.Param(takeoffRamp), 0.1)
	if l.Vertical = 0.7; v.nav.climbing {
		l.Up = airframe.Clamp(v.Param(takeoffSpeed), 0.1, l.Up) * airframe.Clamp(ramp, 0, 1)
	}
	v.Ctl.Over(v.nav.leg.To, v.Ctl.ClimbRate(v.nav.leg.To.U, l), l)
	return v.atHeight() && !v.Craft.OnGround
}

// flyTakeoff ends in Hold, which keeps the takeoff's target, or starts the stored mission if so set.
func (v *vehicle) flyTakeoff() {
	switch {
	case !v.climb():
	case v.Param(takeoffAct) == 1 && v.mission.valid:
		v.intend(missionMode)
	default:
		height := v.nav.leg.To.U
		v.intend(hold)
		v.nav.leg.To.U = height
	}
}

// descend lands on the target, ever more slowly. Without a position it drifts.
func (v *vehicle) descend() {
	if v.Landed {
		return
	}
	l, height := v.limits(), v.Height()
	slow, low := v.Param(landSpeed), v.Param(landAltSlow)
	rate := slow + (l.Down-slow)*airframe.Clamp((height-low)/(v.Param(landAltFast)-low), 0, 1)
	if height < v.Param(landAltCrawl) {
		rate = v.Param(landCrawl)
	}
	if !v.HasPosition {
		v.Ctl.Coast(-airframe.Clamp(slow, 0.1, 3), l)
		v.nav.leg.To = v.Pos()
		return
	}
	v.Ctl.Over(v.nav.leg.To, -airframe.Clamp(rate, 0.1, 3), l)
}

type rtlStage int

const (
	rtlClimb rtlStage = iota
	rtlReturn
	rtlWait
	rtlLand
)

type rtl struct {
	stage       rtlStage
	destination airframe.Vec
	waited      onboard.Condition
}

// startRTL heads for the nearer of home and a rally point, and measures the return height from that point.
func (v *vehicle) startRTL() {
	v.rtl = rtl{destination: v.Home}
	if rally, ok := v.NearestRally(); ok && v.Pos().Range(rally) < v.Pos().Range(v.Home) {
		v.rtl.destination = rally
	}
	if v.Landed {
		return
	}
	base := v.rtl.destination.U
	height := max(base+v.returnHeight(v.Pos().Range(v.rtl.destination)), v.Pos().U)
	v.inform("RTL: start return at %.0f m (%.0f m above destination)", v.Field.AMSL+height, height-base)
	v.goTo(v.nav.leg.To.WithUp(height), v.Craft.Yaw)
}

// returnHeight is above the destination, and lower within a cone around it.
func (v *vehicle) returnHeight(distance float64) float64 {
	height, radius, angle := v.Param(rtlReturnAlt), v.Param(acceptRadius), v.Param(rtlConeAngle)
	switch {
	case angle <= 0 || distance > v.Param(rtlMinDist):
		return height
	case distance <= radius:
		return min(2*distance, height)
	default:
		return min(max(distance/math.Tan(geo.Degrees(min(angle, 89)).Radians()), 2*radius), height)
	}
}

func (v *vehicle) flyRTL() {
	r := &v.rtl
	if r.stage == rtlLand {
		v.descend()
		return
	}
	v.flyLeg()
	delay := v.Param(rtlLandDelay)
	switch there := v.arrived(v.Param(acceptRadius)); {
	case !there:
	case r.stage == rtlClimb:
		r.stage = rtlReturn
		v.goTo(r.destination.WithUp(v.nav.leg.To.U), math.NaN())
	case r.stage == rtlReturn && delay != 0:
		r.stage = rtlWait
		v.goTo(r.destination.WithUp(min(r.destination.U+v.Param(rtlDescendAlt), v.nav.leg.To.U)), math.NaN())
	case delay >= 0 && r.waited.Held(true, v.Now, onboard.Seconds(delay)):
		r.stage, v.nav.leg.To = rtlLand, r.destination
		v.inform("RTL: land at destination")
	}
}
