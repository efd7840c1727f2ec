package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Version is the format that this package writes.
const Version = 1

// Limits on one record. Escaping can make text six times as long, and the sum
// of them all still fits in maxLine.
const (
	maxName    = 256
	maxMessage = 4 << 10
	maxValue   = 64 << 10 // arguments, detail or state, as JSON
	maxExcerpt = 8 << 10  // what is kept of a value that is too long
	maxLine    = 256 << 10
)

// A Record is something that happened. Every field but Kind is optional.
type Record struct {
	Kind string // "start", "intent", "outcome", "refusal" or "event"
	// ID ties an intent to its outcome.
	ID, Caller, Vehicle, Tool, Tier, RequestID string
	// Arguments are as the caller sent them, and need not be valid JSON.
	Arguments json.RawMessage
	Action    string
	// Detail and State are stored as JSON.
	Detail, State                   any
	Verdict, Rule, Outcome, Message string
	Elapsed                         time.Duration
}

// An Entry is a record as it is stored, on one line.
type Entry struct {
	Version   int             `json:"version"`
	Seq       uint64          `json:"seq"`
	Time      time.Time       `json:"time"`
	Kind      string          `json:"kind"`
	ID        string          `json:"id,omitempty"`
	Caller    string          `json:"caller,omitempty"`
	Vehicle   string          `json:"vehicle,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Tier      string          `json:"tier,omitempty"`
	RequestID string          `json:"request_id,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Action    string          `json:"action,omitempty"`
	Detail    json.RawMessage `json:"detail,omitempty"`
	State     json.RawMessage `json:"state,omitempty"`
	Verdict   string          `json:"verdict,omitempty"`
	Rule      string          `json:"rule,omitempty"`
	Outcome   string          `json:"outcome,omitempty"`
	Message   string          `json:"message,omitempty"`
	ElapsedMs float64         `json:"elapsed_ms,omitempty"`
	// Truncated names the keys that were cut, or kept as text in place of JSON.
	Truncated []string `json:"truncated,omitempty"`
	Prev      string   `json:"prev"`
	Hash      string   `json:"hash,omitempty"`
}

// A head is the end of the chain.
type head struct {
	seq  uint64
	hash string
}

const hashLen = 2 * sha256.Size

// origin comes before the first record.
var origin = head{hash: strings.Repeat("0", hashLen)}

func newEntry(r Record) Entry {
	e := Entry{Version: Version, ElapsedMs: float64(r.Elapsed.Microseconds()) / 1000}
	e.Kind = e.text("kind", r.Kind, maxName)
	e.ID = e.text("id", r.ID, maxName)
	e.Caller = e.text("caller", r.Caller, maxName)
	e.Vehicle = e.text("vehicle", r.Vehicle, maxName)
	e.Tool = e.text("tool", r.Tool, maxName)
	e.Tier = e.text("tier", r.Tier, maxName)
	e.RequestID = e.text("request_id", r.RequestID, maxName)
	e.Arguments = e.value("arguments", r.Arguments)
	e.Action = e.text("action", r.Action, maxName)
	e.Detail = e.value("detail", marshal(r.Detail))
	e.State = e.value("state", marshal(r.State))
	e.Verdict = e.text("verdict", r.Verdict, maxName)
	e.Rule = e.text("rule", r.Rule, maxName)
	e.Outcome = e.text("outcome", r.Outcome, maxName)
	e.Message = e.text("message", r.Message, maxMessage)
	return e
}

func (e *Entry) text(key, s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	e.Truncated = append(e.Truncated, key)
	return strings.ToValidUTF8(s[:limit], "")
}

// value returns raw as compact JSON or, failing that, its start as a string.
func (e *Entry) value(key string, raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	// The list adds the level of nesting that the line will, so that what is
	// written can be read back.
	compact, err := json.Marshal([]json.RawMessage{raw})
	if err == nil && len(compact) <= maxValue && utf8.Valid(compact) && json.Valid(compact) {
		return compact[1 : len(compact)-1]
	}
	e.Truncated = append(e.Truncated, key)
	return marshal(string(raw[:min(len(raw), maxExcerpt)]))
}

// A line ends with hashKey, the hash of all the bytes before it, and lineEnd.
const hashKey, lineEnd = `,"hash":"`, "\"}\n"

// seal returns e's line as the one that follows prev, and the new head.
func (e Entry) seal(prev head, now time.Time) ([]byte, head, error) {
	e.Seq, e.Prev, e.Time = prev.seq+1, prev.hash, now.UTC()
	body, err := json.Marshal(e)
	if err != nil {
		return nil, prev, err
	}
	body = body[:len(body)-1]
	hash := digest(body)
	return append(body, hashKey+hash+lineEnd...), head{e.Seq, hash}, nil
}

func digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// Reasons why a line is not a good record.
var (
	ErrTorn    = errors.New("the line was cut short by a crash or a full disk")
	ErrAltered = errors.New("the record was changed after it was written")
	ErrDamaged = errors.New("the line is not an audit record")
	ErrVersion = errors.New("the record has a format that this mavgate does not know; use a newer one")
)

// parseLine reads a line, with its newline. With ErrAltered it returns what
// the line now says.
func parseLine(line []byte) (Entry, error) {
	if !bytes.HasSuffix(line, []byte("\n")) {
		return Entry{}, ErrTorn
	}
	var e Entry
	err := json.Unmarshal(line, &e)
	if e.Version > Version {
		return Entry{}, fmt.Errorf("version %d: %w", e.Version, ErrVersion)
	}
	if err != nil || e.Seq == 0 {
		return Entry{}, ErrDamaged
	}
	body, ok := bytes.CutSuffix(line, []byte(hashKey+e.Hash+lineEnd))
	if !ok || digest(body) != e.Hash {
		return e, ErrAltered
	}
	return e, nil
}
