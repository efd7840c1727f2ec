package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"mavgate/internal/textfile"
)

// The roles of a record that is not an item of the mission.
const (
	roleHome   = "home"
	roleRally  = "rally"
	roleReturn = "return_point"
	rolePath   = "path" // a line that only pictures the items
)

// records gathers the rows or features of a CSV, GeoJSON or KML file.
type records struct {
	*reader
	columns map[string]*column
	// numbers has each record's first item, since a jump counts records and one record can make several items.
	numbers []int
	unused  map[*column]bool
	assumed bool
}

func (r *reader) records() *records {
	return &records{reader: r, columns: map[string]*column{}, unused: map[*column]bool{}}
}

// column remembers names, which repeat in every feature.
func (r *records) column(name string) *column {
	c := r.columns[name]
	if c == nil {
		c = new(columnOf(name))
		r.columns[name] = c
	}
	return c
}

func (r *records) put(rec *record, name, text string) error {
	c := r.column(name)
	used, err := rec.put(c, text)
	if !used && !r.unused[c] {
		r.unused[c] = true
		r.note("%s is not used", textfile.Quote(name))
	}
	return err
}

func (r *records) add(rec *record) error {
	it, framed, err := rec.item()
	if err != nil {
		return err
	}
	switch role := rec.cells[fieldRole].text; bare(role) {
	case roleHome:
		if !framed {
			it.Frame = frameLaunch // which leaves its height unknown
		}
		return r.setHome(it)
	case bare(roleReturn):
		r.ReturnPoint = new(it.At())
		return cmp.Or(it.checkPosition(), needsPosition(it))
	case roleRally:
		it.Command, it.Params[3] = cmdRally, 0
	case "", "waypoint":
	default:
		return fmt.Errorf("the role %s is not known; give %s, %s or %s, or none for an item of the mission", textfile.Quote(role), roleHome, roleRally, roleReturn)
	}
	if it.Command == cmdRally {
		return r.reader.add(it)
	}
	r.assumed = r.assumed || !framed && it.moves() && !math.IsNaN(it.Altitude())
	w, err := rec.waypoint()
	if err != nil {
		return err
	}
	if (w.Hold > 0 || w.Heading != nil) && it.Command != cmdWaypoint {
		r.note("a yaw or hold counts only on a waypoint, and is not used on %s", it.Name())
		w.Hold, w.Heading = 0, nil
	}
	if w.Hold > 0 && set(it.Params[0]) || w.Heading != nil && set(it.Params[3]) {
		return errors.New("a hold or a yaw is given both by name and as a parameter; keep one")
	}
	r.numbers = append(r.numbers, len(r.Items)+1)
	for _, each := range around(it, w) {
		each.Line = it.Line
		if err := r.reader.add(each); err != nil {
			return err
		}
	}
	return nil
}

func needsPosition(it Item) error {
	if !it.Located() {
		return errors.New("it has no position; give a latitude and a longitude")
	}
	return nil
}

func (r *records) finish() error {
	if r.assumed {
		r.note("the file does not say what its heights count from, so they are taken as metres above the launch point")
	}
	return r.checkJumps(func(target float64) (int, error) {
		if n := index(target); n >= 1 && n <= len(r.numbers) {
			return r.numbers[n-1], nil
		}
		return 0, nil
	})
}

// entry is an item, or one of the other points of a file, as CSV, GeoJSON and KML write it.
type entry struct {
	Item
	role string
}

func (w *writer) entries() []entry {
	var list []entry
	if w.Home != nil {
		list = append(list, entry{placed(cmdWaypoint, frameSea, w.Home.At, float64(w.Home.AMSL)), roleHome})
	}
	for _, it := range w.Items {
		list = append(list, entry{Item: it})
	}
	for _, it := range w.Rally {
		list = append(list, entry{it, roleRally})
	}
	if w.ReturnPoint != nil && len(w.Zones) > 0 {
		list = append(list, entry{placed(cmdWaypoint, frameLaunch, *w.ReturnPoint, unset), roleReturn})
	}
	return list
}

var paramNames = [7]string{"param1", "param2", "param3", "param4", "param5", "param6", "altitude_m"}

// properties leaves out what a reader assumes, and the position where a geometry holds it.
func (e entry) properties() []textfile.Property {
	list := []textfile.Property{{Name: "role", Value: e.role}, {Name: "frame", Value: strconv.Itoa(int(e.Frame))}}
	if e.role == "" {
		list[0] = textfile.Property{Name: "command", Value: strconv.Itoa(int(e.Command))}
	}
	for i, v := range e.Params {
		switch {
		case i < 3 && math.IsNaN(v):
			list = append(list, textfile.Property{Name: paramNames[i], Value: "nan"})
		case i < 3 && v == 0, math.IsNaN(v), (i == 4 || i == 5) && e.Located(), i < 4 && e.role != "":
		default:
			list = append(list, textfile.Property{Name: paramNames[i], Value: formatNumber(v)})
		}
	}
	if e.Waits {
		list = append(list, textfile.Property{Name: "autocontinue", Value: "0"})
	}
	return list
}

// title is what a map shows beside a point. number is the item's.
func (e entry) title(number int) string {
	if e.role != "" {
		return e.role
	}
	return fmt.Sprintf("%d %s", number, e.Name())
}

// path is the places that the mission flies to, in the order written.
func (w *writer) path() (path []Item) {
	for _, it := range w.Items {
		if it.moves() && it.Located() {
			path = append(path, it)
		}
	}
	return path
}
