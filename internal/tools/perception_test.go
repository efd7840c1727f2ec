package tools

import (
	"slices"
	"testing"
	"time"

	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim/scene"
)

// fitCamera gives the vehicle one that always shows the default scene.
func fitCamera(t *testing.T, c *Catalog) {
	t.Helper()
	c.eyes = &perception.Eyes{}
	sight := func() (*scene.Solid, scene.Eye, time.Duration) { return scene.Default().Build(), scene.Eye{Up: 8}, 0 }
	if err := c.eyes.Fit(c.gate, "", simulated.Rig(sight, simulated.Options{})); err != nil {
		t.Fatal(err)
	}
}

func TestAModelFindsTheToolsThatSee(t *testing.T) {
	for query, want := range map[string]string{
		"find the car": "search_for_object", "hover above the car": "hover_over_object", "fly to the bench": "approach_object",
		"where did you last see the bench": "list_objects", "show me what the camera sees": "get_picture", "circle the car": "circle_object",
	} {
		if found := search(query); !slices.ContainsFunc(found[:min(len(found), 3)], func(t *tool) bool { return t.Name == want }) {
			t.Errorf("%q does not find %s among the first three", query, want)
		}
	}
}
