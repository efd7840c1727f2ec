package gate

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	// ApprovalWaits is how long a request waits for the operator.
	ApprovalWaits = 5 * time.Minute
	// ApprovalLasts is how long their answer then stands.
	ApprovalLasts = 2 * time.Minute
	// maxWaiting keeps one caller from burying a request among others.
	maxWaiting = 8
	// samePlace and sameHeight are how far a vehicle may have moved since its launch, or the stopping of its motors, was put to the operator.
	samePlace, sameHeight geo.Meters = 10, 2
)

// Approval is a request that waits for the operator.
type Approval struct {
	ID      string `json:"id"`
	Caller  string `json:"caller"`
	Vehicle string `json:"vehicle"`
	Tier    string `json:"tier"`
	// Summary says in one line what will happen.
	Summary string          `json:"summary"`
	Action  json.RawMessage `json:"action"`
	Expires time.Time       `json:"expires"`
	// Asked is Action as a value, which only the daemon has.
	Asked action.Action `json:"-"`
}

// approvals live in memory alone, so a restart voids them. The id only names a request: knowing it grants nothing.
type approvals struct {
	mu   sync.Mutex
	list []*approval
}

type answer int

const (
	waiting answer = iota
	approved
	denied
)

type approval struct {
	petition
	id      string
	expires time.Time
	answer  answer
	// What the operator was shown of the vehicle.
	flying, climbing bool
	at               state.Position
}

// stale says how the vehicle has changed since the request, or "".
func (a *approval) stale(s *state.Snapshot) string {
	now := s.Position.Value
	switch {
	case a.flying && !s.Flying():
		return "the vehicle has landed since"
	case !a.flying && (!s.OnGround() || s.Climbing() && !a.climbing):
		return "the vehicle has left the ground since"
	case a.anywhere:
	case a.at.At.Distance(now.At) > samePlace:
		return "the vehicle has moved since"
	case a.flying && now.Height.Over(a.at.Height) > sameHeight:
		return "the vehicle has climbed since"
	}
	return ""
}

func (a *approvals) prune(now time.Time) {
	a.list = slices.DeleteFunc(a.list, func(x *approval) bool { return now.After(x.expires) })
}

// demandApproval spends the operator's approval of exactly this action, and gives its id, or else asks for one.
func (g *Gate) demandApproval(p petition, s *state.Snapshot) (id string, err error) {
	a := &g.approvals
	a.mu.Lock()
	defer a.mu.Unlock()
	a.prune(s.Now)

	var stale string
	if i := slices.IndexFunc(a.list, func(x *approval) bool { return x.same(p) }); i >= 0 {
		held := a.list[i]
		switch stale = held.stale(s); {
		case held.answer == denied:
			return "", fault.New("approval.denied", "do not ask again; tell your human", "the operator denied this: %s", held.summary)
		case held.answer == waiting && stale == "":
			return "", held.fault()
		}
		if a.list = slices.Delete(a.list, i, i+1); stale == "" {
			return held.id, nil
		}
	}
	if n := len(slices.DeleteFunc(slices.Clone(a.list), func(x *approval) bool { return x.caller != p.caller })); n >= maxWaiting {
		return "", fault.New("approval.too_many", "wait for the operator to answer those", "%d of your requests are before the operator already", n)
	}
	fresh := &approval{petition: p, id: strings.ToLower(rand.Text()[:8]), expires: s.Now.Add(ApprovalWaits),
		flying: s.Flying(), climbing: s.Climbing(), at: s.Position.Value}
	a.list = append(a.list, fresh)
	g.spawn(func() { // a stop needs this lock, and a terminal may be stuck
		g.log.Warn(fmt.Sprintf("%s asks %s to %s. Answer with `mavgate approve %s` or `mavgate deny %[4]s`", p.caller, p.vehicle, p.summary, fresh.id))
	})
	if stale != "" {
		return "", fresh.fault().Adding("the earlier request is void, because %s", stale)
	}
	return "", fresh.fault()
}

func (a *approval) fault() *fault.Fault {
	f := fault.New("approval.required", fmt.Sprintf("ask your human to run `mavgate approve %s`, then repeat exactly this call; you cannot approve it yourself", a.id),
		"nothing was sent: this is in the %s tier, and needs the operator's approval to %s", a.tier, a.summary)
	f.ApprovalID = a.id
	return f
}

// Approvals lists the requests that wait, oldest first.
func (g *Gate) Approvals() []Approval {
	a := &g.approvals
	a.mu.Lock()
	defer a.mu.Unlock()
	a.prune(time.Now())
	list := []Approval{}
	for _, x := range a.list {
		if x.answer == waiting {
			list = append(list, Approval{ID: x.id, Caller: x.caller, Vehicle: x.vehicle, Tier: string(x.tier), Summary: x.summary,
				Action: json.RawMessage(x.action), Expires: x.expires, Asked: x.asked})
		}
	}
	return list
}

// Approve lets the caller's next identical call through, once. by is who answered.
func (g *Gate) Approve(id, by string) error { return g.answer(id, by, approved, "approved") }

// Deny refuses a request, and its repeats for two minutes. It also takes back an approval that has not been used.
func (g *Gate) Deny(id, by string) error { return g.answer(id, by, denied, "denied") }

func (g *Gate) answer(id, by string, given answer, word string) error {
	a := &g.approvals
	a.mu.Lock()
	a.prune(time.Now())
	i := slices.IndexFunc(a.list, func(x *approval) bool { return x.id == id && x.answer < given })
	if i < 0 {
		a.mu.Unlock()
		return fmt.Errorf("no request %.40q is waiting: it may have been answered, or have expired after %s; `mavgate approve` lists those that are", id, ApprovalWaits)
	}
	a.list[i].answer, a.list[i].expires = given, time.Now().Add(ApprovalLasts)
	p := a.list[i].petition
	a.mu.Unlock()

	g.recordSoon(audit.Record{Kind: "event", Caller: by, Vehicle: p.vehicle, Tier: string(p.tier), Outcome: "approval." + word,
		Detail: json.RawMessage(p.action), Message: fmt.Sprintf("request %s of %s: %s", id, p.caller, p.summary)})
	if c, err := g.craft(p.vehicle); err == nil {
		c.Alert("approval."+word, fmt.Sprintf("request %s was %s: %s", id, word, p.summary))
	}
	return nil
}

// void drops every request and approval for a vehicle.
func (a *approvals) void(vehicle string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.list = slices.DeleteFunc(a.list, func(x *approval) bool { return x.vehicle == vehicle })
}
