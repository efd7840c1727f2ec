package safety

import (
	"math/rand/v2"
	"testing"

	"mavgate/internal/fence"
	"mavgate/internal/geo"
)

func TestNoPostSlipsThroughAWideTurn(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		// The vehicle would stop 100 m north, and its target is 150 m east. The post is inside that triangle, or 3 m outside.
		along, out := 0.05+0.9*dice.Float64(), dice.Float64()
		east, north := geo.Meters(150*along), geo.Meters(100*(1-along))
		for post, want := range map[geo.LatLon]bool{home.Offset(east, north*geo.Meters(out)): true, home.Offset(east+2, north+3): false} {
			f, err := fence.New([]fence.Zone{{Name: "post", Centre: post, Radius: 0.1}})
			if err != nil {
				t.Fatal(err)
			}
			// The straight leg is the zone rules' to check.
			_, onLeg := f.CheckLeg(home, home.Offset(150, 0), 1)
			if _, bad := checkTurn(f, home, home.Offset(0, 100), home.Offset(150, 0), 1); (bad || onLeg) != want {
				t.Fatalf("a post at %v: got %t", post, bad)
			}
		}
	}
}
