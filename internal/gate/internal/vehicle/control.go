package vehicle

import (
	"fmt"
	"slices"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// UsualIdleDisarm is how long both firmwares idle on the ground by default.
	UsualIdleDisarm = 10 * time.Second
	// commandLife is longer than a command is repeated for.
	commandLife = 15 * time.Second
	// stragglerClock ends the wait for stragglers in a fast simulator.
	stragglerClock = 10 * time.Second
	maxExpected    = 16
)

// control follows arming and modes, and so who has the aircraft.
type control struct {
	// expected are the modes that our own commands lead to, in order.
	expected []expectation
	commands int
	// asked is when each mode was last asked for.
	asked map[uint32]moment
	// previous is the mode before the last change that we asked for, and changed is when that was.
	previous     uint32
	changed      time.Time
	changedClock time.Duration
	// seized is set when the owner changed the mode, and did not only raise the failsafe flag.
	seized bool

	landedReported time.Time
	// absoluteIn is the latest boot, counted from 1, in which the position was absolute.
	absoluteIn int
}

type moment struct {
	at    time.Time
	clock time.Duration
}

// expectation is a mode that a command of ours leads to.
type expectation struct {
	mode uint32
	// command tells the commands apart, and asked is when it was sent. It is zero for a mode that follows from another by itself.
	command int
	asked   time.Time
}

// Expect announces the modes that a command of ours leads to.
func (v *Vehicle) Expect(modes ...uint32) (withdraw func()) {
	c, command := &v.control, 0
	v.update(func() {
		c.commands++
		command = c.commands
		for i, m := range modes {
			e := expectation{mode: m, command: command}
			if i == 0 {
				e.asked, c.asked[m] = v.now.Now, moment{v.now.Now, v.now.Clock}
			}
			if len(c.expected) > 0 || m != v.now.Heartbeat.Value.Mode.Number {
				c.expected = keep(c.expected, e, maxExpected)
			}
		}
	})
	return func() {
		v.update(func() {
			c.withdraw(command)
			delete(c.asked, modes[0])
		})
	}
}

func (c *control) withdraw(command int) {
	c.expected = slices.DeleteFunc(c.expected, func(e expectation) bool { return e.command == command })
}

// forgetLost drops the modes of commands that never took effect, so that a pilot who picks one later is not taken for us.
func (c *control) forgetLost(now time.Time) {
	for _, e := range slices.Clone(c.expected) {
		if !e.asked.IsZero() && now.Sub(e.asked) > commandLife {
			c.withdraw(e.command)
		}
	}
}

// Release gives the aircraft back to agents.
func (v *Vehicle) Release() {
	v.update(func() {
		if v.now.Commander() != state.Agents {
			v.now.Stopped = false
			v.giveBack()
			v.alert("owner.released", "the operator gave the aircraft back; commands are accepted again")
		}
	})
}

// Lock shuts agents out until Release.
func (v *Vehicle) Lock(why string) {
	v.update(func() {
		if !v.now.Stopped {
			v.now.Stopped = true
			v.alert("owner.operator", "%s; agents are locked out until the operator releases it", why)
		}
	})
}

// Guard gives the aircraft to the monitor, unless a higher owner has it.
func (v *Vehicle) Guard(why string) {
	v.update(func() {
		if o := &v.now.Owner; o.By == state.Agents || o.By == state.Monitor {
			o.By, o.Why = state.Monitor, why
		}
	})
}

// GiveUp leaves an armed vehicle to its pilot.
func (v *Vehicle) GiveUp(why string) {
	v.update(func() {
		if !v.now.Disarmed() && v.now.Owner.By != state.Pilot {
			v.seize(state.Pilot, why)
		}
	})
}

func (v *Vehicle) giveBack() {
	v.now.Owner.By, v.now.Owner.Acted, v.control.seized = state.Agents, false, false
}

func (v *Vehicle) heartbeat(m mav.Heartbeat) {
	s, c := &v.now, &v.control
	old, first := s.Heartbeat.Value, !s.Heartbeat.Known()
	hb := state.Heartbeat{Armed: m.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED != 0, Mode: v.reader.Mode(m.CustomMode)}
	hb.Failsafe = hb.Armed && (m.SystemStatus == mav.MAV_STATE_CRITICAL || m.SystemStatus == mav.MAV_STATE_EMERGENCY)

	unasked := false
	if !first && hb.Mode.Number != old.Mode.Number {
		i := slices.IndexFunc(c.expected, func(e expectation) bool { return e.mode == hb.Mode.Number })
		switch {
		case i >= 0:
			for i+1 < len(c.expected) && c.expected[i+1].mode == hb.Mode.Number {
				i++ // asked for more than once
			}
			c.expected, c.previous, c.changed, c.changedClock = c.expected[i+1:], old.Mode.Number, s.Now, s.Clock
		case hb.Mode.Number == c.previous && hb.Armed == old.Armed && s.Now.Sub(c.changed) < overtaking && s.Clock-c.changedClock < stragglerClock:
			return // a straggler; if it is not, the next heartbeat says so again
		default:
			// Two commands in quick succession may arrive the other way round.
			late := c.asked[hb.Mode.Number]
			unasked = s.Now.Sub(late.at) > 2*overtaking || s.Clock-late.clock > 2*stragglerClock
		}
	}
	s.Heartbeat = state.Read(hb, s.Now)
	v.guessLanded(m)
	c.forgetLost(s.Now)

	switch {
	case hb.Armed && !old.Armed:
		s.Arming = state.Arming{Count: s.Arming.Count + 1, Since: s.Clock, Flown: s.Flying()}
		v.foundArmed(hb.Mode, first)
	case !hb.Armed && old.Armed:
		v.disarmed()
	case hb.Armed && unasked:
		v.modeTaken(old.Mode, hb)
	}
	v.failsafe(old.Failsafe, hb)
}

// foundArmed decides whose a flight is that may have begun before this process did.
func (v *Vehicle) foundArmed(mode state.Mode, first bool) {
	switch next, follows := v.reader.Successor(mode.Number); {
	case !mode.Commandable():
		v.seize(state.Pilot, fmt.Sprintf("it was armed in %s, which is flown by hand", mode.Name))
	case first && mode.Descends():
		v.seize(state.Pilot, fmt.Sprintf("it was already in %s when mavgate connected, and a command would cancel that", mode.Name))
	case first && follows:
		v.control.expected = []expectation{{mode: next}}
	}
}

func (v *Vehicle) disarmed() {
	s := &v.now
	v.control.expected = nil
	v.giveBack()
	idle := UsualIdleDisarm
	if s.Settings.IdleDisarm.Known() {
		idle = s.Settings.IdleDisarm.Value
	}
	// Both ends of the idle spell may be seen late, so three quarters of it count. A person who disarms does not wait that long.
	if !s.Arming.Flown && idle > 0 && s.Clock-s.Arming.Since >= idle*3/4 && s.Pending != "disarm" {
		s.Arming.TimedOut = true
		v.alert("vehicle.auto_disarmed", "the autopilot disarmed by itself after idling on the ground")
	}
}

func (v *Vehicle) modeTaken(from state.Mode, hb state.Heartbeat) {
	s := &v.now
	if from.Descends() && s.OnGround() && hb.Mode.Commandable() {
		return // PX4 leaves the landing mode as it disarms
	}
	by := state.Pilot
	if hb.Failsafe && hb.Mode.Commandable() && s.Owner.By != state.Pilot {
		by = state.Failsafe
	}
	v.seize(by, v.withReason(fmt.Sprintf("the mode changed from %s to %s, and mavgate did not ask for that", from.Name, hb.Mode.Name)))
}

func (v *Vehicle) seize(by state.Owner, why string) {
	s := &v.now
	s.Owner = state.Ownership{By: by, Why: why, Acted: true, Takeovers: s.Owner.Takeovers + 1}
	v.control.seized, v.control.expected = true, nil
	if s.Identity.Supported && !s.Link.Replay {
		v.alert("owner."+string(by), "%s; mavgate has stopped commanding", why)
	}
}

// failsafe follows the flag. PX4 begins a failsafe in Hold, and ArduCopter may raise the flag and do nothing.
func (v *Vehicle) failsafe(was bool, hb state.Heartbeat) {
	s := &v.now
	switch {
	case hb.Failsafe && !was && (s.Owner.By == state.Agents || s.Owner.By == state.Monitor):
		v.control.seized = s.Owner.By == state.Monitor // its end must not undo the monitor's claim
		s.Owner.By, s.Owner.Why = state.Failsafe, v.withReason("the autopilot reports a failsafe, in "+hb.Mode.Name)
		v.alert("owner.failsafe", "%s", s.Owner.Why)
	case !hb.Failsafe && was && hb.Armed && s.Owner.By == state.Failsafe && !v.control.seized:
		v.giveBack()
		v.alert("owner.released", "the failsafe has cleared; commands are accepted again")
	}
}

func (v *Vehicle) withReason(what string) string {
	if texts := v.now.Complaints(v.now.Now.Add(-state.StaleAfter)); len(texts) > 0 {
		return what + "; " + fault.Quote(texts...)
	}
	return what
}
