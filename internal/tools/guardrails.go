package tools

import (
	"cmp"
	"fmt"
	"slices"

	"mavgate/internal/fence"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

type guardrails struct {
	ReadOnly    bool          `json:"readonly"`
	MaxAltitude geo.AboveHome `json:"max_altitude_m"`
	MinAltitude geo.AboveHome `json:"min_altitude_m"`
	Radius      geo.Meters    `json:"geofence_radius_m"`
	Centre      *geo.LatLon   `json:"geofence_center"`
	MaxSpeed    geo.Speed     `json:"max_speed_m_s"`
	Margin      geo.Meters    `json:"fence_margin_m"`
	People      geo.Meters    `json:"person_distance_m,omitempty" jsonschema:"from detected people, over the ground"`
	Approval    string        `json:"approval" jsonschema:"who allows a launch: confirm or operator"`
	Envelope    float64       `json:"envelope_left_s,omitempty" jsonschema:"how long launches stay approved"`
}

func guardrailsOf(v gate.View, s *state.Snapshot) guardrails {
	l := v.Limits()
	g := guardrails{ReadOnly: l.ReadOnly || s.Link.Replay, MaxAltitude: l.MaxAltitude, MinAltitude: l.MinAltitude, Radius: l.Radius,
		Centre: s.Anchor, MaxSpeed: l.MaxSpeed, Margin: l.Margin, People: s.People.Distance, Approval: "confirm", Envelope: geo.Round(v.EnvelopeLeft().Seconds(), 0)}
	if l.Operator {
		g.Approval = "operator"
	}
	return g
}

// A model pays for every corner, so a large fence is shown in part. The gate holds it whole.
const shownZones, shownCorners = 20, 24

type zone struct {
	Name    string           `json:"name"`
	Kind    string           `json:"kind" jsonschema:"keep_in or keep_out"`
	Corners [][2]geo.Degrees `json:"corners,omitempty" jsonschema:"latitude, longitude"`
	Centre  *geo.LatLon      `json:"center,omitempty"`
	Radius  geo.Meters       `json:"radius_m,omitempty"`
	Note    string           `json:"note,omitempty"`
}

// zonesOf gives the zones, or the nearest of many.
func zonesOf(v gate.View, s *state.Snapshot) []zone {
	all := v.Limits().Zones.Zones()
	away := func(z fence.Zone) geo.Meters {
		c, _ := (*fence.Fence)(nil).With(z).Clearance(s.Position.Value.At)
		return c
	}
	if len(all) > shownZones {
		slices.SortStableFunc(all, func(a, b fence.Zone) int { return cmp.Compare(away(a), away(b)) })
	}
	var zones []zone
	for _, z := range all[:min(len(all), shownZones)] {
		shown := zone{Name: z.Name, Kind: "keep_out", Centre: when(z.IsCircle(), z.Centre), Radius: z.Radius}
		if z.KeepIn {
			shown.Kind = "keep_in"
		}
		step := (len(z.Vertices) + shownCorners - 1) / shownCorners
		for i := 0; i < len(z.Vertices); i += step {
			shown.Corners = append(shown.Corners, [2]geo.Degrees{geo.Round(z.Vertices[i].Lat, 6), geo.Round(z.Vertices[i].Lon, 6)})
		}
		if step > 1 {
			shown.Note = fmt.Sprintf("an outline of %d corners", len(z.Vertices))
		}
		zones = append(zones, shown)
	}
	return zones
}
