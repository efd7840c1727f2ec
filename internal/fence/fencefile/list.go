package fencefile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/textfile"
)

var (
	latColumn = regexp.MustCompile(`^(lat(itude)?|y)(deg(rees)?|dd)?$`)
	lonColumn = regexp.MustCompile(`^(lon(g(itude)?)?|lng|x)(deg(rees)?|dd)?$`)
	// zoneColumn would make a list into more than one outline.
	zoneColumn = regexp.MustCompile(`radius|^(zone|polygon|ring|part|type|kind)(id|name|type)?$`)
	unit       = regexp.MustCompile(`\s*[(\[][^)\]]*[)\]]`)
)

// listReader reads one outline, a point to a line.
type listReader struct {
	*reader
	marks    []mark
	lat, lon int // columns
	named    int // how many columns the header has; 0 with no header
	mention  int // the same, of a comment that may be a header or prose
	width    int
	points   []geo.LatLon
	lines    []int
	// decimals is whether the latitude, and the longitude, ever has any.
	decimals [2]bool
}

func (r *reader) list(text string) error {
	l := listReader{reader: r, lon: 1}
	for row := range textfile.Rows(text) {
		if err := l.row(row); err != nil {
			return textfile.AtLine(row.Line, err)
		}
	}
	if len(l.points) == 0 {
		r.note("it is not GeoJSON, KML, a plan or a list of latitudes and longitudes")
		return nil
	}
	if l.width > 2 {
		if (l.named == 0 || l.lat+l.lon != 1) && l.decimals != [2]bool{true, true} {
			return textfile.AtLine(l.lines[0], errors.New("whole numbers stand where the latitude or longitude should, so the columns are in doubt; "+
				"add a header that names lat and lon, and use semicolons with decimal commas"))
		}
		r.note("columns other than latitude and longitude are not enforced")
	}
	return l.outline()
}

func (l *listReader) row(row textfile.Row) error {
	if len(l.points) > 0 {
		l.weigh(markOfProse(row.Comment))
	} else if len(row.Fields) == 0 || l.named == 0 && !row.HoldsPosition() {
		return l.heading(row)
	}
	switch n := len(row.Fields); {
	case n == 0:
		return nil
	case n <= max(l.lat, l.lon):
		return fmt.Errorf("%s is not a latitude and a longitude; mend it, or start a comment with #", textfile.Quote(row.Text))
	case len(l.points) > fence.MaxVertices+1: // beside a return point and a closing repeat
		return errTooMuch
	}
	p, err := Position(row.Fields[l.lat], row.Fields[l.lon])
	if err != nil {
		return err
	}
	if err := l.checkWidth(row); err != nil {
		return err
	}
	for i, column := range []int{l.lat, l.lon} {
		l.decimals[i] = l.decimals[i] || strings.ContainsAny(row.Fields[column], ".,")
	}
	if len(row.Fields) > 2 {
		l.weigh(markOfProse(row.Text))
		if slices.ContainsFunc(row.Fields, func(f string) bool { return f == "S" || f == "W" }) {
			return errors.New("it gives a hemisphere by letter; write south and west as negative degrees")
		}
	}
	l.points, l.lines, l.width = append(l.points, p), append(l.lines, row.Line), max(l.width, len(row.Fields))
	return nil
}

// checkWidth finds rows whose columns may have moved, as by a decimal comma among commas.
func (l *listReader) checkWidth(row textfile.Row) error {
	switch n := len(row.Fields); {
	case n < l.named && !strings.Contains(row.Text, ";") && (strings.Contains(row.Text, "\t") || !strings.Contains(row.Text, ",")):
		return fmt.Errorf("it has %d columns and the header has %d, and white space does not show which is empty; fill it in", n, l.named)
	case l.named > 0 && n > l.named:
		return fmt.Errorf("it has %d columns and the header has %d; name every column, and use semicolons with decimal commas", n, l.named)
	case l.named == 0 && n == l.mention:
		return errors.New("a comment above seems to name other columns for latitude and longitude; remove the comment, or its # to make it the header")
	case l.named == 0 && len(l.points) > 0 && n != l.width:
		return fmt.Errorf("it has %d columns and line %d has %d; give every row the same", n, l.lines[0], l.width)
	}
	return nil
}

func (l *listReader) weigh(m mark) {
	if m.side != unmarked {
		l.marks = append(l.marks, m)
	}
}

// heading reads a title, a comment or the names of the columns.
func (l *listReader) heading(row textfile.Row) error {
	l.weigh(markOfName(strings.TrimSpace(row.Text + " " + row.Comment)))
	for header := range textfile.Rows(unit.ReplaceAllString(cmp.Or(row.Text, row.Comment), "")) {
		names := header.Fields
		column := func(name *regexp.Regexp) int {
			return slices.IndexFunc(names, func(s string) bool { return name.MatchString(key(s)) })
		}
		lat, lon := column(latColumn), column(lonColumn)
		switch {
		case lat < 0 || lon < 0:
			if err := lonBeforeLat(header.Text); err != nil {
				return err
			}
		case row.Text == "" && lat+lon != 1:
			l.mention = len(names)
			return lonBeforeLat(header.Text)
		case column(zoneColumn) >= 0:
			return fmt.Errorf("a list is one outline, and cannot heed the column %s; remove it, or use GeoJSON", textfile.Quote(names[column(zoneColumn)]))
		default:
			l.lat, l.lon = lat, lon
			if row.Text != "" {
				l.named = len(names)
			}
		}
	}
	return nil
}

var lonThenLat = regexp.MustCompile(`\b(lon(g(itude)?)?|lng)\b.*\blat(itude)?\b`)

func lonBeforeLat(text string) error {
	if lonThenLat.MatchString(words(text)) {
		return fmt.Errorf("%s suggests that longitude comes first; replace it with a header that names the columns, such as lon,lat", textfile.Quote(text))
	}
	return nil
}

func (l *listReader) outline() error {
	points, lines := l.points, l.lines
	extension := filepath.Ext(l.name)
	switch last := points[len(points)-1]; {
	case len(points) < 3:
		return fmt.Errorf("an outline needs 3 points or more, one to a line, and this has %d", len(points))
	case last == points[0]:
	case last == points[1]:
		l.file.ReturnPoint = &points[0]
		points, lines = points[1:], lines[1:]
	case strings.EqualFold(extension, ".fen"):
		return textfile.AtLine(lines[0], errors.New("this could be the return point or a vertex, as the outline is not closed; repeat its first vertex at the end"))
	}
	for i := 3; i < len(points)-1; i++ {
		if points[i] == points[0] && points[i+1] != points[0] {
			return textfile.AtLine(lines[i], errors.New("the outline closes here, and more points follow; a list holds one outline, so use GeoJSON or KML for several"))
		}
	}
	name := strings.TrimSuffix(l.name, extension)
	return l.add(draft{Zone: fence.Zone{Name: name, Vertices: points}, mark: combine(append(l.marks, markOfName(name))...)})
}
