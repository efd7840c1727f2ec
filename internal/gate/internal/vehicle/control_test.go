package vehicle_test

import (
	"testing"
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

func TestWhoHasTheAircraft(t *testing.T) {
	type beats = []mav.Message
	for _, c := range []struct {
		name string
		// The vehicle flies in GUIDED when these modes are announced as ours.
		expect []uint32
		beats  beats
		owner  state.Owner
		alerts []string
	}{
		{"our change", []uint32{brake}, beats{flying(guided), flying(brake)}, state.Agents, nil},
		{"two of ours, the first unseen", []uint32{brake, land}, beats{flying(land)}, state.Agents, nil},
		{"a straggler after ours", []uint32{brake}, beats{flying(brake), flying(guided), flying(brake)}, state.Agents, nil},
		{"the pilot's switch", nil, beats{flying(loiter)}, state.Pilot, []string{"owner.pilot"}},
		{"the pilot's RTL while ours is on its way", []uint32{brake}, beats{flying(rtl)}, state.Pilot, []string{"owner.pilot"}},
		{"switching back does not return it", nil, beats{flying(loiter), flying(guided)}, state.Pilot, []string{"owner.pilot", "owner.pilot"}},
		{"disarming does", nil, beats{flying(loiter), parked(loiter)}, state.Agents, []string{"owner.pilot"}},
		{"armed by hand", nil, beats{parked(stabilize), idling(stabilize)}, state.Pilot, []string{"owner.pilot"}},
		{"a failsafe's RTL outlasts its flag", nil, beats{failsafe(rtl), flying(rtl)}, state.Failsafe, []string{"owner.failsafe"}},
		{"a flag alone passes", nil, beats{failsafe(guided), flying(guided)}, state.Agents, []string{"owner.failsafe", "owner.released"}},
		{"the pilot takes over from a failsafe", nil, beats{failsafe(rtl), failsafe(loiter)}, state.Pilot, []string{"owner.failsafe", "owner.pilot"}},
	} {
		onBench(t, c.name, func(t *testing.T, b *bench) {
			b.hear(flying(guided))
			b.Expect(c.expect...)
			s := b.hear(c.beats...)
			if wantAlerts(t, s, c.alerts...); s.Owner.By != c.owner {
				t.Errorf("got %+v; want %q", s.Owner, c.owner)
			}
			if b.Release(); b.Snapshot().Owner.By != state.Agents {
				t.Error("the operator could not give it back")
			}
		})
	}
	onBench(t, "a withdrawn mode is not ours", func(t *testing.T, b *bench) {
		b.hear(flying(guided))
		b.Expect(rtl)()
		wantAlerts(t, b.hear(flying(rtl)), "owner.pilot")
	})
	onBench(t, "two commands of ours that arrive the other way round", func(t *testing.T, b *bench) {
		b.hear(flying(guided))
		b.Expect(brake)
		b.Expect(rtl)
		wantAlerts(t, b.hear(flying(rtl), flying(brake)))
	})
	onBench(t, "the old mode, said again, is no straggler", func(t *testing.T, b *bench) {
		b.hear(flying(guided))
		b.Expect(brake)
		b.hear(flying(brake), flying(guided))
		b.after(time.Second)
		wantAlerts(t, b.hear(flying(guided)), "owner.pilot")
	})
}

func TestReorderedHeartbeatsAreNoTakeover(t *testing.T) {
	onBench(t, "across the wrap of the sequence number", func(t *testing.T, b *bench) {
		b.hear(flying(guided))
		b.air.SetFaults(transport.Faults{Reorder: 1})
		modes := []uint32{guided, brake, rtl, land}
		for i := range 200 {
			old, next := modes[i%4], modes[(i+1)%4]
			b.Expect(next)
			if s := b.hear(flying(old), flying(next)); s.Heartbeat.Value.Mode.Number != next || s.Owner.Takeovers != 0 {
				t.Fatalf("change %d: in %s, with %+v", i, s.Heartbeat.Value.Mode.Name, s.Owner)
			}
		}
		if s := b.hear(flying(guided), parked(guided)); !s.Disarmed() || s.Arming.Count != 1 {
			t.Errorf("an old heartbeat armed it again: %+v", s.Arming)
		}
	})
}
