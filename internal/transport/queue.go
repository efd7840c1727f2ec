package transport

import (
	"sync"
	"sync/atomic"
)

// A queue is a bounded FIFO with one reader. Unlike a buffered channel it
// takes memory only for what is waiting, so its bound can be generous.
type queue[T any] struct {
	limit   int64
	waiting atomic.Int64 // pushed, and not yet handed to the reader
	wake    chan struct{}

	mu     sync.Mutex
	items  []T
	closed bool
}

// keptCapacity is the largest batch whose memory a queue keeps for the next.
const keptCapacity = 1024

func newQueue[T any](limit int64) *queue[T] {
	return &queue[T]{limit: limit, wake: make(chan struct{}, 1)}
}

func (q *queue[T]) full() bool { return q.waiting.Load() >= q.limit }

// push never blocks. It fails when the queue is full or closed.
func (q *queue[T]) push(item T) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || q.full() {
		return false
	}
	q.items = append(q.items, item)
	q.waiting.Add(1)
	q.signal()
	return true
}

func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.signal()
}

func (q *queue[T]) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// all yields items as they come, until the queue is closed and empty.
func (q *queue[T]) all(yield func(T) bool) {
	var batch []T
	for closed := false; !closed; {
		<-q.wake
		q.mu.Lock()
		batch, q.items, closed = q.items, batch[:0], q.closed
		q.mu.Unlock()
		for _, item := range batch {
			q.waiting.Add(-1)
			if !yield(item) {
				return
			}
		}
		clear(batch)
		if cap(batch) > keptCapacity {
			batch = nil
		}
	}
}
