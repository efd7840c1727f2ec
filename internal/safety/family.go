package safety

import (
	"reflect"
	"slices"

	"mavgate/internal/action"
)

// admitted holds the kinds of action whose rules are declared beside them, with how their tier depends on the state, if it does.
var admitted = map[reflect.Type]func(Input) action.Tier{}

// admit declares that actions of type A have been thought about, and adds the rules that only they meet. A file calls it
// as `var _ = admit[A](...)`. A rule that serves several types is given for each, and is run for every action.
func admit[A action.Action](own ...Rule) bool {
	admitted[reflect.TypeFor[A]()] = admitted[reflect.TypeFor[A]()]
	for _, r := range own {
		if !slices.ContainsFunc(rules, func(other Rule) bool { return other.ID == r.ID }) {
			rules = slices.Insert(rules, len(rules)-1, r)
		}
	}
	return true
}

// raise gives actions of type A a tier that depends on their values, the state or the limits. It can only raise their least tier.
func raise[A action.Action](tier func(Input, A) action.Tier) bool {
	admitted[reflect.TypeFor[A]()] = func(in Input) action.Tier { return tier(in, in.Action.(A)) }
	return true
}

func (in Input) admitted() bool {
	_, ok := admitted[reflect.TypeOf(in.Action)]
	return ok
}

func (in Input) raised(least action.Tier) action.Tier {
	order := []action.Tier{action.Read, action.Recover, action.Fly, action.Launch, action.Configure, action.Critical}
	if tier := admitted[reflect.TypeOf(in.Action)]; tier != nil {
		return order[max(slices.Index(order, least), slices.Index(order, tier(in)))]
	}
	return least
}

var armed = Rule{ID: "state.armed", Refuses: "while armed, what is only safe with the motors stopped, such as rewriting the autopilot's own fence",
	check: func(in Input) *refusal {
		if _, ok := in.Action.(action.Grounded); !ok || in.State.Disarmed() {
			return nil
		}
		return refuse("land and disarm first", "the vehicle is armed, and %s is only safe while it is not", in.Action.Name())
	}}
