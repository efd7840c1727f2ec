package cluster

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"mavgate/internal/audit"
	"mavgate/internal/layout"
	"mavgate/internal/statedir"
)

// CopyDir is the state folder, within the hub's, that holds the copy of a node's audit log.
func CopyDir(hub statedir.Dir, node string) string { return layout.Nodes.In(string(hub), node) }

// collector keeps the hub's copy of each node's audit log.
type collector struct {
	dir statedir.Dir
	// ends has a cursor for each open copy, and is read without waiting for the disk.
	ends sync.Map

	mu     sync.Mutex
	copies map[string]*nodeCopy
	closed bool
}

type nodeCopy struct {
	*audit.Copy
	// log is empty while the copy is.
	log string
}

func (c *collector) end(node string) *cursor {
	if at, ok := c.ends.Load(node); ok {
		return new(at.(cursor))
	}
	return nil
}

// look makes the end of a node's copy known.
func (c *collector) look(node string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.open(node)
	return err
}

func (c *collector) open(node string) (*nodeCopy, error) {
	if c.closed {
		return nil, audit.ErrClosed
	}
	if open := c.copies[node]; open != nil {
		return open, nil
	}
	dir := layout.Audit.In(CopyDir(c.dir, node))
	opened, err := audit.OpenCopy(dir)
	if err != nil {
		return nil, err
	}
	c.copies[node] = &nodeCopy{opened, audit.NewTail(dir).Log()}
	c.ends.Store(node, cursor{c.copies[node].log, opened.Last()})
	return c.copies[node], nil
}

// add stores a batch, and gives the records that were new. One that comes early is left for the node to send again.
func (c *collector) add(node string, b audit.Batch) ([]audit.Entry, error) {
	if id, err := hex.DecodeString(b.Log); err != nil || len(id) < logPrefix {
		return nil, fmt.Errorf("%.80q names no audit log", b.Log)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	target, err := c.open(node)
	if err == nil && target.log != "" && target.log != b.Log {
		target, err = c.swap(node, target, b.Log)
	}
	if err != nil {
		return nil, err
	}
	added, err := target.Add(b)
	if len(added) > 0 {
		target.log = b.Log
	}
	c.ends.Store(node, cursor{target.log, target.Last()})
	if errors.Is(err, audit.ErrGap) {
		return nil, nil
	}
	return added, err
}

// logPrefix is how many digits of a log's name tell its folder from another's.
const logPrefix = 12

// swap is for a node that has begun a new log. The copy of the old one is kept beside it.
func (c *collector) swap(node string, old *nodeCopy, log string) (*nodeCopy, error) {
	dir := CopyDir(c.dir, node)
	delete(c.copies, node)
	if err := errors.Join(old.Close(), os.Rename(dir, dir+"."+old.log[:logPrefix])); err != nil {
		return nil, err
	}
	if err := os.Rename(dir+"."+log[:logPrefix], dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return c.open(node)
}

func (c *collector) close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, open := range c.copies {
		err = errors.Join(err, open.Close())
	}
	return err
}
