package state_test

import (
	"slices"
	"testing"
	"time"

	"mavgate/internal/state"
)

var (
	now   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	edge  = now.Add(-state.StaleAfter)
	stale = edge.Add(-1)
)

func TestReadingAges(t *testing.T) {
	for at, want := range map[time.Time]int{now: 7, edge: 7, stale: 0, {}: 0} {
		r := state.Read(7, at)
		if got, ok := r.Fresh(now); got != want || ok != (want != 0) || r.Since(edge) != ok || r.Known() == at.IsZero() {
			t.Errorf("read at %s: got %d, %t; want %d", at, got, ok, want)
		}
	}
}

func hovering() *state.Snapshot {
	return &state.Snapshot{Now: now, Identity: state.Identity{Firmware: "px4"}, Link: state.Link{LastHeard: edge},
		Heartbeat: state.Read(state.Heartbeat{Armed: true, Mode: state.Mode{Word: state.Hold}}, now),
		Landed:    state.Read(state.Airborne, now), GPS: state.Read(state.GPS{Fix: state.Fix3D}, now),
		Position: state.Read(state.Position{Located: true, HeightKnown: true}, now)}
}

func facts(s *state.Snapshot) (words string) {
	_, fix := s.Fix()
	_, pose := s.Pose()
	for i, holds := range []bool{s.Connected(), s.Disarmed(), s.OnGround(), s.Flying(), fix, pose} {
		if holds {
			words += []string{"connected ", "disarmed ", "down ", "flying ", "fix ", "pose "}[i]
		}
	}
	return words
}

func TestWhatIsUnknownPassesNoCheck(t *testing.T) {
	type snapshot = state.Snapshot
	for _, c := range []struct {
		name, want string
		change     func(*snapshot)
	}{
		{"hovering", "connected flying fix pose ", func(*snapshot) {}},
		{"nothing heard", "", func(s *snapshot) { *s = snapshot{Now: now} }},
		{"silent", "", func(s *snapshot) { s.Now = now.Add(time.Minute) }},
		{"just disconnected", "flying fix pose ", func(s *snapshot) { s.Link.LastHeard = stale }},
		{"parked", "connected disarmed down fix pose ", func(s *snapshot) { s.Heartbeat.Value.Armed, s.Landed.Value = false, state.OnGround }},
		{"landing", "connected flying fix pose ", func(s *snapshot) { s.Landed.Value = state.Landing }},
		{"an old heartbeat", "connected fix pose ", func(s *snapshot) { s.Heartbeat = state.Read(state.Heartbeat{}, stale) }},
		{"an old landed state", "connected fix pose ", func(s *snapshot) { s.Landed = state.Read(state.OnGround, stale) }},
		{"an old position", "connected flying ", func(s *snapshot) { s.Position.At = stale }},
		{"0, 0", "connected flying ", func(s *snapshot) { s.Position.Value.Located = false }},
		{"no home", "connected flying fix ", func(s *snapshot) { s.Position.Value.HeightKnown = false }},
		{"the estimator failed long ago", "connected flying fix ", func(s *snapshot) { s.Estimator = state.Read(false, stale) }},
		{"and GPS too", "connected flying ", func(s *snapshot) { s.Estimator, s.GPS.Value.Fix = state.Read(false, now), 2 }},
		{"GPS alone failed", "connected flying fix pose ", func(s *snapshot) { s.Estimator, s.GPS.Value.Fix = state.Read(true, now), 0 }},
	} {
		s := hovering()
		if c.change(s); facts(s) != c.want {
			t.Errorf("%s: got %q; want %q", c.name, facts(s), c.want)
		}
	}
}

func TestModeIsTakeoffOnlyDuringOurClimb(t *testing.T) {
	for _, c := range []struct {
		mode   state.Word
		status state.Status
		want   state.Word
	}{{state.Hold, state.Running, state.Takeoff}, {state.Hold, state.Done, state.Hold}, {state.Land, state.Running, state.Land}} {
		s := hovering()
		s.Heartbeat.Value.Mode.Word, s.Order = c.mode, state.Order{TakingOff: true, Status: c.status}
		if got, ok := s.Mode(); !ok || got.Word != c.want {
			t.Errorf("%+v: got %s", c, got.Word)
		}
	}
}

func TestStickModesAreNotCommandable(t *testing.T) {
	for want, words := range map[bool][]state.Word{
		true:  {state.Hold, state.Takeoff, state.InMission, state.Return, state.Land},
		false: {state.PosCtl, state.AltCtl, state.Stabilized, state.Manual, state.Acro, state.OtherMode, ""},
	} {
		for _, w := range words {
			if (state.Mode{Word: w}).Commandable() != want {
				t.Errorf("%q: want %t", w, want)
			}
		}
	}
}

func TestTexts(t *testing.T) {
	s := hovering()
	say := func(ago int, severity state.Severity, words string) {
		s.Texts = append(s.Texts, state.Text{Words: words, Severity: severity, At: now.Add(-time.Duration(ago) * time.Second)})
	}
	say(60, state.Critical, "PreArm: mended since")
	say(30, state.Critical, "PreArm: standing")
	say(20, state.Warning, "old")
	say(3, state.Warning, "twice")
	say(2, state.Critical, "once")
	say(1, state.Warning+1, "chatter")
	say(0, state.Warning, "twice")
	check := func(got []string, want ...string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("got %q; want %q", got, want)
		}
	}
	check(s.Complaints(edge), "once", "twice")
	check(s.PrearmTexts(edge), "PreArm: standing", "once", "twice")
	for _, letter := range "abcdefg" {
		say(0, state.Warning, string(letter))
	}
	check(s.Complaints(edge), "b", "c", "d", "e", "f", "g")
}
