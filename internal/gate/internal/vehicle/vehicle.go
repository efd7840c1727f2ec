// Package vehicle keeps the state of one aircraft: one goroutine reads its link and is the only one to apply telemetry.
package vehicle

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

const (
	tickEvery  = 250 * time.Millisecond
	keptAlerts = 32
)

// Config describes one vehicle.
type Config struct {
	ID        string
	Link      *transport.Link
	Endpoint  string
	Simulated bool
	Self      mavlink.Address
	// System is the autopilot's system id, or 0 for the first one heard.
	System uint8
	// AnchorFile keeps the geofence's centre over restarts; "" keeps it in memory.
	AnchorFile string
	Radius     geo.Meters
	Logger     *slog.Logger
}

// Notice is something for the gate: an event to record, or an action that an order needs.
type Notice struct {
	Kind, Message string
	Then          action.Action
	// Order is the one that needs Then.
	Order state.Order
}

// Vehicle is one aircraft on one link.
type Vehicle struct {
	config  Config
	notices chan Notice
	done    chan struct{}

	// mu guards what follows. It is never held across a wait.
	mu        sync.Mutex
	now       state.Snapshot
	changed   chan struct{}
	listeners []*listener
	reader    autopilot.Reader

	contact  contact
	sequence sequence
	clock    clock
	control  control
	orders   orders
	texts    assembler
	upkeep   upkeep
	anchor   anchor
	latest   map[heardKind]*Heard
	journal  journal
	lockstep lockstep

	// routine is set by a change for which work in the background need not wake, and woken is the clock when it last did.
	routine bool
	woken   time.Duration
}

// Start begins to read the link, which it owns from now on.
func Start(c Config) *Vehicle {
	v := &Vehicle{config: c, notices: make(chan Notice, 2*keptAlerts), done: make(chan struct{})}
	v.now = state.Snapshot{ID: c.ID, Now: time.Now(), Mission: state.Mission{Status: state.None}, Order: state.Order{Status: state.None},
		Link: state.Link{Endpoint: c.Endpoint, Simulated: c.Simulated, Replay: c.Link.ReadOnly(), Opened: time.Now()}}
	v.control.asked = map[uint32]moment{}
	v.loadAnchor()
	go v.run()
	return v
}

// Close closes the link.
func (v *Vehicle) Close() error {
	err := v.config.Link.Close()
	<-v.done
	return err
}

func (v *Vehicle) run() {
	defer close(v.done)
	tick := time.NewTicker(tickEvery)
	defer tick.Stop()
	v.step(v.tick)
	for {
		select {
		case f, open := <-v.config.Link.Frames():
			if !open {
				v.saveAnchor()
				return
			}
			if transport.IsMark(f) {
				v.marked()
				continue
			}
			v.step(func() { v.receive(f); v.routine = v.isRoutine(f) })
		case <-tick.C:
			v.step(v.tick)
			v.saveAnchor()
		}
	}
}

// step survives a panic: an aircraft may be up, and hold, land and return need this goroutine.
func (v *Vehicle) step(change func()) {
	defer func() {
		if p := recover(); p != nil {
			v.config.Logger.Error("telemetry handling panicked", "vehicle", v.config.ID, "panic", p, "stack", string(debug.Stack()))
		}
	}()
	v.update(change)
}

// update makes a change and wakes whoever waits for one.
func (v *Vehicle) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.now.Now = time.Now()
	v.routine = false
	change()
	if v.changed != nil && (!v.routine || v.lockstep.wanted) {
		v.woken = v.now.Clock
		close(v.changed)
		v.changed = nil
		v.lockstep.woke()
	}
}

// isRoutine spares a fleet most of its wakings. What such a frame says is seen with the next position.
func (v *Vehicle) isRoutine(f mavlink.Frame) bool {
	const longest = 120 * time.Millisecond
	return f.MsgID != mav.MsgGlobalPositionInt && f.MsgID != mav.MsgHeartbeat && v.now.Clock-v.woken < longest
}

func (v *Vehicle) tick() {
	v.watchContact()
	if !v.now.Link.Replay {
		v.beat()
		v.maintain()
	}
}

// Snapshot is what is known now.
func (v *Vehicle) Snapshot() state.Snapshot {
	v.mu.Lock()
	s := v.now
	v.mu.Unlock()
	s.Now = time.Now()
	if !s.Connected() {
		s.Link.Problem, s.Link.Remedy = diagnose(&s, v.config.Link.Stats(), v.config.System)
	}
	return s
}

// Changed is closed at the next change of state, which is at most a fraction of a second away.
func (v *Vehicle) Changed() <-chan struct{} { return v.nextChange(true) }

// Watching is Changed for work in the background, which keeps pace with a simulator in lockstep and does not drive it.
func (v *Vehicle) Watching() <-chan struct{} { return v.nextChange(false) }

func (v *Vehicle) nextChange(wanted bool) <-chan struct{} {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.changed == nil {
		v.changed = make(chan struct{})
	}
	v.cameBack(wanted)
	return v.changed
}

// Notices delivers what the gate must record or do.
func (v *Vehicle) Notices() <-chan Notice { return v.notices }

// Reader is the vehicle's interpreter, or nil before its first heartbeat.
func (v *Vehicle) Reader() autopilot.Reader {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.reader
}

// Self is the address that mavgate sends from.
func (v *Vehicle) Self() mavlink.Address { return v.config.Self }

// Target is the autopilot's exact address. Commands are never broadcast.
func (v *Vehicle) Target() mavlink.Address {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.target()
}

func (v *Vehicle) target() mavlink.Address {
	return mavlink.Address{System: v.now.Identity.System, Component: v.now.Identity.Component}
}

// Send queues a message on the link.
func (v *Vehicle) Send(m mav.Message) error { return v.SendAs(v.config.Self, m) }

// SendAs is Send under another address.
func (v *Vehicle) SendAs(from mavlink.Address, m mav.Message) error {
	err := v.config.Link.Send(from, m)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, transport.ErrReadOnly):
		return fault.New("link.read_only", "connect to a vehicle, or use --sim", "%s is a recording, which cannot be asked anything", v.config.Endpoint)
	}
	return fault.New(fault.LinkDown, "call get_connection_status, and try again once the link is back", "nothing can be sent on %s: %v", v.config.Endpoint, err)
}

// Alert tells every caller something.
func (v *Vehicle) Alert(kind, message string) { v.update(func() { v.alert(kind, "%s", message) }) }

func (v *Vehicle) alert(kind, message string, args ...any) {
	a := state.Alert{ID: 1, At: v.now.Now, Kind: kind, Message: fmt.Sprintf(message, args...)}
	if n := len(v.now.Alerts); n > 0 {
		a.ID = v.now.Alerts[n-1].ID + 1
	}
	v.now.Alerts = keep(v.now.Alerts, a, keptAlerts)
	v.notify(Notice{Kind: kind, Message: a.Message})
}

func (v *Vehicle) notify(n Notice) {
	select {
	case v.notices <- n:
	default:
		v.config.Logger.Warn("an event was not recorded: too many at once", "vehicle", v.config.ID, "kind", n.Kind, "message", n.Message)
	}
}

// keep returns a new list of the latest items, since snapshots share the old one.
func keep[T any](list []T, item T, limit int) []T {
	return append(slices.Clone(list[max(len(list)-limit+1, 0):]), item)
}
