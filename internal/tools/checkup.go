package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/state"
)

// checkupWait bounds the reading of one vehicle's settings and fence.
const checkupWait = 8 * time.Second

// Grade says how a check went.
type Grade string

// The grades. Only a failure stands in the way of a flight.
const (
	Fine    Grade = "ok"
	Warning Grade = "warning"
	Failing Grade = "failed"
)

// Finding is the result of one of the operator's checks.
type Finding struct {
	Check   string `json:"check"`
	Vehicle string `json:"vehicle,omitempty"`
	Grade   Grade  `json:"status"`
	Detail  string `json:"detail"`
	Remedy  string `json:"remedy,omitempty"`
}

// Checkup examines each vehicle's link, firmware, failsafes and fence, and what stands in the way of a launch.
// It only reads, and leaves the callers' alerts undelivered.
func (c *Catalog) Checkup(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkupWait)
	defer cancel()
	views := c.gate.Views()
	each := make([]checkup, len(views))
	var running sync.WaitGroup
	for i, view := range views {
		running.Go(func() { each[i].run(ctx, view) })
	}
	running.Wait()
	var all []Finding
	for _, one := range each {
		all = append(all, one.findings...)
	}
	return all
}

type checkup struct {
	s        state.Snapshot
	warnings []warning
	findings []Finding
}

func (c *checkup) add(check string, grade Grade, remedy, detail string, args ...any) {
	c.findings = append(c.findings, Finding{Check: check, Vehicle: c.s.ID, Grade: grade, Detail: fmt.Sprintf(detail, args...), Remedy: remedy})
}

// conclude adds a check's warnings, or if it has no finding at all, what is well.
func (c *checkup) conclude(check, well string, args ...any) {
	for _, w := range c.warnings {
		if w.topic == check {
			c.add(check, Warning, w.remedy, "%s", w.text)
		}
	}
	if !slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Check == check }) {
		c.add(check, Fine, "", well, args...)
	}
}

func (c *checkup) run(ctx context.Context, view gate.View) {
	c.s = view.Settled(ctx, func(s *state.Snapshot) bool { return streaming(s) && settingsRead(s) && s.Identity.Version != "" })
	s, id := &c.s, c.s.Identity
	if !s.Connected() {
		c.add("link", Failing, strings.TrimPrefix(s.Link.Remedy, "mavgate keeps trying; "), "%s", s.Link.Problem)
		return
	}
	c.warnings = warnings(s, view.SystemID())
	c.conclude("link", "system %d on %s, %.0f %% of frames lost", id.System, s.Link.Endpoint, s.Link.LossPercent)
	firmware := strings.TrimSpace(id.Firmware+" "+id.Version) + ", " + id.Airframe
	if !id.Supported {
		c.add("firmware", Warning, "use an ArduCopter or PX4 multicopter", "%s can be read, and not commanded", firmware)
		return
	}
	c.conclude("firmware", "%s", firmware)
	if s.Link.Replay {
		return
	}
	c.conclude("failsafes", "the autopilot acts by itself on a lost link and on a low battery")
	c.fence(ctx, view)
	if s.Disarmed() {
		c.launch(view)
	}
}

func (c *checkup) fence(ctx context.Context, view gate.View) {
	const mirror = "with the daemon running and the vehicle disarmed, run mavgate fence mirror"
	l := view.Limits()
	own := fmt.Sprintf("mavgate keeps it under %g m and within %g m", l.MaxAltitude, l.Radius)
	if n := len(l.Zones.Zones()); n > 0 {
		own += fmt.Sprintf(", with %d zones", n)
	}
	if !c.s.Disarmed() {
		c.add("fence", Fine, "", "%s; the autopilot's own fence is not read in flight", own)
		return
	}
	switch onboard, err := view.OnboardFence(ctx, func(_, _ float64, _ string) {}); {
	case err != nil:
		c.add("fence", Warning, "check that the link carries frames both ways", "%s; the autopilot's own fence could not be read: %v", own, err)
	case len(onboard.Zones) == 0 || onboard.Enforced == nil || !*onboard.Enforced:
		c.add("fence", Warning, mirror, "%s, but the autopilot enforces no zones of its own, so none holds if mavgate or the link dies", own)
	default:
		c.add("fence", Fine, "", "%s, and the autopilot enforces %d zones of its own", own, len(onboard.Zones))
	}
}

func (c *checkup) launch(view gate.View) {
	for _, f := range view.Obstacles(&c.s) {
		if f.Rule != "control.read_only" { // which is a choice, and no fault
			c.add("launch", Failing, f.Remedy, "%s", f.Cause)
		}
	}
	if problem := prearmProblem(&c.s); problem != "" {
		c.add("launch", Failing, "mend what the autopilot names; just after power-on, wait a minute", "%s", problem)
	}
	c.conclude("launch", "nothing stands in the way")
}
