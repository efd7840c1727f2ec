package fencefile

import (
	"errors"
	"fmt"
	"math"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

// The MAV_CMD_NAV_FENCE commands.
const (
	cmdReturnPoint = 5000 + iota
	cmdVertexIn
	cmdVertexOut
	cmdCircleIn
	cmdCircleOut
	cmdLastFence = 5099 // rally points start at 5100
)

// The columns of a row.
const (
	colCommand = 3
	colParam1  = 4
	colLat     = 8
	colLon     = 9
	wplColumns = 12
)

// wplReader gathers the vertices of a polygon, each of which states how many there are.
type wplReader struct {
	*reader
	open           draft
	line           int // of open's first vertex
	command, count float64
	others         int
}

func (r *reader) wpl(text string, header int) error {
	w := wplReader{reader: r}
	for row := range textfile.Rows(text) {
		if len(row.Fields) == 0 || row.Line <= header && !row.HoldsPosition() {
			continue
		}
		if err := w.row(row.Fields); err != nil {
			return textfile.AtLine(row.Line, err)
		}
		if len(w.open.Vertices) == 1 {
			w.line = row.Line
		}
	}
	if w.others > 0 {
		r.note("the mission's items (%d) are not part of the fence", w.others)
	}
	if w.open.Vertices != nil {
		return w.unfinished()
	}
	return nil
}

func (w *wplReader) unfinished() error {
	return fmt.Errorf("the polygon from line %d should have %g vertices, and ends after %d; add the lost rows or correct the count",
		w.line, w.count, len(w.open.Vertices))
}

func (w *wplReader) row(fields []string) error {
	if len(fields) != wplColumns {
		return fmt.Errorf("it has %d columns, and a row of QGC WPL has %d; mend it, or start a comment with #", len(fields), wplColumns)
	}
	command, err := textfile.Number(fields[colCommand])
	if err != nil || command != math.Trunc(command) {
		return fmt.Errorf("the command %s is not a whole number; give its MAVLink number", textfile.Quote(fields[colCommand]))
	}
	if w.open.Vertices != nil && command != w.command {
		return w.unfinished()
	}
	if command < cmdReturnPoint || command > cmdLastFence {
		w.others++
		return nil
	}
	p, err := Position(fields[colLat], fields[colLon])
	if err != nil {
		return err
	}
	d := draft{mark: mark{side: keepOut}}
	if command == cmdVertexIn || command == cmdCircleIn {
		d.mark.side = keepIn
	}
	switch command {
	case cmdReturnPoint:
		if w.file.ReturnPoint != nil {
			return errors.New("this is a second return point; keep one")
		}
		w.file.ReturnPoint = &p
		return nil
	case cmdVertexIn, cmdVertexOut:
		w.open.mark = d.mark
		return w.vertex(p, command, fields[colParam1])
	case cmdCircleIn, cmdCircleOut:
		d.Centre = p
		if d.Radius, err = radius(fields[colParam1]); err != nil {
			return err
		}
		return w.add(d)
	}
	return fmt.Errorf("the fence command %g is not known; use %d to %d", command, cmdReturnPoint, cmdCircleOut)
}

func (w *wplReader) vertex(p geo.LatLon, command float64, param1 string) error {
	count, err := textfile.Number(param1)
	switch {
	case err != nil || count != math.Trunc(count) || count < 3 || count > fence.MaxVertices:
		return fmt.Errorf("the count of vertices is %s; give a whole number from 3 to %d", textfile.Quote(param1), fence.MaxVertices)
	case w.open.Vertices != nil && count != w.count:
		return w.unfinished()
	}
	w.open.Vertices, w.command, w.count = append(w.open.Vertices, p), command, count
	if len(w.open.Vertices) < int(count) {
		return nil
	}
	whole := w.open
	w.open = draft{}
	return w.add(whole)
}
