package tools

import (
	"fmt"
	"strings"

	"mavgate/internal/gate"
	"mavgate/internal/state"
)

// shownAlerts is how many of the latest alerts the operator sees.
const shownAlerts = 5

// VehicleStatus is one vehicle as the operator sees it.
type VehicleStatus struct {
	identity
	Endpoint  string       `json:"endpoint"`
	Problem   string       `json:"problem,omitempty"`
	Remedy    string       `json:"remedy,omitempty"`
	Link      linkQuality  `json:"link"`
	Telemetry telemetry    `json:"telemetry"`
	Control   string       `json:"control"`
	Order     *orderStatus `json:"order"`
	// Pending names a command that has been accepted and not yet sent.
	Pending    string     `json:"pending,omitempty"`
	Guardrails guardrails `json:"guardrails"`
	Zones      int        `json:"zones"`
	Stopped    bool       `json:"stopped"`
	Alerts     []alert    `json:"alerts"`
}

type orderStatus struct {
	Name   string       `json:"name"`
	Status state.Status `json:"status"`
	Detail string       `json:"detail"`
}

// Status describes every vehicle. It leaves the callers' alerts undelivered.
func (c *Catalog) Status() []VehicleStatus {
	var all []VehicleStatus
	for _, view := range c.gate.Views() {
		all = append(all, c.statusOf(view))
	}
	return all
}

func (c *Catalog) statusOf(view gate.View) VehicleStatus {
	s := view.Snapshot()
	v := VehicleStatus{identity: identityOf(&s), Endpoint: s.Link.Endpoint, Problem: s.Link.Problem, Remedy: s.Link.Remedy,
		Link: linkOf(&s), Telemetry: telemetryOf(&s), Control: controlOf(&s), Guardrails: guardrailsOf(view, &s), Zones: len(view.Limits().Zones.Zones()), Stopped: s.Stopped, Alerts: []alert{},
		Order: when(s.Order.ID != 0, orderStatus{Name: s.Order.Name, Status: s.Order.Status, Detail: s.Order.Detail}), Pending: s.Pending}
	for _, a := range s.Alerts[max(len(s.Alerts)-shownAlerts, 0):] {
		v.Alerts = append(v.Alerts, c.word(&s, a))
	}
	return v
}

// Text words the status in a few lines.
func (v VehicleStatus) Text() string {
	var b strings.Builder
	line := func(label, text string, args ...any) {
		fmt.Fprintf(&b, "  %-9s %s\n", label, fmt.Sprintf(text, args...))
	}
	fmt.Fprintf(&b, "%s on %s\n", v.ID, v.Endpoint)
	if t := v.Telemetry; v.Connected {
		line("link", "connected, %s %% lost", show(v.Link.LossPercent))
		line("vehicle", "%s %s, %s, system %s", show(v.Firmware), show(v.Version), show(v.Airframe), show(v.SystemID))
		line("state", "%s, %s, %s; control: %s", show(t.Mode), either(t.Armed, "armed", "disarmed"), either(t.InAir, "in the air", "on the ground"), v.Control)
		if p := t.Position; p != nil {
			line("position", "%s, %s m above the launch point", p.LatLon, show(p.Height))
		} else {
			line("position", "unknown")
		}
		if t.Battery != nil {
			line("battery", "%s %%, %s V", show(t.Battery.Percent), show(t.Battery.Volts))
		}
	} else {
		line("link", "not connected: %s", v.Problem)
		line("remedy", "%s", v.Remedy)
	}
	if o := v.Order; o != nil {
		line("order", "%s, %s: %s", o.Name, o.Status, o.Detail)
	}
	g := v.Guardrails
	line("limits", "%s; %g to %g m high, %g m radius, %d zones, %g m/s", either(&g.ReadOnly, "read-only", "control allowed"), g.MinAltitude, g.MaxAltitude, g.Radius, v.Zones, g.MaxSpeed)
	if g.Envelope > 0 {
		line("envelope", "launches are approved for %g s more", g.Envelope)
	}
	if v.Stopped {
		line("stopped", "agents are locked out until `mavgate release`")
	}
	for _, a := range v.Alerts {
		line("alert", "%g s ago: %s", a.SecondsAgo, a.Message)
	}
	return b.String()
}

func show[T any](v *T) string {
	if v == nil {
		return "?"
	}
	return fmt.Sprint(*v)
}

func either(v *bool, yes, no string) string {
	switch {
	case v == nil:
		return "?"
	case *v:
		return yes
	}
	return no
}
