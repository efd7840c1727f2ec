package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mavgate/internal/spell"
	"mavgate/internal/statedir"
	"mavgate/internal/token"
)

var _ = subcommand[hostsCmd]("hosts", "Set up", "Print MCP settings for Claude Desktop and Code, Cursor, VS Code, Codex or LM Studio.")

type hostsCmd struct {
	Host  string   `arg:"" optional:"" predictor:"host" help:"claude-desktop, claude-code, cursor, vscode, codex or lmstudio. Default: all."`
	HTTP  bool     `help:"Connect to the running daemon's address, in place of starting mavgate stdio."`
	Flags []string `arg:"" optional:"" sep:"none" name:"FLAG" help:"After --, the flags for mavgate stdio. Default: those that join the running daemon, or else --sim."`
}

func (c *hostsCmd) Help() string {
	return `The settings go to standard output, and where they belong to standard error.

	mavgate hosts claude-code > .mcp.json
	mavgate hosts cursor -- --sim=px4 --max-altitude 30
	mavgate hosts vscode --http`
}

// host is how one host spells its settings.
type host struct {
	title, file string
	// servers is the key above the entries.
	servers string
	// typed hosts want the transport named.
	typed, stdioOnly, toml bool
}

var hosts = map[string]host{
	"claude-desktop": {title: "Claude Desktop", file: "claude_desktop_config.json (Settings, Developer, Edit Config)", servers: "mcpServers", stdioOnly: true},
	"claude-code":    {title: "Claude Code", file: ".mcp.json in the project", servers: "mcpServers", typed: true},
	"cursor":         {title: "Cursor", file: "~/.cursor/mcp.json, or .cursor/mcp.json in a project", servers: "mcpServers"},
	"lmstudio":       {title: "LM Studio", file: "mcp.json (Program, Install)", servers: "mcpServers"},
	"vscode":         {title: "VS Code", file: ".vscode/mcp.json", servers: "servers", typed: true},
	"codex":          {title: "Codex", file: "~/.codex/config.toml", servers: "mcp_servers", toml: true},
}

func hostNames() []string { return slices.Sorted(maps.Keys(hosts)) }

type hostEntry struct {
	Type     string            `json:"type,omitempty" toml:"-"`
	Command  string            `json:"command,omitempty" toml:"command,omitempty"`
	Args     []string          `json:"args,omitempty" toml:"args,omitempty"`
	URL      string            `json:"url,omitempty" toml:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty" toml:"-"`
	Variable string            `json:"-" toml:"bearer_token_env_var,omitempty"`
}

func (c *hostsCmd) Run(ctx context.Context, e *env) error {
	names, err := c.chosen()
	if err != nil {
		return usageError{err}
	}
	entry, err := c.entry(ctx, e)
	if err != nil {
		return err
	}
	for _, name := range names {
		h := hosts[name]
		note(e.stderr, fmt.Sprintf("%s: merge this into %s", h.title, h.file))
		if err := h.print(e, entry); err != nil {
			return err
		}
	}
	if len(c.Flags) == 0 && slices.Contains(entry.Args, "--sim") {
		note(e.stderr, "This entry flies the simulator. For a real aircraft, start mavgate serve, and then print it again.")
	}
	if entry.Headers != nil {
		note(e.stderr, "Put a token from mavgate token add in place of TOKEN, or for Codex into MAVGATE_TOKEN.")
	}
	return nil
}

func (c *hostsCmd) chosen() ([]string, error) {
	if strings.HasPrefix(c.Host, "-") { // the first of the flags, with no host before it
		c.Host, c.Flags = "", slices.Insert(c.Flags, 0, c.Host)
	}
	switch h, known := hosts[c.Host]; {
	case c.HTTP && len(c.Flags) > 0:
		return nil, errors.New("with --http the host starts nothing; give those flags to mavgate serve")
	case c.Host == "":
		return slices.DeleteFunc(hostNames(), func(name string) bool { return c.HTTP && hosts[name].stdioOnly }), nil
	case !known:
		return nil, fmt.Errorf("there is no host %.40q; did you mean %s? The hosts are: %s", c.Host, spell.Nearest(c.Host, hostNames()), strings.Join(hostNames(), ", "))
	case c.HTTP && h.stdioOnly:
		return nil, fmt.Errorf("%s reaches local servers only through stdio; leave --http out, and it joins your daemon all the same", h.title)
	}
	return []string{c.Host}, nil
}

func (c *hostsCmd) entry(ctx context.Context, e *env) (entry hostEntry, err error) {
	if c.HTTP {
		api, err := e.daemon(ctx)
		if err != nil {
			return entry, err
		}
		entry = hostEntry{Type: "http", URL: api.Daemon.MCP}
		if set, _ := (token.Store{Dir: api.Daemon.Dir}).Load(); set.Required {
			entry.Headers, entry.Variable = map[string]string{"Authorization": "Bearer TOKEN"}, "MAVGATE_TOKEN"
		}
		return entry, nil
	}
	entry = hostEntry{Type: "stdio", Args: append([]string{"stdio"}, c.Flags...)}
	if entry.Command, err = os.Executable(); err != nil {
		return entry, err
	}
	dir := e.stateDir
	if d, err := statedir.Find(ctx, dir); len(c.Flags) == 0 && err == nil && !d.Detached {
		dir = string(d.Dir)
	} else if len(c.Flags) == 0 {
		entry.Args = append(entry.Args, "--sim")
	}
	if dir != "" {
		dir, err = filepath.Abs(dir) // a host starts it in a folder of its own choosing
		entry.Args = append(entry.Args, "--state-dir", dir)
	}
	return entry, err
}

func (h host) print(e *env, entry hostEntry) error {
	if !h.typed {
		entry.Type = ""
	}
	settings := map[string]map[string]hostEntry{h.servers: {"mavgate": entry}}
	text, err := json.MarshalIndent(settings, "", "  ")
	if h.toml {
		// Without the bare [mcp_servers], which the user's file may have already.
		text, err = toml.Marshal(entry)
		text = append([]byte("["+h.servers+".mavgate]\n"), text...)
	}
	if err != nil {
		return err
	}
	return printText(e.stdout, string(text))
}
