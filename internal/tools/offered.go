package tools

import (
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/state"
)

// whyOnlyReads says why no command can ever reach this vehicle, or gives "".
func whyOnlyReads(s *state.Snapshot) string {
	switch {
	case s.Link.Replay:
		return "a recording can only be read"
	case s.Identity.Known() && !s.Identity.Supported:
		return "mavgate only reads a " + s.Identity.Airframe + " running " + s.Identity.Firmware
	}
	return ""
}

// whyNotOffered says why a vehicle cannot do what the tool does, or gives "". Of one that is not heard, nothing is ruled out.
func (t *tool) whyNotOffered(view gate.View, s *state.Snapshot) string {
	switch why := whyOnlyReads(s); {
	case t.AllVehicles:
	case why != "" && t.Tier != action.Read:
		return why
	case t.Offered != nil && s.Connected():
		return t.Offered(view, s)
	}
	return ""
}

// capabilityWords are get_capabilities' own words, each with the tool that it stands for.
var capabilityWords = [][2]string{{"telemetry", "get_telemetry"}, {"parameters", "get_parameter"}, {"arm_disarm", "arm"}, {"takeoff", "takeoff"},
	{"land", "land"}, {"hold", "hold"}, {"return_to_launch", "return_to_launch"}, {"goto", "goto_location"}, {"move", "move"}, {"yaw", "set_yaw"},
	{"speed", "set_speed"}, {"velocity", "move_velocity"}, {"orbit", "orbit"}, {"mission", "fly_mission"}, {"set_parameter", "set_parameter"}}

// offer fills in what this vehicle can do. Where no command works, one note says so in place of all their names.
func (r *capabilities) offer(view gate.View, s *state.Snapshot) {
	var usable []string
	readsOnly, searching := whyOnlyReads(s), view.SearchingPayload()
	if searching {
		r.Note = "the camera, gimbal and payload toolsets are left out, since mavgate is still finding out what the vehicle carries; ask again in a few seconds"
	}
	for _, t := range declared {
		switch {
		case searching && slices.Contains([]string{"camera", "gimbal", "payload"}, t.toolset): // the first answer must not wait for that
		case t.whyNotOffered(view, s) == "":
			usable, r.Toolsets = append(usable, t.Name), append(r.Toolsets, t.toolset)
		case readsOnly == "" || t.Tier == action.Read:
			r.Unsupported = append(r.Unsupported, t.Name)
		}
	}
	for _, word := range capabilityWords {
		if slices.Contains(usable, word[1]) && (word[0] != "parameters" || !s.Link.Replay) {
			r.Capabilities = append(r.Capabilities, word[0])
		}
	}
	if r.Toolsets = slices.Compact(r.Toolsets); readsOnly != "" {
		r.Note = "only tools of the read tier work: " + readsOnly
	}
}

// unsupportedOn words whyNotOffered for all the vehicles, and reports whether none of them can use the tool.
func (t *tool) unsupportedOn(views []gate.View) (why string, none bool) {
	var reasons []string
	for _, view := range views {
		s := view.Snapshot()
		if why := t.whyNotOffered(view, &s); why != "" && len(views) > 1 {
			reasons = append(reasons, "on "+s.ID+": "+why)
		} else if why != "" {
			reasons = append(reasons, why)
		}
	}
	return strings.Join(reasons, "; "), len(reasons) == len(views)
}
