// Package card is a vehicle's storage, and the protocols that reach it: MAVLink FTP, the log protocol, log streaming and the shell.
package card

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mavgate/internal/sim/onboard"
)

// Dialect is whose ways a server has.
type Dialect int

// The dialects.
const (
	ArduPilot Dialect = iota
	PX4
)

// capacity bounds what a station can write.
const capacity = 64 << 20

// Card is a tree of files in memory. Paths may begin with a slash or not.
type Card struct {
	nodes map[string]*node
}

type node struct {
	directory bool
	data      []byte
	// generate makes the content of a file that exists only while it is open. It claims the size claimed, unless that is 0.
	generate func(b *onboard.Board, query string) []byte
	claimed  int
}

// New makes an empty card.
func New() *Card { return &Card{nodes: map[string]*node{"/": {directory: true}}} }

// Formatted makes a card with what a firmware's SITL has on its own.
func Formatted(d Dialect) *Card {
	c := New()
	c.MakeDirectory(logFolder(d))
	if d == PX4 {
		c.Put("parameters.bson", []byte("\x05\x00\x00\x00\x00"))
		return c
	}
	const claimed = 100000 // by every file in @SYS
	c.MakeDirectory("terrain")
	c.Generate("@SYS/uarts.txt", claimed, func(*onboard.Board, string) []byte { return []byte("UARTV1\nSERIAL0 simulated\n") })
	c.Generate("@SYS/storage.bin", claimed, func(*onboard.Board, string) []byte { return make([]byte, 32<<10) })
	return c
}

func clean(name string) string { return path.Clean("/" + name) }

// Put stores a file, with the directories above it.
func (c *Card) Put(name string, data []byte) { c.add(name, &node{data: data}) }

// Generate adds a read-only file whose content is made at each opening, from what follows a question mark in its path.
// It claims to have the size claimed, unless that is 0.
func (c *Card) Generate(name string, claimed int, content func(b *onboard.Board, query string) []byte) {
	c.add(name, &node{generate: content, claimed: claimed})
}

// MakeDirectory adds a directory, with those above it.
func (c *Card) MakeDirectory(name string) { c.add(name, &node{directory: true}) }

func (c *Card) add(name string, n *node) {
	name = clean(name)
	for dir := path.Dir(name); c.nodes[dir] == nil; dir = path.Dir(dir) {
		c.nodes[dir] = &node{directory: true}
	}
	c.nodes[name] = n
}

// Get gives a stored file, or nothing for a directory, and whether the path exists.
func (c *Card) Get(name string) (data []byte, exists bool) {
	if n := c.nodes[clean(name)]; n != nil {
		return n.data, true
	}
	return nil, false
}

// below names all that is under a directory, at any depth, in order.
func (c *Card) below(dir string) []string {
	prefix := strings.TrimSuffix(clean(dir), "/") + "/"
	names := slices.DeleteFunc(slices.Collect(maps.Keys(c.nodes)), func(name string) bool { return name == prefix || !strings.HasPrefix(name, prefix) })
	slices.Sort(names)
	return names
}

func (c *Card) children(dir string) []string {
	dir = clean(dir)
	return slices.DeleteFunc(c.below(dir), func(name string) bool { return path.Dir(name) != dir })
}

func (c *Card) used() (bytes int) {
	const perEntry = 4096
	for _, n := range c.nodes {
		bytes += perEntry + len(n.data)
	}
	return bytes
}

func (n *node) size() int { return max(n.claimed, len(n.data)) }

func (n *node) content(b *onboard.Board, query string) []byte {
	if n.generate != nil {
		return n.generate(b, query)
	}
	return n.data
}
