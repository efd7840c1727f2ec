package sim_test

import (
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

func (g *ground) item(command uint16, east, north geo.Meters, height float32) mav.MissionItemInt {
	m := mav.MissionItemInt{Command: command, Frame: mav.MAV_FRAME_GLOBAL, Autocontinue: 1, Param4: nan, Z: float32(g.start.AMSL) + height}
	m.X, m.Y = g.place(east, north)
	return m
}

func (g *ground) takeoffItem(height float32) mav.MissionItemInt {
	return g.item(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, height)
}

func (g *ground) waypoint(east, north geo.Meters, height float32) mav.MissionItemInt {
	return g.item(mav.MAV_CMD_NAV_WAYPOINT, east, north, height)
}

func (g *ground) circle(command uint16, east, north geo.Meters, radius float32) mav.MissionItemInt {
	m := g.item(command, east, north, 0)
	m.Param1 = radius
	return m
}

func doItem(command uint16, param1, param2 float32) mav.MissionItemInt {
	return mav.MissionItemInt{Command: command, Frame: mav.MAV_FRAME_MISSION, Autocontinue: 1, Param1: param1, Param2: param2}
}

func (g *ground) sendCount(list uint8, count int) {
	g.send(&mav.MissionCount{TargetSystem: 1, TargetComponent: 1, Count: uint16(count), MissionType: list})
}

func (g *ground) sendItem(list uint8, seq int, m mav.MissionItemInt) {
	m.TargetSystem, m.TargetComponent, m.Seq, m.MissionType = 1, 1, uint16(seq), list
	g.send(&m)
}

// upload returns the MAV_MISSION_RESULT.
func (g *ground) upload(list uint8, items ...mav.MissionItemInt) uint8 {
	g.t.Helper()
	g.heard = slices.DeleteFunc(g.heard, func(m mav.Message) bool { return m.MsgID() == mav.MsgMissionAck })
	g.sendCount(list, len(items))
	for seq := 0; seq < len(items) && len(all[*mav.MissionAck](g)) == 0; seq++ {
		g.sendItem(list, seq, items[seq])
	}
	g.wait(0.2)
	return last[*mav.MissionAck](g).Type
}

// firstItem is the number of the first real mission item.
func (g *ground) firstItem() int { return pick(g, 1, 0) }

func (g *ground) uploadMission(items ...mav.MissionItemInt) uint8 {
	g.t.Helper()
	return g.upload(mav.MAV_MISSION_TYPE_MISSION, slices.Concat(pick(g, []mav.MissionItemInt{g.waypoint(0, 0, 0)}, nil), items)...)
}

func (g *ground) startMission(items ...mav.MissionItemInt) {
	g.t.Helper()
	if result := g.uploadMission(items...); result != mav.MAV_MISSION_ACCEPTED {
		g.t.Fatalf("the upload got result %d", result)
	}
	g.arm()
	g.want(accepted, long(mav.MAV_CMD_MISSION_START))
}

func (g *ground) reached() []int {
	var seqs []int
	for _, m := range all[*mav.MissionItemReached](g) {
		seqs = append(seqs, int(m.Seq)-g.firstItem())
	}
	return slices.Compact(seqs)
}
