package flights

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/state"
)

// maxArguments is how many characters of a call's arguments an event shows. The audit log has the rest.
const maxArguments = 240

// alertsReach is how many records back a live timeline looks for alerts.
const alertsReach = 10000

// Kind sorts events by how much they matter to the operator.
type Kind string

// The kinds of event.
const (
	Allowed Kind = "allowed"
	Asked   Kind = "asked" // a call that waits for a person, or for its second call
	Refused Kind = "refused"
	Failed  Kind = "failed"
	Alert   Kind = "alert"
	Note    Kind = "note"
)

// Event is a line of the timeline. Any of its texts may hold a model's or a vehicle's words.
type Event struct {
	// Seq is its number in the audit log, or 0 for what only the telemetry log has.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Seconds counts from the start of the flight's log, and is 0 outside one.
	Seconds   float64 `json:"t"`
	Kind      Kind    `json:"kind"`
	Vehicle   string  `json:"vehicle,omitempty"`
	Caller    string  `json:"caller,omitempty"`
	Title     string  `json:"title"`
	Arguments string  `json:"arguments,omitempty"`
	Rule      string  `json:"rule,omitempty"`
	Message   string  `json:"message,omitempty"`
}

// routine are the events of the audit log that are no cause for concern.
var routine = []string{"order.done", "order.interrupted", "link.restored", "owner.released", "approval.approved", "approval.denied",
	"envelope.approved", "envelope.revoked", "geofence.drawn", "geofence.mirrored", "vehicle.auto_disarmed", "task.started", "task.ended", "file.shared",
	"console.opened", "fleet.joined", "node.joined"}

// EventOf words a record. It reports false for one that adds nothing to another.
func EventOf(r audit.Entry) (Event, bool) {
	e := Event{Seq: r.Seq, Time: r.Time, Vehicle: r.Vehicle, Caller: r.Caller, Title: cmp.Or(r.Tool, r.Action, r.Outcome, r.Kind), Rule: r.Rule, Message: r.Message}
	if arguments := string(r.Arguments); arguments != "{}" {
		if e.Arguments = fmt.Sprintf("%.*s", maxArguments, arguments); e.Arguments != arguments {
			e.Arguments += "…"
		}
	}
	switch r.Kind {
	case "start":
		e.Kind, e.Title = Note, "daemon.started"
	case "intent":
		e.Kind = Allowed
	case "outcome":
		e.Kind = Failed
		return e, r.Outcome != "accepted"
	case "refusal":
		if e.Kind = Refused; r.Rule == "approval.required" || r.Rule == "confirmation.required" {
			e.Kind = Asked
		}
		// A stop has done all that it should to a parked vehicle, and is there as its own alert.
		return e, r.Caller != string(state.Operator) || r.Rule != "state.on_ground"
	default:
		if e.Kind = Alert; slices.Contains(routine, r.Outcome) || strings.HasPrefix(r.Outcome, "lease.") {
			e.Kind = Note
		}
		// These reach the log twice: as the operator's act, and as the alert that tells agents of it.
		told := r.Outcome == "geofence.changed" || strings.HasPrefix(r.Outcome, "approval.") && r.Caller == ""
		return e, !told
	}
	return e, true
}

// Text is the event as one sentence.
func (e Event) Text() string {
	parts := []string{e.Caller, e.Title, e.Arguments, e.Rule, e.Message}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

// Trim keeps the newest limit of the alerts, and as many of the other events, so that no flood of calls buries an alert.
func Trim(events []Event, limit int) []Event {
	surplus := map[bool]int{true: -limit, false: -limit}
	for _, e := range events {
		surplus[e.Kind == Alert]++
	}
	return slices.DeleteFunc(events, func(e Event) bool {
		surplus[e.Kind == Alert]--
		return surplus[e.Kind == Alert] >= 0
	})
}

// Latest gives the events after a cursor, and the next cursor. Of those before the last limit records it gives only alerts.
func Latest(auditDir string, after, limit uint64) (events []Event, cursor uint64) {
	last := audit.LastSeq(auditDir)
	if last == 0 || last == after {
		return nil, after
	}
	if after > last { // the cursor is another log's
		after = 0
	}
	after = max(after, last-min(last, max(limit, alertsReach)))
	for r := range audit.From(auditDir, func(r audit.Entry) bool { return r.Seq > after }) {
		if r.Seq > last {
			break
		}
		if e, ok := EventOf(r); ok && (e.Kind == Alert || last-r.Seq < limit) {
			events = append(events, e)
		}
	}
	return Trim(events, int(limit)), last
}
