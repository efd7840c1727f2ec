package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/app"
	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/sim"
	"mavgate/internal/statedir"
	"mavgate/internal/tools"
)

const (
	// dialTimeout bounds the joining of an MCP server, and contactTimeout the wait for a vehicle.
	dialTimeout    = 30 * time.Second
	contactTimeout = 15 * time.Second
	pollEvery      = 100 * time.Millisecond
	// spareFolders is how many simulators of fly's own may run at once without a --state-dir.
	spareFolders = 64
	// briskSpeed is the least pace of our own simulator while nobody has a use for its time.
	briskSpeed = 10
)

// reached is a mavgate that a pilot can use: one in this process, the user's running daemon, or a remote one.
type reached struct {
	client *harness.Client
	// flown are those of its vehicles that this run is about. A token may cover no others.
	vehicles, flown []string
	// api is the operator's side, which is for the person at the terminal and never for the model. A remote mavgate has none.
	api *console.Client
	// dir holds the trace.
	dir statedir.Dir
	// own is set for a daemon in this process.
	own bool

	mu       sync.Mutex
	sims     []*sim.Sim
	speed    float64
	thinkers int
}

func (f pilotFlags) reach(ctx context.Context, e *env, c *cockpit) (g *reached, err error) {
	g = &reached{}
	if g.dir, err = statedir.Choose(e.stateDir, c.settings.Sim != nil && f.Connect == ""); err != nil {
		return nil, err
	}
	if f.Connect != "" {
		return g, f.reachRemote(ctx, c, g)
	}
	d, err := running(ctx, e.stateDir, c.settings)
	switch {
	case err == nil:
		g.dir = d.Dir
		c.screen.note("using the daemon in %s, on %s", d.Dir, d.Settings["url"])
	case !errors.Is(err, statedir.ErrNoDaemon):
		return nil, err
	case c.settings.Unspecified:
		return nil, fmt.Errorf("%w; add --sim for a simulator, or --url URL --allow-control for an aircraft, or start mavgate serve", err)
	default:
		if f.HTTP == nil && c.settings.HTTP.Address == config.Defaults()["http"] {
			c.settings.HTTP.Address = "127.0.0.1:0" // the usual port belongs to serve
		}
		if d, err = g.start(ctx, c, e.stateDir == "" && c.settings.Sim != nil); err != nil {
			return nil, err
		}
	}
	g.api = console.NewClient(d)
	if d.Detached {
		// It would end by itself while a model thinks on the ground.
		attached, detach := context.WithCancel(context.WithoutCancel(ctx))
		c.closers = append(c.closers, func() error { detach(); return nil })
		if _, err := g.api.Attach(attached); err != nil {
			return nil, err
		}
	}
	if err := g.join(ctx, c, d.URL()+"/mcp", g.api.Agent); err != nil {
		return nil, g.api.Unreachable(err)
	}
	return g, nil
}

// running finds the daemon that the settings mean. A simulator that is asked for is always a new one.
func running(ctx context.Context, stateDir string, s config.Settings) (statedir.Daemon, error) {
	if s.Sim != nil {
		return statedir.Daemon{}, statedir.ErrNoDaemon
	}
	if s.Unspecified {
		return statedir.Find(ctx, stateDir)
	}
	if stateDir == "" {
		for _, d := range statedir.Running(ctx) {
			if len(s.Differences(d.Settings)) == 0 {
				return d, nil
			}
		}
	}
	dir, err := statedir.Choose(stateDir, false)
	if err != nil {
		return statedir.Daemon{}, err
	}
	d, err := dir.Daemon(ctx)
	if differences := s.Differences(d.Settings); err == nil && len(differences) > 0 {
		err = fmt.Errorf("the daemon in %s is not what was asked for: %s; leave those settings out to use it as it is, or stop it with mavgate shutdown",
			dir, strings.Join(differences, "; "))
	}
	return d, err
}

// start runs a daemon in this process. With spare, it takes a folder beside one that is in use.
func (g *reached) start(ctx context.Context, c *cockpit, spare bool) (d statedir.Daemon, err error) {
	for n, dir := 1, g.dir; ; n, dir = n+1, statedir.Dir(fmt.Sprintf("%s-%d", g.dir, n+1)) {
		last := !spare || n == spareFolders
		if _, err := dir.Daemon(ctx); err == nil && !last {
			continue
		}
		if d, err = g.startIn(ctx, c, dir); last || !errors.Is(err, statedir.ErrClaimed) {
			return d, err
		}
	}
}

func (g *reached) startIn(ctx context.Context, c *cockpit, dir statedir.Dir) (statedir.Daemon, error) {
	// Ctrl-C ends the task. The daemon outlives that, to bring the aircraft down.
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	ready, ended := make(chan statedir.Daemon, 1), make(chan error, 1)
	go func() {
		defer stop()
		ended <- app.Run(life, app.Options{Settings: c.settings, Dir: dir, Log: warningsTo{c.screen},
			Simulating: func(sims []*sim.Sim) { g.sims = sims }, Ready: func(d statedir.Daemon, _ config.Settings) { ready <- d }})
	}()
	select {
	case err := <-ended:
		return statedir.Daemon{}, err
	case d := <-ready:
		c.closers = append(c.closers, func() error { stop(); return <-ended })
		if g.own = true; c.settings.Sim != nil {
			g.speed = c.settings.Sim.Speed
			if g.speed == 0 {
				g.speed = 1
			}
		}
		c.screen.note("link %s; from another terminal, `mavgate stop --state-dir %s` holds the aircraft and locks agents out", d.Settings["url"], d.Dir)
		for _, warning := range c.settings.Warnings() {
			c.screen.note("%s", warning)
		}
		return d, nil
	}
}

// warningsTo shows the part of a daemon's log that a person must see.
type warningsTo struct{ screen *screen }

func (w warningsTo) Write(line []byte) (int, error) {
	// A request for approval is put to the person by the run itself.
	if text := strings.TrimSpace(string(line)); (strings.Contains(text, "WARN") || strings.Contains(text, "ERROR")) && !strings.Contains(text, "mavgate approve") {
		if _, message, found := strings.Cut(text, " msg="); found {
			text = message
		}
		w.screen.note("mavgate: %s", text)
	}
	return len(line), nil
}

func overHTTP(url string, via *http.Client) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: via, MaxRetries: -1, DisableStandaloneSSE: true}
}

func (g *reached) join(ctx context.Context, c *cockpit, url string, via *http.Client) (err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if g.client, err = harness.Dial(ctx, func() mcp.Transport { return overHTTP(url, via) }); err != nil {
		return err
	}
	c.closers = append(c.closers, func() error {
		_ = g.client.Close() // a daemon that has gone has no session to end
		via.CloseIdleConnections()
		return nil
	})
	g.vehicles, err = g.client.Vehicles(ctx)
	return err
}

// listing is the server with the toolsets that were asked for in view. Any tool can be called, whatever its daemon lists.
func (g *reached) listing(toolsets []string) harness.Server {
	if g.own || slices.Equal(toolsets, []string{tools.Core}) {
		return g.client
	}
	l := listed{Server: g.client}
	list := tools.List(g.vehicles, toolsets...)
	for _, t := range list {
		l.tools = append(l.tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.InputSchema})
	}
	l.instructions = tools.InstructionsFor(list)
	return l
}

type listed struct {
	harness.Server
	tools        []llm.Tool
	instructions string
}

func (l listed) Tools() []llm.Tool    { return l.tools }
func (l listed) Instructions() string { return l.instructions }
