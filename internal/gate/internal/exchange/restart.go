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
	// seasoned is the least time since boot from which a clock that starts again is told from one that runs on.
	seasoned = 10 * time.Second
	// stillUp is how long an autopilot may go on talking after it has taken the command. PX4 allows its modules 5 s.
	stillUp = 7 * time.Second
	// longestBoot allows for a USB port or a radio that must come back too.
	longestBoot = 90 * time.Second
)

// Reboot restarts the autopilot, and returns once its clock has started again.
func Reboot(ctx context.Context, p Port) error {
	awaitUptime(ctx, p, seasoned)
	boots := p.Snapshot().Boots
	return powerDown(ctx, p, Command{ID: mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN, What: "the reboot", Params: [7]float32{1}},
		func(s *state.Snapshot, _ bool) bool { return s.Boots > boots }, longestBoot)
}

// Shutdown turns the autopilot off. Silence proves that only after an ACK, since a broken link is silent too.
func Shutdown(ctx context.Context, p Port) error {
	return powerDown(ctx, p, Command{ID: mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN, What: "the shutdown", Params: [7]float32{2}},
		func(s *state.Snapshot, accepted bool) bool { return accepted && !s.Connected() }, 2*state.StaleAfter)
}

func awaitUptime(ctx context.Context, p Port, least time.Duration) {
	attitudes, stop := p.Listen(mav.MsgAttitude)
	defer stop()
	for limit := time.After(least); ; {
		select {
		case f := <-attitudes:
			if time.Duration(mavlink.Decode[mav.Attitude](f).TimeBootMs)*time.Millisecond >= least {
				return
			}
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

// powerDown differs from Run in that silence is expected, and a repeat would restart an autopilot that is just coming up.
// So the command goes again only while the vehicle's clock runs on without a break.
func powerDown(ctx context.Context, p Port, c Command, shows func(s *state.Snapshot, accepted bool) bool, longestSilence time.Duration) error {
	acks, stop := p.Listen(mav.MsgCommandAck)
	defer stop()
	tick := time.NewTicker(probeEvery)
	defer tick.Stop()
	var start, sent, heardSince time.Time
	for sends, accepted := 0, false; ctx.Err() == nil; {
		s := p.Snapshot()
		if heardSince.IsZero() || s.Now.Sub(s.Attitude.At) > lostAfter/2 {
			heardSince = s.Now
		}
		switch runsOn := s.Attitude.At.Sub(heardSince); {
		case sends > 0 && shows(&s, accepted):
			return nil
		case sends > 0 && s.Now.Sub(sent) > stillUp+longestSilence:
			return fault.Unknown(fault.LinkLost, "the vehicle went silent after %s was sent, and has not reported since", c.What)
		case accepted && runsOn > stillUp:
			return fault.New(fault.NoEffect, "a person must cycle its power", "the autopilot acknowledged %s and is still running", c.What).Quoting(s.Complaints(start))
		case accepted || sends > 0 && runsOn < lostAfter/2:
		case sends >= tries(&s):
			return fault.Unknown(fault.NoAnswer, "the autopilot is heard but did not answer %s in %d tries", c.What, sends)
		default:
			if err := p.Send(c.message(p.Target(), sends)); err != nil && (sends == 0 || !fault.Is(err, fault.LinkDown)) {
				return err
			}
			if sends++; sends == 1 {
				start = s.Now
			}
			sent, heardSince = s.Now, s.Now
		}
		select {
		case f := <-acks:
			ack := mavlink.Decode[mav.CommandAck](f)
			switch {
			case accepted || ack.Command != c.ID || !forUs(p, ack.TargetSystem, ack.TargetComponent):
			case ack.Result == mav.MAV_RESULT_ACCEPTED || ack.Result == mav.MAV_RESULT_IN_PROGRESS:
				accepted = true
			default:
				Await(ctx, p, reasonWait, func(s *state.Snapshot) bool { return s.Complained(start) })
				s = p.Snapshot()
				return refused(c.What, ack.Result).Adding("not every board can do it").Quoting(s.Complaints(start))
			}
		case <-tick.C:
		case <-ctx.Done():
		}
	}
	if start.IsZero() {
		return stopped(ctx, c.What)
	}
	return stopped(ctx, c.What).Adding("%s had already been sent", c.What)
}
