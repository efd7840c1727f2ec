package gate

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// trafficLasts is how long a transponder's report counts, and trafficAhead how far its path is foreseen.
	trafficLasts, trafficAhead = 12 * time.Second, 30 * time.Second
	maxTraffic                 = 1024
)

// traffic holds the aircraft that any of the vehicles has heard by their transponders.
type traffic struct {
	airspace.Table
	mu    sync.Mutex
	heard map[string]time.Time
	swept time.Time
}

// receiver is what one vehicle has been asked, and has told, for the lookout.
type receiver struct {
	read, found, targetAsked time.Time
	asks                     int
}

func (g *Gate) listenForTraffic(c *craft, s *state.Snapshot, r *receiver) {
	const asks = 3 // nothing shows that it was heard until there is traffic
	if s.Now.Sub(r.read) < time.Second {
		return
	}
	if r.found != s.Link.Found {
		r.found, r.asks = s.Link.Found, 0
	}
	// ArduCopter names one aircraft in each turn of a stream that may be off. PX4 passes on all that it hears.
	if r.asks < asks && s.Connected() && s.Identity.Firmware == "ardupilot" && !s.Link.Replay {
		r.asks++
		_ = c.Send(exchange.StreamRequest(c.Target(), mav.MsgAdsbVehicle, lookEvery))
	}
	for _, h := range c.Latest(vehicle.AnyComponent, mav.MsgAdsbVehicle) {
		m := mavlink.Decode[mav.AdsbVehicle](h.Frame)
		at := h.At.Add(-time.Duration(m.Tslc) * time.Second)
		if room, ok := trafficRoom(m, s.Now.Sub(at)); ok && !h.At.Before(r.read) && (g.traffic.knows(room.Vehicle) || !ownTransponder(m, room, c.lane)) {
			g.traffic.add(room, at)
		}
	}
	r.read = s.Now
	g.traffic.sweep(s.Now)
}

// trafficRoom is the path of the next half minute, as wide and as tall as the kind of aircraft and its report call for.
func trafficRoom(m mav.AdsbVehicle, age time.Duration) (airspace.Reservation, bool) {
	at := airspace.Point{LatLon: geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)}, AMSL: geo.AMSL(m.Altitude) / 1000}
	if m.Flags&mav.ADSB_FLAGS_VALID_COORDS == 0 || !at.Valid() || age > trafficLasts {
		return airspace.Reservation{}, false
	}
	seconds, end := (age + trafficAhead).Seconds(), at
	if m.Flags&mav.ADSB_FLAGS_VALID_VELOCITY != 0 && m.Flags&mav.ADSB_FLAGS_VALID_HEADING != 0 {
		end.LatLon = at.Along(geo.Degrees(m.Heading)/100, geo.Meters(float64(m.HorVelocity)/100*seconds), 0)
		end.AMSL += geo.AMSL(float64(m.VerVelocity) / 100 * seconds)
	}
	leg := airspace.Between(at, end)
	leg.Wide, leg.Tall = 150, 30
	switch {
	case m.EmitterType == mav.ADSB_EMITTER_TYPE_UAV || m.EmitterType >= mav.ADSB_EMITTER_TYPE_EMERGENCY_SURFACE:
		leg.Wide, leg.Tall = 15, 15
	case m.AltitudeType == mav.ADSB_ALTITUDE_TYPE_PRESSURE_QNH:
		leg.Tall = 100 // the weather moves a barometric height
	}
	if m.Flags&mav.ADSB_FLAGS_VALID_ALTITUDE == 0 {
		leg.Tall = 20000
	}
	// Its address names it, since a callsign is a stranger's text.
	return airspace.Reservation{Vehicle: fmt.Sprintf("aircraft %06X", m.IcaoAddress), At: at, Legs: []airspace.Leg{leg},
		Doing: "flying", Moving: true, Unchecked: true}, true
}

// ownTransponder reports whether a drone's report is that of one of the fleet, which is kept apart by its own position.
// An address that has been heard away from the fleet is a stranger's, however close it then comes.
func ownTransponder(m mav.AdsbVehicle, room airspace.Reservation, l *lane) bool {
	const near, lag = 15, 2 // m, s
	samePlace := geo.Meters(near + (lag+float64(m.Tslc))*min(float64(m.HorVelocity)/100, near))
	around := airspace.Reservation{Separation: samePlace, Legs: []airspace.Leg{airspace.Between(room.At, room.At)}}
	return m.EmitterType == mav.ADSB_EMITTER_TYPE_UAV &&
		slices.ContainsFunc(l.registry.Near(around), func(r airspace.Reservation) bool { return r.At.Distance(room.At) <= samePlace })
}

func (t *traffic) knows(name string) bool {
	_, known := t.Get(name)
	return known
}

func (t *traffic) add(r airspace.Reservation, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.heard == nil {
		t.heard = map[string]time.Time{}
	}
	if last, known := t.heard[r.Vehicle]; known && !at.Before(last) || !known && len(t.heard) < maxTraffic {
		t.heard[r.Vehicle] = at
		t.Report(r)
	}
}

func (t *traffic) sweep(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.swept) < time.Second {
		return
	}
	t.swept = now
	for name, at := range t.heard {
		if now.Sub(at) > trafficLasts {
			delete(t.heard, name)
			t.Remove(name)
		}
	}
}
