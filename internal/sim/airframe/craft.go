// Package airframe is the physical half of the simulator: a point-mass multicopter over flat ground, its
// battery and its state estimate, and the position controller that both firmware personalities fly it with.
package airframe

import (
	"math"
	"math/rand/v2"
	"time"
)

// Step is the simulated time that one physics step covers.
const Step = 20 * time.Millisecond

const (
	dt      = float64(Step) / float64(time.Second)
	gravity = 9.80665

	drag       = 0.35 // 1/s; a fall from 15 m ends at about 14 m/s, as on ArduCopter's own model
	thrustLag  = 0.1  // s for the attitude to follow a demand
	maxLean    = 6.5  // m/s² of horizontal thrust
	maxLift    = 6.0  // m/s² beyond hovering, up or down
	crashSpeed = 4.0  // m/s; the 2.5 m/s of a low throttle stick is only a hard landing

	noiseEvery = 5 // steps between two draws of the noise
	gustTime   = 3 // s over which a gust keeps its strength
)

// Motors is what the motors are doing.
type Motors int

// The motor states.
const (
	Stopped Motors = iota
	Idling
	Lifting
)

// Demand is the controller's output for one step.
type Demand struct {
	Motors  Motors
	Thrust  Vec     // m/s², beyond what hovering takes
	YawRate float64 // rad/s
}

// Wind is the motion of the air.
type Wind struct {
	Mean Vec
	Gust float64 // m/s that gusts add, at most
}

// Noise is the standard deviation of the estimator's errors.
type Noise struct{ Horizontal, Vertical, Velocity float64 }

// Estimate is where the autopilot believes the craft to be.
type Estimate struct{ Pos, Vel Vec }

// Craft is the true state of the aircraft. The ground is the plane U = 0.
type Craft struct {
	Pos, Vel     Vec
	Yaw, YawRate float64 // radians
	OnGround     bool
	Crashed      bool // it hit an object, or the ground too fast, and will not fly again
	Stuck        bool // it cannot leave the ground
	Battery      Battery
	Est          Estimate
	Bias         Vec // what false positions from outside add to the estimate

	thrust             Vec
	wind               Wind
	noise              Noise
	gust               Vec
	posError, velError Vec
	rand               *rand.Rand
	steps              int
}

// New puts a craft on the ground at the origin, facing north, with a full battery.
func New(wind Wind, noise Noise, r *rand.Rand) *Craft {
	return &Craft{OnGround: true, Battery: Battery{Charge: 1, Capacity: DefaultCapacity}, wind: wind, noise: noise, rand: r}
}

// CanLift reports whether thrust would raise the craft.
func (c *Craft) CanLift() bool { return !c.Crashed && !c.Stuck && c.Battery.Charge > 0 }

// Advance moves the craft on by one Step.
func (c *Craft) Advance(d Demand) {
	if c.steps%noiseEvery == 0 {
		c.drawNoise()
	}
	c.steps++

	want := Vec{U: -gravity}
	c.YawRate = 0
	if d.Motors == Lifting && c.Battery.Charge > 0 && !c.Crashed && (!c.OnGround || c.CanLift()) {
		want = d.Thrust.Flat().Limit(maxLean).WithUp(Clamp(d.Thrust.U, -maxLift, maxLift))
		if !c.OnGround {
			c.YawRate = d.YawRate
		}
	}
	c.thrust = c.thrust.Add(want.Sub(c.thrust).Scale(dt / thrustLag))
	c.Yaw = WrapPi(c.Yaw + c.YawRate*dt)
	c.move()
	c.Battery.drain(d.Motors, c.thrust.WithUp(c.thrust.U+gravity).Len()/gravity)
	c.Est = Estimate{Pos: c.Pos.Add(c.posError).Add(c.Bias), Vel: c.Vel.Add(c.velError)}
}

func (c *Craft) move() {
	if c.OnGround && c.thrust.U <= 0 {
		return
	}
	airspeed := c.Vel.Sub(c.wind.Mean).Sub(c.gust.Limit(c.wind.Gust))
	c.Vel = c.Vel.Add(c.thrust.Sub(airspeed.Scale(drag)).Scale(dt))
	c.Pos = c.Pos.Add(c.Vel.Scale(dt))
	c.OnGround = c.Pos.U <= 0
	if c.OnGround {
		c.Crashed = c.Crashed || c.Vel.Len() > crashSpeed
		c.Pos.U, c.Vel = 0, Vec{}
	}
}

func (c *Craft) drawNoise() {
	const positionTime, velocityTime = 8, 1.5 // s over which an error persists
	n := c.noise
	c.posError = c.wander(c.posError, n.Horizontal, n.Vertical, positionTime)
	c.velError = c.wander(c.velError, n.Velocity, n.Velocity*0.7, velocityTime)
	if c.wind.Gust > 0 {
		c.gust = c.wander(c.gust, c.wind.Gust/2, 0, gustTime)
	}
}

// wander advances a Gauss-Markov process with the given standard deviations and correlation time.
func (c *Craft) wander(v Vec, horizontal, vertical, seconds float64) Vec {
	keep := 1 - noiseEvery*dt/seconds
	kick := Vec{c.rand.NormFloat64() * horizontal, c.rand.NormFloat64() * horizontal, c.rand.NormFloat64() * vertical}
	return v.Scale(keep).Add(kick.Scale(math.Sqrt(1 - keep*keep)))
}

// Lean is the roll and pitch, in radians, that give the present thrust.
func (c *Craft) Lean() (roll, pitch float64) {
	if c.OnGround {
		return 0, 0
	}
	body := c.thrust.Rotate(-c.Yaw)
	return math.Atan(body.E / gravity), -math.Atan(body.N / gravity)
}

// Throttle is the share of full thrust in use, from 0 to 1.
func (c *Craft) Throttle() float64 {
	return Clamp(HoverThrottle*(1+c.thrust.U/gravity), 0, 1)
}
