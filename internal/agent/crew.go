package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/harness"
	"mavgate/internal/state"
)

const (
	// longestAwait is well within the five minutes after which the monitor brings an idle aircraft home.
	longestAwait = 2 * time.Minute
	longestPart  = 8 << 10
)

// crew is the agents of a coordinated run. Only the coordinator's goroutine uses it.
type crew struct {
	// life ends with the whole run, and not with one call of the coordinator's.
	life     context.Context //nolint:containedctx // see above
	run      harness.Run
	vehicles []string
	post     *post
	// latest holds each vehicle's latest shift, and all every one.
	latest map[string]*shift
	all    []*shift
	// ended has a token after a shift has ended.
	ended chan struct{}
}

// shift is one task of one agent.
type shift struct {
	stop      context.CancelCauseFunc
	impatient chan struct{}
	done      chan struct{}
	// session and outcome belong to the agent until done is closed.
	session  *harness.Session
	outcome  harness.Outcome
	reported bool
}

func (s *shift) over() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func newCrew(ctx context.Context, r harness.Run, vehicles []string) *crew {
	return &crew{life: ctx, run: r, vehicles: vehicles, post: newPost(r.Gate), latest: map[string]*shift{}, ended: make(chan struct{}, 1)}
}

type assignment struct{ Vehicle, Task string }

func (c *crew) named(arguments json.RawMessage) (a assignment, refusal *harness.Reply) {
	if json.Unmarshal(arguments, &a) != nil || !slices.Contains(c.vehicles, a.Vehicle) {
		return a, new(harness.Failure("vehicle.unknown", "give vehicle as one of "+strings.Join(c.vehicles, ", "), "there is no agent for %.64q", a.Vehicle))
	}
	return a, nil
}

func (c *crew) assign(_ context.Context, arguments json.RawMessage) (harness.Reply, error) {
	a, refusal := c.named(arguments)
	switch before := c.latest[a.Vehicle]; {
	case refusal != nil:
		return *refusal, nil
	case strings.TrimSpace(a.Task) == "" || len(a.Task) > longestPart:
		return harness.Failure(fault.BadArguments, "say in plain words what the vehicle is to do", "task must have 1 to %d bytes", longestPart), nil
	case before != nil && !before.reported:
		return harness.Failure("agent.busy", "call wait_for_agents for its report first", "the agent of %s has a task already", a.Vehicle), nil
	}
	c.start(a)
	return harness.Reply{Text: `{"assigned":true,"status":"running","next":"assign the other parts, and then call wait_for_agents"}`}, nil
}

func (c *crew) start(a assignment) {
	ctx, stop := context.WithCancelCause(c.life)
	s := &shift{stop: stop, impatient: make(chan struct{}, 1), done: make(chan struct{})}
	r := c.run
	r.Task, r.Vehicle, r.Gate, r.Next, r.Impatient, r.HandsOver = a.Task, a.Vehicle, c.post.box(a.Vehicle), nil, s.impatient, true
	s.session = harness.Begin(r)
	if before := c.latest[a.Vehicle]; before != nil {
		s.session.TakeOver(before.session)
	}
	c.latest[a.Vehicle], c.all = s, append(c.all, s)
	go func() {
		defer stop(nil)
		s.outcome = fly(ctx, s.session)
		close(s.done)
		select {
		case c.ended <- struct{}{}:
		default:
		}
	}()
}

func (c *crew) stop(_ context.Context, arguments json.RawMessage) (harness.Reply, error) {
	a, refusal := c.named(arguments)
	switch s := c.latest[a.Vehicle]; {
	case refusal != nil:
		return *refusal, nil
	case s == nil || s.over():
		return harness.Failure("agent.idle", "to move the vehicle, assign it a task", "the agent of %s is not working", a.Vehicle), nil
	default:
		s.stop(harness.Stop(harness.Failed, "the coordinator stopped this task"))
		return harness.Reply{Text: `{"stopping":true,"next":"call wait_for_agents"}`}, nil
	}
}

func (c *crew) unreported() []string {
	return slices.DeleteFunc(slices.Clone(c.vehicles), func(id string) bool { return c.latest[id] == nil || c.latest[id].reported })
}

// agentReport is a shift's end, as the coordinator gets it.
type agentReport struct {
	Vehicle   string      `json:"vehicle"`
	End       harness.End `json:"end"`
	Why       string      `json:"why,omitempty"`
	Claim     string      `json:"agent_says"`
	Telemetry string      `json:"telemetry"`
	Secured   string      `json:"harness,omitempty"`
}

func (c *crew) await(ctx context.Context, _ json.RawMessage) (harness.Reply, error) {
	r := struct {
		Status  state.Status  `json:"status"`
		Reports []agentReport `json:"reports"`
		Working []string      `json:"working,omitempty"`
	}{Status: state.Done, Reports: []agentReport{}}
	for deadline, due := time.After(longestAwait), false; ; {
		for _, id := range c.unreported() {
			if s := c.latest[id]; s.over() {
				o := s.outcome
				s.reported, due = true, due || o.End != harness.Finished
				r.Reports = append(r.Reports, agentReport{id, o.End, o.Why, clip(o.Claim, longestAbout), o.Observed, o.Secured})
			}
		}
		if r.Working = c.unreported(); len(r.Working) == 0 {
			return harness.Reply{Text: string(encode(r))}, nil
		} else if due {
			r.Status = state.Running
			return harness.Reply{Text: string(encode(r))}, nil
		}
		select {
		case <-c.ended:
		case <-deadline:
			due = true
		case <-ctx.Done():
			return harness.Reply{}, context.Cause(ctx)
		}
	}
}

func (c *crew) observe(ctx context.Context, vehicle string) string {
	sight, err := harness.Look(ctx, c.run.Gate, vehicle)
	if err != nil {
		return "unknown: " + err.Error()
	}
	return sight.String()
}

// close ends the crew's work as the coordinator's has ended, secures every aircraft at once, and adds the agents to its outcome.
func (c *crew) close(ctx context.Context, o *harness.Outcome, over func()) {
	if o.End == harness.Finished {
		// It may have stopped before its agents.
		if err := c.awaitAll(ctx); err != nil {
			o.End, o.Why = harness.EndOf(ctx, err)
		}
	}
	over()
	ctx = context.WithoutCancel(ctx)
	var securing sync.WaitGroup
	secured := make([]string, len(c.vehicles))
	for i, id := range c.vehicles {
		if s := c.latest[id]; s != nil {
			s.stop(harness.Stop(o.End, "%s", o.Why))
			securing.Go(func() {
				<-s.done
				if secured[i] = s.outcome.Secured; s.outcome.End == harness.Finished {
					secured[i] = s.session.Secure(ctx, o.End)
				}
			})
		}
	}
	done := make(chan struct{})
	go c.passImpatience(done)
	securing.Wait()
	close(done)
	c.sumUp(ctx, o, secured)
}

func (c *crew) awaitAll(ctx context.Context) (err error) {
	for err == nil && len(c.unreported()) > 0 {
		_, err = c.await(ctx, nil)
	}
	return err
}

// passImpatience gives each Ctrl-C to every agent.
func (c *crew) passImpatience(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-c.run.Impatient:
		}
		for _, s := range c.latest {
			select {
			case s.impatient <- struct{}{}:
			default:
			}
		}
	}
}

func (c *crew) sumUp(ctx context.Context, o *harness.Outcome, secured []string) {
	var seen, done []string
	for i, id := range c.vehicles {
		seen = append(seen, id+": "+c.observe(ctx, id))
		if secured[i] != "" {
			done = append(done, id+": "+secured[i])
		}
		if s := c.latest[id]; s != nil && s.outcome.Why != "" && s.outcome.Why != o.Why {
			done = append(done, id+": its agent ended early: "+s.outcome.Why)
		}
	}
	o.Observed, o.Secured = strings.Join(seen, "\n"), strings.Join(done, "\n")
	for _, s := range c.all {
		o.Turns, o.Calls, o.Refusals = o.Turns+s.outcome.Turns, o.Calls+s.outcome.Calls, o.Refusals+s.outcome.Refusals
		o.Usage = o.Usage.Add(s.outcome.Usage)
	}
}
