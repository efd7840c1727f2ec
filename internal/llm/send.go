package llm

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"mavgate/internal/version"
)

const (
	maxRequestBytes   = 32 << 20
	maxAnswerBytes    = 32 << 20 // a stream spends some 250 bytes on a token
	maxComplaintBytes = 64 << 10
	drainTime         = 100 * time.Millisecond
)

var (
	errCut    = errors.New("the answer broke off")
	errSilent = errors.New("the server is silent")
	errHuge   = errors.New("the answer is too long")
)

// rejection is an answer with a status other than 200.
type rejection struct {
	*complaint
	header http.Header
}

// Unwrap returns what the body says.
func (r rejection) Unwrap() error { return r.complaint }

// send makes one request, and gives the answer to r.
func (c *client) send(ctx context.Context, method, address string, body []byte, r reader) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(c.Timeout, func() { cancel(errSilent) })
	defer func() {
		if idle.Stop(); err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "mavgate/"+version.String())
	req.Header["Idempotency-Key"] = nil // not sent; it lets net/http try again at once if the server has closed a kept connection
	if c.key != "" {
		c.provider.format.authorise(req.Header, string(c.key))
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return withoutAddress(err)
	}
	defer resp.Body.Close()
	answer := &watched{resp.Body, maxAnswerBytes, func() { idle.Reset(c.Timeout) }}
	if resp.StatusCode == http.StatusOK {
		if err = readAnswer(bufio.NewReader(answer), r); err == nil {
			// A body that is read to its end saves the next turn a handshake.
			idle.Reset(drainTime)
			_, _ = io.CopyN(io.Discard, resp.Body, maxComplaintBytes)
		}
		return err
	}
	data, _ := io.ReadAll(io.LimitReader(answer, maxComplaintBytes))
	p := complaintIn(bytes.Trim(data, "[] \r\n")) // Gemini's may be a list of one
	if p == nil {
		p = readComplaint(data)
	}
	p.status = resp.StatusCode
	return rejection{p, resp.Header}
}

// withoutAddress drops the URL, whose query may hold a secret.
func withoutAddress(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// watched bounds a body, and reports each sign of life.
type watched struct {
	body  io.Reader
	left  int
	alive func()
}

func (w *watched) Read(p []byte) (int, error) {
	if w.left < 0 {
		return 0, errHuge
	}
	n, err := w.body.Read(p)
	w.left -= n
	w.alive()
	if err != nil && !errors.Is(err, io.EOF) {
		err = errCut
	}
	return n, err
}

// readAnswer goes by the first byte, since not every server's Content-Type is true.
func readAnswer(body *bufio.Reader, r reader) error {
	first, err := body.Peek(1)
	for err == nil && first[0] <= ' ' { // some keep a connection alive with blank lines
		_, _ = body.Discard(1)
		first, err = body.Peek(1)
	}
	switch {
	case errors.Is(err, io.EOF):
		return errCut
	case err != nil:
		return err
	case first[0] == '<':
		return &complaint{status: http.StatusNotFound, message: "a web page, where an API should be"}
	case first[0] != '{':
		return readEvents(body, r)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if p := complaintIn(data); p != nil {
		return p
	}
	return r.whole(data)
}

// readEvents reads server-sent events. Each format names an event in its data, so the other fields are passed over.
func readEvents(body *bufio.Reader, r reader) error {
	var data []byte
	for {
		line, readErr := body.ReadBytes('\n')
		ended := errors.Is(readErr, io.EOF)
		if readErr != nil && !ended {
			return readErr
		}
		line = bytes.TrimSpace(line)
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(append(data, rest...), '\n')
		}
		if len(data) > 0 && (len(line) == 0 || ended) {
			if last, err := dispatch(bytes.TrimSpace(data), r); last || err != nil {
				return err
			}
			data = nil
		}
		if ended {
			return nil
		}
	}
}

func dispatch(data []byte, r reader) (last bool, err error) {
	if len(data) == 0 {
		return false, nil
	}
	if bytes.Contains(data, []byte(`"error"`)) {
		if p := complaintIn(data); p != nil {
			return true, p
		}
	}
	if last, err = r.event(data); err != nil {
		return true, fmt.Errorf("the answer is cut or garbled: %w", err)
	}
	return last, nil
}
