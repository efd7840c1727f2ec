package envelope

// The schemas of these tools do not say which arguments go together, so drawn from them they would hardly ever send a frame.
var _ = aimed(map[string]func(*commander) object{
	"zoom_camera":  func(c *commander) object { return c.lens("in", "out") },
	"focus_camera": func(c *commander) object { return c.lens("near", "far") },
	"track_in_image": func(c *commander) object {
		return oneOf(c.dice, object{"shape": "point", "region": []float64{0.5, 0.5, 0.1}}, object{"shape": "rectangle", "region": []float64{0.1, 0.1, 0.6, 0.6}}, object{"shape": "stop"})
	},
	"set_camera_setting": func(c *commander) object {
		return object{"name": "CAM_EXPMODE", "option": oneOf(c.dice, "manual", "auto")}
	},
	"move_winch": func(c *commander) object {
		return oneOf(c.dice, object{"length_m": c.between(0, 2)}, object{"rate_m_s": c.between(0, 1), "duration_s": c.between(1, 3)})
	},
})

func (c *commander) lens(directions ...string) object {
	return oneOf(c.dice, object{"percent": c.between(0, 100)}, object{"direction": oneOf(c.dice, directions...), "duration_s": c.between(0.5, 4)})
}
