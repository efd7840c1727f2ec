package proofs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
)

func (e evidence) on(f sim.Firmware) string {
	var words []string
	for i, seen := range []bool{e.real[f], e.recorded[f], e.simulated[f]} {
		if seen {
			words = append(words, []string{"**real firmware**", "recording", "simulator"}[i])
		}
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}

func TestTheCoveragePageIsCurrent(t *testing.T) {
	methods, list := mavsdkMethods(t), tools.List(nil)
	ofTool, ofMethod := gather(All())
	var b strings.Builder
	b.WriteString("\n## Counts\n\n| | MAVSDK methods | Tools |\n|---|---|---|\n")
	fmt.Fprintf(&b, "| In all | %d | %d |\n", len(methods), len(list))
	count := func(label string, holds func(evidence) bool) {
		among := func(all map[string]evidence) int {
			return len(slices.DeleteFunc(slices.Collect(maps.Values(all)), func(e evidence) bool { return !holds(e) }))
		}
		fmt.Fprintf(&b, "| %s | %d | %d |\n", label, among(ofMethod), among(ofTool))
	}
	count("Effect seen on the simulator", func(e evidence) bool { return e.simulated != [2]bool{} })
	count("Effect seen on real ArduCopter", func(e evidence) bool { return e.real[sim.ArduPilot] })
	count("Effect seen on real PX4", func(e evidence) bool { return e.real[sim.PX4] })
	count("Effect seen on either real firmware", func(e evidence) bool { return e.real != [2]bool{} })
	fmt.Fprintf(&b, "| With a reason in place of a proof | %d | |\n", len(methods)-len(ofMethod))

	b.WriteString("\n## Tools\n\n| Tool | Toolset | Tier | ArduCopter | PX4 |\n|---|---|---|---|---|\n")
	for _, tool := range list {
		page, e := "toolsets/"+tool.Toolset, ofTool[tool.Name]
		if tool.Toolset == tools.Core {
			page = "tools"
		}
		fmt.Fprintf(&b, "| `%s` | [%s](%s.md) | %s | %s | %s |\n", tool.Name, tool.Toolset, page, tool.Tier, e.on(sim.ArduPilot), e.on(sim.PX4))
	}

	b.WriteString("\n## Methods\n")
	last := ""
	for _, m := range methods {
		plugin, name, _ := strings.Cut(m, ".")
		if plugin != last {
			last = plugin
			fmt.Fprintf(&b, "\n### %s\n\n| Method | Tool, or why there is none | Seen on real |\n|---|---|---|\n", plugin)
		}
		e, shown := ofMethod[m]
		what := strings.ReplaceAll(reasons[m], "|", `\|`)
		if shown {
			what = "`" + strings.Join(e.tools, "`, `") + "`"
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", name, what, map[[2]bool]string{{true, true}: "both", {true, false}: "ArduCopter", {false, true}: "PX4"}[e.real])
	}
	sharedtest.Generated(t, "docs/coverage.md", b.String())
}
