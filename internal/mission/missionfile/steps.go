package missionfile

import (
	"cmp"
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// samePlace is nearer than a vehicle can tell apart.
	samePlace geo.Meters = 0.5
	// airborne is more than the error in the height of a vehicle on the ground.
	airborne geo.AboveHome = 1
	// circleCorners keeps a circle's sides within 2% of its radius.
	circleCorners = 16
)

// harmless are the commands that move nothing but a camera, or do nothing in a mission's flow.
var harmless = map[uint16]string{
	mav.MAV_CMD_SET_CAMERA_MODE: cameraUnset, mav.MAV_CMD_SET_CAMERA_ZOOM: cameraUnset, mav.MAV_CMD_SET_CAMERA_FOCUS: cameraUnset,
	mav.MAV_CMD_SET_CAMERA_SOURCE: cameraUnset, mav.MAV_CMD_DO_DIGICAM_CONFIGURE: cameraUnset,
	mav.MAV_CMD_DO_MOUNT_CONFIGURE: gimbalUnset, mav.MAV_CMD_DO_MOUNT_CONTROL: gimbalUnset,
	mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE: gimbalUnset, mav.MAV_CMD_DO_GIMBAL_MANAGER_PITCHYAW: gimbalUnset,
	mav.MAV_CMD_DO_LAND_START: marker, mav.MAV_CMD_DO_RETURN_PATH_START: marker, mav.MAV_CMD_JUMP_TAG: marker,
	mav.MAV_CMD_DO_SET_RESUME_REPEAT_DIST: "left out; a paused mission resumes on the same leg",
	mav.MAV_CMD_CONDITION_DISTANCE:        "left out; what follows it is done at the waypoint before",
}

const (
	cameraUnset = "left out; set the camera before the flight"
	gimbalUnset = "left out; point the gimbal before the flight"
	marker      = "left out, as it only marks a place in the list"
)

// step folds one item into the route.
func (b *builder) step(it Item) {
	p := it.Params
	switch it.Command {
	case cmdWaypoint, mav.MAV_CMD_NAV_LOITER_TIME:
		b.fly(it, p[0])
	case mav.MAV_CMD_NAV_SPLINE_WAYPOINT:
		b.remark("flown as a straight leg, not as a curve")
		b.fly(it, p[0])
	case mav.MAV_CMD_NAV_LOITER_TO_ALT, mav.MAV_CMD_NAV_LOITER_UNLIM:
		b.fly(it, 0)
	case mav.MAV_CMD_NAV_LOITER_TURNS:
		b.circle(it)
	case mav.MAV_CMD_NAV_TAKEOFF:
		b.takeOff(it)
	case mav.MAV_CMD_NAV_LAND:
		b.land(it)
	case mav.MAV_CMD_NAV_RETURN_TO_LAUNCH:
		b.ending = state.EndReturn
	case mav.MAV_CMD_NAV_DELAY, mav.MAV_CMD_CONDITION_DELAY:
		b.delay(it)
	case mav.MAV_CMD_DO_CHANGE_SPEED:
		b.changeSpeed(p[0], p[1])
	case mav.MAV_CMD_CONDITION_YAW:
		b.yaw(p[0], p[2], set(p[3]))
	case mav.MAV_CMD_DO_SET_ROI, mav.MAV_CMD_DO_SET_ROI_LOCATION, mav.MAV_CMD_DO_SET_ROI_WPNEXT_OFFSET, mav.MAV_CMD_DO_SET_ROI_NONE:
		b.look(it)
	default:
		if text, ok := harmless[it.Command]; ok {
			b.remark(text)
		} else if !b.camera(it) {
			b.refuse("remove it, or fly this file from a ground station", "is not a command that mavgate flies, and leaving it out could matter")
		}
	}
}

// last is the latest waypoint, or where the vehicle is.
func (b *builder) last() stop {
	if len(b.stops) == 0 {
		return stop{Waypoint: state.Waypoint{Point: b.ground.Here}}
	}
	s := b.stops[len(b.stops)-1]
	return stop{Waypoint: state.Waypoint{Point: s.Point}, follows: s.follows}
}

// target is where an item leads.
func (b *builder) target(it Item) (stop, bool) {
	s := b.last()
	if it.Located() {
		s.LatLon = it.At()
	}
	height := it.Altitude()
	switch {
	case it.datum() == noDatum:
		b.refuse("give it a latitude, a longitude and frame 3, 0 or 10", "is in frame %d, which is no position on the globe", it.Frame)
		return s, false
	case !it.Located() && !set(height):
	case math.IsNaN(height):
		b.refuse("give it a height, or give one to all with mavgate mission convert --altitude", "has no height")
		return s, false
	case it.datum() == sea:
		s.Height, s.follows = geo.AMSL(height).AboveHome(b.ground.Launch.AMSL), false
	default:
		s.Height, s.follows = geo.AboveHome(height), it.datum() == terrain
	}
	return s, true
}

// push adds a waypoint, with what was waiting for it.
func (b *builder) push(s stop) {
	if s.Heading = cmp.Or(s.Heading, b.next.Heading); s.Heading == nil && b.aim != nil {
		s.Heading = b.aim(b.last().LatLon, s.LatLon)
		if n := len(b.stops); s.Heading == nil && n > 0 {
			s.Heading = b.stops[n-1].Heading
		}
	}
	s.Speed, s.Camera, s.PhotoEvery, s.Hold = b.next.Speed, b.next.Camera, b.next.PhotoEvery, s.Hold+b.next.Hold
	s.source, b.next = b.at, state.Waypoint{}
	b.stops = append(b.stops, s)
}

func (b *builder) fly(it Item, hold float64) {
	s, ok := b.target(it)
	if !ok {
		return
	}
	if hold > 0 {
		s.Hold = hold
	}
	if yaw := it.Params[3]; it.Command == cmdWaypoint && set(yaw) {
		if yaw == north {
			yaw = 0
		}
		s.Heading = new(geo.Degrees(yaw))
	}
	b.push(s)
}

// takeOff climbs where the vehicle is. It never descends, as no autopilot's take-off does.
func (b *builder) takeOff(it Item) {
	s, ok := b.target(it)
	if !ok || len(b.stops) == 0 && b.opens(it) {
		return
	}
	from := b.last()
	if s.LatLon = from.LatLon; !set(it.Altitude()) {
		b.remark("left out, as it has no height; the route climbs to that of its first waypoint")
	} else if s.follows == from.follows && from.Height > s.Height && from.Height >= airborne {
		b.remark("left out, as the vehicle is higher already")
	} else {
		b.push(s)
	}
}

// opens reports whether a take-off is placed at the first waypoint, which is how every route begins anyway.
func (b *builder) opens(takeOff Item) bool {
	for _, it := range b.Items[b.at+1:] {
		if it.Command != mav.MAV_CMD_DO_CHANGE_SPEED {
			return it.Command == cmdWaypoint && it.Frame == takeOff.Frame && it.At() == takeOff.At() && it.Altitude() == takeOff.Altitude() && it.Located()
		}
	}
	return false
}

// land flies level to its place, and the ending comes down.
func (b *builder) land(it Item) {
	b.ending = state.EndLand
	s := b.last()
	switch {
	case it.datum() == noDatum && (set(it.Params[4]) || set(it.Params[5])):
		b.target(it)
	case it.Located() && it.At().Distance(s.LatLon) > samePlace:
		if len(b.stops) == 0 && s.Height < airborne {
			b.refuse("put a take-off or a waypoint before it", "is at another place, and there is no height to fly there at")
		}
		s.LatLon = it.At()
		b.push(s)
	}
}

// circle starts on the side that the vehicle comes from, and faces the centre.
func (b *builder) circle(it Item) {
	turns, radius := it.Params[0], geo.Meters(it.Params[2])
	centre, ok := b.target(it)
	switch {
	case !ok:
		return
	case !(geo.Abs(radius) >= 1 && turns > 0):
		b.refuse("give the turns in its first parameter and a radius of 1 m or more in its third", "leaves its circle to the autopilot's settings")
		return
	}
	b.remark("the circle is written out as waypoints")
	start, sweep := centre.Bearing(b.last().LatLon), math.Copysign(360*turns, float64(radius))
	corners := math.Ceil(turns * circleCorners)
	for i := 0.0; i <= corners && len(b.stops) <= state.MaxItems; i++ {
		s, bearing := centre, start+geo.Degrees(sweep*i/corners)
		s.LatLon, s.Heading = centre.Along(bearing, geo.Abs(radius), 0), new((bearing + 180).Wrap360())
		b.push(s)
	}
}

// here is the waypoint at which something can still be done. A turn that is waiting comes first.
// Before the first waypoint, it is that one.
func (b *builder) here(free func(*state.Waypoint) bool) *state.Waypoint {
	if len(b.stops) == 0 {
		b.remark("done on arrival at the first waypoint")
		return &b.next
	}
	if b.next.Heading != nil || !free(&b.stops[len(b.stops)-1].Waypoint) {
		b.stay()
	}
	return &b.stops[len(b.stops)-1].Waypoint
}

// stay adds a waypoint where the last one is.
func (b *builder) stay() {
	s := b.last()
	s.Heading = cmp.Or(b.next.Heading, b.stops[len(b.stops)-1].Heading)
	b.push(s)
}

// turnInPlace makes the turn that no leg followed.
func (b *builder) turnInPlace() {
	if b.next.Speed != nil && len(b.stops) > 0 {
		b.note("a change of speed after the last waypoint is left out")
		b.next.Speed = nil
	}
	if b.next.Heading != nil && len(b.stops) > 0 && len(b.stops) < state.MaxItems {
		b.stay()
	}
}

func (b *builder) delay(it Item) {
	switch seconds := it.Params[0]; {
	case seconds < 0:
		b.refuse("give the seconds to wait in its first parameter", "waits for a time of day")
	case seconds > 0:
		if it.Command == mav.MAV_CMD_CONDITION_DELAY {
			b.remark("the vehicle hovers for the delay, where an autopilot would fly on")
		}
		b.here(func(w *state.Waypoint) bool { return w.Camera == "" }).Hold += seconds
	}
}

func (b *builder) changeSpeed(kind, speed float64) {
	switch {
	case kind > groundSpeed:
		b.remark("left out; the autopilot's own rates of climb and descent hold")
	case speed > 0:
		b.speed = geo.Speed(speed)
		b.next.Speed = new(b.speed)
	case speed == -2:
		b.remark("left out; the speed stays as it was, and does not go back to the default")
	}
}
