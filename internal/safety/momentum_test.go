package safety

import (
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

func TestOnlyACornerThatWouldBeLeftOutIsTight(t *testing.T) {
	point := func(east, north geo.Meters, up geo.AboveHome) state.Point {
		return state.Point{LatLon: home.Offset(east, north), Height: 10 + up}
	}
	for _, c := range []struct {
		name     string
		from, to state.Point
		want     bool
	}{
		{"a 4 m square", point(0, -4, 0), point(4, 0, 0), true},
		{"a 10 m square", point(0, -10, 0), point(10, 0, 0), false},
		{"a circle of 3 m", point(0, -1.55, 0), point(0.78, 1.34, 0), true},
		{"a circle of 10 m", point(0, -2.6, 0), point(0.67, 2.5, 0), false},
		{"a short climb, and then away", point(0, 0, -3), point(50, 0, 0), true},
		{"points on a line", point(0, -2, 0), point(0, 2, 0), false},
		{"the same point twice", point(0, 0, 0), point(2, 0, 0), false},
	} {
		if got := tight(c.from, point(0, 0, 0), c.to); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestAVehicleCarriedWideMaySwingAcrossItsLeg(t *testing.T) {
	at, swings := swing(home, home.Offset(20, 0), home.Offset(0, 100))
	if east, north := home.To(at); !swings || geo.Abs(east+10) > 0.1 || geo.Abs(north-30) > 0.1 {
		t.Errorf("got %.1f m east and %.1f m north, %t; want -10 and 30", east, north, swings)
	}
	if _, swings := swing(home, home.Offset(0, 20), home.Offset(0, 100)); swings {
		t.Error("it swings on a leg straight ahead")
	}
}
