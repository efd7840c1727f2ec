package safety

import (
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var _ = []bool{
	admit[action.StoreMission](missionInUse), raise(storedMissionTier),
	admit[action.StoreFence](), admit[action.StoreRally](rallyOutside),
}

var missionInUse = Rule{ID: "mission.in_use", Refuses: "replacing or clearing the stored mission in mission mode, which would fly it at once, or while a mission of mavgate's runs",
	check: func(in Input) *refusal {
		s := in.State
		switch _, ok := in.Action.(action.StoreMission); {
		case !ok:
		case s.Mission.Status == state.Running:
			return refuse("call wait, or hold", "a mission is running on the items that %s would replace", in.Action.Name())
		case s.Heartbeat.Value.Mode.Word == state.InMission:
			return refuse("leave mission mode first: call hold in the air, or set_mode on the ground", "the autopilot is in mission mode, and would fly whatever is stored")
		}
		return nil
	}}

// The pilot's mode switch flies a stored mission with no gate in between, and so do some failsafes once it has a landing
// sequence. So it needs the operator unless it only travels and takes pictures, inside the limits.
func storedMissionTier(in Input, m action.StoreMission) action.Tier {
	if m.ReturnFliesIt || len(m.Items) > 0 && !tame(in, m.Items) {
		return action.Critical
	}
	return action.Configure
}

func tame(in Input, items []action.RawItem) bool {
	s, l := in.State, in.Limits
	if s.Anchor == nil || !s.Home.Known() {
		return false
	}
	whole, from := l.Fence(*s.Anchor), s.Home.Value.At
	reaches := func(to geo.LatLon) bool {
		_, breach := whole.CheckLeg(from, to, l.Margin)
		from = to
		return !breach
	}
	return !slices.ContainsFunc(items, func(it action.RawItem) bool {
		switch it.Role() {
		case action.RawSetsSpeed:
			return it.Params[0] > 1 || !(geo.Speed(it.Params[1]) <= l.MaxSpeed) // 2 and 3 are climb and descent
		case action.RawJumps:
			return l.Zones != nil // it makes legs of its own, and only the radius is convex
		case action.RawReturns:
			return !reaches(s.Home.Value.At)
		case action.RawQuiet:
			return false
		case action.RawTravels, action.RawLands:
			// To ArduCopter 0, 0 is where it is, and to PX4 it is off Africa. It takes off where it is, whatever the item says.
			here := (it.At() == geo.LatLon{} || it.TakesOff()) && s.Identity.Firmware == "ardupilot"
			height, known := it.Height(s.Home.Value.AMSL)
			return !known || height > l.MaxAltitude || height < l.MinAltitude && it.Role() != action.RawLands || !here && (!it.At().Valid() || !reaches(it.At()))
		default:
			return true
		}
	})
}

var rallyOutside = Rule{ID: "rally.outside", Refuses: "a rally point outside the geofence, or one that the autopilot would reach above the ceiling",
	check: func(in Input) *refusal {
		r, ok := in.Action.(action.StoreRally)
		if !ok || len(r.Points) == 0 {
			return nil
		}
		s, l := in.State, in.Limits
		if s.Anchor == nil || !s.Settings.ReturnHeight.Known() {
			return refuse("wait until get_health says ready", "the geofence's centre or the autopilot's return height is not known yet")
		}
		// ArduCopter flies to a point at its height. PX4 takes that for the ground's, and adds its return height.
		lowest, highest := l.MinAltitude, l.MaxAltitude
		if s.Identity.Firmware == "px4" {
			lowest, highest = 0, l.MaxAltitude-s.Settings.ReturnHeight.Value
		}
		for i, p := range r.Points {
			if !p.Valid() {
				return refuse("give latitude in -90..90 and longitude in -180..180", "rally point %d is nowhere on the globe", i+1)
			}
			if clearance, zone := l.Fence(*s.Anchor).Clearance(p.LatLon); !(clearance >= l.Margin) {
				return refuse("choose a point inside the geofence; get_capabilities describes it", "rally point %d is %s", i+1, against(zone, clearance))
			}
			if !(p.Height >= lowest && p.Height <= highest) {
				return refuse("give a height in that range", "rally point %d is at %g m; to keep the return inside the limits it must be from %g to %g m", i+1, p.Height, lowest, highest)
			}
		}
		return nil
	}}
