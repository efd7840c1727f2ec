package gate

import (
	"context"
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/lists"
	"mavgate/internal/gate/internal/mirror"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

var _ = []bool{
	prepares((*job).learnReturnType), sends((*session).storeRawMission),
	prepares(func(j *job, _ context.Context, a action.StoreFence) error {
		if s := j.craft.Snapshot(); len(a.Zones) > 0 && s.Disarmed() {
			return mirror.Fits(&s, a.Zones)
		}
		return nil
	}),
	sends((*session).storeFence), sends((*session).storeRally),
}

// OnboardFence is the autopilot's own fence.
type OnboardFence = mirror.Onboard

// learnReturnType finds out whether PX4's return, a failsafe's too, flies the stored mission backwards or to its landing.
func (j *job) learnReturnType(ctx context.Context, a action.StoreMission) error {
	if a.ReturnFliesIt = false; j.craft.Snapshot().Identity.Firmware == "px4" {
		p, err := View{j.gate, j.craft}.Parameter(ctx, "RTL_TYPE")
		if err != nil {
			return err
		}
		a.ReturnFliesIt = p.Value != 0
	}
	j.Action = a
	return nil
}

// replaceList takes the lists' turn while it still has the queue, so that no mission of ours comes between the verdict and the transfer.
func (x *session) replaceList(ctx context.Context, kind uint8, count int, replace func(lists.List) error) error {
	release, err := x.craft.lists.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	progress := x.stepAside(ctx)
	return replace(lists.List{Port: x, Type: kind, Progress: func(item int, reading bool) {
		if reading {
			progress(float64(count+item), float64(2*count), fmt.Sprintf("reading item %d back", item))
		} else {
			progress(float64(item), float64(2*count), fmt.Sprintf("sending item %d of %d", item, count))
		}
	}})
}

// replaceItems reports the values that the firmware altered.
func (x *session) replaceItems(ctx context.Context, kind uint8, items []action.RawItem) error {
	return x.replaceList(ctx, kind, len(items), func(l lists.List) error {
		d := l.Dialect()
		sent := d.Encode(items)
		_, err := l.Replace(ctx, sent, func(stored []mav.MissionItemInt) (difference string) {
			difference, x.outcome.Value = d.Compare(sent, stored)
			return difference
		})
		return err
	})
}

func (x *session) storeRawMission(ctx context.Context, a action.StoreMission, _ *state.Snapshot) error {
	return x.replaceItems(ctx, mav.MAV_MISSION_TYPE_MISSION, a.Items)
}

func (x *session) storeRally(ctx context.Context, a action.StoreRally, s *state.Snapshot) error {
	items := make([]action.RawItem, len(a.Points))
	for i, p := range a.Points {
		items[i] = action.RawItem{Command: mav.MAV_CMD_NAV_RALLY_POINT, Frame: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT,
			Params: [7]float64{4: float64(p.Lat), 5: float64(p.Lon), 6: float64(p.Height)}}
	}
	err := x.replaceItems(ctx, mav.MAV_MISSION_TYPE_RALLY, items)
	// return_to_launch avoids the autopilot's own return while there are rally points, so the state must know before the next launch.
	if name := s.Settings.Rally.Parameter; name != "" {
		_, _ = exchange.ReadParameter(x.gate.life, x.Vehicle, name, x.driver.Encoding()) // it is read again every half minute
	}
	return err
}

func (x *session) storeFence(ctx context.Context, a action.StoreFence, _ *state.Snapshot) error {
	points := 0
	for _, z := range a.Zones {
		points += max(len(z.Vertices), 1)
	}
	return x.replaceList(ctx, mav.MAV_MISSION_TYPE_FENCE, points, func(l lists.List) (err error) {
		x.outcome.Value, err = mirror.Replace(ctx, l, a.Zones)
		return err
	})
}

func (v View) readList(ctx context.Context, kind uint8, progress Progress, read func(context.Context, lists.List) error) error {
	if err := v.reachable(ctx); err != nil {
		return err
	}
	return v.craft.lists.lend(ctx, func(ctx context.Context) error {
		return read(ctx, lists.List{Port: v.craft, Type: kind, Progress: func(item int, _ bool) { progress(float64(item), 0, fmt.Sprintf("reading item %d", item)) }})
	})
}

func (v View) storedItems(ctx context.Context, kind uint8, progress Progress) (items []action.RawItem, err error) {
	err = v.readList(ctx, kind, progress, func(ctx context.Context, l lists.List) error {
		stored, err := l.Read(ctx)
		items = l.Dialect().Decode(stored)
		return err
	})
	return items, err
}

// RawMission reads the autopilot's mission, without ArduCopter's home.
func (v View) RawMission(ctx context.Context, progress Progress) ([]action.RawItem, error) {
	return v.storedItems(ctx, mav.MAV_MISSION_TYPE_MISSION, progress)
}

// RallyPoints reads the autopilot's.
func (v View) RallyPoints(ctx context.Context, progress Progress) ([]action.RawItem, error) {
	return v.storedItems(ctx, mav.MAV_MISSION_TYPE_RALLY, progress)
}

// OnboardFence reads the autopilot's own fence.
func (v View) OnboardFence(ctx context.Context, progress Progress) (f OnboardFence, err error) {
	err = v.readList(ctx, mav.MAV_MISSION_TYPE_FENCE, progress, func(ctx context.Context, l lists.List) (err error) {
		f, err = mirror.Read(ctx, l)
		return err
	})
	return f, err
}
