package mirror

import (
	"context"
	"fmt"
	"math"

	"mavgate/internal/fence"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
)

// The bits of ArduCopter's FENCE_TYPE.
const (
	arduCeiling = 1 << iota
	arduCircle
	arduShapes
	arduFloor
)

// arduUnion is the bit of FENCE_OPTIONS that makes one keep-in zone enough.
const arduUnion = 2

// The breach actions that are kept: the values of FENCE_ACTION and GF_ACTION that stop the vehicle and keep its motors running.
var (
	arduActions = map[float64]string{
		1: "returns to launch, or lands if it cannot",
		2: "lands where it is",
		3: "retraces its path, or else returns or lands",
		4: "brakes and holds, or lands if it cannot",
		5: "retraces its path, or else lands",
	}
	px4Actions = map[float64]string{2: "holds its position", 3: "returns to launch", 5: "lands where it is"}
)

// The breach actions that take the place of any other.
const arduReturn, px4Hold = 1, 2

const px4Terminate = 4

func (j *job) arduCopter(ctx context.Context, zones []fence.Zone, ceiling float64) (plan, error) {
	err := j.read(ctx, "FENCE_ENABLE", "FENCE_AUTOENABLE", "FENCE_TYPE", "FENCE_ACTION", "FENCE_ALT_MAX", "FENCE_ALT_MIN", "FENCE_RADIUS", "FENCE_MARGIN")
	if err != nil {
		return plan{}, err
	}
	// FENCE_TYPE has the circle around home by default, which is the owner's choice only if the fence is in use.
	var owned int
	if j.was["FENCE_ENABLE"] != 0 || j.was["FENCE_AUTOENABLE"] != 0 {
		owned = int(j.was["FENCE_TYPE"])
	}
	var p plan
	// Avoidance stops a climb one margin below the ceiling.
	ceiling = p.ceiling(ceiling+math.Ceil(max(j.was["FENCE_MARGIN"], 0)), j.was["FENCE_ALT_MAX"], owned&arduCeiling != 0)
	if owned&arduCircle != 0 {
		p.limit("its own %g m circle around home, kept", j.was["FENCE_RADIUS"])
	}
	if owned&arduFloor != 0 {
		p.limit("its own floor at %g m, kept", j.was["FENCE_ALT_MIN"])
	}
	if keepIns(zones) > 1 {
		if err := j.read(ctx, "FENCE_OPTIONS"); err != nil {
			return plan{}, err
		}
		p.then = append(p.then, setting{"FENCE_OPTIONS", float64(int(j.was["FENCE_OPTIONS"]) &^ arduUnion)})
	}
	p.then = append(p.then,
		setting{"FENCE_ALT_MAX", ceiling},
		setting{"FENCE_ACTION", p.action(arduActions, j.was["FENCE_ACTION"], arduReturn)},
		setting{"FENCE_TYPE", float64(owned | arduCeiling | arduShapes)},
		setting{"FENCE_ENABLE", 1})
	// FENCE_TYPE is read only when FENCE_ENABLE changes, and a command may have turned the fence off since.
	p.enable = &exchange.Command{ID: mav.MAV_CMD_DO_FENCE_ENABLE, What: "turning the fence on", Params: [7]float32{1, arduCeiling | arduShapes}}
	return p, nil
}

func (j *job) px4(ctx context.Context, _ []fence.Zone, ceiling float64) (plan, error) {
	if err := j.read(ctx, "GF_ACTION", "GF_MAX_VER_DIST", "GF_MAX_HOR_DIST", "RTL_RETURN_ALT"); err != nil {
		return plan{}, err
	}
	// PX4 has no avoidance, and its height wanders by a metre or two.
	const wander = 2
	var p plan
	ceiling = p.ceiling(ceiling+wander, j.was["GF_MAX_VER_DIST"], j.was["GF_MAX_VER_DIST"] > 0)
	if radius := j.was["GF_MAX_HOR_DIST"]; radius > 0 {
		p.limit("its own %g m circle around home, kept", radius)
	}
	p.then = []setting{{"GF_MAX_VER_DIST", ceiling}}
	action := setting{"GF_ACTION", p.action(px4Actions, j.was["GF_ACTION"], px4Hold)}
	if j.was["GF_ACTION"] == px4Terminate {
		p.first = []setting{action} // zones act as soon as they are stored
		p.notes = append(p.notes, "It was set to stop its motors on a breach, and no longer does.")
	} else {
		p.then = append(p.then, action)
	}
	if height := j.was["RTL_RETURN_ALT"]; height >= ceiling {
		p.notes = append(p.notes, fmt.Sprintf("Warning: a return climbs to %g m (RTL_RETURN_ALT), which breaches that ceiling; lower it.", height))
	}
	return p, nil
}

// ceiling chooses between our ceiling and the owner's, which counts only if it is in use.
func (p *plan) ceiling(ours, owners float64, inUse bool) float64 {
	if inUse && owners < ours {
		p.limit("its own ceiling %g m above home, kept because it is lower than %g m", owners, ours)
		return owners
	}
	p.limit("a ceiling %g m above home", ours)
	return ours
}

// action keeps the owner's breach action if it is one of the good ones.
func (p *plan) action(good map[float64]string, owners, fallback float64) float64 {
	if good[owners] == "" {
		owners = fallback
	}
	p.breach = good[owners]
	return owners
}

func (p *plan) limit(what string, args ...any) {
	p.limits = append(p.limits, fmt.Sprintf(what, args...))
}

func keepIns(zones []fence.Zone) (n int) {
	for _, z := range zones {
		if z.KeepIn {
			n++
		}
	}
	return n
}
