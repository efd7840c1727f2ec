package logsummary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Text returns the summary for a terminal. The vehicle's words are quoted,
// with control characters escaped.
func (s Summary) Text() string {
	var p page
	p.row("Format", "%s", s.Format)
	p.row("Frames", "%d (%d MAVLink 1, %d MAVLink 2, %d signed), %d rejected",
		s.Frames, s.Mavlink1, s.Mavlink2, s.Signed, s.RejectedRecords)
	if s.Start != nil {
		p.row("Start", "%s", s.Start.Format(time.RFC3339))
	}
	p.row("Duration", "%s", known("%.1f s", s.Duration))
	if s.Flight != nil {
		p.flight(s.Flight)
	}
	p.heading("Senders", len(s.Senders))
	for _, from := range s.Senders {
		p.item("%9d  %d/%d, %s", from.Frames, from.System, from.Component, known("%s", from.Type))
	}
	p.heading("Messages", len(s.Messages))
	for _, name := range slices.SortedFunc(maps.Keys(s.Messages), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Messages[b], s.Messages[a]), cmp.Compare(a, b))
	}) {
		p.item("%9d  %s", s.Messages[name], name)
	}
	p.heading("Problems", len(s.Problems))
	for _, problem := range s.Problems {
		p.item("%s", problem)
	}
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) row(label, format string, args ...any) {
	fmt.Fprintf(p, "%-10s%s\n", label, fmt.Sprintf(format, args...))
}

func (p *page) heading(title string, items int) {
	if items > 0 {
		fmt.Fprintf(p, "\n%s\n", title)
	}
}

func (p *page) item(format string, args ...any) { fmt.Fprintf(p, "  "+format+"\n", args...) }

func (p *page) flight(f *Flight) {
	p.row("Vehicle", "%d/%d, %s, %s (version %s)", f.System, f.Component, f.Airframe, f.Firmware, known("%s", f.FirmwareVersion))
	if f.Armings == 0 {
		p.row("Armed", "never")
	} else {
		p.row("Armed", "%s in all; armings: %d", known("%.1f s", f.ArmedSeconds), f.Armings)
		p.row("Highest", "%s", known("%.1f m above home", f.MaxAltitude))
		p.row("Furthest", "%s", known("%.1f m from the launch point", f.MaxDistance))
	}
	p.row("Battery", "%s", f.Battery.text())
	p.heading("Modes (custom_mode)", len(f.Modes))
	for _, m := range f.Modes {
		p.item("%9s  %d", known("%.1f s", m.At), m.CustomMode)
	}
	p.heading("Warnings from the vehicle", len(f.Texts))
	for _, t := range f.Texts {
		repeats := ""
		if t.Count > 1 {
			repeats = fmt.Sprintf(" (%d times)", t.Count)
		}
		p.item("%9s  %s: %q%s", known("%.1f s", t.At), t.Severity, t.Text, repeats)
	}
}

func (b Battery) text() string {
	if b.StartVoltage == nil {
		return "unknown"
	}
	text := fmt.Sprintf("%.2f V to %s, lowest %s", *b.StartVoltage, known("%.2f V", b.EndVoltage), known("%.2f V", b.MinVoltage))
	if b.StartPercent != nil {
		text += fmt.Sprintf("; %d%% to %s", *b.StartPercent, known("%d%%", b.EndPercent))
	}
	return text
}

func known[T any](format string, v *T) string {
	if v == nil {
		return "unknown"
	}
	return fmt.Sprintf(format, *v)
}
