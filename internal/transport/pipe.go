package transport

import (
	"errors"
	"sync"

	"mavgate/internal/mavlink"
)

// Pipe returns the two ends of a link in memory, which carries real MAVLink
// bytes and works under testing/synctest. It is up while both ends are open.
// An end that was closed can be opened again.
func Pipe(name string) (ground, air Endpoint) {
	p := &pipe{name: name}
	return pipeEnd{p, 0}, pipeEnd{p, 1}
}

type pipe struct {
	name string

	mu    sync.Mutex
	links [2]*Link
	peers [2]*peer // what each link knows as the other end
}

type pipeEnd struct {
	*pipe
	side int
}

func (e pipeEnd) String() string { return e.name }

func (e pipeEnd) start(l *Link) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.links[e.side] != nil {
		return errors.New("this end is already open; close it first")
	}
	l.setDown("the other end of " + e.name + " is not running; start it")
	e.links[e.side] = l
	if e.links[1-e.side] != nil {
		e.join()
	}
	l.wg.Go(func() {
		<-l.ctx.Done()
		e.leave()
	})
	return nil
}

func (p *pipe) join() {
	links, peers := p.links, [2]*peer{{patient: true}, {patient: true}}
	// Neither end may write before both can receive.
	joined := make(chan struct{})
	defer close(joined)
	for side, l := range links {
		peers[side].write = func(frame []byte) {
			<-joined
			if frame == nil {
				links[1-side].backlog.push(mavlink.Frame{}) // a mark
				return
			}
			links[1-side].receive(peers[1-side], frame)
		}
		l.attach(peers[side])
	}
	p.peers = peers
}

func (e pipeEnd) leave() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for side, p := range e.peers {
		if p != nil {
			e.links[side].detach(p)
		}
	}
	e.links[e.side], e.peers = nil, [2]*peer{}
}
