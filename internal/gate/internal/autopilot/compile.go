package autopilot

import (
	"math"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// stageItems is the most that is uploaded at once. PX4's smallest boards hold 500, and ArduCopter's about 700.
	stageItems = 480
	// itemsPerWaypoint is the most that one waypoint, and the end of the mission after it, can add.
	itemsPerWaypoint = 7

	// PX4 counts a take-off as done 0.8 m short, and would set off along the ground after a low one. So that is followed by some seconds in place.
	lowTakeoff     geo.AboveHome = 2
	lowTakeoffWait float32       = 3

	// turnRate is slower than either firmware turns.
	turnRate = 40 // degrees a second
)

// Course is what a driver compiles.
type Course struct {
	Waypoints []action.Waypoint
	From      state.Position
	// OnGround begins it with a climb to the first waypoint's height, and Lands ends it with a landing on the last.
	OnGround, Lands bool
}

// dialect is how a firmware wants its items.
type dialect struct {
	// blank gives the frame, height and fillers for an item with a position.
	blank func(geo.AboveHome) mav.MissionItemInt
	// turnsByItem is set when a heading is an item of its own, and not a waypoint's fourth parameter.
	turnsByItem bool
	// lateSpeed is set when the next leg is planned before a speed item is read, unless the waypoint before has a hold time.
	lateSpeed bool
	// hasty is set when the items between two waypoints are dropped once the second is reached, and all but one after the last.
	hasty bool
	// early is set when a hold time runs from the edge of the acceptance radius, which a waypoint's second parameter narrows.
	early bool
}

func (p *Plan) place(d dialect, command uint16, at state.Point) *mav.MissionItemInt {
	item := d.blank(at.Height)
	item.Command, item.Autocontinue, item.X, item.Y = command, 1, at.Lat.E7(), at.Lon.E7()
	p.Items = append(p.Items, item)
	return &p.Items[len(p.Items)-1]
}

func (p *Plan) do(command uint16, p1, p2, p3 float32) {
	p.Items = append(p.Items, mav.MissionItemInt{Command: command, Frame: mav.MAV_FRAME_MISSION, Autocontinue: 1, Param1: p1, Param2: p2, Param3: p3})
}

// add appends the items of as many waypoints as fit.
// Before a leg of under shortLeg, a stop is made within narrowRadius of its waypoint, or much of the leg would be left out.
const (
	shortLeg     geo.Meters = 15
	narrowRadius float32    = 0.5
)

func (p *Plan) add(c Course, d dialect) {
	if c.OnGround {
		above := state.Point{LatLon: c.From.At, Height: c.Waypoints[0].Height}
		if p.place(d, mav.MAV_CMD_NAV_TAKEOFF, above); above.Height < lowTakeoff {
			p.place(d, mav.MAV_CMD_NAV_WAYPOINT, above).Param1 = lowTakeoffWait
		}
	}
	shooting := false
	for i, w := range c.Waypoints {
		if len(p.Items) > stageItems-itemsPerWaypoint {
			break
		}
		if i == 0 || *w.Speed != *c.Waypoints[i-1].Speed {
			speed := changeSpeed(*w.Speed)
			p.do(speed.ID, speed.Params[0], speed.Params[1], speed.Params[2])
		}
		if w.Heading != nil && d.turnsByItem {
			p.do(mav.MAV_CMD_CONDITION_YAW, float32(w.Heading.Wrap360()), 0, 0) // last, since it holds up the items after it
		}
		p.Seqs = append(p.Seqs, len(p.Items))
		item := p.place(d, mav.MAV_CMD_NAV_WAYPOINT, w.Point)
		if item.Param1 = float32(c.hold(i, d)); w.Heading != nil && !d.turnsByItem {
			item.Param4 = float32(w.Heading.Wrap360())
		}
		if d.early && w.Stop && i+1 < len(c.Waypoints) && w.Apart(c.Waypoints[i+1].Point) < shortLeg {
			item.Param2 = narrowRadius
		}
		p.camera(w)
		if w.PhotoEvery != nil {
			shooting = *w.PhotoEvery > 0
		}
		if shooting && w.Item != 0 && (i == len(c.Waypoints)-1 || c.Waypoints[i+1].Item == 0) {
			p.do(mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, 0, 0, 0) // or it would fire all the way home
		}
	}
	last := c.Waypoints[len(p.Seqs)-1].Point
	if p.Lands = c.Lands && len(p.Seqs) == len(c.Waypoints); p.Lands {
		p.place(d, mav.MAV_CMD_NAV_LAND, state.Point{LatLon: last.LatLon})
	} else if d.hasty && p.Seqs[len(p.Seqs)-1] < len(p.Items)-1 {
		p.place(d, mav.MAV_CMD_NAV_WAYPOINT, last).Param1 = 1
	}
}

// hold is the time at a waypoint. Both firmwares stop where there is one, which ArduCopter keeps in whole seconds.
func (c Course) hold(i int, d dialect) float64 {
	w, last := c.Waypoints[i], i == len(c.Waypoints)-1
	hold := w.Hold
	if w.Stop || w.Camera == state.Photo || last && c.Lands || !last && d.lateSpeed && *c.Waypoints[i+1].Speed != *w.Speed {
		hold = max(hold, 1)
	}
	const instant geo.Meters = 2
	if before := c.Waypoints[max(i-1, 0)]; d.hasty && i > 0 && (before.Camera != "" || before.PhotoEvery != nil) && before.Distance(w.LatLon) < instant {
		hold = max(hold, 1)
	}
	// ArduCopter does not wait for a turn that outlasts its leg.
	if w.Heading != nil && d.turnsByItem {
		from, turn := c.From.At, geo.Degrees(180)
		if i > 0 {
			if from = c.Waypoints[i-1].LatLon; c.Waypoints[i-1].Heading != nil {
				turn = geo.Abs((*w.Heading - *c.Waypoints[i-1].Heading).Wrap180())
			}
		}
		if lacking := float64(turn)/turnRate - float64(from.Distance(w.LatLon))/float64(*w.Speed); lacking > 0.5 {
			hold += lacking
		}
	}
	return math.Ceil(hold)
}

func (p *Plan) camera(w action.Waypoint) {
	switch w.Camera {
	case state.Photo:
		p.do(mav.MAV_CMD_IMAGE_START_CAPTURE, 0, 0, 1)
	case state.StartVideo:
		p.do(mav.MAV_CMD_VIDEO_START_CAPTURE, 0, 0, 0)
	case state.StopVideo:
		p.do(mav.MAV_CMD_VIDEO_STOP_CAPTURE, 0, 0, 0)
	}
	if every := w.PhotoEvery; every != nil && *every > 0 {
		p.do(mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, float32(*every), 0, 1) // the first at once
	} else if every != nil {
		p.do(mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, 0, 0, 0)
	}
}
