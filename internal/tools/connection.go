package tools

import (
	"context"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

type identity struct {
	ID        string  `json:"id"`
	Connected bool    `json:"connected"`
	Firmware  *string `json:"firmware"`
	Version   *string `json:"version"`
	Airframe  *string `json:"airframe"`
	SystemID  *uint8  `json:"system_id"`
	Simulated bool    `json:"built_in_simulator"`
}

func identityOf(s *state.Snapshot) identity {
	id := s.Identity
	return identity{ID: s.ID, Connected: s.Connected(), Firmware: unlessZero(id.Firmware), Version: unlessZero(id.Version),
		Airframe: unlessZero(id.Airframe), SystemID: unlessZero(id.System), Simulated: s.Link.Simulated}
}

type capabilities struct {
	Adapter      string      `json:"adapter"`
	Capabilities []string    `json:"capabilities"`
	Guardrails   guardrails  `json:"guardrails"`
	Connected    bool        `json:"connected"`
	Vehicle      identity    `json:"vehicle"`
	Launch       *geo.LatLon `json:"launch_point" jsonschema:"of the latest arming"`
	Zones        []zone      `json:"zones,omitempty"`
	Toolsets     []string    `json:"toolsets" jsonschema:"those with a tool that works here"`
	Unsupported  []string    `json:"unsupported_tools" jsonschema:"find_tools says why"`
	Note         string      `json:"note,omitempty"`
}

var getCapabilities = query(spec{Name: "get_capabilities",
	Description: "Call first. What this vehicle can do, and the operator's fixed limits (read-only, ceiling, geofence, speed)."},
	func(ctx context.Context, c *invocation, _ none) (capabilities, error) {
		s := c.view.Snapshot()
		if s.Link.Simulated || s.Link.Replay {
			s = c.view.Settled(ctx, (*state.Snapshot).Connected) // it is surely there, a moment away
		}
		r := capabilities{Adapter: "mavlink", Unsupported: []string{}, Connected: s.Connected(),
			Guardrails: guardrailsOf(c.view, &s), Vehicle: identityOf(&s), Launch: when(s.Home.Known(), s.Home.Value.At), Zones: zonesOf(c.view, &s)}
		if s.Link.Replay {
			r.Adapter = "replay"
		} else if s.Link.Simulated {
			r.Adapter = "sim"
		}
		r.offer(c.view, &s)
		return r, nil
	})

type linkQuality struct {
	LastHeard   *float64 `json:"last_heard_s_ago"`
	LossPercent *float64 `json:"loss_percent"`
	Frames      uint64   `json:"frames_received"`
	Others      []int    `json:"other_systems,omitempty"`
}

func linkOf(s *state.Snapshot) linkQuality {
	return linkQuality{LastHeard: when(s.Identity.Known(), geo.Round(s.Now.Sub(s.Link.LastHeard).Seconds(), 1)),
		LossPercent: when(s.Connected(), geo.Round(s.Link.LossPercent, 1)), Frames: s.Link.FramesIn, Others: s.Link.Others}
}

type connectionStatus struct {
	Endpoint   string      `json:"endpoint"`
	Connected  bool        `json:"connected"`
	Problem    string      `json:"problem,omitempty"`
	Remedy     string      `json:"remedy,omitempty"`
	Link       linkQuality `json:"link"`
	Guardrails guardrails  `json:"guardrails"`
}

var getConnectionStatus = query(spec{Name: "get_connection_status",
	Description: "Whether the vehicle is connected, the link's loss, or why it is down."},
	func(ctx context.Context, c *invocation, _ none) (connectionStatus, error) {
		s := c.view.Settled(ctx, (*state.Snapshot).Connected)
		return connectionStatus{Endpoint: s.Link.Endpoint, Connected: s.Connected(), Problem: s.Link.Problem, Remedy: s.Link.Remedy,
			Link: linkOf(&s), Guardrails: guardrailsOf(c.view, &s)}, nil
	})

type vehicleList struct {
	Vehicles []identity `json:"vehicles"`
	Next     string     `json:"next,omitempty"`
}

const forSeveral = `get_fleet_status shows them all, and hold_all stops them all; find_tools("fleet") has these and more`

var listVehicles = query(spec{Name: "list_vehicles", AllVehicles: true, Description: "The vehicles and their ids."},
	func(_ context.Context, c *invocation, _ none) (vehicleList, error) {
		r := vehicleList{Vehicles: []identity{}}
		for _, s := range c.catalog.snapshots() {
			if c.covers(s.ID) {
				r.Vehicles = append(r.Vehicles, identityOf(&s))
			}
		}
		if len(r.Vehicles) > 1 {
			r.Next = forSeveral
		}
		return r, nil
	})
