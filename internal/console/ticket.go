package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"mavgate/internal/statedir"
)

// A link is seen by more eyes than a file in the state folder: it stays in a terminal, a log and a browser's history.
// So it carries no token, but a ticket that the page trades for one, and that soon expires.
const (
	// LinkLasts is how long a printed link opens the console.
	LinkLasts = 15 * time.Minute
	// LoginPath is where the page trades its ticket.
	LoginPath = "/login"

	onceLasts     = time.Minute
	signatureSize = 16
	maxLoginBytes = 1 << 10
)

var errTicket = errors.New("this link has expired, or is from another run of the daemon; get a new one with mavgate console")

// Link is the address that opens a daemon's console. With once it works a single time, which suits a browser's
// command line, since other users can read that.
func Link(d statedir.Daemon, once bool) (string, error) {
	token, err := d.Dir.Token(statedir.Operator)
	if err != nil {
		return "", err
	}
	terms := strconv.FormatInt(time.Now().Add(LinkLasts).Unix(), 36)
	if once {
		terms = strconv.FormatInt(time.Now().Add(onceLasts).Unix(), 36) + "-" + rand.Text()[:10]
	}
	return PageURL(d) + "#ticket=" + ticket(token, d.Instance, terms), nil
}

// PageURL is the console's address, which by itself opens nothing.
func PageURL(d statedir.Daemon) string {
	u, err := url.Parse(d.MCP)
	if err != nil || u.Host == "" || net.ParseIP(u.Hostname()).IsUnspecified() {
		return d.URL() + "/"
	}
	return u.Scheme + "://" + u.Host + "/"
}

func ticket(token, instance, terms string) string {
	mac := hmac.New(sha256.New, []byte(token))
	fmt.Fprintf(mac, "console ticket 1\n%s\n%s", instance, terms)
	return terms + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:signatureSize])
}

// Login trades tickets for a session token.
type Login struct {
	// Token is the operator's, which signs the tickets.
	Token, Instance string
	// Session opens the API for this run alone, since a page goes on sending it to whoever next has the address.
	Session string
	// Tried hears of each attempt, for the audit log.
	Tried func(r *http.Request, err error)

	mu    sync.Mutex
	spent map[string]time.Time
}

func (l *Login) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Ticket string `json:"ticket"`
	}
	if !decode(w, r, &req, maxLoginBytes) {
		return
	}
	err := l.redeem(req.Ticket, time.Now())
	if l.Tried(r, err); err != nil {
		Fail(w, http.StatusUnauthorized, err.Error())
		return
	}
	reply(w, http.StatusOK, map[string]string{"token": l.Session})
}

func (l *Login) redeem(given string, now time.Time) error {
	terms, _, _ := strings.Cut(given, ".")
	stamp, _, once := strings.Cut(terms, "-")
	seconds, err := strconv.ParseInt(stamp, 36, 64)
	expires := time.Unix(seconds, 0)
	if err != nil || !hmac.Equal([]byte(given), []byte(ticket(l.Token, l.Instance, terms))) || now.After(expires) {
		return errTicket
	}
	if !once {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, spent := l.spent[given]; spent {
		return errors.New("this link has been used; get a new one with mavgate console")
	}
	if l.spent == nil {
		l.spent = map[string]time.Time{}
	}
	maps.DeleteFunc(l.spent, func(_ string, until time.Time) bool { return now.After(until) })
	l.spent[given] = expires
	return nil
}
