package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/safety"
)

type restoreParametersArgs struct {
	File  string `json:"file" jsonschema:"a name in the files folder"`
	Skip  bool   `json:"skip_unwritable,omitempty" jsonschema:"pass over names that the vehicle lacks and values that it cannot be given, in place of refusing the file"`
	Token string `json:"confirmation_token,omitempty"`
}

type parametersRestored struct {
	Changed   []parameterChange `json:"changed"`
	NotStored []parameterChange `json:"not_stored,omitempty"`
	Unknown   []string          `json:"unknown,omitempty" jsonschema:"written, and not read back"`
	Untried   []string          `json:"not_written,omitempty"`
	Same      int               `json:"same"`
	Skipped   []string          `json:"skipped,omitempty"`
	Rounded   []string          `json:"rounded,omitempty" jsonschema:"as in compare_parameters"`
	Notes     []string          `json:"notes,omitempty"`
	Next      string            `json:"next,omitempty"`
}

var restoreParameters = job(spec{Name: "restore_parameters", Tier: action.Configure, Idempotent: true, Keywords: "load import upload apply params file backup",
	Description: "Write a parameter file to a disarmed vehicle: those values that differ, each read back. The whole file is checked first; compare_parameters shows what would change. " +
		"The first call changes nothing and returns a confirmation_token: repeat the call with it. If any write could weaken safety, it needs the operator. " +
		"May give a job_id for get_job. After a failure, partial says what was changed."},
	func(ctx context.Context, c *invocation, a restoreParametersArgs) (parametersRestored, error) {
		// The gate judges it again, with its writes. This spares a reading of all parameters that could lead to nothing.
		s := c.view.Snapshot()
		f := safety.Check(safety.Input{Action: action.RestoreParameters{}, State: &s, Limits: c.view.Limits(), ReadScope: c.ReadScope})
		if f != nil && !safety.Transient(f) {
			return parametersRestored{}, f
		}
		found, err := c.compareWith(ctx, a.File)
		if err != nil {
			return parametersRestored{}, err
		}
		r := parametersRestored{Changed: []parameterChange{}, Same: found.same, Rounded: found.rounded, Notes: found.notes}
		restore := action.RestoreParameters{File: a.File, Digest: found.digest}
		if restore.Writes, r.Skipped, err = found.writes(c.view, a.Skip); err != nil || len(restore.Writes) == 0 {
			r.Next = "nothing had to be written"
			return r, err
		}
		o, err := c.do(ctx, restore)
		done, began := o.Value.(gate.Restoration)
		for _, p := range done.Changed {
			r.Changed = append(r.Changed, changeOf(p))
		}
		for _, p := range done.NotStored {
			r.NotStored = append(r.NotStored, changeOf(p))
		}
		if r.Unknown, r.Untried = done.Unknown, done.Untried; err != nil && began {
			return r, partly(err, r)
		}
		r.Next = "some parameters act only after a reboot, and ArduCopter may then show more: call reboot, then compare_parameters"
		return r, err
	})

// writes gives what a restore must write, or refuses the file.
func (r comparison) writes(v gate.View, skip bool) (writes []action.SetParameter, skipped []string, err error) {
	const shown = 10
	var problems []string
	if skipped = slices.Clone(r.missing); len(skipped) > 0 {
		problems = append(problems, fmt.Sprintf("the vehicle lacks %d of its parameters, such as %s", len(skipped), strings.Join(skipped[:min(len(skipped), shown)], " ")))
	}
	for _, d := range r.differences {
		if err := v.CheckValue(d.held, d.want); err != nil {
			cause, _, _ := strings.Cut(err.Error(), ";")
			skipped, problems = append(skipped, d.held.Name), append(problems, fmt.Sprintf("line %d: %s (%s)", d.line, cause, fault.From(err).Remedy))
		} else {
			writes = append(writes, action.SetParameter{Parameter: d.held.Name, Value: d.want})
		}
	}
	if len(problems) > 0 && !skip {
		return nil, nil, fault.New(badParameterFile, "check that the file is for this firmware and release; to write the rest, add skip_unwritable=true",
			"nothing was written: %s", strings.Join(problems[:min(len(problems), shown)], "; "))
	}
	// ArduCopter may stop answering to its old id at once.
	last := func(p action.SetParameter) int {
		return slices.Index([]string{"MAV_SYSID", "SYSID_THISMAV", "MAV_SYS_ID"}, p.Parameter)
	}
	slices.SortStableFunc(writes, func(a, b action.SetParameter) int { return last(a) - last(b) })
	return writes, skipped, nil
}
