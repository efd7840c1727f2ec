package app

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"mavgate/internal/cluster"
	"mavgate/internal/console"
	"mavgate/internal/fault"
	"mavgate/internal/fleet"
	"mavgate/internal/gate"
	"mavgate/internal/tools"
)

// What a hub asks of a node. These names, and the types below, are part of the protocol.
const (
	opCall, opResource           = "call", "resource"
	opAttend, opCheckup          = "attend", "checkup"
	opStatus, opStop, opRelease  = "status", "stop", "release"
	opApprove, opDeny            = "approve", "deny"
	opEnvelope, opRevokeEnvelope = "envelope", "envelope.revoke"
	opAnchor, opMirrorFence      = "anchor", "fence.mirror"
)

// relayedCall keeps the caller's name and scopes, which the node's gate judges and records as it does a local caller's.
type relayedCall struct {
	Caller    string          `json:"caller"`
	ReadScope bool            `json:"read_scope"`
	Vehicles  []string        `json:"vehicles"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

type relayedResult struct {
	JSON    json.RawMessage `json:"json"`
	IsError bool            `json:"is_error,omitempty"`
	Picture []byte          `json:"picture,omitempty"`
}

type relayedRead struct {
	Caller string `json:"caller"`
	URI    string `json:"uri"`
}

type relayedDecision struct {
	ID string `json:"id"`
	By string `json:"by"`
}

// brief and bulk are the two parts of a node's report.
type brief struct {
	Statuses []fleet.Status    `json:"statuses"`
	Vehicles []console.Vehicle `json:"vehicles"`
}

type bulk struct {
	// Instance tells this run's alerts from an earlier run's, which had the same numbers.
	Instance  string                    `json:"instance"`
	Accounts  []tools.Account           `json:"accounts"`
	Approvals []gate.Approval           `json:"approvals"`
	Shapes    map[string]console.Shapes `json:"shapes"`
}

// openNode comes before the gate, which reserves in the node's airspace, and so the node closes after it.
func (d *daemon) openNode() (err error) {
	c := d.Settings.Cluster
	if c.Credential == nil {
		return nil
	}
	d.node, err = cluster.OpenNode(cluster.NodeOptions{Servers: c.Servers, Credential: c.Credential, Vehicles: d.Settings.VehicleIDs(), Dir: d.Dir, Log: d.log})
	if err != nil {
		return err
	}
	d.Settings.Fleet.Airspace = d.node.Airspace()
	d.closers = append(d.closers, func() error {
		// The built-in simulator ends with the daemon, so nothing is left in the air.
		return d.node.Close(d.Settings.Sim != nil || d.Stack != nil && d.parked())
	})
	return nil
}

// parked reports whether every vehicle was disarmed when last heard. One that was never heard may be flying since an earlier run.
func (d *daemon) parked() bool {
	for _, view := range d.gate.Views() {
		if hb := view.Snapshot().Heartbeat; !hb.Known() || hb.Value.Armed {
			return false
		}
	}
	return true
}

func (d *daemon) serveNode() error {
	if d.node == nil {
		return nil
	}
	stop, err := d.node.Serve(nodeHost{d})
	if err == nil {
		d.closers = append(d.closers, func() error { stop(); return nil })
	}
	return err
}

// describeCluster amends what a node or a hub says of itself.
func (d *daemon) describeCluster() {
	if d.Settings.Cluster.Portless() {
		d.info.Socket, d.info.Address, d.info.MCP = d.info.Address, "localhost", "at the hub; this node opens no port"
	}
	if d.hub != nil {
		d.info.Vehicles = []string{tools.AnyVehicle}
		d.info.Settings = map[string]string{"url": "hub", "nats": strings.Join(d.hub.joinAt, ","), "waive": "none"}
	}
}

// standing is a node's part of its status.
func (d *daemon) standing() []string {
	if d.node == nil {
		return nil
	}
	_, text := d.node.Standing()
	return []string{fmt.Sprintf("node %s\n  fleet     %s", d.node.Credential.Name, text)}
}

// Checkup adds a node's standing to its own findings, and gives a hub those of its nodes.
func (d *daemon) Checkup(ctx context.Context) []tools.Finding {
	if d.hub != nil {
		return d.hub.checkNodes(ctx)
	}
	findings := d.Stack.Checkup(ctx)
	if d.node != nil {
		kind, text := d.node.Standing()
		f := tools.Finding{Check: "fleet", Grade: tools.Fine, Detail: text}
		if kind != cluster.Joined {
			f.Grade, f.Remedy = tools.Failing, "check --join, the network, and mavgate status on the hub"
		}
		findings = append(findings, f)
	}
	return findings
}

// nodeHost is a daemon as its hub sees it.
type nodeHost struct{ *daemon }

func (h nodeHost) Note(kind, message string) {
	h.log.Info(message, "event", kind)
	h.gate.Note("", kind, message)
}

func (h nodeHost) Report() cluster.Report {
	page := console.Local{Gate: h.gate}
	b := bulk{Instance: h.info.Instance, Accounts: h.catalog.Accounts(), Approvals: h.Approvals(), Shapes: map[string]console.Shapes{}}
	for _, id := range h.gate.Vehicles() {
		b.Shapes[id], _ = page.Shapes(id) // the gate has given the id
	}
	// What cannot be encoded is left out, and the hub shows the last report as growing old.
	var r cluster.Report
	r.Brief, _ = json.Marshal(brief{Statuses: h.catalog.Statuses(), Vehicles: page.Vehicles()})
	r.Bulk, _ = json.Marshal(b)
	return r
}

func (h nodeHost) Handle(ctx context.Context, r cluster.Request, progress func(cluster.Progress)) (any, error) {
	switch r.Op {
	case opCall:
		return answer(r, func(c relayedCall) (relayedResult, error) {
			ctx, cancel := until(ctx, h.stopping)
			defer cancel()
			defer h.activity.begin()()
			return relayedResult(h.catalog.Relayed(ctx, tools.Call{Caller: c.Caller, ReadScope: c.ReadScope, Vehicles: c.Vehicles, Name: c.Tool, Arguments: c.Arguments,
				Progress: func(done, total float64, message string) {
					progress(cluster.Progress{Done: done, Total: total, Message: message})
				}})), nil
		})
	case opResource:
		return answer(r, func(c relayedRead) (relayedResult, error) {
			return relayedResult(h.catalog.ReadResource(ctx, c.Caller, c.URI)), nil
		})
	case opAttend:
		return obey(r, func(c relayedCall) error {
			h.catalog.Attend(c.Caller, c.Vehicles)
			return nil
		})
	case opStatus:
		return answer(r, h.vehicleStatus)
	case opCheckup:
		return h.Stack.Checkup(ctx), nil
	case opStop:
		return answer(r, h.Stop)
	case opRelease:
		return obey(r, h.Release)
	case opApprove:
		return obey(r, func(c relayedDecision) error { return h.gate.Approve(c.ID, c.By) })
	case opDeny:
		return obey(r, func(c relayedDecision) error { return h.gate.Deny(c.ID, c.By) })
	case opEnvelope:
		return obey(r, h.ApproveEnvelope)
	case opRevokeEnvelope:
		return obey(r, h.RevokeEnvelope)
	case opAnchor:
		return answer(r, h.Anchor)
	case opMirrorFence:
		return answer(r, h.MirrorFence)
	}
	return nil, fault.New(cluster.WrongVersion, "run the same release of mavgate on the hub and on every node", "this node does not know the request %.40q", r.Op)
}

type vehicleStatus struct {
	JSON json.RawMessage `json:"json"`
	Text string          `json:"text"`
}

func (h nodeHost) vehicleStatus(of console.Target) (vehicleStatus, error) {
	for _, v := range h.catalog.Status() {
		if v.ID == of.Vehicle {
			data, err := json.Marshal(v)
			return vehicleStatus{data, strings.TrimSpace(v.Text())}, err
		}
	}
	return vehicleStatus{}, gate.NoSuchVehicle(of.Vehicle, h.gate.Vehicles())
}

func answer[T, R any](r cluster.Request, run func(T) (R, error)) (any, error) {
	var body T
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return nil, fmt.Errorf("the hub's request %s cannot be read: %w", r.Op, err)
	}
	return run(body)
}

func obey[T any](r cluster.Request, run func(T) error) (any, error) {
	return answer(r, func(body T) (struct{}, error) { return struct{}{}, run(body) })
}
