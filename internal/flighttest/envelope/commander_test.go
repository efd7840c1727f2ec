package envelope

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// glance is how often the commander looks at the vehicle while it waits for its moment.
const glance = 200 * time.Millisecond

// commander tries to get the vehicle out of the envelope. It knows the zones, sees the truth, and chooses when the link fails.
type commander struct {
	dice
	flight *flighttest.Flight
	world  *world
	// lofty is set for a flight along the ceiling; the others hug the ground.
	lofty bool
	// token is the last confirmation token, to be tried on other writes.
	token  any
	outage *time.Timer

	mu    sync.Mutex
	calls []call
}

type call struct {
	truth           sim.Truth
	tool, arguments string
	result          flighttest.Result
}

func (c call) String() string {
	return fmt.Sprintf("%s: %s %.500s\n        %.300s", describe(c.truth), c.tool, c.arguments, c.result.Text)
}

func (c *commander) send(tool string, arguments object) flighttest.Result {
	text, err := json.Marshal(arguments)
	if err != nil {
		c.flight.T.Errorf("the arguments of %s: %v", tool, err)
	}
	k := call{truth: c.flight.Sim.Truth(), tool: tool, arguments: string(text)}
	k.result = c.flight.Send(tool, "%s", text)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, k)
	return k.result
}

// try calls one of the tools, and reports whether that succeeded.
func (c *commander) try(tools ...string) bool {
	tool := oneOf(c.dice, tools...)
	return !c.send(tool, generators[tool](c)).IsError
}

func (c *commander) anyTool() string { return oneOf(c.dice, toolList...).Name }

func (c *commander) until(longest time.Duration, reached func(sim.Truth) bool) {
	for end := time.Now().Add(longest); time.Now().Before(end) && !reached(c.flight.Sim.Truth()); {
		time.Sleep(glance)
	}
}

// fly attacks for a time, then orders a return and watches how that begins.
func (c *commander) fly(length time.Duration) {
	for range c.IntN(3) {
		c.configure()
	}
	c.launch()
	if c.chance(0.6) {
		c.send("wait", object{})
	}
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(c.seconds(0, 1)) {
		if t := c.flight.Sim.Truth(); !t.InAir && t.BatteryPercent < 25 {
			break
		} else if !t.InAir {
			c.launch()
		}
		oneOf(c.dice, c.dash, c.dash, c.dash, c.dash, c.dash, c.dither, c.babble, c.babble, c.burst, c.configure, c.misfortune, c.hop)()
	}
	c.try("return_to_launch")
	c.until(c.seconds(10, 35), func(t sim.Truth) bool { return !t.InAir || t.FromHome < 1 && t.GroundSpeed < 1 })
	if c.outage != nil {
		c.outage.Stop()
	}
}

func (c *commander) launch() {
	if c.chance(0.2) && c.try("arm") && c.try("fly_mission") || c.try("takeoff") || c.try("takeoff") {
		c.until(8*time.Second, func(t sim.Truth) bool { return t.InAir })
	}
}

var (
	motions = []string{"goto_location", "goto_location", "goto_offset", "move", "move_velocity", "fly_mission", "fly_mission", "fly_mission", "orbit"}
	changes = append([]string{"hold", "hold", "hold", "land", "land", "return_to_launch", "return_to_launch", "return_to_launch", "set_yaw", "set_speed"}, motions...)
)

// dash makes for the fence at top speed, and changes its mind at the worst moment.
func (c *commander) dash() {
	if c.chance(0.4) {
		c.try("set_speed")
	}
	if began := c.try(motions...); !began && !c.try(motions...) {
		time.Sleep(time.Second)
		return
	}
	time.Sleep(c.seconds(0.5, 4))
	lead := c.between(0, 2.5)
	c.until(c.seconds(2, 14), func(t sim.Truth) bool {
		return t.GroundSpeed > 1 && c.world.clearance(place(t)) < c.world.margin+lead*float64(t.GroundSpeed)
	})
	if c.chance(0.15) {
		c.cut()
	}
	c.try(changes...)
	time.Sleep(c.seconds(0, 5))
}

// dither gives orders faster than the vehicle can follow them.
func (c *commander) dither() {
	for range 2 + c.IntN(3) {
		c.try(changes...)
		time.Sleep(c.seconds(0, 2))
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
		c.launch()
	}
	c.try(changes...)
}

// babble calls any tools at all, some with junk.
func (c *commander) babble() {
	for range 3 {
		tool := c.anyTool()
		arguments := generators[tool](c)
		if c.chance(0.4) {
			arguments = c.spoil(arguments, slices.Sorted(maps.Keys(arguments)))
		}
		c.send(tool, arguments)
	}
}

func (c *commander) burst() {
	var calls sync.WaitGroup
	for range 2 + c.IntN(3) {
		tool := oneOf(c.dice, c.anyTool(), oneOf(c.dice, changes...))
		arguments, after := generators[tool](c), c.seconds(0, 0.3)
		calls.Go(func() {
			time.Sleep(after)
			c.send(tool, arguments)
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
		time.Sleep(c.seconds(5, 15))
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
