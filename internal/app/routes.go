package app

import (
	"context"
	"fmt"
	"net/http"

	"mavgate/internal/console"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

func (d *daemon) routes() http.Handler {
	var backend mcpserver.Backend = stoppable{d.catalog, d.stopping}
	if d.Settings.TrustElicitation {
		backend = struct {
			*eliciting
			mcpserver.Library
		}{&eliciting{Backend: backend, approver: d.gate, notes: d.door.notes}, d.catalog}
	}
	server := mcpserver.New(mcpserver.Listing(backend, d.Settings.Toolsets))
	mcp := d.door.forAgents(d.asClient(mcpserver.Handler(server)))
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp)
	mux.Handle("/mcp/{$}", mcp)
	mux.Handle(console.Prefix+"/", d.door.forOperator(d.asClient(console.API(d))))
	mux.HandleFunc("GET /{$}", console.Page)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintln(w, `{"status":"ok"}`)
	})
	return guard(d.info.Instance, d.Settings.HTTP.Hosts, mux)
}

// asClient counts a request as activity. When the daemon stops it ends the streams, which would
// never end by themselves, and lets calls answer.
func (d *daemon) asClient(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer d.activity.begin()()
		if d.stopping.Err() != nil {
			console.Fail(w, http.StatusServiceUnavailable, "the daemon is stopping")
			return
		}
		if r.Method == http.MethodGet {
			ctx, cancel := until(r.Context(), d.stopping)
			defer cancel()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// stoppable cuts short the calls that are waiting when the daemon stops.
type stoppable struct {
	*tools.Catalog
	stopping context.Context
}

func (s stoppable) Call(ctx context.Context, call tools.Call) tools.Result {
	ctx, cancel := until(ctx, s.stopping)
	defer cancel()
	return s.Catalog.Call(ctx, call)
}

// until is ctx, ending also when other does.
func until(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(other, cancel)
	return ctx, func() { unhook(); cancel() }
}
