package harness

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"mavgate/internal/llm"
)

// maxTrace bounds a trace that is read, and maxLine one of its events.
const maxTrace, maxLine = 256 << 20, 16 << 20

// ReadTrace reads a trace's events. A last line that a crash has cut is left out.
func ReadTrace(path string) ([]Event, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the trace: %w; mavgate trace list shows those there are", err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a trace's file", path)
	case info.Size() > maxTrace:
		return nil, fmt.Errorf("%s is over %d MiB, which is too large for a trace", path, maxTrace>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the trace: %w", err)
	}
	defer file.Close()
	events, err := readEvents(io.LimitReader(file, maxTrace))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return events, nil
}

func readEvents(r io.Reader) (events []Event, _ error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	var h header
	if !lines.Scan() || json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")), &h) != nil || h.Format != traceFormat {
		return nil, errors.New("this is not a trace; give a UTF-8 file as fly, chat or run wrote it in the state folder's traces")
	}
	if h.Version != traceVersion {
		return nil, fmt.Errorf("the trace has version %d, and this mavgate reads version %d; upgrade it", h.Version, traceVersion)
	}
	var damaged error
	for n := 2; lines.Scan(); n++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if damaged != nil {
			return nil, damaged
		}
		var e Event
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil || e.Kind == "" || e.Kind == Turned && e.Turn == nil {
			damaged = fmt.Errorf("line %d is no event; the trace has been edited or damaged", n)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); !ok || syntax.Offset < int64(len(lines.Bytes())) {
				return nil, damaged // and not merely cut
			}
		} else {
			events = append(events, e)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("a line is over %d MiB, or cannot be read: %w", maxLine>>20, err)
	}
	return events, nil
}

// Replay is a provider that gives the turns of a trace again, in order, whatever it is asked.
type Replay struct {
	mu    sync.Mutex
	turns []llm.Turn
	given int
}

// NewReplay takes the turns of one pilot.
func NewReplay(events []Event) (*Replay, error) {
	r := &Replay{}
	for _, e := range events {
		if e.Vehicle != events[0].Vehicle {
			return nil, errors.New("the trace has several pilots, and only a single one's can be replayed")
		}
		if e.Kind == Turned {
			r.turns = append(r.turns, *e.Turn)
		}
	}
	if len(r.turns) == 0 {
		return nil, errors.New("the trace has no turn of a model's to replay")
	}
	return r, nil
}

// Complete implements [llm.Provider]. A replay costs nothing, so its turns report no tokens.
func (r *Replay) Complete(_ context.Context, request llm.Request) (llm.Turn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.given == len(r.turns) {
		return llm.Turn{}, fmt.Errorf("the trace ends after %d turns, and this flight needs more; replay it with the settings that it was made with", r.given)
	}
	turn := r.turns[r.given]
	r.given++
	turn.Usage, turn.Calls = llm.Usage{}, slices.Clone(turn.Calls)
	if request.OnText != nil && turn.Text != "" {
		request.OnText(turn.Text)
	}
	return turn, nil
}
