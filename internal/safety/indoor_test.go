package safety

import (
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var roomOrigin = action.SetOrigin{LatLon: home, AMSL: homeAMSL}

func unplaced(in *Input) {
	all(parked, noHome, noAnchor)(in)
	in.State.Position.Value.Located = false
}

func homeAt(east geo.Meters) change {
	return func(in *Input) { in.State.Home.Value.At = home.Offset(east, 0) }
}

func homeTo(east, north geo.Meters) action.SetHome {
	return action.SetHome{At: new(home.Offset(east, north))}
}

var _ = cases(
	verdict{"an origin", allowed, input(roomOrigin, unplaced)},
	verdict{"an origin at 0, 0", "origin.range", input(action.SetOrigin{}, unplaced)},
	verdict{"an origin in orbit", "origin.range", input(action.SetOrigin{LatLon: home, AMSL: 1e5}, unplaced)},
	verdict{"a second origin", "origin.known", input(roomOrigin, parked)},
	verdict{"an origin with a GPS fix", "origin.known", input(roomOrigin, unplaced, func(in *Input) { in.State.GPS = state.Read(state.GPS{Fix: state.Fix3D}, now) })},
	verdict{"an origin in the air", "state.armed", input(roomOrigin)},
	verdict{"a feed", allowed, input(action.OpenFeed{Seconds: longestFeed})},
	verdict{"an endless feed", "feed.range", input(action.OpenFeed{Seconds: above(longestFeed)})},
	verdict{"a local goto with no origin read", "action.unknown", input(action.GotoLocal{})},

	verdict{"a new home", allowed, input(homeTo(197.9, 0))},
	verdict{"a new home in the margin", "home.move", input(homeTo(198.1, 0))},
	verdict{"a new home in a zone", "home.move", input(homeTo(0, 40), tower)},
	verdict{"a new home during a return", "home.move", input(homeTo(10, 0), mode(state.Return))},
	verdict{"a new home with no position", "home.move", input(homeTo(10, 0), lost)},
	verdict{"lifting off with home left outside", "home.outside", input(action.Takeoff{Height: 10}, idling, homeAt(300))},
	verdict{"arming, which moves such a home", allowed, input(action.Takeoff{Height: 10, Arm: true}, parked, homeAt(300))},
)

func TestWhatCouldMoveAFenceIsCritical(t *testing.T) {
	flown := func(in *Input) { in.State.Anchor = new(home) }
	for name, c := range map[string]struct {
		in   Input
		want action.Tier
	}{
		"the first origin":         {input(roomOrigin, unplaced), action.Configure},
		"an origin among zones":    {input(roomOrigin, unplaced, field), action.Critical},
		"an origin after a flight": {input(roomOrigin, unplaced, flown), action.Critical},
		"home":                     {input(homeTo(1, 1)), action.Configure},
		"home with its own fence":  {input(action.SetHome{At: new(home), MovesFence: true}), action.Critical},
	} {
		if got := c.in.Tier(); got != c.want {
			t.Errorf("%s is %s; want %s", name, got, c.want)
		}
	}
}
