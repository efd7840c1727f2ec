package action

import (
	"fmt"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/state"
)

type (
	// StoreMission replaces the autopilot's mission, and does not start it. With no items it clears it.
	StoreMission struct {
		Items []RawItem `json:"items"`
		// ReturnFliesIt is set by the gate if the autopilot's own return may follow the stored mission.
		ReturnFliesIt bool `json:"return_flies_it"`
	}
	// StoreFence replaces the zones of the autopilot's own fence. With none it clears them.
	StoreFence struct {
		Zones []fence.Zone `json:"zones"`
	}
	// StoreRally replaces the autopilot's rally points. With none it clears them.
	StoreRally struct {
		Points []state.Point `json:"points"`
	}
)

func uploadOrClear(n int, upload, empty string) string {
	if n == 0 {
		return empty
	}
	return upload
}

// Name implements Action.
func (m StoreMission) Name() string {
	return uploadOrClear(len(m.Items), "upload_raw_mission", "clear_raw_mission")
}

// Name implements Action.
func (f StoreFence) Name() string { return uploadOrClear(len(f.Zones), "upload_fence", "clear_fence") }

// Name implements Action.
func (r StoreRally) Name() string {
	return uploadOrClear(len(r.Points), "upload_rally_points", "clear_rally_points")
}

// Summary implements Summarised.
func (m StoreMission) Summary() string {
	words := uploadOrClear(len(m.Items), fmt.Sprintf("replace the autopilot's mission with %d UNCHECKED items, which a mode switch or a failsafe could fly", len(m.Items)),
		"delete the mission stored on the autopilot")
	if m.ReturnFliesIt {
		words += "; the autopilot's RETURN FOLLOWS THAT MISSION (RTL_TYPE)"
	}
	return words
}

// Summary implements Summarised.
func (f StoreFence) Summary() string {
	keepIn := 0
	for _, z := range f.Zones {
		if z.KeepIn {
			keepIn++
		}
	}
	return uploadOrClear(len(f.Zones), fmt.Sprintf("REPLACE the autopilot's own fence with %d keep-in and %d keep-out zones", keepIn, len(f.Zones)-keepIn),
		"DELETE every zone of the autopilot's own fence")
}

// Summary implements Summarised.
func (r StoreRally) Summary() string {
	if len(r.Points) == 0 {
		return "delete the rally points, so that a failsafe returns only to the launch point"
	}
	var words strings.Builder
	words.WriteString("replace the rally points, where a failsafe may LAND in place of the launch point, with")
	for _, p := range r.Points {
		fmt.Fprintf(&words, " (%s, %g m)", p.LatLon, p.Height)
	}
	return words.String()
}

func (StoreFence) grounded() {}
func (StoreRally) grounded() {}

func (StoreMission) tier() Tier { return Configure }

// Even a first fence is critical: PX4 acts on it at once, perhaps by stopping the motors.
func (StoreFence) tier() Tier { return Critical }

// The autopilot flies to a rally point by itself, in a straight line, and lands there.
func (StoreRally) tier() Tier { return Critical }
