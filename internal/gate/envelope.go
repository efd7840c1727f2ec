package gate

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const longestEnvelope = 24 * time.Hour

// Envelope is a standing approval: inside it, launches need no more. A zero limit is the daemon's own.
type Envelope struct {
	Radius      geo.Meters
	Zones       *fence.Fence
	MaxAltitude geo.AboveHome
	MaxSpeed    geo.Speed
	Duration    time.Duration
}

type envelope struct {
	limits safety.Limits
	until  time.Time
}

// open reports whether launches are approved.
func (e *envelope) open(s *state.Snapshot) bool { return e != nil && s.Now.Before(e.until) }

// binds reports whether its limits hold. They go on holding for a flight that outlasts it, which the monitor brings home,
// and for a command that is on its way: a launch allowed in its last moment has not armed the vehicle yet.
func (e *envelope) binds(s *state.Snapshot) bool {
	return e.open(s) || e != nil && (s.Heartbeat.Value.Armed || s.Pending != "")
}

func (c *craft) limits(s *state.Snapshot) safety.Limits {
	l := c.approved(s)
	l.Zones = l.Zones.Join(c.drawnZones())
	return l
}

// approved is the limits of the envelope while it binds, and otherwise those of the settings.
func (c *craft) approved(s *state.Snapshot) safety.Limits {
	e := c.envelope.Load()
	if e.binds(s) {
		return e.limits
	}
	c.envelope.CompareAndSwap(e, nil) // so that it does not bind the next flight
	return c.base
}

// ApproveEnvelope approves every launch for a time, and narrows the limits for as long.
func (g *Gate) ApproveEnvelope(vehicle string, e Envelope) error {
	c, err := g.craft(vehicle)
	if err != nil {
		return err
	}
	l, s := c.base, c.Snapshot()
	l.Radius, l.MaxAltitude, l.MaxSpeed = cmp.Or(e.Radius, l.Radius), cmp.Or(e.MaxAltitude, l.MaxAltitude), cmp.Or(e.MaxSpeed, l.MaxSpeed)
	switch {
	case e.Duration <= 0 || e.Duration > longestEnvelope:
		return fmt.Errorf("an envelope lasts for more than 0 and at most %s, not %s", longestEnvelope, e.Duration)
	case l.Radius > c.base.Radius || l.MaxAltitude > c.base.MaxAltitude || l.MaxSpeed > c.base.MaxSpeed:
		return fmt.Errorf("an envelope cannot be wider than the daemon's limits: %g m radius, %g m high, %g m/s", c.base.Radius, c.base.MaxAltitude, c.base.MaxSpeed)
	}
	// mavgate leads a return below the envelope's ceiling. A failsafe's own return stays below the daemon's.
	l.ReturnCeiling = c.base.MaxAltitude
	for _, z := range e.Zones.Zones() {
		l.Zones = l.Zones.With(z)
	}
	if err := l.Validate(); err != nil {
		return err
	}
	c.envelope.Store(&envelope{limits: l, until: s.Now.Add(e.Duration)})
	c.grants.revoke() // it may replace a longer one
	c.Alert("envelope.approved", fmt.Sprintf("the operator approved launches for %s, within %g m, %g m high, %g m/s and %d zones",
		e.Duration, l.Radius, l.MaxAltitude, l.MaxSpeed, len(l.Zones.Zones())))
	return nil
}

// RevokeEnvelope ends the envelope now. The monitor brings a flying vehicle home.
func (g *Gate) RevokeEnvelope(vehicle string) error {
	c, err := g.craft(vehicle)
	if err != nil {
		return err
	}
	if !c.endEnvelope() {
		return errors.New("no envelope is approved")
	}
	return nil
}

func (c *craft) endEnvelope() bool {
	e, s := c.envelope.Load(), c.Snapshot()
	if !e.open(&s) {
		return false
	}
	c.envelope.Store(&envelope{limits: e.limits, until: s.Now})
	c.grants.revoke()
	c.Alert("envelope.revoked", "the operator took back the approved envelope")
	return true
}

// EnvelopeLeft is how long launches stay approved, or 0.
func (v View) EnvelopeLeft() time.Duration {
	if e := v.craft.envelope.Load(); e != nil {
		return max(time.Until(e.until), 0)
	}
	return 0
}
