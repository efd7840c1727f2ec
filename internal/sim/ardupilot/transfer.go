package ardupilot

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	requestRetry  = time.Second
	uploadTimeout = 8 * time.Second
)

// The capacity and the name of each list, by MAV_MISSION_TYPE.
var (
	capacity  = [3]int{650, 70, 10}
	listNames = [3]string{"Mission", "Fence", "Rally"}
)

// upload is an open upload of one list. Downloads keep no state.
type upload struct {
	open           bool
	count          onboard.ListMessage // the MISSION_COUNT that opened it
	items          []mav.MissionItemInt
	heard, askedAt time.Duration
}

func (c *copter) listMessage(m onboard.ListMessage) {
	if int(m.List) >= len(c.Lists) {
		if m.ID != mav.MsgMissionAck {
			c.Send(m.Ack(mav.MAV_MISSION_UNSUPPORTED))
		}
		return
	}
	u := &c.uploads[m.List]
	switch m.ID {
	case mav.MsgMissionCount:
		c.openUpload(u, m)
	case mav.MsgMissionItemInt:
		c.takeItem(u, m)
	case mav.MsgMissionClearAll:
		c.clearList(m)
	case mav.MsgMissionSetCurrent:
		c.setCurrent(m.Number)
	case mav.MsgMissionRequestList, mav.MsgMissionRequestInt:
		if u.open {
			c.Send(m.Ack(mav.MAV_MISSION_DENIED))
		} else {
			c.serveDownload(m)
		}
	}
}

func (c *copter) serveDownload(m onboard.ListMessage) {
	list, mission := c.Lists[m.List], m.List == mav.MAV_MISSION_TYPE_MISSION
	switch {
	case m.ID == mav.MsgMissionRequestList:
		c.Send(m.Count(len(list)))
	case mission && m.Number == 0:
		c.Send(m.Answer(c.homeItem()))
	case m.Number >= len(list):
		c.Send(m.Count(len(list)))
		c.Send(m.Ack(mav.MAV_MISSION_INVALID_SEQUENCE))
	default:
		item := list[m.Number]
		item.Current = onboard.Flag[uint8](mission && m.Number == c.mission.index, 1)
		c.Send(m.Answer(item))
	}
}

func (c *copter) clearList(m onboard.ListMessage) {
	if m.List == mav.MAV_MISSION_TYPE_MISSION {
		if c.Armed && c.mission.state == mav.MISSION_STATE_ACTIVE {
			c.Send(m.Ack(mav.MAV_MISSION_ERROR))
			return
		}
		c.resetMission()
	}
	c.Lists[m.List], c.uploads[m.List] = nil, upload{}
	c.loadLists()
	c.Send(m.Ack(mav.MAV_MISSION_ACCEPTED))
}

// openUpload cuts the stored mission to the new count at once, before any item has come.
func (c *copter) openUpload(u *upload, m onboard.ListMessage) {
	if u.open && u.count.From != m.From {
		c.Send(m.Ack(mav.MAV_MISSION_DENIED))
		return
	}
	*u = upload{}
	if m.Number > capacity[m.List] {
		c.Send(m.Ack(mav.MAV_MISSION_NO_SPACE))
		c.say(mav.MAV_SEVERITY_WARNING, "Only %d items are supported", capacity[m.List])
		return
	}
	if m.List == mav.MAV_MISSION_TYPE_MISSION {
		c.Lists[m.List] = c.items()[:min(m.Number, len(c.items()))]
	}
	*u = upload{open: true, count: m}
	c.continueUpload(u)
}

func (c *copter) takeItem(u *upload, m onboard.ListMessage) {
	switch {
	case !u.open:
		c.Send(m.Ack(mav.MAV_MISSION_ERROR))
		return
	case m.Number != len(u.items):
		c.Send(m.Ack(mav.MAV_MISSION_INVALID_SEQUENCE)) // and the upload goes on
		return
	case m.From != u.count.From:
		c.Send(m.Ack(mav.MAV_MISSION_DENIED))
		return
	}
	item, result := pack(m.List, m.Item)
	if result != mav.MAV_MISSION_ACCEPTED {
		*u = upload{}
		c.Send(m.Ack(result))
		return
	}
	u.items = append(u.items, item)
	if m.List == mav.MAV_MISSION_TYPE_MISSION {
		c.storeMissionItem(m.Number, item)
	}
	c.continueUpload(u)
}

// storeMissionItem overwrites the mission in place, which is why a broken upload leaves a mixture.
func (c *copter) storeMissionItem(index int, item mav.MissionItemInt) {
	if index == 0 {
		item = c.homeItem()
	}
	if index < len(c.items()) {
		c.items()[index] = item
	} else {
		c.Lists[mav.MAV_MISSION_TYPE_MISSION] = append(c.items(), item)
	}
	c.missionChanged(index)
}

func (c *copter) continueUpload(u *upload) {
	if len(u.items) < u.count.Number {
		u.heard = c.Now
		c.requestItem(u)
		return
	}
	m, items := u.count, u.items
	*u = upload{}
	if m.List == mav.MAV_MISSION_TYPE_FENCE {
		if _, err := onboard.ParseFence(c.Field, items); err != nil {
			c.Send(m.Ack(mav.MAV_MISSION_ERROR))
			c.say(mav.MAV_SEVERITY_WARNING, "Invalid %v", err)
			c.say(mav.MAV_SEVERITY_WARNING, "Fence validation failed")
			return
		}
	}
	if m.List == mav.MAV_MISSION_TYPE_MISSION {
		c.say(mav.MAV_SEVERITY_INFO, "Flight plan received")
	} else {
		c.Lists[m.List] = items
		c.loadLists()
	}
	c.Send(m.Ack(mav.MAV_MISSION_ACCEPTED))
}

// requestItem asks with the old MISSION_REQUEST, whichever form the items come in.
func (c *copter) requestItem(u *upload) {
	u.askedAt = c.Now
	c.Send(u.count.Request(len(u.items), true))
}

// checkUploads asks again, or gives up. Telemetry makes room for an upload by slowing down.
func (c *copter) checkUploads() {
	c.Streams.Slow = c.uploads[0].open || c.uploads[1].open || c.uploads[2].open
	for list := range c.uploads {
		switch u := &c.uploads[list]; {
		case !u.open:
		case c.Since(u.heard) >= uploadTimeout:
			c.Send(u.count.Ack(mav.MAV_MISSION_OPERATION_CANCELLED))
			c.say(mav.MAV_SEVERITY_WARNING, "%s upload timeout", listNames[list])
			*u = upload{}
		case c.Since(u.askedAt) >= requestRetry:
			c.requestItem(u)
		}
	}
}
