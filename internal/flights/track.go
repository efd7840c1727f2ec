package flights

import (
	"errors"
	"io"
	"math"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// finestStep is the least time between samples. It doubles whenever there would be more than maxSamples.
	finestStep = 190 * time.Millisecond
	maxSamples = 40000
	// longestGap is the longest step of a clock that is taken for time passing.
	longestGap = time.Hour
	// hovering is the speed under which a change of place is the estimate's noise, and no distance flown.
	hovering geo.Speed = 0.3

	vehicleText = "vehicle.text"
	maxTexts    = maxEvents / 5
	maxTextLen  = 400
)

// tracker is a Flight in the making, from the first autopilot in a log.
type tracker struct {
	Flight
	autopilot *mavlink.Address
	now       Sample
	step      time.Duration

	elapsed, sampled, armedFor time.Duration
	bootMs                     uint32
	firstCharge                *float64
	textID                     uint16
}

func newTracker(start time.Time, autopilot *mavlink.Address) *tracker {
	return &tracker{step: finestStep, autopilot: autopilot,
		Flight: Flight{Samples: []Sample{}, Events: []Event{}, Fences: []Fence{}, Summary: Summary{Start: start.UTC(), Problems: []string{}}}}
}

// readTrack with lastOnly is for the recorder's logs. Each is of one flight, but an old one may begin with the end of another.
func readTrack(r io.Reader, lastOnly bool) (*Flight, error) {
	records := mavlink.NewTlogReader(r)
	record, err := records.Next()
	t := newTracker(record.Time, nil)
	var sinceLanding *tracker
	for ; err == nil; record, err = records.Next() {
		wasArmed := t.now.Armed
		if t.take(record); lastOnly && wasArmed && !t.now.Armed {
			sinceLanding = newTracker(record.Time, t.autopilot)
		}
		if sinceLanding == nil {
			continue
		}
		if sinceLanding.take(record); t.now.Armed {
			t, sinceLanding = sinceLanding, nil
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, err
	case t.autopilot == nil:
		return nil, errors.New("it holds no autopilot's heartbeat; mavgate log summary says what it does hold")
	case len(t.Samples) == 0:
		t.Problems = append(t.Problems, "the vehicle reported no position on the globe, so there is no track")
	}
	if s := records.Stats; s.Rejected > s.Unknown || s.Noise > 0 {
		t.Problems = append(t.Problems, "parts of the log are damaged, and were skipped; mavgate log summary counts them")
	}
	t.Seconds, t.Distance, t.Unfinished = geo.Round(t.armedFor.Seconds(), 1), geo.Round(t.Distance, 0), t.now.Armed
	return &t.Flight, nil
}

func (t *tracker) take(r mavlink.Record) {
	f := r.Frame
	t.end = r.Time
	if t.autopilot == nil && f.MsgID == mav.MsgHeartbeat && mavlink.IsAutopilot(mavlink.Decode[mav.Heartbeat](f)) {
		t.autopilot = new(f.Source)
	}
	if t.autopilot == nil || f.Source != *t.autopilot {
		return
	}
	switch f.MsgID {
	case mav.MsgHeartbeat:
		beat := mavlink.Decode[mav.Heartbeat](f)
		identity, mode := gate.ReadHeartbeat(beat)
		t.Firmware, t.now.Mode, t.now.Armed = identity.Firmware, mode.Name, beat.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED != 0
	case mav.MsgSysStatus:
		t.battery(mavlink.Decode[mav.SysStatus](f))
	case mav.MsgGlobalPositionInt:
		t.position(mavlink.Decode[mav.GlobalPositionInt](f), r.Time)
	case mav.MsgStatustext:
		t.text(mavlink.Decode[mav.Statustext](f), r.Time)
	}
}

func (t *tracker) battery(m mav.SysStatus) {
	if m.VoltageBattery == 0 || m.BatteryRemaining < 0 || m.BatteryRemaining > 100 {
		t.now.Battery = nil
		return
	}
	t.now.Battery = new(float64(m.BatteryRemaining))
	if t.firstCharge == nil {
		t.firstCharge = t.now.Battery
	}
	t.BatteryUsed = new(max(*t.firstCharge-*t.now.Battery, 0))
}

// advance goes by the vehicle's clock, and over a reboot by the recorder's. It reports false for a frame that came late.
func (t *tracker) advance(bootMs uint32, at time.Time) bool {
	step := time.Duration(int64(bootMs)-int64(t.bootMs)) * time.Millisecond
	switch {
	case t.now.Time.IsZero():
		step = 0
	case step <= 0 && step > -2*time.Second:
		return false
	case step < 0 || step > longestGap:
		step = min(max(at.Sub(t.now.Time), 0), longestGap)
	}
	if t.elapsed += step; t.now.Armed {
		t.armedFor += step
	}
	t.bootMs, t.now.Time = bootMs, at
	return true
}

func (t *tracker) position(m mav.GlobalPositionInt, at time.Time) {
	place, s := geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)}, &t.now
	if !t.advance(m.TimeBootMs, at) || place == (geo.LatLon{}) || !place.Valid() { // 0, 0 stands for no fix
		return
	}
	before := s.LatLon
	s.Seconds, s.LatLon = geo.Round(t.elapsed.Seconds(), 2), place
	s.Height, s.AMSL = geo.Round(geo.AboveHome(m.RelativeAlt)/1000, 2), geo.Round(geo.AMSL(m.Alt)/1000, 2)
	s.Speed, s.Heading = geo.Round(geo.Hypot(geo.Speed(m.Vx), geo.Speed(m.Vy))/100, 2), nil
	if m.Hdg != math.MaxUint16 {
		s.Heading = new(geo.Degrees(m.Hdg) / 100)
	}
	if s.Armed {
		raise(&t.MaxHeight, geo.Round(s.Height, 1))
		raise(&t.MaxSpeed, geo.Round(s.Speed, 1))
		if len(t.Samples) > 0 && s.Speed >= hovering {
			t.Distance += before.Distance(place)
		}
	}
	if len(t.Samples) > 0 && t.elapsed-t.sampled < t.step {
		return
	}
	if len(t.Samples) == maxSamples {
		t.Samples, t.step = Thinned(t.Samples), 2*t.step
	}
	t.Samples, t.sampled = append(t.Samples, *s), t.elapsed
}

// Thinned is every second point of a track, from the first.
func Thinned[T any](points []T) []T {
	kept := make([]T, 0, cap(points))
	for i := 0; i < len(points); i += 2 {
		kept = append(kept, points[i])
	}
	return kept
}

func raise[T ~float64](highest **T, v T) {
	if *highest == nil || v > **highest {
		*highest = new(v)
	}
}

// text keeps warnings and worse, and joins the chunks of a long one.
func (t *tracker) text(m mav.Statustext, at time.Time) {
	words, n := mavlink.Text(m.Text[:]), len(t.Events)
	switch {
	case m.Severity > mav.MAV_SEVERITY_WARNING:
	case m.Id != 0 && m.Id == t.textID && m.ChunkSeq > 0 && n > 0:
		if last := &t.Events[n-1]; len(last.Message) < maxTextLen {
			last.Message += words
		}
	case n < maxTexts:
		t.textID, t.Events = m.Id, append(t.Events, Event{Time: at.UTC(), Kind: Alert, Title: vehicleText, Message: words})
	}
}
