package safety

import (
	"strings"
	"testing"
	"time"

	"mavgate/internal/state"
)

// words gives each danger as its kind, its action and whether it keeps the aircraft.
func words(dangers []Danger) string {
	var list []string
	for _, d := range dangers {
		w := d.Kind
		if d.Action != nil {
			w += " " + d.Action.Name()
		}
		if d.Keeps {
			w += " keeps"
		}
		list = append(list, w)
	}
	return strings.Join(list, ", ")
}

func TestAssess(t *testing.T) {
	aimsAt := func(p state.Point) change {
		return func(in *Input) {
			in.State.Order = state.Order{Name: "goto_location", Status: state.Running, Aim: &p.LatLon}
		}
	}
	rushing, flat := all(at(0, 185), moving(0, 10, 0)), charge(5)
	for _, c := range []struct {
		name   string
		change change
		vigil  Vigil
		want   string
	}{
		{name: "all is well", change: all()},
		{name: "just above the return charge", change: charge(above(20.0)), want: "battery.reserve return_to_launch keeps"},
		{name: "enough for the way home", change: all(charge(23), at(0, 150))},
		{name: "not enough, at the measured drain", change: all(charge(23), at(0, 150), drains(0.1)), want: "battery.reserve return_to_launch keeps"},
		{name: "enough for the mission's own landing", change: all(charge(23), at(0, 150), drains(0.1), func(in *Input) {
			in.State.Mission = state.Mission{Status: state.Running, Route: &state.Route{Ending: state.EndLand}, TimeLeft: 25 * time.Second}
		})},
		{name: "at the return charge, near the mission's own landing", want: "battery.low keeps", change: all(charge(20), at(0, 150), func(in *Input) {
			in.State.Mission = state.Mission{Status: state.Running, Route: &state.Route{Ending: state.EndLand}, TimeLeft: 25 * time.Second}
		})},
		{name: "a height that has jumped", want: "altitude.jumped hold", change: all(height(-400), moving(0, 0, 3), func(in *Input) { in.State.Order.Status = state.Running })},
		{name: "at the return charge", change: charge(20), want: "battery.low return_to_launch keeps"},
		{name: "above the landing charge", change: charge(above(10.0)), want: "battery.low return_to_launch keeps"},
		{name: "at the landing charge", change: charge(10), want: "battery.critical land keeps"},
		{name: "low, and landing", change: all(charge(20), mode(state.Land)), want: "battery.low keeps"},
		{name: "flat, and returning", change: all(flat, mode(state.Return)), want: "battery.critical land keeps"},
		{name: "flat, and landing", change: all(flat, mode(state.Land)), want: "battery.critical keeps"},
		{name: "flat, by a stale report", change: all(flat, oldBattery)},
		{name: "flat, with both turned off", change: all(charge(0), func(in *Input) { in.Limits.ReturnBattery, in.Limits.LandBattery = 0, 0 })},
		{name: "flat, on the ground", change: all(flat, idling)},
		{name: "flat, out of contact", change: all(flat, silent)},
		{name: "flat, under the pilot", change: all(flat, owner(state.Pilot))},
		{name: "flat, in a stick mode", change: all(flat, mode(state.PosCtl))},
		{name: "flat, in a failsafe's return", change: all(flat, owner(state.Failsafe), mode(state.Return))},
		{name: "flat, in a failsafe's hover", change: all(flat, owner(state.Failsafe)), want: "battery.critical land keeps"},
		{name: "lost and low", change: all(lost, charge(15)), want: "position.lost land keeps, battery.low return_to_launch keeps"},
		{name: "envelope over", change: all(), vigil: Vigil{Expired: true}, want: "envelope.expired return_to_launch keeps"},
		{name: "nearly silent", change: all(), vigil: Vigil{Quiet: 5*time.Minute - 1}},
		{name: "silent", change: all(), vigil: Vigil{Quiet: 5 * time.Minute}, want: "commander.silent return_to_launch keeps"},
		{name: "silent, since stopped", change: stopped, vigil: Vigil{Quiet: time.Hour}},
		{name: "silent, turned off", change: func(in *Input) { in.Limits.Silence = 0 }, vigil: Vigil{Quiet: time.Hour}},
		{name: "rushing at the fence", change: rushing, want: "geofence.predicted hold"},
		{name: "rushing at a target inside it", change: all(rushing, aimsAt(point(0, 197, 10)))},
		{name: "rushing away from the fence", change: all(at(0, 185), moving(0, -10, 0))},
		{name: "rushing at a thin zone", change: all(zones(box(false, -50, 10, 50, 11)), moving(0, 10, 0)), want: "geofence.predicted hold"},
		{name: "rushing in a return", change: all(rushing, mode(state.Return))},
		{name: "outside", change: at(0, 210), want: "geofence.breached"},
		{name: "outside, and leaving", change: all(at(0, 210), moving(0, 3, 0)), want: "geofence.predicted hold"},
		{name: "climbing with room", change: all(height(40), moving(0, 0, 3))},
		{name: "climbing through the ceiling", change: all(height(49), moving(0, 0, 3)), want: "altitude.predicted hold"},
		{name: "coming down to the ceiling", change: all(height(70), moving(0, 0, -1))},
	} {
		in := input(nil, c.change)
		if got := words(Assess(in.State, in.Limits, c.vigil)); got != c.want {
			t.Errorf("%s: got %q; want %q", c.name, got, c.want)
		}
	}
}
