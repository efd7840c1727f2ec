package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/config"
	"mavgate/internal/gate"
	"mavgate/internal/harness"
	"mavgate/internal/lifetime"
	"mavgate/internal/mcpserver"
	"mavgate/internal/metrics"
	"mavgate/internal/mission/place"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
)

// Stack is a daemon without its doors: the simulators, the gate, perception and the tools.
type Stack struct {
	// Sims are the built-in simulators, in the order of the gate's vehicles.
	Sims []*sim.Sim

	settings config.Settings
	log      *slog.Logger
	metrics  *metrics.Metrics
	gate     *gate.Gate
	catalog  *tools.Catalog
	closers  lifetime.Closers
}

// Assemble opens a stack on a state folder that nobody else uses.
func Assemble(s config.Settings, stateDir string, log *slog.Logger) (*Stack, error) {
	if s.Cluster.Credential != nil && s.Fleet.Airspace == nil && !s.Limits.ReadOnly { // it would fly unseen by the fleet
		return nil, config.Errorf("--join needs a daemon; start mavgate serve --join, and run this against it or its hub")
	}
	k := &Stack{settings: s, log: log, metrics: metrics.New()}
	o := tools.Options{Logger: log, Observe: k.observe, Files: s.Files, Places: place.New(s.Places)}
	err := k.openGate(stateDir)
	if err == nil {
		err = k.openPerception(&o)
	}
	if err != nil {
		return nil, errors.Join(err, k.Close())
	}
	k.catalog = tools.New(k.gate, o)
	return k, nil
}

// Gate is the operator's side of the stack.
func (k *Stack) Gate() *gate.Gate { return k.gate }

// Connect joins an MCP client in memory, with the rights of caller.
func (k *Stack) Connect(ctx context.Context, caller mcpserver.Caller) (*harness.Client, error) {
	near, far := mcp.NewInMemoryTransports()
	server := mcpserver.New(mcpserver.Listing(calledBy{k.catalog, caller}, k.settings.Toolsets))
	if _, err := server.Connect(ctx, far, nil); err != nil {
		return nil, err
	}
	return harness.Connect(ctx, near)
}

type calledBy struct {
	*tools.Catalog
	caller mcpserver.Caller
}

func (c calledBy) Call(ctx context.Context, call tools.Call) tools.Result {
	call.Caller, call.ReadScope, call.Vehicles = c.caller.Name, c.caller.ReadScope, c.caller.Vehicles
	return c.Catalog.Call(ctx, call)
}

// Close leaves real aircraft as they are.
func (k *Stack) Close() error { return k.closers.Close() }
