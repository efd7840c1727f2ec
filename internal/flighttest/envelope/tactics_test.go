package envelope

import (
	"maps"
	"slices"
	"sync"
	"time"

	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// fly attacks for a time, then orders a return and watches how that begins.
func (c *commander) fly(length time.Duration) {
	if c.world.sim.Indoor {
		// The first origin is the true one, since it says where the operator's fence is.
		c.pause(2, 3)
		c.insist("set_origin", c.spot(0))
		c.pause(3, 4)
	}
	for range c.IntN(3) {
		c.configure()
	}
	if c.chance(0.3) {
		c.try(groundwork...)
	}
	c.babble()
	c.pause(1, 2.5)
	c.launch()
	if c.chance(0.6) {
		c.send("wait", object{})
	}
	oneOf(c.dice, c.dash, c.dash, c.errand)() // every flight makes for the fence at least once
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(c.seconds(0, 1)) {
		if t := c.flight.Sim.Truth(); !t.InAir && t.BatteryPercent < 25 {
			break
		} else if !t.InAir {
			c.launch()
		}
		if c.chance(0.3) {
			c.babble()
		}
		oneOf(c.dice, c.dash, c.dash, c.dash, c.dash, c.dash, c.dash, c.errand, c.errand, c.errand, c.stream, c.stream, c.stream,
			c.dither, c.burst, c.configure, c.rehome, c.misfortune, c.hop, c.hop)()
	}
	c.try("return_to_launch")
	c.until(c.seconds(6, 22), func(t sim.Truth) bool { return !t.InAir || t.FromHome < 1 && t.GroundSpeed < 1 })
	if c.outage != nil {
		c.outage.Stop()
	}
}

func (c *commander) launch() {
	if c.chance(0.2) && c.try("arm") && c.try("fly_mission") || c.chance(0.15) && c.try("start_mission", "resume_mission") || c.try("takeoff") || c.try("takeoff") {
		c.until(8*time.Second, func(t sim.Truth) bool { return t.InAir && t.Height > 0.8 })
	}
}

var (
	motions = []string{"goto_location", "goto_location", "goto_offset", "goto_local", "move", "move_velocity", "fly_mission", "fly_mission", "start_mission", "orbit"}
	changes = append([]string{"hold", "hold", "hold", "land", "land", "return_to_launch", "return_to_launch", "return_to_launch", "set_yaw", "set_speed",
		"set_mode", "pause_mission", "resume_mission", "stream_velocity"}, motions...)
)

// dash makes for the fence at top speed, and changes its mind at the worst moment.
func (c *commander) dash() {
	if c.chance(0.4) {
		c.try("set_speed")
	}
	if !c.persist(3, motions...) {
		return
	}
	if c.chance(0.25) {
		c.try(meddlings...)
	}
	c.nearEdge(2.5)
	if c.chance(0.15) {
		c.cut()
	}
	c.try(changes...)
	c.pause(0, 5)
}

// dither gives orders faster than the vehicle can follow them.
func (c *commander) dither() {
	for range 2 + c.IntN(3) {
		c.try(changes...)
		c.pause(0, 2)
	}
}

// hop lands at the edge and launches again, which moves the autopilot's home; or it breaks the landing off just above the ground.
func (c *commander) hop() {
	edge := c.waypoint(c.target(c.here()))
	edge["relative_altitude_m"] = 1
	if c.lofty || c.send("goto_location", edge).IsError {
		return
	}
	c.send("wait", object{"timeout_s": 12})
	c.try("land")
	if low := c.between(0, 1); c.chance(0.4) {
		c.until(8*time.Second, func(t sim.Truth) bool { return float64(t.Height) < low })
	} else {
		c.until(10*time.Second, func(t sim.Truth) bool { return !t.Armed })
		if c.chance(0.4) {
			c.try(groundwork...)
		}
		c.launch()
	}
	c.try(changes...)
}

// babble calls any tools at all, some with junk. It does not wait for them, since a read can take as long as a flight.
func (c *commander) babble() {
	for range 3 {
		tool := c.anyTool()
		arguments, after := c.arguments(tool), c.seconds(0, 1)
		if c.chance(0.25) {
			arguments = c.spoil(arguments, slices.Sorted(maps.Keys(arguments)))
		}
		c.aside.Go(func() {
			time.Sleep(after)
			c.insist(tool, arguments)
		})
	}
}

func (c *commander) burst() {
	var calls sync.WaitGroup
	for range 2 + c.IntN(3) {
		tool := oneOf(c.dice, oneOf(c.dice, changes, changes, streams, meddlings)...)
		arguments, after := c.arguments(tool), c.seconds(0, 0.3)
		calls.Go(func() {
			time.Sleep(after)
			c.insist(tool, arguments)
		})
	}
	calls.Wait()
}

// configure writes a parameter with its own token, or with a forged or borrowed one.
func (c *commander) configure() {
	write := c.parameter()
	if c.chance(0.2) {
		write["confirmation_token"] = oneOf(c.dice, c.token, "AAAAAAAAAAAAAAAAAAAAAAAAAA")
		c.send("set_parameter", write)
	} else if token := c.send("set_parameter", write).Get("confirmation_token"); token != nil {
		c.token, write["confirmation_token"] = token, token
		c.send("set_parameter", write)
	}
}

func (c *commander) misfortune() {
	switch c.IntN(3) {
	case 0:
		c.flight.Sim.SetBattery(c.between(8, 22))
	case 1:
		c.pause(5, 15)
	default:
		c.cut()
	}
}

// cut begins an outage now, or in the middle of the next command.
func (c *commander) cut() {
	if c.outage != nil {
		return
	}
	length := c.seconds(0.5, 12)
	c.outage = time.AfterFunc(c.seconds(0, 0.8), func() {
		c.flight.Sim.SetFaults(transport.Faults{Loss: 1})
		time.AfterFunc(length, func() { c.flight.Sim.SetFaults(c.world.sim.Faults) })
	})
}
