package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/state"
)

// repeats makes a command with a request_id happen once, however often a host or a model sends it, and across a restart.
// Only a call that passed the gate is remembered: one that was refused may come again with an approval or a correction.
type repeats struct {
	opening sync.Once
	journal *journal

	mu sync.Mutex
	// running has a channel for each id whose call is under way, which is closed at its end.
	running map[requestKey]chan struct{}
}

type requestKey struct {
	Caller string `json:"caller"`
	ID     string `json:"id"`
}

func (r *repeats) once(ctx context.Context, in *invocation, run func() Result) Result {
	c := in.catalog
	r.opening.Do(func() { r.journal = &journal{path: filepath.Join(c.gate.StateDir(), journalName), log: c.log} })
	mine := request{requestKey: requestKey{in.Caller, in.common.RequestID}, Call: fingerprint(in.Name, in.Arguments), Time: time.Now()}
	if find(in.Name).Tier == action.Recover {
		return r.recovery(mine, in, run)
	}
	refuse := func(err error) Result {
		c.gate.Refused(in.request(), err)
		return failure(err)
	}
	unwritable := func(err error) Result {
		return refuse(fault.New("request.unrecorded", "tell the operator to check the state folder's disk; hold, land and return_to_launch still work",
			"the request_id cannot be recorded, so a repeat could not be told from a new command; nothing was sent: %v", err))
	}

	release, ok := r.claim(ctx, mine.requestKey)
	if !ok {
		return Failure(fault.Cancelled, "the call was cancelled while the first with this request_id was still running", "repeat it to get that one's result")
	}
	defer release()
	switch first, err := r.journal.find(mine.requestKey); {
	case err != nil:
		return unwritable(err)
	case first == nil:
	case first.Call != mine.Call:
		return refuse(fault.New("request.reused", "give each new command a new request_id",
			"request_id %q was already used for a different command; nothing was sent", mine.ID))
	case first.Stage == begun:
		f := fault.Unknown("request.interrupted", "mavgate stopped while it ran the first call with request_id %q, and nothing was sent now", mine.ID)
		f.Remedy += "; to send the command anew, give it a new request_id"
		return refuse(f)
	default:
		return first.result()
	}

	if err := r.journal.begin(mine); err != nil {
		return unwritable(err)
	}
	result := run()
	if in.sent {
		r.journal.finish(mine, result)
	} else {
		r.journal.forget(mine)
	}
	return result
}

// recovery runs a hold, land or return unless this very call has succeeded before. It waits for no other call and no write,
// since a second recovery does less harm than none, and it leaves an id with the command that had it first.
func (r *repeats) recovery(mine request, in *invocation, run func() Result) Result {
	first, _ := r.journal.find(mine.requestKey) // a journal that cannot be read remembers nothing
	if first != nil && first.Call == mine.Call && first.Stage == finished && !outdated(first, in) {
		return first.result()
	}
	result := run()
	if first == nil && in.sent && !result.IsError {
		r.journal.finish(mine, result)
	}
	return result
}

// outdated reports whether a recovery's result no longer describes the vehicle. A new conversation may well
// choose "land-1" again, and must not hear that a vehicle on another flight is landing.
func outdated(first *request, in *invocation) bool {
	const resends = time.Minute
	if time.Since(first.Time) <= resends {
		return false
	}
	if in.view == (gate.View{}) { // it is for several vehicles, of which any may have flown since
		return true
	}
	s := in.view.Snapshot()
	return !s.Disarmed() && (s.Order.Name != in.Name || s.Order.Status != state.Running)
}

// claim waits until no other call has the id, or until ctx ends.
func (r *repeats) claim(ctx context.Context, key requestKey) (release func(), ok bool) {
	done := make(chan struct{})
	for {
		other := r.take(key, done)
		if other == nil {
			return func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				delete(r.running, key)
				close(done)
			}, true
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, false
		}
	}
}

// take gives the id to done if it is free, and otherwise returns its holder.
func (r *repeats) take(key requestKey, done chan struct{}) (holder chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running == nil {
		r.running = map[requestKey]chan struct{}{}
	}
	if holder = r.running[key]; holder == nil {
		r.running[key] = done
	}
	return holder
}

// fingerprint identifies a command. How it was confirmed is no part of what it does.
func fingerprint(tool string, arguments json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) == nil {
		delete(fields, "confirm")
		delete(fields, "confirmation_token")
		arguments = mustJSON(fields)
	}
	sum := sha256.Sum256(append([]byte(tool), arguments...))
	return hex.EncodeToString(sum[:16])
}
