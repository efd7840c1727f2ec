package sim

import (
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/payload"
	"mavgate/internal/sim/scene"
)

// The camera's mounting.
const (
	// CameraHeight is how far above the feet it sits.
	CameraHeight geo.Meters = 0.15
	// FixedCameraPitch is how it is tilted on a vehicle that has no gimbal.
	FixedCameraPitch geo.Degrees = -30
)

// surroundings is the scene that a vehicle flies in.
type surroundings struct {
	solid *scene.Solid
	// pad is where this vehicle's field begins in it.
	pad    airframe.Vec
	struck string
}

// SetScene surrounds the vehicle with objects, whose places count from origin.
func (c *Controls) SetScene(s *scene.Solid, origin geo.LatLon) {
	c.with(func(h *onboard.Hardware) {
		east, north := origin.To(h.Field.Origin)
		c.core.around.solid, c.core.around.pad = s, airframe.Vec{E: float64(east), N: float64(north)}
	})
}

// Sight is the scene and the camera's true place in it, with the autopilot's time since it booted.
func (c *Controls) Sight() (s *scene.Solid, eye scene.Eye, uptime time.Duration) {
	c.with(func(h *onboard.Hardware) {
		at := h.Craft.Pos.Add(c.core.around.pad)
		s, uptime = c.core.around.solid, c.core.board.Now
		eye = scene.Eye{East: at.E, North: at.N, Up: at.U + float64(CameraHeight), Yaw: h.Craft.Yaw}
		roll, pitch := h.Craft.Lean()
		for _, d := range c.core.devices {
			if g, ok := d.(*payload.Gimbal); ok {
				if !g.Leans {
					roll, pitch = 0, 0
				}
				eye = eye.Panning(roll, pitch, geo.Degrees(g.Yaw).Radians(), geo.Degrees(g.Pitch).Radians())
				return
			}
		}
		eye = eye.Leaning(roll, pitch, FixedCameraPitch.Radians())
	})
	return s, eye, uptime
}

// collide wrecks a craft that touches an object. It falls from there.
func (a *surroundings) collide(craft *airframe.Craft) {
	if a.solid == nil || craft.OnGround || craft.Crashed {
		return
	}
	at := craft.Pos.Add(a.pad)
	if a.struck = a.solid.Struck(at.E, at.N, at.U); a.struck != "" {
		craft.Crashed, craft.Vel = true, airframe.Vec{}
	}
}
