package vehicle

import (
	"slices"

	"mavgate/internal/mavlink"
)

// listenerQueue is how many frames an exchange may fall behind by. It asks again for what it misses.
const listenerQueue = 64

// AnyComponent makes a listener hear the whole of the vehicle's system.
const AnyComponent = 0

type listener struct {
	hears  func(mavlink.Address) bool
	ids    []uint32
	frames chan mavlink.Frame
}

// Listen delivers the autopilot's frames of the given kinds until stop is called.
func (v *Vehicle) Listen(ids ...uint32) (frames <-chan mavlink.Frame, stop func()) {
	return v.listen(func(from mavlink.Address) bool { return from == v.target() }, 0, ids)
}

// ListenTo is Listen for one component of the vehicle's system, with a longer queue if one is given. No ids mean all.
func (v *Vehicle) ListenTo(component uint8, queue int, ids ...uint32) (frames <-chan mavlink.Frame, stop func()) {
	return v.listen(func(from mavlink.Address) bool { return component == AnyComponent || component == from.Component }, queue, ids)
}

func (v *Vehicle) listen(hears func(mavlink.Address) bool, queue int, ids []uint32) (<-chan mavlink.Frame, func()) {
	l := &listener{hears: hears, ids: ids, frames: make(chan mavlink.Frame, max(queue, listenerQueue))}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.listeners = append(v.listeners, l)
	return l.frames, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.listeners = slices.DeleteFunc(v.listeners, func(x *listener) bool { return x == l })
	}
}

func (v *Vehicle) deliver(f mavlink.Frame) {
	for _, l := range v.listeners {
		if l.hears(f.Source) && (len(l.ids) == 0 || slices.Contains(l.ids, f.MsgID)) {
			select {
			case l.frames <- f:
			default:
			}
		}
	}
}
