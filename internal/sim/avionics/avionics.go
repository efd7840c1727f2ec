// Package avionics holds the simulated parts that only listen and report: the flight timer, the ADS-B and GPS receivers, and PX4's events.
package avionics

import (
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	// These two are ArduPilot's.
	maxAircraft  = 25
	aircraftLife = 5 * time.Second

	maxCorrections = 1 << 16
)

// Receivers are the flight timer, the ADS-B receiver and the GPS receiver's input.
type Receivers struct {
	// Relays makes traffic go out as it comes in, as on PX4. ArduPilot sends one aircraft of its list for each request.
	Relays bool
	// Corrections are the latest bytes that reached the GPS receiver.
	Corrections []byte

	board     *onboard.Board
	tookOff   time.Duration
	aircraft  []sighting
	next      int
	sequence  uint8
	fragments [4][]byte
}

type sighting struct {
	mav.AdsbVehicle
	at time.Duration
}

// Step implements onboard.Device.
func (r *Receivers) Step(b *onboard.Board) {
	if r.board != b {
		*r = Receivers{Relays: r.Relays, Corrections: r.Corrections, board: b}
		b.Streams.Find(mav.MsgFlightInformation).Build = r.flight
		b.Streams.Find(mav.MsgAdsbVehicle).Build = r.nextAircraft
	}
	if b.Landed {
		r.tookOff = 0
	} else if r.tookOff == 0 {
		r.tookOff = b.Now
	}
}

func (r *Receivers) flight() mav.Message {
	m := &mav.FlightInformation{TimeBootMs: r.board.Millis(), TakeoffTimeUtc: uint64(r.tookOff.Microseconds())}
	if r.board.Armed {
		m.ArmingTimeUtc = uint64(r.board.ArmedAt.Microseconds())
	}
	return m
}

func (r *Receivers) nextAircraft() mav.Message {
	r.aircraft = slices.DeleteFunc(r.aircraft, func(s sighting) bool { return r.board.Since(s.at) > aircraftLife })
	if len(r.aircraft) == 0 {
		return nil
	}
	r.next = (r.next + 1) % len(r.aircraft)
	return new(r.aircraft[r.next].AdsbVehicle)
}

// Receive implements onboard.Device. Traffic comes over MAVLink, as it does from most real receivers.
func (r *Receivers) Receive(b *onboard.Board, f mavlink.Frame) bool {
	switch f.MsgID {
	case mav.MsgAdsbVehicle:
		m := mavlink.Decode[mav.AdsbVehicle](f)
		r.aircraft = slices.DeleteFunc(r.aircraft, func(s sighting) bool { return s.IcaoAddress == m.IcaoAddress })
		if r.Relays {
			b.Send(&m)
		} else if len(r.aircraft) < maxAircraft {
			r.aircraft = append(r.aircraft, sighting{m, b.Now})
		}
	case mav.MsgGpsRtcmData:
		r.correct(mavlink.Decode[mav.GpsRtcmData](f))
	default:
		return false
	}
	return true
}

// correct joins fragments, and passes a frame on only when all of it has come.
func (r *Receivers) correct(m mav.GpsRtcmData) {
	data := m.Data[:min(int(m.Len), len(m.Data))]
	if m.Flags&1 != 0 {
		if m.Flags>>3 != r.sequence {
			r.sequence, r.fragments = m.Flags>>3, [4][]byte{}
		}
		r.fragments[m.Flags>>1&3] = data
		last := slices.IndexFunc(r.fragments[:3], func(f []byte) bool { return len(f) < len(m.Data) })
		if last < 0 {
			last = 3
		}
		if r.fragments[last] == nil {
			return
		}
		data, r.fragments = slices.Concat(r.fragments[:last+1]...), [4][]byte{}
	}
	r.Corrections = append(r.Corrections, data...)
	r.Corrections = r.Corrections[max(len(r.Corrections)-maxCorrections, 0):]
}
