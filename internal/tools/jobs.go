package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

const (
	// maxRunningJobs is for all callers, and maxOwnJobs for each. Of those that have ended, the oldest is forgotten first.
	maxRunningJobs, maxOwnJobs = 16, 4
	maxEndedJobs               = 32
)

// jobs holds a catalog's jobs, oldest first.
type jobs struct {
	mu   sync.Mutex
	list []*startedJob
}

type startedJob struct {
	id, tool, caller, vehicle string
	view                      gate.View
	cancel                    context.CancelCauseFunc

	// result and err are set before ended is closed.
	ended  chan struct{}
	result json.RawMessage
	err    error

	mu          sync.Mutex
	done, total float64
	detail      string
	// prompted holds a value from when a person is asked to do something new until a call has returned for that.
	prompted chan struct{}
}

// start runs work until it ends, is cancelled or the gate closes. The invocation is the work's own from now on.
func (all *jobs) start(c *invocation, work func(context.Context) (any, error)) (*startedJob, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	j := &startedJob{id: strings.ToLower(rand.Text()[:8]), tool: c.Name, caller: c.Caller, view: c.view, cancel: cancel,
		ended: make(chan struct{}), prompted: make(chan struct{}, 1)}
	if c.view != (gate.View{}) {
		j.vehicle = c.view.Snapshot().ID
	}
	if err := all.add(j); err != nil {
		cancel(nil)
		return nil, err
	}
	c.Progress = j.progress
	err := c.catalog.gate.Go(func(life context.Context) {
		defer close(j.ended)
		defer cancel(nil)
		defer context.AfterFunc(life, func() { cancel(context.Cause(life)) })()
		defer func() {
			if p := recover(); p != nil {
				c.catalog.log.Error("a job panicked", "tool", j.tool, "panic", p, "stack", string(debug.Stack()))
				f := fault.New(fault.Internal, "tell the operator; other tools still work", "mavgate failed in %s: %v", j.tool, p)
				f.OutcomeUnknown, j.err = c.sent, f
			}
		}()
		value, err := work(ctx)
		if j.err = err; err == nil {
			j.result = mustJSON(value)
		}
	})
	if err != nil {
		cancel(nil)
		all.forget(j)
	}
	return j, err
}

func (all *jobs) add(j *startedJob) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	var running, own, ended int
	for i, other := range slices.Backward(all.list) {
		if !other.over() {
			if running++; other.caller == j.caller {
				own++
			}
		} else if ended++; ended >= maxEndedJobs {
			all.list = slices.Delete(all.list, i, i+1)
		}
	}
	if running >= maxRunningJobs || own >= maxOwnJobs {
		return fault.New("job.too_many", "wait for one with get_job, or end one with cancel_job",
			"%d jobs are running, %d of them yours; the limits are %d and %d", running, own, maxRunningJobs, maxOwnJobs)
	}
	all.list = append(all.list, j)
	return nil
}

func (all *jobs) forget(j *startedJob) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = slices.DeleteFunc(all.list, func(other *startedJob) bool { return other == j })
}

func (all *jobs) where(keep func(*startedJob) bool) []*startedJob {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(all.list), func(j *startedJob) bool { return !keep(j) })
}

// Working reports whether a job is running, which the daemon's end would cut short.
func (c *Catalog) Working() bool {
	return len(kept[jobs](c).where(func(j *startedJob) bool { return !j.over() })) > 0
}

func (j *startedJob) over() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

func (j *startedJob) progress(done, total float64, detail string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh := detail != j.detail
	if j.detail = detail; geo.Finite(done) && geo.Finite(total) {
		j.done, j.total = done, total
	}
	if fresh && strings.HasPrefix(detail, gate.Prompt) {
		select {
		case j.prompted <- struct{}{}:
		default:
		}
	}
}

func (j *startedJob) standing() (done, total float64, detail string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.done, j.total, j.detail
}

// await reports whether the job ended within the limit, and passes its progress on meanwhile. A new prompt ends the wait.
func (j *startedJob) await(ctx context.Context, limit time.Duration, progress gate.Progress) bool {
	deadline, tick := time.NewTimer(limit), time.NewTicker(progressEvery)
	defer deadline.Stop()
	defer tick.Stop()
	for {
		select {
		case <-j.ended:
			return true
		case <-tick.C:
			if progress != nil {
				progress(j.standing())
			}
		case <-j.prompted:
			return j.over()
		case <-deadline.C:
			return j.over()
		case <-ctx.Done():
			return j.over()
		}
	}
}
