package app

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/statedir"
	"mavgate/internal/token"
)

func recordedNotes() (*notes, *[]string) {
	var written []string
	return &notes{write: func(_, kind, message string) { written = append(written, kind+": "+message) }}, &written
}

func newDoor(t *testing.T) (*door, string) {
	t.Helper()
	n, _ := recordedNotes()
	t.Cleanup(n.flush)
	d := &door{operator: "op", agent: "ag", store: token.Store{Dir: statedir.Dir(t.TempDir())}, notes: n}
	secret, err := d.store.Add(t.Context(), "scout", token.Read)
	if err != nil {
		t.Fatal(err)
	}
	return d, secret
}

func TestLosingTheTokenFileOpensNothing(t *testing.T) {
	d, secret := newDoor(t)
	if c, err := d.identify(secret, true); err != nil || c.Name != "scout" || !c.ReadScope {
		t.Fatalf("got %+v, %v", c, err)
	}
	if err := os.Remove(filepath.Join(string(d.store.Dir), "tokens.json")); err != nil {
		t.Fatal(err)
	}
	if c, err := d.identify("", false); err == nil {
		t.Errorf("admitted %+v", c)
	}
}

func TestRevocationEndsAnOpenRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, secret := newDoor(t)
		r := httptest.NewRequest(http.MethodGet, "/mcp", nil)
		r.Header.Set("Authorization", "bearer "+secret)
		d.forAgents(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if time.Sleep(time.Second); r.Context().Err() != nil {
				t.Fatal("the request ended while its token was good")
			}
			if err := d.store.Revoke(t.Context(), "scout"); err != nil {
				t.Fatal(err)
			}
			if time.Sleep(recheckInterval + 1); r.Context().Err() == nil {
				t.Error("the request outlasted its token")
			}
		})).ServeHTTP(httptest.NewRecorder(), r)
	})
}

func TestNotesAreBoundedAndTheRestCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, written := recordedNotes()
		for range notesPerWindow + 90 {
			n.add("", "token.rejected", "x")
		}
		time.Sleep(noteWindow + 1)
		n.add("", "token.rejected", "later")
		n.flush()
		if rest := (*written)[notesPerWindow:]; len(rest) != 2 || !strings.Contains(rest[0], "90 more") || !strings.Contains(rest[1], "later") {
			t.Errorf("after the first %d came %q", notesPerWindow, rest)
		}
	})
}

func TestHostAndOrigin(t *testing.T) {
	handler := guard("", []string{"drone.example.net"}, http.NotFoundHandler())
	reached := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("10.8.0.1"), Port: 8765})
	for _, c := range []struct {
		url, origin string
		admitted    bool
	}{
		{"http://10.8.0.1:8765", "", true},
		{"http://10.8.0.1:8765", "http://10.8.0.1:8765", true},
		{"http://10.8.0.2:8765", "", false},
		{"http://Drone.example.net.:8765", "", true},
		{"http://drone.example.net", "https://drone.example.net", true},
		{"http://drone.example.net.example.com", "", false},
		{"https://drone.example.net:8765", "https://drone.example.net:8765", true},
		{"https://drone.example.net:8765", "http://drone.example.net:8765", false},
		{"https://drone.example.net:8765", "https://drone.example.net", false},
		{"http://10.8.0.1:8765", "http://localhost:8765", false},
		{"http://[::1]:8765", "http://localhost:8765", true},
		{"http://localhost:8765", "http://drone.example.net:8765", false},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(reached, http.MethodGet, c.url, nil)
		if c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		if handler.ServeHTTP(w, r); (w.Code != http.StatusForbidden) != c.admitted {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

// pipes is a listener whose connections are in memory.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestASlowBodyIsCutOffAndASlowAnswerIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.ReadAll(r.Body); err != nil {
				w.WriteHeader(http.StatusRequestTimeout)
			} else if time.Sleep(time.Hour); r.Context().Err() != nil {
				w.WriteHeader(http.StatusGone)
			}
		}))
		listener := make(pipes)
		go server.Serve(listener) //nolint:errcheck // it ends with Close
		defer server.Close()
		var got []int
		for _, body := range []string{"{", "{}"} {
			near, far := net.Pipe()
			listener <- far
			fmt.Fprint(near, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n"+body)
			resp, err := http.ReadResponse(bufio.NewReader(near), nil)
			if err != nil {
				t.Fatal(err)
			}
			resp.Body.Close()
			near.Close()
			got = append(got, resp.StatusCode)
		}
		if want := []int{http.StatusRequestTimeout, http.StatusOK}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
