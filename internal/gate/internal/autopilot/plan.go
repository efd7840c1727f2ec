package autopilot

import (
	"context"
	"fmt"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// Mismatch is the rule id for a mission that did not read back as it was sent.
	Mismatch = "mission.mismatch"

	storeTries = 3
	// busyWait outlasts a transfer that PX4 still thinks open.
	busyWait = 3 * time.Second

	// PX4 counts a take-off as done 0.8 m short, and would set off along the ground after a low one. So that is followed by some seconds in place.
	lowTakeoff     geo.AboveHome = 2
	lowTakeoffWait float32       = 3
)

// Plan is a mission in one firmware's numbering.
type Plan struct {
	Items []mav.MissionItemInt
	// First is the first item that is flown.
	First int
	// Seqs gives the item of each of the caller's waypoints.
	Seqs []int
}

// add appends the items. blank gives the firmware's frame, height and fillers for an item with a position.
func (p *Plan) add(waypoints []action.Waypoint, from state.Position, onGround bool, blank func(geo.AboveHome) mav.MissionItemInt) {
	place := func(command uint16, at state.Point) {
		item := blank(at.Height)
		item.Command, item.Autocontinue, item.X, item.Y = command, 1, at.Lat.E7(), at.Lon.E7()
		p.Items = append(p.Items, item)
	}
	if onGround {
		above := state.Point{LatLon: from.At, Height: waypoints[0].Height}
		place(mav.MAV_CMD_NAV_TAKEOFF, above)
		if above.Height < lowTakeoff {
			place(mav.MAV_CMD_NAV_WAYPOINT, above)
			p.Items[len(p.Items)-1].Param1 = lowTakeoffWait
		}
	}
	for i, w := range waypoints {
		if i == 0 || *w.Speed != *waypoints[i-1].Speed {
			c := changeSpeed(*w.Speed)
			p.Items = append(p.Items, mav.MissionItemInt{Command: c.ID, Frame: mav.MAV_FRAME_MISSION, Autocontinue: 1,
				Param1: c.Params[0], Param2: c.Params[1], Param3: c.Params[2]})
		}
		p.Seqs = append(p.Seqs, len(p.Items))
		place(mav.MAV_CMD_NAV_WAYPOINT, w.Point)
		if w.Stop {
			p.Items[len(p.Items)-1].Param1 = 1 // both firmwares stop where there is a hold time, which ArduCopter keeps in whole seconds
		}
	}
}

// Store uploads the plan and reads it back. Unless it returns nil, the stored mission must not be started.
func (p Plan) Store(ctx context.Context, port Port) error {
	var err error
	for try := 1; try <= storeTries; try++ {
		if err = p.store(ctx, port); err == nil {
			return nil
		}
		// A clean link gives the same answer again; on a lossy one a late or repeated frame can spoil a transfer.
		if spoilt := fault.Is(err, fault.Refused) || fault.Is(err, fault.NoAnswer) || fault.Is(err, Mismatch); !spoilt || port.Snapshot().Link.LossPercent == 0 {
			break
		}
		exchange.Await(ctx, port, busyWait, func(*state.Snapshot) bool { return false })
	}
	return fault.From(err).Adding("the mission was not started, and the one stored on the autopilot may be incomplete")
}

func (p Plan) store(ctx context.Context, port Port) error {
	if err := exchange.Upload(ctx, port, mav.MAV_MISSION_TYPE_MISSION, p.Items); err != nil {
		return err
	}
	stored, err := exchange.Download(ctx, port, mav.MAV_MISSION_TYPE_MISSION)
	if err != nil {
		return err
	}
	if difference := p.differs(stored); difference != "" {
		return fault.New(Mismatch, "try again; another ground station may be writing missions too",
			"the mission read back differently from how it was sent: %s", difference)
	}
	return nil
}

// floatFrames gives the older name of a frame, under which an item may come back.
var floatFrames = map[uint8]uint8{
	mav.MAV_FRAME_GLOBAL_INT:              mav.MAV_FRAME_GLOBAL,
	mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT,
}

// differs compares what decides the flight. Both firmwares round values, drop unused ones and rename frames.
func (p Plan) differs(stored []mav.MissionItemInt) string {
	if len(stored) != len(p.Items) {
		return fmt.Sprintf("%d items, not %d", len(stored), len(p.Items))
	}
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 0.02 }
	for seq := p.First; seq < len(stored); seq++ {
		want, got := p.Items[seq], stored[seq]
		same := got.Command == want.Command && near(got.Param1, want.Param1)
		if want.Command == mav.MAV_CMD_DO_CHANGE_SPEED {
			same = same && near(got.Param2, want.Param2)
		} else {
			same = same && (got.Frame == want.Frame || got.Frame == floatFrames[want.Frame]) && near(got.Z, want.Z) && max(got.X-want.X, want.X-got.X, got.Y-want.Y, want.Y-got.Y) <= 1
		}
		if !same {
			return fmt.Sprintf("item %d (%s) changed", seq, mav.CommandName(want.Command))
		}
	}
	return ""
}
