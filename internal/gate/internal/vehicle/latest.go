package vehicle

import (
	"cmp"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// keptKinds bounds the latest frames, among which each aircraft of the traffic counts.
	keptKinds  = 512
	rateWindow = 2 * time.Second
)

// Heard is the latest frame of one kind from one sender.
type Heard struct {
	mavlink.Frame
	At time.Time
	// Hz is how often it came lately, in host time; 0 until that has been measured.
	Hz float64

	kind  heardKind
	since time.Time
	count int
}

type heardKind struct {
	from mavlink.Address
	id   uint32
	// instance tells apart the batteries, sensors and aircraft that share a message.
	instance uint32
}

func kindOf(f mavlink.Frame) heardKind {
	k := heardKind{from: f.Source, id: f.MsgID}
	switch f.MsgID {
	case mav.MsgBatteryStatus:
		k.instance = uint32(mavlink.Decode[mav.BatteryStatus](f).Id)
	case mav.MsgDistanceSensor:
		m := mavlink.Decode[mav.DistanceSensor](f)
		k.instance = uint32(m.Id)<<8 | uint32(m.Orientation)
	case mav.MsgServoOutputRaw:
		k.instance = uint32(mavlink.Decode[mav.ServoOutputRaw](f).Port)
	case mav.MsgAdsbVehicle:
		k.instance = mavlink.Decode[mav.AdsbVehicle](f).IcaoAddress
	case mav.MsgMessageInterval:
		k.instance = uint32(mavlink.Decode[mav.MessageInterval](f).MessageId)
	}
	return k
}

// remember keeps a frame of the vehicle's system. Radios and ADS-B receivers speak under system ids of their own.
func (v *Vehicle) remember(f mavlink.Frame) {
	ours, now := f.Source.System == v.now.Identity.System, v.now.Now
	switch {
	case !ours && f.MsgID != mav.MsgRadioStatus && f.MsgID != mav.MsgAdsbVehicle:
		return
	case f.MsgID == mav.MsgEvent && f.Source == v.target():
		v.journal.event(mavlink.Decode[mav.Event](f), &v.now)
	case f.MsgID == mav.MsgStatustext && f.Source != v.target():
		v.hearComponent(f.Source.Component, mavlink.Decode[mav.Statustext](f))
	}
	kind := kindOf(f)
	h := v.latest[kind]
	if h == nil {
		v.makeRoom()
		h = &Heard{kind: kind}
		v.latest[kind] = h
	}
	if h.count++; now.Sub(h.At) > 3*state.StaleAfter {
		h.Hz, h.since, h.count = 0, now, 0
	} else if window := now.Sub(h.since); window >= rateWindow {
		h.Hz, h.since, h.count = float64(h.count)/window.Seconds(), now, 0
	}
	h.Frame, h.At = f, now
}

func (v *Vehicle) makeRoom() {
	if v.latest == nil {
		v.latest = map[heardKind]*Heard{}
	}
	if len(v.latest) < keptKinds {
		return
	}
	var oldest *Heard
	for _, h := range v.latest {
		if oldest == nil || h.At.Before(oldest.At) {
			oldest = h
		}
	}
	delete(v.latest, oldest.kind)
}

// Latest gives the last frame of each kind that a component has sent since the autopilot booted. No ids mean all.
func (v *Vehicle) Latest(component uint8, ids ...uint32) []Heard {
	v.mu.Lock()
	defer v.mu.Unlock()
	var list []Heard
	for kind, h := range v.latest {
		from := component == AnyComponent || kind.from == mavlink.Address{System: v.now.Identity.System, Component: component}
		if from && (len(ids) == 0 || slices.Contains(ids, kind.id)) {
			list = append(list, *h)
		}
	}
	slices.SortFunc(list, func(a, b Heard) int {
		return cmp.Or(cmp.Compare(a.MsgID, b.MsgID), cmp.Compare(a.Source.Component, b.Source.Component), cmp.Compare(a.kind.instance, b.kind.instance))
	})
	return list
}
