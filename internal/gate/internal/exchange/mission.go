package exchange

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// MaxItems bounds a list, in either direction.
	MaxItems = 10000
	// Endless is the rule id for a transfer that was given up although the autopilot kept answering.
	Endless = "mission.endless"

	// maxPasses is how many times over an upload sends its items to a vehicle that keeps going back.
	maxPasses = 5
)

// transferDeadline allows several times what a radio that loses a fifth of its frames needs.
func transferDeadline(items int) time.Time {
	const base, perItem, longest = 30 * time.Second, 4 * time.Second, 30 * time.Minute
	return time.Now().Add(min(base+time.Duration(items)*perItem, longest))
}

// Upload replaces one of the autopilot's lists (a MAV_MISSION_TYPE). The vehicle drives the transfer by asking for each item.
// A failed upload may leave ArduCopter with a mix of old and new items, and success proves little: read the list back.
func Upload(ctx context.Context, p Port, list uint8, items []mav.MissionItemInt) error {
	if len(items) > MaxItems {
		return fault.New(fault.BadArguments, "shorten the mission", "the mission has %d items, and at most %d are sent", len(items), MaxItems)
	}
	replies, stop := p.Listen(mav.MsgMissionRequest, mav.MsgMissionRequestInt, mav.MsgMissionAck)
	defer stop()
	to, start := p.Target(), time.Now()
	a := asker{port: p, what: "the mission upload", replies: replies, deadline: transferDeadline(len(items))}
	u := upload{port: p, list: list, count: len(items), asked: -1, furthest: -1}

	var next mav.Message = &mav.MissionCount{TargetSystem: to.System, TargetComponent: to.Component, Count: uint16(len(items)), MissionType: list}
	for {
		err := a.ask(ctx, next, u.take)
		switch {
		case fault.Is(err, fault.NoAnswer) && u.count > 0 && u.asked == u.count-1:
			return nil // only the final ACK is missing, and ArduCopter does not repeat it; the read-back decides
		case fault.Is(err, fault.Refused):
			Await(ctx, p, reasonWait, func(s *state.Snapshot) bool { return s.Complained(start) })
			s := p.Snapshot()
			return fault.From(err).Quoting(s.Complaints(start))
		case err != nil:
			// Tell the vehicle, or it refuses the next upload until its own time-out.
			_ = p.Send(missionAck(to, list, mav.MAV_MISSION_OPERATION_CANCELLED))
			return err
		case u.accepted:
			return nil
		}
		item := items[u.asked]
		item.TargetSystem, item.TargetComponent, item.Seq, item.MissionType = to.System, to.Component, uint16(u.asked), list
		next = &item
	}
}

type upload struct {
	port  Port
	list  uint8
	count int
	// asked is the item last requested and furthest is the highest, or -1.
	asked, furthest int
	// answered counts the requests that were taken up.
	answered int
	// again is an earlier item that was requested again, and how often. Once is an echo; more means that the transfer restarted.
	again, agains int
	// spurned counts the "out of sequence" answers to this item, and guessed is set when nobody asked for it.
	spurned           int
	guessed, accepted bool
}

func (u *upload) take(f mavlink.Frame) (bool, error) {
	if f.MsgID != mav.MsgMissionAck {
		// MISSION_REQUEST has the same fields, and is answered with MISSION_ITEM_INT too.
		var r mav.MissionRequestInt
		r.Unmarshal(f.Payload)
		if r.MissionType != u.list || !forUs(u.port, r.TargetSystem, r.TargetComponent) || !u.request(int(r.Seq)) {
			return false, nil
		}
		if u.answered++; u.answered > maxPasses*u.count {
			return false, fault.New(Endless, "check get_connection_status, and try again",
				"the autopilot asked for the mission's %d items %d times over and did not finish", u.count, maxPasses)
		}
		return true, nil
	}
	ack := mavlink.Decode[mav.MissionAck](f)
	last := u.asked == u.count-1
	switch {
	case ack.MissionType != u.list || !forUs(u.port, ack.TargetSystem, ack.TargetComponent):
		return false, nil
	case ack.Type == mav.MAV_MISSION_ACCEPTED:
		u.accepted = last // an earlier one belongs to an older transfer
		return last, nil
	case ack.Type == mav.MAV_MISSION_INVALID_SEQUENCE:
		return u.repeated(), nil
	case ack.Type == mav.MAV_MISSION_OPERATION_CANCELLED && u.asked < 0:
		return false, nil // an older transfer timing out
	case ack.Type == mav.MAV_MISSION_ERROR && last && u.count > 0:
		u.accepted = true // the answer to a repeat of the last item when the transfer is over; the read-back decides
		return true, nil
	}
	return false, fault.New(fault.Refused, "try again; if it is refused again, shorten or simplify the mission",
		"the autopilot refused the mission upload (%s) after asking for %d of %d items",
		resultName(mav.MissionResultName(ack.Type), "MAV_MISSION_", ack.Type), u.asked+1, u.count)
}

// repeated takes ArduCopter's answer to an item that it already has. It asks for the next only once a second, and gives up
// after eight, so when several such answers show that its requests are being lost, the next item goes unasked.
func (u *upload) repeated() (goOn bool) {
	const enough = 4
	if u.spurned++; u.spurned < enough || u.guessed || u.asked < 0 || u.asked == u.count-1 {
		return false
	}
	u.request(u.asked + 1)
	u.guessed = true
	return true
}

func (u *upload) request(seq int) bool {
	switch {
	case u.guessed && seq == u.asked-1: // the guess was wrong
	case seq >= u.count || seq == u.asked:
		return false // the timer repeats the item; answering every echo would multiply them
	case seq > u.furthest+1:
		return false // left over from an older transfer: no vehicle skips an item
	case seq < u.asked:
		if seq != u.again {
			u.again, u.agains = seq, 0
		}
		if u.agains++; u.agains < 3 {
			return false
		}
	}
	u.asked, u.furthest, u.agains, u.spurned, u.guessed = seq, max(u.furthest, seq), 0, 0, false
	return true
}

// Download reads one of the autopilot's lists, in its own numbering.
func Download(ctx context.Context, p Port, list uint8) ([]mav.MissionItemInt, error) {
	return DownloadThrough(ctx, p, list, 0)
}

// DownloadThrough is Download that asks for an item again after so many silences, of a few seconds each.
func DownloadThrough(ctx context.Context, p Port, list uint8, silences int) ([]mav.MissionItemInt, error) {
	items, err := download(ctx, p, list, silences)
	var result uint8 = mav.MAV_MISSION_ACCEPTED
	if err != nil {
		result = mav.MAV_MISSION_OPERATION_CANCELLED
	}
	// Nothing answers this ACK, and PX4 refuses an upload for five seconds if it is lost, so a lossy link gets several.
	s := p.Snapshot()
	for range 1 + (tries(&s)-fewestTries)/3 {
		_ = p.Send(missionAck(p.Target(), list, result))
	}
	return items, err
}

func download(ctx context.Context, p Port, list uint8, silences int) ([]mav.MissionItemInt, error) {
	replies, stop := p.Listen(mav.MsgMissionCount, mav.MsgMissionItemInt)
	defer stop()
	to := p.Target()
	a := asker{port: p, what: "the mission download", replies: replies}

	var count int
	err := a.ask(ctx, &mav.MissionRequestList{TargetSystem: to.System, TargetComponent: to.Component, MissionType: list},
		func(f mavlink.Frame) (bool, error) {
			c := mavlink.Decode[mav.MissionCount](f)
			count = int(c.Count)
			return f.MsgID == mav.MsgMissionCount && c.MissionType == list && forUs(p, c.TargetSystem, c.TargetComponent), nil
		})
	if err != nil {
		return nil, err
	}
	if count > MaxItems {
		return nil, fault.New(fault.Refused, "clear it from a ground station", "the autopilot holds %d items, and at most %d are read", count, MaxItems)
	}
	a.deadline = transferDeadline(count)
	items := make([]mav.MissionItemInt, count)
	for seq := range items {
		request := &mav.MissionRequestInt{TargetSystem: to.System, TargetComponent: to.Component, Seq: uint16(seq), MissionType: list}
		take := func(f mavlink.Frame) (bool, error) {
			item := mavlink.Decode[mav.MissionItemInt](f)
			items[seq] = item
			return f.MsgID == mav.MsgMissionItemInt && item.MissionType == list && int(item.Seq) == seq &&
				forUs(p, item.TargetSystem, item.TargetComponent), nil
		}
		err := a.ask(ctx, request, take)
		for left := silences; left > 0 && (fault.Is(err, fault.NoAnswer) || fault.Is(err, fault.LinkLost)); left-- {
			err = a.ask(ctx, request, take)
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func missionAck(to mavlink.Address, list, result uint8) mav.Message {
	return &mav.MissionAck{TargetSystem: to.System, TargetComponent: to.Component, Type: result, MissionType: list}
}
