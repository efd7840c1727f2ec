package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/state"
)

const (
	maxQueued = 64
	// recoveryWait is how long a recovery waits for the command that it cancelled, which can no longer send.
	recoveryWait = time.Second
)

// queue lets one command at a time talk to a vehicle, in the order in which they came.
type queue struct {
	turn chan struct{}

	mu   sync.Mutex
	jobs []*job
	// holder has the turn. aside are those that have given it up and carry on.
	holder *job
	aside  []*job
}

// join adds a job. A recovery first cancels all that came before it: a goto that is still waiting must not follow a hold.
func (q *queue) join(j *job) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case j.follows != 0 && slices.ContainsFunc(q.jobs, inLine):
		return fault.New("vehicle.busy", "", "a caller's command comes first")
	case j.recovers():
		q.overtake(j, func(earlier *job) bool { return rank[earlier.By] <= rank[j.By] })
	case len(q.jobs) >= maxQueued:
		return fault.New("vehicle.busy", "wait for the earlier calls to return", "%d commands are already waiting for this vehicle", maxQueued)
	}
	if s := j.craft.Snapshot(); j.Action == (action.Disarm{}) && s.OnGround() {
		q.overtake(j, func(earlier *job) bool { return earlier.By == state.Agents }) // or a mission's upload would end in a launch
	}
	q.jobs = append(q.jobs, j)
	q.announce(j.craft)
	return nil
}

// rank keeps a command that is about to be refused from cancelling a higher owner's.
var rank = map[state.Owner]int{state.Operator: 1, state.Monitor: 1}

func (q *queue) overtake(j *job, yields func(*job) bool) {
	for _, earlier := range q.jobs {
		if yields(earlier) {
			j.interrupts = true
			earlier.cancel(fault.New(fault.Superseded, "call get_telemetry to see where things stand",
				"%s was overtaken by %s", earlier.asked.Name(), j.Action.Name()))
		}
	}
}

func (q *queue) leave(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = slices.DeleteFunc(q.jobs, func(x *job) bool { return x == j })
	q.aside = slices.DeleteFunc(q.aside, func(x *job) bool { return x == j })
	q.announce(j.craft)
}

// busy reports whether any command is waiting or under way.
func (q *queue) busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs)+len(q.aside) > 0
}

// announce shows the oldest command of a caller in the snapshot, so that wait does not take the order before it for the last.
func (q *queue) announce(c *craft) {
	name := ""
	if i := slices.IndexFunc(q.jobs, func(j *job) bool { return j.follows == 0 }); i >= 0 {
		name = q.jobs[i].asked.Name()
	}
	c.SetPending(name)
}

// take waits for the job's turn.
func (q *queue) take(ctx context.Context, j *job) (release func(), err error) {
	var impatient <-chan time.Time
	if j.recovers() {
		impatient = time.After(recoveryWait)
	}
	select {
	case q.turn <- struct{}{}:
		if err := q.hold(j); err != nil {
			<-q.turn
			return nil, err
		}
		return func() { q.release(j) }, nil
	case <-impatient:
		return func() {}, nil
	case <-ctx.Done():
		return nil, unsent(ctx)
	}
}

// hold notes who has the turn, unless long work that is under way rules the job out.
func (q *queue) hold(j *job) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, long := range q.aside {
		if clashes(long.Action, j.Action) {
			return fault.New("vehicle.busy", "call get_job to wait for it, or cancel_job", "%s is still running, and %s cannot run beside it", long.Action.Name(), j.Action.Name())
		}
	}
	q.holder = j
	return nil
}

func (q *queue) release(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.holder == j {
		q.holder = nil
		<-q.turn
	}
}

// stepAside takes a job out of the line, where no recovery overtakes it and no command waits for it.
func (q *queue) stepAside(j *job) {
	q.mu.Lock()
	q.jobs, q.aside = slices.DeleteFunc(q.jobs, func(x *job) bool { return x == j }), append(q.aside, j)
	q.announce(j.craft)
	q.mu.Unlock()
	q.release(j)
}

// standBy gives up a job's turn until resume. Unlike one that steps aside, it still shows as pending, and a recovery cancels it.
func (q *queue) standBy(j *job) {
	q.mu.Lock()
	j.standing = true
	q.mu.Unlock()
	q.release(j)
}

// resume waits for the turn again. The job's first release ends this one too.
func (q *queue) resume(ctx context.Context, j *job) error {
	q.mu.Lock()
	j.standing = false
	q.mu.Unlock()
	_, err := q.take(ctx, j)
	return err
}

func inLine(j *job) bool { return !j.standing }

// lined reports whether a caller's command has the turn, or waits for it.
func (q *queue) lined() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.jobs, func(j *job) bool { return j.follows == 0 && inLine(j) })
}

// unsent is the fault of a command that was cancelled before anything left.
func unsent(ctx context.Context) error {
	return fault.From(context.Cause(ctx)).Adding("nothing was sent")
}

// dropAgents cancels every agent's command, even if the operator's own is then refused.
func (q *queue) dropAgents(why string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range slices.Concat(q.jobs, q.aside) {
		if j.By == state.Agents {
			j.cancel(fault.New("owner.operator", "send nothing more and tell your human", "%s", why))
		}
	}
}
