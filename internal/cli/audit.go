package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/audit"
	"mavgate/internal/statedir"
)

type auditCmd struct {
	Verify auditVerifyCmd `cmd:"" help:"Check that no record was changed, removed or moved."`
	Show   auditShowCmd   `cmd:"" help:"Print the records, oldest first."`
}

type auditVerifyCmd struct {
	JSON bool `help:"Print JSON."`
}

func (c *auditVerifyCmd) Run(ctx context.Context, e *env) error {
	dir, err := statedir.FindAudit(ctx, e.stateDir)
	if err != nil {
		return err
	}
	report, err := audit.Verify(dir)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(e.stdout, report)
	} else {
		err = printText(e.stdout, describeReport(dir, report))
	}
	if err == nil && !report.Intact {
		return errShown
	}
	return err
}

func describeReport(dir string, r audit.Report) string {
	verdict := "intact"
	if !r.Intact {
		verdict = "NOT intact"
	}
	lines := []string{
		fmt.Sprintf("The audit log in %s is %s. Records: %d.", dir, verdict, r.Records),
		fmt.Sprintf("It ends at record %d, hash %s.", r.LastSeq, oneLine(r.LastHash)),
	}
	if !r.EndChecked {
		lines = append(lines, "There is no head.json, so records cut from the end cannot be noticed.")
	}
	for _, problem := range r.Problems {
		lines = append(lines, oneLine(problem.String()))
	}
	for _, place := range r.Torn {
		lines = append(lines, oneLine(place.String())+": a write that never finished, which breaks no chain")
	}
	return strings.Join(lines, "\n")
}

type auditShowCmd struct {
	JSON bool `help:"Print JSON, with every field."`
}

// Run prints as it reads, since a log can be of any length. It goes on past a bad line, and fails
// at the end unless that was only an unfinished write.
func (c *auditShowCmd) Run(ctx context.Context, e *env) error {
	dir, err := statedir.FindAudit(ctx, e.stateDir)
	if err != nil {
		return err
	}
	show, finish := func(entry audit.Entry) error { return printText(e.stdout, describeEntry(entry)) }, func() error { return nil }
	if c.JSON {
		list := &jsonList{w: e.stdout, key: "records"}
		show, finish = func(entry audit.Entry) error { return list.add(entry) }, list.end
	}
	var failure error
	for entry, err := range audit.Entries(dir) {
		if err != nil {
			note(e.stderr, "mavgate: "+oneLine(err.Error()))
			if !errors.Is(err, audit.ErrTorn) {
				failure = errShown
			}
		} else if err := cmp.Or(ctx.Err(), show(entry)); err != nil {
			return err
		}
	}
	return cmp.Or(finish(), failure)
}

func describeEntry(e audit.Entry) string {
	parts := []string{
		e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), fmt.Sprintf("%-7s", e.Kind), e.Caller, e.Vehicle,
		cmp.Or(e.Tool, e.Action), string(e.Arguments), cmp.Or(e.Outcome, e.Verdict), e.Rule, e.Message,
	}
	return oneLine(strings.TrimSpace(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")))
}
