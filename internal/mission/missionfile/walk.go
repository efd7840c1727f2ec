package missionfile

import (
	"math"
	"slices"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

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
		if b.step(it); ends(it) {
			b.afterEnding(reached)
			break
		}
		b.at++
	}
	if b.at < len(b.Items) && !ends(b.Items[b.at]) || len(b.stops) > state.MaxItems {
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

func ends(it Item) bool {
	return it.Command == mav.MAV_CMD_NAV_RETURN_TO_LAUNCH || it.Command == mav.MAV_CMD_NAV_LAND || it.Command == mav.MAV_CMD_NAV_LOITER_UNLIM
}

// steering are the commands that mean nothing once the flying is over.
var steering = []uint16{
	mav.MAV_CMD_DO_CHANGE_SPEED, mav.MAV_CMD_CONDITION_YAW, mav.MAV_CMD_CONDITION_DELAY, mav.MAV_CMD_NAV_DELAY,
	mav.MAV_CMD_DO_SET_ROI, mav.MAV_CMD_DO_SET_ROI_LOCATION, mav.MAV_CMD_DO_SET_ROI_WPNEXT_OFFSET, mav.MAV_CMD_DO_SET_ROI_NONE,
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
		case ends(it) && !it.Located():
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
		case harmless[it.Command] == "" && !slices.Contains(steering, it.Command):
			reached[b.at] = true
			b.refuse("remove it, or put it before the ending", "comes after %s, where the mission ends, and leaving it out could matter", b.label(end))
		}
	}
}
