package vehicle

// trusts judges ArduCopter's position flags. By optical flow it calls its position relative for ever, even with an origin.
// But a relative position that is left after an absolute one may be dead reckoning, which drifts.
func (v *Vehicle) trusts(absolute, relative bool) bool {
	c, boot := &v.control, v.now.Boots+1
	if absolute {
		c.absoluteIn = boot
	}
	return absolute || relative && c.absoluteIn != boot
}
