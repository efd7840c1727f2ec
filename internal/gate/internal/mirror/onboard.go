package mirror

import (
	"context"
	"math"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/lists"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Onboard is the autopilot's own fence.
type Onboard struct {
	Zones       []fence.Zone
	ReturnPoint *geo.LatLon
	// Stray counts the items that make no whole zone.
	Stray int
	// Enforced is nil if the settings could not be read.
	Enforced *bool
}

// Replace stores zones, or clears them if there are none, and changes no setting.
func Replace(ctx context.Context, l lists.List, zones []fence.Zone) (Onboard, error) {
	items := encode(zones)
	stored, err := l.Replace(ctx, items, func(stored []mav.MissionItemInt) string {
		if same(stored, items) {
			return ""
		}
		return "it has " + describe(stored)
	})
	if err != nil {
		return Onboard{}, err
	}
	return onboard(ctx, l.Port, stored), nil
}

// Fits refuses zones that the vehicle or its home already breaks.
func Fits(s *state.Snapshot, zones []fence.Zone) error {
	f, err := fence.New(zones)
	if err != nil {
		return fault.New(fault.BadArguments, "mend that zone", "%v", err)
	}
	if _, known := s.Fix(); !known {
		return fault.New(Unfit, "wait until get_health says ready", "the vehicle has no position, so it may be on the wrong side of these zones")
	}
	return fits(s, f, math.MaxFloat32)
}

// Read gives the fence as it is stored.
func Read(ctx context.Context, l lists.List) (Onboard, error) {
	stored, err := l.Read(ctx)
	if err != nil {
		return Onboard{}, err
	}
	return onboard(ctx, l.Port, stored), nil
}

func onboard(ctx context.Context, p exchange.Port, items []mav.MissionItemInt) Onboard {
	o := decode(items)
	j := &job{port: p, encoding: exchange.Cast, was: map[string]float64{}}
	var enforced bool
	var err error
	if p.Snapshot().Identity.Firmware == "px4" {
		const warnOnly = 1
		j.encoding = exchange.Bytewise
		err = j.read(ctx, "GF_ACTION")
		enforced = j.was["GF_ACTION"] > warnOnly
	} else {
		err = j.read(ctx, "FENCE_ENABLE", "FENCE_AUTOENABLE", "FENCE_TYPE", "FENCE_ACTION")
		enforced = j.was["FENCE_ENABLE"]+j.was["FENCE_AUTOENABLE"] != 0 && int(j.was["FENCE_TYPE"])&arduShapes != 0 && j.was["FENCE_ACTION"] != 0
	}
	if err == nil {
		o.Enforced = new(enforced && len(o.Zones) > 0)
	}
	return o
}

// decode is the inverse of encode. PX4 stores a malformed fence as it comes.
func decode(items []mav.MissionItemInt) (o Onboard) {
	place := func(m mav.MissionItemInt) geo.LatLon { return geo.LatLon{Lat: geo.FromE7(m.X), Lon: geo.FromE7(m.Y)} }
	for len(items) > 0 {
		m, run := items[0], 1
		z := fence.Zone{KeepIn: m.Command == mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION || m.Command == mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION}
		switch m.Command {
		case mav.MAV_CMD_NAV_FENCE_RETURN_POINT:
			o.ReturnPoint = new(place(m))
		case mav.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, mav.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION:
			if z.Centre, z.Radius = place(m), geo.Meters(math.Round(float64(m.Param1)*100)/100); geo.Finite(z.Radius) {
				o.Zones = append(o.Zones, z)
			} else {
				o.Stray++
			}
		case mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, mav.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION:
			z.Vertices = []geo.LatLon{place(m)}
			for ; run < len(items) && float32(run) < m.Param1 && items[run].Command == m.Command && items[run].Param1 == m.Param1; run++ {
				z.Vertices = append(z.Vertices, place(items[run]))
			}
			if float32(run) == m.Param1 && run >= 3 {
				o.Zones = append(o.Zones, z)
			} else {
				o.Stray += run
			}
		default:
			o.Stray++
		}
		items = items[run:]
	}
	return o
}
