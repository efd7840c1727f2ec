package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"strings"
	"time"
	"unicode"

	"mavgate/internal/config"
	"mavgate/internal/textfile"
)

const (
	tokenVariable = "MAVGATE_TOKEN" //nolint:gosec // a name
	maxTokenFile  = 4 << 10
)

// checkRemote refuses the flags of a daemon beside --connect: a limit that was given and does not hold is worse than none.
func (f pilotFlags) checkRemote() error {
	if f.Connect == "" {
		return nil
	}
	o := f.Options
	o.ModelOptions, o.Toolsets = config.ModelOptions{}, nil
	if !reflect.ValueOf(o).IsZero() {
		return errors.New("with --connect, the link and the limits are the remote daemon's; leave out the flags of serve, or --connect")
	}
	_, err := webAddress("--connect", f.Connect)
	return err
}

func webAddress(flag, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%s needs a web address, such as https://host:8765/mcp", flag)
	case u.User != nil:
		return nil, fmt.Errorf("%s holds a name or a password, which others can read in the list of processes; leave it out", flag)
	}
	return u, nil
}

func (f pilotFlags) reachRemote(ctx context.Context, c *cockpit, g *reached) error {
	token := os.Getenv(tokenVariable)
	if f.TokenFile != "" {
		data, err := textfile.ReadFile(f.TokenFile, maxTokenFile)
		if err != nil {
			return fmt.Errorf("cannot read --token-file: %w", err)
		}
		token = string(data)
	}
	if token = strings.TrimSpace(token); strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return errors.New("the token is more than one word; give only what `mavgate token add` printed")
	}
	c.secrets = append(c.secrets, token)
	u, err := webAddress("--connect", f.Connect)
	if err != nil {
		return err
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/mcp"
	}
	if err := g.join(ctx, c, u.String(), withToken(token)); err != nil {
		return fmt.Errorf("cannot use the mavgate at %s: %w; check the address, and the token in %s or --token-file", u.Host, err, tokenVariable)
	}
	c.screen.note("using the mavgate at %s", u.Host)
	return nil
}

// withToken is a client whose token goes to one server: it follows no redirect, and uses no proxy.
func withToken(token string) *http.Client {
	return &http.Client{Transport: tokenBearer{&http.Transport{IdleConnTimeout: time.Minute}, token},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

type tokenBearer struct {
	*http.Transport
	token string
}

func (b tokenBearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if b.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.Transport.RoundTrip(r)
}
