package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"mavgate/internal/audit"
	"mavgate/internal/cluster/access"
	"mavgate/internal/layout"
	"mavgate/internal/lifetime"
	"mavgate/internal/statedir"
)

const (
	nodeFileName = "node.json"
	nodeFormat   = 1
	batchBytes   = 64 << 10
	saveInterval = 30 * time.Second
	// longestStall bounds the wait before records that the hub lacks are sent again.
	longestStall = 2 * time.Minute
)

// nodeFile is what a node keeps between runs.
type nodeFile struct {
	Format int `json:"format"`
	// Folder tells this state folder from any other that is given the same credential.
	Folder string `json:"folder"`
	// Shipped is a record that JetStream has. An older one costs only repeats, which the hub drops.
	Shipped cursor `json:"shipped"`
}

func loadNodeFile(dir statedir.Dir) (nodeFile, error) {
	var f nodeFile
	data, err := dir.ReadFile(nodeFileName)
	if errors.Is(err, fs.ErrNotExist) {
		f = nodeFile{Format: nodeFormat, Folder: rand.Text()}
		return f, f.save(dir)
	}
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err == nil && (f.Format != nodeFormat || f.Folder == "") {
		err = fmt.Errorf("it has format %d and this mavgate reads format %d", f.Format, nodeFormat)
	}
	if err != nil {
		return f, fmt.Errorf("cannot use %s in %s (%w); restore it, or delete it and give the node a new credential", nodeFileName, dir, err)
	}
	return f, nil
}

func (f nodeFile) save(dir statedir.Dir) error {
	data, _ := json.Marshal(f) // strings and numbers
	return dir.WriteFile(nodeFileName, append(data, '\n'))
}

// records is a message of the audit stream.
type records struct {
	header
	audit.Batch
}

// shipper sends a node's audit log to the stream. The log itself is the queue, so no partition is too long for it.
type shipper struct {
	node    *Node
	tail    *audit.Tail
	saved   nodeFile
	savedAt time.Time
	at      cursor
	// copied is the last that the hub said it has, and since is when that last gave no cause for worry.
	copied   uint64
	since    time.Time
	patience time.Duration
}

func newShipper(n *Node, saved nodeFile) *shipper {
	return &shipper{node: n, tail: audit.NewTail(layout.Audit.In(string(n.Dir))), saved: saved, savedAt: time.Now(), at: saved.Shipped}
}

func (s *shipper) run(ctx context.Context) {
	for lifetime.Pause(ctx, s.node.timing.beat/2) {
		s.reconcile()
		s.ship(ctx)
		if time.Since(s.savedAt) > saveInterval {
			if err := s.save(); err != nil {
				s.node.Log.Warn("audit records will be sent again after a restart", "because", err)
			}
		}
	}
}

// reconcile goes back to the end of the hub's copy when that has stopped short: the stream has lost or dropped records.
func (s *shipper) reconcile() {
	w, _ := s.node.lastWelcome()
	if w.Copied == nil {
		s.since = time.Now()
		return
	}
	var copied uint64
	if w.Copied.Log == s.at.Log {
		copied = w.Copied.Seq
	}
	switch {
	case copied >= s.at.Seq:
		s.at.Seq, s.patience = copied, 0
	case copied != s.copied:
	case time.Since(s.since) < s.node.timing.silence+s.patience:
		return
	default:
		s.at.Seq, s.patience = copied, min(2*s.patience+s.node.timing.silence, longestStall)
	}
	s.copied, s.since = copied, time.Now()
}

// ship sends all that it can. What fails is tried again in the next round.
func (s *shipper) ship(ctx context.Context) {
	n := s.node
	if seated, _ := n.sky.standing(); !seated || !n.conn.IsConnected() {
		return
	}
	if log := s.tail.Log(); log != s.at.Log && log != "" {
		s.at = cursor{Log: log}
	}
	for {
		batch, err := s.tail.Next(s.at.Seq, batchBytes)
		if err != nil || len(batch.Lines) == 0 || batch.Log != s.at.Log {
			return
		}
		data, _ := json.Marshal(records{ownHeader(), batch}) // strings and numbers
		// A slow link may need longer for a batch than for any other exchange.
		if _, err := bounded(ctx, 5*n.timing.request, func(ctx context.Context) (*jetstream.PubAck, error) {
			return n.js.Publish(ctx, access.Audit+n.Credential.Name, data, jetstream.WithRetryAttempts(0))
		}); err != nil {
			return
		}
		s.at.Seq = batch.Last
	}
}

func (s *shipper) save() error {
	if s.savedAt = time.Now(); s.saved.Shipped == s.at {
		return nil
	}
	s.saved.Shipped = s.at
	return s.saved.save(s.node.Dir)
}

func (s *shipper) finish(ctx context.Context) error {
	s.ship(ctx)
	return s.save()
}
