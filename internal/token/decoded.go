package token

import (
	"bytes"
	"slices"
	"sync/atomic"
)

// lastDecoded spares each request the decoding of a file that has not changed, which for 100 tokens costs more than the call.
var lastDecoded atomic.Pointer[decoded]

type decoded struct {
	data    []byte
	entries []Entry
}

func decodeOnce(data []byte) ([]Entry, error) {
	last := lastDecoded.Load()
	if last == nil || !bytes.Equal(last.data, data) {
		entries, err := decode(data)
		if err != nil {
			return nil, err
		}
		last = &decoded{data, entries}
		lastDecoded.Store(last)
	}
	return slices.Clone(last.entries), nil
}
