package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"mavgate/internal/console"
	"mavgate/internal/gate"
)

type approveCmd struct {
	ID string `arg:"" optional:"" help:"The approval's id. Without one, lists what waits, and on a terminal asks about each."`
	jsonFlag
	envelopeFlags
}

func (c *approveCmd) Help() string {
	return `An approval is for one exact command, works once, and expires. The caller then repeats its call, which meets every rule again.

	mavgate approve
	mavgate approve --envelope --duration 30m --radius 80 --max-altitude 20
	mavgate approve --envelope --revoke`
}

func (c *approveCmd) Run(ctx context.Context, e *env) error {
	switch {
	case c.Envelope && c.ID != "":
		return usageError{errors.New("an id and --envelope exclude each other; give one")}
	case c.Envelope:
		return c.runEnvelope(ctx, e, c.jsonFlag)
	case c.envelopeFlags != envelopeFlags{}:
		return usageError{errors.New("only an envelope has a duration, limits or a vehicle, or can be revoked; add --envelope")}
	}
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if c.ID != "" {
		return c.approve(ctx, e, api, c.ID)
	}
	waiting, err := api.Approvals(ctx)
	if err != nil {
		return err
	}
	if c.JSON || len(waiting.Approvals) == 0 || !isTerminal(e.stdin) || !isTerminal(e.stdout) {
		return c.print(e.stdout, waiting, describeWaiting(waiting.Approvals))
	}
	return offer(ctx, e, waiting.Approvals, func(id string) error { return c.approve(ctx, e, api, id) })
}

func (c *approveCmd) approve(ctx context.Context, e *env, api *console.Client, id string) error {
	approval, err := api.Approve(ctx, id)
	if err != nil {
		return err
	}
	return c.print(e.stdout, approval, "Approved "+describeApproval(approval)+"\nThe caller must now repeat its call.")
}

// offer shows each approval, and gives it only on a yes. The rest go on waiting.
func offer(ctx context.Context, e *env, approvals []gate.Approval, approve func(id string) error) error {
	answers := bufio.NewScanner(e.stdin)
	for _, a := range approvals {
		fmt.Fprint(e.stdout, inert(describeApproval(a))+"\nApprove? [y/N] ")
		answer, err := readLine(ctx, answers)
		if err != nil {
			return fmt.Errorf("no answer (%w), so %s was not approved", err, a.ID)
		}
		if answer != "y" && answer != "yes" {
			note(e.stderr, "It still waits; mavgate deny "+a.ID+" refuses it.")
		} else if err := approve(a.ID); err != nil {
			return err
		}
	}
	return nil
}

// readLine gives way to Ctrl-C, which a read of the terminal would not.
func readLine(ctx context.Context, lines *bufio.Scanner) (string, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case ok := <-scanned:
		if !ok {
			return "", io.EOF
		}
		return strings.ToLower(strings.TrimSpace(lines.Text())), nil
	}
}

func describeApproval(a gate.Approval) string {
	if a.Summary == "" {
		return oneLine(a.ID)
	}
	return oneLine(fmt.Sprintf("%s (%s, asked by %s for %s): %s", a.ID, a.Tier, a.Caller, a.Vehicle, a.Summary))
}

func describeWaiting(approvals []gate.Approval) string {
	if len(approvals) == 0 {
		return "Nothing waits for approval."
	}
	lines := []string{"Waiting for mavgate approve ID, or mavgate deny ID:"}
	for _, a := range approvals {
		lines = append(lines, fmt.Sprintf("  %s (%s left)", describeApproval(a), time.Until(a.Expires).Round(time.Second)))
	}
	return strings.Join(lines, "\n")
}

type denyCmd struct {
	ID string `arg:"" help:"The approval's id; mavgate approve lists them."`
	jsonFlag
}

func (c *denyCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	approval, err := api.Deny(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.print(e.stdout, approval, "Denied "+describeApproval(approval))
}
