// Package console is the operator's side of the daemon: the API under /api/v1, its client, and the
// page at /.
package console

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"mavgate/internal/statedir"
)

const (
	// Prefix starts every path of the API.
	Prefix = "/api/v1"

	maxRequestBytes = 4 << 10
)

// Operator is what the API asks of the daemon. An error is a refusal, worded for the operator.
type Operator interface {
	Status() (Status, error)
	Release(ReleaseRequest) error
	Shutdown(ShutdownRequest) error
}

// Status is the daemon and its vehicles.
type Status struct {
	Daemon   statedir.Daemon   `json:"daemon"`
	Vehicles []json.RawMessage `json:"vehicles"`
	// Summaries describes each vehicle in a few lines.
	Summaries []string `json:"summaries,omitempty"`
}

// ReleaseRequest gives a vehicle back to agents.
type ReleaseRequest struct {
	// Vehicle is an id, or empty for all.
	Vehicle string `json:"vehicle,omitempty"`
}

// ShutdownRequest stops the daemon.
type ShutdownRequest struct {
	// Force stops it even with a vehicle armed.
	Force bool `json:"force,omitempty"`
	// IfIdle stops only a detached daemon that has no client and nothing armed.
	IfIdle bool `json:"if_idle,omitempty"`
}

type problem struct {
	Error string `json:"error"`
}

// API serves the operator's routes to callers that bear token.
func API(op Operator, token string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Prefix+"/status", func(w http.ResponseWriter, _ *http.Request) {
		status, err := op.Status()
		if err != nil {
			Fail(w, http.StatusInternalServerError, err.Error())
			return
		}
		reply(w, http.StatusOK, status)
	})
	mux.Handle("POST "+Prefix+"/release", command(op.Release))
	mux.Handle("POST "+Prefix+"/shutdown", command(op.Shutdown))
	mux.HandleFunc("GET "+Prefix+"/attach", attach)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			Fail(w, http.StatusUnauthorized,
				"this route is the operator's; send the content of operator.token in the state folder as a bearer token")
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// command decodes a request, of which an empty body is the zero value, and runs it.
func command[T any](run func(T) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req T
		dec := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		dec.DisallowUnknownFields()
		if err := dec.Decode(&req); err != nil && !errors.Is(err, io.EOF) {
			Fail(w, http.StatusBadRequest, fmt.Sprintf("%v; send one JSON object of at most %d bytes", err, maxRequestBytes))
			return
		}
		if err := run(req); err != nil {
			Fail(w, http.StatusConflict, err.Error())
			return
		}
		reply(w, http.StatusOK, struct{}{})
	}
}

// attach stays open for as long as both ends live. That keeps a detached daemon from ending, and
// tells each end at once when the other has gone.
func attach(w http.ResponseWriter, r *http.Request) {
	w.WriteHeader(http.StatusOK)
	if http.NewResponseController(w).Flush() == nil {
		<-r.Context().Done()
	}
}

// Fail answers a request with an error in the API's form.
func Fail(w http.ResponseWriter, status int, message string) {
	reply(w, status, problem{Error: message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a client that has gone makes this fail
}
