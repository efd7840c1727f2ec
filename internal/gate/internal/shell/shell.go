// Package shell runs one line in PX4's console, which SERIAL_CONTROL carries with no acknowledgement and no numbering.
package shell

import (
	"context"
	"regexp"
	"strings"
	"time"
	"unicode"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// MaxOutput bounds what is kept of a command's output, in bytes.
	MaxOutput = 16 << 10

	wakeTries, wakeWait = 8, time.Second
	// settle is the silence after a prompt which shows that it is the last word.
	settle    = 300 * time.Millisecond
	interrupt = "\x03"
)

var (
	escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	prompt  = regexp.MustCompile(`(nsh|pxh)> $`)
)

// Console is the autopilot's.
type Console struct {
	Port exchange.Port
	// Closer ends the session, which must happen when Port has gone dead.
	Closer exchange.Port
	Frames <-chan mavlink.Frame
}

// Output is what a command printed. Finished is set if the prompt came back.
type Output struct {
	Text     string
	Finished bool
}

// Run sends a line, which must fit one frame: a lost half would leave another command. It is never sent twice.
func (c Console) Run(ctx context.Context, line string, limit time.Duration) (Output, error) {
	var out Output
	defer func() {
		if !out.Finished {
			_ = c.send(c.Closer, interrupt, mav.SERIAL_CONTROL_FLAG_RESPOND) // closing ends the console's task too
		}
		_ = c.send(c.Closer, "", 0)
	}()
	if err := c.wake(ctx); err != nil {
		return out, err
	}
	if err := c.send(c.Port, line+"\n", mav.SERIAL_CONTROL_FLAG_RESPOND); err != nil {
		return out, err
	}
	out = c.read(ctx, limit)
	if out.Text == "" && !out.Finished {
		return out, fault.Unknown(fault.NoAnswer, "the console did not even echo the command")
	}
	if echo, rest, _ := strings.Cut(out.Text, "\n"); strings.HasSuffix(echo, line) {
		out.Text = rest
	}
	return out, nil
}

func (c Console) wake(ctx context.Context) error {
	const what = "the opening of the console"
	start := time.Now()
	for try := 0; try < wakeTries && ctx.Err() == nil; try++ {
		if err := c.send(c.Port, "\n", mav.SERIAL_CONTROL_FLAG_RESPOND); err != nil {
			return err
		}
		if c.read(ctx, wakeWait).Finished {
			return nil
		}
	}
	if ctx.Err() != nil {
		return bulk.Stopped(ctx, what)
	}
	return fault.From(bulk.Unanswered(c.Port, what, start)).Adding("the command was not sent")
}

func (c Console) send(p exchange.Port, keys string, flags uint8) error {
	to := p.Target()
	m := &mav.SerialControl{TargetSystem: to.System, TargetComponent: to.Component, Device: mav.SERIAL_CONTROL_DEV_SHELL, Flags: flags}
	if m.Count = uint8(copy(m.Data[:], keys)); int(m.Count) < len(keys) {
		return fault.New(fault.BadArguments, "shorten it", "the command does not fit one frame")
	}
	return p.Send(m)
}

// read collects output until a prompt stands at its end, the limit is reached or there is too much.
func (c Console) read(ctx context.Context, limit time.Duration) Output {
	var raw []byte
	deadline, quiet := time.After(limit), time.NewTimer(limit)
	defer quiet.Stop()
	for over := false; !over && len(raw) < MaxOutput; {
		select {
		case f := <-c.Frames:
			m := mavlink.Decode[mav.SerialControl](f)
			if m.Device == mav.SERIAL_CONTROL_DEV_SHELL && (m.TargetSystem == 0 || m.TargetSystem == c.Port.Self().System) {
				raw = append(raw, m.Data[:min(int(m.Count), len(m.Data))]...)
				quiet.Reset(settle)
			}
		case <-quiet.C:
			over = prompt.MatchString(plain(raw))
		case <-deadline:
			over = true
		case <-ctx.Done():
			over = true
		}
	}
	text := plain(raw[:min(len(raw), MaxOutput)])
	return Output{Text: prompt.ReplaceAllString(text, ""), Finished: prompt.MatchString(text)}
}

// plain takes out what would move a terminal's cursor.
func plain(raw []byte) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return -1
	}, string(escapes.ReplaceAll(raw, nil)))
}
