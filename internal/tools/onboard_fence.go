package tools

import (
	"context"
	"fmt"
	"math"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/missionfile"
	"mavgate/internal/state"
)

// No autopilot stores more.
const maxFencePoints, maxRallyPoints = 1000, 32

type onboardZone struct {
	Kind     string       `json:"kind" enum:"keep_in,keep_out"`
	Vertices []geo.LatLon `json:"vertices,omitempty" jsonschema:"a polygon, without its first point repeated"`
	Centre   *geo.LatLon  `json:"centre,omitempty" jsonschema:"a circle, with radius_m"`
	Radius   geo.Meters   `json:"radius_m,omitempty"`
}

type uploadFenceArgs struct {
	Zones []onboardZone `json:"zones,omitempty"`
	File  string        `json:"file,omitempty" jsonschema:"a fence file or a plan in mavgate's files folder, in place of zones"`
}

func (a uploadFenceArgs) zones(c *invocation) (zones []fence.Zone, err error) {
	file, err := onboardSource(c, a.File, "zones", len(a.Zones))
	if err != nil {
		return nil, err
	} else if file != nil {
		zones = file.Zones
	}
	for i, z := range a.Zones {
		zone := fence.Zone{Name: fmt.Sprintf("zone %d", i+1), KeepIn: z.Kind == "keep_in", Vertices: z.Vertices, Radius: z.Radius}
		if (z.Centre == nil) == (z.Vertices == nil) || z.Centre == nil && z.Radius != 0 {
			return nil, fault.New(fault.BadArguments, "give either vertices, or centre and radius_m", "zone %d is both a polygon and a circle, or neither", i+1)
		} else if z.Centre != nil {
			zone.Centre = *z.Centre
		}
		zones = append(zones, zone)
	}
	points := 0
	for _, z := range zones {
		points += max(len(z.Vertices), 1)
	}
	if points == 0 || points > maxFencePoints {
		return nil, fault.New(fault.BadArguments, fmt.Sprintf("give 1 to %d points; most autopilots store about 70", maxFencePoints), "the fence has %d points", points)
	}
	f, err := fence.New(zones)
	if err != nil {
		return nil, fault.New(fault.BadArguments, "mend that zone", "%v", err)
	}
	return f.Zones(), nil
}

type onboardFence struct {
	Count       int           `json:"zone_count"`
	Enforced    *bool         `json:"enforced"`
	Zones       []onboardZone `json:"zones,omitzero"`
	ReturnPoint *geo.LatLon   `json:"return_point,omitempty"`
	onboardFile
	Note string `json:"note,omitempty"`
}

func onboardFenceOf(f gate.OnboardFence) onboardFence {
	o := onboardFence{Count: len(f.Zones), Enforced: f.Enforced}
	if f.Stray > 0 {
		o.Note = fmt.Sprintf("%d stored points make no whole zone. ", f.Stray)
	}
	if o.Count > 0 && f.Enforced != nil && !*f.Enforced {
		o.Note += "The autopilot does NOT act on these zones: the operator must set FENCE_ENABLE, FENCE_TYPE and FENCE_ACTION on ArduCopter, or GF_ACTION on PX4."
	}
	return o
}

var uploadFence = job(spec{Name: "upload_fence", Tier: action.Critical, Idempotent: true, Keywords: "geofence onboard polygon circle inclusion exclusion zone no-fly write",
	Description: "Replace every zone of the autopilot's own geofence, and read it back. It changes no setting, and none of mavgate's limits; enforced says whether the autopilot acts on it. " +
		"Needs a disarmed vehicle on the allowed side of the zones, and the operator's approval. May give a job_id for get_job."},
	func(ctx context.Context, c *invocation, a uploadFenceArgs) (onboardFence, error) {
		zones, err := a.zones(c)
		if err != nil {
			return onboardFence{}, err
		}
		outcome, err := c.do(ctx, action.StoreFence{Zones: zones})
		stored, _ := outcome.Value.(gate.OnboardFence)
		return onboardFenceOf(stored), err
	})

var downloadFence = job(spec{Name: "download_fence", Keywords: "geofence onboard polygon circle zone read get export",
	Description: "Read the zones of the autopilot's own geofence, into the result or a file. mavgate's own limits are separate: get_capabilities gives those."},
	func(ctx context.Context, c *invocation, a onboardDownloadArgs) (onboardFence, error) {
		if err := a.usable(c); err != nil {
			return onboardFence{}, err
		}
		stored, err := c.view.OnboardFence(ctx, c.Progress)
		if err != nil {
			return onboardFence{}, err
		}
		o := onboardFenceOf(stored)
		if a.File != "" {
			o.onboardFile, err = a.save(c, missionfile.File{Zones: stored.Zones, ReturnPoint: stored.ReturnPoint})
			return o, err
		}
		o.Zones, o.ReturnPoint = []onboardZone{}, stored.ReturnPoint
		for _, z := range stored.Zones {
			shown := onboardZone{Kind: "keep_out", Vertices: z.Vertices, Centre: when(z.IsCircle(), z.Centre), Radius: z.Radius}
			if z.KeepIn {
				shown.Kind = "keep_in"
			}
			o.Zones = append(o.Zones, shown)
		}
		return o, nil
	})

var clearFence = job(spec{Name: "clear_fence", Tier: action.Critical, Idempotent: true, Keywords: "geofence onboard delete remove erase zones",
	Description: "Delete every zone of the autopilot's own geofence. mavgate's limits stay. Needs a disarmed vehicle and the operator's approval."},
	func(ctx context.Context, c *invocation, _ none) (listCleared, error) {
		_, err := c.do(ctx, action.StoreFence{})
		return listCleared{Cleared: true}, err
	})

type uploadRallyArgs struct {
	Points []state.Point `json:"points,omitempty" jsonschema:"at most 32; ArduCopter stores about 10"`
	File   string        `json:"file,omitempty" jsonschema:"a plan or a rally file in mavgate's files folder, in place of points"`
}

// rallyHeight is a rally point's height above the launch point, or nil.
func rallyHeight(it action.RawItem, s *state.Snapshot) *geo.AboveHome {
	home := geo.AMSL(math.NaN())
	if s.Home.Known() {
		home = s.Home.Value.AMSL
	}
	height, known := it.Height(home)
	return when(known, geo.Round(height, 1))
}

func (a uploadRallyArgs) points(c *invocation) ([]state.Point, error) {
	file, err := onboardSource(c, a.File, "points", len(a.Points))
	if err != nil {
		return nil, err
	}
	points, s := a.Points, c.view.Snapshot()
	for i := 0; file != nil && i < len(file.Rally); i++ {
		it := file.Rally[i]
		height := rallyHeight(action.RawItem{Frame: it.Frame, Params: it.Params}, &s)
		if height == nil {
			return nil, fault.New(fault.BadArguments, "give its height above the launch point", "rally point %d has a height that cannot be checked against the ceiling", i+1)
		}
		points = append(points, state.Point{LatLon: it.At(), Height: *height})
	}
	if len(points) == 0 || len(points) > maxRallyPoints {
		return nil, fault.New(fault.BadArguments, fmt.Sprintf("give 1 to %d", maxRallyPoints), "there are %d rally points", len(points))
	}
	return points, nil
}

type rallyPoint struct {
	geo.LatLon
	Height *geo.AboveHome `json:"relative_altitude_m"`
}

type rallyPoints struct {
	Count  int          `json:"point_count"`
	Points []rallyPoint `json:"points,omitzero"`
	onboardFile
}

var uploadRallyPoints = job(spec{Name: "upload_rally_points", Tier: action.Critical, Idempotent: true, Keywords: "safe alternate emergency landing sites write",
	Description: "Replace the autopilot's rally points, where a failsafe lands if one is nearer than the launch point, and read them back. " +
		"The height, in whole metres, is the one to approach at on ArduCopter, and the ground's on PX4. Needs a disarmed vehicle, points inside the geofence, and the operator's approval."},
	func(ctx context.Context, c *invocation, a uploadRallyArgs) (rallyPoints, error) {
		points, err := a.points(c)
		if err != nil {
			return rallyPoints{}, err
		}
		for i, p := range points {
			// ArduCopter stores whole metres.
			if a.File == "" && geo.Round(p.Height, 0) != p.Height {
				return rallyPoints{}, fault.New(fault.BadArguments, "give whole metres", "rally point %d is at %g m", i+1, p.Height)
			}
			points[i].Height = geo.Round(p.Height, 0)
		}
		_, err = c.do(ctx, action.StoreRally{Points: points})
		return rallyPoints{Count: len(points)}, err
	})

var downloadRallyPoints = job(spec{Name: "download_rally_points", Keywords: "safe alternate emergency landing sites read get export",
	Description: "Read the autopilot's rally points, into the result or a file."},
	func(ctx context.Context, c *invocation, a onboardDownloadArgs) (r rallyPoints, err error) {
		if err := a.usable(c); err != nil {
			return r, err
		}
		items, err := c.view.RallyPoints(ctx, c.Progress)
		if r.Count = len(items); err != nil {
			return r, err
		} else if a.File != "" {
			for i := range items {
				items[i].Waits = false // a rally point has no next
			}
			r.onboardFile, err = a.save(c, missionfile.File{Rally: fileItems(items)})
			return r, err
		}
		s := c.view.Snapshot()
		r.Points = []rallyPoint{}
		for _, it := range items[:min(len(items), listingPageLength)] {
			r.Points = append(r.Points, rallyPoint{LatLon: it.At(), Height: rallyHeight(it, &s)})
		}
		return r, nil
	})

var clearRallyPoints = job(spec{Name: "clear_rally_points", Tier: action.Critical, Idempotent: true, Keywords: "safe landing sites delete remove erase",
	Description: "Delete the autopilot's rally points, so that a failsafe returns only to the launch point. Needs a disarmed vehicle and the operator's approval."},
	func(ctx context.Context, c *invocation, _ none) (listCleared, error) {
		_, err := c.do(ctx, action.StoreRally{})
		return listCleared{Cleared: true}, err
	})
