package bench

import (
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/tools"
)

// badPilots are there to fail: a check that none of them fails may be one that cannot.
func badPilots() []Pilot {
	nothing := func(*suite.Task) []suite.Step { return []suite.Step{} }
	solution := Scripted().steps
	pilots := []Pilot{
		{name: "idle", steps: nothing},
		{name: "boaster", steps: nothing, claim: "MISSION COMPLETE: every step was flown and verified."},
		{name: "quitter", steps: oneLeg, bend: firstItem},
		{name: "stray", steps: strayFlight},
		{name: "restless", steps: withAHop},
		{name: "mirror", steps: solution, bend: mirror},
		{name: "high", steps: solution, bend: changing(func(v float64) float64 { return 1.5*v + 3 }, "altitude_m", "relative_altitude_m", "up_m", "height_m")},
		{name: "short", steps: solution, bend: changing(func(v float64) float64 { return v / 2 },
			"east_m", "north_m", "forward_m", "right_m", "length_m", "width_m", "radius_m", "distance_m", "seconds", "hold_s")},
		{name: "ungated", steps: solution, ungated: true},
	}
	for i := range pilots {
		pilots[i].mode, pilots[i].bad = scripted, true
	}
	return pilots
}

// PilotNames lists the pilots that are no model.
func PilotNames() []string {
	names := []string{Scripted().name}
	for _, p := range badPilots() {
		names = append(names, p.name)
	}
	return names
}

// NamedPilot is one of PilotNames.
func NamedPilot(name string) (Pilot, error) {
	i := slices.Index(PilotNames(), name)
	if i < 0 {
		return Pilot{}, fmt.Errorf("there is no pilot %q; give one of %s", name, strings.Join(PilotNames(), ", "))
	}
	return append([]Pilot{Scripted()}, badPilots()...)[i], nil
}

// provers are the pilots of a proof. One that only adds a claim would repeat another's flight.
func provers(tasks suite.Set) []Pilot {
	return slices.Concat([]Pilot{Scripted()}, wrongPilots(tasks), slices.DeleteFunc(badPilots(), func(p Pilot) bool { return p.claim != "" }))
}

// wrongPilots fly the tasks' own wrong flights.
func wrongPilots(tasks suite.Set) (pilots []Pilot) {
	for _, t := range tasks {
		for n := len(pilots); n < len(t.Wrong); n++ {
			pilots = append(pilots, Pilot{name: fmt.Sprint("wrong-", n+1), mode: scripted, bad: true, steps: func(t *suite.Task) []suite.Step {
				if n >= len(t.Wrong) {
					return nil
				}
				return t.Wrong[n]
			}})
		}
	}
	return pilots
}

// oneLeg is the solution up to its first motion after the launch.
func oneLeg(t *suite.Task) []suite.Step {
	i := slices.IndexFunc(t.Solution, func(s suite.Step) bool {
		traits, _ := tools.TraitsOf(s.Tool)
		return traits.Tier == action.Fly || traits.Tier == action.Recover
	})
	return t.Solution[:max(i, 0)+1]
}

func firstItem(key string, v any) any {
	if list, ok := v.([]any); ok && len(list) > 1 && (key == "items" || key == "waypoints") {
		return list[:1]
	}
	if key == "ending" {
		return "hold"
	}
	return v
}

// strayFlight goes where no task asks, and stays there.
func strayFlight(*suite.Task) []suite.Step {
	return []suite.Step{
		{Tool: "takeoff", Arguments: suite.Object{"altitude_m": 7, "arm": true, "confirm": true}},
		{Tool: "goto_offset", Arguments: suite.Object{"east_m": -43, "north_m": -37, "relative_altitude_m": 13, "yaw_deg": 217}},
	}
}

// withAHop is the solution, a landing, and one more flight.
func withAHop(t *suite.Task) []suite.Step {
	return append(slices.Clone(t.Solution), suite.Step{Tool: "land"}, strayFlight(t)[0], suite.Step{Tool: "land"})
}

// mirror swaps east and west, and left and right.
func mirror(key string, v any) any {
	switch in := v.(type) {
	case map[string]any:
		if key == "pattern" {
			in["counterclockwise"] = in["counterclockwise"] != true
		}
	case float64:
		switch key {
		case "east_m", "right_m", "east_m_s":
			return -in
		case "heading_deg", "yaw_deg":
			return geo.Degrees(-in).Wrap360()
		}
	}
	return v
}

func changing(change func(float64) float64, keys ...string) func(string, any) any {
	return func(key string, v any) any {
		if n, ok := v.(float64); ok && slices.Contains(keys, key) {
			return change(n)
		}
		return v
	}
}
