package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"mavgate/internal/fault"
)

const (
	// maxRunning bounds the requests that a node works on at once, recoveries apart.
	maxRunning = 256
	// remembered is how long a request's id is kept after the last word of it. The hub has given up long before.
	remembered = time.Minute

	again = "call get_telemetry, and repeat the call if it is still wanted"
)

// calls runs each request of the hub once at most, and only in time. It needs no disk for that:
// a request names one run of the node, and any other run passes it over.
type calls struct {
	node *Node
	life context.Context
	work sync.WaitGroup

	mu      sync.Mutex
	byID    map[string]*call
	running int
	// hub and seq are of the latest request that could move a vehicle.
	hub string
	seq uint64
}

type call struct {
	answer answer
	cancel context.CancelCauseFunc
	// running is the request, while it is.
	running *command
	// asked is when the hub last showed that it waits. dropped is set once it has said that it does not.
	asked   time.Time
	dropped bool
}

func (c *calls) begin(cmd *command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return
	}
	if known := c.byID[cmd.ID]; known != nil {
		known.asked = time.Now()
		c.repeat(known)
		return
	}
	ctx, cancel := context.WithCancelCause(c.life)
	fresh := &call{answer: answer{ID: cmd.ID}, cancel: cancel, asked: time.Now()}
	c.byID[cmd.ID] = fresh
	if f := c.refuse(cmd); f != nil {
		cancel(nil)
		fresh.answer.Done, fresh.answer.Fault = true, f
		c.repeat(fresh)
		if cmd.Class != Read {
			c.work.Go(func() { c.node.host.Note(f.Rule, fmt.Sprintf("%.40s from the hub: %s", cmd.Op, f.Cause)) })
		}
		return
	}
	if cmd.Class != Read && (cmd.Hub != c.hub || cmd.Seq > c.seq) {
		c.hub, c.seq = cmd.Hub, cmd.Seq
	}
	if cmd.Class == Recover {
		c.overtake(cmd)
	}
	c.running++
	fresh.running = cmd
	c.work.Go(func() { c.run(ctx, cmd, fresh) })
}

// overtake cancels what came before a recovery. Each request runs by itself, so a goto could reach the gate after a later hold.
func (c *calls) overtake(by *command) {
	for _, known := range c.byID {
		earlier := known.running
		if earlier != nil && earlier.Class == Command && slices.Contains(by.Overtakes, earlier.Op) &&
			(earlier.Vehicle == by.Vehicle || earlier.WholeNode) && (earlier.Hub != by.Hub || earlier.Seq < by.Seq) {
			known.cancel(fault.New(fault.Superseded, again, "a later command to %s overtook this one", by.Vehicle))
		}
	}
}

func (c *calls) refuse(cmd *command) *fault.Fault {
	switch seated, trouble := c.node.sky.standing(); {
	case c.node.now().after(cmd.Expires):
		return fault.New(Expired, again, "the request took more than %s to reach node %s, and was not carried out", c.node.timing.life, c.node.Credential.Name)
	case cmd.Class == Recover:
		return nil
	case cmd.Class == Command && !seated: // it may be a second node with the credential
		return cmp.Or(trouble, noAirspace("it has not taken its place yet"))
	case cmd.Class == Command && cmd.Hub == c.hub && cmd.Seq < c.seq:
		return fault.New(fault.Superseded, again, "a later command reached node %s first, so this one was not carried out", c.node.Credential.Name)
	case c.running >= maxRunning:
		return fault.New("node.busy", "wait for some to end; hold, land and return_to_launch are never limited",
			"node %s is working on %d requests already, so this one was not carried out", c.node.Credential.Name, maxRunning)
	}
	return nil
}

func (c *calls) run(ctx context.Context, cmd *command, mine *call) {
	defer mine.cancel(nil)
	done, began := answer{ID: cmd.ID, Done: true}, time.Now()
	value, err := c.handle(ctx, cmd)
	if cmd.Class != Read || time.Since(began) > c.node.timing.beat/10 {
		c.node.beat() // so that what the hub shows is as new as this answer
	}
	if err == nil {
		done.Result, err = json.Marshal(value)
	}
	if f, ok := errors.AsType[*fault.Fault](err); ok {
		done.Fault = &fault.Fault{Cause: err.Error(), Rule: f.Rule, Remedy: f.Remedy, OutcomeUnknown: f.OutcomeUnknown}
	} else if err != nil {
		done.Fault = &fault.Fault{Cause: err.Error()}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
	mine.running = nil
	if c.byID[cmd.ID] == mine {
		mine.answer = done
		c.repeat(mine)
	}
}

// handle survives a panic, for an aircraft may be flying.
func (c *calls) handle(ctx context.Context, cmd *command) (_ any, err error) {
	defer func() {
		if p := recover(); p != nil {
			c.node.Log.Error("a request of the hub panicked", "op", cmd.Op, "panic", p)
			err = fault.Unknown(fault.Internal, "node %s failed during the request: %v", c.node.Credential.Name, p)
		}
	}()
	if cause := context.Cause(ctx); fault.Is(cause, fault.Superseded) {
		return nil, fault.From(cause).Adding("nothing was sent")
	}
	return c.node.host.Handle(ctx, cmd.Request, func(p Progress) {
		_ = c.node.tell(fromNode{Answer: &answer{ID: cmd.ID, Progress: &p}}) // the next one says more
	})
}

// repeat says how a call stands. If that is lost, the hub asks again.
func (c *calls) repeat(known *call) {
	if known.dropped {
		return
	}
	if err := c.node.tell(fromNode{Answer: &known.answer}); errors.Is(err, nats.ErrMaxPayload) {
		known.answer.Result, known.answer.Fault = nil, fault.New("result.too_large", "ask for less",
			"the call has run, but its result of %d bytes is more than NATS carries", len(known.answer.Result))
	}
}

func (c *calls) poll(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byID[id]; known != nil {
		known.asked = time.Now()
		c.repeat(known)
	}
}

// drop keeps the id, so that a copy of the command that is still on its way does not run.
func (c *calls) drop(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byID[id]; known != nil {
		known.cancel(nil)
	}
	c.byID[id] = &call{cancel: func(error) {}, asked: time.Now(), dropped: true}
}

// sweep cancels what the hub has stopped asking after, so that a command that waits for its turn does not go out after a partition.
func (c *calls) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, known := range c.byID {
		if quiet := time.Since(known.asked); quiet > remembered {
			delete(c.byID, id)
		} else if quiet > c.node.timing.silence {
			known.cancel(nil)
		}
	}
}

// wait is for after life has ended.
func (c *calls) wait() {
	c.mu.Lock()
	c.mu.Unlock() //nolint:staticcheck // a begin that found it alive has now added its work
	c.work.Wait()
}
