package tools

import (
	"context"
	"crypto/sha256"
	"sync"

	"mavgate/internal/fault"
)

// keptRequests is how many request ids are remembered.
const keptRequests = 4096

// repeats makes a command with a request_id happen once, however often a host or a model sends it.
type repeats struct {
	mu    sync.Mutex
	byID  map[requestKey]*request
	order []*request
}

type requestKey struct{ caller, id string }

type request struct {
	key  requestKey
	call [sha256.Size]byte
	// What follows is set before done is closed.
	done    chan struct{}
	result  Result
	sent    bool
	dropped bool
}

func (r *repeats) once(ctx context.Context, in *invocation, run func() Result) Result {
	mine := &request{key: requestKey{in.Caller, in.common.RequestID}, call: sha256.Sum256(append([]byte(in.Name), in.Arguments...)), done: make(chan struct{})}
	var replaces *request
	for {
		first := r.claim(mine, replaces)
		if first == mine {
			defer close(mine.done)
			mine.result = run()
			mine.sent, mine.dropped = in.sent, !in.sent && ctx.Err() != nil
			return mine.result
		}
		select {
		case <-first.done:
		case <-ctx.Done():
			return Failure(fault.Cancelled, "the call was cancelled while the first with this request_id was still running", "repeat it to get that one's result")
		}
		switch {
		case first.call == mine.call && !first.dropped:
			return first.result
		case first.sent:
			err := fault.New("request.reused", "give each new command a new request_id",
				"request_id %q was already used for a different command; nothing was sent", mine.key.id)
			in.catalog.gate.Refused(in.request(), err)
			return failure(err)
		}
		// The first never reached the vehicle, so a corrected call may keep its id.
		replaces = first
	}
}

// claim registers a request unless another than replaces holds its id, and returns the holder.
func (r *repeats) claim(mine, replaces *request) *request {
	r.mu.Lock()
	defer r.mu.Unlock()
	if first := r.byID[mine.key]; first != nil && first != replaces {
		return first
	}
	if r.byID == nil {
		r.byID = map[requestKey]*request{}
	}
	r.byID[mine.key], r.order = mine, append(r.order, mine)
	if len(r.order) > keptRequests {
		if oldest := r.order[0]; r.byID[oldest.key] == oldest {
			delete(r.byID, oldest.key)
		}
		r.order = r.order[1:]
	}
	return mine
}
