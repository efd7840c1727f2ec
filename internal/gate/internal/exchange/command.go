package exchange

import (
	"context"
	"fmt"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// reasonWait is how long a refusal waits for its reason, which usually comes after the ACK.
	reasonWait = 400 * time.Millisecond
	// progressWait is how long each IN_PROGRESS extends the wait, up to longestCommand in all.
	progressWait   = 3 * time.Second
	longestCommand = 30 * time.Second
	// slowTries is how many more times a slow command gets to take its time.
	slowTries = 5
	// resendAccepted is the slower pace of repeating a command that was accepted and does not show: the ACK may be an older command's.
	resendAccepted = 1500 * time.Millisecond
)

// Command is one MAV_CMD. Neither firmware filters repeats, so it must be safe to carry out twice.
type Command struct {
	ID uint16
	// What names it for a person, as in "the take-off".
	What   string
	Params [7]float32
	// At makes it a COMMAND_INT, in place of the fifth and sixth parameters.
	At *Coordinates
	// Shows reports whether telemetry shows the command's effect. With one, an ACK alone is not success.
	Shows func(*state.Snapshot) bool
	// Probes are the messages that Shows reads.
	Probes []uint32
	// TrustAck lets an ACK do when the effect is slow to show. Shows then covers for a lost ACK.
	TrustAck bool
	// Takes is how long the vehicle may work on it before it answers, during which a repeat would be refused.
	Takes time.Duration
}

// Coordinates are the integer position of a COMMAND_INT.
type Coordinates struct {
	Frame uint8
	X, Y  int32
}

// At gives the coordinates of a place.
func At(frame uint8, p geo.LatLon) *Coordinates {
	return &Coordinates{Frame: frame, X: p.Lat.E7(), Y: p.Lon.E7()}
}

func (c Command) message(to mavlink.Address, attempt int) mav.Message {
	p := c.Params
	if c.At != nil {
		return &mav.CommandInt{TargetSystem: to.System, TargetComponent: to.Component, Command: c.ID, Frame: c.At.Frame,
			Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], X: c.At.X, Y: c.At.Y, Z: p[6]}
	}
	return &mav.CommandLong{TargetSystem: to.System, TargetComponent: to.Component, Command: c.ID, Confirmation: uint8(attempt),
		Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6]}
}

// Run sends a command until it is proved, refused or given up. The caller runs one command at a time on a port.
func Run(ctx context.Context, p Port, c Command) error {
	if ctx.Err() != nil {
		return stopped(ctx, c.What)
	}
	acks, stop := p.Listen(mav.MsgCommandAck)
	defer stop()
	s := p.Snapshot()
	r := attempt{Command: c, port: p, start: s.Now, shownBefore: c.Shows != nil && c.Shows(&s)}
	if err := p.Send(c.message(p.Target(), 0)); err != nil {
		return err
	}
	r.sends, r.due = 1, r.start.Add(resendAfter+c.Takes)

	tick := time.NewTicker(probeEvery / 2)
	defer tick.Stop()
	for {
		changed := p.Changed()
		s = p.Snapshot()
		if over, err := r.judge(&s); over {
			return err
		}
		select {
		case f := <-acks:
			r.acknowledge(mavlink.Decode[mav.CommandAck](f), time.Now())
		case <-changed:
		case <-tick.C:
		case <-ctx.Done():
			return stopped(ctx, c.What).Adding("%s had already been sent", c.What)
		}
	}
}

// attempt is one command on its way.
type attempt struct {
	Command
	port  Port
	start time.Time
	// shownBefore means that telemetry looked the same before, so that only an ACK proves delivery.
	shownBefore bool

	sends int
	// due is when to send again or, after a refusal or IN_PROGRESS, to give up.
	due, probed time.Time
	accepted    time.Time
	inProgress  bool
	refusal     *uint8
}

func (r *attempt) acknowledge(ack mav.CommandAck, now time.Time) {
	if ack.Command != r.ID || !forUs(r.port, ack.TargetSystem, ack.TargetComponent) {
		return
	}
	switch ack.Result {
	case mav.MAV_RESULT_IN_PROGRESS:
		if r.accepted.IsZero() && r.refusal == nil { // or it is a straggler
			r.inProgress, r.due = true, now.Add(progressWait)
		}
	case mav.MAV_RESULT_ACCEPTED:
		if r.accepted.IsZero() {
			r.accepted, r.inProgress = now, false
			if r.refusal == nil {
				r.due = now.Add(resendAccepted)
			}
		}
	default:
		if r.refusal != nil {
			return
		}
		// The refusal may be of a repeat whose first copy worked, so then the effect gets longer to show.
		r.refusal, r.due = &ack.Result, now.Add(reasonWait)
		if r.sends > 1 && r.Shows != nil {
			r.due = now.Add(resendAccepted)
		}
	}
}

func (r *attempt) proved(s *state.Snapshot) bool {
	accepted := !r.accepted.IsZero() && r.refusal == nil
	if r.Shows == nil {
		// Of several copies, one that was carried out is enough.
		return accepted || !r.accepted.IsZero() && r.sends > 1
	}
	return r.TrustAck && accepted || r.Shows(s) && (accepted || !r.shownBefore)
}

// judge decides whether the command is over, and sends what is due if it is not.
func (r *attempt) judge(s *state.Snapshot) (over bool, err error) {
	if r.proved(s) {
		return true, nil
	}
	if answered := !r.accepted.IsZero() || r.refusal != nil || r.sends > 1; answered && s.Now.Sub(r.probed) >= probeEvery {
		r.probed = s.Now
		probe(r.port, r.Probes)
	}
	switch {
	case r.refusal == nil && silent(s, r.start.Add(r.Takes)):
		return true, fault.Unknown(fault.LinkLost, "the link went silent after %s was sent", r.What)
	case r.refusal == nil && s.Now.Sub(r.start) >= longestCommand+slowTries*r.Takes:
		return true, fault.Unknown(fault.NoAnswer, "%s was still in progress after %s", r.What, longestCommand+slowTries*r.Takes)
	case s.Now.Before(r.due):
		return false, nil
	case r.refusal != nil:
		return true, refused(r.What, *r.refusal).Quoting(s.Complaints(r.start))
	case r.inProgress:
		return true, fault.Unknown(fault.NoAnswer, "the autopilot began %s and did not report its end", r.What)
	case !r.accepted.IsZero() && s.Now.Sub(r.accepted) >= time.Duration(tries(s))*resendAfter:
		return true, fault.New(fault.NoEffect, "call get_telemetry and get_health; the autopilot's own fence or a failsafe may forbid it",
			"the autopilot acknowledged %s but did not act on it", r.What).Quoting(s.Complaints(r.start))
	case r.accepted.IsZero() && r.sends >= tries(s):
		return true, fault.Unknown(fault.NoAnswer,
			"the autopilot is heard but did not answer %s in %d tries (the link may be one-way, or signed with another key)", r.What, r.sends)
	}
	return r.resend(s.Now)
}

func (r *attempt) resend(now time.Time) (over bool, err error) {
	// A link that drops now is found by its silence. Anything else that stops a send ends the command.
	if err := r.port.Send(r.message(r.port.Target(), r.sends)); err != nil && !fault.Is(err, fault.LinkDown) {
		return true, err
	}
	r.sends++
	r.due = now.Add(resendAfter + r.Takes)
	if !r.accepted.IsZero() {
		r.due = now.Add(resendAccepted)
	}
	return false, nil
}

func refused(what string, result uint8) *fault.Fault {
	return fault.New(fault.Refused, "mend what the autopilot names; get_health shows its state. Do not repeat the call unchanged",
		"the autopilot refused %s (%s)", what, resultName(mav.ResultName(result), "MAV_RESULT_", result))
}

// resultName shortens the name of a result, or gives the number of one that has none.
func resultName(name, prefix string, code uint8) string {
	if name == "" {
		return fmt.Sprintf("result %d", code)
	}
	return strings.TrimPrefix(name, prefix)
}
