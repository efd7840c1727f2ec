package airframe

import "math"

const (
	// The gains that hold the estimate on the reference.
	positionGain = 3.0
	velocityGain = 3.2
	windGain     = 1.0

	shapingGain = 4.0 // 1/s, from the reference's velocity error to its acceleration
	yawGain     = 5.0

	// The reference waits for a craft that cannot keep up, in a gale or against the ground.
	flatLeash     = 4.0
	verticalLeash = 1.0

	sagTime = 8.0 // s
)

// Limits shape a movement. Speeds are in m/s, accelerations in m/s² and the jerk in m/s³.
type Limits struct {
	Speed, Up, Down float64
	Accel           float64 // horizontal
	Approach        float64 // the gentler deceleration that is planned for arriving
	Jerk            float64 // how fast the horizontal acceleration builds
	Vertical        float64 // vertical acceleration
	Sag             float64 // the share of Speed that comes only slowly, as an integrator learns the drag
}

// Bounded keeps limits that come from parameters, which no firmware checks, within what the craft can do.
func (l Limits) Bounded() Limits {
	l.Speed, l.Up, l.Down = Clamp(l.Speed, 0.1, 20), Clamp(l.Up, 0.1, 8), Clamp(l.Down, 0.1, 8)
	l.Accel, l.Approach = Clamp(l.Accel, 0.2, 5), Clamp(l.Approach, 0.1, 4)
	l.Jerk, l.Vertical = Clamp(l.Jerk, 0.2, 20), Clamp(l.Vertical, 0.2, 4)
	return l
}

// Controller moves a reference point within limits and makes the craft's estimate follow it, so an error in
// the estimate moves the real craft. Call one of its flying methods in each step, then Demand; with none
// the motors idle.
type Controller struct {
	Pos, Vel Vec // the reference

	craft    *Craft
	acc      Vec
	wind     Vec // the learnt thrust that the wind takes
	settled  Vec // the velocity whose drag has been learnt; see Limits.Sag
	flying   bool
	coasting bool
	push     Vec  // the thrust while coasting
	raw      bool // push holds the vertical thrust too

	turn, turnRate float64 // the radians left to turn, and the most per second
}

// NewController returns a controller at rest.
func NewController(c *Craft) *Controller { return &Controller{craft: c, Pos: c.Est.Pos} }

// Move flies at a velocity. Zero stops, and then holds the position.
func (c *Controller) Move(velocity Vec, l Limits) {
	c.shape(velocity.Flat().Limit(l.Speed).WithUp(Clamp(velocity.U, -l.Down, l.Up)), l, l.Jerk)
}

// Coast holds a climb rate with the wings level, so the craft drifts with the wind.
func (c *Controller) Coast(climb float64, l Limits) {
	c.Move(Vec{U: climb}, l)
	c.coasting = true
}

// shape advances the reference by one step towards a velocity.
func (c *Controller) shape(want Vec, l Limits, jerk float64) {
	if !want.Finite() {
		want = Vec{}
	}
	change := want.Sub(c.Vel).Scale(shapingGain)
	built := math.Max(c.acc.Dot(change.Flat().Unit()), 0)
	c.acc = change.Flat().Limit(math.Min(l.Accel, built+jerk*dt)).WithUp(Clamp(change.U, -l.Vertical, l.Vertical))
	c.Vel = c.Vel.Add(c.acc.Scale(dt))
	c.Pos = c.Pos.Add(c.Vel.Scale(dt))
	c.settled = c.settled.Add(c.Vel.Sub(c.settled).Scale(dt / sagTime))
	c.flying = true
}

// Face turns the short way to a heading, at no more than rate. Both are in radians.
func (c *Controller) Face(heading, rate float64) { c.Turn(WrapPi(heading-c.craft.Yaw), rate) }

// Turn turns clockwise by an angle, at no more than rate. Both are in radians.
func (c *Controller) Turn(angle, rate float64) {
	const fastest = 4
	if math.IsNaN(angle) {
		angle = 0
	}
	c.turn, c.turnRate = angle, Clamp(rate, 0, fastest)
}

// Spin turns at a rate, in radians a second, until told otherwise.
func (c *Controller) Spin(rate float64) { c.Turn(math.Copysign(math.Inf(1), rate), math.Abs(rate)) }

// Turning reports whether a turn is still under way.
func (c *Controller) Turning() bool { return math.Abs(c.turn) > 0.03 }

// Pressing reports whether the controller is pushing the craft into the ground.
func (c *Controller) Pressing() bool {
	return c.craft.OnGround && (!c.flying || c.Vel.U < -0.05 || c.Pos.U < c.craft.Est.Pos.U-verticalLeash/2)
}

// Demand ends the step, and returns what the motors are to do.
func (c *Controller) Demand(armed bool) Demand {
	flying, coasting, est := c.flying && armed, c.coasting, c.craft.Est
	push, raw := c.push, c.raw
	c.flying, c.coasting, c.push, c.raw = false, false, Vec{}, false
	if !flying {
		c.Pos, c.Vel, c.acc, c.wind, c.settled = est.Pos, c.craft.Vel, Vec{}, Vec{}, Vec{}
		if armed {
			return Demand{Motors: Idling}
		}
		return Demand{}
	}
	if coasting || c.craft.OnGround {
		c.Pos, c.Vel, c.acc = est.Pos.WithUp(c.Pos.U), c.craft.Vel.WithUp(c.Vel.U), Vec{U: c.acc.U}
	}
	miss := c.Pos.Sub(est.Pos)
	miss = miss.Flat().Limit(flatLeash).WithUp(Clamp(miss.U, -verticalLeash, verticalLeash))
	c.Pos = est.Pos.Add(miss)
	c.wind = c.wind.Add(miss.Flat().Scale(windGain * dt)).Limit(maxLean)

	thrust := c.acc.Add(c.Vel.Scale(drag)).Add(c.wind).
		Add(miss.Scale(positionGain)).Add(c.Vel.Sub(est.Vel).Scale(velocityGain))
	if raw {
		thrust, c.Pos, c.Vel = push, est.Pos, c.craft.Vel
	} else if coasting {
		thrust = push.WithUp(thrust.U)
	}
	c.turn -= c.craft.YawRate * dt
	return Demand{Motors: Lifting, Thrust: thrust, YawRate: Clamp(c.turn*yawGain, -c.turnRate, c.turnRate)}
}
