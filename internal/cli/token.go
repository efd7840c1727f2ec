package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"mavgate/internal/statedir"
	"mavgate/internal/token"
)

type tokenCmd struct {
	Sim bool `help:"Use the state folder of the built-in simulator, which has tokens of its own."`

	Add    tokenAddCmd    `cmd:"" help:"Make a caller's token, and print it once."`
	List   tokenListCmd   `cmd:"" help:"List the callers."`
	Revoke tokenRevokeCmd `cmd:"" help:"End a caller's access at once."`
}

func (c *tokenCmd) store(ctx context.Context, e *env) (token.Store, error) {
	dir, err := statedir.Meant(ctx, e.stateDir, c.Sim)
	return token.Store{Dir: dir}, err
}

type tokenAddCmd struct {
	Name  string      `arg:"" help:"The caller's name in the audit log."`
	Scope token.Scope `required:"" enum:"read,control" placeholder:"read|control" help:"Whether the caller may only read, or command too."`
	// An empty value must not pass for no list, so the commas are split here.
	Vehicle []string `sep:"none" aliases:"vehicles" placeholder:"NAME" help:"Limit the token to these vehicles; repeat it, or use commas. Default: all."`
}

func (c *tokenAddCmd) Run(ctx context.Context, e *env, parent *tokenCmd) error {
	var vehicles []string
	for _, list := range c.Vehicle {
		vehicles = append(vehicles, strings.Split(list, ",")...)
	}
	if err := errors.Join(token.CheckName(c.Name), token.CheckVehicles(vehicles)); err != nil {
		return usageError{err}
	}
	store, err := parent.store(ctx, e)
	if err != nil {
		return err
	}
	secret, err := store.Add(ctx, c.Name, c.Scope, vehicles...)
	if err != nil {
		return err
	}
	note(e.stderr, fmt.Sprintf("Added %s with the %s scope. The token is shown only now; clients send it as Authorization: Bearer TOKEN.\n"+
		"The daemon of %s now admits no MCP client without one.", c.Name, c.Scope, store.Dir))
	return printText(e.stdout, secret)
}

type tokenListCmd struct {
	JSON bool `help:"Print JSON."`
}

func (c *tokenListCmd) Run(ctx context.Context, e *env, parent *tokenCmd) error {
	store, err := parent.store(ctx, e)
	if err != nil {
		return err
	}
	set, err := store.Load()
	if err != nil {
		return err
	}
	entries := make([]token.Entry, len(set.Entries))
	for i, entry := range set.Entries {
		entry.Hash = ""
		entries[i] = entry
	}
	switch {
	case c.JSON:
		return printJSON(e.stdout, map[string]any{"required": set.Required, "tokens": entries})
	case !set.Required:
		note(e.stderr, fmt.Sprintf("%s has no tokens, so any program on this machine may call its daemon.", store.Dir))
		return nil
	case len(entries) == 0:
		note(e.stderr, fmt.Sprintf("Every token of %s has been revoked. Only mavgate stdio and mavgate call are admitted.", store.Dir))
		return nil
	}
	table := tabwriter.NewWriter(e.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSCOPE\tCREATED")
	for _, entry := range entries {
		scope := string(entry.Scope)
		if entry.Vehicles != nil {
			scope += ":" + strings.Join(entry.Vehicles, ",")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Name, scope, entry.Created.Format(time.RFC3339))
	}
	return table.Flush()
}

type tokenRevokeCmd struct {
	Name string `arg:"" help:"The caller's name."`
}

func (c *tokenRevokeCmd) Run(ctx context.Context, e *env, parent *tokenCmd) error {
	store, err := parent.store(ctx, e)
	if err != nil {
		return err
	}
	if err := store.Revoke(ctx, c.Name); err != nil {
		return err
	}
	note(e.stderr, fmt.Sprintf("Revoked %s. An order that it has given goes on; mavgate stop ends that.", c.Name))
	return nil
}
