package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mavgate/internal/cluster"
	"mavgate/internal/console"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/tools"
)

// statusPatience is how long the status of the fleet waits for one node.
const statusPatience = 5 * time.Second

// onEach runs work for every vehicle at once, so that a node that is cut off delays no other.
func onEach[R any](vehicles []cluster.Presence, work func(cluster.Presence) R) []R {
	results := make([]R, len(vehicles))
	var all sync.WaitGroup
	for i, p := range vehicles {
		all.Go(func() { results[i] = work(p) })
	}
	all.Wait()
	return results
}

// chosen is one vehicle, or with "" the whole fleet.
func (h *hub) chosen(vehicle string) []cluster.Presence {
	if vehicle == "" {
		return h.nodes.Fleet()
	}
	return []cluster.Presence{{Vehicle: vehicle}}
}

// operate goes on though the operator's connection breaks.
func operate[R any](h *hub, vehicle, op string, class cluster.Class, body any) (R, error) {
	ctx, cancel := context.WithTimeout(h.stopping, console.VehicleTimeout)
	defer cancel()
	return ask[R](ctx, h, vehicle, op, class, body, nil)
}

func (h *hub) order(vehicle, op string, class cluster.Class, body any) error {
	_, err := operate[struct{}](h, vehicle, op, class, body)
	return err
}

// Status implements [console.Operator].
func (h *hub) Status() (console.Status, error) {
	status := console.Status{Daemon: h.info, Approvals: h.Approvals(), Vehicles: []json.RawMessage{}}
	present := h.nodes.Fleet()
	summary := fmt.Sprintf("hub on %s\n  vehicles  %d", h.info.Settings["nats"], len(present))
	if trouble := h.nodes.Trouble(); trouble != "" {
		summary += "\n  problem   " + trouble
	}
	status.Summaries, status.Daemon.Vehicles = []string{summary}, []string{}
	for i, v := range onEach(present, h.statusOf) {
		status.Daemon.Vehicles = append(status.Daemon.Vehicles, present[i].Vehicle)
		status.Vehicles, status.Summaries = append(status.Vehicles, v.JSON), append(status.Summaries, v.Text)
	}
	return status, nil
}

// statusOf is the node's own status of a vehicle, with what only the hub knows.
func (h *hub) statusOf(p cluster.Presence) vehicleStatus {
	ctx, cancel := context.WithTimeout(h.stopping, statusPatience)
	defer cancel()
	var fields map[string]any
	problem := problemOf(p)
	v, err := ask[vehicleStatus](ctx, h, p.Vehicle, opStatus, cluster.Read, console.Target{Vehicle: p.Vehicle}, nil)
	if err != nil || json.Unmarshal(v.JSON, &fields) != nil || fields == nil {
		fields, v.Text = map[string]any{"id": p.Vehicle, "connected": false}, p.Vehicle
		if problem == "" && err != nil {
			problem = err.Error()
		}
	}
	fields["node"], fields["holds_airspace"], v.Text = p.Node, p.Aloft, v.Text+"\n  node      "+p.Node
	if problem != "" {
		fields["node_problem"], v.Text = problem, v.Text+"\n  problem   "+problem
	}
	if h.stops.has(p.Vehicle) {
		fields["stopped"], v.Text = true, v.Text+"\n  stopped   the stop did not reach it, and the hub locks agents out until `mavgate release`"
	}
	v.JSON, _ = json.Marshal(fields) // what was decoded can be encoded
	return v
}

func (h *hub) checkNodes(ctx context.Context) []tools.Finding {
	present := h.nodes.Fleet()
	own := tools.Finding{Check: "fleet", Grade: tools.Fine, Detail: fmt.Sprintf("the hub is on %s, with %d vehicles", h.info.Settings["nats"], len(present))}
	if trouble := h.nodes.Trouble(); trouble != "" {
		own.Grade, own.Detail, own.Remedy = tools.Failing, trouble, "check the NATS servers, and the hub's log"
	}
	return append([]tools.Finding{own}, slices.Concat(onEach(present, func(p cluster.Presence) []tools.Finding {
		findings, err := ask[[]tools.Finding](ctx, h, p.Vehicle, opCheckup, cluster.Read, nil, nil)
		findings = slices.DeleteFunc(findings, func(f tools.Finding) bool { return f.Vehicle != p.Vehicle })
		problem := problemOf(p)
		if problem == "" && err != nil {
			problem = err.Error()
		}
		if problem != "" {
			findings = append(findings, tools.Finding{Check: "fleet", Vehicle: p.Vehicle, Grade: tools.Failing, Detail: problem, Remedy: "run mavgate doctor on node " + p.Node})
		}
		return findings
	})...)...)
}

// Stop implements [console.Operator]. A stop that does not reach a node is not sent later, but the hub locks agents out in its place.
func (h *hub) Stop(req console.StopRequest) (console.Stopped, error) {
	if !slices.Contains([]string{"", "hold", "land", "return"}, req.Then) {
		return console.Stopped{}, fmt.Errorf("then is %.40q; give hold, land or return", req.Then)
	}
	vehicles := h.chosen(req.Vehicle)
	if len(vehicles) == 0 {
		return console.Stopped{}, errors.New("the hub knows of no vehicle, so nothing was stopped; if one is flying, stop it on its node or by the radio")
	}
	if err := h.nodes.Knows(vehicles[0].Vehicle); err != nil && req.Vehicle != "" {
		return console.Stopped{}, err
	}
	return console.Stopped{Vehicles: onEach(vehicles, func(p cluster.Presence) gate.StopReport {
		one := req
		one.Vehicle = p.Vehicle
		h.stops.begin(p.Vehicle)
		stopped, err := operate[console.Stopped](h, p.Vehicle, opStop, cluster.Recover, one)
		if err == nil && len(stopped.Vehicles) != 1 {
			err = unreadable(p.Vehicle)
		}
		unsaved := h.stops.end(p.Vehicle, err == nil)
		if err == nil {
			return stopped.Vehicles[0]
		}
		message := fmt.Sprintf("%v; the hub locks agents out until `mavgate release`. Repeat the stop, or give it on the node or by the radio", err)
		if unsaved != nil {
			message += fmt.Sprintf("; the lock will not survive a restart: %v", unsaved)
		}
		h.gate.NoteOf(p.Vehicle, "operator", "stop.undelivered", message)
		return gate.StopReport{Vehicle: p.Vehicle, Failed: true, Message: message}
	})}, nil
}

// Release implements [console.Operator]. Nodes get the request as it came, since naming a lost aircraft also frees its airspace.
func (h *hub) Release(req console.Target) error {
	return errors.Join(onEach(h.chosen(req.Vehicle), func(p cluster.Presence) error {
		err := h.order(p.Vehicle, opRelease, cluster.Command, req)
		if err == nil {
			err = h.stops.lift(p.Vehicle)
		}
		if err != nil && req.Vehicle == "" {
			return fmt.Errorf("%s is not released: %w", p.Vehicle, err)
		}
		return err
	})...)
}

// Approvals implements [console.Operator].
func (h *hub) Approvals() []gate.Approval { return h.view.approvals() }

// Approve implements [console.Operator].
func (h *hub) Approve(req console.Decision) (gate.Approval, error) {
	return h.decideOn(req.ID, hubApprover{h}.Approve)
}

// Deny implements [console.Operator].
func (h *hub) Deny(req console.Decision) (gate.Approval, error) {
	return h.decideOn(req.ID, hubApprover{h}.Deny)
}

func (h *hub) decideOn(id string, verdict func(id, by string) error) (gate.Approval, error) {
	known, waits := waiting(hubApprover{h}, id)
	approval, err := h.decide(id, verdict)
	if waits {
		approval = known
	}
	return approval, err
}

// ApproveEnvelope implements [console.Operator].
func (h *hub) ApproveEnvelope(req console.EnvelopeRequest) error {
	return h.order(req.Vehicle, opEnvelope, cluster.Command, req)
}

// RevokeEnvelope implements [console.Operator].
func (h *hub) RevokeEnvelope(req console.Target) error {
	return h.order(req.Vehicle, opRevokeEnvelope, cluster.Recover, req)
}

// Anchor implements [console.Operator].
func (h *hub) Anchor(req console.Target) (console.Anchored, error) {
	return operate[console.Anchored](h, req.Vehicle, opAnchor, cluster.Command, req)
}

// MirrorFence implements [console.Operator].
func (h *hub) MirrorFence(req console.Target) (console.Mirrored, error) {
	return operate[console.Mirrored](h, req.Vehicle, opMirrorFence, cluster.Command, req)
}

// RevokeNode implements [console.Hub].
func (h *hub) RevokeNode(req console.Node) error {
	ctx, cancel := context.WithTimeout(h.stopping, statusPatience)
	defer cancel()
	return h.nodes.Revoke(ctx, req.Name)
}

// hubApprover answers the approvals that wait on nodes.
type hubApprover struct{ hub *hub }

func (a hubApprover) Approvals() []gate.Approval { return a.hub.Approvals() }

func (a hubApprover) Approve(id, by string) error {
	approval, waits := waiting(a, id)
	if !waits {
		return notWaiting(id)
	}
	return a.hub.order(approval.Vehicle, opApprove, cluster.Command, relayedDecision{id, by})
}

// Deny also takes back an approval that has been given. That is in no list, so every node is asked.
func (a hubApprover) Deny(id, by string) error {
	approval, waits := waiting(a, id)
	errs := onEach(a.hub.chosen(approval.Vehicle), func(p cluster.Presence) error {
		return a.hub.order(p.Vehicle, opDeny, cluster.Recover, relayedDecision{id, by})
	})
	switch unheard := slices.IndexFunc(errs, func(err error) bool { return fault.Is(err, cluster.Unanswered) }); {
	case slices.Contains(errs, nil):
		return nil
	case waits:
		return errs[0]
	case unheard >= 0:
		return errs[unheard]
	}
	return notWaiting(id)
}

func notWaiting(id string) error {
	return fmt.Errorf("no request %.40q is waiting on a node that is in contact: it may have been answered, or have expired; `mavgate approve` lists those that are", id)
}
