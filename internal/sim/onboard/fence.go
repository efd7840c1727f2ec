package onboard

import (
	"fmt"
	"math"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// Fence is the uploaded shapes. A point must be inside every inclusion and outside every exclusion.
type Fence []shape

// shape is a polygon, or a circle around its only point.
type shape struct {
	points  []airframe.Vec
	radius  float64
	exclude bool
}

// IsFenceCommand reports whether a command belongs in a fence list.
func IsFenceCommand(cmd uint16) bool {
	return cmd >= mav.MAV_CMD_NAV_FENCE_RETURN_POINT && cmd <= mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION
}

// ParseFence reads a fence list. With an error it returns the shapes before the fault.
func ParseFence(f Field, items []mav.MissionItemInt) (Fence, error) {
	var fence Fence
	for len(items) > 0 {
		first, count := items[0], 1
		s := shape{exclude: first.Command == mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION ||
			first.Command == mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION}
		switch first.Command {
		case mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION:
			if s.radius = float64(first.Param1); !(s.radius > 0) {
				return fence, fmt.Errorf("circle radius (%g)", s.radius)
			}
		case mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION:
			if count = Whole(float64(first.Param1)); count < 3 || count > len(items) {
				return fence, fmt.Errorf("vertex count (%d)", count)
			}
		default:
			items = items[1:]
			continue
		}
		for _, item := range items[:count] {
			if item.Command != first.Command || item.Param1 != first.Param1 {
				return fence, fmt.Errorf("vertex type (item %d)", item.Seq)
			}
			s.points = append(s.points, f.Local(Place(item.X, item.Y), f.AMSL))
		}
		fence, items = append(fence, s), items[count:]
	}
	return fence, nil
}

// Clearance is the distance from p to the nearest boundary; it is negative in a breach.
func (f Fence) Clearance(p airframe.Vec) float64 {
	least := math.Inf(1)
	for _, s := range f {
		depth := s.depth(p.Flat())
		if s.exclude {
			depth = -depth
		}
		least = min(least, depth)
	}
	return least
}

// depth is how far p lies inside the shape.
func (s shape) depth(p airframe.Vec) float64 {
	if len(s.points) == 1 {
		return s.radius - p.Range(s.points[0])
	}
	nearest, sign := math.Inf(1), -1.0
	a := s.points[len(s.points)-1]
	for _, b := range s.points {
		edge := b.Sub(a)
		along := airframe.Clamp(p.Sub(a).Dot(edge)/edge.Dot(edge), 0, 1)
		nearest = min(nearest, p.Range(a.Add(edge.Scale(along))))
		if (a.N > p.N) != (b.N > p.N) && p.E < a.E+(p.N-a.N)/edge.N*edge.E {
			sign = -sign
		}
		a = b
	}
	return sign * nearest
}
