package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mavgate/internal/textfile"
)

// maxHeader is the longest header in bytes, since every row is held against it.
const maxHeader = 8 << 10

var (
	plainColumns = []string{"latitude", "longitude", "altitude"}
	summaries    = []string{"total", "totals", "sum", "average", "mean"}
)

// table reads CSV. A list of points with no heights is the outline of a fence.
func (r *reader) table(doc textfile.Document) error {
	rows := r.records()
	header, line, err := rows.header(doc.Text)
	if err != nil {
		return err
	}
	if header == nil {
		if err := r.fences(doc); err != nil || len(r.Zones) == 0 {
			return err
		}
		r.note("the points are read as a fence; for a mission, add a header that names latitude, longitude and altitude")
		return nil
	}
	var top textfile.Row
	for row := range textfile.Rows(doc.Text) {
		if row.Line == line {
			top = row
		}
		if row.Line > line && len(row.Fields) > 0 {
			if err := rows.row(header, top, row); err != nil {
				return textfile.AtLine(row.Line, err)
			}
		}
	}
	return rows.finish()
}

var (
	spacedUnit = regexp.MustCompile(`\s+([(\[])`)
	lonThenLat = regexp.MustCompile(`(?i)\b(lon(g(itude)?)?|lng)\b.*\blat(itude)?\b`)
)

// header finds the names of a mission's columns, and the line above its rows. It finds none in a fence.
func (r *records) header(text string) (names []string, line int, err error) {
	if extension := strings.ToLower(filepath.Ext(r.name)); extension == ".poly" || extension == ".fen" {
		return nil, 0, nil
	}
	var commented []string
	var title textfile.Row
	for row := range textfile.Rows(text) {
		if row.HoldsPosition() && (len(row.Fields) > 1 || commented != nil) {
			return r.headerless(row, commented, title)
		}
		if len(row.Text)+len(row.Comment) > maxHeader {
			continue
		}
		names := r.names(cmp.Or(row.Text, row.Comment))
		switch {
		case !r.any(names, fieldLat) || !r.any(names, fieldLon):
			if lonThenLat.MatchString(row.Text + row.Comment) {
				title = row
			}
		case !r.any(names, fieldHeight) && !r.any(names, fieldCommand):
			if row.Text != "" {
				return nil, 0, r.noHeights(names, row.Line)
			}
		case row.Text != "":
			return names, row.Line, nil
		default:
			commented = names
		}
	}
	return nil, 0, nil
}

func (r *records) names(text string) []string {
	for row := range textfile.Rows(spacedUnit.ReplaceAllString(text, "$1")) {
		return row.Fields
	}
	return nil
}

func (r *records) any(names []string, f field) bool {
	return slices.ContainsFunc(names, func(name string) bool { return r.column(name).field == f })
}

var heightLike = regexp.MustCompile(`alt|height|ele`)

// noHeights keeps a mission from being taken for a fence because of how it names its heights.
func (r *records) noHeights(names []string, line int) error {
	for _, name := range names {
		if heightLike.MatchString(bare(name)) {
			return fmt.Errorf("line %d: the column %s could be the height to fly at or that of the ground; name it altitude_m, amsl_altitude_m or agl_altitude_m, or remove it from a fence",
				line, textfile.Quote(name))
		}
	}
	return nil
}

func (r *records) headerless(first textfile.Row, commented []string, title textfile.Row) ([]string, int, error) {
	switch n := len(first.Fields); {
	case commented != nil:
		return commented, first.Line - 1, nil
	case n == wplColumns:
		return nil, 0, textfile.AtLine(first.Line, errors.New("this looks like a row of a waypoint file whose first line is lost; put QGC WPL 110 above it"))
	case n != len(plainColumns):
		return nil, 0, nil
	case title.Line != 0:
		return nil, 0, textfile.AtLine(title.Line, errors.New("this suggests that longitude comes first; replace it with a header that names the columns, such as lon,lat,alt"))
	case !strings.ContainsAny(first.Fields[0], ".,") || !strings.ContainsAny(first.Fields[1], ".,"):
		return nil, 0, textfile.AtLine(first.Line, errors.New("the first two columns are not both decimal degrees, so the columns are in doubt; mend them, or add a header such as lat,lon,alt"))
	}
	r.note("there is no header, so the columns are taken as latitude, longitude and height")
	return plainColumns, first.Line - 1, nil
}

func (r *records) row(header []string, top, row textfile.Row) error {
	cells, certain := row.Cells(top, len(header))
	switch n := len(cells); {
	case n > len(header):
		return fmt.Errorf("it has %d columns where %d are named; name every column, and use semicolons with decimal commas", n, len(header))
	case !certain:
		return fmt.Errorf("it has %d columns where %d are named, and white space does not show which is empty; fill it in, or start a comment with #", n, len(header))
	}
	if first := cells[0]; slices.Contains(summaries, bare(first)) {
		return fmt.Errorf("%s looks like a spreadsheet's summary, and not like a waypoint; remove the row, or rename it", textfile.Quote(first))
	}
	rec := record{line: row.Line}
	for i, text := range cells {
		if err := r.put(&rec, header[i], text); err != nil {
			return err
		}
	}
	return r.add(&rec)
}

// csv writes numbers and fixed words only, so no cell can be a formula.
func (w *writer) csv() {
	w.loseFence()
	w.printf("command,frame,latitude_deg,longitude_deg,altitude_m,param1,param2,param3,param4,autocontinue,role\n")
	for _, e := range w.entries() {
		if e.role == roleReturn {
			continue
		}
		w.printf("%d,%d", e.Command, e.Frame)
		for _, i := range []int{4, 5, 6, 0, 1, 2, 3} {
			text := formatNumber(e.Params[i])
			if i < 3 && math.IsNaN(e.Params[i]) {
				text = "nan" // an empty one is 0
			}
			w.printf(",%s", text)
		}
		w.printf(",%d,%s\n", bit(!e.Waits), e.role)
	}
}
