package airframe

// Air is the velocity of the air, gusts included.
func (c *Craft) Air() Vec { return c.wind.Mean.Add(c.gust.Limit(c.wind.Gust)) }

// Load is the force along the rotors' axis in units of the weight, as an accelerometer feels it.
func (c *Craft) Load() float64 {
	if c.OnGround {
		return 1
	}
	return c.thrust.WithUp(c.thrust.U+gravity).Len() / gravity
}
