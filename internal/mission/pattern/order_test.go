package pattern

import "testing"

func TestAStrandedLineIsPickedUpOnTheWay(t *testing.T) {
	var tour []pass
	for i, x := range []float64{0, 20, 30, 40, 10} {
		p := pass{from: xy{x, 0}, to: xy{x, 100}}
		if i%2 == 1 {
			p = p.reversed()
		}
		tour = append(tour, p)
	}
	untangle(tour)
	var transit float64
	var here xy
	for _, p := range tour {
		transit, here = transit+p.from.minus(here).length(), p.to
	}
	if transit >= 70 {
		t.Errorf("%g m of transit, which was 70 m: %v", transit, tour)
	}
}
