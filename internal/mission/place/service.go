package place

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"mavgate/internal/fault"
	"mavgate/internal/textfile"
	"mavgate/internal/version"
)

const (
	// requestTime bounds one request, and lookupTime all those of one question, with their waits.
	requestTime, lookupTime = 10 * time.Second, 25 * time.Second
	// politeGap is what the public servers of these APIs ask for between requests.
	politeGap      = time.Second
	maxAnswerBytes = 1 << 20
	maxRedirects   = 3
)

// ParseURL checks the address of a source.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("give a URL that begins with https:// or http://")
	}
	return u, nil
}

// service is a web API at the operator's URL. That may hold a key, so no error shows it.
type service struct {
	name   string
	url    *url.URL
	client http.Client
	turns  *rate.Limiter
}

func newService(name string, u *url.URL, transport http.RoundTripper) *service {
	if u == nil {
		return nil
	}
	sameHost := func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || next.URL.Host != u.Host || next.URL.Scheme != u.Scheme {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &service{name: name, url: u, turns: rate.NewLimiter(rate.Every(politeGap), 1),
		client: http.Client{Transport: transport, Timeout: requestTime, CheckRedirect: sameHost}}
}

func (s *service) failed(cause string, args ...any) error {
	return fault.New(Unavailable, "try once more, then tell your human; do not guess the answer", s.name+" "+cause, args...)
}

// get decodes the JSON answer to a query.
func (s *service) get(ctx context.Context, query url.Values, into any) error {
	if s.turns.Wait(ctx) != nil {
		return s.failed("is asked once a second at most, and this call's turn did not come in time")
	}
	u, all := *s.url, s.url.Query()
	maps.Copy(all, query)
	u.RawQuery = all.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return s.failed("has a URL that cannot be used")
	}
	request.Header.Set("User-Agent", "mavgate/"+version.String())
	request.Header.Set("Accept", "application/json")
	response, err := s.client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return s.failed("did not answer: %.200q", err.Error())
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code/100 == 3:
		return s.failed("redirects to another host or scheme, or in a circle, which is not followed; the operator must give the final URL")
	case code != http.StatusOK:
		return s.failed("answered with status %d %s", code, http.StatusText(code))
	}
	data, err := textfile.ReadAll(response.Body, maxAnswerBytes)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return s.failed("sent more than %d bytes", maxAnswerBytes)
	case err != nil:
		return s.failed("broke off its answer")
	case json.Unmarshal(data, into) != nil:
		return s.failed("did not answer in the JSON of its API; the operator should check its URL")
	}
	return nil
}

// cache keeps answers for as long as the daemon runs, and forgets one at random when it is full.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, ok := c.entries[key]
	return v, ok
}

func (c *cache[K, V]) put(key K, v V, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	for old := range c.entries {
		if len(c.entries) < limit {
			break
		}
		delete(c.entries, old)
	}
	c.entries[key] = v
}
