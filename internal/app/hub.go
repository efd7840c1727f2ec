package app

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/netip"

	"mavgate/internal/action"
	"mavgate/internal/cluster"
	"mavgate/internal/cluster/access"
	"mavgate/internal/console"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/metrics"
	"mavgate/internal/tools"
)

// Embed starts a NATS server. It is handed in, so that only the program links one, and not every test of this package.
type Embed func(netip.AddrPort, *access.Authority, access.Roster, *slog.Logger) (listening netip.AddrPort, server io.Closer, err error)

// hub is a daemon whose vehicles are on other machines. Its own gate has none, and keeps the hub's audit log.
type hub struct {
	*daemon
	nodes  *cluster.Hub
	remote *tools.Remote
	view   *fleetView
	stops  *stops
	// joinAt is where nodes reach it.
	joinAt []string
}

func (d *daemon) openHub() (err error) {
	h := &hub{daemon: d, joinAt: d.Settings.Cluster.Servers}
	authority, err := access.OpenAuthority(d.stopping, d.Dir)
	if err != nil {
		return err
	}
	if h.stops, err = loadStops(d.Dir); err != nil {
		return err
	}
	g, err := gate.OpenEmpty(string(d.Dir), d.log)
	if err != nil {
		return err
	}
	d.closers = append(d.closers, g.Close, func() error {
		d.door.notes.flush()
		return nil
	})
	d.Stack = &Stack{settings: d.Settings, log: d.log, metrics: metrics.New(), gate: g}
	o := tools.Options{Logger: d.log, Observe: d.observe}
	d.catalog = tools.New(g, o)
	h.view = &fleetView{hub: h, reports: map[string]*vehicleReport{}}
	h.remote = tools.NewRemote(g, hubNodes{h.view}, o)

	servers := h.joinAt
	if servers == nil {
		if servers, err = h.embed(authority); err != nil {
			return err
		}
	}
	if h.nodes, err = cluster.OpenHub(cluster.HubOptions{Servers: servers, Authority: authority, Dir: d.Dir, Log: d.log, Observer: h.view}); err != nil {
		return err
	}
	d.hub, d.closers = h, append(d.closers, h.nodes.Close)
	return nil
}

// embed gives the address at which the hub reaches its own server.
func (h *hub) embed(authority *access.Authority) ([]string, error) {
	at, server, err := h.Embed(h.Settings.Cluster.Hub.Listen, authority, access.Roster{Dir: h.Dir}, h.log)
	if err != nil {
		return nil, err
	}
	h.closers = append(h.closers, server.Close)
	h.joinAt = []string{"tls://" + at.String()}
	if at.Addr().IsUnspecified() {
		at = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), at.Port())
	}
	return []string{"tls://" + at.String()}, nil
}

func (h *hub) routes() http.Handler {
	live := console.NewLive(h.stopping, h.view, console.Features{Tiles: h.tiles()})
	return h.doors(h.remote, hubApprover{h}, console.API(h, live))
}

// overtakes gives, for each op that can be a recovery, those that would undo it if they came after.
var overtakes = map[string][]string{
	opCall:           {opCall},
	opStop:           {opCall, opRelease, opApprove, opEnvelope},
	opRevokeEnvelope: {opEnvelope},
	opDeny:           {opApprove},
}

// ask has a vehicle's node answer a request.
func ask[R any](ctx context.Context, h *hub, vehicle, op string, class cluster.Class, body any, progress func(cluster.Progress)) (result R, err error) {
	request := cluster.Request{Op: op, Class: class, WholeNode: op == opRelease && body == console.Target{}}
	if class == cluster.Recover {
		request.Overtakes = overtakes[op]
	}
	if request.Body, err = json.Marshal(body); err != nil {
		return result, err
	}
	data, err := h.nodes.Ask(ctx, vehicle, request, progress)
	if err == nil && json.Unmarshal(data, &result) != nil {
		err = unreadable(vehicle)
	}
	return result, err
}

func unreadable(vehicle string) error {
	return fault.Unknown(cluster.Unanswered, "the answer of the node of %s cannot be read", vehicle)
}

// hubNodes is the fleet as the hub's tools reach it.
type hubNodes struct{ *fleetView }

func (n hubNodes) Call(ctx context.Context, vehicle string, tier action.Tier, call tools.Call) (tools.Result, error) {
	class := cluster.Command
	switch {
	case tier == action.Read:
		class = cluster.Read
	case n.hub.stops.has(vehicle):
		return tools.Result{}, fault.New("owner.operator", "send nothing more and tell your human", "the operator has stopped %s, and agents are locked out until `mavgate release`", vehicle)
	case tier == action.Recover && !call.ReadScope:
		class = cluster.Recover
	}
	var progress func(cluster.Progress)
	if call.Progress != nil {
		progress = func(p cluster.Progress) { call.Progress(p.Done, p.Total, p.Message) }
	}
	return n.result(ctx, vehicle, opCall, class, relayedCall{call.Caller, call.ReadScope, call.Vehicles, call.Name, call.Arguments}, progress)
}

func (n hubNodes) Attend(caller string, vehicles []string) {
	for _, id := range vehicles {
		go n.hub.order(id, opAttend, cluster.Read, relayedCall{Caller: caller, Vehicles: []string{id}}) //nolint:errcheck // to a node that is cut off, the caller is away
	}
}

func (n hubNodes) ReadResource(ctx context.Context, vehicle, caller, uri string) (tools.Result, error) {
	return n.result(ctx, vehicle, opResource, cluster.Read, relayedRead{caller, uri}, nil)
}

func (n hubNodes) result(ctx context.Context, vehicle, op string, class cluster.Class, body any, progress func(cluster.Progress)) (tools.Result, error) {
	r, err := ask[relayedResult](ctx, n.hub, vehicle, op, class, body, progress)
	if f, ok := errors.AsType[*fault.Fault](err); ok && f.Rule == "" {
		err = errors.New(f.Cause) // so that it gets the rule and the remedy of a fault of ours
	}
	if err == nil && (len(r.JSON) == 0 || r.JSON[0] != '{') {
		err = unreadable(vehicle)
	}
	return tools.Result(r), err
}
