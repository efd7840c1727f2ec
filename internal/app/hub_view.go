package app

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/cluster"
	"mavgate/internal/console"
	"mavgate/internal/fleet"
	"mavgate/internal/flights"
	"mavgate/internal/gate"
	"mavgate/internal/layout"
	"mavgate/internal/state"
	"mavgate/internal/tools"
)

// timelineLength is how many alerts of the whole fleet the console can look back on, and how many other events.
const timelineLength = 300

// fleetView is what a hub remembers of its nodes' reports. It answers at once, whatever has become of a node.
type fleetView struct {
	hub *hub

	mu      sync.Mutex
	reports map[string]*vehicleReport
	events  []flights.Event
	// counted numbers the events, and ownSeq is the last record of the hub's own log among them.
	counted, ownSeq uint64
}

type vehicleReport struct {
	heard     time.Time
	status    fleet.Status
	page      console.Vehicle
	account   tools.Account
	shapes    *console.Shapes
	approvals []gate.Approval
	// alerted is the id of the last alert passed on, of the node's run called instance.
	instance string
	alerted  int
}

// Reported implements [cluster.Observer]. It takes what a node says only of its own vehicles.
func (v *fleetView) Reported(_ string, vehicles []string, r cluster.Report) {
	var often brief
	var seldom bulk
	hasBrief, hasBulk := json.Unmarshal(r.Brief, &often) == nil, json.Unmarshal(r.Bulk, &seldom) == nil
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, id := range vehicles {
		if v.reports[id] == nil {
			v.reports[id] = &vehicleReport{}
		}
		report := v.reports[id]
		if hasBrief {
			report.heard = time.Now()
			report.status = first(often.Statuses, func(s fleet.Status) bool { return s.ID == id })
			report.page = first(often.Vehicles, func(s console.Vehicle) bool { return s.ID == id })
		}
		if hasBulk {
			v.takeBulk(id, report, seldom)
		}
	}
}

func first[T any](list []T, wanted func(T) bool) (found T) {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return list[i]
	}
	return found
}

func (v *fleetView) takeBulk(id string, report *vehicleReport, b bulk) {
	report.account, report.shapes = first(b.Accounts, func(a tools.Account) bool { return a.ID == id }), new(b.Shapes[id])
	report.approvals = slices.DeleteFunc(slices.Clone(b.Approvals), func(a gate.Approval) bool { return a.Vehicle != id })
	if report.instance != b.Instance {
		report.instance, report.alerted = b.Instance, 0
	}
	for _, a := range report.account.Alerts {
		if a.ID > report.alerted {
			report.alerted = a.ID
			v.hub.remote.Alert(id, a.Kind, a.Message, a.At)
		}
	}
}

// Note implements [cluster.Observer].
func (v *fleetView) Note(vehicle, kind, message string) {
	v.hub.log.Info(message, "event", kind, "vehicle", vehicle)
	v.hub.remote.Alert(vehicle, kind, message, time.Now())
	v.hub.gate.NoteOf(vehicle, "", kind, message)
}

// Copied implements [cluster.Observer].
func (v *fleetView) Copied(record audit.Entry) {
	if e, shown := flights.EventOf(record); shown {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.show(e)
	}
}

// show numbers an event anew, since each node's log has numbers of its own.
func (v *fleetView) show(e flights.Event) {
	v.counted++
	e.Seq = v.counted
	v.events = flights.Trim(append(v.events, e), timelineLength)
}

// Timeline implements [console.Source].
func (v *fleetView) Timeline(after uint64) ([]flights.Event, uint64) {
	v.mu.Lock()
	from := v.ownSeq
	v.mu.Unlock()
	own, to := flights.Latest(layout.Audit.In(string(v.hub.Dir)), from, timelineLength)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.ownSeq == from { // or another page has been quicker
		v.ownSeq = to
		for _, e := range own {
			v.show(e)
		}
	}
	if after > v.counted { // the cursor is an earlier hub's
		after = 0
	}
	first := sort.Search(len(v.events), func(i int) bool { return v.events[i].Seq > after })
	return slices.Clone(v.events[first:]), v.counted
}

// each gives a value for every vehicle of the fleet. A report is empty if there has been none.
func each[T any](v *fleetView, describe func(cluster.Presence, *vehicleReport) T) []T {
	present := v.hub.nodes.Fleet()
	v.mu.Lock()
	defer v.mu.Unlock()
	list := make([]T, len(present))
	for i, p := range present {
		report := v.reports[p.Vehicle]
		if report == nil {
			report = &vehicleReport{}
		}
		list[i] = describe(p, report)
	}
	return list
}

func problemOf(p cluster.Presence) string {
	switch {
	case p.Obstacle != nil:
		return p.Obstacle.Cause + "; " + p.Obstacle.Remedy
	case p.Twin:
		return fmt.Sprintf("a second node uses the credential of %s, and is refused; give each aircraft its own with mavgate node add", p.Node)
	}
	return ""
}

// Vehicles implements [console.Source].
func (v *fleetView) Vehicles() []console.Vehicle {
	return each(v, func(p cluster.Presence, r *vehicleReport) console.Vehicle {
		page := r.page.Aged(time.Since(r.heard))
		page.ID, page.Node = p.Vehicle, p.Node
		if problem := problemOf(p); problem != "" {
			page.Problem = problem
		}
		if v.hub.stops.has(p.Vehicle) {
			page.Control.By, page.Control.Stopped = state.Operator, true
		}
		return page
	})
}

// Shapes implements [console.Source].
func (v *fleetView) Shapes(vehicle string) (console.Shapes, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if r := v.reports[vehicle]; r != nil && r.shapes != nil {
		return *r.shapes, nil
	}
	return console.Shapes{}, fmt.Errorf("the node of %.40q has not reported yet", vehicle)
}

// Statuses gives as unknown all that may have changed since a node fell silent.
func (v *fleetView) Statuses() []fleet.Status {
	return each(v, func(p cluster.Presence, r *vehicleReport) fleet.Status {
		s := r.status
		if s.ID = p.Vehicle; !p.Answers {
			s.Connected, s.Armed, s.InAir, s.Mode, s.Battery, s.Position, s.AMSL = false, nil, nil, "", nil, nil, nil
		}
		if v.hub.stops.has(p.Vehicle) {
			s.Owner = state.Operator
		}
		return s
	})
}

// Accounts is for list_vehicles.
func (v *fleetView) Accounts() []tools.Account {
	return each(v, func(p cluster.Presence, r *vehicleReport) tools.Account {
		a := r.account
		a.ID, a.Connected, a.Node, a.Problem = p.Vehicle, p.Answers && r.status.Connected, p.Node, problemOf(p)
		return a
	})
}

// approvals are those that can be answered now, oldest first.
func (v *fleetView) approvals() []gate.Approval {
	all := slices.Concat(each(v, func(p cluster.Presence, r *vehicleReport) []gate.Approval {
		if !p.Answers {
			return nil
		}
		return r.approvals
	})...)
	slices.SortStableFunc(all, func(a, b gate.Approval) int { return a.Expires.Compare(b.Expires) })
	return append([]gate.Approval{}, all...) // never null in JSON
}
