package missionfile

import (
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// camera folds a camera command into the route, and reports false for any other.
func (b *builder) camera(it Item) bool {
	p := it.Params
	switch it.Command {
	case mav.MAV_CMD_IMAGE_START_CAPTURE:
		switch interval, photos := p[1], p[2]; {
		case photos == 1 || !set(photos) && !set(interval):
			b.shoot(state.Photo)
		case set(photos):
			b.refuse("ask for one photo, or for photos by distance with DO_SET_CAM_TRIGG_DIST", "asks for a burst of %g photos", photos)
		default:
			b.timed(interval)
		}
	case mav.MAV_CMD_DO_DIGICAM_CONTROL:
		if p[4] == 1 {
			b.shoot(state.Photo)
		} else {
			b.remark("left out, as its fifth parameter asks for no photo")
		}
	case mav.MAV_CMD_VIDEO_START_CAPTURE:
		b.shoot(state.StartVideo)
	case mav.MAV_CMD_VIDEO_STOP_CAPTURE:
		b.shoot(state.StopVideo)
	case mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST:
		if p[0] >= 0 {
			b.fireEvery(geo.Meters(p[0]))
		}
	case mav.MAV_CMD_DO_SET_CAM_TRIGG_INTERVAL:
		if p[0] > 0 {
			b.timed(p[0] / 1000)
		}
	case mav.MAV_CMD_IMAGE_STOP_CAPTURE:
		if b.firing {
			b.fireEvery(0)
		}
	default:
		return false
	}
	return true
}

func stopsCamera(it Item) bool {
	return it.Command == mav.MAV_CMD_VIDEO_STOP_CAPTURE || it.Command == mav.MAV_CMD_IMAGE_STOP_CAPTURE ||
		it.Command == mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST && it.Params[0] == 0
}

func (b *builder) shoot(action state.Camera) {
	w := b.here(func(w *state.Waypoint) bool { return w.Camera == "" })
	if w.Camera != "" && w.Camera != action {
		b.refuse("move it after the first waypoint", "is a second camera action before the first waypoint")
	}
	w.Camera = action
}

func (b *builder) fireEvery(spacing geo.Meters) {
	w := &b.next
	if n := len(b.stops); n > 0 {
		w = &b.stops[n-1].Waypoint
	} else {
		b.remark("done on arrival at the first waypoint")
	}
	w.PhotoEvery, b.firing = &spacing, spacing > 0
}

// timed turns seconds between photos into metres.
func (b *builder) timed(seconds float64) {
	if b.speed == 0 || seconds < 0 {
		b.refuse("set a speed before it, or ask for photos by distance with DO_SET_CAM_TRIGG_DIST", "takes photos by time, and mavgate takes them by distance")
		return
	}
	b.remark("photos by time are taken by distance, at the spacing that the speed then set gives")
	b.fireEvery(geo.Meters(seconds * float64(b.speed)))
}
