package app

import (
	"context"
	"fmt"
	"net/http"

	"mavgate/internal/console"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

// toolbox is what MCP serves.
type toolbox interface {
	mcpserver.Backend
	mcpserver.Library
}

func (d *daemon) routes() http.Handler {
	return d.doors(d.catalog, d.gate, console.API(d, d.live()))
}

// doors needs no gate of the daemon's own.
func (d *daemon) doors(box toolbox, a approver, api http.Handler) http.Handler {
	var backend mcpserver.Backend = stoppable{box, d.stopping}
	if d.Settings.TrustElicitation {
		backend = struct {
			*eliciting
			mcpserver.Library
		}{&eliciting{Backend: backend, approver: a, notes: d.door.notes}, box}
	}
	server := mcpserver.New(mcpserver.Listing(backend, d.Settings.Toolsets))
	mcp := d.door.forAgents(d.asClient(mcpserver.Handler(server)))
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp)
	mux.Handle("/mcp/{$}", mcp)
	mux.Handle(console.Prefix+"/", d.door.forOperator(d.asClient(api)))
	page := console.Page(d.Settings.Console.TilesOrigin)
	mux.Handle("GET /{$}", page)
	mux.Handle("GET /assets/{asset}", page)
	mux.Handle("POST "+console.LoginPath, d.asClient(d.login()))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintln(w, `{"status":"ok"}`)
	})
	d.serveObservers(mux)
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
	toolbox
	stopping context.Context
}

func (s stoppable) Call(ctx context.Context, call tools.Call) tools.Result {
	ctx, cancel := until(ctx, s.stopping)
	defer cancel()
	return s.toolbox.Call(ctx, call)
}

// until is ctx, ending also when other does.
func until(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(other, cancel)
	return ctx, func() { unhook(); cancel() }
}
