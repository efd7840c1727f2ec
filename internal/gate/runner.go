package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/journal"
	"mavgate/internal/layout"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// ArduCopter tells of a changed mission only in a text, which may be lost. So a mission is read back again
	// after recheckAfter, and a second more for each of its items, which keeps that to a small part of a radio.
	recheckAfter = time.Minute
	// mostMisreads is how many read-backs in a row may fail, from a vehicle that is heard, before the mission is not trusted.
	mostMisreads = 5
	// dropouts is how many silences in a row a read-back outlasts. That is too short for anyone to change a mission unheard.
	dropouts = 2
)

var (
	_ = attends((*Gate).keepJournal)
	_ = attends((*Gate).checkMission)
)

type journalled struct{ *journal.Journal }

func (c *craft) journal() *journal.Journal { return kept[journalled](c).Journal }

// restoreMission takes up the mission of the journal. A recording has none.
func (g *Gate) restoreMission(c *craft) {
	j, m, err := journal.Open(layout.Missions.In(g.stateDir, c.id))
	kept[journalled](c).Journal = j
	if s := c.Snapshot(); s.Link.Replay {
		return
	}
	if err != nil {
		c.Alert("mission.journal", fmt.Sprintf("the journal of the last mission cannot be read (%v); if the vehicle is flying one, mavgate is not following it", err))
	}
	if m.ID != "" {
		c.RestoreMission(m)
	}
}

// keepJournal writes off the vehicle's goroutine, so that a slow disk holds up no telemetry.
func (g *Gate) keepJournal(c *craft) {
	for told := false; ; {
		changed, ending := c.Watching(), g.life.Err() != nil
		m := c.Snapshot().Mission
		if ending && m.Status == state.Running {
			c.journal().Rewrite() // with the very last sight of the vehicle
		}
		err := c.journal().Follow(m)
		if err != nil && !told {
			c.Alert("mission.journal", fmt.Sprintf("the mission's journal cannot be written (%v); it flies on, and a restart would know less of it", err))
		}
		if told = err != nil; ending {
			return
		}
		select {
		case <-changed:
		case <-g.life.Done():
		}
	}
}

// missionCheck makes sure that the mission on the autopilot is still the one that was started.
type missionCheck struct {
	gate  *Gate
	craft *craft
	stage *state.Stage
	// listing is what the autopilot said of its mission at the last look.
	listing        state.Listing
	looked, agreed time.Time
	tried, asked   time.Time
	misreads       int
	// doubts is their count at the last look, and doubted when that last rose.
	doubts  int
	doubted time.Time
}

func (g *Gate) checkMission(c *craft) {
	check := missionCheck{gate: g, craft: c}
	for {
		changed := c.Watching()
		check.look()
		select {
		case <-changed:
		case <-g.life.Done():
			return
		}
	}
}

func (k *missionCheck) look() {
	s := k.craft.Snapshot()
	m := &s.Mission
	if m.Stage == nil || m.Superseded || !m.Open() || m.Status != state.Running && m.Unsure == 0 || !s.Connected() {
		return
	}
	if m.Stage != k.stage {
		*k = missionCheck{gate: k.gate, craft: k.craft, stage: m.Stage, listing: s.Stored, looked: s.Now, agreed: s.Now}
	}
	if k.suspect(&s) {
		k.craft.DoubtMission()
		return
	}
	if m.Stage.Lingers && s.Disarmed() && m.Leg < len(m.Stage.Seqs) && s.Now.Sub(k.asked) >= retryAfter/4 {
		k.asked = s.Now
		_ = k.craft.Send(exchange.MessageRequest(k.craft.Target(), mav.MsgMissionItemReached)) // asked again while it matters
	}
	if m.Doubts != k.doubts {
		k.doubts, k.doubted = m.Doubts, s.Now
	}
	// PX4's id is a checksum of the items, and saves reading them.
	if m.StoredID != 0 && s.Stored.ID == m.StoredID {
		if (m.Cleared != m.Doubts || m.Unsure != 0) && s.Progress.At.After(k.doubted) {
			k.craft.ConfirmMission(m.Stage, m.Doubts)
		}
		return
	}
	overdue := s.Stored.ID == 0 && s.Now.Sub(k.agreed) > recheckAfter+time.Duration(m.Stage.Stored)*time.Second
	if (m.Cleared != m.Doubts || m.Unsure != 0 || overdue) && s.Now.Sub(k.tried) >= retryAfter {
		k.craft.lists.borrow(k.gate.life, func(ctx context.Context) { k.readBack(ctx, m) })
	}
}

// suspect reports whether the autopilot has said anything, since the last look, that speaks of another mission.
func (k *missionCheck) suspect(s *state.Snapshot) bool {
	listing, looked := k.listing, k.looked
	k.listing, k.looked = s.Stored, s.Now
	return s.Stored != listing || slices.ContainsFunc(s.Texts, func(t state.Text) bool {
		return t.At.After(looked) && (t.Words == "Flight plan received" || strings.Contains(t.Words, "mission changed"))
	})
}

func (k *missionCheck) readBack(ctx context.Context, m *state.Mission) {
	driver, ok := k.craft.Reader().(autopilot.Driver)
	// With the turn in hand, nothing of ours is uploading. But something may have been since the look.
	if now := k.craft.Snapshot(); !ok || now.Mission.Stage != m.Stage || now.Mission.Superseded {
		return
	}
	stored, err := exchange.DownloadThrough(ctx, k.craft, mav.MAV_MISSION_TYPE_MISSION, dropouts)
	s := k.craft.Snapshot()
	switch {
	case err == nil && k.suspect(&s):
		k.craft.DoubtMission() // it may have changed behind the reading
	case err == nil && autopilot.Digest(stored, driver.FirstItem()) == m.Stage.Digest:
		k.agreed, k.misreads = s.Now, 0
		k.craft.ConfirmMission(m.Stage, s.Mission.Doubts)
	case err == nil:
		k.distrust("the mission on the autopilot is no longer the one that mavgate checked: someone else has changed it")
	case ctx.Err() == nil && s.Connected() && !fault.Is(err, fault.LinkLost):
		k.tried = s.Now
		if k.misreads++; k.misreads >= mostMisreads && m.Cleared != m.Doubts {
			k.distrust(fmt.Sprintf("the mission on the autopilot could not be read back, so it may not be the one that mavgate checked (%v)", err))
		}
	}
}

// distrust stops a vehicle that is flying what the gate has not seen.
func (k *missionCheck) distrust(why string) {
	if !k.craft.DistrustMission(k.stage, why) {
		return
	}
	k.gate.spawn(func() {
		if s := k.craft.Snapshot(); !s.Disarmed() && s.Heartbeat.Value.Mode.Word == state.InMission {
			// A hold that may not have arrived insists by itself, and the audit log has any refusal.
			_ = k.gate.asMonitor(k.craft, action.Hold{}, why)
		}
	})
}
