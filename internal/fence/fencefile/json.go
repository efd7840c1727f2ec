package fencefile

import (
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

// order is where the latitude stands in a pair.
type order int

const (
	latFirst order = iota
	lonFirst
)

func (r *reader) jsonPosition(v *textfile.Value, o order) (geo.LatLon, error) {
	if n := len(v.Members); v.Kind != textfile.Array || n < 2 || n > 3 || v.Members[0].Text == "" || v.Members[1].Text == "" {
		return geo.LatLon{}, v.Errorf("%s is not a position; give a list of two numbers, or three with a height", textfile.Quote(v.String()))
	}
	if len(v.Members) == 3 {
		r.noteHeight(v.Members[2].Text)
	}
	p, err := Position(v.Members[o].Text, v.Members[1-o].Text)
	return p, textfile.AtLine(v.Line, err)
}

func (r *reader) jsonRing(v *textfile.Value, o order) ([]geo.LatLon, error) {
	if len(v.Members) == 0 {
		return nil, v.Errorf("an outline has no positions; draw it again or remove it")
	}
	ring := make([]geo.LatLon, len(v.Members))
	for i, m := range v.Members {
		var err error
		if ring[i], err = r.jsonPosition(m, o); err != nil {
			return nil, err
		}
	}
	return ring, nil
}
