package payload

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	maxSettings = 200
	// settingsAtOnce is how many values, of 161 bytes each, are asked for in one go.
	settingsAtOnce = 8
	longestListing = 15 * time.Second
)

// integers gives the width in bytes of each integer type, negative for a signed one.
var integers = map[uint8]int{
	mav.MAV_PARAM_EXT_TYPE_UINT8: 1, mav.MAV_PARAM_EXT_TYPE_INT8: -1, mav.MAV_PARAM_EXT_TYPE_UINT16: 2, mav.MAV_PARAM_EXT_TYPE_INT16: -2,
	mav.MAV_PARAM_EXT_TYPE_UINT32: 4, mav.MAV_PARAM_EXT_TYPE_INT32: -4, mav.MAV_PARAM_EXT_TYPE_UINT64: 8, mav.MAV_PARAM_EXT_TYPE_INT64: -8,
}

// number reads an extended parameter's bytes. It gives NaN for a text.
func number(kind uint8, raw [128]byte) float64 {
	bits := binary.LittleEndian.Uint64(raw[:])
	switch width := integers[kind]; {
	case width > 0:
		return float64(bits << (64 - 8*width) >> (64 - 8*width))
	case width < 0:
		return float64(int64(bits) << (64 + 8*width) >> (64 + 8*width))
	case kind == mav.MAV_PARAM_EXT_TYPE_REAL64:
		return math.Float64frombits(bits)
	case kind == mav.MAV_PARAM_EXT_TYPE_REAL32:
		// The decimal that was typed: 0.1, and not 0.10000000149.
		v, _ := strconv.ParseFloat(strconv.FormatFloat(float64(math.Float32frombits(uint32(bits))), 'g', -1, 32), 64)
		return v
	}
	return math.NaN()
}

// bytesOf is the inverse of number, and reports whether the type holds the value.
func bytesOf(kind uint8, v float64) (raw [128]byte, ok bool) {
	const exact = 1 << 53
	switch width := integers[kind]; {
	case kind == mav.MAV_PARAM_EXT_TYPE_REAL32:
		binary.LittleEndian.PutUint32(raw[:], math.Float32bits(float32(v)))
		return raw, math.Abs(v) <= math.MaxFloat32
	case kind == mav.MAV_PARAM_EXT_TYPE_REAL64:
		binary.LittleEndian.PutUint64(raw[:], math.Float64bits(v))
	case width != 0 && math.Abs(v) < exact:
		binary.LittleEndian.PutUint64(raw[:], uint64(int64(v)))
		clear(raw[max(width, -width):])
	}
	return raw, number(kind, raw) == v
}

func settingOf(m mav.ParamExtValue) state.CameraSetting {
	s := state.CameraSetting{Name: text(m.ParamId[:])}
	if v := number(m.ParamType, m.ParamValue); m.ParamType == mav.MAV_PARAM_EXT_TYPE_CUSTOM {
		s.Option = text(m.ParamValue[:])
	} else if !math.IsNaN(v) && !math.IsInf(v, 0) {
		s.Value = &v
	}
	return s
}

// converse sends until take is content with a reply. The patience starts again whenever take says that things have moved on.
func (b *Bay) converse(ctx context.Context, c camera, reply uint32, send func() error, take func(mavlink.Frame) (moved, done bool)) error {
	replies, stop := b.Line(c.component).Listen(reply)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, longestListing, fault.From(unanswered("camera")))
	defer cancel()
	tick := time.NewTicker(renewEvery)
	defer tick.Stop()
	err := send()
	for heard := time.Now(); err == nil; {
		select {
		case f := <-replies:
			moved, done := take(f)
			if done {
				return nil
			}
			if moved {
				heard = time.Now()
			}
		case <-tick.C:
			if time.Since(heard) > 2*b.patience() {
				return unanswered("camera")
			}
			err = send()
		case <-ctx.Done():
			return interrupted(ctx)
		}
	}
	return err
}

// values reads every setting, in the camera's order. It asks for the list, since not every camera answers by index, and by index for what was lost.
func (b *Bay) values(ctx context.Context, c camera) ([]mav.ParamExtValue, error) {
	port, got, count, before := b.Line(c.component), map[int]mav.ParamExtValue{}, 0, 0
	system := port.Target().System
	err := b.converse(ctx, c, mav.MsgParamExtValue, func() (err error) {
		flowing := len(got) > before+settingsAtOnce
		if before = len(got); count == 0 {
			return port.Send(&mav.ParamExtRequestList{TargetSystem: system, TargetComponent: c.component})
		}
		for i, asked := 0, 0; i < count && asked < settingsAtOnce && !flowing && err == nil; i++ {
			if _, ok := got[i]; !ok {
				err, asked = port.Send(&mav.ParamExtRequestRead{TargetSystem: system, TargetComponent: c.component, ParamIndex: int16(i)}), asked+1
			}
		}
		return err
	}, func(f mavlink.Frame) (moved, done bool) {
		m := mavlink.Decode[mav.ParamExtValue](f)
		_, known := got[int(m.ParamIndex)]
		if count = min(int(m.ParamCount), maxSettings); int(m.ParamIndex) >= count {
			return false, false
		}
		got[int(m.ParamIndex)] = m
		return !known, len(got) >= count
	})
	if fault.Is(err, fault.NoAnswer) && len(got) == 0 {
		return nil, fault.New(fault.NoAnswer, "if get_camera_status works, this camera has no settings", "camera %d did not list any settings", c.ID)
	}
	var list []mav.ParamExtValue
	for _, i := range slices.Sorted(maps.Keys(got)) {
		list = append(list, got[i])
	}
	return list, err
}

func (b *Bay) value(ctx context.Context, c camera, name string) (found mav.ParamExtValue, err error) {
	port := b.Line(c.component)
	ask := &mav.ParamExtRequestRead{TargetSystem: port.Target().System, TargetComponent: c.component, ParamIndex: -1}
	mavlink.SetText(ask.ParamId[:], name)
	err = b.converse(ctx, c, mav.MsgParamExtValue, func() error { return port.Send(ask) }, func(f mavlink.Frame) (moved, done bool) {
		found = mavlink.Decode[mav.ParamExtValue](f)
		return false, mavlink.Text(found.ParamId[:]) == name
	})
	return found, err
}

// CameraSettings reads a camera's settings. One with no usable definition file still has names and values.
func (b *Bay) CameraSettings(ctx context.Context, id int) (list state.CameraSettingList, err error) {
	c, err := b.camera(ctx, id, state.CameraSettings)
	if err != nil {
		return list, err
	}
	values, err := b.values(ctx, c)
	if err != nil {
		return list, err
	}
	list.Camera = c.ID
	for _, m := range values {
		list.Settings = append(list.Settings, settingOf(m))
	}
	if d, err := b.definition(ctx, c); err == nil {
		d.explain(list.Settings)
	} else {
		list.Problem = err.Error()
	}
	return list, nil
}

// SetCameraSetting plans a write.
func (b *Bay) SetCameraSetting(ctx context.Context, a *action.SetCameraSetting) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraSettings)
	if err != nil {
		return nil, err
	}
	old, err := b.value(ctx, c, a.Setting)
	if err != nil {
		return nil, err
	}
	set := &mav.ParamExtSet{TargetComponent: c.component, ParamId: old.ParamId, ParamType: old.ParamType}
	var fits bool
	if a.Value != nil {
		set.ParamValue, fits = bytesOf(old.ParamType, *a.Value)
	} else {
		fits = old.ParamType == mav.MAV_PARAM_EXT_TYPE_CUSTOM && copy(set.ParamValue[:], a.Text) == len(a.Text)
	}
	if !fits {
		return nil, fault.New(fault.BadArguments, "get_camera_settings shows what it takes", "the type of %s cannot hold that value", a.Setting)
	}
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		port, result := line(c.component), uint8(mav.PARAM_ACK_IN_PROGRESS)
		set.TargetSystem = port.Target().System
		err := b.converse(ctx, c, mav.MsgParamExtAck, func() error { return port.Send(set) }, func(f mavlink.Frame) (moved, done bool) {
			m := mavlink.Decode[mav.ParamExtAck](f)
			if moved = text(m.ParamId[:]) == a.Setting; moved {
				result = m.ParamResult
			}
			return moved, result != mav.PARAM_ACK_IN_PROGRESS
		})
		if err != nil && !fault.Is(err, fault.NoAnswer) {
			return state.PayloadEffect{}, err
		}
		now, err := b.value(ctx, c, a.Setting)
		if err != nil {
			return state.PayloadEffect{}, fault.Unknown(fault.NoAnswer, "%s was written, and could not be read back", a.Setting)
		}
		got, want := settingOf(now), settingOf(mav.ParamExtValue{ParamType: set.ParamType, ParamValue: set.ParamValue})
		if sameValue(got, want) {
			return state.PayloadEffect{Confirmed: true, Camera: c.ID, Setting: &got}, nil
		}
		return state.PayloadEffect{}, fault.New(fault.Refused, "get_camera_settings shows its value and what it takes",
			"camera %d did not take the value for %s (%s)", c.ID, a.Setting, word(result, "accepted, and not stored", "value unsupported", "failed", "no answer"))
	}, nil
}

func sameValue(a, b state.CameraSetting) bool {
	if a.Value == nil || b.Value == nil {
		return a.Value == b.Value && a.Option == b.Option
	}
	return *a.Value == *b.Value
}

// ResetCamera plans a return to the factory's settings. The defaults in the definition file are the proof, if it has been read.
func (b *Bay) ResetCamera(ctx context.Context, a *action.ResetCamera) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraSettings)
	a.Camera = c.ID
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		effect := state.PayloadEffect{Camera: c.ID}
		if err := b.deliver(ctx, line, c.order(mav.MAV_CMD_RESET_CAMERA_SETTINGS, "the reset", 1), 0); err != nil {
			return effect, err
		}
		if d := b.knownDefinition(c); d != nil {
			if values, err := b.values(ctx, c); err == nil {
				effect.Confirmed = !slices.ContainsFunc(values, func(m mav.ParamExtValue) bool { return d.differs(settingOf(m)) })
			}
		}
		return effect, nil
	}, err
}
