package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
)

// waiter is a request whose answer has not come.
type waiter struct {
	node  string
	heard chan struct{}
	// The hub's lock guards these.
	answer   *answer
	progress *Progress
}

func (h *Hub) takeAnswer(node string, a *answer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.waiting[a.ID]
	if w == nil || w.node != node {
		return
	}
	if a.Done {
		w.answer = a
	} else if a.Progress != nil {
		w.progress = a.Progress
	}
	kick(w.heard)
}

// route is where a request goes, and until when it may begin there.
type route struct {
	*member
	run     string
	expires moment
}

// route fails with a fault that says why nothing is sent.
func (h *Hub) route(ctx context.Context, vehicle string, class Class) (route, *fault.Fault) {
	for {
		r, f := h.tryRoute(vehicle, class)
		if r.member == nil {
			return r, h.unknown(vehicle)
		}
		// Nodes need a moment to find a hub that has just started.
		if f == nil || f.Rule != Unreachable || time.Since(h.started) > h.timing.silence || !lifetime.Pause(ctx, h.timing.beat/10) {
			return r, f
		}
	}
}

func (h *Hub) tryRoute(vehicle string, class Class) (route, *fault.Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.owners[vehicle]
	if m == nil {
		return route{}, nil
	}
	f := h.obstacle(m)
	switch {
	case m.beat == nil || m.beat.Leaving:
	case class == Recover: // a node that is not heard may still hear
		f = nil
	case class == Read && h.fresh(m):
		f = nil
	}
	if f != nil {
		return route{member: m}, f
	}
	// The beat left before it was heard, so a delay on its way only shortens the request's life.
	return route{m, m.beat.Run, m.beat.add(time.Since(m.heard) + h.timing.life)}, nil
}

// Ask has a vehicle's node carry out r, once at most and only if it gets there in time. Every error is a *fault.Fault,
// which has no rule if the node's [Host] gave none. progress may be nil.
func (h *Hub) Ask(ctx context.Context, vehicle string, r Request, progress func(Progress)) (json.RawMessage, error) {
	to, f := h.route(ctx, vehicle, r.Class)
	if f != nil {
		return nil, f.Adding("nothing was sent")
	}
	cmd := &command{Request: r, ID: rand.Text(), Vehicle: vehicle, Hub: h.run, Expires: to.expires}
	w := &waiter{node: to.Name, heard: make(chan struct{}, 1)}
	h.mu.Lock()
	h.waiting[cmd.ID] = w
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		delete(h.waiting, cmd.ID)
		h.mu.Unlock()
	}()
	if err := h.sendFirst(ctx, to, cmd); err != nil {
		return nil, fault.New(Unreachable, "try again shortly; the node's own monitor watches the aircraft meanwhile", "the hub cannot reach NATS (%v); nothing was sent", err)
	}
	a, err := h.follow(ctx, to, cmd, w, progress)
	// A recovery that is still on its way is left to arrive, until it expires.
	if err == nil || r.Class != Recover {
		_ = h.tell(to.Name, toNode{Run: to.run, Drop: cmd.ID}) // the node drops it by itself once we stop asking
	}
	switch {
	case err != nil && r.Class == Read:
		return nil, fault.New(Unanswered, "try again shortly", "node %s did not answer: %v", to.Name, err)
	case err != nil:
		return nil, fault.Unknown(Unanswered, "node %s did not answer: %v. The command may have been carried out, but it will not be carried out later, or twice", to.Name, err)
	case a.Fault != nil:
		return nil, a.Fault
	}
	return a.Result, nil
}

// sendFirst waits out a change of server.
func (h *Hub) sendFirst(ctx context.Context, to route, cmd *command) error {
	for began := time.Now(); !h.conn.IsConnected(); {
		if time.Since(began) > h.timing.life || !lifetime.Pause(ctx, h.timing.beat/10) {
			return errors.New("it is not connected")
		}
	}
	h.sending.Lock()
	defer h.sending.Unlock()
	h.seq++
	cmd.Seq = h.seq
	return h.tell(to.Name, toNode{Run: to.run, Command: cmd})
}

// follow repeats the command until the node has it, and then asks after it. It outwaits both the command's life and the
// node's patience with a silent hub, so that a command which is given up cannot begin afterwards.
func (h *Hub) follow(ctx context.Context, to route, cmd *command, w *waiter, progress func(Progress)) (*answer, error) {
	again, heard := toNode{Run: to.run, Command: cmd}, time.Now()
	tick := time.NewTicker(h.timing.beat)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, errors.New("the call was cancelled")
		case <-tick.C:
			if h.restarted(to) {
				return nil, errors.New("it has restarted")
			}
			if quiet := time.Since(heard); quiet > h.timing.silence+4*h.timing.beat {
				return nil, errors.New("nothing came from it for " + quiet.Round(time.Second).String())
			}
			_ = h.tell(to.Name, again) // the next tick tries again
		case <-w.heard:
			h.mu.Lock()
			a, p := w.answer, w.progress
			w.progress = nil
			h.mu.Unlock()
			if a != nil {
				return a, nil
			}
			if p != nil && progress != nil {
				progress(*p)
			}
			again, heard = toNode{Run: to.run, Poll: cmd.ID}, time.Now()
		}
	}
}

func (h *Hub) restarted(to route) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return to.beat != nil && to.beat.Run != to.run
}
