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
	// HTTP reaches this run of the daemon and no other. It does not carry the token.
	HTTP *http.Client
}

// NewClient returns a client of d.
func NewClient(d statedir.Daemon) *Client {
	// A transport of our own ignores HTTP_PROXY, which must not see the token.
	next := &http.Transport{IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 8}
	return &Client{Daemon: d, HTTP: &http.Client{Transport: pinned{next, d.Instance}}}
}

type pinned struct {
	*http.Transport
	instance string
}

func (p pinned) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(InstanceHeader, p.instance)
	return p.Transport.RoundTrip(r)
}

// Status asks how the daemon and its vehicles are.
func (c *Client) Status(ctx context.Context) (Status, error) {
	var status Status
	err := c.exchange(ctx, http.MethodGet, "/status", nil, &status)
	return status, err
}

// Release gives a vehicle back to agents.
func (c *Client) Release(ctx context.Context, req ReleaseRequest) error {
	return c.exchange(ctx, http.MethodPost, "/release", req, &struct{}{})
}

// Shutdown stops the daemon and waits until it has given up its folder, links and address.
func (c *Client) Shutdown(ctx context.Context, req ShutdownRequest) error {
	if err := c.exchange(ctx, http.MethodPost, "/shutdown", req, &struct{}{}); err != nil {
		return err
	}
	return c.Daemon.AwaitEnd(ctx)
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

func (c *Client) exchange(ctx context.Context, method, path string, request, response any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.send(ctx, method, path, request)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.NewDecoder(io.LimitReader(body, maxResponseBytes)).Decode(response); err != nil {
		return c.Unreachable(err)
	}
	return nil
}

// send returns the body of a successful answer.
func (c *Client) send(ctx context.Context, method, path string, request any) (io.ReadCloser, error) {
	token, err := c.Daemon.Dir.Token()
	if err != nil {
		return nil, err
	}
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
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return nil, c.Unreachable(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var p problem
	if json.NewDecoder(io.LimitReader(resp.Body, maxResponseBytes)).Decode(&p) != nil || p.Error == "" {
		p.Error = resp.Status
	}
	if resp.StatusCode == http.StatusConflict {
		return nil, &RefusedError{Reason: p.Error}
	}
	return nil, c.Unreachable(errors.New(p.Error))
}

// Unreachable words a failure to get an answer from the daemon.
func (c *Client) Unreachable(err error) error {
	return fmt.Errorf("no proper answer from the daemon at %s: %w; try again, or end process %d and start it anew",
		c.Daemon.URL(), err, c.Daemon.PID)
}
