// Package doctor checks a machine and its vehicles before a flight, and gives a remedy for each fault.
package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"mavgate/internal/app"
	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/gate"
	"mavgate/internal/statedir"
	"mavgate/internal/tools"
	"mavgate/internal/transport"
)

// Patient is what is to be examined.
type Patient struct {
	Settings config.Settings
	// SettingsErr is why there are no settings, if there are none.
	SettingsErr error
	Dir         statedir.Dir
	// Daemon is the one that has the links, if one is running.
	Daemon *console.Client
	// Search is where to look for vehicles when no link is given.
	Search Search
	Getenv func(string) string
}

type report struct{ findings []tools.Finding }

func (r *report) add(check string, grade tools.Grade, remedy, detail string, args ...any) {
	r.findings = append(r.findings, tools.Finding{Check: check, Grade: grade, Detail: fmt.Sprintf(detail, args...), Remedy: remedy})
}

// Examine runs every check. It commands nothing, and changes nothing in the state folder.
func Examine(ctx context.Context, p Patient) []tools.Finding {
	r := &report{}
	r.settings(p)
	r.folder(p.Dir)
	r.providers(p.Settings.Model, p.Getenv)
	r.serialPorts(p.Search.Ports)
	switch {
	case p.Daemon != nil:
		r.daemon(ctx, p.Daemon)
	case p.SettingsErr != nil:
	case p.Settings.Sim != nil:
		r.vehicles(ctx, p.Settings)
	case p.Settings.LinkGiven:
		r.given(ctx, p.Settings)
	default:
		r.search(ctx, p.Search, p.Settings)
	}
	return r.findings
}

func (r *report) settings(p Patient) {
	if p.SettingsErr != nil {
		r.add("settings", tools.Failing, "mend it; mavgate settings prints an annotated example", "%v", p.SettingsErr)
		return
	}
	r.add("settings", tools.Fine, "", "the flags, the variables and the settings file agree")
	for _, warning := range p.Settings.Warnings() {
		r.add("settings", tools.Warning, "mavgate fence check FILE shows what is enforced", "%s", warning)
	}
}

func (r *report) daemon(ctx context.Context, api *console.Client) {
	checkup, err := api.Checkup(ctx)
	if err != nil {
		r.add("daemon", tools.Failing, "if it is of an older version, restart it once nothing flies", "%v", err)
		return
	}
	r.add("daemon", tools.Fine, "", "mavgate %s runs as process %d at %s, and has examined its own links", api.Daemon.Version, api.Daemon.PID, api.Daemon.MCP)
	r.findings = append(r.findings, checkup.Findings...)
}

// given examines the configured links, unless a vehicle is armed.
func (r *report) given(ctx context.Context, s config.Settings) {
	links := map[string]transport.Endpoint{} // vehicles may share one
	for _, v := range s.Vehicles {
		links[v.Endpoint.String()] = v.Endpoint
	}
	all := each(slices.Sorted(maps.Keys(links)), func(url string) heard { return hear(ctx, links[url], s.SigningKey) })
	if !slices.ContainsFunc(all, r.armed) {
		r.vehicles(ctx, s)
	}
}

func (r *report) armed(h heard) bool {
	if h.vehicle == nil || !h.vehicle.Armed || strings.HasPrefix(h.link.String(), "tlog:") {
		return false
	}
	r.add("link", tools.Warning, "run this again once it is disarmed, or while mavgate serve has the link",
		"the vehicle on %s is armed, so nothing was sent to it: a heartbeat that came and went could set off its failsafe", h.link)
	return true
}

// vehicles examines them through a read-only gate of its own.
func (r *report) vehicles(ctx context.Context, s config.Settings) {
	dir, err := os.MkdirTemp("", "mavgate-doctor-")
	if err != nil {
		r.add("link", tools.Failing, "set TMPDIR to a folder that can be written", "%v", err)
		return
	}
	defer os.RemoveAll(dir)
	s.Limits.ReadOnly, s.Forward = true, nil
	stack, err := app.Assemble(s, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		r.add("link", tools.Failing, "mavgate serve would not start; close what holds the port, or mend the setting", "%v", err)
		return
	}
	defer stack.Close()
	r.findings = append(r.findings, stack.Checkup(ctx)...)
}

func describe(v *gate.Overheard) string {
	return fmt.Sprintf("%s %s, system %d", v.Firmware, v.Airframe, v.System)
}
