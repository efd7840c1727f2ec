package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"mavgate/internal/cluster"
	"mavgate/internal/cluster/access"
	"mavgate/internal/console"
	"mavgate/internal/statedir"
)

var _ = subcommand[nodeCmd]("node", "Operate", "Say which nodes may join the hub.")

type nodeCmd struct {
	Add     nodeAddCmd     `cmd:"" help:"Make a node's credential."`
	List    nodeListCmd    `cmd:"" help:"List the nodes."`
	Revoke  nodeRevokeCmd  `cmd:"" help:"End a node's credential, and free its airspace."`
	Servers nodeServersCmd `cmd:"" help:"Write the settings that the servers of an outside NATS cluster need."`
}

// roster is that of the folder given, or of the one hub that is running, or else of the hub's default.
func (e *env) roster(ctx context.Context) (access.Roster, error) {
	if e.stateDir == "" {
		switch hubs := slices.DeleteFunc(statedir.Running(ctx), func(d statedir.Daemon) bool { return d.Settings["nats"] == "" }); len(hubs) {
		case 0:
		case 1:
			return access.Roster{Dir: hubs[0].Dir}, nil
		default:
			return access.Roster{}, fmt.Errorf("%d hubs are running; choose one with --state-dir, such as %s", len(hubs), hubs[0].Dir)
		}
	}
	dir, err := hubDir(e.stateDir)
	return access.Roster{Dir: dir}, err
}

type nodeAddCmd struct {
	Name    string   `arg:"" help:"The node's name."`
	Vehicle []string `placeholder:"ID" help:"The id of a vehicle that it has; repeatable. Default: one, with the node's name."`
	Out     string   `placeholder:"FILE" help:"Where to write the credential. Default: NAME.credential."`
}

func (c *nodeAddCmd) Run(ctx context.Context, e *env) error {
	for _, name := range append([]string{c.Name}, c.Vehicle...) {
		if err := access.CheckName(name); err != nil {
			return usageError{err}
		}
	}
	roster, err := e.roster(ctx)
	if err != nil {
		return err
	}
	file := cmp.Or(c.Out, c.Name+".credential")
	if err := roster.Add(ctx, c.Name, c.Vehicle, func(credential []byte) error { return writeSecret(file, credential) }); err != nil {
		return err
	}
	note(e.stderr, fmt.Sprintf("Added node %s to the hub of %s. Move %s to its machine, keep it secret, and start the node with:\n"+
		"  mavgate serve --join tls://HUB:4222 --credential %[3]s --url LINK --allow-control", c.Name, roster.Dir, file))
	return nil
}

// writeSecret replaces nothing, for the file may be another node's only credential.
func writeSecret(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write the credential: %w; name a new file with --out", err)
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

type nodeListCmd struct{ jsonFlag }

func (c *nodeListCmd) Run(ctx context.Context, e *env) error {
	roster, err := e.roster(ctx)
	if err != nil {
		return err
	}
	members, err := roster.Load()
	if err != nil {
		return err
	}
	if len(members) == 0 && !c.JSON {
		note(e.stderr, fmt.Sprintf("The hub of %s has no nodes; mavgate node add makes a credential.", roster.Dir))
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tVEHICLES\tCREATED\tAUDIT LOG (--state-dir)")
	for _, m := range members {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", m.Name, strings.Join(m.Vehicles, ","), m.Created.Format(time.RFC3339), cluster.CopyDir(roster.Dir, m.Name))
	}
	return cmp.Or(table.Flush(), c.print(e.stdout, map[string]any{"nodes": members}, text.String()))
}

type nodeRevokeCmd struct {
	Name  string `arg:"" help:"The node's name."`
	Force bool   `help:"Revoke it even though its aircraft may be flying. Others then no longer keep clear of it."`
}

func (c *nodeRevokeCmd) Run(ctx context.Context, e *env) error {
	roster, err := e.roster(ctx)
	if err == nil {
		err = c.revoke(ctx, roster)
	}
	if err == nil {
		note(e.stderr, fmt.Sprintf("Revoked %s. With an outside cluster, run mavgate node servers again and reload the servers.", c.Name))
	}
	return err
}

// revoke leaves it to the hub, which alone can tell that the node's aircraft are on the ground.
func (c *nodeRevokeCmd) revoke(ctx context.Context, roster access.Roster) error {
	if c.Force {
		return roster.Revoke(ctx, c.Name)
	}
	if _, err := roster.Find(c.Name); err != nil {
		return err
	}
	hub, err := roster.Dir.Daemon(ctx)
	if errors.Is(err, statedir.ErrNoDaemon) {
		return fmt.Errorf("the hub is not running, so nothing shows that %s is on the ground; start the hub, or add --force", c.Name)
	} else if err != nil {
		return err
	}
	return console.NewClient(hub).RevokeNode(ctx, console.Node{Name: c.Name})
}

type nodeServersCmd struct {
	Dir string `arg:"" help:"The folder to write into. Every server needs a copy at the same path, and includes its mavgate.conf."`
}

func (c *nodeServersCmd) Run(ctx context.Context, e *env) error {
	roster, err := e.roster(ctx)
	if err != nil {
		return err
	}
	authority, authorityErr := access.OpenAuthority(ctx, roster.Dir)
	members, rosterErr := roster.Load()
	dir, pathErr := filepath.Abs(c.Dir)
	if err := errors.Join(authorityErr, rosterErr, pathErr); err != nil {
		return err
	}
	files, err := authority.ServerConfig(members, filepath.ToSlash(dir))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	for name, text := range files {
		if err == nil {
			err = statedir.Dir(dir).WriteFile(name, []byte(text))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the servers' settings: %w", err)
	}
	note(e.stderr, fmt.Sprintf("Wrote the settings for the hub and %d nodes into %s. Copy the folder to every server, include its mavgate.conf, and reload.", len(members), dir))
	return nil
}
