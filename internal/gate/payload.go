package gate

import (
	"context"
	"reflect"
	"sync"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/payload"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

var (
	_ = carried((*payload.Bay).TakePhoto)
	_ = carried((*payload.Bay).PhotoInterval)
	_ = carried((*payload.Bay).RecordVideo)
	_ = carried((*payload.Bay).StreamVideo)
	_ = carried((*payload.Bay).SetCameraMode)
	_ = carried((*payload.Bay).ZoomCamera)
	_ = carried((*payload.Bay).FocusCamera)
	_ = carried((*payload.Bay).TrackInImage)
	_ = carried((*payload.Bay).SetCameraSetting)
	_ = carried((*payload.Bay).ResetCamera)
	_ = carried((*payload.Bay).FormatCamera)
	_ = carried((*payload.Bay).PointGimbal)
	_ = carried((*payload.Bay).TurnGimbal)
	_ = carried((*payload.Bay).PointGimbalAt)
	_ = carried((*payload.Bay).ControlGimbal)
	_ = carried((*payload.Bay).OpenGripper)
	_ = carried((*payload.Bay).CloseGripper)
	_ = carried((*payload.Bay).MoveWinch)
	_ = carried((*payload.Bay).SetWinch)
	_ = carried((*payload.Bay).ReleaseWinch)
	_ = carried((*payload.Bay).PlayTune)

	_ = attends(func(g *Gate, c *craft) {
		const backlog = 256
		frames, stop := c.ListenTo(vehicle.AnyComponent, backlog, payload.Heard...)
		defer stop()
		g.payloadBay(c).Watch(frames)
	})
)

// carried declares an action for a payload. Its plan only reads, and comes before the verdict, so that nobody is asked
// to approve what the device cannot do. The work that it gives has no line to the vehicle until the action has passed.
func carried[A action.Action](plan func(*payload.Bay, context.Context, *A) (payload.Work, error)) bool {
	prepares(func(j *job, ctx context.Context, asked A) error {
		a := asked
		work, err := plan(j.gate.payloadBay(j.craft), ctx, &a)
		if ctx.Err() != nil {
			return unsent(ctx)
		}
		if j.outcome.Value = work; !reflect.DeepEqual(a, asked) {
			j.Action = a
		}
		return err
	})
	return sends(func(x *session, ctx context.Context, _ A, _ *state.Snapshot) (err error) {
		x.outcome.Value, err = x.outcome.Value.(payload.Work)(ctx, x.craft.payloadLine(x))
		return err
	})
}

func (c *craft) payloadLine(p exchange.Port) payload.Line {
	return func(component uint8) exchange.Port { return componentPort{Port: p, craft: c, component: component} }
}

type keptBay struct {
	once sync.Once
	bay  *payload.Bay
	// readers keeps status reads from filling a radio that a landing may need.
	readers chan struct{}
}

func (g *Gate) payloadBay(c *craft) *payload.Bay {
	k := kept[keptBay](c)
	k.once.Do(func() {
		k.readers = make(chan struct{}, maxReaders)
		k.bay = payload.New(payload.Vehicle{Line: c.payloadLine(c), Snapshot: c.Snapshot, Alert: c.Alert, Spawn: g.spawn, Life: g.life,
			Decode:   func(m mav.ParamValue) state.Parameter { return c.Reader().Encoding().Decode(m) },
			ReadFile: View{g, c}.fetchFile})
	})
	return k.bay
}

// readPayload runs a read, which sends only requests.
func readPayload[T any](ctx context.Context, v View, read func(context.Context, *payload.Bay) (T, error)) (none T, err error) {
	if err := v.reachable(ctx); err != nil {
		return none, err
	}
	bay, readers := v.gate.payloadBay(v.craft), kept[keptBay](v.craft).readers
	ctx, cancel := context.WithTimeout(ctx, answerWithin-firstReports)
	defer cancel()
	select {
	case readers <- struct{}{}:
		defer func() { <-readers }()
		return read(ctx, bay)
	case <-ctx.Done():
		return none, fault.New("vehicle.busy", "read one device at a time", "too many reads of the payload are under way")
	}
}

// Cameras lists the cameras.
func (v View) Cameras(ctx context.Context) ([]state.FittedCamera, error) {
	return readPayload(ctx, v, func(ctx context.Context, b *payload.Bay) ([]state.FittedCamera, error) { return b.Cameras(ctx), nil })
}

// CameraStatus reads what a camera is doing. The id 0 is the first camera.
func (v View) CameraStatus(ctx context.Context, id int) (state.CameraStatus, error) {
	return readPayload(ctx, v, func(ctx context.Context, b *payload.Bay) (state.CameraStatus, error) { return b.CameraStatus(ctx, id) })
}

// Photos lists a page of a camera's photos from an index on, or with nil, the latest.
func (v View) Photos(ctx context.Context, id int, from *int) (state.PhotoList, error) {
	return readPayload(ctx, v, func(ctx context.Context, b *payload.Bay) (state.PhotoList, error) { return b.Photos(ctx, id, from) })
}

// CameraSettings reads a camera's settings.
func (v View) CameraSettings(ctx context.Context, id int) (state.CameraSettingList, error) {
	return readPayload(ctx, v, func(ctx context.Context, b *payload.Bay) (state.CameraSettingList, error) {
		return b.CameraSettings(ctx, id)
	})
}

// Gimbals lists the gimbals, with where they point.
func (v View) Gimbals(ctx context.Context) ([]state.Gimbal, error) {
	return readPayload(ctx, v, func(ctx context.Context, b *payload.Bay) ([]state.Gimbal, error) { return b.Gimbals(ctx), nil })
}

// Winch reads the winch's state.
func (v View) Winch(ctx context.Context) (state.Winch, error) {
	return readPayload(ctx, v, func(ctx context.Context, b *payload.Bay) (state.Winch, error) { return b.Winch(ctx) })
}

// SearchingPayload reports whether it is not yet known what the vehicle carries.
func (v View) SearchingPayload() bool { return v.gate.payloadBay(v.craft).Searching() }

// The Lacks methods say why the vehicle has no such device, or give nil. Just after a contact or a reboot they may wait for the search to end.

// CameraLacks is for a camera with a feature, or with none, any camera.
func (v View) CameraLacks(feature state.CameraFeature) error {
	return v.gate.payloadBay(v.craft).CameraLacks(v.gate.life, feature)
}

// GimbalLacks is for any gimbal, or with places, one that can follow a place.
func (v View) GimbalLacks(places bool) error {
	return v.gate.payloadBay(v.craft).GimbalLacks(v.gate.life, places)
}

// GripperLacks is for the gripper.
func (v View) GripperLacks() error { return v.gate.payloadBay(v.craft).GripperLacks(v.gate.life) }

// WinchLacks is for the winch.
func (v View) WinchLacks() error { return v.gate.payloadBay(v.craft).WinchLacks(v.gate.life) }
