package missionfile

import (
	"errors"
	"fmt"
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/textfile"
)

// The columns of QGC WPL 110. The second marks the current item, and writers fill it in any way.
const (
	wplIndex    = 0
	wplFrame    = 2
	wplCommand  = 3
	wplParams   = 4
	wplContinue = 11
	wplColumns  = 12
)

func isFence(command uint16) bool {
	return command >= mav.MAV_CMD_NAV_FENCE_RETURN_POINT && command < cmdRally
}

func (r *reader) wpl(doc textfile.Document) error {
	var rows, gap int // gap is the first line whose index is out of step
	var last uint16   // the index of the row before
	var fenced bool
	numbers := map[int]int{} // of items, by index
	for row := range textfile.Rows(doc.Text) {
		if len(row.Fields) == 0 || row.Line <= doc.Header && !row.HoldsPosition() {
			continue
		}
		it, index, err := wplItem(row)
		if rows++; rows > 1 && index != last+1 && gap == 0 {
			gap = row.Line
		}
		switch last = index; {
		case err != nil:
		case isFence(it.Command):
			fenced = true
		case rows == 1 && index == 0 && (it.Command == cmdWaypoint || it.Command == 0):
			if err = r.setHome(it); it.Located() && it.datum() != sea && set(it.Altitude()) {
				r.note("line %d is taken as home and is not flown to, as ground stations do with a first row numbered 0", row.Line)
			}
		default:
			if err = r.add(it); it.Command != cmdRally {
				numbers[int(index)] = len(r.Items)
			}
		}
		if err != nil {
			return textfile.AtLine(row.Line, err)
		}
	}
	if gap != 0 && len(r.Items) > 0 {
		r.note("the numbering of the rows breaks at line %d, so a row may be lost; they are taken in the order written", gap)
	}
	err := r.checkJumps(func(target float64) (int, error) {
		if gap != 0 {
			return 0, fmt.Errorf("the jump's target could be a row's number or its place, as the numbering breaks at line %d; number the rows in order", gap)
		}
		return numbers[index(target)], nil
	})
	if err != nil || !fenced {
		return err
	}
	return r.fences(doc)
}

// index is v if it is a whole number that could name an item, and otherwise -1.
func index(v float64) int {
	if v >= 0 && v <= math.MaxInt32 && v == math.Trunc(v) {
		return int(v)
	}
	return -1
}

func wplItem(row textfile.Row) (it Item, index uint16, err error) {
	fields := row.Fields
	if len(fields) != wplColumns {
		return it, 0, fmt.Errorf("it has %d columns, and a row of QGC WPL has %d; mend it, or start a comment with #", len(fields), wplColumns)
	}
	if index, err = whole[uint16]("row's number", fields[wplIndex]); err != nil {
		return it, 0, err
	}
	if it.Frame, err = whole[uint8]("frame", fields[wplFrame]); err != nil {
		return it, 0, err
	}
	if it.Command, err = whole[uint16]("command", fields[wplCommand]); err != nil {
		return it, 0, err
	}
	for i, field := range fields[wplParams:wplContinue] {
		if field == "" {
			return it, 0, fmt.Errorf("column %d is empty; write a number, or nan to leave it unset", wplParams+i+1)
		}
		if it.Params[i], err = parameter(field); err != nil {
			return it, 0, err
		}
	}
	it.Line = row.Line
	it.Waits, err = waits(fields[wplContinue])
	return it, index, err
}

// waits reads autocontinue.
func waits(text string) (bool, error) {
	switch text {
	case "", "1", "true", "True", "TRUE":
		return false, nil
	case "0", "false", "False", "FALSE":
		return true, nil
	}
	v, err := textfile.Number(text)
	if err != nil || v != 0 && v != 1 {
		return false, errors.New("autocontinue is " + textfile.Quote(text) + "; give 1 or 0")
	}
	return v == 0, nil
}

// wpl writes one list, since ground stations load a mission, a fence and rally points from a file each.
func (w *writer) wpl() {
	var rows []Item
	switch {
	case len(w.Items) > 0:
		home := Item{Command: cmdWaypoint}
		if w.Home != nil {
			home.Params[4], home.Params[5], home.Params[6] = float64(w.Home.At.Lat), float64(w.Home.At.Lon), float64(w.Home.AMSL)
			if !geo.Finite(w.Home.AMSL) {
				home.Frame, home.Params[6] = frameLaunch, 0
			}
		}
		rows = append([]Item{home}, w.Items...)
		w.loseFence()
		w.loseRally()
	case len(w.Zones) > 0:
		rows = w.fenceRows()
		w.loseRally()
		w.loseHome()
	default:
		rows = w.Rally
		w.loseHome()
	}
	w.printf("QGC WPL 110\n")
	for i, it := range rows {
		w.printf("%d\t%d\t%d\t%d", i, bit(i == 0), it.Frame, it.Command)
		for _, v := range it.Params {
			text := formatNumber(v)
			if text == "" {
				text = "NaN" // the one spelling that Qt, Python and .NET all read
			}
			w.printf("\t%s", text)
		}
		w.printf("\t%d\n", bit(!it.Waits))
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (w *writer) fenceRows() (rows []Item) {
	add := func(command uint16, at geo.LatLon, first float64) {
		it := placed(command, frameSea, at, 0)
		it.Params[0], it.Params[3] = first, 0
		rows = append(rows, it)
	}
	if w.ReturnPoint != nil {
		add(mav.MAV_CMD_NAV_FENCE_RETURN_POINT, *w.ReturnPoint, 0)
	}
	for _, z := range w.Zones {
		out := uint16(bit(!z.KeepIn)) // each exclusion command follows its inclusion
		if z.IsCircle() {
			add(mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION+out, z.Centre, float64(z.Radius))
		}
		for _, v := range z.Vertices {
			add(mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION+out, v, float64(len(z.Vertices)))
		}
	}
	w.loseZoneNames()
	return rows
}
