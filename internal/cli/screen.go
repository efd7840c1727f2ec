package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"mavgate/internal/harness"
)

const (
	// liveEvery is how often a terminal's last line is redrawn, and plainEvery how often a log gets it while an aircraft flies.
	liveEvery, plainEvery = 250 * time.Millisecond, 10 * time.Second
	// maxUnwritten bounds what waits for a reader that has stalled. The trace has it all.
	maxUnwritten = 4 << 20
	// liveVehicles is how many fit the last line.
	liveVehicles = 4

	eraseLine = "\r\x1b[K"
	// wordsMargin begins each line of a model's, so that none can pass for one of ours.
	wordsMargin = "| "
)

// tone is a terminal's code for a colour.
type tone string

const (
	plain  tone = ""
	bold   tone = "1"
	faint  tone = "2"
	red    tone = "31"
	yellow tone = "33"
)

// screen shows a run as it goes. Nothing that uses it waits for its reader, who may have pressed Ctrl-S with an aircraft in the air.
type screen struct {
	// width is nil unless this is a terminal that can redraw a line.
	width    func() int
	coloured bool
	// several is set, before the run, when several pilots share the screen.
	several bool
	// whole is set when nothing flies, and so nothing need be dropped for a slow reader.
	whole bool
	wake  chan struct{}
	done  chan struct{}

	mu        sync.Mutex
	unwritten []byte
	closed    bool
	// live is the last line, with its gist, and question the prompt that takes its place.
	live, gist, question string
	// midLine is set within a line of a model's words, and streamed once some of this turn's were shown.
	midLine, streamed bool
}

func newScreen(w io.Writer) *screen {
	s := &screen{wake: make(chan struct{}, 1), done: make(chan struct{})}
	if f, ok := w.(*os.File); ok && atTerminal(w) && os.Getenv("TERM") != "dumb" {
		s.coloured = os.Getenv("NO_COLOR") == ""
		s.width = func() int {
			width, _, _ := term.GetSize(int(f.Fd()))
			return max(width, 20)
		}
	}
	go func() {
		defer close(s.done)
		for range s.wake {
			s.mu.Lock()
			text := s.unwritten
			s.unwritten = nil
			s.mu.Unlock()
			_, _ = w.Write(text) // there is nowhere to report it
		}
	}()
	return s
}

// write needs the lock, as do redraw and endLine.
func (s *screen) write(text string) {
	if s.closed || len(s.unwritten) > maxUnwritten && !s.whole {
		return
	}
	s.unwritten = append(s.unwritten, text...)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *screen) paint(t tone, text string) string {
	if text = inert(oneLine(text)); s.coloured && t != plain {
		return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
	}
	return text
}

// endLine leaves the cursor at the start of an empty line.
func (s *screen) endLine() {
	switch {
	case s.midLine, s.question != "":
		s.write("\n")
	case s.width != nil:
		s.write(eraseLine)
	}
	s.midLine = false
}

func (s *screen) redraw() {
	switch {
	case s.question != "":
		s.write(s.paint(bold, s.question))
	case s.width != nil && !s.midLine && s.live != "":
		s.write(eraseLine + s.paint(faint, shorten(s.live, s.width()-1)))
	}
}

func (s *screen) line(t tone, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLine()
	s.write(s.paint(t, text) + "\n")
	s.redraw()
}

func (s *screen) note(text string, args ...any) { s.line(yellow, "* "+fmt.Sprintf(text, args...)) }

// words shows a piece of what a model says.
func (s *screen) words(piece string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.streamed && strings.TrimSpace(piece) == "" {
		return
	}
	s.streamed = true
	for line := range strings.Lines(strings.NewReplacer("\t", "    ", "\r", "").Replace(piece)) {
		if !s.midLine {
			s.endLine()
			s.write(s.paint(faint, wordsMargin))
		}
		s.write(inert(line))
		s.midLine = !strings.HasSuffix(line, "\n")
	}
}

// endWords ends a turn, and reports whether its words were shown as they came.
func (s *screen) endWords() (streamed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		s.endLine()
	}
	streamed, s.streamed = s.streamed, false
	return streamed
}

func (s *screen) prompt(question string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLine()
	if s.width != nil && s.live != "" {
		s.write(s.paint(faint, s.live) + "\n")
	}
	s.question = question
	s.redraw()
}

// answered ends a prompt. A typed answer has ended its own line.
func (s *screen) answered(typed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.question = ""; !typed {
		s.write("\n")
	}
}

// follow shows height and battery until it is stopped.
func (s *screen) follow(ctx context.Context, gate harness.Server, vehicles []string) (stop func() error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	every := plainEvery
	if s.width != nil {
		every = liveEvery
	}
	var following sync.WaitGroup
	following.Go(func() {
		tick := time.NewTicker(every)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				s.setLive(liveLine(ctx, gate, vehicles[:min(len(vehicles), liveVehicles)]))
			}
		}
	})
	return func() error {
		cancel()
		following.Wait()
		return nil
	}
}

// setLive takes a new last line. Its gist is what is worth breaking into a prompt for, and is empty while nothing flies.
func (s *screen) setLive(text, gist string) {
	s.mu.Lock()
	news := s.question != "" && gist != s.gist
	s.live, s.gist = text, gist
	free := s.question == "" && !s.midLine
	if free {
		s.redraw()
	}
	s.mu.Unlock()
	if news || free && gist != "" && s.width == nil {
		s.line(faint, "  "+text)
	}
}

func liveLine(ctx context.Context, gate harness.Server, vehicles []string) (line, gist string) {
	var parts []string
	for _, id := range vehicles {
		sight, err := harness.Look(ctx, gate, id)
		text := vitals(sight.Height, sight.Battery)
		switch {
		case err != nil || !sight.Connected:
			text = "NO CONTACT"
		case sight.Taken():
			text += ", the " + sight.Control + " has control"
		case len(vehicles) > 1:
		case sight.Busy():
			text += ", " + sight.Order + ": " + sight.Detail
		case sight.Down():
			text += ", disarmed"
		default:
			text += ", " + string(sight.Mode)
		}
		if parts = append(parts, "["+id+": "+text+"]"); !sight.Down() {
			gist += fmt.Sprint(id, sight.Connected, sight.Control, int(*cmp.Or(sight.Battery, new(0.0))/10))
		}
	}
	return strings.Join(parts, " "), gist
}

func vitals(height, battery *float64) string {
	number := func(format string, v *float64) string {
		if v == nil {
			return "?"
		}
		return strings.Replace(fmt.Sprintf(format, *v), "-0.0", "0.0", 1)
	}
	return fmt.Sprintf("%s m up, battery %s %%", number("%.1f", height), number("%.0f", battery))
}

// close returns once all has been written.
func (s *screen) close() error {
	s.mu.Lock()
	s.endLine()
	s.closed = true
	close(s.wake)
	s.mu.Unlock()
	<-s.done
	return nil
}

// shorten cuts text to a number of characters.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return text
}
