package fleet

import (
	"context"
	"math"
	"slices"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
	"mavgate/internal/state"
)

const formationTool = "move_velocity"

// Shift is a move of a whole group, which keeps its shape.
type Shift struct {
	East, North, Up geo.Meters
	Speed           geo.Speed
}

func (s Shift) length() geo.Meters { return geo.Hypot(geo.Hypot(s.East, s.North), s.Up) }

// Move flies a group in formation. No corridor may run into the one ahead, so a group in file moves in steps, and waits for all after each.
func (ts *Tasks) Move(c Crew, s Shift) (*Task, error) {
	steps, err := s.steps(c.Vehicles)
	if err != nil {
		return nil, err
	}
	return ts.start(c, "move_formation", "steps, each a "+formationTool+" of every vehicle", steps, func(t *Task) { t.shift(s, steps) })
}

// steps is the fewest in which every vehicle's corridor is clear of the others'.
func (s Shift) steps(group []Status) (int, error) {
	const shortest, longestSeconds = 2, 55
	n := int(math.Ceil(float64(s.length()) / (float64(s.Speed) * longestSeconds)))
	for {
		a, b, clash := s.clash(group, geo.Meters(n))
		if !clash {
			return n, nil
		}
		if n += n/4 + 1; s.length()/geo.Meters(n) < shortest {
			return 0, fault.New("airspace.conflict", "move them further apart, or side by side, first",
				"%s and %s are too close to follow one another that way", a, b)
		}
	}
}

func (s Shift) clash(group []Status, steps geo.Meters) (a, b string, found bool) {
	// A little more than the gate allows a goto, for where each will really have stopped.
	const wide, tall = 2.4, 1.8
	var table airspace.Table
	for _, v := range group {
		from := airspace.Point{LatLon: v.Position.LatLon, AMSL: *v.AMSL}
		leg := airspace.Between(from, airspace.Point{LatLon: from.Offset(s.East/steps, s.North/steps), AMSL: from.AMSL + geo.AMSL(s.Up/steps)})
		leg.Wide, leg.Tall = wide, tall
		if c := table.Claim(airspace.Reservation{Vehicle: v.ID, Separation: v.Separation, At: from, Goal: from, Wanted: []airspace.Leg{leg}}); c != nil {
			return c.With.Vehicle, v.ID, true
		}
	}
	return "", "", false
}

func (t *Task) shift(s Shift, steps int) {
	seconds := float64(s.length()) / float64(s.Speed)
	args := Args{"east_m_s": float64(s.East) / seconds, "north_m_s": float64(s.North) / seconds, "up_m_s": float64(s.Up) / seconds, "duration_s": seconds / float64(steps)}
	for step := range steps {
		if why := t.step(args, step == 0); why != "" {
			if t.life.Err() == nil { // the rest keep their places
				Each(context.WithoutCancel(t.life), t.members, t.active(), "hold", nil)
				t.finish(state.Failed, "the formation stopped in step %d of %d, and the others are holding: %s", step+1, steps, why)
			}
			return
		}
		t.mu.Lock()
		t.report.Done++
		for _, h := range t.hands {
			h.Done++
		}
		t.mu.Unlock()
	}
	t.finish(state.Done, "all %d vehicles have arrived", len(t.hands))
}

// step moves the group once, and says why if that failed.
func (t *Task) step(args Args, first bool) (problem string) {
	before := make([]int, len(t.hands))
	answers := make(chan string, len(t.hands))
	for i, h := range t.hands {
		before[i] = t.status(h).OrderID
		go func() {
			var why string
			if _, f := t.members.Call(h.life, h.ID, formationTool, args); f != nil {
				t.refused(h.ID, f)
				why = h.ID + ": " + f.Cause
			}
			answers <- why
		}()
	}
	// After a refusal, the other calls get a moment to end, so that none of them overtakes the hold.
	var late <-chan time.Time
	for left := len(t.hands); left > 0; left-- {
		select {
		case why := <-answers:
			if why != "" && problem == "" {
				problem, late = why, time.After(time.Second)
			}
		case <-late:
			left = 0
		}
	}
	if problem != "" {
		return problem
	}
	if first {
		close(t.begun)
	}
	for began := time.Now(); lifetime.Pause(t.life, pollEvery) && time.Since(began) < stalledAfter; {
		t.poll(formationTool)
		if i := slices.IndexFunc(t.hands, func(h *hand) bool { return h.life.Err() != nil }); i >= 0 {
			return t.hands[i].ID + " dropped out: " + t.Report().Vehicles[i].DroppedOut
		}
		arrived := 0
		for i, h := range t.hands {
			switch s := t.status(h); {
			case s.OrderID <= before[i] || s.OrderStatus == state.Running:
			case s.OrderStatus != state.Done:
				return h.ID + "'s move was not completed (" + string(s.OrderStatus) + ")"
			default:
				arrived++
			}
		}
		if arrived == len(t.hands) {
			return ""
		}
	}
	return "not all of them arrived"
}
