package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
	"mavgate/internal/state"
)

const sweepTool = "start_mission"

// Line is one pass over an area.
type Line struct{ From, To geo.LatLon }

// Sweep is an area to cover, as lines in the order in which they lie side by side.
type Sweep struct {
	Name  string
	Lines []Line
	// Height is above each vehicle's own launch point.
	Height geo.AboveHome
	Speed  *geo.Speed
	// PhotoEvery, if set, has the camera fire along each line.
	PhotoEvery *geo.Meters
	// Label, if set, makes it a search, which ends as soon as a camera has placed one.
	Label string
	// Then is the tool that the vehicles are given at the end, or "".
	Then string
}

// sweeping is a Sweep under way. The task's lock guards it.
type sweeping struct {
	*Task
	Sweep
	// spare are the lines that were handed back, and advanced is when a vehicle was last at work.
	spare    []int
	advanced time.Time
	sweepers []*sweeper
}

// Sweep gives each vehicle a strip of lines. The gate keeps them apart: each flies as much of its strip at a time as it is granted.
func (ts *Tasks) Sweep(c Crew, s Sweep) (*Task, error) {
	// The vehicles take the strips in the order in which they stand, so that their ways there do not cross.
	first, last := s.Lines[0].From, s.Lines[len(s.Lines)-1].From
	c.Vehicles = slices.SortedStableFunc(slices.Values(c.Vehicles), func(a, b Status) int {
		across := func(v Status) geo.Meters {
			return v.Position.DistanceToLeg(first, s.Lines[0].To) - v.Position.DistanceToLeg(last, s.Lines[len(s.Lines)-1].To)
		}
		return cmp.Compare(across(a), across(b))
	})
	return ts.start(c, s.Name, "lines", len(s.Lines), func(t *Task) { (&sweeping{Task: t, Sweep: s, advanced: time.Now()}).run() })
}

func (w *sweeping) run() {
	var all sync.WaitGroup
	defer all.Wait()
	defer w.stop()
	for i, h := range w.hands {
		s := &sweeper{sweeping: w, hand: h, barred: map[int]bool{}}
		for line := i * len(w.Lines) / len(w.hands); line < (i+1)*len(w.Lines)/len(w.hands); line++ {
			s.lines = append(s.lines, line)
		}
		w.sweepers = append(w.sweepers, s)
	}
	for _, s := range w.sweepers {
		all.Go(s.run)
	}
	for begun := false; lifetime.Pause(w.life, pollEvery); {
		w.poll(sweepTool)
		status, detail, answered := w.verdict()
		if status != state.Running {
			w.conclude(status, detail)
			return
		}
		if answered && !begun {
			begun = true
			close(w.begun)
		}
	}
}

// verdict also reports whether every vehicle has had a first answer, and one is at work.
func (w *sweeping) verdict() (_ state.Status, detail string, answered bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var left, atWork, unanswered int
	for _, s := range w.sweepers {
		if !s.gone {
			left++
		}
		if !s.gone && (len(s.lines) > 0 || s.flying || slices.ContainsFunc(w.spare, func(line int) bool { return !s.barred[line] })) {
			atWork++
		}
		if !s.gone && len(s.lines) > 0 && !s.answered {
			unanswered++
		}
	}
	switch r := &w.report; {
	case r.Found != nil:
		return state.Done, "found a " + w.Label, true
	case atWork > 0 && time.Since(w.advanced) > stalledAfter:
		return state.Failed, "no vehicle could get to the lines that are left, which were NOT flown; waiting says what is in the way", true
	case atWork > 0:
		return state.Running, "", unanswered == 0
	case r.Done < r.Total && left == 0 && w.refusal == nil:
		return state.Interrupted, "every vehicle has dropped out, and some lines were NOT flown", true
	case r.Done < r.Total && w.refusal != nil:
		return state.Failed, "some lines were NOT flown: " + w.refusal.Cause, true
	case w.Label != "":
		return state.Failed, "not found: the whole area was flown, and no camera placed a " + w.Label, true
	}
	return state.Done, "every line was flown", true
}

func (w *sweeping) conclude(status state.Status, detail string) {
	vehicles, tool := w.active(), w.Then
	for _, h := range w.hands {
		h.stop()
	}
	if w.Report().Found != nil {
		tool = cmp.Or(tool, "hold")
	}
	if tool != "" && w.Report().Done+len(w.Report().Found) > 0 {
		detail += "; the vehicles were told to " + tool
		for _, o := range Each(context.WithoutCancel(w.life), w.members, vehicles, tool, nil) {
			if !o.OK {
				w.mu.Lock()
				w.hands[slices.IndexFunc(w.hands, func(h *hand) bool { return h.ID == o.Vehicle })].DroppedOut = tool + " failed: " + o.Cause
				w.mu.Unlock()
			}
		}
	}
	w.finish(status, "%s", detail)
}
