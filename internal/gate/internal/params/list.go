// Package params reads all of a component's parameters.
//
// It asks for each by its index, at the pace of the link. PARAM_REQUEST_LIST would have them sent at the pace of the
// autopilot's own port, which floods a radio, and cannot be stopped.
package params

import (
	"context"
	"errors"
	"math"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// most bounds a list. A firmware has about 1,400.
	most = 10000
	// window fits ArduCopter's queues of 20 requests and 5 replies at their ends, with the rest on the link.
	window = 24
	// attempts is how often a list may change while it is read.
	attempts = 3
)

// List is one component's parameters, and how to reach them.
type List struct {
	Port exchange.Port
	// Replies hears PARAM_VALUE, or with Extended PARAM_EXT_VALUE.
	Replies  <-chan mavlink.Frame
	Extended bool
	Progress func(done, total int)
}

var errShifted = errors.New("the list changed")

// header is what both protocols' values have in common.
func (l List) header(f mavlink.Frame) (name [16]byte, index, count int) {
	if l.Extended {
		m := mavlink.Decode[mav.ParamExtValue](f)
		return m.ParamId, int(m.ParamIndex), int(m.ParamCount)
	}
	m := mavlink.Decode[mav.ParamValue](f)
	return m.ParamId, int(m.ParamIndex), int(m.ParamCount)
}

func (l List) ask(index, _ int) error {
	to := l.Port.Target()
	if l.Extended {
		return l.Port.Send(&mav.ParamExtRequestRead{TargetSystem: to.System, TargetComponent: to.Component, ParamIndex: int16(index)})
	}
	return l.Port.Send(&mav.ParamRequestRead{TargetSystem: to.System, TargetComponent: to.Component, ParamIndex: int16(index)})
}

// frames gives the value of every index. Indexes move when a feature is turned on, and then it starts again.
func (l List) frames(ctx context.Context) ([]mavlink.Frame, error) {
	for range attempts {
		if all, err := l.once(ctx); !errors.Is(err, errShifted) {
			return all, err
		}
		// What was asked for before must not be taken for the new list.
		lifetime.Pause(ctx, 2*time.Second)
		for len(l.Replies) > 0 {
			<-l.Replies
		}
	}
	return nil, fault.New("parameter.unsteady", "wait until the vehicle has started and nobody else writes parameters, then repeat the call",
		"the vehicle's list of parameters changed each of the %d times that it was read", attempts)
}

func (l List) once(ctx context.Context) (all []mavlink.Frame, err error) {
	places, done := map[[16]byte]int{}, 0
	t := bulk.Transfer{Port: l.Port, What: "the reading of the parameters", Replies: l.Replies, End: 1, Run: 1, Window: window, Ask: l.ask}
	t.Take = func(f mavlink.Frame) (bulk.Piece, error) {
		name, index, count := l.header(f)
		none := bulk.Piece{Index: -1}
		switch place, seen := places[name]; {
		case index >= count: // an answer to a name, or an echo of a write
			return none, nil
		case count > most:
			return none, fault.New("parameter.too_many", "tell the operator", "the vehicle claims %d parameters, and the limit is %d", count, most)
		case all == nil:
			all = make([]mavlink.Frame, count)
		case count != len(all) || seen && place != index:
			return none, errShifted
		}
		all[index], places[name] = f, index
		return bulk.Piece{Index: index, Last: index == count-1}, nil
	}
	t.Deliver = func([]byte) error {
		done++
		l.Progress(done, len(all))
		return nil
	}
	// The first value says how many there are.
	if err = bulk.Move(ctx, t); err == nil {
		t.First, t.End = 1, len(all)
		err = bulk.Move(ctx, t)
	}
	if err == nil && len(places) != len(all) {
		return nil, errShifted
	}
	return all, err
}

// Read gives the list of an autopilot, whose encoding is known.
func (l List) Read(ctx context.Context, e exchange.Encoding) ([]state.ListedParameter, error) {
	frames, err := l.frames(ctx)
	if err != nil {
		return nil, err
	}
	return l.decode(frames, e), nil
}

func (l List) decode(frames []mavlink.Frame, e exchange.Encoding) []state.ListedParameter {
	list := make([]state.ListedParameter, len(frames))
	for i, f := range frames {
		if l.Extended {
			list[i] = exchange.DecodeExtended(mavlink.Decode[mav.ParamExtValue](f))
			continue
		}
		p := e.Decode(mavlink.Decode[mav.ParamValue](f))
		list[i] = state.ListedParameter{Parameter: p, Rounded: e.Rounds(p)}
	}
	return list
}

// ReadForeign gives the list of any other component. Few say how they encode integers, so their values must tell:
// the bits of an integer are hardly ever a whole float. With no integer but 0 the encoding is nil, and does not matter to a reader.
func (l List) ReadForeign(ctx context.Context) (list []state.ListedParameter, e *exchange.Encoding, err error) {
	frames, err := l.frames(ctx)
	if err != nil {
		return nil, nil, err
	}
	for i := 0; i < len(frames) && !l.Extended; i++ {
		m := mavlink.Decode[mav.ParamValue](frames[i])
		switch v := float64(m.ParamValue); {
		case m.ParamType >= mav.MAV_PARAM_TYPE_REAL32 || math.Float32bits(m.ParamValue) == 0:
		case v != math.Trunc(v) || v == 0 || math.Abs(v) > math.MaxUint32:
			return l.decode(frames, exchange.Bytewise), new(exchange.Bytewise), nil
		default:
			e = new(exchange.Cast)
		}
	}
	return l.decode(frames, exchange.Cast), e, nil
}
