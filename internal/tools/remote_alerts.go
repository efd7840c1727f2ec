package tools

import (
	"slices"
	"sync"
	"time"

	"mavgate/internal/state"
)

// feedLength bounds the alerts that a hub keeps for its callers.
const feedLength = 64

// Account is what a hub needs of a vehicle, and seldom changes.
type Account struct {
	identity
	Alerts []AccountAlert `json:"alerts"`
	// Node and Problem are the hub's to fill in.
	Node    string `json:"-"`
	Problem string `json:"-"`
}

// AccountAlert is a [state.Alert] on its way to a hub.
type AccountAlert struct {
	ID      int       `json:"id"`
	At      time.Time `json:"at"`
	Kind    string    `json:"kind"`
	Message string    `json:"message"`
}

// Accounts describes every vehicle for a hub.
func (c *Catalog) Accounts() []Account {
	var all []Account
	for _, s := range c.snapshots() {
		a := Account{identity: identityOf(&s)}
		for _, alert := range s.Alerts {
			a.Alerts = append(a.Alerts, AccountAlert{alert.ID, alert.At, alert.Kind, alert.Message})
		}
		all = append(all, a)
	}
	return all
}

// feed is the alerts of a whole fleet, and what each caller has been told of them.
type feed struct {
	mu     sync.Mutex
	alerts []fedAlert
	count  int
	told   map[string]int
}

type fedAlert struct {
	state.Alert
	vehicle string
}

// Alert has every caller's next result carry an alert.
func (r *Remote) Alert(vehicle, kind, message string, at time.Time) {
	f := &r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	f.alerts = append(f.alerts[max(len(f.alerts)+1-feedLength, 0):], fedAlert{state.Alert{ID: f.count, At: at, Kind: kind, Message: message}, vehicle})
}

func (f *feed) deliver(call Call, r Result) Result {
	f.mu.Lock()
	defer f.mu.Unlock()
	var alerts []alert
	for _, a := range f.alerts {
		if a.ID > f.told[call.Caller] && call.covers(a.vehicle) {
			alerts = append(alerts, alert{Vehicle: a.vehicle, Kind: a.Kind, Message: a.Message, SecondsAgo: max(time.Since(a.At), 0).Round(time.Second).Seconds()})
		}
	}
	if len(alerts) == 0 || len(r.JSON) <= len("{}") {
		return r
	}
	if f.told == nil {
		f.told = map[string]int{}
	}
	f.told[call.Caller] = f.count
	r.JSON = slices.Concat(r.JSON[:len(r.JSON)-1], []byte(`,"alerts":`), mustJSON(alerts), []byte("}"))
	return r
}
