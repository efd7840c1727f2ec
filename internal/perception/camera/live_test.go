package camera

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	address = "http://me:hunter2@camera.test/hunter2.cgi?pwd=hunter2"
	period  = 100 * time.Millisecond
)

// webCamera is a camera without a socket, for virtual time.
type webCamera struct {
	// picture gives what is seen at a tick; nil is silence, and an empty picture hangs up.
	picture  func(tick int) []byte
	snapshot bool
	start    time.Time

	mu           sync.Mutex
	requests, on int
}

func (c *webCamera) now() []byte { return c.picture(int(time.Since(c.start) / period)) }

func (c *webCamera) count(requests, on int) (int, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests, c.on = c.requests+requests, c.on+on
	return c.requests, c.on
}

func (c *webCamera) RoundTrip(r *http.Request) (*http.Response, error) {
	if _, password, _ := r.BasicAuth(); password != "hunter2" {
		return &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody}, nil
	}
	if c.count(1, 0); c.snapshot {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(c.now())))}, nil
	}
	body, w := io.Pipe()
	c.count(0, 1)
	go func() {
		defer c.count(0, -1)
		defer w.Close()
		for {
			select {
			case <-r.Context().Done():
				return
			case <-time.After(period):
			}
			if data := c.now(); len(data) > 0 {
				fmt.Fprintf(w, "--frame\r\n\r\n%s", data)
			} else if data != nil {
				return
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"multipart/x-mixed-replace; boundary=wrong"}}, Body: body}, nil
}

func changing(tick int) []byte { return numbered(1 + tick%50) }

func TestACaptureIsTakenAfterItIsAskedFor(t *testing.T) {
	for _, snapshot := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			const latency = 350 * time.Millisecond
			source := &webCamera{picture: changing, snapshot: snapshot, start: time.Now()}
			cam := open(t, address, Config{Transport: source, Latency: latency})
			for _, pause := range []time.Duration{0, 0, 1234 * time.Millisecond, time.Minute, time.Hour} {
				time.Sleep(pause)
				asked := time.Now()
				f, err := cam.Capture(t.Context())
				sent := int(f.Captured.Add(latency).Sub(source.start) / period)
				if err != nil || f.Captured.Before(asked) || time.Since(f.Captured) != latency || time.Since(asked) > time.Second || number(f) != 1+sent%50 {
					t.Errorf("snapshot %v, after %s: picture %d, of %s after the call, came in %s: %v", snapshot, pause, number(f), f.Captured.Sub(asked), time.Since(asked), err)
				}
			}
			time.Sleep(3 * time.Minute)
			if requests, on := source.count(0, 0); on != 0 || requests > 40 {
				t.Errorf("snapshot %v: %d requests, of which %d go on unused", snapshot, requests, on)
			}
		})
	}
}

func TestAFaultIsNamedAndOutlived(t *testing.T) {
	for name, c := range map[string]struct {
		fault    func(tick int) []byte
		snapshot bool
		want     error
		says     string
	}{
		"frozen":             {func(int) []byte { return numbered(99) }, false, ErrFrozen, "same picture"},
		"a frozen snapshot":  {func(int) []byte { return numbered(99) }, true, ErrFrozen, "same picture"},
		"silent":             {func(int) []byte { return nil }, false, ErrDropped, "nothing came for 10s"},
		"hanging up":         {func(int) []byte { return []byte{} }, false, ErrDropped, "the stream ended"},
		"corrupt":            {func(tick int) []byte { return fmt.Appendf(nil, "\xff\xd8%d\xff\xd9", tick) }, false, ErrPicture, "no JPEG"},
		"a corrupt snapshot": {func(int) []byte { return []byte("busy") }, true, ErrPicture, "no JPEG"},
	} {
		synctest.Test(t, func(t *testing.T) {
			cam := open(t, address, Config{Transport: &webCamera{snapshot: c.snapshot, start: time.Now(), picture: func(tick int) []byte {
				if tick >= 10 && tick < 300 {
					return c.fault(tick)
				}
				return changing(tick)
			}}})
			_, before := cam.Capture(t.Context())
			time.Sleep(5 * time.Second)
			asked := time.Now()
			_, err := cam.Capture(t.Context())
			if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") || time.Since(asked) > patience {
				t.Errorf("%s: got %v in %s", name, err, time.Since(asked))
			}
			time.Sleep(30 * time.Second)
			if _, after := cam.Capture(t.Context()); before != nil || after != nil {
				t.Errorf("%s: %v before it, and %v after", name, before, after)
			}
		})
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAWrongAddressIsExplainedWithoutItsPassword(t *testing.T) {
	for want, answer := range map[string]*http.Response{
		"401 Unauthorized":    {StatusCode: http.StatusUnauthorized},
		"Digest":              {StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {`Digest realm="x"`}}},
		"a web page":          {StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}},
		"redirects elsewhere": {StatusCode: http.StatusFound, Header: http.Header{"Location": {"http://other.test/"}}},
		"no route":            nil,
	} {
		synctest.Test(t, func(t *testing.T) {
			cam := open(t, address, Config{Transport: transport(func(r *http.Request) (*http.Response, error) {
				if answer == nil || r.Host != "camera.test" {
					return nil, fmt.Errorf("no route to %s", r.URL)
				}
				answer.Body = http.NoBody
				return answer, nil
			})})
			if _, err := cam.Capture(t.Context()); !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestACaptureEndsWithItsCallerOrItsCamera(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cam := open(t, address, Config{Transport: &webCamera{picture: func(int) []byte { return nil }}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := cam.Capture(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.AfterFunc(time.Second, func() { cam.Close() })
		if _, err := cam.Capture(t.Context()); !errors.Is(err, errClosed) {
			t.Errorf("got %v", err)
		}
	})
}
