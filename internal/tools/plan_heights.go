package tools

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/geo"
)

// clampHeights brings the heights that a step would fly at into the band, and says what that changed.
func (w *planWalk) clampHeights(t *tool, in *invocation) string {
	// A gimbal's target is at a height too, and may lie on the ground.
	if t.Tier == action.Read || !slices.Contains([]string{Core, "actions", "offboard", "perception"}, t.toolset) {
		return ""
	}
	limits, arguments := w.forecast.Limits, argumentsOf(in.Arguments)
	changes := clampWithin(arguments, float64(limits.MinAltitude), float64(limits.MaxAltitude))
	if up, given := arguments["up_m"].(float64); given && t == move {
		if allowed := w.climbAllowed(up); allowed != up {
			arguments["up_m"], changes = allowed, append(changes, fmt.Sprintf("up_m from %g to %g", up, allowed))
		}
	}
	if len(changes) == 0 {
		return ""
	}
	in.Arguments = mustJSON(arguments)
	const shown = 3
	if changes = slices.Compact(changes); len(changes) > shown {
		changes = append(changes[:shown], "and more")
	}
	return fmt.Sprintf("%s, since heights must be %g to %g m", strings.Join(changes, ", "), limits.MinAltitude, limits.MaxAltitude)
}

func clampWithin(value any, floor, ceiling float64) (changes []string) {
	list, _ := value.([]any)
	for _, item := range list {
		changes = append(changes, clampWithin(item, floor, ceiling)...)
	}
	object, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		height, number := object[key].(float64)
		if edge := min(max(height, floor), ceiling); number && edge != height && slices.Contains([]string{"altitude_m", "relative_altitude_m", "file_altitude_m"}, key) {
			object[key], changes = edge, append(changes, fmt.Sprintf("%s from %g to %g", key, height, edge))
		}
		changes = append(changes, clampWithin(object[key], floor, ceiling)...)
	}
	return changes
}

// climbAllowed is as much of a climb or a descent as the band has room for.
func (w *planWalk) climbAllowed(up float64) float64 {
	// Away from an order's goal, a move counts from an estimate, which will have changed by the time of the call.
	const noise geo.Meters = 0.3
	f := w.forecast
	here, located := action.Resolve(action.Move{}, &f.State, f.Limits.Bounds()).(action.Goto)
	if !located || f.Adrift || !f.State.Flying() {
		return up
	}
	height, slack := here.To.Height, noise
	if goal := f.State.Order.Goal; goal != nil && goal.Height == height && height == geo.Round(height, 0) {
		slack = 0
	} else {
		height = geo.Round(height, 1)
	}
	switch to := here.To.Height.Raised(geo.Meters(up)); {
	case to > f.Limits.MaxAltitude:
		return float64(geo.Round(max(f.Limits.MaxAltitude.Over(height)-slack, 0), 6))
	case to < f.Limits.MinAltitude:
		return float64(geo.Round(min(f.Limits.MinAltitude.Over(height)+slack, 0), 6))
	}
	return up
}
