package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"mavgate/internal/statedir"
)

const (
	// InstanceHeader names the run of the daemon that a request is meant for. Any other run refuses
	// it, so a command never reaches another aircraft's daemon that has since taken the address.
	InstanceHeader = "Mavgate-Instance"

	requestTimeout   = 10 * time.Second
	maxResponseBytes = 4 << 20
)

// RefusedError is the daemon's answer when it will not do what was asked.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// Client uses the API of one daemon, with the operator's token from its state folder.
type Client struct {
	Daemon statedir.Daemon
	// Agent is for MCP. It carries the agent's credential, and never the operator's token.
	Agent    *http.Client
	operator *http.Client
}

// NewClient returns a client of d.
func NewClient(d statedir.Daemon) *Client {
	// A transport of our own ignores HTTP_PROXY, which must not see a token.
	next := &http.Transport{DialContext: d.Dial, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 8}
	return &Client{
		Daemon:   d,
		Agent:    &http.Client{Transport: bearer{next, d, statedir.Agent}},
		operator: &http.Client{Transport: bearer{next, d, statedir.Operator}},
	}
}

// bearer reaches one run of the daemon and no other, with one credential.
type bearer struct {
	*http.Transport
	daemon     statedir.Daemon
	credential statedir.Credential
}

// RoundTrip makes an error of being turned away, since an MCP client would drop the reason.
func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	token, err := b.daemon.Dir.Token(b.credential)
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, &RefusedError{Reason: err.Error()}
	}
	r = r.Clone(r.Context())
	r.Header.Set(InstanceHeader, b.daemon.Instance)
	r.Header.Set("Authorization", "Bearer "+token)
	resp, err := b.Transport.RoundTrip(r)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		defer resp.Body.Close()
		return nil, &RefusedError{Reason: reason(resp)}
	}
	return resp, err
}

func reason(resp *http.Response) string {
	var p problem
	if json.NewDecoder(io.LimitReader(resp.Body, maxResponseBytes)).Decode(&p) != nil || p.Error == "" {
		return resp.Status
	}
	return p.Error
}

// Attach counts this process as the daemon's client until ctx ends. The channel is closed when the
// attachment is over, which it is as soon as the daemon has gone.
func (c *Client) Attach(ctx context.Context) (<-chan struct{}, error) {
	ctx, cancel := context.WithCancel(ctx)
	slow := time.AfterFunc(requestTimeout, cancel)
	defer slow.Stop()
	body, err := c.send(ctx, http.MethodGet, "/attach", nil)
	if err != nil {
		cancel()
		return nil, err
	}
	over := make(chan struct{})
	go func() {
		defer close(over)
		defer cancel()
		defer body.Close()
		_, _ = io.Copy(io.Discard, body) // however it ends, it is over
	}()
	return over, nil
}

// exchange sends a request, or with none asks by GET, and decodes the answer.
func exchange[R any](ctx context.Context, c *Client, patience time.Duration, path string, request any) (answer R, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	method := http.MethodPost
	if request == nil {
		method = http.MethodGet
	}
	body, err := c.send(ctx, method, path, request)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	if err := json.NewDecoder(io.LimitReader(body, maxResponseBytes)).Decode(&answer); err != nil {
		return answer, c.Unreachable(err)
	}
	return answer, nil
}

// send returns the body of a successful answer.
func (c *Client) send(ctx context.Context, method, path string, request any) (io.ReadCloser, error) {
	var err error
	var data []byte
	if request != nil {
		if data, err = json.Marshal(request); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.Daemon.URL()+Prefix+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	resp, err := c.operator.Do(req)
	if err != nil {
		return nil, c.Unreachable(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusConflict {
		return nil, &RefusedError{Reason: reason(resp)}
	}
	return nil, c.Unreachable(errors.New(reason(resp)))
}

// Unreachable words a failure to get an answer from the daemon.
func (c *Client) Unreachable(err error) error {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused
	}
	return fmt.Errorf("no proper answer from the daemon at %s: %w; try again, or end process %d and start it anew",
		c.Daemon.URL(), err, c.Daemon.PID)
}
