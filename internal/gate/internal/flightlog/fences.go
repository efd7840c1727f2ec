package flightlog

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"mavgate/internal/textfile"
)

const (
	// FencesExtension replaces a log's in the name of the file with its [Fences].
	FencesExtension = ".fence.json"
	// FencesVersion is that of the file's format.
	FencesVersion = 1
	// MaxFencesBytes bounds that file.
	MaxFencesBytes = 16 << 20
)

// Fences is what bound a flight, of which the frames say nothing.
type Fences[T any] struct {
	Version int         `json:"version"`
	Changes []Change[T] `json:"changes"`
	// Cut is set when later changes found no room.
	Cut bool `json:"cut,omitempty"`
}

// Change is a fence that held from its time until the next one's.
type Change[T any] struct {
	Time  time.Time `json:"time"`
	Fence T         `json:"fence"`
}

// FollowFence has each flight's fence kept beside its log. The recorder asks current at every heartbeat of a flight,
// always from one goroutine, and takes nil for no news.
func (r *Recorder) FollowFence(current func() json.RawMessage) {
	if r != nil {
		r.fence.Store(&current)
	}
}

func fencesOf(log string) string { return strings.TrimSuffix(log, extension) + FencesExtension }

// fenceHistory is a flight's Fences so far.
type fenceHistory struct {
	Fences[json.RawMessage]
	size int
	// savedFor names the log beside which it lies as it is.
	savedFor string
}

func (h *fenceHistory) note(fence json.RawMessage, at time.Time) {
	const wrapping = 100 // bytes round each fence, with room for those round them all
	if n := len(h.Changes); fence == nil || h.Cut || n > 0 && bytes.Equal(fence, h.Changes[n-1].Fence) {
		return
	}
	h.size += len(fence) + wrapping
	if h.Cut, h.savedFor = h.size > MaxFencesBytes, ""; !h.Cut {
		h.Changes = append(h.Changes, Change[json.RawMessage]{at.UTC(), fence})
	}
}

func (h *fenceHistory) save(log string) error {
	if len(h.Changes) == 0 || h.savedFor == log {
		return nil
	}
	h.Version = FencesVersion
	data, err := json.Marshal(h.Fences)
	if err == nil {
		err = textfile.Replace(fencesOf(log), append(data, '\n'), false)
	}
	if err == nil {
		h.savedFor = log
	}
	return err
}
