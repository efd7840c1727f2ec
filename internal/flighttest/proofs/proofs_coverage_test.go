package proofs

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/sharedtest"
	"mavgate/internal/tools"
)

// mavsdkMethods lists the client-side methods as "plugin.Method".
func mavsdkMethods(t *testing.T) (methods []string) {
	data, err := os.ReadFile(sharedtest.Path(t, "mavsdk-methods.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if cell := strings.Split(line, "\t"); len(cell) > 2 && cell[0] != "plugin" {
			methods = append(methods, cell[0]+"."+cell[1])
		}
	}
	return methods
}

// evidence is where an effect was seen, by firmware.
type evidence struct {
	simulated, recorded, real [2]bool
	// tools are those that stand for a method.
	tools []string
}

func (e evidence) with(p Proof, tool string) evidence {
	for _, f := range both {
		e.simulated[f] = e.simulated[f] || slices.Contains(p.Simulated, f)
		e.real[f] = e.real[f] || slices.Contains(p.Real, f)
		e.recorded[f] = e.recorded[f] || slices.ContainsFunc(p.Recordings, func(name string) bool { return recorded(name) == f })
	}
	e.tools = slices.Compact(slices.Sorted(slices.Values(append(e.tools, tool))))
	return e
}

func gather(proofs []Proof) (ofTool, ofMethod map[string]evidence) {
	ofTool, ofMethod = map[string]evidence{}, map[string]evidence{}
	for _, p := range proofs {
		for tool, methods := range p.Shows {
			ofTool[tool] = ofTool[tool].with(p, tool)
			for _, m := range methods {
				ofMethod[m] = ofMethod[m].with(p, tool)
			}
		}
	}
	return ofTool, ofMethod
}

// gaps lists what is unmapped, unknown or unproved.
func gaps(methods, toolNames []string, proofs []Proof, why map[string]string) (found []string) {
	ofTool, ofMethod := gather(proofs)
	for _, m := range methods {
		if _, shown := ofMethod[m]; !shown && why[m] == "" {
			found = append(found, m+" has neither a tool nor a reason")
		}
	}
	for _, m := range slices.Concat(slices.Sorted(maps.Keys(ofMethod)), slices.Sorted(maps.Keys(why))) {
		if !slices.Contains(methods, m) {
			found = append(found, m+" is not a method of MAVSDK")
		}
	}
	for _, name := range toolNames {
		if ofTool[name].simulated == [2]bool{} {
			found = append(found, name+" has no proof on the simulator")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ofTool)) {
		if !slices.Contains(toolNames, name) {
			found = append(found, name+" is not a tool")
		}
	}
	return found
}

func TestEveryMethodIsMappedAndEveryToolProved(t *testing.T) {
	var names []string
	for _, tool := range tools.List(nil) {
		names = append(names, tool.Name)
	}
	for _, gap := range gaps(mavsdkMethods(t), names, All(), reasons) {
		t.Error(gap)
	}
}

func TestEachKindOfGapIsFound(t *testing.T) {
	got := gaps([]string{"a.Shown", "a.Excused", "a.Forgotten"}, []string{"proved", "flown_only"}, []Proof{
		{Simulated: px4, Shows: map[string][]string{"proved": {"a.Shown", "a.Misspelt"}, "renamed": nil}},
		{Real: both, Shows: map[string][]string{"flown_only": nil}},
	}, map[string]string{"a.Excused": "local", "a.Gone": "local"})
	want := []string{"a.Forgotten has neither a tool nor a reason", "a.Misspelt is not a method of MAVSDK", "a.Gone is not a method of MAVSDK",
		"flown_only has no proof on the simulator", "renamed is not a tool"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
