package payload

import (
	"context"
	"fmt"
	"math"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// lastBuiltIn is the highest id of a gimbal that its manager drives itself. A higher one is the gimbal's own component.
const lastBuiltIn = 6

type gimbal struct {
	id, manager uint8
	info        mav.GimbalManagerInformation
	// px4Servos is PX4's servo output, which words its reports in its own way.
	px4Servos bool
	// A range is nil for an axis that is not there.
	pitch, yaw *[2]geo.Degrees
}

func (b *Bay) gimbals() []gimbal {
	s := b.Snapshot()
	var list []gimbal
	for _, r := range b.since(0, anyone, mav.MsgGimbalManagerInformation) {
		m := mavlink.Decode[mav.GimbalManagerInformation](r.frame)
		if slices.ContainsFunc(list, func(g gimbal) bool { return g.id == m.GimbalDeviceId }) || m.GimbalDeviceId == 0 {
			continue
		}
		g := gimbal{id: m.GimbalDeviceId, manager: r.component, info: m}
		g.px4Servos = isPX4(&s) && g.manager == s.Identity.Component && g.id <= lastBuiltIn
		g.pitch = g.span(mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_PITCH_AXIS, m.PitchMin, m.PitchMax, 90)
		g.yaw = g.span(mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_YAW_AXIS, m.YawMin, m.YawMax, 180)
		list = append(list, g)
	}
	return list
}

func (g gimbal) span(axis uint32, low, high float32, widest geo.Degrees) *[2]geo.Degrees {
	if g.info.CapFlags&axis == 0 {
		return nil
	}
	from, to := geo.FromRadians(float64(low)), geo.FromRadians(float64(high))
	if g.px4Servos && high > 2*math.Pi {
		// It gives the whole travel in degrees, on each side.
		from, to = geo.Degrees(low)/2, geo.Degrees(high)/2
	}
	if !(from < to) || !geo.Finite(from+to) {
		from, to = -widest, widest
	}
	return &[2]geo.Degrees{*measured(max(from, -widest), 1), *measured(min(to, widest), 1)}
}

// gimbal finds one by its id, or with 0, the first.
func (b *Bay) gimbal(ctx context.Context, id int) (gimbal, error) {
	var list []gimbal
	index := func() int {
		list = b.gimbals()
		return slices.IndexFunc(list, func(g gimbal) bool { return id == 0 || int(g.id) == id })
	}
	b.surveyed(ctx, func() bool { return index() >= 0 })
	switch i := index(); {
	case i >= 0:
		return list[i], nil
	case len(list) > 0:
		return gimbal{}, unsupported("list_gimbals shows what there is", "there is no gimbal %d", id)
	}
	return gimbal{}, unsupported("the operator can check its power, and the autopilot's MNT1_TYPE or MNT_MODE_IN", "no gimbal was found")
}

// GimbalLacks says why there is no gimbal, or with places, none that can follow a place. Otherwise it gives nil.
func (b *Bay) GimbalLacks(ctx context.Context, places bool) error {
	g, err := b.gimbal(ctx, 0)
	if err == nil && places {
		return b.cannotFollow(ctx, g)
	}
	return err
}

// Gimbals lists the gimbals, with where they point.
func (b *Bay) Gimbals(ctx context.Context) []state.Gimbal {
	b.surveyed(ctx, never)
	list := []state.Gimbal{}
	for _, g := range b.gimbals() {
		if len(list) < lastBuiltIn {
			list = append(list, b.gimbalState(g, b.look(ctx, g)))
		}
	}
	return list
}

func (b *Bay) askAttitude(g gimbal) {
	b.request(g.manager, mav.MsgGimbalDeviceAttitudeStatus)
	if g.id > lastBuiltIn && g.id != g.manager {
		b.request(g.id, mav.MsgGimbalDeviceAttitudeStatus)
	}
}

// look refreshes a gimbal's attitude and its holder, and returns the mark that they follow.
func (b *Bay) look(ctx context.Context, g gimbal) uint64 {
	mark := b.mark()
	b.until(ctx, b.patience(), func() {
		b.request(g.manager, mav.MsgGimbalManagerStatus)
		b.askAttitude(g)
	}, func() bool {
		_, aimed := b.aim(g, mark)
		_, held := b.holder(g, mark)
		return aimed && held
	})
	return mark
}

func (b *Bay) holder(g gimbal, mark uint64) (mavlink.Address, bool) {
	for _, m := range all[mav.GimbalManagerStatus](b, mark, g.manager) {
		if m.GimbalDeviceId == g.id {
			return mavlink.Address{System: m.PrimaryControlSysid, Component: m.PrimaryControlCompid}, true
		}
	}
	return mavlink.Address{}, false
}

// other names a holder that is neither us nor nobody, or gives "".
func (b *Bay) other(g gimbal, holder mavlink.Address) string {
	port := b.Line(g.manager)
	switch {
	case holder.System == 0 || holder == port.Self():
		return ""
	case holder == port.Target():
		return "the autopilot (a mission, or the pilot's radio)"
	}
	return fmt.Sprintf("system %d, component %d", holder.System, holder.Component)
}

// aim is where a gimbal points. Its yaw is from the nose.
type aim struct {
	roll, pitch, yaw geo.Degrees
	faulty           bool
}

func (b *Bay) aim(g gimbal, mark uint64) (aim, bool) {
	for _, r := range b.since(mark, anyone, mav.MsgGimbalDeviceAttitudeStatus) {
		itself := g.id > lastBuiltIn && r.component == g.id
		// Older firmware leaves the id at 0.
		if !itself && (r.component != g.manager || r.instance != g.id && r.instance != 0) {
			continue
		}
		m := mavlink.Decode[mav.GimbalDeviceAttitudeStatus](r.frame)
		a := angles(m.Q)
		a.faulty = m.FailureFlags != 0
		const frames = mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME | mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME
		// With no frame named, the lock implies it. PX4 sets the lock on a servo's own angle.
		if m.Flags&frames == mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME || m.Flags&frames == 0 && m.Flags&mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK != 0 && !g.px4Servos {
			a.yaw = (a.yaw - b.Snapshot().Attitude.Value.Yaw).Wrap180()
		}
		return a, geo.Finite(a.roll + a.pitch + a.yaw)
	}
	return aim{}, false
}

// angles reads a quaternion. Straight down, roll and yaw are one turn, and all of it is called yaw.
func angles(q [4]float32) aim {
	w, x, y, z := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	const vertical = 0.99995 // the sine of 89.4°
	sine := 2 * (w*y - z*x) / (w*w + x*x + y*y + z*z)
	a := aim{pitch: geo.FromRadians(math.Asin(min(max(sine, -1), 1)))}
	if math.Abs(sine) > vertical {
		a.yaw = geo.FromRadians(2 * math.Atan2(z, w)).Wrap180()
	} else {
		a.roll, a.yaw = geo.FromRadians(math.Atan2(2*(w*x+y*z), w*w-x*x-y*y+z*z)), geo.FromRadians(math.Atan2(2*(w*z+x*y), w*w+x*x-y*y-z*z))
	}
	return a
}

func (b *Bay) gimbalState(g gimbal, mark uint64) state.Gimbal {
	r, s := state.Gimbal{ID: int(g.id), PitchRange: g.pitch, YawRange: g.yaw}, b.Snapshot()
	if m, ok := first[mav.GimbalDeviceInformation](b, 0, g.id); ok {
		r.Vendor, r.Model = text(m.VendorName[:]), text(m.ModelName[:])
	}
	if a, ok := b.aim(g, mark); ok {
		r.Roll, r.Pitch, r.Yaw, r.Faulty = measured(a.roll, 1), measured(a.pitch, 1), measured(a.yaw, 1), a.faulty
		if nose, ok := s.Attitude.Fresh(s.Now); ok {
			r.Heading = measured(measured(nose.Yaw+a.yaw, 1).Wrap360(), 1)
		}
	}
	switch holder, ok := b.holder(g, mark); {
	case !ok:
	case holder.System == 0:
		r.Holder = new("nobody")
	case b.other(g, holder) == "":
		r.Holder = new("mavgate")
	default:
		r.Holder = new(b.other(g, holder))
	}
	return r
}
