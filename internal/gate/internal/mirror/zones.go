package mirror

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/lists"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

// encode makes the fence list. Circles come last: PX4 takes every polygon that follows one for a circle too.
func encode(zones []fence.Zone) []mav.MissionItemInt {
	item := func(z fence.Zone, keepIn, keepOut uint16, size float32, at geo.LatLon) mav.MissionItemInt {
		m := mav.MissionItemInt{Command: keepOut, Frame: mav.MAV_FRAME_GLOBAL, Param1: size, X: at.Lat.E7(), Y: at.Lon.E7()}
		if z.KeepIn {
			m.Command = keepIn
		}
		return m
	}
	var polygons, circles []mav.MissionItemInt
	for _, z := range zones {
		if z.IsCircle() {
			circles = append(circles, item(z, mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION, float32(z.Radius), z.Centre))
		}
		for _, v := range z.Vertices {
			polygons = append(polygons, item(z, mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION, float32(len(z.Vertices)), v))
		}
	}
	return append(polygons, circles...)
}

// same compares two lists to about a centimetre.
func same(a, b []mav.MissionItemInt) bool {
	near := func(x, y int32) bool { return math.Abs(float64(x)-float64(y)) <= 1 }
	return slices.EqualFunc(a, b, func(x, y mav.MissionItemInt) bool {
		return x.Command == y.Command && near(x.X, y.X) && near(x.Y, y.Y) && math.Abs(float64(x.Param1-y.Param1)) <= 0.01
	})
}

// describe words a list, such as "1 keep-in polygon, 2 keep-out circles".
func describe(items []mav.MissionItemInt) string {
	var parts []string
	for _, kind := range []struct {
		command uint16
		name    string
	}{
		{mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, "keep-in polygon"},
		{mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, "keep-in circle"},
		{mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION, "keep-out polygon"},
		{mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION, "keep-out circle"},
		{mav.MAV_CMD_NAV_FENCE_RETURN_POINT, "return point"},
	} {
		var shapes float64
		for _, item := range items {
			switch {
			case item.Command != kind.command:
			case strings.HasSuffix(kind.name, "polygon"):
				shapes += 1 / max(float64(item.Param1), 1) // every vertex carries its polygon's count
			default:
				shapes++
			}
		}
		if n := math.Round(shapes); n > 1 {
			parts = append(parts, fmt.Sprintf("%g %ss", n, kind.name))
		} else if shapes > 0 {
			parts = append(parts, "1 "+kind.name)
		}
	}
	if len(parts) == 0 {
		return "no zones"
	}
	return strings.Join(parts, ", ")
}

// store makes the autopilot's list equal to items. Whatever an upload reports, only reading the list shows what it did.
func (j *job) store(ctx context.Context, items []mav.MissionItemInt) error {
	list := lists.List{Port: j.port, Type: mav.MAV_MISSION_TYPE_FENCE}
	old, err := list.Read(ctx)
	if err != nil || same(old, items) {
		return err
	}
	for try := 1; ; try++ {
		uploadErr := exchange.Upload(ctx, j.port, mav.MAV_MISSION_TYPE_FENCE, items)
		stored, err := list.Read(ctx)
		switch {
		case err != nil:
			j.changed("perhaps the zones (before: %s)", describe(old))
			f := fault.From(err).Adding("the zones were sent and could not be read back")
			f.OutcomeUnknown = true
			return f
		case same(stored, items):
			j.changed("the zones (before: %s)", describe(old))
			return nil
		case list.Again(ctx, try):
			continue
		case !same(stored, old):
			j.changed("the zones, from %s to %s", describe(old), describe(stored))
		}
		if uploadErr != nil {
			f := fault.From(uploadErr).Adding("the fence has %d points", len(items))
			f.Remedy = "check the link and try again; if there is no space, use a fence with fewer vertices"
			return f
		}
		return fault.New(Mismatch, "try again; another ground station may be writing the fence too", "the zones read back differently from how they were sent")
	}
}
