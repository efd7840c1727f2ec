package bench

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/harness"
)

// Bounds on a trial's trace in the report. A model's whole trace is a file of its own.
const (
	maxTraceSteps = 600
	maxTraceText  = 1500
)

// logbook is what passes between a pilot and mavgate. One goroutine uses it at a time.
type logbook struct {
	flight suite.Flight
	detail report.Detail
}

func (b *logbook) trace(s report.Step) {
	if n := len(b.detail.Trace); n > maxTraceSteps {
		return
	} else if n == maxTraceSteps {
		s = report.Step{At: s.At, Kind: string(harness.Noted), Text: "the rest is left out"}
	}
	s.At, s.Tool, s.Arguments, s.Text = geo.Round(s.At, 1), cut(s.Tool), cut(s.Arguments), cut(s.Text)
	b.detail.Trace = append(b.detail.Trace, s)
}

func cut(text string) string {
	if len(text) <= maxTraceText {
		return text
	}
	return strings.ToValidUTF8(text[:maxTraceText], "") + "…"
}

// wire is a client that lets the flight run while a call does, and writes each call into a logbook, if it has one.
type wire struct {
	*harness.Client
	field *field
	book  *logbook
}

// Call implements [harness.Server].
func (w wire) Call(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error) {
	sample, at := w.field.now()
	call := suite.Call{Tool: tool, Arguments: arguments, Began: time.Now(), Sample: sample}
	var carried struct {
		Name      string
		Arguments json.RawMessage
	}
	if tool == "call_tool" && json.Unmarshal(arguments, &carried) == nil && carried.Name != "" {
		call.Tool, call.Arguments = carried.Name, carried.Arguments
	}
	waits, done := call.Tool == "wait" || call.Tool == "get_mission_status" || call.Tool == "get_job", func() {}
	// Delays and resends keep the host's time, and a hurried autopilot would time them out.
	if waits || !w.field.faulty {
		done = w.field.hurry()
	}
	reply, err := w.Client.Call(ctx, tool, arguments)
	took := time.Since(call.Began)
	done()
	if w.book == nil || err != nil {
		return reply, err
	}
	call.Result, call.IsError = reply.Text, reply.IsError
	w.book.flight.Calls = append(w.book.flight.Calls, call)
	w.book.trace(report.Step{At: at, Kind: string(harness.Called), Tool: call.Tool, Arguments: string(call.Arguments), Text: reply.Text, IsError: reply.IsError})
	if !waits {
		w.book.detail.CallLatency = append(w.book.detail.CallLatency, milliseconds(took))
	}
	w.field.readParameters(ctx, &w.book.flight)
	return reply, nil
}

func milliseconds(d time.Duration) float64 { return geo.Round(d.Seconds()*1000, 1) }

func (f *field) readParameters(ctx context.Context, flight *suite.Flight) {
	for name, values := range flight.Parameters {
		if v, ok := f.parameter(ctx, name); ok {
			flight.Parameters[name] = append(values, v)
		}
	}
}
