package pattern

import (
	"cmp"
	"math"
	"slices"

	"mavgate/internal/geo"
)

// untangleWork bounds the pairs of passes that untangle compares.
const untangleWork = 2e6

// pass is a stroke with its ends in metres from the vehicle.
type pass struct {
	stroke
	from, to xy
}

func (p pass) reversed() pass {
	slices.Reverse(p.stroke)
	return pass{p.stroke, p.to, p.from}
}

// shortOrder puts a survey's lines in order, and then fits each pass along its edge in where it adds the least.
func shortOrder(lines, edges []stroke, vehicle geo.LatLon) []stroke {
	passes := func(strokes []stroke) (list []pass) {
		flat := func(p geo.LatLon) xy {
			east, north := vehicle.To(p)
			return xy{float64(east), float64(north)}
		}
		for _, s := range strokes {
			list = append(list, pass{s, flat(s[0]), flat(s[len(s)-1])})
		}
		return list
	}
	tour := toAndFro(passes(lines))
	for _, edge := range passes(edges) {
		tour = fitIn(tour, edge)
	}
	untangle(tour)
	ordered := make([]stroke, len(tour))
	for i, p := range tour {
		ordered[i] = p.stroke
	}
	return ordered
}

// toAndFro begins on the outermost line that is nearest, and then always takes the nearest end. That finishes one
// side of a bay or a keep-out zone before it crosses to the other.
func toAndFro(left []pass) (tour []pass) {
	across := left[0].to.minus(left[0].from).right()
	slices.SortStableFunc(left, func(a, b pass) int { return cmp.Compare(a.from.dot(across), b.from.dot(across)) })
	for here := (xy{}); len(left) > 0; {
		best, backward, nearest := 0, false, math.Inf(1)
		for i := range left {
			if tour == nil && i != 0 && i != len(left)-1 {
				continue
			}
			from, to := left[i].from.minus(here), left[i].to.minus(here)
			if way := min(from.dot(from), to.dot(to)); way < nearest {
				best, backward, nearest = i, way < from.dot(from), way
			}
		}
		next := left[best]
		if backward {
			next = next.reversed()
		}
		tour, here, left = append(tour, next), next.to, slices.Delete(left, best, best+1)
	}
	return tour
}

func fitIn(tour []pass, p pass) []pass {
	best, backward, least := 0, false, math.Inf(1)
	var here xy
	for i := range len(tour) + 1 {
		ahead, back := p.from.minus(here).length(), p.to.minus(here).length()
		if i < len(tour) {
			next := tour[i].from
			direct := next.minus(here).length()
			ahead, back, here = ahead+next.minus(p.to).length()-direct, back+next.minus(p.from).length()-direct, tour[i].to
		}
		if min(ahead, back) < least {
			best, backward, least = i, back < ahead, min(ahead, back)
		}
	}
	if backward {
		p = p.reversed()
	}
	return slices.Insert(tour, best, p)
}

// untangle flies a run of passes backwards wherever that saves transit, which picks up the lines that toAndFro stranded.
func untangle(tour []pass) {
	const worthwhile = 1 // metres
	work := 0
	for improved := true; improved; {
		improved = false
		var here xy
		for i := range tour {
			if work += len(tour) - i; work > untangleWork {
				return
			}
			for j := i; j < len(tour); j++ {
				saved := tour[i].from.minus(here).length() - tour[j].to.minus(here).length()
				if j+1 < len(tour) {
					next := tour[j+1].from
					saved += next.minus(tour[j].to).length() - next.minus(tour[i].from).length()
				}
				if saved > worthwhile {
					reverse(tour[i : j+1])
					improved = true
				}
			}
			here = tour[i].to
		}
	}
}

func reverse(run []pass) {
	slices.Reverse(run)
	for i, p := range run {
		run[i] = p.reversed()
	}
}
