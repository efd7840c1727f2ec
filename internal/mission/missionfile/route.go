package missionfile

import (
	"fmt"
	"math"
	"slices"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Ground is where a file is to be flown.
type Ground struct {
	// Here is the vehicle's position.
	Here state.Point
	// Launch is what a route's heights count from.
	Launch state.Place
	// Elevation gives the height of the ground at each place. It is called at most once, and may be nil.
	Elevation func([]geo.LatLon) ([]geo.AMSL, error)
}

const (
	// maxSteps bounds loops that make no waypoint.
	maxSteps = 20 * state.MaxItems
	// elsewhere is how far a file's home may lie from the launch point without a note.
	elsewhere geo.Meters = 100
)

// Route turns f into what mavgate flies. The notes say where that differs from the file. An error
// is a *fault.Fault that names the item. The operator's limits are left to the gate.
func (f File) Route(g Ground) (route state.Route, notes []string, err error) {
	b := f.build(g)
	if len(b.problems) > 0 {
		return route, nil, b.problems[0]
	}
	route.Ending = b.ending
	for _, s := range b.stops {
		if !geo.Finite(s.Height) {
			return state.Route{}, nil, fault.New(RuleUnflyable, "wait for the vehicle to have a position, or give heights above the launch point",
				"%s counts from sea level, and the launch point's height is unknown", b.label(s.source))
		}
		route.Waypoints = append(route.Waypoints, s.Waypoint)
	}
	return route, b.notes, nil
}

// stop is a waypoint in the making.
type stop struct {
	state.Waypoint
	source int // the index of its item
	// follows is set while Height is above the ground below, and not yet above the launch point.
	follows bool
}

// builder runs through the items as an autopilot would. It carries on after a refusal, so that Check can list them all.
type builder struct {
	File
	notes
	ground   Ground
	at       int // the index of the item in hand
	stops    []stop
	ending   state.Ending
	problems []*fault.Fault
	refused  map[int]bool
	remarks  []*remark

	next   state.Waypoint // what waits for the next waypoint
	speed  geo.Speed      // the latest, or 0
	aim    func(from, to geo.LatLon) *geo.Degrees
	firing bool // the camera, at a spacing
}

func (f File) build(g Ground) *builder {
	b := &builder{File: f, notes: slices.Clone(f.Notes), ground: g, ending: state.EndHold, refused: map[int]bool{}}
	b.walk()
	b.turnInPlace()
	if len(b.stops) == 0 && len(b.problems) == 0 {
		b.problems = append(b.problems, fault.New(RuleUnflyable, "give a file with at least one waypoint", "the file has no waypoint to fly to"))
	}
	b.followTerrain()
	for _, r := range b.remarks {
		b.note("%s", r.String(b))
	}
	if len(f.Zones) > 0 {
		b.note("the file's fence (%s) is not applied; the operator can apply it with --geofence", count(len(f.Zones), "zone"))
	}
	if len(f.Rally) > 0 {
		b.note("the file's rally points (%d) are not applied; a return goes to the launch point", len(f.Rally))
	}
	if f.Home != nil && f.Home.At.Distance(g.Launch.At) > elsewhere {
		b.note("the mission was planned from a home %.0f m from the launch point; its heights count from the launch point", f.Home.At.Distance(g.Launch.At))
	}
	return b
}

func (b *builder) label(i int) string { return b.Items[i].label(i + 1) }

// refuse records why the item in hand cannot be flown.
func (b *builder) refuse(remedy, cause string, args ...any) {
	if !b.refused[b.at] {
		b.refused[b.at] = true
		b.problems = append(b.problems, fault.New(RuleUnflyable, remedy, "%s %s", b.label(b.at), fmt.Sprintf(cause, args...)))
	}
}

// remark is one note for all the items that it is true of.
type remark struct {
	text  string
	first int
	items map[int]bool
}

func (b *builder) remark(text string) {
	i := slices.IndexFunc(b.remarks, func(r *remark) bool { return r.text == text })
	if i < 0 {
		i, b.remarks = len(b.remarks), append(b.remarks, &remark{text: text, first: b.at, items: map[int]bool{}})
	}
	b.remarks[i].items[b.at] = true
}

func (r *remark) String(b *builder) string {
	if len(r.items) == 1 {
		return b.label(r.first) + ": " + r.text
	}
	return fmt.Sprintf("%s and %d more: %s", b.label(r.first), len(r.items)-1, r.text)
}

// walk follows jumps. As on both autopilots, a jump's count is not wound back by a loop round it.
func (b *builder) walk() {
	reached := make([]bool, len(b.Items))
	jumps := jumps{taken: map[int]int{}, passed: map[int]int{}}
	for steps := 0; b.at < len(b.Items); steps++ {
		if steps == maxSteps || len(b.stops) > state.MaxItems {
			break
		}
		it := b.Items[b.at]
		if reached[b.at] = true; it.Waits {
			b.remark("autocontinue is off, and the mission carries on all the same")
		}
		if it.Command == cmdJump || it.Command == mav.MAV_CMD_DO_JUMP_TAG {
			b.at = b.jump(it, &jumps)
			continue
		}
		if b.step(it); b.ends(it) {
			b.afterEnding(reached)
			break
		}
		b.at++
	}
	if b.at < len(b.Items) && !b.ends(b.Items[b.at]) || len(b.stops) > state.MaxItems {
		b.at = min(b.at, len(b.Items)-1)
		b.refuse("split the mission, or repeat less often", "takes the mission past its limit of %d waypoints or %d commands", state.MaxItems, maxSteps)
		return
	}
	for b.at = range reached {
		if !reached[b.at] {
			b.remark("never reached, and not flown")
		}
	}
	b.at = len(b.Items) - 1
}

type jumps struct {
	taken map[int]int
	// passed has, for each jump without a count, 1 + how many counted jumps had been taken when it was last met.
	passed  map[int]int
	counted int
	tags    map[int]int
}

// jump returns the index of the next item.
func (b *builder) jump(it Item, j *jumps) int {
	target, times := index(it.Params[0])-1, it.Params[1]
	if it.Command == mav.MAV_CMD_DO_JUMP_TAG {
		if j.tags == nil {
			j.tags = map[int]int{}
			for i, tag := range slices.Backward(b.Items) {
				if tag.Command == mav.MAV_CMD_JUMP_TAG {
					j.tags[index(tag.Params[0])] = i + 1
				}
			}
		}
		target = j.tags[index(it.Params[0])] - 1
	}
	switch {
	case b.refused[b.at]:
	case target < 0 || target >= len(b.Items):
		b.refuse("correct its first parameter", "jumps to %g, which is not in the mission", it.Params[0])
	case times < 0 && j.passed[b.at] == j.counted+1:
		b.refuse("give it a repeat count in its second parameter", "repeats for ever, so the mission has no end")
	case times < 0:
		j.passed[b.at] = j.counted + 1
		return target
	case float64(j.taken[b.at]) < math.Trunc(times):
		j.taken[b.at]++
		j.counted++
		b.remark("the jump is written out as waypoints")
		return target
	}
	return b.at + 1
}

func (b *builder) ends(it Item) bool {
	return it.Command == mav.MAV_CMD_NAV_RETURN_TO_LAUNCH || it.Command == mav.MAV_CMD_NAV_LAND || it.Command == mav.MAV_CMD_NAV_LOITER_UNLIM
}

// afterEnding decides on what follows a return, a landing or an endless loiter. The autopilots
// differ on whether they fly on, so a file that does is refused.
func (b *builder) afterEnding(reached []bool) {
	end := b.at
	defer func() { b.at = end }()
	for b.at++; b.at < len(b.Items); b.at++ {
		switch it := b.Items[b.at]; {
		case reached[b.at]:
		case it.Command == mav.MAV_CMD_DO_LAND_START, it.Command == mav.MAV_CMD_DO_RETURN_PATH_START:
			return // what follows is for the autopilot's failsafe
		case b.ends(it) && !it.Located():
		case it.moves(), it.Command == cmdJump, it.Command == mav.MAV_CMD_DO_JUMP_TAG:
			rest := b.label(b.at)
			b.at = end
			b.refuse("split the file there and fly each part, or remove what is not wanted", "ends the mission, and yet %s flies on", rest)
			for i := end; i < len(reached); i++ {
				reached[i] = true // the refusal speaks of them
			}
			return
		case stopsCamera(it):
			reached[b.at] = true
			b.step(it)
			b.remark("done at the last waypoint, before the ending")
		}
	}
}
