package tools

import (
	"context"
	"fmt"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	poorLoss = 20
	poorHDOP = 2
)

type health struct {
	Ready        bool     `json:"ready" jsonschema:"no problem stands in the way of a launch, or of flying on"`
	Problems     []string `json:"problems"`
	Warnings     []string `json:"warnings"`
	LinkFailsafe *string  `json:"link_failsafe" jsonschema:"whether it is on, and whose heartbeat feeds it"`
	Battery      *battery `json:"battery"`
	GPS          *gps     `json:"gps"`
}

var getHealth = query(spec{Name: "get_health",
	Description: "Call before arming: the problems that block a launch, and warnings to pass on to your human."},
	func(ctx context.Context, c *invocation, _ none) (health, error) {
		s, err := c.heard(ctx, func(s *state.Snapshot) bool { return streaming(s) && settingsRead(s) })
		r := health{Problems: []string{}, Warnings: []string{}, Battery: batteryOf(&s), GPS: gpsOf(&s)}
		for _, w := range warnings(&s, c.view.SystemID()) {
			r.Warnings = append(r.Warnings, w.text)
		}
		r.Warnings = append(r.Warnings, fenceWarnings(c.view.Limits())...)
		r.LinkFailsafe = linkFailsafe(&s, c.view.SystemID())
		for _, f := range c.view.Obstacles(&s) {
			r.Problems = append(r.Problems, fmt.Sprintf("%s: %s (%s)", f.Rule, f.Cause, f.Remedy))
		}
		if problem := prearmProblem(&s); problem != "" {
			r.Problems = append(r.Problems, problem)
		}
		r.Ready = len(r.Problems) == 0
		return r, err
	})

func settingsRead(s *state.Snapshot) bool {
	set := s.Settings
	return !s.Identity.Supported || s.Link.Replay || set.ReturnHeight.Known() && set.LinkFailsafe.Known() && set.BatteryFailsafe.Known()
}

// prearmProblem gives the autopilot's own verdict.
func prearmProblem(s *state.Snapshot) string {
	h, ok := s.Health.Fresh(s.Now)
	texts := s.PrearmTexts(s.Now)
	switch {
	case !ok || h.Armable || !s.Disarmed():
		return ""
	case len(texts) > 0:
		return "the autopilot's pre-arm checks fail; " + fault.Quote(texts...)
	case s.Heartbeat.Value.Mode.Descends(), s.Heartbeat.Value.Mode.Word == state.Offboard:
		return "" // PX4 judges the mode that the last flight ended in, and arming changes that first
	}
	return "the autopilot does not report that its pre-arm checks pass (they may be failing, or switched off); arm gives its reason"
}

// warning is something that blocks no launch. A model is told its text, and the operator its topic and remedy too.
type warning struct{ topic, text, remedy string }

func warnings(s *state.Snapshot, ourSystem uint8) (list []warning) {
	warn := func(when bool, topic, remedy, text string, args ...any) {
		if when {
			list = append(list, warning{topic, fmt.Sprintf(text, args...), remedy})
		}
	}
	set, station := s.Settings, s.Settings.LinkFailsafeSystem
	warn(set.LinkFailsafe.Known() && !set.LinkFailsafe.Value, "failsafes", setTo(set.LinkFailsafe.Parameter),
		"link loss is not covered: the autopilot's link-loss failsafe is off (%s is 0), so nothing brings the vehicle home if mavgate or the link dies", set.LinkFailsafe.Parameter)
	warn(set.LinkFailsafe.Value && station.Known() && station.Value != int(ourSystem), "failsafes", fmt.Sprintf("start mavgate with --system-id %d", station.Value),
		"link loss is not covered: the failsafe watches system %d (%s), and mavgate is system %d", station.Value, station.Parameter, ourSystem)
	warn(s.Identity.Supported && !s.Link.Replay && !set.LinkFailsafe.Known(), "failsafes", "check that the link carries frames both ways",
		"the autopilot's failsafe settings could not be read")
	warn(set.BatteryFailsafe.Known() && !set.BatteryFailsafe.Value, "failsafes", setTo(set.BatteryFailsafe.Parameter),
		"on a low battery the autopilot will only warn (%s is 0), so only mavgate acts on it, and only while the link is up", set.BatteryFailsafe.Parameter)
	warn(set.ReturnHovers.Value, "failsafes", "set "+set.ReturnHovers.Parameter+" to 0",
		"the autopilot's return ends in a hover (%s); mavgate lands it, but only while the link is up", set.ReturnHovers.Parameter)
	warn(s.Link.LossPercent >= poorLoss, "link", "check the antennas, the range and the radios' air speed", "the link loses %.0f %% of its frames", s.Link.LossPercent)
	if g, ok := s.GPS.Fresh(s.Now); ok {
		const sky = "give the antenna open sky, and wait"
		warn(g.Fix < state.Fix3D, "launch", sky, "GPS has no 3D fix")
		if g.HDOP != nil {
			warn(*g.HDOP > poorHDOP && g.Fix >= state.Fix3D, "launch", sky, "GPS geometry is poor (HDOP %g)", *g.HDOP)
		}
	}
	if h, ok := s.Health.Fresh(s.Now); ok {
		warn(len(h.Faulty) > 0, "launch", "look at them in a ground station", "the autopilot reports as unhealthy: %s", strings.Join(h.Faulty, ", "))
	}
	return list
}

func setTo(failsafe string) string {
	return fmt.Sprintf("set %s to %g, in a ground station or with mavgate call set_parameter", failsafe, safety.ReturningValue(failsafe))
}

func linkFailsafe(s *state.Snapshot, ourSystem uint8) *string {
	on, station := s.Settings.LinkFailsafe, s.Settings.LinkFailsafeSystem
	fed := "any ground station's heartbeat feeds it, mavgate's among them"
	if station.Known() && station.Value == int(ourSystem) {
		fed = fmt.Sprintf("the heartbeat of system %d feeds it, which is mavgate's and that of any other station with this id", station.Value)
	} else if station.Known() {
		fed = fmt.Sprintf("the heartbeat of system %d feeds it, and not mavgate's", station.Value)
	}
	return when(on.Known(), either(&on.Value, "on", "off")+"; "+fed)
}

func fenceWarnings(l safety.Limits) []string {
	if l.Zones == nil {
		return nil
	}
	return []string{"the autopilot's own failsafe return flies straight home, across any zone; the operator can copy the zones onto it with `mavgate fence mirror`"}
}
