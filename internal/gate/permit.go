package gate

import (
	"encoding/json"
	"fmt"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/state"
)

// permit asks for what the action's tier needs beyond the rules. It comes after them, so that nobody
// is asked to approve what would be refused, and so that an approval is spent only on a command that goes out.
func (j *job) permit(s *state.Snapshot) error {
	in := j.input(j.outcome.Action, s)
	j.consented = j.Confirm
	envelope := j.craft.envelope.Load()
	switch tier := in.Tier(); {
	case j.By != state.Agents:
		return nil
	case tier == action.Configure:
		return j.gate.confirmations.redeem(j.petition(tier, s), j.Token, s.Now)
	case tier != action.Critical && (tier != action.Launch || !in.Limits.Operator):
		return nil
	case tier == action.Launch && envelope.open(s):
		// The two minutes that an arming starts must not outlast the envelope.
		j.consented, j.why = j.Confirm && envelope.until.Sub(s.Now) >= ConfirmationLasts, "inside the approved envelope"
		return nil
	case tier == action.Launch && j.craft.grants.covers(j.Caller, s):
		j.consented, j.why = false, "covered by the approval of this caller's arming"
		return nil
	default:
		id, err := j.gate.demandApproval(j.petition(tier, s), s)
		j.why = "approved as request " + id
		return err
	}
}

// petition is one exact action that a caller wants, which is what a token or an approval is bound to.
type petition struct {
	caller, vehicle string
	tier            action.Tier
	// action is the name and the arguments, as the caller gave them.
	action  string
	summary string
	// asked is the action itself, for drawing and rehearsing it.
	asked action.Action
	// anywhere is set when it matters only whether the vehicle flies, and not where it is.
	anywhere bool
}

func (p petition) same(q petition) bool {
	return p.caller == q.caller && p.vehicle == q.vehicle && p.action == q.action
}

func (j *job) petition(tier action.Tier, s *state.Snapshot) petition {
	data, err := json.Marshal(map[string]action.Action{j.Action.Name(): j.Action})
	if err != nil {
		panic(err) // only a NaN does that, and the rules have refused it
	}
	_, parameter := j.Action.(action.SetParameter)
	return petition{caller: j.Caller, vehicle: j.Vehicle, tier: tier, action: string(data), summary: j.summary(s), asked: j.Action, anywhere: parameter}
}

// summary says what will happen, for the person who must decide. It holds no words of the caller's.
func (j *job) summary(s *state.Snapshot) string {
	where := "on the ground"
	if p, ok := s.Fix(); s.Flying() && ok {
		where = fmt.Sprintf("IN THE AIR at %.0f m", p.Height)
	} else if !s.OnGround() || s.Climbing() {
		where = "IN THE AIR"
	}
	switch a := j.outcome.Action.(type) {
	case action.Arm:
		if a.Force {
			return "arm WITHOUT the pre-arm checks, " + where
		}
		return "arm, and within 2 minutes take off or start a mission inside the limits"
	case action.Disarm:
		return "STOP THE MOTORS, " + where
	case action.Takeoff:
		return fmt.Sprintf("take off to %g m, and then fly inside the limits", a.Height)
	case action.FlyMission:
		points := make([]string, 0, 3)
		for _, w := range a.Waypoints[:min(len(a.Waypoints), cap(points))] {
			points = append(points, fmt.Sprintf("(%s, %g m)", w.LatLon, w.Height))
		}
		return fmt.Sprintf("take off and fly %d waypoints, beginning %s, and then %s", a.Items(), strings.Join(points, " "), a.Ending)
	case action.SetParameter:
		return fmt.Sprintf("change %s from %g to %g, %s", a.Parameter, j.outcome.Before.Value, a.Value, where)
	}
	if a, ok := j.outcome.Action.(action.Summarised); ok {
		return a.Summary() + ", " + where
	}
	return j.Action.Name() + ", " + where
}
