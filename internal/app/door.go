package app

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mavgate/internal/console"
	"mavgate/internal/lifetime"
	"mavgate/internal/mcpserver"
	"mavgate/internal/token"
)

// recheckInterval is how long a stream or a running call can outlast its token.
const recheckInterval = 250 * time.Millisecond

// The reasons for turning a request away. They reach strangers and the audit log, so they hold
// nothing of the request or of the state folder.
var (
	errNoToken = errors.New("this daemon needs a token; the operator makes one with mavgate token add NAME --scope read|control, " +
		"and you send it as Authorization: Bearer TOKEN")
	errBadToken = errors.New("the token is unknown or has been revoked; ask the operator for one from mavgate token add")
	errNoStore  = errors.New("the daemon cannot read its tokens, and so admits nobody; the operator learns why from mavgate token list")
	errOperator = errors.New("this route is the operator's; send the content of operator.token in the state folder as a bearer token")
)

// door decides who is calling.
type door struct {
	operator, agent string
	store           token.Store
	notes           *notes
	// closed stays set once tokens were required, so that losing their file opens nothing.
	closed  atomic.Bool
	damaged atomic.Bool

	drawSession  sync.Once
	sessionToken string
}

// session is the token of the console's pages. It is kept in memory alone, and so ends with this run.
func (d *door) session() string {
	d.drawSession.Do(func() { d.sessionToken = rand.Text() })
	return d.sessionToken
}

// bearer is empty for a header of any other form, which is then no token of ours.
func bearer(r *http.Request) (secret string, given bool) {
	headers := r.Header.Values("Authorization")
	if len(headers) == 1 {
		if words := strings.Fields(headers[0]); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
			return words[1], true
		}
	}
	return "", len(headers) > 0
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (d *door) tokens() (token.Set, error) {
	set, err := d.store.Load()
	if set.Required {
		d.closed.Store(true)
	}
	return set, err
}

func (d *door) identify(secret string, given bool) (mcpserver.Caller, error) {
	set, err := d.tokens()
	if known := d.damaged.Swap(err != nil); err != nil {
		if !known {
			slog.Error("/mcp admits nobody", "because", err)
		}
		return mcpserver.Caller{}, errNoStore
	}
	if !given && d.closed.Load() {
		return mcpserver.Caller{}, errNoToken
	}
	if !given || same(secret, d.agent) {
		return mcpserver.Local, nil
	}
	if entry, ok := set.Find(secret); ok {
		return mcpserver.Caller{Name: entry.Name, ReadScope: entry.Scope != token.Control, Vehicles: entry.Vehicles, Key: entry.Hash}, nil
	}
	return mcpserver.Caller{}, errBadToken
}

// forAgents checks every request anew, and ends one whose token is revoked while it is open.
func (d *door) forAgents(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secret, given := bearer(r)
		caller, err := d.identify(secret, given)
		if err != nil {
			d.turnAway(w, r, "/mcp", err)
			return
		}
		ctx, cancel := context.WithCancel(mcpserver.As(r.Context(), caller))
		defer cancel()
		// Most requests are over before the first look.
		watch := time.AfterFunc(recheckInterval, func() {
			defer cancel()
			d.awaitRevocation(ctx, secret, given)
		})
		defer watch.Stop()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (d *door) awaitRevocation(ctx context.Context, secret string, given bool) {
	for {
		if _, err := d.identify(secret, given); err != nil {
			return
		}
		if !lifetime.Pause(ctx, recheckInterval) {
			return
		}
	}
}

// forOperator does not read the store, so the operator can stop an aircraft whatever has become of it.
func (d *door) forOperator(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if secret, _ := bearer(r); !same(secret, d.operator) && !same(secret, d.session()) {
			d.turnAway(w, r, console.Prefix, errOperator)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (d *door) turnAway(w http.ResponseWriter, r *http.Request, route string, why error) {
	cause, _, _ := strings.Cut(why.Error(), ";")
	d.notes.add("", "token.rejected", fmt.Sprintf("a request to %s from %s was turned away: %s", route, r.RemoteAddr, cause))
	w.Header().Set("WWW-Authenticate", "Bearer")
	console.Fail(w, http.StatusUnauthorized, why.Error())
}
