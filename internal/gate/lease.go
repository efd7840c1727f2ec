package gate

import (
	"fmt"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/state"
)

// lease keeps a vehicle to the agent that commands it. With no term, nobody ever holds it.
type lease struct {
	term time.Duration

	mu      sync.Mutex
	holder  string
	renewed time.Time
	// flown is set once the vehicle has been in the air under it, so that the landing ends it.
	flown bool
}

// other names the holder, unless that is the caller.
func (l *lease) other(caller string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder == caller {
		return ""
	}
	return l.holder
}

func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holder, l.flown = "", false
}

// takeLease is called for a command that has passed the gate. Only one command at a time gets so far, bar recoveries, which take no lease.
func (j *job) takeLease() {
	l := &j.craft.lease
	if l.term == 0 || j.By != state.Agents || j.follows != 0 {
		return
	}
	if action.LeastTier(j.Action) == action.Recover {
		if holder := l.other(j.Caller); holder != "" {
			j.craft.Alert("lease.overridden", fmt.Sprintf("%s ordered %s; %s still commands the vehicle", j.Caller, j.Action.Name(), holder))
		}
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holder, l.renewed = j.Caller, time.Now()
}

// tend ends a lease that has served, and names the holder of one that has lapsed in the air. idle is how long the vehicle has hovered with no order.
func (l *lease) tend(s *state.Snapshot, idle time.Duration) (lapsed string) {
	if l.term == 0 {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	silent := s.Now.Sub(l.renewed) >= l.term
	switch {
	case l.holder == "":
	case s.Owner.By == state.Monitor, s.Stopped, s.Disarmed() && s.Pending == "" && (l.flown || silent):
		l.holder, l.flown = "", false
	case s.Flying():
		if l.flown = true; silent && idle >= l.term {
			return l.holder
		}
	}
	return ""
}

// Lease names the agent that commands the vehicle, or gives "".
func (v View) Lease() string { return v.craft.lease.other("") }

// AttendedBy is Attended, and renews the caller's lease.
func (v View) AttendedBy(caller string) {
	l := &v.craft.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder == caller {
		l.renewed = time.Now()
	}
	// Somebody who only watches another's vehicle is not there to fly it.
	if l.holder == caller || l.holder == "" {
		v.Attended()
	}
}

// GiveUp ends the caller's lease, so that another agent may command the vehicle. It sends nothing.
func (v View) GiveUp(r Request) error {
	l, holder := &v.craft.lease, v.craft.lease.other(r.Caller)
	var f *fault.Fault
	switch {
	case r.ReadScope:
		f = fault.New("caller.scope", "only the operator can give you a token with the control scope", "%s needs the control scope, and your token only reads", r.Tool)
	case holder != "":
		f = fault.New("lease.held", "only "+holder+", or the operator's `mavgate release`, can end it", "%s is commanded by %s, and not by you", v.craft.id, holder)
	}
	if f != nil {
		v.gate.Refused(r, f)
		return f
	}
	l.mu.Lock()
	held := l.holder == r.Caller
	if held {
		l.holder, l.flown = "", false
	}
	l.mu.Unlock()
	if held {
		v.gate.recordSoon(audit.Record{Kind: "event", Caller: r.Caller, Vehicle: v.craft.id, Outcome: "lease.released"})
	}
	return nil
}
