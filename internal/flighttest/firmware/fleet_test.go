//go:build firmware

package firmware_test

import (
	"os"
	"testing"

	"mavgate/internal/airspace"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/transport"
)

// TestGivingWay puts another aircraft's reservation across the way home, and then below a landing.
func TestGivingWay(t *testing.T) {
	const separation geo.Meters = 5
	endpoint, err := transport.Parse(os.Getenv("MAVGATE_FIRMWARE_URL"))
	if err != nil {
		t.Fatal(err)
	}
	limits, sky := flighttest.Limits(), &airspace.Table{}
	limits.MinBattery, limits.ReturnBattery, limits.LandBattery = 0, 0, 0
	p := flighttest.Connect(t, gate.Config{Limits: limits, Separation: separation, Airspace: sky, Vehicles: []gate.VehicleConfig{{ID: "sitl", Endpoint: endpoint}}})
	p.AwaitReady()
	start, view := p.Where(), p.Gate.Views()[0]
	place := func(east, north geo.Meters, height geo.AboveHome) airspace.Point {
		return airspace.Point{LatLon: start.At.Offset(east, north), AMSL: height.AMSL(start.AMSL)}
	}
	// avoids demands that an order ends well, and keeps the separation from a leg all the way.
	avoids := func(tool string, leg airspace.Leg) (highest geo.AboveHome) {
		leg.Wide, leg.Tall = 2, 1.5
		sky.Report(airspace.Reservation{Vehicle: "other", At: airspace.Point{LatLon: leg.From, AMSL: leg.High}, Legs: []airspace.Leg{leg}, Doing: "hovering"})
		p.Call(tool, "")
		closest := geo.Meters(1000)
		for s := view.Snapshot(); !s.Disarmed() && s.Order.Status == "running"; s = view.Snapshot() {
			at := airspace.Point{LatLon: s.Position.Value.At, AMSL: s.Position.Value.AMSL}
			closest, highest = min(closest, leg.Gap(airspace.Between(at, at))), max(highest, s.Position.Value.Height)
			<-view.Changed()
		}
		p.Wait("done")
		if t.Logf("%s came within %.1f m of the other's room, and climbed to %.1f m", tool, closest, highest); closest < separation {
			t.Errorf("want %g m or more", separation)
		}
		sky.Remove("other")
		return highest
	}

	p.Launch(8)
	p.Fly("goto_offset", `{"east_m": 0, "north_m": 45, "relative_altitude_m": 8}`)
	own := view.Snapshot().Settings.ReturnHeight.Value
	if highest := avoids("return_to_launch", airspace.Between(place(-90, 22, own), place(90, 22, own))); highest < own.Raised(separation) {
		t.Errorf("it returned at %.1f m, and the other is at %g m", highest, own)
	}
	p.WantAt(start, 0, 0, 0, 3)

	p.AwaitReady()
	p.Launch(14)
	avoids("land", airspace.Between(place(0, 0, 2), place(0, 0, 2)))
}
