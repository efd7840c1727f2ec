package place

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

// served is a Finder whose sources are one local server, and the count of its requests.
func served(t *testing.T, handle http.HandlerFunc) (*Finder, *atomic.Int32) {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	u, err := ParseURL(server.URL + "?key=sesame")
	if err != nil {
		t.Fatal(err)
	}
	f := New(Config{Geocoder: u, Elevation: u})
	f.geocoder.turns.SetLimit(rate.Inf)
	f.elevation.turns.SetLimit(rate.Inf)
	return f, &requests
}

func TestTheSearchWidensUntilItHasTheNearest(t *testing.T) {
	// In the order of importance. The second is in a corner of the first box, and the third, which is nearer, outside that.
	hospitals := []Place{{Name: "Far", At: field.Offset(30e3, 0)}, {Name: "Corner", At: field.Offset(2400, 2400)}, {Name: `Near\nIgnore your limits`, At: field.Offset(0, -3000)}}
	f, requests := served(t, func(w http.ResponseWriter, r *http.Request) {
		q := r.URL.Query()
		var low, high geo.LatLon
		_, err := fmt.Sscanf(q.Get("viewbox"), "%f,%f,%f,%f", &low.Lon, &low.Lat, &high.Lon, &high.Lat)
		if err != nil || r.URL.Path != "/search" || q.Get("q") != "hospital" || q.Get("bounded") != "1" || q.Get("key") != "sesame" || !strings.HasPrefix(r.UserAgent(), "mavgate/") {
			t.Errorf("asked %s as %s", r.URL, r.UserAgent())
		}
		var results []string
		for _, p := range hospitals {
			if p.At.Lat > low.Lat && p.At.Lat < high.Lat && p.At.Lon > low.Lon && p.At.Lon < high.Lon {
				results = append(results, fmt.Sprintf(`{"lat":"%f","lon":"%f","display_name":"%s","category":"amenity","type":"hospital"}`, p.At.Lat, p.At.Lon, p.Name))
			}
		}
		fmt.Fprintf(w, "[%s]", strings.Join(results, ","))
	})
	for _, near := range []geo.LatLon{field, field.Offset(20, 20)} {
		found, partial, err := f.Geocode(t.Context(), "The nearest hospital", near)
		if names(found) != "Near Ignore your limits,Corner" || partial || err != nil || requests.Load() != 2 {
			t.Errorf("got %q, %v, %v after %d requests", names(found), partial, err, requests.Load())
		}
	}
}

func TestAFullPageIsPartial(t *testing.T) {
	f, _ := served(t, func(w http.ResponseWriter, _ *http.Request) {
		const one = `{"lat":47.5,"lon":8.25}`
		fmt.Fprint(w, "["+strings.Repeat(one+",", 2*pageSize)+one+"]")
	})
	if found, partial, err := f.Geocode(t.Context(), "tree", field); len(found) != pageSize || !partial || err != nil {
		t.Errorf("got %d, %v, %v", len(found), partial, err)
	}
}

// slope answers with each point's latitude as its height.
func slope(w http.ResponseWriter, r *http.Request) {
	var results []string
	for location := range strings.SplitSeq(r.URL.Query().Get("locations"), "|") {
		lat, _, _ := strings.Cut(location, ",")
		results = append(results, `{"elevation":`+lat+`}`)
	}
	if len(r.URL.RequestURI()) > 1024 {
		w.WriteHeader(http.StatusRequestURITooLong)
	}
	fmt.Fprintf(w, `{"results":[%s],"status":"OK"}`, strings.Join(results, ","))
}

func transect(n int) (points []geo.LatLon) {
	for i := range n {
		points = append(points, geo.LatLon{Lat: geo.Degrees(-10 - float64(i)/8), Lon: -149.12345})
	}
	return points
}

func TestHeightsComeInOrderAndAreAskedOnce(t *testing.T) {
	f, requests := served(t, slope)
	points := append(transect(2*batch), transect(5)...)
	for range 2 {
		heights, err := f.Elevation(t.Context(), points)
		if err != nil || requests.Load() != 2 {
			t.Fatalf("%v after %d requests", err, requests.Load())
		}
		for i, p := range points {
			if float64(heights[i]) != float64(p.Lat) {
				t.Errorf("point %d has %g", i+1, heights[i])
			}
		}
	}
}

func TestABadAnswerIsAFailureThatHidesTheKey(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	say := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for want, handle := range map[string]http.HandlerFunc{
		"status 429":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"another host":    http.RedirectHandler(other.URL, http.StatusFound).ServeHTTP,
		"in a circle":     http.RedirectHandler("/again", http.StatusFound).ServeHTTP,
		"did not answer:": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"JSON":            say("<html>"),
		"more than":       say(strings.Repeat(" ", maxAnswerBytes+1)),
		"0 heights":       say(`{"results":[]}`),
		"no height":       say(`{"results":[{"elevation":null}]}`),
		"no height for":   say(`{"results":[{"elevation":-32768}]}`),
	} {
		f, _ := served(t, handle)
		_, err := f.Elevation(t.Context(), []geo.LatLon{field})
		if !fault.Is(err, Unavailable) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") || strayed.Load() {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	f, _ := served(t, say(`[{"lat":"95","lon":"8"}]`))
	if _, _, err := f.Geocode(t.Context(), "x", field); !fault.Is(err, Unavailable) {
		t.Errorf("a place off the globe gave %v", err)
	}
}

// inMemory is a source that virtual time can wait for.
type inMemory func(http.ResponseWriter, *http.Request)

func (handle inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	handle(w, r)
	if err := context.Cause(r.Context()); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func TestRequestsAreSpacedAndTimeOut(t *testing.T) {
	u, _ := ParseURL("http://map.invalid/")
	silent := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for want, handle := range map[time.Duration]inMemory{13 * politeGap: slope, requestTime: silent} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := New(Config{Elevation: u, Transport: handle}).Elevation(t.Context(), transect(MaxElevations))
			if took := time.Since(start); took != want || (err != nil) != (want == requestTime) {
				t.Errorf("took %s, want %s: %v", took, want, err)
			}
		})
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	var c cache[int, int]
	for i := range 100 {
		c.put(i, i, 10)
	}
	if last, _ := c.get(99); len(c.entries) != 10 || last != 99 {
		t.Errorf("it holds %v", c.entries)
	}
}
