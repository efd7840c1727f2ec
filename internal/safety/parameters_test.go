package safety

import (
	"testing"

	"mavgate/internal/action"
)

var _ = cases(
	verdict{"a restore", allowed, input(action.RestoreParameters{}, parked)},
	verdict{"a restore while idling", "state.armed", input(action.RestoreParameters{}, idling)},
)

func TestTierOfRestoresAndComponents(t *testing.T) {
	mild, grave := action.SetParameter{Parameter: "WPNAV_SPEED", Value: 500}, action.SetParameter{Parameter: "ARMING_CHECK"}
	restore := func(writes ...action.SetParameter) action.Action { return action.RestoreParameters{Writes: writes} }
	component := func(id uint8, extended bool) action.Action {
		return action.SetComponentParameter{Component: id, Extended: extended}
	}
	for want, actions := range map[action.Tier][]action.Action{
		action.Configure: {restore(mild, mild), component(100, true), component(105, true)},
		action.Critical:  {restore(mild, grave, mild), restore(grave), component(100, false), component(99, true), component(106, true)},
	} {
		for _, a := range actions {
			if got := input(a, parked).Tier(); got != want {
				t.Errorf("%+v is %s; want %s", a, got, want)
			}
		}
	}
}
