package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/metadata"
	"mavgate/internal/state"
)

const (
	// definitionsWait is how long a call waits for the events' definitions, which are 16 kB.
	definitionsWait = 25 * time.Second
	// armingMode is PX4's name, in its events, for the Hold mode in which mavgate arms it.
	armingMode = "loiter"
)

type definitionsArg struct {
	File string `json:"metadata_file,omitempty" jsonschema:"the firmware's all_events.json.xz in the files folder, for a recording or a board that does not hold it"`
}

// definitions gives those of the vehicle's events, or else says why there are none.
func (a definitionsArg) definitions(ctx context.Context, c *invocation) (events *metadata.Events, whyNot string, err error) {
	if a.File == "" {
		ctx, cancel := context.WithTimeout(ctx, definitionsWait)
		defer cancel()
		if events, err = c.view.EventDefinitions(ctx); err != nil {
			whyNot = fmt.Sprintf("; the events cannot be put into words, since %v; give metadata_file", err)
		}
		return events, whyNot, nil
	}
	data, err := c.catalog.files.Read(a.File, metadata.MaxBytes)
	if err != nil {
		return nil, "", err
	}
	if data, err = metadata.Unpack(data); err == nil {
		events, err = metadata.ParseEvents(data)
	}
	if err != nil {
		return nil, "", fault.New(gate.BadMetadata, "give the all_events.json.xz of this firmware's build", "%q is of no use: %v", a.File, err)
	}
	return events, "", nil
}

type eventsArgs struct {
	journalArgs
	definitionsArg
}

type eventLine struct {
	ID          uint32       `json:"id"`
	Name        *string      `json:"name"`
	Message     *string      `json:"message"`
	Description string       `json:"description,omitempty"`
	Severity    severityWord `json:"severity"`
	SinceBoot   float64      `json:"since_boot_s"`
}

type eventLines struct {
	Events []eventLine `json:"events"`
	journalEnd
	Note string `json:"note"`
}

var getEvents = query(spec{Name: "get_events", Keywords: "px4 history happened failsafe reason notifications",
	Description: "PX4's events in words (arming, failsafes, refusals), in the order of arrival. The last 256 are kept, and those that the link lost are asked for again. " +
		"The first call fetches their definitions from the vehicle, which takes some seconds on a radio.",
	Offered: func(_ gate.View, s *state.Snapshot) string {
		if s.Identity.Firmware == onArduPilot {
			return "ArduPilot sends no events; get_status_text has what it says"
		}
		return ""
	}},
	func(ctx context.Context, c *invocation, a eventsArgs) (eventLines, error) {
		if _, err := c.heard(ctx, (*state.Snapshot).Connected); err != nil {
			return eventLines{}, err
		}
		definitions, whyNot, err := a.definitions(ctx, c)
		if err != nil {
			return eventLines{}, err
		}
		// The checks' events repeat with each report, and get_arming_checks gives them together.
		events, end := fromJournal(a.journalArgs, c.view.Events(ctx), func(e gate.Event) (int, uint8) {
			if d := definitions.Decode(e.Event); d.ForPeople() && !d.OfReport() {
				return e.Cursor, d.Severity
			}
			return e.Cursor, mav.MAV_SEVERITY_DEBUG + 1
		})
		r := eventLines{Events: []eventLine{}, journalEnd: end, Note: vehiclesWords + whyNot}
		for _, e := range events {
			d := definitions.Decode(e.Event)
			r.Events = append(r.Events, eventLine{ID: e.Id, Name: unlessZero(d.Name), Message: unlessZero(d.Message), Description: d.Description,
				Severity: severityOf(d.Severity), SinceBoot: geo.Round(float64(e.EventTimeBootMs)/1000, 1)})
		}
		return r, nil
	})

type failedCheck struct {
	Message     string       `json:"message"`
	Description string       `json:"description,omitempty"`
	Severity    severityWord `json:"severity"`
}

type armingChecks struct {
	Armable    *bool             `json:"armable" jsonschema:"the autopilot's own verdict"`
	Problems   []failedCheck     `json:"problems" jsonschema:"worst first"`
	Warnings   []string          `json:"warnings,omitempty" jsonschema:"PX4: failed checks that do not stop arming in Hold, as mavgate does"`
	CanArmIn   []string          `json:"can_arm_in,omitempty"`
	Components map[string]string `json:"components,omitempty" jsonschema:"PX4: ok, warning or error"`
	Note       string            `json:"note"`
}

var getArmingChecks = query(spec{Name: "get_arming_checks", Keywords: "prearm pre-arm preflight why not won't cannot arm refuse denied failing health report",
	Description: "Have the autopilot run its own pre-arm checks now, and give each one that fails. It arms nothing. get_health adds mavgate's rules."},
	func(ctx context.Context, c *invocation, a definitionsArg) (armingChecks, error) {
		s, err := c.heard(ctx, streaming)
		r := armingChecks{Problems: []failedCheck{}, Note: vehiclesWords}
		var definitions *metadata.Events
		if whyNot := ""; err == nil && s.Identity.Firmware == onPX4 {
			definitions, whyNot, err = a.definitions(ctx, c)
			r.Note += whyNot
		}
		// A recording cannot be asked, and ArduCopter repeats its failures twice a minute.
		since := s.Now.Add(-35 * time.Second)
		if err == nil && !s.Link.Replay {
			since, err = c.view.RunChecks(ctx)
		}
		if err != nil {
			return r, err
		}
		if definitions == nil || !r.fromEvents(definitions, c.view.Events(ctx), since, s.Link.Replay) {
			r.fromTexts(c.view, since)
		}
		return r, nil
	})

func (r *armingChecks) fromEvents(definitions *metadata.Events, heard []gate.Event, since time.Time, replay bool) bool {
	events := make([]mav.Event, len(heard))
	for i, e := range heard {
		events[i] = e.Event
	}
	report, first, whole := definitions.LastReport(events)
	if !whole || !replay && heard[slices.Index(events, first)].At.Before(since) {
		return false
	}
	r.Armable, r.Components = new(slices.Contains(report.CanArmIn, armingMode)), report.Components
	r.CanArmIn = slices.DeleteFunc(report.CanArmIn, func(mode string) bool { return strings.HasPrefix(mode, "external") })
	// PX4 marks a check that stops no mode as it does one that stops all, so only the severity hints at which is to blame.
	slices.SortStableFunc(report.Problems, func(a, b metadata.Problem) int { return cmp.Compare(a.Severity, b.Severity) })
	for _, p := range report.Problems {
		switch concerns := slices.Contains(p.Modes, armingMode); {
		case concerns && !*r.Armable:
			r.Problems = append(r.Problems, failedCheck{p.Message, p.Description, severityOf(p.Severity)})
		case concerns || len(p.Modes) == 0:
			r.Warnings = append(r.Warnings, p.Message)
		case !strings.HasPrefix(p.Modes[0], "external"):
			r.Warnings = append(r.Warnings, p.Message+" (only in "+strings.Join(p.Modes, ", ")+")")
		}
	}
	return true
}

func (r *armingChecks) fromTexts(view gate.View, since time.Time) {
	s := view.Snapshot()
	for _, t := range view.Said() {
		repeat := slices.ContainsFunc(r.Problems, func(p failedCheck) bool { return p.Message == t.Words })
		if t.Prearm() && !t.At.Before(since) && t.Component == s.Identity.Component && !repeat {
			r.Problems = append(r.Problems, failedCheck{Message: t.Words, Severity: severityOf(uint8(t.Severity))})
		}
	}
	h, known := s.Health.Fresh(s.Now)
	if r.Armable = when(known, h.Armable); known && !h.Armable && len(r.Problems) == 0 {
		r.Note = "the autopilot gave no reason: its texts were lost, its mode cannot be armed in (arm changes that), or its checks are off"
	}
}
