package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/lifetime"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 8 * time.Second
	// maxWait is the longest that we wait at a server's word, with an aircraft in the air.
	maxWait = time.Minute
)

// retry repeats try while that may help, and words its last failure.
func (c *client) retry(ctx context.Context, report func(error, time.Duration), try func() error) error {
	backoff, silences := firstBackoff, 0
	for attempt := 0; ; attempt++ {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, errSilent) {
			silences++
		}
		e, again, wait := c.judge(err)
		if wait > maxWait {
			again, e.Cause = false, fmt.Sprintf("%s (it asks for a wait of %s)", e.Cause, wait.Round(time.Second))
		}
		if !again || attempt >= *c.Retries || silences > 1 {
			if attempt > 0 {
				e.Cause += fmt.Sprintf(" (tried %d times)", attempt+1)
			}
			return e
		}
		if wait <= 0 {
			wait = backoff - rand.N(backoff/4)
		}
		if backoff = min(2*backoff, maxBackoff); report != nil {
			report(e, wait)
		}
		if !lifetime.Pause(ctx, wait) {
			return context.Cause(ctx)
		}
	}
}

// judge words a failure, and says whether to try again, and after how long if the server has said.
func (c *client) judge(err error) (e *Error, again bool, wait time.Duration) {
	p, complained := errors.AsType[*complaint](err)
	switch {
	case errors.Is(err, errSilent):
		return &Error{ErrOutage, fmt.Sprintf("%s was silent for %s", c.where(), c.Timeout), "try again, or give a slow model a longer --model-timeout"}, true, 0
	case errors.Is(err, errHuge):
		return &Error{ErrOutage, fmt.Sprintf("%s sent more than %d MB", c.where(), maxAnswerBytes>>20), "bound the answer with --max-output-tokens"}, false, 0
	case !complained:
		return &Error{ErrOutage, "no answer from " + c.where() + ": " + c.quote(err.Error()), "check the network, that the server is running, and any --base-url"}, true, 0
	case p.status/100 == 3:
		return &Error{ErrRequest, c.where() + " redirects, and a key is not sent on", "give the final address as --base-url"}, false, 0
	}
	e = c.explain(p)
	again = errors.Is(e, ErrOutage) || errors.Is(e, ErrQuota) && !p.spent()
	r, _ := errors.AsType[rejection](err)
	if told, err := strconv.ParseBool(r.header.Get("X-Should-Retry")); err == nil {
		again = told
	}
	if wait = cmp.Or(retryAfter(r.header), p.wait); wait == 0 && p.status == http.StatusTooManyRequests {
		wait = untilReset(r.header)
	}
	return e, again, wait
}

func retryAfter(h http.Header) time.Duration {
	if d, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return d
	}
	if d, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return d
	}
	if t, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(t)
	}
	return 0
}

// untilReset is the wait for the rate limits of which nothing remains. A limit refills bit by bit, so the wait is capped.
func untilReset(h http.Header) (wait time.Duration) {
	for name := range h {
		if !strings.Contains(name, "Ratelimit") || !strings.Contains(name, "Remaining") || h.Get(name) != "0" {
			continue
		}
		reset := h.Get(strings.Replace(name, "Remaining", "Reset", 1))
		if d, err := time.ParseDuration(reset); err == nil {
			wait = max(wait, d)
		} else if t, err := time.Parse(time.RFC3339, reset); err == nil {
			wait = max(wait, time.Until(t))
		}
	}
	return min(wait, maxWait)
}
