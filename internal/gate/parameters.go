package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/params"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// listedLasts is how long a list serves for further searches.
const listedLasts = time.Minute

// listed is the autopilot's parameters as they were last read.
type listed struct {
	once sync.Once
	// turn guards the rest, and keeps two lists from sharing a radio.
	turn chan struct{}

	list  []state.ListedParameter
	read  time.Time
	epoch listEpoch
}

// listEpoch changes with whatever may have changed a parameter, other than another station.
type listEpoch struct {
	boots    int
	commands int64
}

func (c *craft) takeListed(ctx context.Context) (l *listed, release func(), err error) {
	l = kept[listed](c)
	l.once.Do(func() { l.turn = make(chan struct{}, 1) })
	select {
	case l.turn <- struct{}{}:
		return l, func() { <-l.turn }, nil
	case <-ctx.Done():
		return nil, nil, unsent(ctx)
	}
}

// Parameters reads all of the autopilot's parameters, and says when. Unless fresh is set, a recent list will do. The list is shared.
func (v View) Parameters(ctx context.Context, fresh bool, progress Progress) (list []state.ListedParameter, read time.Time, err error) {
	if s := v.Settled(ctx, (*state.Snapshot).Connected); !s.Connected() {
		return nil, read, NoVehicle(&s)
	}
	l, release, err := v.craft.takeListed(ctx)
	if err != nil {
		return nil, read, err
	}
	defer release()
	epoch := listEpoch{v.Snapshot().Boots, v.craft.intents.Load()}
	if !fresh && l.epoch == epoch && time.Since(l.read) < listedLasts && !v.craft.queue.busy() {
		return l.list, l.read, nil
	}
	progress(0, 0, "reading the parameters")
	if list = v.packedParameters(ctx); list == nil {
		source, stop := v.craft.parameterList(v.craft.Target().Component, false, progress)
		defer stop()
		if list, err = source.Read(ctx, v.craft.Reader().Encoding()); err != nil {
			return nil, read, err
		}
	}
	if v.Snapshot().Boots != epoch.boots {
		return nil, read, fault.New(fault.LinkLost, "repeat the call", "the autopilot rebooted while its parameters were read")
	}
	l.list, l.read, l.epoch = list, time.Now(), epoch
	if v.craft.queue.busy() {
		l.epoch.commands = -1
	}
	return list, l.read, nil
}

// packedParameters is nil where they cannot be had that way, for whatever reason: the parameter protocol is still there.
func (v View) packedParameters(ctx context.Context) []state.ListedParameter {
	if v.Snapshot().Identity.Firmware != "ardupilot" {
		return nil
	}
	data, err := v.fetchFile(ctx, 0, params.PackedPath, params.MaxPacked)
	if err == nil {
		var list []state.ListedParameter
		if list, err = params.Unpack(data); err == nil {
			return list
		}
	}
	v.gate.log.Info("the packed parameters could not be read", "vehicle", v.craft.id, "error", err)
	return nil
}

func (c *craft) parameterList(component uint8, extended bool, progress Progress) (params.List, func()) {
	id := uint32(mav.MsgParamValue)
	if extended {
		id = mav.MsgParamExtValue
	}
	replies, stop := c.ListenTo(component, bulk.Backlog, id)
	return params.List{Port: componentPort{c, c, component}, Replies: replies, Extended: extended,
		Progress: func(done, total int) { progress(float64(done), float64(total), "reading the parameters") }}, stop
}

// ExactParameter is Parameter, with the last bits of a large integer if they can be had in time.
func (v View) ExactParameter(ctx context.Context, name string) (state.ListedParameter, error) {
	const within = 15 * time.Second
	p, err := v.Parameter(ctx, name)
	if err != nil || !v.Rounds(p) {
		return state.ListedParameter{Parameter: p}, err
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	list := v.packedParameters(ctx)
	if i := slices.IndexFunc(list, func(x state.ListedParameter) bool { return x.Name == name }); i >= 0 {
		return list[i], nil
	}
	return state.ListedParameter{Parameter: p, Rounded: true}, nil
}

// Rounds reports whether a parameter that the parameter protocol has carried may have lost its last bits.
func (v View) Rounds(p state.Parameter) bool { return v.craft.Reader().Encoding().Rounds(p) }

// CheckValue refuses a value that one of the autopilot's parameters cannot be given.
func (v View) CheckValue(p state.Parameter, value float64) error {
	return v.craft.Reader().Encoding().Check(p, value)
}

// ComponentParameters reads all the parameters of a camera, a gimbal or another part of the vehicle.
func (v View) ComponentParameters(ctx context.Context, component uint8, extended bool, progress Progress) ([]state.ListedParameter, error) {
	list, _, err := v.componentParameters(ctx, component, extended, progress)
	return list, err
}

func (v View) componentParameters(ctx context.Context, component uint8, extended bool, progress Progress) ([]state.ListedParameter, *exchange.Encoding, error) {
	if s := v.Settled(ctx, (*state.Snapshot).Connected); !s.Connected() {
		return nil, nil, NoVehicle(&s)
	}
	if component == 0 || component == v.craft.Target().Component {
		return nil, nil, fault.New(fault.BadArguments, "use get_parameter, set_parameter, or list_parameters with no component", "component %d means the autopilot", component)
	}
	source, stop := v.craft.parameterList(component, extended, progress)
	defer stop()
	if err := exchange.Present(ctx, source.Port, "that part of the vehicle"); err != nil {
		return nil, nil, err
	}
	list, encoding, err := source.ReadForeign(ctx)
	if fault.Is(err, fault.NoAnswer) {
		f := fault.From(err).Adding("component %d may have no parameters in this protocol", component)
		f.Remedy = fmt.Sprintf("try extended=%t", !extended)
		return nil, nil, f
	}
	return list, encoding, err
}
