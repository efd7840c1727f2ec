package gate

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

var (
	_ = prepares((*job).weighRestore)
	_ = sends((*session).restoreParameters)
	_ = prepares((*job).findComponentParameter)
	_ = sends((*session).setComponentParameter)
)

// Rewritten is a parameter as it was read around a write.
type Rewritten struct{ Before, After state.ListedParameter }

// Restoration is the Outcome.Value of a restore, which puts each write into one list.
type Restoration struct {
	// Changed now hold what was asked. NotStored hold something else, which may not be what they held before.
	Changed, NotStored []Rewritten
	// Unknown was written and could not be read back. Untried were never written.
	Unknown, Untried []string
}

func (j *job) weighRestore(_ context.Context, a action.RestoreParameters) error {
	s := j.craft.Snapshot()
	a.Gravest = nil
	for _, w := range a.Writes {
		if j.input(w, &s).Tier() == action.Critical {
			a.Gravest = append(a.Gravest, w.Parameter+"="+strconv.FormatFloat(w.Value, 'f', -1, 64))
		}
	}
	j.Action = a
	return nil
}

// restoreParameters goes on past a parameter that is read-only, and stops at anything else.
func (x *session) restoreParameters(ctx context.Context, a action.RestoreParameters, _ *state.Snapshot) (err error) {
	progress := x.stepAside(ctx)
	var r Restoration
	for i, w := range a.Writes {
		if err == nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			r.Untried = append(r.Untried, w.Parameter)
			continue
		}
		progress(float64(i), float64(len(a.Writes)), "writing "+w.Parameter)
		var both Rewritten
		both.Before.Parameter, both.After.Parameter, err = exchange.WriteParameter(context.WithoutCancel(ctx), stillReading{x}, w.Parameter, w.Value, x.driver.Encoding())
		switch {
		case err == nil:
			r.Changed = append(r.Changed, both)
		case fault.Is(err, exchange.NotStored):
			r.NotStored, err = append(r.NotStored, both), nil
		case fault.From(err).OutcomeUnknown:
			r.Unknown = append(r.Unknown, w.Parameter)
		default:
			r.Untried = append(r.Untried, w.Parameter)
		}
	}
	x.outcome.Value = r
	if err == nil && len(r.NotStored) > 0 {
		err = fault.New(exchange.NotStored, "they may be read-only, or limited by the autopilot; take them out of the file",
			"the autopilot did not store %d of the values, the first being that of %s", len(r.NotStored), r.NotStored[0].After.Name)
	}
	if err == nil {
		return nil
	}
	// The writes go in order, so the audit log, which gets only these words, says exactly which were tried.
	return fault.From(err).Adding("of %d writes, the first %d were tried: %d changed, %d not stored%s, %d unknown", len(a.Writes), len(a.Writes)-len(r.Untried),
		len(r.Changed), len(r.NotStored), r.notStoredNames(), len(r.Unknown))
}

// stillReading lets a write that a stop has overtaken be read back, so that the report is exact.
type stillReading struct{ *session }

func (x stillReading) Send(m mav.Message) error {
	if _, reads := m.(*mav.ParamRequestRead); reads {
		return x.Vehicle.Send(m)
	}
	return x.session.Send(m)
}

func (r Restoration) notStoredNames() string {
	const shown = 50
	var names []string
	for _, p := range r.NotStored[:min(len(r.NotStored), shown)] {
		names = append(names, p.After.Name)
	}
	if names == nil {
		return ""
	}
	return " (" + strings.Join(names, " ") + ")"
}

// componentWrite is what is learnt before a write to another component.
type componentWrite struct {
	old, want state.ListedParameter
	encoding  exchange.Encoding
}

func (j *job) findComponentParameter(ctx context.Context, a action.SetComponentParameter) error {
	list, encoding, err := View{j.gate, j.craft}.componentParameters(ctx, a.Component, a.Extended, progressOf(ctx))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list, func(p state.ListedParameter) bool { return p.Name == a.Parameter })
	if i < 0 {
		return fault.New(exchange.UnknownParameter, "call list_parameters with that component; case matters", "component %d has no parameter %q", a.Component, a.Parameter)
	}
	w := componentWrite{old: list[i]}
	switch textual := w.old.Textual(); {
	case textual && a.Text != nil && a.Value == nil:
		w.want.Text = *a.Text
	case !textual && a.Value != nil && a.Text == nil:
		w.want.Value = *a.Value
	default:
		return fault.New(fault.BadArguments, fmt.Sprintf("give %s alone", map[bool]string{true: "text", false: "value"}[textual]), "%s has the type %s", a.Parameter, w.old.Type)
	}
	switch {
	case a.Extended:
		_, err = exchange.EncodeExtended(j.craft.Target(), w.old, w.want)
	case encoding == nil && w.old.Type != "float" && w.want.Value != 0:
		return fault.New(exchange.BadValue, "set it with the component's own software",
			"all integers of component %d are 0, so nothing shows how it encodes them, and the wrong way would store nonsense", a.Component)
	default:
		if encoding != nil {
			w.encoding = *encoding
		}
		err = w.encoding.Check(w.old.Parameter, w.want.Value)
	}
	j.outcome.Value = w
	return err
}

func (x *session) setComponentParameter(ctx context.Context, a action.SetComponentParameter, _ *state.Snapshot) (err error) {
	x.stepAside(ctx)
	w, port := x.outcome.Value.(componentWrite), componentPort{x, x.craft, a.Component}
	both := Rewritten{Before: w.old}
	if a.Extended {
		both.After, err = exchange.WriteExtended(ctx, port, w.old, w.want)
	} else {
		_, both.After.Parameter, err = exchange.WriteParameter(ctx, port, a.Parameter, w.want.Value, w.encoding)
	}
	if x.outcome.Value = both; err == nil {
		return nil
	}
	f := *fault.From(err)
	f.Cause = strings.ReplaceAll(f.Cause, "the autopilot", "the component")
	f.Remedy = strings.NewReplacer("the autopilot", "the component", "get_parameter", "list_parameters").Replace(f.Remedy)
	return &f
}
