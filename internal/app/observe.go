package app

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"

	"mavgate/internal/console"
	"mavgate/internal/tools"
)

func (k *Stack) observe(call tools.Observed) {
	k.metrics.Observe(call)
	if k.log.Enabled(context.Background(), slog.LevelDebug) {
		k.log.Debug("call", "caller", call.Caller, "tool", call.Tool, "rule", call.Rule, "took", call.Took)
	}
}

// Checkup examines the vehicles for the operator.
func (k *Stack) Checkup(ctx context.Context) []tools.Finding { return k.catalog.Checkup(ctx) }

// serveObservers adds the routes by which the daemon itself is watched. A scrape keeps no idle daemon alive.
func (d *daemon) serveObservers(mux *http.ServeMux) {
	mux.Handle("GET /metrics", d.door.forAgents(d.metrics.Handler(d.gate)))
	mux.Handle("GET "+console.Prefix+"/checkup", d.door.forOperator(d.asClient(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(console.Checkup{Findings: d.Checkup(r.Context())}) // only a client that has gone makes this fail
	}))))
}
