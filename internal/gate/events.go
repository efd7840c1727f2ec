package gate

import (
	"context"
	"slices"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// eventBuffer is how many events PX4 can send again.
	eventBuffer = 20
	// reportWait is how long the reasons may trail the ACK of a run of the checks.
	reportWait = time.Second
)

// Events gives the autopilot's latest events in the order of arrival, after asking again for those that the link lost.
func (v View) Events(ctx context.Context) []Event {
	v.persist(ctx, func() bool {
		missing, to := v.missingEvents(), v.craft.Target()
		if len(missing) > 0 {
			first, last := missing[len(missing)-1], missing[0]
			kept[requests](v.craft).send(v.craft, requestKind{to.Component, mav.MsgEvent},
				&mav.RequestEvent{TargetSystem: to.System, TargetComponent: to.Component, FirstSequence: first, LastSequence: last},
				int(last-first+1)*frameBytes(mav.MsgEvent))
		}
		return len(missing) == 0
	})
	return v.craft.Events()
}

// missingEvents lists, newest first, the sequence numbers that the autopilot still holds and we do not. They wrap round.
func (v View) missingEvents() (missing []uint16) {
	boots := v.Snapshot().Boots
	var held, known []uint16
	for _, e := range v.craft.Events() {
		if e.Boots == boots {
			held = append(held, e.Sequence)
		}
	}
	known = held[max(len(held)-eventBuffer, 0):]
	var gone *uint16
	for _, h := range v.Latest(v.craft.Target().Component, mav.MsgCurrentEventSequence, mav.MsgResponseEventError) {
		switch m := h.Message().(type) {
		case *mav.CurrentEventSequence:
			known = append(slices.Clip(known), m.Sequence)
		case *mav.ResponseEventError:
			gone = &m.Sequence
		}
	}
	if len(known) == 0 {
		return nil
	}
	newest := slices.MaxFunc(known, func(a, b uint16) int { return int(int16(a - b)) })
	for back := range uint16(eventBuffer) {
		if n := newest - back; gone != nil && n == *gone {
			break
		} else if !slices.Contains(held, n) {
			missing = append(missing, n)
		}
	}
	return missing
}

// RunChecks has the autopilot run its pre-arm checks, which changes nothing, and waits for the texts and events of its report.
// It gives the time from which those count.
func (v View) RunChecks(ctx context.Context) (since time.Time, err error) {
	acks, stop := v.craft.Listen(mav.MsgCommandAck)
	defer stop()
	const reportBytes = 600
	since, to, asked := time.Now().Add(-askAgain), v.craft.Target(), false // another caller's run will do
	run := &mav.CommandLong{TargetSystem: to.System, TargetComponent: to.Component, Command: mav.MAV_CMD_RUN_PREARM_CHECKS}
	var ack mav.CommandAck
	answered := v.persist(ctx, func() bool {
		for len(acks) > 0 {
			if ack = mavlink.Decode[mav.CommandAck](<-acks); ack.Command == run.Command {
				return true
			}
		}
		asked = kept[requests](v.craft).send(v.craft, requestKind{to.Component, mav.MsgCommandLong}, run, reportBytes) || asked
		return false
	})
	switch {
	case !answered && !asked:
		return since, tooManyRequests()
	case !answered:
		return since, fault.New(fault.NoAnswer, "check get_connection_status, and try again", "the autopilot did not answer the request to run its checks")
	case ack.Result != mav.MAV_RESULT_ACCEPTED:
		return since, fault.New(fault.Refused, "call get_health; ArduCopter runs its checks only while disarmed",
			"the autopilot would not run its pre-arm checks (%s)", mav.ResultName(ack.Result))
	}
	lifetime.Pause(ctx, reportWait)
	return since, nil
}
