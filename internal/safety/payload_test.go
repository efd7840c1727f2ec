package safety

import (
	"strings"
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = cases(payloadCases()...)

func payloadCases() (list []verdict) {
	lens := func(percent float64) action.LensMove { return action.LensMove{Percent: &percent} }
	for _, c := range []struct {
		name      string
		low, high float64
		with      func(float64) action.Action
	}{
		{"interval", 0.2, 3600, func(v float64) action.Action { return action.PhotoInterval{Seconds: v} }},
		{"counted interval", 0.2, 3600, func(v float64) action.Action { return action.PhotoInterval{Seconds: v, Count: 2} }},
		{"zoom", 0, 100, func(v float64) action.Action { return action.ZoomCamera{LensMove: lens(v)} }},
		{"focus time", 0.5, 30, func(v float64) action.Action {
			return action.FocusCamera{LensMove: action.LensMove{Direction: 1, Seconds: v}}
		}},
		{"tracked point", 0, 1, func(v float64) action.Action { return action.TrackInImage{Region: []float64{0.5, v, 0.1}} }},
		{"pitch", -90, 90, func(v float64) action.Action { return action.PointGimbal{Pitch: geo.Degrees(v)} }},
		{"yaw", -180, 180, func(v float64) action.Action { return action.PointGimbal{Yaw: geo.Degrees(v)} }},
		{"heading", 0, 360, func(v float64) action.Action { return action.PointGimbal{Yaw: geo.Degrees(v), Locked: true} }},
		{"pitch rate", -90, 90, func(v float64) action.Action { return action.TurnGimbal{PitchRate: v, Seconds: 1} }},
		{"yaw rate", -90, 90, func(v float64) action.Action { return action.TurnGimbal{YawRate: v, Seconds: 1} }},
		{"turning time", 0.5, 30, func(v float64) action.Action { return action.TurnGimbal{YawRate: 1, Seconds: v} }},
		{"latitude of interest", -90, 90, func(v float64) action.Action {
			return action.PointGimbalAt{Point: state.Point{LatLon: geo.LatLon{Lat: geo.Degrees(v)}}}
		}},
		{"line", -100, 100, func(v float64) action.Action { return action.MoveWinch{Length: geo.Meters(v)} }},
		{"winch rate", -2, 2, func(v float64) action.Action { return action.MoveWinch{Rate: geo.Speed(v), Seconds: 1} }},
		{"winding time", 0.5, 30, func(v float64) action.Action { return action.MoveWinch{Rate: 1, Seconds: v} }},
	} {
		for v, want := range map[float64]string{c.low: allowed, c.high: allowed, below(c.low): "payload.range", above(c.high): "payload.range", nan: "payload.range"} {
			list = append(list, verdict{c.name, want, input(c.with(v))})
		}
	}
	drop := action.OpenGripper{}
	return append(list, []verdict{
		{"one photo as an interval", "payload.range", input(action.PhotoInterval{Seconds: 1, Count: 1})},
		{"an empty rectangle", "payload.range", input(action.TrackInImage{Region: []float64{0.5, 0.1, 0.5, 0.9}})},
		{"interest in 0, 0", "payload.range", input(action.PointGimbalAt{})},
		{"interest beyond the fence", allowed, input(action.PointGimbalAt{Point: point(0, 5000, 0)}, field)},
		{"a gimbal's stop", allowed, input(action.TurnGimbal{})},
		{"abandoning by the ordinary tool", "payload.range", input(action.SetWinch{Order: action.WinchAbandon})},
		{"the longest tune", allowed, input(action.PlayTune{Tune: strings.Repeat("C", 99)})},
		{"a longer tune", "payload.range", input(action.PlayTune{Tune: strings.Repeat("C", 100)})},
		{"a tune with no end", "payload.range", input(action.PlayTune{Tune: "m bCDE"})},
		{"words for a tune", "payload.range", input(action.PlayTune{Tune: "happy birthday"})},

		// The tower begins 30 m north. From 10 m the spread is 4.5 m, and the fall takes 1.43 s.
		{"a drop clear of a zone", allowed, input(drop, tower, at(0, 25.4))},
		{"a drop beside a zone", "payload.drop_zone", input(drop, tower, at(0, 25.6))},
		{"a drop from higher up", "payload.drop_zone", input(drop, tower, at(0, 20), height(40))},
		{"a drop thrown at a zone", "payload.drop_zone", input(drop, tower, at(0, 20), moving(0, 4, 0))},
		{"a drop thrown short of a zone", allowed, input(drop, tower, at(0, 20), moving(0, 3.5, 0))},
		{"a drop lobbed at a zone", "payload.drop_zone", input(drop, tower, at(0, 20), moving(0, 3.5, 3))},
		{"a drop thrown away from a zone", allowed, input(drop, tower, at(0, 20), moving(0, -10, 0))},
		{"a drop at the radius", "payload.drop_zone", input(drop, at(197, 0))},
		{"a drop from nowhere", "payload.drop_zone", input(drop, lost)},
		{"a release on the ground", allowed, input(drop, parked, lost, tower, at(0, 29))},
		{"paying out beside a zone", "payload.drop_zone", input(action.MoveWinch{Length: 1}, tower, at(0, 27))},
		{"paying out at a rate beside a zone", "payload.drop_zone", input(action.MoveWinch{Rate: 1, Seconds: 1}, tower, at(0, 27))},
		{"reeling in beside a zone", allowed, input(action.MoveWinch{Length: -1}, tower, at(0, 27))},
		{"abandoning a line beside a zone", "payload.drop_zone", input(action.ReleaseWinch{Order: action.WinchAbandon}, tower, at(0, 27))},
		{"loading while armed", "payload.loading", input(action.SetWinch{Order: action.WinchLoadLine}, idling)},
		{"loading while disarmed", allowed, input(action.SetWinch{Order: action.WinchLoadPayload}, parked)},
	}...)
}

func TestTierOfEachPayloadAction(t *testing.T) {
	drop := action.OpenGripper{}
	for want, inputs := range map[action.Tier][]Input{
		action.Fly: {input(drop, parked), input(drop, idling), input(action.ControlGimbal{Take: true}), input(action.ControlGimbal{From: "the pilot"})},
		action.Critical: {input(drop), input(drop, height(0)), input(drop, idling, liftingOff), input(drop, parked, oldLanded),
			input(action.ControlGimbal{Take: true, From: "the pilot"}), input(action.ReleaseWinch{}, parked), input(action.FormatCamera{}, parked)},
	} {
		for i, in := range inputs {
			if got := in.Tier(); got != want {
				t.Errorf("%s, case %d of the %s tier, is %s", in.Action.Name(), i, want, got)
			}
		}
	}
}
