package gate

import (
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/state"
)

// ConfirmationLasts is how long one confirmation covers a caller's arming, re-arming and take-off.
const ConfirmationLasts = 2 * time.Minute

// grants remembers who armed the vehicle. Autopilots disarm after ten idle seconds, which is less than a model's turn.
type grants struct {
	mu     sync.Mutex
	caller string
	at     time.Time
	// arming is the Arming.Count that this caller brought about.
	arming int
}

// armed notes that a caller's confirmed command left the vehicle armed.
func (g *grants) armed(caller string, s *state.Snapshot, confirmedNow bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if confirmedNow {
		g.at = s.Now
	} else if caller != g.caller {
		g.at = time.Time{} // what is left of one caller's two minutes does not pass to another
	}
	g.caller, g.arming = caller, s.Arming.Count
}

func (g *grants) revoke() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.at = time.Time{}
}

// covers reports whether this caller's arming still stands, or was undone by nothing but the idle timer.
func (g *grants) covers(caller string, s *state.Snapshot) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return caller == g.caller && s.Now.Sub(g.at) <= ConfirmationLasts && s.Arming.Count == g.arming &&
		!s.Arming.Flown && (s.Heartbeat.Value.Armed || s.Arming.TimedOut)
}

// apply extends a launch with what the caller's earlier arming allows. A take-off still needs its own confirm.
func (g *grants) apply(r *Request, s *state.Snapshot) (a action.Action, confirmed bool) {
	switch a := r.Action.(type) {
	case action.Takeoff:
		a.Arm = a.Arm || g.covers(r.Caller, s)
		return a, r.Confirm
	case action.FlyMission:
		covered := g.covers(r.Caller, s)
		a.Arm = a.Arm || covered
		return a, r.Confirm || covered
	}
	return r.Action, r.Confirm
}
