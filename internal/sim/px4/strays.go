package px4

import (
	"slices"
	"time"

	"mavgate/internal/mavlink/mav"
)

// PX4's modules talk to each other in commands, and those that no module answers leak down the link as
// COMMAND_LONGs, addressed to the vehicle's own system or to everyone.

const (
	strayRepeats = 3
	maxStrays    = 8
)

type stray struct {
	command mav.CommandLong
	left    int
	due     time.Duration
}

func (v *vehicle) sendStray(system uint8, command mav.CommandLong, repeats int) {
	command.TargetSystem = system
	v.Send(&command)
	if repeats > 0 && len(v.strays) < maxStrays {
		v.strays = append(v.strays, stray{command: command, left: repeats, due: v.Now + time.Second})
	}
}

func (v *vehicle) repeatStrays() {
	for i := range v.strays {
		if s := &v.strays[i]; v.Now >= s.due {
			s.left, s.due = s.left-1, v.Now+500*time.Millisecond
			s.command.Confirmation++
			again := s.command
			v.Send(&again)
		}
	}
	v.strays = slices.DeleteFunc(v.strays, func(s stray) bool { return s.left == 0 })
}

// releaseGripper happens at boot, with an acknowledgement that nobody asked for.
func (v *vehicle) releaseGripper() {
	v.sendStray(0, mav.CommandLong{Command: mav.MAV_CMD_DO_GRIPPER, Param2: 1}, strayRepeats)
	v.Send(&mav.CommandAck{Command: mav.MAV_CMD_DO_GRIPPER})
}

// parkPayload levels a gimbal that is not there and, after a mission, stops a camera likewise.
func (v *vehicle) parkPayload(camera bool) {
	own := v.Address.System
	if camera {
		v.sendStray(own, mav.CommandLong{Command: mav.MAV_CMD_DO_TRIGGER_CONTROL, Param1: -1, Param3: 1}, strayRepeats)
	}
	control := mav.CommandLong{
		Command: mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE, Param1: float32(own), Param2: 1, Param3: -1, Param4: -1,
	}
	v.sendStray(own, control, strayRepeats)
	v.sendStray(own, mav.CommandLong{Command: mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW, Param5: mav.GIMBAL_MANAGER_FLAGS_NEUTRAL}, 0)
	control.Param1, control.Param2 = -3, -3
	v.sendStray(own, control, 0)
}
