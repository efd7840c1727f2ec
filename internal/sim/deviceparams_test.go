package sim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
)

// The other tests' vehicles carry no payload. This one is fitted as serve --sim fits it.
func TestManualListsThePayloadsParameters(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(sharedtest.Root(t), "docs", "simulator.md"))
	if err != nil {
		t.Fatal(err)
	}
	for firmware, own := range map[sim.Firmware]string{sim.ArduPilot: "LOG_BACKEND_TYPE", sim.PX4: "MNT_MODE_IN"} {
		g := &ground{t: t, px4: firmware == sim.PX4}
		g.Core, err = sim.NewCore(sim.Config{Firmware: firmware, Boot: sim.BootWarm}, func(_ mavlink.Address, m mav.Message) { g.heard = append(g.heard, m) })
		if err != nil {
			t.Fatal(err)
		}
		listed := false
		for _, p := range g.paramList() {
			name := mavlink.Text(p.ParamId[:])
			listed = listed || name == own
			if !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("docs/simulator.md does not list %s", name)
			}
		}
		if !listed {
			t.Errorf("%s does not list %s", firmware, own)
		}
	}
}
