package gate

import (
	"context"

	"mavgate/internal/action"
	"mavgate/internal/fault"
)

// Progress hears how long work is getting on. A total of 0 is unknown.
type Progress = func(done, total float64, message string)

// Prompt begins a message of progress that says what the person at the aircraft must do now.
const Prompt = "TELL YOUR HUMAN: "

type progressKey struct{}

// DoLong is Do for an action that takes long. It returns only when the work has ended, and the end of ctx stops the work.
// The action's sender frees the vehicle's queue with stepAside.
func (g *Gate) DoLong(caller context.Context, r Request, progress Progress) (Outcome, error) {
	c, err := g.craft(r.Vehicle)
	if err != nil {
		g.Refused(r, err)
		return Outcome{}, err
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(g.life, progressKey{}, progress))
	defer cancel(nil)
	defer context.AfterFunc(caller, func() { cancel(context.Cause(caller)) })()
	j := &job{Request: r, craft: c, cancel: cancel, commit: func() bool { return true }}
	g.enrol(j)
	ended, err := j.start(ctx)
	if err != nil {
		return Outcome{}, err
	}
	err = <-ended
	return j.outcome, err
}

// stepAside lets other commands have the vehicle while this one's sender carries on. A sender of long work calls it once, first:
//
//	var _ = sends(func(x *session, ctx context.Context, a action.Upload, _ *state.Snapshot) error {
//		progress := x.stepAside(ctx)
//		... x.Send(...), progress(done, total, "..."), until ctx ends ...
//		x.outcome.Value = report // it reaches the tool with an error too
//		return err
//	})
//
// The intent on the disk covers every frame, and the outcome is recorded when the sender returns. A hold, land or return
// no longer cancels the work. Cancelling its job, the operator's stop and the gate's closing end ctx and x.Send, as does
// an arming if the action is Grounded. A last frame that only winds the work up goes through x.Vehicle, which still sends.
func (x *session) stepAside(ctx context.Context) Progress {
	x.craft.queue.stepAside(x.job)
	if _, grounded := x.Action.(action.Grounded); grounded {
		x.gate.spawn(func() { x.endOnArming(ctx) })
	}
	return progressOf(ctx)
}

// progressOf is where the job of DoLong reports, from its preparing on.
func progressOf(ctx context.Context) Progress {
	if progress, _ := ctx.Value(progressKey{}).(Progress); progress != nil {
		return progress
	}
	return func(float64, float64, string) {}
}

func (j *job) endOnArming(ctx context.Context) {
	for ctx.Err() == nil {
		changed := j.craft.Changed()
		if j.craft.Snapshot().Heartbeat.Value.Armed {
			j.cancel(fault.New("state.armed", "disarm, and start it again", "someone armed the vehicle, so %s was stopped", j.Action.Name()))
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// clashes reports whether next must be refused while long runs: a reboot, a second of its kind, or a launch during work on the ground.
func clashes(long, next action.Action) bool {
	switch next.(type) {
	case action.Reboot, action.Shutdown:
		return true
	}
	_, grounded := long.(action.Grounded)
	_, arms := next.(action.Arm)
	return long.Name() == next.Name() || grounded && (arms || action.LeastTier(next) == action.Launch || action.Steers(next))
}
