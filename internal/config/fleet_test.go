package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mavgate/internal/sim"
)

func TestSimulatedPadsAreApartAndInsideEachOthersFence(t *testing.T) {
	for _, o := range []Options{{}, {GeofenceRadius: new(20.0)}, {FleetOptions: FleetOptions{Separation: new(60.0)}}} {
		o.Sim, o.Vehicles = new("px4"), new(20)
		s, err := given{flags: o}.load(t)
		if err != nil {
			t.Fatal(err)
		}
		list := s.Simulated()
		first := list[0].Config.Pad()
		if len(list) != 20 || first != s.Sim.Pad() || first.At.Distance(list[1].Config.Pad().At) > s.Limits.Radius-s.Limits.Margin {
			t.Fatalf("got %+v", list[:2])
		}
		for i, a := range list {
			for _, b := range list[:i] {
				if d := a.Config.Pad().At.Distance(b.Config.Pad().At); d < s.Separation()+padSlack-0.1 || a.ID == b.ID {
					t.Fatalf("%s and %s are %.1f m apart", a.ID, b.ID, d)
				}
			}
		}
	}
}

func TestALoneVehicleHasNoSeparationAndNoLeaseAndJoinsNoFleet(t *testing.T) {
	lone, _ := given{file: "sim = 'px4'"}.load(t)
	if lone.Separation() != 0 || lone.Lease() != 0 || lone.VehicleIDs()[0] != DefaultVehicle {
		t.Errorf("got %v, %v, %v", lone.Separation(), lone.Lease(), lone.VehicleIDs())
	}
	for _, more := range []string{"vehicles = 2", "separation = 9", "lease = '1m'", "[[vehicle]]\nname = 'drone'\nmax_speed = 3"} {
		s, err := given{file: "sim = 'px4'\n" + more}.load(t)
		if err != nil || s.Differences(lone.Profile()) == nil || lone.Differences(s.Profile()) == nil {
			t.Errorf("%s makes no difference (%v)", more, err)
		}
	}
}

func TestTheManualsFleetLoadsWithLimitsOfItsOwn(t *testing.T) {
	manual, err := os.ReadFile("../../docs/fleets.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```toml\nversion = 1\n")
	example, _, _ = strings.Cut(example, "```")
	for flag, want := range map[float64]string{100: "scout 1 30, mapper 2 80, lifter 0 100, ", 50: "scout 1 30, mapper 2 50, lifter 0 50, "} {
		s, err := given{file: example, flags: Options{MaxAltitude: &flag}}.load(t)
		var each strings.Builder
		for _, v := range s.Linked() {
			fmt.Fprintf(&each, "%s %d %g, ", v.ID, v.System, v.Limits.MaxAltitude)
		}
		if got := each.String(); err != nil || got != want {
			t.Errorf("got %s%v; want %s", got, err, want)
		}
	}
	s, err := given{file: example, flags: Options{Sim: new("ardupilot")}}.load(t)
	if list := s.Simulated(); err != nil || len(list) != 3 || list[1].ID != "mapper" || list[1].Config.Firmware != sim.PX4 {
		t.Errorf("simulated, it is %+v, %v", list, err)
	}
}

func TestABadFleetIsRefused(t *testing.T) {
	const table = "[[vehicle]]\nname = 'a'\n"
	for want, g := range map[string]given{
		"both system 2":                     {flags: Options{URL: []string{"a@2=" + link, "b@2=" + link}}},
		"each need their system id":         {flags: Options{URL: []string{"a@2=" + link, "b=" + link}}},
		"gives no system id":                {flags: Options{URL: []string{"a@256=" + link}}},
		"only to the built-in simulator":    {flags: Options{FleetOptions: FleetOptions{Vehicles: new(2)}}},
		"from 1 to 1000":                    {file: "sim = 'px4'\nvehicles = 1001"},
		"separation in":                     {file: "separation = nan"},
		"outside each other's":              {file: "sim = 'px4'\nvehicles = 2\nseparation = 300"},
		"table 2: two vehicles are called":  {file: table + table},
		`two vehicles are called "drone2"`:  {file: "sim = 'px4'\nvehicles = 2\n[[vehicle]]\nname = 'drone2'"},
		"which has no link":                 {file: table},
		"cannot name a vehicle":             {file: "[[vehicle]]\nname = '../a'"},
		`valid key is "vehicle.max_speed"`:  {file: table + "max_sped = 1"},
		"max_speed is 0":                    {file: table + "max_speed = 0"},
		`the vehicle "a": max-speed is 900`: {file: "sim = 'px4'\n" + table + "max_speed = 900"},
	} {
		if _, err := g.load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
