package camera

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mavgate/internal/textfile"
)

// snapshotGap is the least time between two requests for a snapshot.
const snapshotGap = 100 * time.Millisecond

// web is an MJPEG stream or a snapshot; its answer tells which.
type web struct {
	url       *url.URL
	transport http.RoundTripper
}

func (w web) feed(ctx context.Context, to *live) error {
	for to.await(ctx) {
		if err := w.fetch(ctx, to); err != nil {
			return err
		}
		time.Sleep(snapshotGap)
	}
	return nil
}

func (w web) fetch(ctx context.Context, to *live) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url.String(), nil)
	if err != nil {
		return err
	}
	req.Header.Set("Cache-Control", "no-cache")
	client := http.Client{Transport: w.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != w.url.Host || next.URL.Scheme != w.url.Scheme || len(via) > 3 {
			return errors.New("it redirects elsewhere, so give the final address")
		}
		return nil
	}}
	asked := time.Now()
	resp, err := client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch kind := strings.ToLower(resp.Header.Get("Content-Type")); {
	case strings.HasPrefix(resp.Header.Get("WWW-Authenticate"), "Digest"):
		return errors.New("it wants Digest authentication, so allow Basic there, or use its RTSP address")
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("it answers %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	case strings.HasPrefix(kind, "multipart/") || strings.Contains(kind, "mjpeg") || strings.Contains(kind, "motion-jpeg"):
		return deliverAll(resp.Body, to)
	case strings.HasPrefix(kind, "text/html"):
		return errors.New("it answers with a web page, so give the address of the picture on it")
	}
	taken := asked.Add(time.Since(asked) / 2)
	data, err := textfile.ReadAll(resp.Body, maxPictureBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return errHuge
	} else if err == nil {
		to.deliver(data, time.Since(taken))
	}
	return err
}
