package px4

import (
	"time"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	requestRetry    = 250 * time.Millisecond
	transferTimeout = 5 * time.Second
)

// capacity is each list's, by MAV_MISSION_TYPE.
var capacity = [3]int{10000, 64, 32}

type transferState int

const (
	idle transferState = iota
	sending
	receiving
)

// transfer is the one upload or download that can be open. A download stays open, and blocks uploads,
// until the ground station acknowledges it or it times out.
type transfer struct {
	state          transferState
	opening        onboard.ListMessage // the MISSION_COUNT or MISSION_REQUEST_LIST
	next           int                 // the item that is due
	items          []mav.MissionItemInt
	floats         bool // the last item came in the old form
	uploaded       bool // the last transfer was an upload that completed
	heard, askedAt time.Duration
}

func (t *transfer) with(m onboard.ListMessage) bool {
	return m.From == t.opening.From && m.List == t.opening.List
}

func (v *vehicle) open(state transferState, m onboard.ListMessage) {
	v.transfer = transfer{state: state, opening: m, floats: v.transfer.floats, heard: v.Now}
}

func (v *vehicle) listMessage(m onboard.ListMessage) {
	t := &v.transfer
	switch {
	case m.ID == mav.MsgMissionClearAll:
		v.clearLists(m)
	case int(m.List) >= len(v.Lists):
		if m.ID == mav.MsgMissionCount {
			v.Send(m.Ack(mav.MAV_MISSION_INVALID))
		}
	case m.ID == mav.MsgMissionCount:
		v.openUpload(m)
	case m.ID == mav.MsgMissionItemInt:
		v.takeItem(m)
	case m.ID == mav.MsgMissionRequestList:
		v.openDownload(m)
	case m.ID == mav.MsgMissionRequestInt:
		v.serveItem(m)
	case m.ID == mav.MsgMissionAck:
		if t.with(m) && (t.state == sending || m.Number == mav.MAV_MISSION_OPERATION_CANCELLED) {
			t.state = idle
		}
	case t.state != idle:
		v.warn("WPM: IGN WP CURR CMD: Busy")
	case m.Number >= len(v.items()):
		v.warn("WPM: WP CURR CMD: Not in list")
	default:
		v.setCurrent(m.Number)
		v.Send(v.missionCurrent())
	}
}

func (v *vehicle) clearLists(m onboard.ListMessage) {
	if v.transfer.state != idle {
		v.warn("WPM: IGN CLEAR CMD: Busy")
		return
	}
	result := uint8(mav.MAV_MISSION_ERROR)
	for list := range uint8(len(v.Lists)) {
		if m.List == list || m.List == mav.MAV_MISSION_TYPE_ALL {
			v.replaceList(list, nil)
			result = mav.MAV_MISSION_ACCEPTED
		}
	}
	v.Send(m.Ack(result))
}

// replaceList swaps a whole list at once. The same list again changes nothing, not even the progress.
func (v *vehicle) replaceList(list uint8, items []mav.MissionItemInt) {
	id, current := checksum(items), 0
	if id == v.listIDs[list] && len(items) == len(v.Lists[list]) {
		return
	}
	for i, item := range items {
		if item.Current != 0 {
			current = i
		}
		items[i] = stored(list, item)
	}
	v.Lists[list] = items
	if v.listChanged(list, id); list == mav.MAV_MISSION_TYPE_MISSION {
		v.mission.index = current
	}
}

func (v *vehicle) openDownload(m onboard.ListMessage) {
	t := &v.transfer
	served := t.state == sending && (t.with(m) || t.next == len(v.Lists[t.opening.List]))
	if t.state != idle && !served {
		v.inform("Mission download request ignored, already active")
		return
	}
	v.open(sending, m)
	count := m.Count(len(v.Lists[m.List]))
	count.OpaqueId = v.listIDs[m.List]
	v.Send(count)
}

// serveItem gives the next item or the last one again. A request for any other ends the download.
func (v *vehicle) serveItem(m onboard.ListMessage) {
	t, list := &v.transfer, v.Lists[m.List]
	if t.state != sending || !t.with(m) {
		return
	}
	if m.Number >= len(list) || m.Number != t.next && m.Number != t.next-1 {
		t.state = idle
		v.Send(m.Ack(mav.MAV_MISSION_ERROR))
		v.warn("WPM: REJ. CMD: Req. WP was unexpected")
		return
	}
	t.next, t.heard = m.Number+1, v.Now
	item := list[m.Number]
	current := m.Number == v.mission.index && (m.List != mav.MAV_MISSION_TYPE_MISSION || !v.mission.unchecked)
	item.Current = onboard.Flag[uint8](current, 1)
	v.Send(m.Answer(item))
}

func (v *vehicle) openUpload(m onboard.ListMessage) {
	t := &v.transfer
	restart := t.state == receiving && t.with(m) && t.next == 0
	switch {
	case t.state != idle && !restart:
		v.warn("WPM: REJ. CMD: Busy")
		v.Send(m.Ack(mav.MAV_MISSION_ERROR))
	case m.Number > capacity[m.List]:
		v.Send(m.Ack(mav.MAV_MISSION_NO_SPACE))
	default:
		v.open(receiving, m)
		v.continueUpload()
	}
}

// takeItem ignores an item out of turn, except that the last one again gets the final answer again.
func (v *vehicle) takeItem(m onboard.ListMessage) {
	t := &v.transfer
	switch {
	case !t.with(m):
	case t.state == idle && t.uploaded && m.Number == t.next-1:
		v.acceptUpload()
	case t.state != receiving:
		v.warn("IGN MISSION_ITEM: No transfer")
		v.Send(m.Ack(mav.MAV_MISSION_ERROR))
	case m.Number == t.next:
		if result := refusal(m.List, m.Item); result != mav.MAV_MISSION_ACCEPTED {
			t.state, t.items = idle, nil
			v.Send(m.Ack(result))
			v.warn("IGN MISSION_ITEM: Invalid item")
			return
		}
		t.items, t.next, t.floats, t.heard = append(t.items, m.Item), t.next+1, m.Float, v.Now
		v.continueUpload()
	}
}

func (v *vehicle) continueUpload() {
	t := &v.transfer
	if t.next < t.opening.Number {
		t.askedAt = v.Now
		v.Send(t.opening.Request(t.next, t.floats))
		return
	}
	v.replaceList(t.opening.List, t.items)
	t.state, t.items, t.uploaded = idle, nil, true
	v.acceptUpload()
}

func (v *vehicle) acceptUpload() {
	ack := v.transfer.opening.Ack(mav.MAV_MISSION_ACCEPTED)
	ack.OpaqueId = v.listIDs[ack.MissionType]
	v.Send(ack)
}

// checkTransfer gives up with a text only, and no MISSION_ACK.
func (v *vehicle) checkTransfer() {
	switch t := &v.transfer; {
	case t.state == idle:
	case v.Since(t.heard) > transferTimeout:
		t.state, t.items = idle, nil
		v.warn("Operation timeout")
	case t.state == receiving && v.Since(t.askedAt) > requestRetry:
		v.continueUpload()
	}
}
