package agent

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/state"
)

const (
	// mostRepairs is how many unusable turns in a row are put back to the model.
	mostRepairs = 3
	// A model is warned after warnAfter turns that brought nothing new, and stopped after stopAfter.
	warnAfter, stopAfter = 2, 5
)

// flaw is why a turn cannot be used.
type flaw struct {
	// repair is for the model. what and remedy are for the human, if the model cannot mend it.
	repair, what, remedy string
}

func (l *loop) flawOf(turn llm.Turn) *flaw {
	switch {
	case turn.Stop == llm.Truncated:
		return &flaw{"Your turn was cut off at the output limit, and none of its calls was run. Think less, and make fewer or smaller calls.",
			"were cut off at the output limit", "raise --max-output-tokens, or lower --effort"}
	case turn.Stop != llm.Finished:
		return &flaw{"Your turn was malformed (" + clip(turn.Why, longestEntry) + "), and none of its calls was run. Make a real tool call, with arguments that fit its schema.",
			"were malformed (" + cmp.Or(turn.Why, "no reason given") + ")", "try another model, or --planner"}
	case len(turn.Calls) > 0:
		return nil
	case l.writesACall(turn.Text):
		return &flaw{"You wrote a tool call as text, so nothing was run. Make it as a real tool call. If you have finished, say so in plain words.",
			"had a tool call written as text", "use a model and a server with tool calling turned on (llama.cpp needs --jinja), or --planner"}
	case strings.TrimSpace(turn.Text) == "" && l.reminders == 0:
		return &flaw{"Your turn was empty. Make your next call, or say in plain words how the task ended.", "were empty", "try another model"}
	}
	return nil
}

// writtenCall matches the name in a call's JSON, and in a line that is nothing but a call.
var writtenCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)\\{[^{}]*\"(?:name|tool|function|action)\"\\s*:\\s*\"([\\w-]+)\"|^[\\s`\\[]*([\\w-]+)\\(.*\\)[\\s`\\];]*$")
})

// writesACall reports whether text holds a call that its server failed to parse. It is never run: a model may only be quoting it.
func (l *loop) writesACall(text string) bool {
	marks := []string{"<tool_call>", "[TOOL_CALLS]", "<function=", "<|python_tag|>", "```tool_code", "<invoke name="}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) }) ||
		slices.ContainsFunc(writtenCall().FindAllStringSubmatch(text, -1), func(m []string) bool { return l.tools.has(m[1] + m[2]) })
}

// rut notices a model that goes round in circles, over one call or several.
type rut struct {
	// tried holds the calls since the last command that did something new, and last is that command with its result.
	tried map[string]bool
	last  string
	// turns counts those in a row that brought nothing new.
	turns int
}

// advances reports whether a call got anywhere. To go on waiting is normal, and so is the same move again, which ends somewhere else.
func (r *rut) advances(s *step) bool {
	call := s.tool + " " + s.arguments
	if done := call + s.reply.Text; s.command && !s.reply.IsError && done != r.last {
		r.last, r.tried = done, nil
	}
	if r.tried == nil {
		r.tried = map[string]bool{}
	}
	fresh := !r.tried[call]
	r.tried[call] = true
	waited := s.tool == "wait" && s.Of == "wait" && s.Status == state.Done
	if waited {
		clear(r.tried) // time has passed, so the same reading may be news
	}
	return fresh || waited || s.Status == state.Running
}

// circling gives a warning for a model that repeats itself, and ends the run if that does not help.
func (l *loop) circling(ctx context.Context, steps []step) (warning string, _ error) {
	l.rut.turns++
	for i := range steps {
		if l.rut.advances(&steps[i]) {
			l.rut.turns = 0
		}
		if steps[i].command && !steps[i].reply.IsError {
			l.reminders = 0
		}
	}
	if l.rut.turns < warnAfter {
		return "", nil
	}
	if l.rut.turns >= stopAfter {
		// To poll a flight that is under way is wasteful, but no reason to end it.
		if sight, err := l.Look(ctx); err != nil || !sight.Busy() {
			return "", harness.Stop(harness.Failed, "the model repeated itself for %d turns, calling %.64s; reword the task, or try another model", l.rut.turns, steps[0].tool)
		}
	}
	return "You are repeating calls that bring nothing new. After a failure, follow its remedy; to let a motion finish, call wait. " +
		"If the task cannot be done, bring the aircraft down and say why.", nil
}
