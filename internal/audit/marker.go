package audit

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// The marker names the last record that reached the disk, so that a log without its last lines differs
// from one that never had them. It is written after that record and not synced: a crash leaves it behind, never ahead.
const (
	markerName = "head.json"
	// markerLen is fixed, so that each marker overwrites the last in place and needs no free space.
	markerLen = 128
)

type marker struct {
	Version int    `json:"version"`
	Seq     uint64 `json:"seq"`
	Hash    string `json:"hash"`
}

// markerFile stays open, since opening it costs more than writing it, unless someone has removed or replaced it.
type markerFile struct {
	file   *os.File
	opened os.FileInfo
}

// write cannot fail an Append, whose record is safe by now. A marker that stays behind only proves less.
func (m *markerFile) write(dir string, h head) {
	path := filepath.Join(dir, markerName)
	if info, err := os.Stat(path); err != nil || !os.SameFile(info, m.opened) {
		m.close()
		if m.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return
		}
		m.opened, _ = m.file.Stat() // without it, the next write opens the file anew
	}
	text, _ := json.Marshal(marker{Version: 1, Seq: h.seq, Hash: h.hash}) // numbers and a string
	_, _ = m.file.WriteAt(fmt.Appendf(nil, "%-*s\n", markerLen-1, text), 0)
}

func (m *markerFile) close() {
	if m.file != nil {
		m.file.Close()
	}
	*m = markerFile{}
}

// readMarker returns the origin when there is no usable marker.
func readMarker(dir string) head {
	f, err := os.Open(filepath.Join(dir, markerName))
	if err != nil {
		return origin
	}
	defer f.Close()
	var m marker
	if json.NewDecoder(io.LimitReader(f, markerLen)).Decode(&m) != nil || m.Version != 1 || m.Seq == 0 || len(m.Hash) != hashLen {
		return origin
	}
	return head{m.Seq, m.Hash}
}

// missesEnd reports whether a log that ends at last lacks records up to the marked one. A torn line
// passes for the one record after last: a disk that loses power may undo a write that it had confirmed.
func missesEnd(marked, last head, torn bool) bool {
	return marked.seq > last.seq && (!torn || marked.seq > last.seq+1)
}
