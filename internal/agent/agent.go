// Package agent is the tool-calling loop: a model gets the task and the tools, and its calls are run until it is finished.
package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"mavgate/internal/harness"
	"mavgate/internal/llm"
)

// Fly has the run's model carry out its task, and leaves the aircraft safe however that ends.
func Fly(ctx context.Context, r harness.Run) harness.Outcome { return fly(ctx, harness.Begin(r)) }

func fly(ctx context.Context, s *harness.Session) harness.Outcome {
	l := &loop{Session: s, role: pilot{s}, tools: newToolbox(s, s.Gate.Tools())}
	return l.run(ctx)
}

// role is what differs between flying an aircraft and coordinating those who do.
type role interface {
	system() string
	// situation is how things stand, for the start of a conversation.
	situation(ctx context.Context) string
	// unfinished is what a model that stops must hear first, or "". It has been told so reminded times in a row.
	unfinished(ctx context.Context, reminded int) string
}

// loop is one model at work.
type loop struct {
	*harness.Session
	role  role
	tools *toolbox
	talk  conversation
	claim string
	// repairs counts the unusable turns in a row, and reminders those that ended too soon.
	repairs, reminders int
	rut                rut
}

// run works through the task, and in a chat through each message after it.
func (l *loop) run(ctx context.Context) harness.Outcome {
	for task := l.Task; ; {
		if task == "" && l.Next != nil {
			var more bool
			if task, more = l.listen(ctx); !more {
				return l.end(ctx, context.Cause(ctx))
			}
		}
		budgeted, done := l.Budgeted(ctx)
		if err := harness.Survive(func() error { return l.work(budgeted, task) }); err != nil || l.Next == nil {
			defer done()
			return l.End(budgeted, l.claim, err)
		}
		done()
		task = ""
	}
}

func (l *loop) end(ctx context.Context, err error) harness.Outcome {
	ctx, done := l.Budgeted(ctx)
	defer done()
	return l.End(ctx, l.claim, err)
}

func (l *loop) listen(ctx context.Context) (task string, more bool) {
	defer l.Waiting()()
	if task, more = l.Next(ctx); more {
		l.Emit(harness.Event{Kind: harness.Told, Text: task})
	}
	return task, more
}

// work lets the model take turns until it has finished one task.
func (l *loop) work(ctx context.Context, task string) error {
	l.claim, l.repairs, l.reminders, l.rut = "", 0, 0, rut{}
	if err := l.open(ctx, task); err != nil {
		return err
	}
	for {
		turn, err := l.ask(ctx)
		if err != nil {
			return err
		}
		l.talk.heard(turn)
		answer, err := l.answer(ctx, turn)
		if err != nil || answer.Text == "" && len(answer.Results) == 0 {
			return err
		}
		l.talk.add(answer)
	}
}

// open gives the model a task. Before the first, it makes sure that the model can take the prompt in whole.
func (l *loop) open(ctx context.Context, task string) (err error) {
	first := l.talk.window == 0
	if first {
		l.talk.Request = llm.Request{System: l.role.system(), Tools: l.tools.list}
	}
	l.talk.asked(task, l.role.situation(ctx))
	if first {
		l.talk.window, err = l.Prepare(ctx, l.talk.Request)
		err = cmp.Or(err, l.talk.roomy())
	}
	return err
}

// ask gets the next turn, in a fresh conversation if this one is full.
func (l *loop) ask(ctx context.Context) (llm.Turn, error) {
	if l.talk.full() {
		l.compact(ctx)
	}
	turn, err := l.Ask(ctx, l.talk.Request)
	if errors.Is(err, llm.ErrContext) && len(l.talk.Messages) > 1 {
		l.talk.overflowed()
		l.compact(ctx)
		return l.Ask(ctx, l.talk.Request)
	}
	return turn, err
}

func (l *loop) compact(ctx context.Context) {
	before := l.talk.size()
	l.talk.compact(l.role.situation(ctx))
	l.Note("the conversation had grown to about %d tokens, and goes on afresh from a log of about %d", before, l.talk.size())
}

// answer is what the model hears after a turn. It is empty once the model has finished.
func (l *loop) answer(ctx context.Context, turn llm.Turn) (llm.Message, error) {
	words := strings.TrimSpace(turn.Text)
	if turn.Stop == llm.Refused {
		l.claim = words
		return llm.Message{}, harness.Stop(harness.Failed, "the model refused the task (%s); reword it, or try another model", cmp.Or(turn.Why, "no reason given"))
	}
	if f := l.flawOf(turn); f != nil {
		if l.repairs++; l.repairs > mostRepairs {
			return llm.Message{}, harness.Stop(harness.Failed, "%d turns in a row %s; %s", l.repairs, f.what, f.remedy)
		}
		return l.tell(f.repair), nil
	}
	l.repairs, l.claim = 0, cmp.Or(words, l.claim)
	if len(turn.Calls) > 0 {
		return l.act(ctx, turn.Calls)
	}
	if l.NoReminders {
		return llm.Message{}, nil
	}
	reminder := l.role.unfinished(ctx, l.reminders)
	l.reminders++
	return l.tell(reminder), nil
}

// tell makes a message of the harness's own, marked so that the model does not take it for its human's.
func (l *loop) tell(text string) llm.Message {
	if text == "" {
		return llm.Message{}
	}
	l.Emit(harness.Event{Kind: harness.Told, Text: text, ByHarness: true})
	return llm.Message{Text: harnessMark + text}
}
