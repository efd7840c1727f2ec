package safety

import (
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

func plan(changes ...change) (Input, WayHome) {
	in := input(nil, at(0, 80), all(changes...))
	return in, PlanReturn(in.State, in.Limits)
}

func TestTheAutopilotsOwnReturnServesWhenItIsFitOrNothingIsKnown(t *testing.T) {
	for name, c := range map[string]change{
		"a clear way": all(), "beside a zone": all(tower, at(60, 60)), "at the ceiling": all(returnsAt(50), func(in *Input) { in.State.Identity.Firmware = "ardupilot" }), "too high, but waived": all(returnsAt(90), waive(WaiveReturnHeight)),
		"lost": all(tower, lost), "a stale position": all(tower, oldPosition), "no home": all(tower, noHome), "silent": all(tower, silent),
	} {
		if _, way := plan(c); len(way.Legs) > 0 || way.Land || way.Problem != "" {
			t.Errorf("%s: got %+v", name, way)
		}
	}
}

func TestALedReturnKeepsToTheLimits(t *testing.T) {
	for _, c := range []struct {
		name   string
		change change
		land   bool
		height geo.AboveHome
		speed  geo.Speed
	}{
		{"round a zone", tower, false, 15, 5},
		{"round a zone, from higher up", all(tower, height(30)), false, 30, 5},
		{"round a zone, from above the ceiling", all(tower, height(70)), false, 50, 5},
		{"too high", returnsAt(above[geo.AboveHome](50)), true, 50, 5},
		{"at the ceiling, on PX4", all(returnsAt(50), runs("px4")), true, 50, 5},
		{"too fast", func(in *Input) { in.Limits.MaxSpeed = 3 }, true, 15, 3},
		{"bound for the stored mission", all(tower, func(in *Input) { in.State.Settings.ReturnStrays = setting(true) }), true, 15, 5},
		{"bound for a rally point", all(tower, func(in *Input) { in.State.Settings.Rally = setting(true) }), true, 15, 5},
	} {
		in, way := plan(c.change)
		if len(way.Legs) == 0 || way.Land != c.land || way.Problem != "" {
			t.Fatalf("%s: got %+v", c.name, way)
		}
		from := in.State.Position.Value.At
		for i, leg := range way.Legs {
			if _, bad := in.Limits.Fence(home).CheckLeg(from, leg.To.LatLon, in.Limits.Margin); bad || leg.To.Height != c.height || leg.Speed != c.speed {
				t.Errorf("%s: leg %d is %+v", c.name, i, leg)
			}
			from = leg.To.LatLon
		}
		if _, bad := in.Limits.Zones.CheckLeg(from, home, in.Limits.Margin); bad || way.Land && from != home {
			t.Errorf("%s: the legs end at %s", c.name, from)
		}
	}
}

func TestAReturnWithNoWayRoundSaysSo(t *testing.T) {
	if _, way := plan(zones(box(false, -300, 30, 300, 50))); len(way.Legs) > 0 || way.Problem == "" {
		t.Errorf("got %+v", way)
	}
}

func TestAReturnBeginsWithAStopOnlyWhenInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		change change
		want   bool
	}{
		"moving, with no zone":                                {moving(10, 0, 0), false},
		"hovering near a zone":                                {all(tower, at(25, 40)), false},
		"moving near a zone":                                  {all(tower, at(25, 40), moving(0, 10, 0)), true},
		"a stale position, in zones":                          {all(tower, oldPosition), true},
		"no estimate to stop by":                              {all(tower, lost), false},
		"a stale position, and PX4's return near the ceiling": {all(runs("px4"), returnsAt(48.5), oldPosition), true},
		"a stale position, and PX4's return well below it":    {all(runs("px4"), returnsAt(48), oldPosition), false},
		"a stale position, and ArduCopter's at the ceiling":   {all(runs("ardupilot"), returnsAt(50), oldPosition), false},
	} {
		if in := input(nil, c.change); MustStopToPlan(in.State, in.Limits) != c.want {
			t.Errorf("%s: got %t", name, !c.want)
		}
	}
}

func TestAnUnfitReturnIsNotSentAtLiftOff(t *testing.T) {
	for name, c := range map[string]struct {
		change change
		landed state.Landed
		want   bool
	}{
		"too high": {returnsAt(90), state.OnGround, true}, "fit": {returnsAt(15), state.OnGround, false}, "flying": {returnsAt(90), state.Airborne, false},
	} {
		in := input(nil, c.change)
		in.State.Landed.Value = c.landed
		if way := PlanReturn(in.State, in.Limits); (way.Land && len(way.Legs) == 0) != c.want {
			t.Errorf("%s: got %+v", name, way)
		}
	}
}
