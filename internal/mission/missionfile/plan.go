package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/textfile"
)

// planReader reads a QGroundControl plan, or one of the older files that hold a part of it alone.
type planReader struct {
	*reader
	numbers map[int]int // of items by doJumpId; -1 where two share it
}

func (r *reader) plan(doc textfile.Document) error {
	root := doc.JSON
	mission, rally := root.Get("mission"), root.Get("rallyPoints")
	switch {
	case mission == nil && root.Get("items") != nil:
		mission = root
	case strings.EqualFold(root.Get("fileType").String(), "RallyPoints"):
		rally = root
	}
	if len(mission.Items()) > 0 {
		p := planReader{reader: r, numbers: map[int]int{}}
		if err := p.mission(mission); err != nil {
			return err
		}
	}
	for _, v := range rally.Get("points").Items() {
		it := Item{Command: cmdRally, Frame: frameLaunch, Line: v.Line}
		if err := numbers(v, "a rally point", it.Params[4:]); err != nil {
			return err
		}
		if err := r.add(it); err != nil {
			return textfile.AtLine(v.Line, err)
		}
	}
	return r.fences(doc)
}

func (p *planReader) mission(v *textfile.Value) error {
	if version := v.Get("version"); version != nil {
		if n, _ := textfile.Number(version.Text); n != 2 {
			return version.Errorf("the mission has version %s, and only 2 is known; open it in QGroundControl and save it again", textfile.Quote(version.String()))
		}
	}
	// These only tell a ground station what to offer, so a wrong one is not worth a refusal.
	p.Firmware, _ = whole[uint8]("firmware", v.Get("firmwareType").String())
	p.Vehicle, _ = whole[uint8]("vehicle", v.Get("vehicleType").String())
	if home := v.Get("plannedHomePosition"); home != nil {
		var it Item
		if err := numbers(home, "the home", it.Params[4:]); err != nil {
			return err
		}
		if err := p.setHome(it); err != nil {
			return textfile.AtLine(home.Line, err)
		}
	}
	if err := v.Each("items", p.item); err != nil {
		return err
	}
	return p.checkJumps(func(target float64) (int, error) {
		n := p.numbers[index(target)]
		if n < 0 {
			return 0, fmt.Errorf("the jump's target, %g, is the doJumpId of several items; give each its own", target)
		}
		return n, nil
	})
}

func (p *planReader) item(v *textfile.Value) error {
	if kind := v.Get("complexItemType"); kind != nil {
		return p.complex(kind.String(), v)
	}
	return p.simple(v)
}

func (p *planReader) simple(v *textfile.Value) error {
	it := Item{Line: v.Line}
	var commandErr, frameErr, waitErr error
	it.Command, commandErr = whole[uint16]("command", v.Get("command").String())
	it.Frame, frameErr = whole[uint8]("frame", v.Get("frame").String())
	it.Waits, waitErr = waits(v.Get("autoContinue").String())
	if err := cmp.Or(commandErr, frameErr, waitErr); err != nil {
		return textfile.AtLine(v.Line, err)
	}
	if err := planParams(v, &it); err != nil {
		return err
	}
	if isFence(it.Command) {
		return textfile.AtLine(v.Line, errFenceItem)
	}
	// Only PX4 turns north for a yaw of 0. Everywhere else, 0 is what a ground station writes for none.
	if p.Firmware == mav.MAV_AUTOPILOT_PX4 && it.Command == cmdWaypoint && it.Params[3] == 0 {
		it.Params[3] = north
	}
	if err := p.add(it); err != nil {
		return textfile.AtLine(v.Line, err)
	}
	if id, err := textfile.Number(v.Get("doJumpId").String()); err == nil && index(id) >= 0 {
		if _, taken := p.numbers[index(id)]; taken {
			p.numbers[index(id)] = -1
		} else {
			p.numbers[index(id)] = len(p.Items)
		}
	}
	return nil
}

var errFenceItem = errors.New("a fence command stands among the mission's items; give the fence as zones, or in a QGC WPL file")

func planParams(v *textfile.Value, it *Item) error {
	params, err := v.List("params")
	if err != nil {
		return err
	}
	coordinate := v.Get("coordinate")
	if coordinate == nil {
		return numbers(params, "params", it.Params[:])
	}
	if err := numbers(params, "params beside a coordinate", it.Params[:4]); err != nil {
		return err
	}
	return numbers(coordinate, "a coordinate", it.Params[4:])
}

// numbers fills into from a list of just that length.
func numbers(v *textfile.Value, what string, into []float64) (err error) {
	if v.Kind != textfile.Array || len(v.Members) != len(into) {
		return v.Errorf("%s should be a list of %d numbers, and is %s; mend it or export the file again", what, len(into), textfile.Quote(v.String()))
	}
	for i, m := range v.Members {
		if into[i], err = parameter(m.Text); m.Kind != 0 {
			err = fmt.Errorf("%s holds a list where a number should be; mend it or export the file again", what)
		}
		if err != nil {
			return textfile.AtLine(m.Line, err)
		}
	}
	return nil
}
