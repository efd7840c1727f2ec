// Package mav holds every message and enum of MAVLink's ardupilotmega and
// development dialects and of the dialects that they include.
//
// Names are converted mechanically: GPS_RAW_INT is [GpsRawInt] with the id
// [MsgGpsRawInt], and time_boot_ms is TimeBootMs. Enum entries are untyped
// constants under their own names.
package mav

import "sort"

//go:generate go run ../mavgen ../../../../shared/mavlink .

// A Message is the typed form of a payload.
type Message interface {
	// MsgID returns the id that frames of this message carry.
	MsgID() uint32
	// AppendPayload appends the payload at its full length, extensions included.
	AppendPayload(dst []byte) []byte
	// Unmarshal sets every field. Missing bytes read as zero, and bytes past
	// the known fields are ignored.
	Unmarshal(payload []byte)
}

// A Spec is what framing needs to know of a message.
type Spec struct {
	Name     string
	ID       uint32
	CRCExtra uint8 // a digest of the definition, which ends the checksummed bytes
	BaseLen  uint8 // payload length without extensions, as MAVLink 1 sends it
	Len      uint8 // payload length with extensions
}

// Lookup returns a message's Spec, which must not be changed, or nil for an
// unknown id.
func Lookup(id uint32) *Spec {
	if id >= uint32(len(shortIDs)) {
		return search(id)
	}
	if i := shortIDs[id]; i > 0 {
		return &specs[i-1]
	}
	return nil
}

func search(id uint32) *Spec {
	i := sort.Search(len(specs), func(i int) bool { return specs[i].ID >= id })
	if i < len(specs) && specs[i].ID == id {
		return &specs[i]
	}
	return nil
}

// Specs returns the Spec of every message, by rising id.
func Specs() []Spec { return append([]Spec(nil), specs[:]...) }

// Name returns a name such as "GPS_RAW_INT", or "" for an unknown id.
func Name(id uint32) string {
	if s := Lookup(id); s != nil {
		return s.Name
	}
	return ""
}
