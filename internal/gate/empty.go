package gate

import (
	"context"
	"log/slog"

	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/layout"
)

// OpenEmpty opens a gate with no vehicle. A hub keeps its own audit log with one, and can reach no aircraft by it.
func OpenEmpty(stateDir string, logger *slog.Logger) (*Gate, error) {
	log, err := audit.Open(layout.Audit.In(stateDir))
	if err != nil {
		return nil, err
	}
	g := &Gate{stateDir: stateDir, audit: log, log: logger}
	g.life, g.end = context.WithCancelCause(context.Background())
	g.recordSoon(audit.Record{Kind: "start"})
	return g, nil
}

// Undelivered records a command that did not reach the gate of its vehicle, or may not have.
func (g *Gate) Undelivered(r Request, why error) {
	f := fault.From(why)
	if !f.OutcomeUnknown {
		g.Refused(r, why)
		return
	}
	record := r.auditRecord("outcome")
	record.Outcome, record.Rule, record.Message = "unknown", f.Rule, f.Cause
	g.recordSoon(record)
}

// NoteOf is [Gate.Note] for an event of a vehicle that another gate guards.
func (g *Gate) NoteOf(vehicle, caller, kind, message string) {
	g.recordSoon(audit.Record{Kind: "event", Vehicle: vehicle, Caller: caller, Outcome: kind, Message: message})
}
