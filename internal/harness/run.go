// Package harness holds what the loop and the planner share: the MCP client, a run's budget, events, trace and outcome,
// and the way in which a run that ends early leaves the aircraft.
package harness

import (
	"context"
	"encoding/json"
	"time"

	"mavgate/internal/llm"
)

// Run is one task for one pilot.
type Run struct {
	Task string
	// Vehicle names the aircraft on a daemon with several, and is otherwise empty.
	Vehicle string
	// Gate is mavgate, with an agent's rights and no more.
	Gate Server
	// Model is nil for a saved plan. ModelName is PROVIDER/NAME.
	Model     llm.Provider
	ModelName string
	Budget    Budget
	// OnEvent, if set, hears all that happens, in order. It must not block.
	OnEvent func(Event)
	// Thinking, if set, hears when the run begins and ends waiting for a model or a person, so that a simulator can slow down.
	Thinking func(bool)
	// Approval, if set, returns once a person has answered the approval with this id, either way, or ctx has ended.
	Approval func(ctx context.Context, id, summary string)
	// Consent, if set, is asked before a call with confirm=true goes out, and a yes covers two minutes.
	// Without it, the task itself is the human's word.
	Consent func(ctx context.Context, call string) bool
	// OnStop is what is done with an aircraft that a run leaves flying when it ends early.
	OnStop Safeguard
	// Stays is set when mavgate will end with this run, which then does not end before the aircraft is down.
	Stays bool
	// Impatient, if set, delivers each Ctrl-C that follows the end of the task. Only it cuts the securing short.
	Impatient <-chan struct{}

	// The rest is for the loop.

	// Others are further MCP servers, by name.
	Others map[string]Server
	// Next, if set, gives the human's next message once the model has finished, or false to end the run.
	Next func(ctx context.Context) (string, bool)
	// NoReminders lets a model finish with an order running or the aircraft in the air, and not be told so.
	NoReminders bool
	// HandsOver is set for one agent of several. If it finishes, its aircraft is left for [Session.Secure], or for the next task.
	HandsOver bool
	// Closing, if set, ends a run that has several aircraft: it secures them, having called over, and completes the outcome.
	Closing func(ctx context.Context, o *Outcome, over func())
}

// Safeguard says how an aircraft is left safe.
type Safeguard string

// The safeguards. None of them touches an aircraft that is coming down already, that someone else has, or that this run never commanded.
const (
	// Usual holds after an interruption, since a person is there, unless Stays is set. Otherwise it returns.
	Usual  Safeguard = ""
	Hold   Safeguard = "hold"
	Return Safeguard = "return"
	Land   Safeguard = "land"
	// HandsOff gives no command and waits for nothing, so that a trial is scored as the model left it.
	HandsOff Safeguard = "none"
)

// Budget bounds a run. A zero is the default.
type Budget struct {
	Turns int
	// Tokens counts output, and input that the provider did not have in its cache.
	Tokens int
	Time   time.Duration
	// Context is the most of the model's window that a conversation may fill, in tokens.
	Context int
}

// Kind is a kind of event.
type Kind string

// The kinds of event.
const (
	Started  Kind = "start"
	Spoke    Kind = "text" // a piece of the model's words, as it streams; a trace keeps only the whole turn
	Turned   Kind = "turn"
	Called   Kind = "call"
	Answered Kind = "result"
	Planned  Kind = "plan"
	Noted    Kind = "note"
	Ended    Kind = "end"
	Told     Kind = "user"     // a later message to the model: the human's, or with ByHarness a reminder
	Over     Kind = "over"     // the task is over, for the reason in Text if it ended early; what follows is the securing
	Securing Kind = "securing" // what the harness did, or found, as it saw the aircraft safe
)

// Event is one thing that happened in a run. Its kind says which fields are set.
type Event struct {
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Vehicle is the run's.
	Vehicle string `json:"vehicle,omitempty"`
	// Model is set at the start, where Text is the task.
	Model string `json:"model,omitempty"`
	// Took is how long the model or the tool took.
	Took time.Duration `json:"took_ns,omitempty"`
	Text string        `json:"text,omitempty"`
	Turn *llm.Turn     `json:"turn,omitempty"`
	// Step counts a plan's steps from 1.
	Step      int             `json:"step,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	// ByHarness marks a call that neither a model nor a plan asked for.
	ByHarness bool            `json:"by_harness,omitempty"`
	Plan      json.RawMessage `json:"plan,omitempty"`
	Outcome   *Outcome        `json:"outcome,omitempty"`
}

// End says why a run ended.
type End string

// The ends of a run.
const (
	// Finished means that the model stopped by itself, or that the plan's last step was confirmed. It is no judgement of the task.
	Finished       End = "finished"
	Failed         End = "failed"
	Interrupted    End = "interrupted"
	BudgetSpent    End = "budget"
	ProviderFailed End = "provider"
	// GateLost means that mavgate itself stopped answering.
	GateLost End = "gate"
)

// Outcome is how a run ended.
type Outcome struct {
	End End `json:"end"`
	// Why words any end but Finished, with its remedy.
	Why string `json:"why,omitempty"`
	// Claim is the model's last words, and Observed is what telemetry shows.
	Claim    string `json:"claim,omitempty"`
	Observed string `json:"observed"`
	// Secured says what the harness did to leave the aircraft safe, if anything.
	Secured string `json:"secured,omitempty"`
	// Final is the aircraft as last seen, if it was.
	Final    *Sight        `json:"final,omitempty"`
	Turns    int           `json:"turns"`
	Calls    int           `json:"calls"`
	Refusals int           `json:"refusals"`
	Usage    llm.Usage     `json:"usage"`
	Took     time.Duration `json:"took_ns"`
}
