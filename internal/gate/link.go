package gate

import (
	"errors"
	"fmt"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/gate/internal/flightlog"
	"mavgate/internal/gate/internal/forward"
	"mavgate/internal/layout"
	"mavgate/internal/mavlink"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

// share opens each link that several vehicles are on, and gives those vehicles branches of it.
func (g *Gate) share(c Config) ([]VehicleConfig, error) {
	vehicles, users := slices.Clone(c.Vehicles), map[transport.Endpoint]int{}
	for _, v := range vehicles {
		users[v.Endpoint]++
	}
	g.trunks = map[transport.Endpoint]*transport.Link{}
	for i, v := range vehicles {
		if users[v.Endpoint] == 1 {
			continue
		}
		if v.System == 0 {
			return nil, fmt.Errorf("%s shares %s with another vehicle, and so needs its system id", v.ID, v.Endpoint)
		}
		if g.trunks[v.Endpoint] == nil {
			trunk, err := transport.Open(v.Endpoint, transport.Options{SigningKey: c.SigningKey, Logger: c.Logger, Shared: true})
			if err != nil {
				return nil, err
			}
			g.trunks[v.Endpoint] = trunk
		}
		vehicles[i].Endpoint, vehicles[i].shares = g.trunks[v.Endpoint].Branch(v.System), true
	}
	return vehicles, nil
}

// connect opens a vehicle's link, with the flight recorder and any ground station listening in.
func (g *Gate) connect(c Config, v VehicleConfig, cr *craft) (*transport.Link, error) {
	if v.shares {
		c.SigningKey = nil // the shared link has it
	}
	link, err := transport.Open(v.Endpoint, transport.Options{SigningKey: c.SigningKey, Logger: c.Logger,
		Observe: func(f mavlink.Frame, outgoing bool) {
			cr.recorder.Load().Observe(f, outgoing)
			cr.relay.Load().Observe(f, outgoing)
		}})
	if err == nil && !link.ReadOnly() {
		cr.recorder.Store(flightlog.New(layout.Flights.In(c.StateDir), v.ID, c.Logger))
	}
	return link, err
}

// forward lets a ground station share the link.
func (g *Gate) forward(c Config, cr *craft, link *transport.Link) error {
	switch {
	case c.Forward == nil:
		return nil
	case len(c.Vehicles) > 1:
		return errors.New("a ground station can be forwarded to with one vehicle only")
	}
	relay, err := forward.Open(forward.Config{Endpoint: c.Forward, Vehicle: func() *transport.Link { return link },
		Control: c.ForwardControl && !c.Limits.ReadOnly, Logger: c.Logger,
		Allow: func(r forward.Request) error { return g.allowStation(cr, r) },
		Refused: func(what string) {
			g.recordSoon(audit.Record{Kind: "refusal", Caller: "forward", Vehicle: cr.id, Action: what, Verdict: "refused", Rule: "forward.read_only"})
		}})
	cr.relay.Store(relay)
	return err
}

// allowStation records a ground station's command as the operator's. No rule applies to the person who sets the rules,
// but once they steer, agents stop.
func (g *Gate) allowStation(c *craft, r forward.Request) error {
	s := c.Snapshot()
	record := audit.Record{Kind: "intent", Caller: string(state.Operator), Vehicle: c.id, Tool: "forward", Action: r.What,
		Detail: r.Detail, State: brief(&s), Verdict: "allowed"}
	if r.Recover {
		record.Tier = string(action.Recover)
		g.recordSoon(record)
	} else if err := g.audit.Append(record); err != nil {
		return err
	}
	if r.Steers {
		const why = "the operator's ground station is commanding"
		g.shutOut(c, why)
		c.Abandon(why)
	}
	return nil
}

func (c *craft) close() error {
	err := errors.Join(c.relay.Load().Close(), c.Close())
	c.recorder.Load().Close()
	return err
}
