package calibrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// px4Mark begins the texts by which PX4 leads a calibration.
const px4Mark = "[cal] "

// px4Sides words PX4's names for the sides, which say where the ground is.
var px4Sides = map[string]string{"down": "level", "up": "upside down", "left": "on its left side", "right": "on its right side", "front": "nose down", "back": "nose up"}

type px4Run struct {
	Run
	began   time.Time
	percent float64
	// A prompt stands until the next, however the percentage moves.
	say     func(float64, string)
	message string
	// idle counts the heartbeats since the vehicle last showed that it is calibrating.
	idle int
}

// PX4 runs a calibration that reports in texts.
func (r Run) PX4(ctx context.Context) error {
	frames, stop := r.Port.Listen(mav.MsgStatustext, mav.MsgHeartbeat)
	defer stop()
	run := px4Run{Run: r, began: time.Now(), say: r.Progress, message: "measuring; keep the vehicle still"}
	// A repeat is rejected once the first copy has started it, so its first text must count as an ACK.
	err := r.start(ctx, exchange.Command{TrustAck: true, Shows: func(s *state.Snapshot) bool {
		return slices.ContainsFunc(s.Texts, func(t state.Text) bool { return !t.At.Before(run.began) && strings.HasPrefix(t.Words, px4Mark) })
	}})
	if err == nil {
		err = r.follow(ctx, frames, run.hear, func() error { return nil })
	}
	if mayStillRun(err) && run.idle < idleBeats {
		return r.windUp(ctx, err, r.cancelPX4)
	}
	awaitIdle(ctx, frames)
	return err
}

// awaitIdle waits out the moment after a verdict in which PX4 still rejects the next calibration.
func awaitIdle(ctx context.Context, frames <-chan mavlink.Frame) {
	for limit := time.After(3 * time.Second); ; {
		select {
		case f := <-frames:
			if f.MsgID == mav.MsgHeartbeat && !calibrating(f) {
				return
			}
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

// idleBeats is how many heartbeats without a calibration mean that its last text was lost, and is not just late.
const idleBeats = 4

func (r *px4Run) hear(f mavlink.Frame) (over bool, err error) {
	if f.MsgID == mav.MsgHeartbeat {
		if r.idle++; calibrating(f) {
			r.idle = 0
		}
		if r.idle < idleBeats {
			return false, nil
		}
		unknown := fault.Unknown(fault.NoAnswer, "%s has ended, and the vehicle's verdict did not arrive", r.what()).Quoting(r.complaints())
		unknown.Remedy = "call get_health, or calibrate again on a better link"
		return true, unknown
	}
	m := mavlink.Decode[mav.Statustext](f)
	text, marked := strings.CutPrefix(strings.TrimSpace(mavlink.Text(m.Text[:])), px4Mark)
	if !marked {
		return false, nil
	}
	r.idle = 0
	var percent uint8
	switch _, notProgress := fmt.Sscanf(text, "progress <%d>", &percent); {
	case strings.HasPrefix(text, "calibration done"):
		return true, nil
	case strings.HasPrefix(text, "calibration failed"), strings.HasPrefix(text, "calibration cancelled"):
		return true, r.failed(r.complaints()...)
	case notProgress == nil:
		r.percent = float64(percent)
		r.say(r.percent, r.message)
	case strings.HasPrefix(text, "pending:"):
		var sides []string
		for side := range strings.FieldsSeq(text) {
			if words, ok := px4Sides[side]; ok {
				sides = append(sides, words)
			}
		}
		r.ask("hold the vehicle still in one of these positions: " + strings.Join(sides, ", "))
	case strings.HasPrefix(text, "Rotate vehicle"):
		r.ask("keep this side down, and turn the vehicle slowly round the vertical until it asks for another")
	}
	return false, nil
}

func (r *px4Run) ask(prompt string) {
	r.say, r.message = r.Prompt, prompt
	r.say(r.percent, prompt)
}

func (r *px4Run) complaints() []string {
	s := r.Port.Snapshot()
	return s.Complaints(r.began)
}

func calibrating(heartbeat mavlink.Frame) bool {
	return mavlink.Decode[mav.Heartbeat](heartbeat).SystemStatus == mav.MAV_STATE_CALIBRATING
}

// cancelPX4 ignores the ACKs: the commander rejects the command as busy, and the calibration looks for it only now and then.
func (r Run) cancelPX4(ctx context.Context) error {
	beats, stop := r.WindUp.Listen(mav.MsgHeartbeat)
	defer stop()
	tick, to := time.NewTicker(lookEvery), r.WindUp.Target()
	defer tick.Stop()
	for {
		if err := r.WindUp.Send(&mav.CommandLong{TargetSystem: to.System, TargetComponent: to.Component, Command: mav.MAV_CMD_PREFLIGHT_CALIBRATION}); err != nil {
			return err
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return ctx.Err()
		}
		for len(beats) > 0 {
			if !calibrating(<-beats) {
				return nil
			}
		}
	}
}
