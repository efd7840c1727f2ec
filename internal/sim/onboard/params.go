package onboard

import (
	"fmt"
	"math"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// Param is a parameter's index in its Table.
type Param int

// Definition describes a parameter.
type Definition struct {
	Name    string
	Type    uint8 // MAV_PARAM_TYPE
	Default float64
}

// Table lists a firmware's parameters.
type Table []Definition

func (t *Table) add(name string, kind uint8, value float64) Param {
	*t = append(*t, Definition{Name: name, Type: kind, Default: value})
	return Param(len(*t) - 1)
}

// Int8 declares a parameter.
func (t *Table) Int8(name string, v int8) Param {
	return t.add(name, mav.MAV_PARAM_TYPE_INT8, float64(v))
}

// Int16 declares a parameter.
func (t *Table) Int16(name string, v int16) Param {
	return t.add(name, mav.MAV_PARAM_TYPE_INT16, float64(v))
}

// Int32 declares a parameter.
func (t *Table) Int32(name string, v int32) Param {
	return t.add(name, mav.MAV_PARAM_TYPE_INT32, float64(v))
}

// Float declares a parameter.
func (t *Table) Float(name string, v float32) Param {
	return t.add(name, mav.MAV_PARAM_TYPE_REAL32, float64(v))
}

// Float reports whether the parameter holds a float32.
func (d Definition) Float() bool { return d.Type == mav.MAV_PARAM_TYPE_REAL32 }

// limit is the largest value of the parameter's type.
func (d Definition) limit() float64 {
	switch d.Type {
	case mav.MAV_PARAM_TYPE_INT8:
		return math.MaxInt8
	case mav.MAV_PARAM_TYPE_INT16:
		return math.MaxInt16
	case mav.MAV_PARAM_TYPE_INT32:
		return math.MaxInt32
	default:
		return math.MaxFloat32
	}
}

// fit is v as the parameter's type holds it.
func (d Definition) fit(v float64) float64 {
	if d.Float() {
		return float64(float32(v))
	}
	return math.Trunc(airframe.Clamp(v, -d.limit()-1, d.limit()))
}

// Params is the parameter storage.
type Params struct {
	Table   Table
	stored  []float64
	working []float64 // as stored, but the default in place of NaN or infinity
}

// NewParams returns fresh storage.
func NewParams(t Table) *Params {
	p := &Params{Table: t, stored: make([]float64, len(t)), working: make([]float64, len(t))}
	for i, d := range t {
		p.Store(Param(i), d.Default)
	}
	return p
}

// Add declares a device's parameter, unless the firmware has it already.
func (p *Params) Add(name string, kind uint8, value float64) Param {
	id, ok := p.Find(name)
	if !ok {
		p.Table = slices.Clip(p.Table) // the firmware's table is shared
		id = p.Table.add(name, kind, value)
		p.stored, p.working = append(p.stored, 0), append(p.working, 0)
		p.Store(id, value)
	}
	return id
}

// Find looks a parameter up by its exact name.
func (p *Params) Find(name string) (Param, bool) {
	i := slices.IndexFunc(p.Table, func(d Definition) bool { return d.Name == name })
	return Param(i), i >= 0
}

// Stored is the value in storage.
func (p *Params) Stored(id Param) float64 { return p.stored[id] }

// Store writes a value as a firmware does: cut to the type, with no check of its range.
func (p *Params) Store(id Param, v float64) {
	v = p.Table[id].fit(v)
	p.stored[id], p.working[id] = v, v
	if !geo.Finite(v) {
		p.working[id] = p.Table[id].Default
	}
}

// Set writes a value by name, and refuses one that the parameter cannot hold.
func (p *Params) Set(name string, v float64) error {
	id, ok := p.Find(name)
	if !ok {
		return fmt.Errorf("this firmware's simulator has no parameter %q; docs/simulator.md lists those that it has", name)
	}
	switch d := p.Table[id]; {
	case d.Float() && !(math.Abs(v) <= d.limit()):
		return fmt.Errorf("parameter %s cannot hold %g; give a finite 32-bit float", name, v)
	case !d.Float() && d.fit(v) != v:
		return fmt.Errorf("parameter %s cannot hold %g; give a whole number from %.0f to %.0f", name, v, -d.limit()-1, d.limit())
	}
	p.Store(id, v)
	return nil
}

// Listing paces the answer to PARAM_REQUEST_LIST, so that it does not flood the link.
type Listing struct{ next, end Param }

// Start begins the list again.
func (l *Listing) Start(p *Params) { l.next, l.end = 0, Param(len(p.Table)) }

// Continue sends one step's share of the list.
func (l *Listing) Continue(send func(Param)) {
	const perStep = 8
	for stop := min(l.next+perStep, l.end); l.next < stop; l.next++ {
		send(l.next)
	}
}
