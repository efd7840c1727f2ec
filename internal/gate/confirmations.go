package gate

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"mavgate/internal/fault"
)

const (
	tokenLasts = 2 * time.Minute
	// maxTokens is how many a caller may hold. The oldest gives way.
	maxTokens = 16
)

// confirmations are the tokens of the configure tier. They make a model think twice; they do not involve a person.
type confirmations struct {
	mu     sync.Mutex
	tokens []confirmation
}

type confirmation struct {
	petition
	token   string
	expires time.Time
}

// redeem spends a token, or issues one when the call has none.
func (c *confirmations) redeem(p petition, token string, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if token == "" {
		return c.issue(p, now)
	}
	const again = "call again without confirmation_token to get a new one"
	i := slices.IndexFunc(c.tokens, func(x confirmation) bool { return x.token == token })
	if i < 0 {
		return fault.New("confirmation.unknown_or_used", again, "that confirmation_token was never issued, or has been used")
	}
	held := c.tokens[i]
	if held.caller != p.caller {
		return fault.New("confirmation.wrong_caller", again, "that confirmation_token was issued to another caller")
	}
	c.tokens = slices.Delete(c.tokens, i, i+1)
	switch {
	case now.After(held.expires):
		return fault.New("confirmation.expired", again, "that confirmation_token has expired; it lasts %s", tokenLasts)
	case !held.same(p):
		return fault.New("confirmation.arguments_changed", again, "that confirmation_token was for something else: %s", held.summary)
	}
	return nil
}

func (c *confirmations) issue(p petition, now time.Time) error {
	held := 0
	for i, x := range slices.Backward(c.tokens) {
		if x.caller == p.caller {
			held++
		}
		if x.caller == p.caller && held >= maxTokens || now.Sub(x.expires) > time.Hour {
			c.tokens = slices.Delete(c.tokens, i, i+1)
		}
	}
	f := fault.New("confirmation.required", "if that is what you were asked to do, repeat the call with this confirmation_token added",
		"nothing was changed yet; a second call will %s", p.summary)
	f.ConfirmationToken = rand.Text()
	c.tokens = append(c.tokens, confirmation{petition: p, token: f.ConfirmationToken, expires: now.Add(tokenLasts)})
	return f
}

// void drops every token for a vehicle.
func (c *confirmations) void(vehicle string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens = slices.DeleteFunc(c.tokens, func(x confirmation) bool { return x.vehicle == vehicle })
}
