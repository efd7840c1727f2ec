package textfile

import (
	"encoding/csv"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// Row is a line of a table.
type Row struct {
	Line    int      // from 1
	Text    string   // without its comment
	Fields  []string // trimmed and unquoted, without empty ones at the end; none on a comment's own line
	Comment string
	whole   string // with its comment
}

// commentStart leaves a sign within a word or a quoted field alone.
var commentStart = regexp.MustCompile(`^(?:[^"]|"[^"]*")*?(?:^"?|[\s,;])(#|//)`)

// errorCell is how a spreadsheet writes a failed formula. It is data, not a comment.
var errorCell = regexp.MustCompile(`^#(N/A|NV|NAME\?|[A-Z/0]{3,8}!)([\s,;"]|$)`)

// Rows yields the lines of decoded text that are not blank. A comment starts
// with # or //. Fields are parted by semicolons, tabs, commas or spaces; a comma
// between digits is a decimal comma where something else parts the fields.
func Rows(text string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			row := Row{Line: number, whole: line}
			if strings.ContainsAny(line, "#/") {
				if m := commentStart.FindStringSubmatchIndex(line); m != nil && !errorCell.MatchString(line[m[2]:]) {
					line, row.Comment = strings.TrimSuffix(line[:m[2]], `"`), strings.TrimSpace(line[m[3]:])
				}
			}
			row.Text, row.Fields = strings.TrimSpace(line), split(line)
			if (len(row.Fields) > 0 || row.Comment != "") && !yield(row) {
				return
			}
		}
	}
}

// Cells is Fields for a table whose header has n columns. Where the header's separator parts the
// line into just n cells, other separators and comment signs within them are text, and empty cells
// are kept. It reports false where white space hides which cells are missing.
func (r Row) Cells(header Row, n int) ([]string, bool) {
	if len(r.Fields) == n && r.Comment == "" && !strings.ContainsAny(r.Text, ";\t") {
		return r.Fields, true
	}
	for _, separator := range ";\t," {
		if !strings.ContainsRune(header.Text, separator) {
			continue
		}
		if cells := splitAt(r.whole, separator); len(cells) == n && len(splitAt(header.whole, separator)) == n {
			for i, c := range cells {
				cells[i] = strings.TrimSpace(c)
			}
			if r.Comment == "" || !strings.HasSuffix(cells[n-1], r.Comment) {
				return cells, true
			}
		}
	}
	delimited := strings.Contains(r.Text, ";") || strings.Contains(r.Text, ",") && !strings.Contains(r.Text, "\t") && !spaced.MatchString(r.Text)
	return r.Fields, len(r.Fields) >= n || len(r.Fields) == 1 || delimited
}

// spaced is numbers with decimal commas, parted by white space.
var spaced = regexp.MustCompile(`^\s*[^\s,."]+(,\d+)?(\s+[^\s,."]+(,\d+)?)+\s*$`)

// wholeCells finds text, whose spaces and commas belong to a cell between tabs.
var wholeCells = regexp.MustCompile(`[",]|\pL +\S|\S +\pL`)

func split(line string) []string {
	var fields []string
	has := func(c byte) bool { return strings.IndexByte(line, c) >= 0 }
	switch {
	case !has(',') && !has(';') && !has('"') && (!has(' ') || !has('\t')): // most lines, which need no pattern
		return strings.Fields(line)
	case strings.Contains(line, ";"):
		fields = splitAt(line, ';')
	case strings.Contains(line, "\t") && !strings.Contains(line, ",\t") && wholeCells.MatchString(line):
		fields = splitAt(line, '\t')
	case strings.Contains(line, ",") && (!strings.ContainsAny(strings.TrimSpace(line), " \t") || !spaced.MatchString(line)):
		fields = splitAt(line, ',')
	default:
		fields = strings.Fields(line)
	}
	for i, f := range fields {
		fields[i] = strings.Trim(strings.TrimSpace(f), `"`)
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func splitAt(line string, separator rune) []string {
	if strings.Contains(line, `"`) {
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
		if fields, err := r.Read(); err == nil {
			return fields
		}
	}
	return strings.Split(line, string(separator))
}

var (
	decimal   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	spellings = strings.NewReplacer(",", ".", "\u2212", "-")
)

// Number reads a finite decimal number, written with a point or a comma. It
// knows no thousands separator: 1,500 is one and a half.
func Number(field string) (float64, error) {
	if plain(field) {
		if v, err := strconv.ParseFloat(field, 64); err == nil {
			return v, nil
		}
	}
	s := spellings.Replace(strings.TrimSpace(field))
	v, err := strconv.ParseFloat(s, 64)
	if err != nil || !decimal.MatchString(s) {
		return 0, fmt.Errorf("%s is not a decimal number", Quote(field))
	}
	return v, nil
}

func plain(field string) bool {
	for i := range len(field) {
		if c := field[i]; (c < '0' || c > '9') && c != '.' && c != '-' {
			return false
		}
	}
	return true
}

// coordinate tells a mistyped row from a title, so that it is not passed over.
var coordinate = regexp.MustCompile(`(^|[^\d.])\d{1,3}([.,]\d{3,}|°)|^\W*\d{1,3}[.,]\d+($|[^\d.])`)

// HoldsPosition reports whether r looks like data, and not like a title.
func (r Row) HoldsPosition() bool {
	if len(r.Fields) > 1 {
		if _, err := Number(r.Fields[0]); err == nil || strings.HasPrefix(r.Text, "#") { // a spreadsheet's #N/A
			return true
		}
	}
	return coordinate.MatchString(r.Text)
}
