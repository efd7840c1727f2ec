package safety

import (
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	longestFeed = 3600.0

	lowestOrigin, highestOrigin geo.AMSL = -500, 9000
)

var (
	_ = admit[action.OpenFeed](feedRange)
	_ = admit[action.SetOrigin](originRange, originKnown)
	// The origin decides where zones lie. And after a flight, the same origin on another spot would carry the radius along.
	_ = raise(func(in Input, _ action.SetOrigin) action.Tier {
		if in.Limits.Zones != nil || in.State.Anchor != nil {
			return action.Critical
		}
		return action.Configure
	})
)

var originRange = Rule{ID: "origin.range", Refuses: "an origin that is not on the globe, or is the 0, 0 that stands for none",
	check: func(in Input) *refusal {
		a, ok := in.Action.(action.SetOrigin)
		if !ok || a.Valid() && a.LatLon != (geo.LatLon{}) && a.AMSL >= lowestOrigin && a.AMSL <= highestOrigin {
			return nil
		}
		return refuse(fmt.Sprintf("give the building's real latitude and longitude, and a height of %g to %g m", lowestOrigin, highestOrigin),
			"%s at %g m above sea level cannot be an origin", a.LatLon, a.AMSL)
	}}

// PX4 would take it, and the vehicle would jump across the map.
var originKnown = Rule{ID: "origin.known", Refuses: "an origin for a vehicle that has a place on the globe already, or a GPS fix",
	check: func(in Input) *refusal {
		s := in.State
		if _, ok := in.Action.(action.SetOrigin); !ok {
			return nil
		}
		_, located := s.Pose()
		if gps, _ := s.GPS.Fresh(s.Now); !s.Home.Known() && !located && gps.Fix < state.Fix3D {
			return nil
		}
		return refuse("nothing needs doing; only a reboot with no GPS clears the origin", "the vehicle has an origin or a GPS fix already")
	}}

var feedRange = Rule{ID: "feed.range", Refuses: fmt.Sprintf("a position feed for less than a second, or more than %g", longestFeed),
	check: func(in Input) *refusal {
		if a, ok := in.Action.(action.OpenFeed); ok && !(a.Seconds >= 1 && a.Seconds <= longestFeed) {
			return refuse(fmt.Sprintf("give 1 to %g", longestFeed), "duration_s is %g", a.Seconds)
		}
		return nil
	}}
