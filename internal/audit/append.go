package audit

import (
	"sync"
	"time"
)

// syncWithin is how long a record from [Log.Write] may wait for a sync that it can share.
const syncWithin = 50 * time.Millisecond

// queue holds the records that arrive while the disk is busy. Whoever gets it next writes them all, with one sync.
type queue struct {
	mu      sync.Mutex
	waiting []*queued
}

type queued struct {
	entry   Entry
	durable bool
	// These are guarded by the log's lock.
	done bool
	err  error
}

func (q *queue) add(r *queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, r)
}

func (q *queue) take() (all []*queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	all, q.waiting = q.waiting, nil
	return all
}

// Append adds a record, which is on the disk when Append returns nil. Nothing
// in r can make it fail: what is too long or not JSON is kept in part. After
// an error the next call tries afresh.
func (l *Log) Append(r Record) error { return l.add(&queued{entry: newEntry(r), durable: true}) }

// Write is Append for a record that nothing waits on. It outlasts the process at once, and a power cut a moment later.
func (l *Log) Write(r Record) error { return l.add(&queued{entry: newEntry(r)}) }

func (l *Log) add(own *queued) error {
	l.queue.add(own)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !own.done {
		batch := l.queue.take()
		err := l.commit(batch)
		for _, r := range batch {
			r.done, r.err = true, err
		}
	}
	return own.err
}

func (l *Log) commit(batch []*queued) (err error) {
	if l.closed {
		return ErrClosed
	}
	durable := false
	for _, r := range batch {
		if err == nil {
			err = l.prepare()
		}
		if err == nil {
			err = l.write(r.entry)
		}
		durable = durable || r.durable
	}
	if err == nil && durable {
		err = l.sync()
	}
	if err != nil {
		l.release()
		return l.explain(err)
	}
	if l.unsynced && l.late == nil {
		l.late = time.AfterFunc(syncWithin, l.syncLate)
	}
	return nil
}

func (l *Log) syncLate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sync() != nil {
		l.release()
	}
}
