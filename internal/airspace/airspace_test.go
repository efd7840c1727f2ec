package airspace

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"mavgate/internal/geo"
)

// The second field lies across the antimeridian, and the third where meridians close in.
var fields = []geo.LatLon{{Lat: 47.4, Lon: 8.5}, {Lat: -16.8, Lon: 180}, {Lat: 80, Lon: -20}}

type dice struct {
	*rand.Rand
	field geo.LatLon
}

func (d dice) point(reach float64) Point {
	side := func() geo.Meters { return geo.Meters((2*d.Float64() - 1) * reach) }
	return Point{LatLon: d.field.Offset(side(), side()), AMSL: geo.AMSL(d.Float64() * 40)}
}

func along(a, b Point, share float64) Point {
	east, north := a.To(b.LatLon)
	return Point{LatLon: a.Offset(east*geo.Meters(share), north*geo.Meters(share)), AMSL: a.AMSL + (b.AMSL-a.AMSL)*geo.AMSL(share)}
}

func holds(legs []Leg, p Point) bool {
	return slices.ContainsFunc(legs, func(l Leg) bool { return l.Gap(Between(p, p)) < 0.02 })
}

func eachField(trials int, try func(dice)) {
	for i, field := range fields {
		d := dice{rand.New(rand.NewPCG(1, uint64(i))), field}
		for range trials {
			try(d)
		}
	}
}

func TestTheDistanceOfTwoLevelLegsIsThatOfTheirNearestPoints(t *testing.T) {
	eachField(40, func(d dice) {
		a, b, c, e := d.point(50), d.point(50), d.point(50), d.point(50)
		b.AMSL, e.AMSL = a.AMSL, c.AMSL
		nearest := geo.Meters(math.Inf(1))
		for i := range 201 {
			nearest = min(nearest, geo.Hypot(along(a, b, float64(i)/200).DistanceToLeg(c.LatLon, e.LatLon), a.AMSL.Over(c.AMSL)))
		}
		if got := Between(a, b).Distance(Between(c, e)); got > nearest+0.02 || got < nearest-0.4 {
			t.Fatalf("got %.2f m between %v and %v; want %.2f", got, Between(a, b), Between(c, e), nearest)
		}
	})
}

func TestAFanHoldsItsTriangleAndAStrandedVehicleItsWaysHome(t *testing.T) {
	eachField(300, func(d dice) {
		a, b, home := d.point(80), d.point(80), d.point(80)
		home.AMSL = 0
		on := along(a, b, d.Float64())
		way := along(on, Point{LatLon: home.LatLon, AMSL: on.AMSL}, d.Float64())
		if !holds(Fan(Between(a, b), home.LatLon), way) {
			t.Fatalf("%v is outside the fan from %v to %v", way, Between(a, b), home)
		}
		r := Reservation{Legs: []Leg{Between(a, b)}, Home: home, Returns: 20}
		way.AMSL = max(way.AMSL, r.Returns)
		for _, p := range []Point{way, home, {LatLon: on.LatLon}, {LatLon: on.LatLon, AMSL: way.AMSL}} {
			if !holds(r.Stranded().Legs, p) {
				t.Fatalf("%v is outside the room of a vehicle stranded on %v", p, r.Legs)
			}
		}
	})
}

func TestTheIndexFindsEveryConflictThatAFullSearchDoes(t *testing.T) {
	eachField(1, func(d dice) {
		var table Table
		var all []Reservation
		var refused int
		for i := range 1500 {
			from := d.point(500)
			to := along(from, d.point(500), 0.05)
			if i%100 == 0 {
				to = d.point(9000) // too long to index
			}
			r := Reservation{Vehicle: fmt.Sprint(i % 300), Separation: geo.Meters(1 + i%12), At: from, Goal: from, Wanted: []Leg{Between(from, to)}}
			want := Check(r, all) != nil
			if got := table.Claim(r) != nil; got != want {
				t.Fatalf("claim %d: refused is %t; want %t", i, got, want)
			} else if got {
				refused++
				continue
			}
			all = append(slices.DeleteFunc(all, func(old Reservation) bool { return old.Vehicle == r.Vehicle }), r)
		}
		for _, r := range all {
			table.Remove(r.Vehicle)
		}
		if refused < 100 || refused > 1400 || len(table.grid)+len(table.large) > 0 {
			t.Errorf("%d were refused, and %d cells are left", refused, len(table.grid))
		}
	})
}

func TestAReservationSurvivesJSONAndANaNIsAConflict(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 1)), fields[0]}
	r := Reservation{Vehicle: "a", Separation: 5, At: d.point(9), Goal: d.point(9), Home: d.point(9), Returns: 3, Wanted: []Leg{Between(d.point(9), d.point(9))}}
	var back Reservation
	if data, err := json.Marshal(r); err != nil || json.Unmarshal(data, &back) != nil || !reflect.DeepEqual(back, r) {
		t.Errorf("got %+v, %v; want %+v", back, err, r)
	}
	broken := Between(d.point(9), d.point(9))
	broken.Low, broken.High = geo.AMSL(math.NaN()), geo.AMSL(math.NaN())
	if Check(r, []Reservation{{Vehicle: "b", Legs: []Leg{broken}}}) == nil {
		t.Error("a leg at no height is clear")
	}
}

// BenchmarkClaim keeps the density of aircraft the same, so the cost should not grow with their number.
func BenchmarkClaim(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var table Table
			list := make([]Reservation, size)
			for i := range list {
				at := Point{LatLon: fields[0].Offset(geo.Meters(i%10)*30, geo.Meters(i/10)*60)}
				list[i] = Reservation{Vehicle: fmt.Sprint(i), Separation: 5, At: at, Wanted: []Leg{Between(at, Point{LatLon: at.Offset(0, 40)})}}
				table.Report(list[i])
			}
			for i := 0; b.Loop(); i++ {
				if c := table.Claim(list[i%size]); c != nil {
					b.Fatal(c)
				}
			}
		})
	}
}
