// Package console is the operator's side of the daemon: the API under /api/v1, its client, and the
// page at /.
package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"mavgate/internal/fault"
)

const (
	// Prefix starts every path of the API.
	Prefix = "/api/v1"

	// maxRequestBytes has room for an envelope with the largest fence.
	maxRequestBytes = 1 << 20
)

type problem struct {
	Error string `json:"error"`
}

// API serves the operator's routes. The caller checks the operator's token.
func API(op Operator, live *Live) http.Handler {
	mux := http.NewServeMux()
	live.register(mux, op)
	stop := func(req StopRequest) (Stopped, error) {
		stopped, err := op.Stop(req)
		if err == nil && live.Tasks != nil {
			err = live.Tasks.Cancel(req.Target) // or it would fly on at the release
		}
		return stopped, err
	}
	mux.HandleFunc("GET "+Prefix+"/status", func(w http.ResponseWriter, _ *http.Request) {
		status, err := op.Status()
		if err != nil {
			Fail(w, http.StatusInternalServerError, err.Error())
			return
		}
		reply(w, http.StatusOK, status)
	})
	mux.HandleFunc("GET "+Prefix+"/approvals", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, Waiting{Approvals: op.Approvals()})
	})
	for path, handler := range map[string]http.Handler{
		"/approve": answering(op.Approve), "/deny": answering(op.Deny),
		"/envelope": command(op.ApproveEnvelope), "/envelope/revoke": command(op.RevokeEnvelope),
		"/stop": answering(stop), "/release": command(op.Release),
		"/anchor": answering(op.Anchor), "/fence/mirror": answering(op.MirrorFence),
		"/shutdown": command(op.Shutdown),
	} {
		mux.Handle("POST "+Prefix+path, handler)
	}
	if hub, ok := op.(Hub); ok {
		mux.Handle("POST "+Prefix+"/node/revoke", command(hub.RevokeNode))
	}
	mux.HandleFunc("GET "+Prefix+"/attach", attach)
	return mux
}

// command is answering, for a request that gives nothing back.
func command[T any](run func(T) error) http.HandlerFunc {
	return answering(func(req T) (struct{}, error) { return struct{}{}, run(req) })
}

// answering decodes a request, of which an empty body is the zero value, and runs it.
func answering[T, R any](run func(T) (R, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req T
		if decode(w, r, &req, maxRequestBytes) {
			asking(func(*http.Request) (R, error) { return run(req) })(w, r)
		}
	}
}

func decode(w http.ResponseWriter, r *http.Request, into any, limit int64) bool {
	dec := json.NewDecoder(http.MaxBytesReader(w, r.Body, limit))
	dec.DisallowUnknownFields()
	if err := dec.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		Fail(w, http.StatusBadRequest, fmt.Sprintf("%v; send one JSON object of at most %d bytes", err, limit))
		return false
	}
	return true
}

// asking answers with a value, or with a refusal.
func asking[R any](run func(*http.Request) (R, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := run(r)
		if err != nil {
			refuse(w, err)
			return
		}
		reply(w, http.StatusOK, answer)
	}
}

func refuse(w http.ResponseWriter, err error) { Fail(w, http.StatusConflict, explained(err)) }

// explained is an error with its remedy.
func explained(err error) string {
	switch f, ok := errors.AsType[*fault.Fault](err); {
	case !ok || f.Remedy == "":
		return err.Error()
	case f.Rule == "owner.operator" || f.Rule == "lease.held": // whose remedies are for a model
		return err.Error() + "; release the aircraft first"
	default:
		return err.Error() + "; " + f.Remedy
	}
}

// prefixed makes "GET /flights" a pattern of the API.
func prefixed(route string) string { return strings.Replace(route, " ", " "+Prefix, 1) }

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
