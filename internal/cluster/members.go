package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mavgate/internal/cluster/access"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
)

// maxSkew is how wrong a node's clock may be. No command depends on it, but the times in its audit log do.
const maxSkew = 30 * time.Second

// member is a node of the roster, with what the hub has heard of it. All but Member is guarded by the hub's lock.
type member struct {
	access.Member
	// beat is the latest of the run that gets the commands, or nil.
	beat  *beat
	heard time.Time
	// refusal says why it gets only reads and recoveries, or with no beat, nothing.
	refusal *fault.Fault
	// twinHeard is when a second run with its credential last spoke.
	twinHeard time.Time
	// noted is the kind of the last event recorded of it.
	noted     string
	notedTwin bool
	// looked is set once the copy of its audit log has been opened.
	looked bool
}

func (h *Hub) readRoster() error {
	roster, err := access.Roster{Dir: h.Dir}.Load()
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	members, owners := map[string]*member{}, map[string]*member{}
	for _, entry := range roster {
		m := h.members[entry.Name]
		if m == nil || m.User != entry.User {
			m = &member{Member: entry}
		}
		members[m.Name] = m
		for _, id := range m.Vehicles {
			owners[id] = m
		}
	}
	h.members, h.owners = members, owners
	return nil
}

func (h *Hub) hear(node string, data []byte) {
	var m fromNode
	theirs, err := decode(data, &m)
	var reply *toNode
	switch {
	case theirs.Protocol != protocol && theirs.Protocol != 0:
		reply = h.takeForeign(node, theirs)
	case err != nil:
	case m.Beat != nil:
		report := m.Beat.Report
		if reply = h.takeBeat(node, theirs, m.Beat); reply != nil && !m.Beat.Leaving {
			h.Observer.Reported(node, m.Beat.Vehicles, report)
		}
	case m.Answer != nil:
		h.takeAnswer(node, m.Answer)
	}
	if reply != nil {
		_ = h.tell(node, *reply) // the next beat gets another
	}
}

func (h *Hub) tell(node string, m toNode) error {
	m.header = ownHeader()
	return send(h.conn, access.To+node, m)
}

// takeForeign answers with no more than a header, which is all that such a node can read.
func (h *Hub) takeForeign(node string, theirs header) *toNode {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.members[node]; m != nil && (m.beat == nil || !h.fresh(m)) {
		m.beat, m.heard, m.refusal = nil, time.Now(), versionFault(node, theirs, ownHeader())
	}
	return &toNode{}
}

func versionFault(node string, its, hubs header) *fault.Fault {
	return fault.New(WrongVersion, "run the same release of mavgate on the hub and on every node",
		"node %s runs mavgate %.40s (protocol %d), and the hub runs %.40s (protocol %d)", node, its.Release, its.Protocol, hubs.Release, hubs.Protocol)
}

func (h *Hub) takeBeat(node string, theirs header, b *beat) *toNode {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.members[node]
	if m == nil || m.User != b.User {
		return nil
	}
	b.Vehicles = slices.DeleteFunc(b.Vehicles, func(id string) bool { return !slices.Contains(m.Vehicles, id) })
	same := m.beat != nil && m.beat.Run == b.Run
	if b.Twin || !b.Seated && slices.ContainsFunc(b.Vehicles, func(id string) bool { return h.present(m, id) && h.held[id].Folder != b.Folder }) {
		if m.twinHeard = time.Now(); same {
			m.beat = nil
		}
		return nil
	}
	if !same && m.beat != nil && !b.Seated && time.Since(m.heard) < 3*h.timing.beat {
		return nil // the run that we know may well be alive
	}
	if b.Bulk == nil {
		if b.Digest = ""; same {
			b.Digest = m.beat.Digest
		}
	}
	b.Report = Report{}
	m.beat, m.heard, m.refusal = b, time.Now(), nil
	if skew := time.Until(b.Clock); theirs != ownHeader() {
		m.refusal = versionFault(node, theirs, ownHeader())
	} else if skew.Abs() > maxSkew {
		m.refusal = fault.New(WrongClock, "set the clocks of both, from GPS or NTP",
			"the clock of node %s is %s off the hub's, and the limit is %s", node, skew.Abs().Round(time.Second), maxSkew)
	}
	return &toNode{Run: b.Run, Welcome: &welcome{Refusal: m.refusal, Digest: b.Digest, Copied: h.collector.end(node)}}
}

func (h *Hub) fresh(m *member) bool { return time.Since(m.heard) <= h.timing.silence }

// present reports whether the airspace has a vehicle under m's credential.
func (h *Hub) present(m *member, vehicle string) bool {
	entry := h.held[vehicle]
	return entry.User == m.User && !entry.Left
}

// listed reports whether a vehicle is in the fleet now. One whose node has fallen silent stays, for it may be flying.
func (h *Hub) listed(m *member, vehicle string) bool {
	switch {
	case m.beat == nil:
		return h.present(m, vehicle) || h.fresh(m)
	case m.beat.Leaving:
		return false
	}
	return h.present(m, vehicle) || slices.Contains(m.beat.Vehicles, vehicle) && (h.fresh(m) || !h.held[vehicle].Left)
}

// obstacle says why m gets no commands, or is nil.
func (h *Hub) obstacle(m *member) *fault.Fault {
	const watched = "tell the operator, who should check the node and its network; the node's own monitor watches the aircraft meanwhile"
	switch {
	case h.fresh(m) && m.refusal != nil:
		return m.refusal
	case m.beat != nil && m.beat.Leaving:
		return fault.New(Unreachable, "start it again with mavgate serve --join", "node %s has been shut down", m.Name)
	case m.beat != nil && h.fresh(m):
		return nil
	case time.Since(m.twinHeard) <= h.timing.silence:
		return twinFault(m.Name, m.Vehicles[0], "and the node that had it first is out of contact")
	case m.beat != nil:
		return fault.New(Unreachable, watched, "node %s has been out of contact for %s", m.Name, time.Since(m.heard).Round(time.Second))
	case slices.ContainsFunc(m.Vehicles, func(id string) bool { return h.present(m, id) }):
		return fault.New(Unreachable, watched, "node %s has not been heard since the hub started", m.Name)
	}
	return fault.New(Unreachable, "start it with mavgate serve --join", "node %s has not joined", m.Name)
}

// Presence is a vehicle of the fleet, as the hub knows it.
type Presence struct {
	Vehicle, Node string
	// Obstacle says why it gets no commands, or is nil.
	Obstacle *fault.Fault
	// Answers is set while its node can be asked. Twin is set while a second node claims its id.
	Answers, Twin bool
	// Aloft is set unless the airspace, as read within the last second or so, has it parked.
	Aloft bool
}

// Fleet lists the vehicles by id.
func (h *Hub) Fleet() []Presence {
	h.mu.Lock()
	defer h.mu.Unlock()
	var fleet []Presence
	for id, m := range h.owners {
		if !h.listed(m, id) {
			continue
		}
		p := Presence{Vehicle: id, Node: m.Name, Obstacle: h.obstacle(m), Twin: time.Since(m.twinHeard) <= h.timing.silence, Aloft: h.held[id].aloft()}
		p.Answers = m.beat != nil && h.fresh(m)
		fleet = append(fleet, p)
	}
	slices.SortFunc(fleet, func(a, b Presence) int { return cmp.Compare(a.Vehicle, b.Vehicle) })
	return fleet
}

// Knows refuses an id that no node of the roster has.
func (h *Hub) Knows(vehicle string) error {
	if to, _ := h.tryRoute(vehicle, Read); to.member == nil {
		return h.unknown(vehicle)
	}
	return nil
}

func (h *Hub) unknown(vehicle string) *fault.Fault {
	var ids []string
	for _, p := range h.Fleet() {
		ids = append(ids, p.Vehicle)
	}
	f := gate.NoSuchVehicle(vehicle, ids)
	if len(ids) == 0 {
		f.Remedy = "no node has joined; the operator makes a credential with mavgate node add, and starts it with mavgate serve --join"
	}
	return f
}

type event struct{ vehicle, kind, message string }

// review records what has changed about each node.
func (h *Hub) review(context.Context) {
	var events []event
	var unseen []string
	h.mu.Lock()
	for _, m := range h.members {
		events = append(events, h.changes(m)...)
		if m.beat != nil && !m.looked {
			m.looked, unseen = true, append(unseen, m.Name)
		}
	}
	h.mu.Unlock()
	for _, node := range unseen {
		if err := h.collector.look(node); err != nil {
			h.Log.Error("audit records cannot be copied", "node", node, "because", err)
		}
	}
	for _, e := range events {
		h.Observer.Note(e.vehicle, e.kind, e.message)
	}
}

func (h *Hub) changes(m *member) (events []event) {
	add := func(kind, message string) {
		for _, id := range m.Vehicles {
			if h.listed(m, id) || m.beat != nil && m.beat.Leaving {
				events = append(events, event{id, kind, message})
			}
		}
	}
	twin := time.Since(m.twinHeard) <= h.timing.silence
	if twin && !m.notedTwin {
		add(Twin, "a second node uses the credential of "+m.Name+", and is refused; give each aircraft its own with mavgate node add")
	}
	m.notedTwin = twin
	kind, message := "node.joined", "node "+m.Name+" has joined"
	switch f := h.obstacle(m); {
	case m.heard.IsZero() && time.Since(h.started) < h.timing.silence, f != nil && f.Rule == Twin:
		return events
	case m.beat != nil && m.beat.Leaving:
		kind, message = "node.left", f.Cause
	case f != nil:
		kind, message = f.Rule, f.Cause+"; "+f.Remedy
	}
	if kind != m.noted {
		m.noted = kind
		add(kind, message)
	}
	return events
}
