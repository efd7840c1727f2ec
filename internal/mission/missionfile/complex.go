package missionfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mavgate/internal/fence"
	"mavgate/internal/fence/fencefile"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/textfile"
)

const uploadIt = "upload the plan to a vehicle with QGroundControl, download it, and save that"

// complex expands a survey or a scan.
func (p *planReader) complex(kind string, v *textfile.Value) error {
	transects := v.Get("TransectStyleComplexItem")
	stored := len(transects.Get("Items").Items()) > 0
	p.Complex = append(p.Complex, Complex{Kind: fence.CleanName(kind), Rebuilt: !stored})
	if stored {
		return transects.Each("Items", p.simple)
	}
	var items []Item
	var err error
	switch {
	case transects != nil:
		items, err = rebuildTransects(transects)
	case strings.EqualFold(kind, "StructureScan"):
		items, err = rebuildStructureScan(v)
	default:
		err = errors.New("only QGroundControl can compute them")
	}
	if err != nil {
		return v.Errorf("the %s stores no items, and %w; %s", textfile.Quote(kind), err, uploadIt)
	}
	for _, it := range items {
		it.Line = v.Line
		if err := p.add(it); err != nil {
			return textfile.AtLine(v.Line, err)
		}
	}
	p.note("the %s at line %d stores no items, so its %d were computed from its outline and settings", textfile.Quote(kind), v.Line, len(items))
	return nil
}

// settings reads a complex item's numbers, and keeps the first error.
type settings struct{ err error }

func (s *settings) number(v *textfile.Value, name string, least float64) float64 {
	n, err := textfile.Number(v.Get(name).String())
	if err != nil || n < least {
		s.err = cmp.Or(s.err, fmt.Errorf("its %s is missing or out of range", name))
	}
	return n
}

func (s *settings) points(v *textfile.Value, name string, least int) (points []geo.LatLon) {
	for _, m := range v.Get(name).Items() {
		var at geo.LatLon
		err := errors.New("no pair")
		if len(m.Members) >= 2 {
			at, err = fencefile.Position(m.Members[0].Text, m.Members[1].Text)
		}
		if err != nil {
			s.err = cmp.Or(s.err, fmt.Errorf("line %d of its %s is not a position", m.Line, name))
		}
		points = append(points, at)
	}
	if len(points) < least {
		s.err = cmp.Or(s.err, fmt.Errorf("its %s has fewer than %d points", name, least))
	}
	return points
}

func isTrue(v *textfile.Value) bool { return v.String() == "true" }

func trigger(spacing float64) Item {
	return unplaced(mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST, spacing, 0, float64(bit(spacing > 0)))
}

// rebuildTransects flies the path that QGroundControl drew, with the camera on from end to end.
func rebuildTransects(v *textfile.Value) ([]Item, error) {
	camera := v.Get("CameraCalc")
	frame := uint8(frameLaunch)
	switch mode, relative := camera.Get("DistanceMode").String(), camera.Get("DistanceToSurfaceRelative").String(); {
	case isTrue(v.Get("HoverAndCapture")):
		return nil, errors.New("it stops for each photo")
	case isTrue(v.Get("FollowTerrain")), mode == "3", mode == "4":
		frame = frameTerrain
	case mode == "2", mode == "" && relative == "false":
		frame = frameSea
	case mode != "1" && relative != "true":
		return nil, errors.New("it does not say what its height counts from")
	}
	var s settings
	path := s.points(v, "VisualTransectPoints", 2)
	height, spacing := s.number(camera, "DistanceToSurface", math.Inf(-1)), s.number(camera, "AdjustedFootprintFrontal", 0)
	if s.err != nil {
		return nil, s.err
	}
	var items []Item
	for _, at := range path {
		items = append(items, placed(cmdWaypoint, frame, at, height))
	}
	if spacing > 0 {
		items = append(slices.Insert(items, 1, trigger(spacing)), trigger(0))
	}
	return items, nil
}

// rebuildStructureScan circles the outline clockwise, once for each layer, looking to the right.
func rebuildStructureScan(v *textfile.Value) ([]Item, error) {
	var s settings
	camera, anyHeight := v.Get("CameraCalc"), math.Inf(-1)
	outline, layers := s.points(v, "polygon", 3), s.number(v, "Layers", 1)
	distance, step := s.number(camera, "DistanceToSurface", 0), s.number(camera, "AdjustedFootprintFrontal", 0)
	entrance, height := s.number(v, "EntranceAltitude", anyHeight), s.number(v, "ScanBottomAlt", anyHeight)
	if isTrue(v.Get("StartFromTop")) {
		height, step = s.number(v, "StructureHeight", anyHeight), -step
	}
	spacing, pitch := s.number(camera, "AdjustedFootprintSide", 0), s.number(v, "GimbalPitch", -180)
	if s.err != nil {
		return nil, s.err
	}
	if layers*float64(len(outline)+3) > MaxFileItems {
		return nil, fmt.Errorf("it would have more than %d", MaxFileItems)
	}
	ring, err := standOff(outline, geo.Meters(distance))
	if err != nil {
		return nil, err
	}
	door := placed(cmdWaypoint, frameLaunch, ring[0], entrance)
	items := []Item{door, unplaced(mav.MAV_CMD_DO_SET_ROI_WPNEXT_OFFSET, 0, 0, 0, 0, pitch, 0, 90)}
	for layer := range int(layers) {
		for i := range len(ring) + 1 {
			items = append(items, placed(cmdWaypoint, frameLaunch, ring[i%len(ring)], height+step*(float64(layer)+0.5)))
			if i == 0 {
				items = append(items, trigger(spacing))
			}
		}
		items = append(items, trigger(0))
	}
	return append(items, unplaced(mav.MAV_CMD_DO_SET_ROI_NONE), door), nil
}

// standOff moves each side of an outline outward, and winds the result clockwise from the same corner.
func standOff(outline []geo.LatLon, distance geo.Meters) ([]geo.LatLon, error) {
	structure, err := fence.New([]fence.Zone{{Name: "the structure", Vertices: outline}})
	if err != nil {
		return nil, errors.New("its outline crosses itself or has no area")
	}
	n := len(outline)
	var area geo.Meters
	for i := range outline {
		ax, ay := outline[0].To(outline[i])
		bx, by := outline[0].To(outline[(i+1)%n])
		area += ax*by - bx*ay
	}
	if area > 0 {
		slices.Reverse(outline[1:])
	}
	ring := make([]geo.LatLon, n)
	for i, corner := range outline {
		in, out := outline[(i+n-1)%n].Bearing(corner), corner.Bearing(outline[(i+1)%n])
		half := (out - in).Wrap180() / 2
		ring[i] = corner.Along(in+half, 0, -distance/geo.Meters(math.Cos(half.Radians())))
	}
	// Moved sides cross in a recess that is narrower than twice the distance.
	for i := range ring {
		if _, near := structure.CheckLeg(ring[i], ring[(i+1)%n], 0.95*distance); near {
			return nil, errors.New("its outline has a recess too narrow for its scan distance")
		}
	}
	return ring, nil
}
