// Package trail keeps a vehicle's reports round the moment of a picture, and reads its pose at that moment from them.
// Every time is the autopilot's own since it booted, so neither the link's delay nor a simulator's speed matters.
package trail

import (
	"cmp"
	"math"
	"slices"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Heard lists the messages that Note reads.
var Heard = []uint32{mav.MsgGlobalPositionInt, mav.MsgAttitude}

// timing is how well the moment of a picture is known, at best.
const timing = 40 * time.Millisecond

// Trail is the reports of a few seconds.
type Trail struct {
	// GimbalFrom is what the gimbal's reports count from.
	GimbalFrom state.GimbalDatum

	places            series[state.Place]
	attitudes, gimbal series[state.Attitude]
}

type series[T any] []sample[T]

type sample[T any] struct {
	at    time.Duration
	value T
}

func (s series[T]) place(at time.Duration) int {
	i, _ := slices.BinarySearchFunc(s, at, func(x sample[T], at time.Duration) int { return cmp.Compare(x.at, at) })
	return i
}

// add keeps the order of time, which a link does not.
func (s *series[T]) add(at time.Duration, value T) {
	*s = slices.Insert(*s, s.place(at), sample[T]{at, value})
}

// round gives the reports on both sides of a moment, how far between them it lies, and the share of their difference that is in doubt.
func (s series[T]) round(at time.Duration) (before, after T, share, doubt float64) {
	i := s.place(at)
	a, b := s[max(i-1, 0)], s[min(i, len(s)-1)]
	if gap := float64(b.at - a.at); gap > 0 {
		share, doubt = float64(at-a.at)/gap, min(max(0.2, float64(timing)/gap), 2)
	}
	return a.value, b.value, share, doubt
}

// Note takes a frame of the autopilot's.
func (t *Trail) Note(f mavlink.Frame) {
	switch f.MsgID {
	case mav.MsgGlobalPositionInt:
		m := mavlink.Decode[mav.GlobalPositionInt](f)
		if at := (geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)}); at.Valid() && at != (geo.LatLon{}) {
			t.places.add(time.Duration(m.TimeBootMs)*time.Millisecond, state.Place{At: at, AMSL: geo.AMSL(m.Alt) / 1000})
		}
	case mav.MsgAttitude:
		m := mavlink.Decode[mav.Attitude](f)
		degrees := func(radians float32) geo.Degrees { return geo.FromRadians(float64(radians)) }
		if geo.Finite(float64(m.Roll + m.Pitch + m.Yaw)) {
			t.attitudes.add(time.Duration(m.TimeBootMs)*time.Millisecond, state.Attitude{Roll: degrees(m.Roll), Pitch: degrees(m.Pitch), Yaw: degrees(m.Yaw)})
		}
	}
}

// NoteGimbal takes a report of the gimbal's.
func (t *Trail) NoteGimbal(at time.Duration, a state.Attitude) { t.gimbal.add(at, a) }

// Reaches reports whether both a place and an attitude have been reported at or after a moment.
func (t *Trail) Reaches(at time.Duration) bool {
	return t.places.place(at) < len(t.places) && t.attitudes.place(at) < len(t.attitudes)
}

// At is the pose at a moment that the trail reaches, with its height from home.
func (t *Trail) At(at time.Duration, home geo.AMSL) state.Viewpoint {
	from, to, share, doubt := t.places.round(at)
	east, north := from.At.To(to.At)
	up, k := to.AMSL.Over(from.AMSL), geo.Meters(share)
	v := state.Viewpoint{Point: state.Point{LatLon: from.At.Offset(east*k, north*k), Height: from.AMSL.AboveHome(home).Raised(up * k)},
		Blur: geo.Hypot(geo.Hypot(east, north), up) * geo.Meters(doubt)}
	var turn, tilt geo.Degrees
	if v.Attitude, turn, tilt = turned(t.attitudes, at); len(t.gimbal) > 0 {
		gimbal, pan, nod := turned(t.gimbal, at)
		v.Gimbal, v.GimbalFrom, turn = &gimbal, t.GimbalFrom, turn+pan
		switch t.GimbalFrom {
		case state.FromHorizon:
			tilt = nod // it takes out the airframe's lean
		case state.FromAirframe:
			gimbal, tilt = t.levelling(gimbal, at), geo.Hypot(tilt, nod)
		case state.FromEither:
			tilt = nod + geo.Hypot(v.Attitude.Roll, v.Attitude.Pitch)
		}
	}
	v.Attitude.Yaw, v.Swing = v.Attitude.Yaw.Wrap360(), geo.Hypot(turn, tilt)
	return v
}

// levelling corrects servo angles that were read off two reports: between those, the servos have followed every change of the lean.
func (t *Trail) levelling(g state.Attitude, at time.Duration) state.Attitude {
	var leans series[state.Attitude]
	for _, report := range t.gimbal {
		lean, _, _ := turned(t.attitudes, report.at)
		leans.add(report.at, lean)
	}
	assumed, _, _ := turned(leans, at)
	lean, _, _ := turned(t.attitudes, at)
	roll, pitch := float64(lean.Roll-assumed.Roll), float64(lean.Pitch-assumed.Pitch)
	sin, cos := math.Sincos(g.Yaw.Radians())
	const still geo.Degrees = 0.01 // as a gimbal with no roll axis reports
	if g.Pitch -= geo.Degrees(pitch*cos - roll*sin); geo.Abs(g.Roll) > still {
		g.Roll -= geo.Degrees(roll*cos + pitch*sin)
	}
	return g
}

// turned also gives the doubt of the yaw, and of the other two angles.
func turned(s series[state.Attitude], at time.Duration) (_ state.Attitude, yawDoubt, tiltDoubt geo.Degrees) {
	from, to, share, doubt := s.round(at)
	roll, pitch, yaw, k := (to.Roll - from.Roll).Wrap180(), to.Pitch-from.Pitch, (to.Yaw - from.Yaw).Wrap180(), geo.Degrees(share)
	return state.Attitude{Roll: from.Roll + roll*k, Pitch: from.Pitch + pitch*k, Yaw: from.Yaw + yaw*k},
		geo.Degrees(math.Abs(float64(yaw)) * doubt), geo.Hypot(roll, pitch) * geo.Degrees(doubt)
}
