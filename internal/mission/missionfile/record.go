package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/textfile"
)

// field is something that a CSV column, a GeoJSON property or KML's ExtendedData can say of an item.
type field int

const (
	fieldParam1 field = iota // and 2 to 4
	fieldLat    field = iota + 3
	fieldLon
	fieldHeight
	fieldCommand
	fieldFrame
	fieldContinue
	fieldSpeed
	fieldYaw
	fieldHold
	fieldCamera
	fieldPhotoEvery
	fieldRole
	fieldIgnored
	fieldUnknown
)

// fieldNames has each field's spellings, in lower case and without punctuation or unit.
var fieldNames = map[field]string{
	fieldParam1: "param1 p1", fieldParam1 + 1: "param2 p2", fieldParam1 + 2: "param3 p3", fieldParam1 + 3: "param4 p4",
	fieldLat: "lat latitude y param5", fieldLon: "lon lng long longitude x param6",
	fieldHeight:  "alt altitude height z param7",
	fieldCommand: "command cmd", fieldFrame: "frame altitudemode altmode coordframe", fieldContinue: "autocontinue",
	fieldSpeed: "speed", fieldYaw: "yaw heading", fieldHold: "hold delay", fieldCamera: "camera",
	fieldPhotoEvery: "photoevery photodistinterval", fieldRole: "role",
	fieldIgnored: "name title description id fid index seq item no n wp waypoint point current",
}

// column is what a header or a property's name means.
type column struct {
	field field
	name  string
	scale float64 // to metres and seconds
	frame string  // where the name of a height says what it counts from
}

var (
	unitSuffix = regexp.MustCompile(`^(.*?)(m|meters|metres|ft|feet|ms|mps|kmh|kph|mph|kt|kts|knots|s|sec|seconds|deg|degrees|dd)?$`)
	scales     = map[string]float64{"ft": 0.3048, "feet": 0.3048, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "kt": 1852. / 3600, "kts": 1852. / 3600, "knots": 1852. / 3600}
	heightName = regexp.MustCompile(`^(rel|relative|abs|absolute|amsl|msl|asl|agl)?(?:alt|altitude|height)(m|ft|feet)?(rel|relative|amsl|msl|asl|agl)?(m|meters|metres|ft|feet)?$`)
	frameWords = map[string]uint8{
		"rel": frameLaunch, "relative": frameLaunch, "home": frameLaunch, "launch": frameLaunch,
		"abs": frameSea, "absolute": frameSea, "amsl": frameSea, "msl": frameSea, "asl": frameSea,
		"agl": frameTerrain, "terrain": frameTerrain, "relativetoground": frameTerrain,
	}
	fieldByName = sync.OnceValue(func() map[string]field {
		fields := map[string]field{}
		for f, names := range fieldNames {
			for name := range strings.FieldsSeq(names) {
				fields[name] = f
			}
		}
		return fields
	})
)

// bare is s in lower case, with only its letters and digits.
func bare(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

func columnOf(name string) column {
	c, word := column{field: fieldUnknown, name: name, scale: 1}, bare(name)
	if f, ok := fieldByName()[word]; ok {
		c.field = f
	} else if m := heightName.FindStringSubmatch(word); m != nil {
		c.field, c.frame, c.scale = fieldHeight, cmp.Or(m[1], m[3]), cmp.Or(scales[m[2]], scales[m[4]], 1)
	} else if m := unitSuffix.FindStringSubmatch(word); m != nil {
		if f, ok := fieldByName()[m[1]]; ok {
			c.field, c.scale = f, cmp.Or(scales[m[2]], 1)
		}
		if c.field == fieldHold && m[2] == "ms" {
			c.scale = 0.001
		}
	}
	return c
}

// cell is a column's text in one record.
type cell struct {
	*column
	text string
}

// record is one row or feature.
type record struct {
	line  int
	cells [fieldIgnored]cell
}

// put reports false for a column that means nothing here.
func (rec *record) put(c *column, text string) (bool, error) {
	if text == "" || c.field >= fieldIgnored {
		return c.field != fieldUnknown || text == "", nil
	}
	if other := rec.cells[c.field]; other.text != "" {
		return true, fmt.Errorf("%s and %s say the same thing; keep one", textfile.Quote(other.name), textfile.Quote(c.name))
	}
	rec.cells[c.field] = cell{c, text}
	return true, nil
}

func (rec *record) has(f field) bool { return rec.cells[f].text != "" }

var thousands = regexp.MustCompile(`^-?[1-9]\d{0,2},\d{3}$`)

func (rec *record) number(f field) (float64, error) {
	c := rec.cells[f]
	if c.text == "" {
		return unset, nil
	}
	// Beside a latitude with a decimal comma, the comma is no riddle.
	if f != fieldLat && f != fieldLon && strings.Contains(c.text, ",") && thousands.MatchString(c.text) && !strings.Contains(rec.cells[fieldLat].text, ",") {
		return 0, fmt.Errorf("the comma in %s could mark thousands or decimals; write it without one", textfile.Quote(c.text))
	}
	v, err := parameter(strings.TrimSuffix(c.text, "°"))
	if err != nil {
		return 0, fmt.Errorf("in %s, %w", textfile.Quote(c.name), err)
	}
	return v * c.scale, nil
}

// frame is what the record says its height counts from, and whether it says so.
func (rec *record) frame() (uint8, bool, error) {
	var named string
	if rec.has(fieldHeight) {
		named = rec.cells[fieldHeight].frame
	}
	c := rec.cells[fieldFrame]
	if c.text == "" {
		return frameWords[cmp.Or(named, "relative")], named != "", nil
	}
	frame, err := whole[uint8]("frame", c.text)
	switch {
	case err != nil:
		var ok bool
		if frame, ok = frameWords[bare(c.text)]; !ok {
			return 0, true, fmt.Errorf("the frame %s is not known; give relative, amsl, terrain or a MAV_FRAME number", textfile.Quote(c.text))
		}
	case strings.HasSuffix(strings.ToLower(c.name), "mode"): // Litchi's numbers, which are not MAVLink's
		if frame > 1 {
			return 0, true, fmt.Errorf("the altitude mode %d is not known; give relative, amsl or terrain", frame)
		}
		frame = []uint8{frameLaunch, frameTerrain}[frame]
	}
	if it := (Item{Frame: frame}); named != "" && it.datum() != noDatum && it.datum() != (Item{Frame: frameWords[named]}).datum() {
		return 0, true, fmt.Errorf("%s and %s disagree on what the height counts from; keep one", textfile.Quote(rec.cells[fieldHeight].name), textfile.Quote(c.name))
	}
	return frame, true, nil
}

var commandByName = sync.OnceValue(func() map[string]uint16 {
	commands := map[string]uint16{"rtl": mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, "return": mav.MAV_CMD_NAV_RETURN_TO_LAUNCH}
	for id := range uint16(math.MaxUint16) {
		if name := bare(mav.CommandName(id)); name != "" {
			short := strings.TrimPrefix(name, "mavcmd")
			commands[name], commands[short], commands[strings.TrimPrefix(short, "nav")] = id, id, id
		}
	}
	return commands
})

func (rec *record) command() (uint16, error) {
	text := cmp.Or(rec.cells[fieldCommand].text, strconv.Itoa(cmdWaypoint))
	command, err := whole[uint16]("command", text)
	if err != nil {
		var ok bool
		if command, ok = commandByName()[bare(text)]; !ok {
			return 0, fmt.Errorf("the command %s is not known; give a MAV_CMD's name or number", textfile.Quote(text))
		}
	}
	if isFence(command) {
		return 0, errFenceItem
	}
	return command, nil
}

// item reads the fields that are MAVLink's own.
func (rec *record) item() (it Item, framed bool, err error) {
	it.Line = rec.line
	var errs [3]error
	it.Command, errs[0] = rec.command()
	it.Frame, framed, errs[1] = rec.frame()
	it.Waits, errs[2] = waits(rec.cells[fieldContinue].text)
	err = cmp.Or(errs[:]...)
	for i := range it.Params {
		if err == nil && (rec.has(field(i)) || i >= 3) { // the first three are 0 unless they are given
			it.Params[i], err = rec.number(field(i))
		}
	}
	if err == nil && !rec.has(fieldCommand) && !it.Located() && it.checkPosition() == nil {
		err = errors.New("it has no position; give a latitude and a longitude, or a command")
	}
	return it, framed, err
}

// waypoint reads the fields that are named as in a route.
func (rec *record) waypoint() (w state.Waypoint, err error) {
	var values [4]float64
	for i, f := range []field{fieldSpeed, fieldYaw, fieldHold, fieldPhotoEvery} {
		if values[i], err = rec.number(f); err != nil {
			return w, err
		}
	}
	speed, yaw, hold, spacing := values[0], values[1], values[2], values[3]
	if speed < 0 || hold < 0 {
		return w, errors.New("a speed or a hold is negative; give 0 for none")
	}
	if speed > 0 {
		w.Speed = new(geo.Speed(speed))
	}
	if !math.IsNaN(yaw) {
		w.Heading = new(geo.Degrees(yaw))
	}
	if hold > 0 {
		w.Hold = hold
	}
	if spacing >= 0 {
		w.PhotoEvery = new(geo.Meters(spacing))
	}
	w.Camera = state.Camera(strings.ToLower(rec.cells[fieldCamera].text))
	if _, known := cameraItems[w.Camera]; !known && w.Camera != "" {
		return w, fmt.Errorf("the camera action %s is not known; give %s, %s or %s", textfile.Quote(string(w.Camera)), state.Photo, state.StartVideo, state.StopVideo)
	}
	return w, nil
}
