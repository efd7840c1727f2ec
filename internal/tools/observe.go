package tools

import (
	"encoding/json"
	"time"
)

// Observed is a call that has ended.
type Observed struct {
	// Tool is one of ours, or "unknown", so that a caller cannot make up names for the metrics.
	Caller, Tool string
	// Rule is that of a failure, and otherwise empty.
	Rule string
	Took time.Duration
}

func (c *Catalog) report(in *invocation, r Result, began time.Time) {
	if c.observe == nil {
		return
	}
	o := Observed{Caller: in.Caller, Tool: "unknown", Took: time.Since(began)}
	if find(in.Name) != nil {
		o.Tool = in.Name
	}
	if r.IsError {
		var failure struct{ Rule string }
		_ = json.Unmarshal(r.JSON, &failure) // we wrote it
		o.Rule = failure.Rule
	}
	c.observe(o)
}
