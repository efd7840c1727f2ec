package order

import (
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Arrival must be tight enough that a 1 m move is not over before it starts, and must survive an estimate that wanders
// by a metre. So each axis has two tolerances, which scale with how far the vehicle had to go along it. The tight one
// needs a moment. The loose one needs a stay long enough to show that the controller has done what it can.
const (
	tightStay = 600 * time.Millisecond
	looseStay = 5 * time.Second

	tightSpeed, looseSpeed geo.Speed = 0.35, 1
	// An axis with less than negligible to cover is only being kept.
	negligible geo.Meters = 0.5
	// Gusts and the estimate's noise keep a hovering vehicle no closer than this.
	closest geo.Meters = 0.6
	loosest geo.Meters = 1.5
)

type tolerance struct{ tight, loose geo.Meters }

func toleranceFor(way geo.Meters) tolerance {
	if way < negligible {
		return tolerance{tight: 1, loose: loosest}
	}
	return tolerance{tight: min(way/5, 0.5), loose: min(max(way/2, closest), loosest)}
}

type arrival struct {
	to         state.Place
	across, up tolerance
	tight      steady
	loose      mostly
}

func newArrival(from, to state.Place) arrival {
	return arrival{to: to, across: toleranceFor(from.At.Distance(to.At)), up: toleranceFor(geo.Abs(to.AMSL.Over(from.AMSL)))}
}

func (a *arrival) gap(p state.Position) (across, up geo.Meters) {
	return p.At.Distance(a.to.At), geo.Abs(a.to.AMSL.Over(p.AMSL))
}

func (a *arrival) reached(now time.Duration, p state.Position) bool {
	across, up := a.gap(p)
	speed := geo.Hypot(p.GroundSpeed(), p.Up)
	tight := a.tight.held(now, across <= a.across.tight && up <= a.up.tight && speed <= tightSpeed)
	loose := a.loose.held(now, across <= a.across.loose && up <= a.up.loose && speed <= looseSpeed)
	return tight >= tightStay || loose >= looseStay
}

// headway notices a vehicle that has stopped getting closer.
type headway struct {
	best, worst geo.Meters
	last        time.Duration
	begun       bool
}

// stalled is how long the remaining way has not shrunk. Coming back from an overshoot counts, but only by more than noise.
func (h *headway) stalled(now time.Duration, remaining geo.Meters) time.Duration {
	const gain, regain geo.Meters = 0.3, 2
	h.worst = max(h.worst, remaining)
	if !h.begun || remaining <= h.best-gain || remaining <= h.worst-regain {
		*h = headway{best: remaining, worst: remaining, last: now, begun: true}
	}
	return now - h.last
}
