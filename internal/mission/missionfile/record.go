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

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/textfile"
)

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
