package tools

import (
	"context"
	"sync"

	"golang.org/x/time/rate"

	"mavgate/internal/action"
	"mavgate/internal/fault"
)

// What one caller may do.
const (
	readsPerSecond    = 200
	commandBurst      = 50
	commandsPerSecond = 5
)

// rates keeps one caller from crowding the daemon or the link. Reads and commands are counted apart,
// so that polling cannot cost a command, and hold, land and return are not counted at all.
type rates struct {
	mu      sync.Mutex
	callers map[string]*allowance
}

type allowance struct{ reads, commands, refusals *rate.Limiter }

func (r *rates) of(caller string) *allowance {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.callers == nil {
		r.callers = map[string]*allowance{}
	}
	if r.callers[caller] == nil {
		r.callers[caller] = &allowance{reads: rate.NewLimiter(readsPerSecond, readsPerSecond),
			commands: rate.NewLimiter(commandsPerSecond, commandBurst), refusals: rate.NewLimiter(readsPerSecond, readsPerSecond)}
	}
	return r.callers[caller]
}

func (a *allowance) admit(tier action.Tier) error {
	switch {
	case tier == action.Read && !a.reads.Allow():
		return fault.New("rate.reads", "slow down; to await a motion, call wait", "more than %d reads a second", readsPerSecond)
	case tier != action.Read && tier != action.Recover && a.commands.Tokens() < 1:
		return fault.New("rate.commands", "wait a second; hold, land and return_to_launch are never limited",
			"more than %d commands in a burst, or %d a second", commandBurst, commandsPerSecond)
	}
	return nil
}

// charge counts a command only if it was sent, so that refusals never lock a caller out.
// A flood of refusals is slowed instead, since each is written to the audit log. That holds back only an answer, never a recovery.
func (a *allowance) charge(ctx context.Context, tier action.Tier, sent bool) {
	switch {
	case tier == action.Read, tier == action.Recover && sent:
	case sent:
		a.commands.Reserve()
	default:
		_ = a.refusals.Wait(ctx) // a caller that has left needs no slowing
	}
}
