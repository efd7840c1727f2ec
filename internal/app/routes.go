package app

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/mcpserver"
	"mavgate/internal/tools"
)

const (
	headerTimeout    = 5 * time.Second
	keepAliveTimeout = 2 * time.Minute
	maxHeaderBytes   = 32 << 10
)

func (d *daemon) routes() http.Handler {
	server := mcpserver.New(mcpserver.Listing(stoppable{d.catalog, d.stopping}, d.Settings.Toolsets))
	mcp := d.asClient(mcpserver.Handler(server))
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp)
	mux.Handle("/mcp/{$}", mcp)
	mux.Handle(console.Prefix+"/", d.asClient(console.API(d, d.token)))
	mux.HandleFunc("GET /{$}", console.Page)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintln(w, `{"status":"ok"}`)
	})
	return guard(d.info.Instance, mux)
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

// guard keeps web pages out, whatever the method: a page in the operator's browser can reach
// loopback directly, or under a name of its own that it points there.
func guard(instance string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		host := &url.URL{Host: r.Host}
		switch meant := r.Header.Get(console.InstanceHeader); {
		case !config.IsLoopback(host.Hostname()):
			console.Fail(w, http.StatusForbidden, "the Host header does not name this machine; use 127.0.0.1 or localhost")
		case !ownOrigin(r.Header.Values("Origin"), host.Port()):
			console.Fail(w, http.StatusForbidden, "pages from other origins may not use this daemon; connect from an MCP client")
		case meant != "" && meant != instance:
			console.Fail(w, http.StatusMisdirectedRequest, "another daemon now has this address")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// ownOrigin holds for a client that is no browser, and for a page that this server served.
func ownOrigin(origins []string, port string) bool {
	for _, origin := range origins {
		u, err := url.Parse(origin)
		if err != nil || u.Scheme != "http" || !config.IsLoopback(u.Hostname()) || u.Port() != port {
			return false
		}
	}
	return true
}
