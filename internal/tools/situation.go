package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/world"
	"mavgate/internal/state"
)

// How much of each list a situation holds, and how far back its history goes.
const (
	situationPlaces, situationObjects, situationAlerts = 20, 20, 6
	recently                                           = 10 * time.Minute
)

// Situation is the result of get_situation. All of it comes from one snapshot.
type Situation struct {
	Vehicle   SituatedVehicle  `json:"vehicle"`
	Limits    situatedLimits   `json:"limits"`
	Zones     []situatedZone   `json:"zones,omitempty"`
	Places    []situatedPlace  `json:"places,omitempty"`
	Camera    bool             `json:"can_detect_objects"`
	Objects   []situatedObject `json:"objects,omitempty" jsonschema:"the latest seen"`
	Obstacles []*fault.Fault   `json:"cannot_fly,omitempty" jsonschema:"why a launch or a motion would be refused now"`
	History   history          `json:"history"`
}

// SituatedVehicle is the vehicle in a [Situation].
type SituatedVehicle struct {
	Armed   *bool          `json:"armed"`
	InAir   *bool          `json:"in_air"`
	Mode    *state.Word    `json:"flight_mode"`
	Control string         `json:"control"`
	East    *geo.Meters    `json:"east_m"`
	North   *geo.Meters    `json:"north_m"`
	Height  *geo.AboveHome `json:"relative_altitude_m"`
	Lat     *geo.Degrees   `json:"latitude_deg"`
	Lon     *geo.Degrees   `json:"longitude_deg"`
	Heading *geo.Degrees   `json:"heading_deg"`
	Speed   *geo.Speed     `json:"ground_speed_m_s"`
	Battery *float64       `json:"battery_percent"`
}

// offset is metres east and north of the launch point.
type offset [2]geo.Meters

type situatedLimits struct {
	MinAltitude geo.AboveHome `json:"min_altitude_m"`
	MaxAltitude geo.AboveHome `json:"max_altitude_m"`
	MaxSpeed    geo.Speed     `json:"max_speed_m_s"`
	Radius      geo.Meters    `json:"geofence_radius_m"`
	Centre      *offset       `json:"geofence_center"`
	Margin      geo.Meters    `json:"fence_margin_m"`
	People      geo.Meters    `json:"person_distance_m,omitempty"`
}

type situatedZone struct {
	Name    string     `json:"name"`
	Kind    string     `json:"kind"`
	Corners []offset   `json:"corners,omitempty"`
	Centre  *offset    `json:"center,omitempty"`
	Radius  geo.Meters `json:"radius_m,omitempty"`
}

type situatedPlace struct {
	Name string `json:"name"`
	At   offset `json:"at"`
}

type situatedObject struct {
	ID     string       `json:"id"`
	Label  string       `json:"label"`
	Status world.Status `json:"status"`
	At     offset       `json:"at"`
	Error  *geo.Meters  `json:"error_m"`
	Age    float64      `json:"seen_s_ago"`
}

type history struct {
	Order   *pastOrder   `json:"last_order,omitempty"`
	Mission *pastMission `json:"unfinished_mission,omitempty"`
	Alerts  []alert      `json:"alerts,omitempty"`
}

type pastOrder struct {
	Tool   string       `json:"tool"`
	Status state.Status `json:"status"`
	Detail string       `json:"detail"`
}

type pastMission struct {
	Status  state.Status `json:"status"`
	Current int          `json:"current_item"`
	Count   int          `json:"item_count"`
}

var getSituation = query(spec{Name: "get_situation", Keywords: "snapshot robot state world model limits history everything overview planner",
	Description: "All that a plan is made from, at one moment: the vehicle, the limits, zones, named places, known objects and a short history. " +
		"Positions are metres east and north of the launch point, which for a disarmed vehicle is where it stands."},
	func(ctx context.Context, c *invocation, _ none) (Situation, error) {
		s := c.view.Judgeable(ctx)
		if !s.Connected() {
			return Situation{}, gate.NoVehicle(&s)
		}
		launch, l := action.LaunchPoint(&s).At, c.view.Limits()
		from := func(at geo.LatLon) offset {
			east, north := launch.To(at)
			return offset{geo.Round(east, 1), geo.Round(north, 1)}
		}
		r := Situation{Vehicle: situated(&s, from), Obstacles: c.view.Obstacles(&s), History: c.historyOf(&s),
			Limits: situatedLimits{MinAltitude: l.MinAltitude, MaxAltitude: l.MaxAltitude, MaxSpeed: l.MaxSpeed, Radius: l.Radius, Margin: l.Margin, People: s.People.Distance}}
		objects, camera := c.knownObjects(&s)
		if r.Camera = camera; s.Anchor == nil || !s.Position.Value.Located {
			return r, nil
		}
		r.Limits.Centre, r.Zones = new(from(*s.Anchor)), situatedZones(zonesOf(c.view, &s), from)
		r.Objects = situatedObjects(objects, from)
		for _, p := range c.catalog.places.Places() {
			if len(r.Places) < situationPlaces && s.Anchor.Distance(p.At) <= l.Radius {
				r.Places = append(r.Places, situatedPlace{Name: p.Name, At: from(p.At)})
			}
		}
		return r, nil
	})

func situated(s *state.Snapshot, from func(geo.LatLon) offset) SituatedVehicle {
	t := telemetryOf(s)
	v := SituatedVehicle{Armed: t.Armed, InAir: t.InAir, Mode: t.Mode, Control: controlOf(s)}
	if p := t.Position; p != nil {
		at := from(p.LatLon)
		v.East, v.North, v.Height, v.Lat, v.Lon, v.Speed = &at[0], &at[1], p.Height, &p.Lat, &p.Lon, &t.Velocity.Ground
	}
	if v.Height != nil && s.Disarmed() {
		v.Height = new(geo.AboveHome)
	}
	if t.Attitude != nil {
		v.Heading = &t.Attitude.Yaw
	}
	if t.Battery != nil {
		v.Battery = t.Battery.Percent
	}
	return v
}

func situatedZones(zones []zone, from func(geo.LatLon) offset) (all []situatedZone) {
	for _, z := range zones {
		shown := situatedZone{Name: z.Name, Kind: z.Kind, Radius: z.Radius}
		if z.Centre != nil {
			shown.Centre = new(from(*z.Centre))
		}
		for _, corner := range z.Corners {
			shown.Corners = append(shown.Corners, from(geo.LatLon{Lat: corner[0], Lon: corner[1]}))
		}
		all = append(all, shown)
	}
	return all
}

func situatedObjects(objects []perception.Object, from func(geo.LatLon) offset) (latest []situatedObject) {
	slices.SortStableFunc(objects, func(a, b perception.Object) int { return cmp.Compare(a.Age, b.Age) })
	for _, o := range objects[:min(len(objects), situationObjects)] {
		latest = append(latest, situatedObject{ID: o.ID, Label: o.Label, Status: o.Status, At: from(geo.LatLon{Lat: *o.Lat, Lon: *o.Lon}), Error: o.Error, Age: o.Age})
	}
	return latest
}

func (c *invocation) historyOf(s *state.Snapshot) history {
	o, m := s.Order, &s.Mission
	h := history{Order: when(o.ID != 0, pastOrder{Tool: o.Name, Status: o.Status, Detail: o.Detail}),
		Mission: when(m.Open(), pastMission{Status: m.Status, Current: m.Current(), Count: m.Count()})}
	for _, a := range s.Alerts[max(len(s.Alerts)-situationAlerts, 0):] {
		if s.Now.Sub(a.At) <= recently {
			h.Alerts = append(h.Alerts, c.catalog.word(s, a))
		}
	}
	return h
}
