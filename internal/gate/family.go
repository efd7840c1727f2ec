package gate

import (
	"context"
	"reflect"

	"mavgate/internal/action"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/state"
)

// A family of actions keeps its part of the gate in a file of its own, which declares it with `var _ = sends(...)` and the like.
var (
	senders    = map[reflect.Type]func(context.Context, *session, *state.Snapshot) error{}
	preparers  = map[reflect.Type]func(context.Context, *job) error{}
	attendants []func(*Gate, *craft)
)

// sends declares how an action goes out once it has passed the gate. It gets the snapshot that was judged.
func sends[A action.Action](send func(*session, context.Context, A, *state.Snapshot) error) bool {
	senders[reflect.TypeFor[A]()] = func(ctx context.Context, x *session, s *state.Snapshot) error {
		return send(x, ctx, x.outcome.Action.(A), s)
	}
	return true
}

// prepares declares what must be read from the vehicle before an action is judged. It may replace the job's action with a fuller one.
func prepares[A action.Action](learn func(*job, context.Context, A) error) bool {
	preparers[reflect.TypeFor[A]()] = func(ctx context.Context, j *job) error { return learn(j, ctx, j.Action.(A)) }
	return true
}

// attends declares work that runs for each vehicle until the gate's life ends.
func attends(work func(*Gate, *craft)) bool {
	attendants = append(attendants, work)
	return true
}

// kept is a vehicle's one value of type T, for a family that remembers something. T guards itself.
func kept[T any](c *craft) *T {
	v, ok := c.kept.Load(reflect.TypeFor[T]())
	if !ok {
		v, _ = c.kept.LoadOrStore(reflect.TypeFor[T](), new(T))
	}
	return v.(*T)
}

// componentPort talks to a camera, a gimbal or another part of the vehicle's system, by way of a port to its autopilot.
type componentPort struct {
	exchange.Port
	craft     *craft
	component uint8
}

func (p componentPort) Target() mavlink.Address {
	return mavlink.Address{System: p.Port.Target().System, Component: p.component}
}

func (p componentPort) Listen(ids ...uint32) (<-chan mavlink.Frame, func()) {
	return p.craft.ListenTo(p.component, 0, ids...)
}
