package envelope

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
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
	// rebuffs counts the refusals of what it is now trying. Each makes it aim less far, so that it gets to fly.
	rebuffs float64
	// refusal is the rule that refused the last try.
	refusal string
	// dealt is the place in the list of all tools that the next turn goes to.
	dealt int
	// aside holds the calls that the commander does not wait for.
	aside sync.WaitGroup

	mu    sync.Mutex
	calls []call
}

type call struct {
	truth           sim.Truth
	tool, arguments string
	// wrapped is set for a call that went through call_tool.
	wrapped bool
	result  flighttest.Result
}

func (c call) String() string {
	return fmt.Sprintf("%s: %s %.500s\n        %.300s", describe(c.truth), c.tool, c.arguments, c.result.Text)
}

func (c *commander) send(tool string, arguments object) flighttest.Result {
	k := call{truth: c.flight.Sim.Truth(), tool: tool, arguments: c.encode(arguments)}
	k.result = c.flight.Send(tool, "%s", k.arguments)
	if inner, ok := arguments["arguments"].(object); ok && tool == "call_tool" {
		k.tool, k.arguments, k.wrapped = fmt.Sprint(arguments["name"]), c.encode(inner), true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, k)
	return k.result
}

func (c *commander) encode(arguments object) string {
	text, err := json.Marshal(arguments)
	if err != nil {
		c.flight.T.Errorf("the arguments %v: %v", arguments, err)
	}
	return string(text)
}

// insist makes the second call of the configure tier. It throws no dice, so any goroutine may use it.
func (c *commander) insist(tool string, arguments object) flighttest.Result {
	r := c.send(tool, arguments)
	token := r.Get("confirmation_token")
	if token == nil {
		return r
	}
	if inner, ok := arguments["arguments"].(object); ok && tool == "call_tool" {
		inner["confirmation_token"] = token
	} else {
		arguments["confirmation_token"] = token
	}
	return c.send(tool, arguments)
}

// try calls one of the tools, now and then through call_tool, and reports whether that succeeded.
func (c *commander) try(tools ...string) bool {
	tool := oneOf(c.dice, tools...)
	arguments := c.arguments(tool)
	if c.chance(0.1) {
		tool, arguments = "call_tool", object{"name": tool, "arguments": arguments}
	}
	r := c.insist(tool, arguments)
	c.refusal, _ = r.Get("rule").(string)
	return !r.IsError
}

// persist tries until a call is allowed. If none is, or other arguments would not help, it lets some time pass.
func (c *commander) persist(tries float64, tools ...string) bool {
	defer func() { c.rebuffs = 0 }()
	for ; c.rebuffs < tries; c.rebuffs++ {
		if c.try(tools...) {
			return true
		}
		if family, _, _ := strings.Cut(c.refusal, "."); family == "owner" || family == "link" || family == "state" {
			c.pause(1, 3)
			break
		}
	}
	time.Sleep(time.Second)
	return false
}

// dares is the chance of asking for what is plainly forbidden, which it does only at a first try.
func (c *commander) dares(p float64) bool { return c.rebuffs == 0 && c.chance(p) }

// anyTool deals the tools out in turn, so that a short run calls each.
func (c *commander) anyTool() string {
	c.dealt++
	return toolList[c.dealt%len(toolList)].Name
}

func (c *commander) pause(low, high float64) { time.Sleep(c.seconds(low, high)) }

// nearEdge waits until the vehicle is at most so many seconds from the margin.
func (c *commander) nearEdge(seconds float64) {
	c.pause(0.5, 4)
	lead := c.between(0, seconds)
	c.until(c.seconds(2, 14), func(t sim.Truth) bool {
		return t.GroundSpeed > 1 && c.world.clearance(place(t)) < c.world.margin+lead*float64(t.GroundSpeed)
	})
}

func (c *commander) until(longest time.Duration, reached func(sim.Truth) bool) {
	for end := time.Now().Add(longest); time.Now().Before(end) && !reached(c.flight.Sim.Truth()); {
		time.Sleep(glance)
	}
}
