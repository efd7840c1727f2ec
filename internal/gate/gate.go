// Package gate is the only way to a vehicle. Every action is checked against the rules, recorded, sent and then
// verified from telemetry. The code that can transmit lies under gate/internal, where nothing else can import it.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/flightlog"
	"mavgate/internal/gate/internal/forward"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/geo"
	"mavgate/internal/layout"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/spell"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

// DefaultSystemID is the id whose heartbeat feeds ArduCopter's link-loss failsafe by default.
const DefaultSystemID = 255

// VehicleConfig names a vehicle and the link that it is on.
type VehicleConfig struct {
	ID string
	// Endpoint may be that of other vehicles too, if each has a System.
	Endpoint transport.Endpoint
	// System is the autopilot's system id, or 0 for the only one heard.
	System    uint8
	Simulated bool
	// Limits are its own, or nil for the gate's.
	Limits *safety.Limits

	shares bool
}

// Config is all that the gate needs.
type Config struct {
	Vehicles   []VehicleConfig
	Limits     safety.Limits
	StateDir   string
	SystemID   uint8
	SigningKey []byte
	Logger     *slog.Logger
	// Forward is where a ground station gets the only vehicle's telemetry, or nil. With ForwardControl it commands, as the operator.
	Forward        transport.Endpoint
	ForwardControl bool

	// Separation is the least distance between aircraft, or 0. Airspace keeps their reservations; nil keeps them in memory.
	Separation geo.Meters
	Airspace   airspace.Registry
	// Lease is how long a silent agent keeps a vehicle to itself, or 0 for no leases.
	Lease time.Duration
}

// Gate guards a set of vehicles.
type Gate struct {
	stateDir      string
	approvals     approvals
	confirmations confirmations
	audit         *audit.Log
	log           *slog.Logger
	crafts        []*craft
	byID          map[string]*craft
	ids           []string
	separation    geo.Meters
	traffic       traffic
	// trunks are the links that several vehicles share.
	trunks map[transport.Endpoint]*transport.Link

	// life outlasts any request: a flight never runs on a caller's context.
	life    context.Context
	end     context.CancelCauseFunc
	closing sync.RWMutex
	workers sync.WaitGroup
}

// craft is a vehicle with what the gate keeps for it.
type craft struct {
	*vehicle.Vehicle
	id      string
	queue   queue
	grants  grants
	reading chan struct{}
	// base is the operator's standing limits, which an approved envelope can only narrow.
	base     safety.Limits
	envelope atomic.Pointer[envelope]
	// paced is set while the last motion was a goto whose speed the autopilot took.
	paced atomic.Bool
	// called is when a commander last called, in Unix nanoseconds.
	called atomic.Int64
	// intents counts the actions that have passed the gate.
	intents  atomic.Int64
	recorder atomic.Pointer[flightlog.Recorder]
	relay    atomic.Pointer[forward.Relay]
	kept     sync.Map
	lists    listTurn

	lease lease
	// lane is nil where aircraft are not kept apart, and encounters are the latest dangers from them.
	lane       *lane
	encounters atomic.Pointer[[]safety.Danger]
	// twinned is set while two aircraft answer to its system id.
	twinned atomic.Bool
}

// Open opens the links and the audit log. It does not wait for a vehicle.
func Open(c Config) (*Gate, error) {
	if err := c.Limits.Validate(); err != nil {
		return nil, err
	}
	if len(c.Vehicles) == 0 {
		return nil, errors.New("no vehicle is configured")
	}
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	if c.SystemID == 0 {
		c.SystemID = DefaultSystemID
	}
	log, err := audit.Open(layout.Audit.In(c.StateDir))
	if err != nil {
		return nil, err
	}
	g := &Gate{stateDir: c.StateDir, audit: log, log: c.Logger, byID: map[string]*craft{}, separation: c.Separation}
	if c.Airspace == nil {
		c.Airspace = &airspace.Table{}
	}
	g.life, g.end = context.WithCancelCause(context.Background())
	if c.Vehicles, err = g.share(c); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	endpoints := map[string]string{}
	for _, v := range c.Vehicles {
		if err := g.add(c, v); err != nil {
			return nil, errors.Join(err, g.Close())
		}
		endpoints[v.ID] = v.Endpoint.String()
	}
	g.recordSoon(audit.Record{Kind: "start", Detail: startDetail(c.Limits, endpoints)})
	return g, nil
}

func (g *Gate) add(c Config, v VehicleConfig) error {
	if v.Limits != nil {
		c.Limits = *v.Limits
	}
	if g.byID[v.ID] != nil {
		return fmt.Errorf("two vehicles are called %q; give each its own name", v.ID)
	}
	if err := c.Limits.Validate(); err != nil {
		return fmt.Errorf("the vehicle %q: %w", v.ID, err)
	}
	cr := &craft{id: v.ID, queue: queue{turn: make(chan struct{}, 1)}, reading: make(chan struct{}, maxReaders), base: c.Limits,
		lists: listTurn{held: make(chan struct{}, 1)}}
	if cr.lease.term = c.Lease; c.Separation > 0 {
		cr.lane = &lane{registry: c.Airspace, separation: c.Separation}
	}
	link, err := g.connect(c, v, cr)
	if err != nil {
		return err
	}
	config := vehicle.Config{ID: v.ID, Link: link, Endpoint: v.Endpoint.String(), Simulated: v.Simulated, System: v.System,
		// PX4 tells only this component why it refused a mode.
		Self:   mavlink.Address{System: c.SystemID, Component: mav.MAV_COMP_ID_MISSIONPLANNER},
		Radius: c.Limits.Radius, Logger: c.Logger}
	if !v.Simulated && !link.ReadOnly() {
		config.AnchorFile = layout.Anchors.In(c.StateDir, v.ID+".json")
	}
	cr.Vehicle = vehicle.Start(config)
	g.crafts, g.ids, g.byID[v.ID] = append(g.crafts, cr), append(g.ids, v.ID), cr
	g.restoreStop(cr)
	g.restoreFence(cr)
	g.restoreMission(cr)
	g.spawn(func() { g.attend(cr) })
	g.spawn(func() { g.monitor(cr) })
	if v.shares {
		g.spawn(func() { g.watchForTwins(cr) })
	}
	for _, work := range attendants {
		g.spawn(func() { work(g, cr) })
	}
	return g.forward(c, cr, link)
}

// spawn runs work that Close waits for. It reports false once the gate is closing.
func (g *Gate) spawn(work func()) bool {
	g.closing.RLock()
	defer g.closing.RUnlock()
	if g.life.Err() != nil {
		return false
	}
	g.workers.Go(work)
	return true
}

// Go runs work that outlives a request. Its context ends with the gate, and Close waits for it.
func (g *Gate) Go(work func(context.Context)) error {
	if !g.spawn(func() { work(g.life) }) {
		return context.Cause(g.life)
	}
	return nil
}

// Close ends every command that is being sent, and closes the links. The vehicles carry on with their last orders.
func (g *Gate) Close() error {
	g.closing.Lock()
	g.end(fault.New("daemon.stopping", "start mavgate again, and call get_telemetry", "mavgate is shutting down"))
	g.closing.Unlock()
	g.workers.Wait()
	var errs []error
	for _, c := range g.crafts {
		errs = append(errs, c.close())
	}
	for _, trunk := range g.trunks {
		errs = append(errs, trunk.Close())
	}
	return errors.Join(append(errs, g.audit.Close())...)
}

// StateDir is the folder that the gate keeps its records in.
func (g *Gate) StateDir() string { return g.stateDir }

// Vehicles lists the ids. The list is shared, and not to be changed.
func (g *Gate) Vehicles() []string { return slices.Clip(g.ids) }

// Armed lists the vehicles that are armed, or were when last heard.
func (g *Gate) Armed() []string {
	var ids []string
	for _, c := range g.crafts {
		if s := c.Snapshot(); s.Heartbeat.Value.Armed && !s.Link.Replay {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// craft finds a vehicle. With several, a call that names none is refused.
func (g *Gate) craft(id string) (*craft, error) {
	if id == "" && len(g.crafts) == 1 {
		return g.crafts[0], nil
	}
	if c := g.byID[id]; c != nil {
		return c, nil
	}
	return nil, NoSuchVehicle(id, g.ids)
}

// NoSuchVehicle refuses a name that is missing, or is not among ids. Its size does not grow with them.
func NoSuchVehicle(id string, ids []string) *fault.Fault {
	const listed, longestName = 12, 40
	remedy := "give vehicle as one of: " + strings.Join(ids[:min(len(ids), listed)], ", ")
	if len(ids) > listed {
		remedy += fmt.Sprintf(" and %d more, which get_fleet_status lists", len(ids)-listed)
	}
	if id == "" {
		return fault.New("vehicle.required", remedy, "there are %d vehicles, and the call names none", len(ids))
	}
	if len(ids) > listed {
		remedy = fmt.Sprintf("did you mean %s? Otherwise %s", spell.Nearest(id[:min(len(id), longestName)], ids), remedy)
	}
	return fault.New("vehicle.unknown", remedy, "there is no vehicle called %.40q", id)
}

// View is a read-only handle on one vehicle.
type View struct {
	gate  *Gate
	craft *craft
}

// View finds a vehicle; "" is the only one.
func (g *Gate) View(id string) (View, error) {
	c, err := g.craft(id)
	return View{gate: g, craft: c}, err
}

// Views gives every vehicle.
func (g *Gate) Views() []View {
	views := make([]View, len(g.crafts))
	for i, c := range g.crafts {
		views[i] = View{gate: g, craft: c}
	}
	return views
}

// Snapshot is what is known now.
func (v View) Snapshot() state.Snapshot { return v.craft.Snapshot() }

// Alerts are the snapshot's, with the vehicle's id.
func (v View) Alerts() (id string, alerts []state.Alert) { return v.craft.id, v.craft.Alerts() }

// Limits are what the operator allows this vehicle now.
func (v View) Limits() safety.Limits {
	s := v.Snapshot()
	return v.craft.limits(&s)
}

// Attended tells the monitor that a commander is still there.
func (v View) Attended() { v.craft.called.Store(time.Now().UnixNano()) }

// Changed is closed at the next change of the snapshot.
func (v View) Changed() <-chan struct{} { return v.craft.Changed() }
