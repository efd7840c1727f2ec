package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"mavgate/internal/gate"
	"mavgate/internal/lifetime"
)

const (
	// settleInput is how long input must be silent before a question is put.
	settleInput   = 30 * time.Millisecond
	approvalsPoll = 250 * time.Millisecond
)

// person is whoever types on standard input.
type person struct {
	screen *screen
	// present is set when that is a terminal. Only then is a question put.
	present bool
	// lines starts reading at its first use, since a read stops a job in the background.
	lines func() <-chan string
	// turn lets one question be open at a time.
	turn chan struct{}
	// failed says why lines was closed, if input did not simply end.
	failed error
}

// atTerminal is stricter than isTerminal, which takes /dev/null for one.
func atTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func newPerson(stdin io.Reader, s *screen) *person {
	p := &person{screen: s, present: atTerminal(stdin), turn: make(chan struct{}, 1)}
	p.lines = sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			scanner := bufio.NewScanner(stdin)
			for scanner.Buffer(nil, maxTask); scanner.Scan(); {
				lines <- strings.TrimSpace(scanner.Text())
			}
			p.failed = scanner.Err()
		}()
		return lines
	})
	return p
}

// read gives the next line, or false at the end of input or of ctx.
func (p *person) read(ctx context.Context, prompt string) (line string, ok bool) {
	if p.present {
		p.screen.prompt(prompt)
		defer func() { p.screen.answered(ok) }()
	}
	select {
	case line, ok = <-p.lines():
	case <-ctx.Done():
	}
	return line, ok
}

// ask puts a question. What was typed before it was shown is no answer to it.
func (p *person) ask(ctx context.Context, question string) (yes, answered bool) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return false, false
	}
	for early := true; early; {
		select {
		case _, early = <-p.lines():
		case <-time.After(settleInput):
			early = false
		}
	}
	line, answered := p.read(ctx, question+" [y/N] ")
	return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes"), answered
}

// consent asks whether a real aircraft may launch.
func (p *person) consent(ctx context.Context, call string) bool {
	if !p.present {
		p.screen.note("this would launch a real aircraft, and there is no terminal at which to ask; add --yes to agree beforehand")
		return false
	}
	yes, _ := p.ask(ctx, "This starts the motors of a REAL aircraft: "+shorten(call, 300)+". Is it safe to launch?")
	return yes
}

// approval returns once a request has been answered, at this terminal or anywhere else.
func (c *cockpit) approval(ctx context.Context, id, summary string) {
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer cancel()
	if c.person.present && c.gate.api != nil {
		asking.Go(func() { c.answer(ctx, id, summary) })
	} else {
		c.screen.note("the operator answers with `mavgate approve %s` or `mavgate deny %[1]s`", id)
	}
	for c.gate.waits(ctx, id) {
		if !lifetime.Pause(ctx, approvalsPoll) {
			return
		}
	}
}

func (c *cockpit) answer(ctx context.Context, id, summary string) {
	yes, answered := c.person.ask(ctx, "As the operator, do you approve this: "+summary+"?")
	decide := c.gate.api.Deny
	if yes {
		decide = c.gate.api.Approve
	}
	if answered {
		if _, err := decide(context.WithoutCancel(ctx), id); err != nil {
			c.screen.note("%v", err)
		}
	}
}

// waits reports whether a request may still be before the operator. A remote mavgate tells of an answer only in an alert.
func (g *reached) waits(ctx context.Context, id string) bool {
	if g.api != nil {
		waiting, err := g.api.Approvals(ctx)
		return err == nil && slices.ContainsFunc(waiting.Approvals, func(a gate.Approval) bool { return a.ID == id })
	}
	return !slices.ContainsFunc(g.flown, func(vehicle string) bool {
		status, err := g.client.Read(ctx, vehicle, "status")
		return err != nil || strings.Contains(string(status), "request "+id+" was ")
	})
}

// message gives the next line of a chat.
func (p *person) message(ctx context.Context) (line string, more bool) {
	for line == "" {
		if line, more = p.read(ctx, "you> "); !more {
			if ctx.Err() == nil && p.failed != nil {
				p.screen.note("the chat ends, since its input cannot be read (%v); a line may have %d bytes", p.failed, maxTask)
			}
			return "", false
		}
	}
	if !p.present {
		p.screen.line(plain, "you> "+line)
	}
	return line, line != "/quit" && line != "/exit"
}
