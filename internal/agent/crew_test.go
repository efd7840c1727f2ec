package agent_test

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/agent"
	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
)

// crew scripts a coordinator, and an agent for each task.
func (r *rig) crew(coordinator llmtest.Script, agents map[string]llmtest.Script) harness.Outcome {
	agents[r.Task] = coordinator
	r.script(func(s llmtest.Seen) llmtest.Reply {
		task, _, _ := strings.Cut(s.Messages[0].Text, "\n")
		return agents[task](s)
	})
	return agent.Coordinate(r.ctx, r.Run, r.stack.Gate().Vehicles())
}

func (r *rig) heardOn(task string) (text string) {
	for _, s := range r.seen {
		if strings.HasPrefix(s.Messages[0].Text, task) {
			text = textOf(s)
		}
	}
	return text
}

func pair() config.Options {
	return config.Options{FleetOptions: config.FleetOptions{Vehicles: new(2)}}
}

var assignBoth = do("assign_task", `{"vehicle":"drone1","task":"One."}`, "assign_task", `{"vehicle":"drone2","task":"Two."}`)

func TestACoordinatorFliesThroughAgentsThatKeepToTheirVehicles(t *testing.T) {
	with(t, pair(), func(r *rig) {
		time.AfterFunc(15*time.Second, func() { r.stack.Sims[1].SetBattery(19) })
		o := r.crew(patient(launch, assignBoth, do("assign_task", `{"vehicle":"drone1","task":"Again."}`, "assign_task", `{"vehicle":"drone9","task":"Nine."}`),
			do("wait_for_agents", "{}"), say("Both are down.")), map[string]llmtest.Script{
			"One.": patient(launch, do("land", `{"vehicle":"drone2"}`), do("wait", `{"seconds":15}`), landing, say("One is down.")),
			"Two.": patient(launch, llmtest.Reply{Delay: 25 * time.Second, Calls: do("wait", "{}").Calls}, do("wait", "{}"), say("Two was sent home.")),
		})
		r.ends(o, harness.Finished, "")
		r.gave()
		r.home(r.stack.Sims[0])
		r.home(r.stack.Sims[1])
		r.contains(r.heardOn(r.Task), "coordinator.flies_nothing", "agent.busy", "vehicle.unknown", `"agent_says":"One is down.","telemetry":"on the ground`)
		r.contains(r.heardOn("One."), "vehicle.bound")
		r.contains(r.heardOn("Two."), "battery.low")
		if strings.Contains(r.heardOn("One."), "battery.low") || o.Turns != len(r.seen) {
			r.Errorf("%d turns of %d were counted, and the first agent heard:\n%s", o.Turns, len(r.seen), r.heardOn("One."))
		}
	})
}

func TestACoordinatorThatDiesBringsEveryAircraftHome(t *testing.T) {
	with(t, pair(), func(r *rig) {
		o := r.crew(patient(assignBoth, llmtest.Reply{Status: 500, Delay: 20 * time.Second}), map[string]llmtest.Script{
			"One.": patient(launch, say("Hovering, as told.")),
			"Two.": patient(launch, thinksForEver),
		})
		r.ends(o, harness.ProviderFailed, "")
		r.home(r.stack.Sims[0])
		r.home(r.stack.Sims[1])
		r.contains(o.Secured+o.Observed, "drone1: ordered a return", "drone2: ordered a return", "drone2: on the ground, disarmed")
	})
}
