package vehicle

import (
	"fmt"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/order"
	"mavgate/internal/state"
)

// BeginMission follows a mission whose stage has just been started, from the state that the start found the vehicle in.
func (v *Vehicle) BeginMission(o state.Order, m state.Mission, from state.Snapshot) {
	v.update(func() {
		v.now.Mission, from.Mission, v.orders.trailing = m, m, nil
		t := order.NewMission(&from)
		t.Estimate(&v.now)
		v.begin(o, t)
	})
}

// RestoreMission takes up a mission that is not being followed: one from the journal, or one that could not be started.
// If it says that it is running, telemetry decides what has become of it.
func (v *Vehicle) RestoreMission(m state.Mission) {
	v.update(func() {
		s := &v.now
		if s.Mission, v.orders.trailing = m, nil; m.Status == state.Running {
			s.Mission.Log("mavgate started again, and is comparing its journal with the vehicle")
			v.begin(state.Order{Name: m.Name}, order.AdoptMission(s))
		}
	})
}

// interruptMission notes what another order does to the mission. A paused one outlasts a side trip, but not a landing.
func (v *Vehicle) interruptMission(o state.Order) {
	m, why := &v.now.Mission, "by "+o.Name
	if o.By != state.Agents {
		why += fmt.Sprintf(", ordered by the %s: %s", o.By, o.Why)
	}
	switch comesDown := o.Name == (action.Land{}).Name() || o.Name == (action.Return{}).Name(); {
	case m.Status == state.Running && o.Name == (action.Hold{}).Name():
		m.Become(state.Paused, why)
	case m.Status == state.Running, m.Status == state.Paused && comesDown:
		m.Become(state.Aborted, why)
	}
	if t, ok := v.orders.tracker.(*order.Mission); ok {
		v.orders.trailing = t
	}
}

func (v *Vehicle) endMission(r order.Report) {
	status := r.Status
	if r.Pauses {
		status = state.Paused
	} else if status == state.Interrupted {
		status = state.Aborted
	}
	v.now.Mission.Become(status, r.Detail)
}

// PauseMission stops following a mission that cannot go on by itself.
func (v *Vehicle) PauseMission(id, why string) {
	v.update(func() {
		if v.following(id) {
			v.report(order.Report{Status: state.Interrupted, Pauses: true, Detail: why})
			v.alert("mission.paused", "%s", why)
		}
	})
}

func (v *Vehicle) following(id string) bool {
	_, ok := v.orders.tracker.(*order.Mission)
	return ok && v.now.Mission.ID == id
}

// CloseMission gives the mission up for good.
func (v *Vehicle) CloseMission(why string) {
	v.update(func() {
		m := &v.now.Mission
		if v.following(m.ID) {
			v.report(order.Report{Status: state.Interrupted, Detail: why})
		} else if m.Open() {
			m.Become(state.Aborted, why)
		}
		m.Closed = m.Status == state.Aborted
	})
}

// SettleMission stops counting the items of a mission that was cut short, since the autopilot is about to get another.
func (v *Vehicle) SettleMission() {
	v.update(func() { v.orders.trailing, v.now.Mission.Superseded = nil, true })
}

// DoubtMission notes a sign that the autopilot may hold another mission.
func (v *Vehicle) DoubtMission() { v.update(func() { v.now.Mission.Doubts++ }) }

// ConfirmMission records that a stage read back unchanged, in a reading that began after so many doubts.
func (v *Vehicle) ConfirmMission(stage *state.Stage, doubts int) {
	v.update(func() {
		if m := &v.now.Mission; m.Stage == stage {
			if m.Cleared = doubts; m.Doubts == doubts && m.Unsure != 0 {
				m.Unsure = 0
				m.Revision++
			}
		}
	})
}

// DistrustMission takes back what rested on the word of an autopilot that no longer holds the stage.
// It reports whether that ended the following of it.
func (v *Vehicle) DistrustMission(stage *state.Stage, why string) (ended bool) {
	v.update(func() {
		m := &v.now.Mission
		if m.Stage != stage {
			return
		}
		if m.Cleared, v.orders.trailing = m.Doubts, nil; m.Unsure != 0 {
			m.Log("items from %d on do not count as flown", m.Unsure)
			m.Missed = slices.DeleteFunc(slices.Clone(m.Missed), func(item int) bool { return item >= m.Unsure })
			m.Behind, m.Unsure = m.Unsure-1, 0
		}
		if ended = v.following(m.ID); ended {
			v.report(order.Report{Status: state.Interrupted, Pauses: !v.now.Disarmed(), Detail: why})
			v.orders.trailing = nil
			v.alert("mission.changed", "%s", why)
		}
	})
	return ended
}
