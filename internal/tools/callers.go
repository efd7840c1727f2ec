package tools

import (
	"slices"
	"sync"
	"time"

	"mavgate/internal/state"
)

// callers keeps what each caller has been told of each vehicle.
type callers struct {
	mu    sync.Mutex
	memos map[callerKey]memo
}

type callerKey struct{ caller, vehicle string }

type memo struct {
	// alert is the id of the last alert delivered.
	alert int
	// cutShort is the id of the last order of the monitor or the operator that this caller was told had replaced its own.
	cutShort int
	// timer is a wait for some seconds that has not run out yet.
	timer *timer
}

func (c *callers) edit(caller, vehicle string, change func(*memo)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.memos == nil {
		c.memos = map[callerKey]memo{}
	}
	key := callerKey{caller, vehicle}
	m := c.memos[key]
	change(&m)
	c.memos[key] = m
}

type alert struct {
	Vehicle    string  `json:"vehicle,omitempty"`
	Kind       string  `json:"kind"`
	Message    string  `json:"message"`
	SecondsAgo float64 `json:"seconds_ago"`
}

// withAlerts adds what has happened since the caller's last result. Hosts drop notifications, so results are the only sure way.
func (c *Catalog) withAlerts(call Call, r Result) Result {
	const most = 64 // the rest come with the next result
	var alerts []alert
	for _, v := range c.gate.Views() {
		id, raised := v.Alerts()
		if len(raised) == 0 || !call.covers(id) {
			continue
		}
		c.callers.edit(call.Caller, id, func(m *memo) {
			for _, a := range raised {
				if a.ID > m.alert && len(alerts) < most {
					m.alert = a.ID
					alerts = append(alerts, c.word(&state.Snapshot{ID: id, Now: time.Now()}, a))
				}
			}
		})
	}
	if len(alerts) > 0 {
		r.JSON = slices.Concat(r.JSON[:len(r.JSON)-1], []byte(`,"alerts":`), mustJSON(alerts), []byte("}"))
	}
	return r
}

func (c *Catalog) word(s *state.Snapshot, a state.Alert) alert {
	worded := alert{Kind: a.Kind, Message: a.Message, SecondsAgo: s.Now.Sub(a.At).Round(time.Second).Seconds()}
	if len(c.gate.Vehicles()) > 1 {
		worded.Vehicle = s.ID
	}
	return worded
}

func (c *Catalog) snapshots() []state.Snapshot {
	var all []state.Snapshot
	for _, v := range c.gate.Views() {
		all = append(all, v.Snapshot())
	}
	return all
}
