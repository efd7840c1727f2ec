package airspace

import (
	"math"

	"mavgate/internal/geo"
)

// metersPerDegree is the least length of a degree of latitude, so that a box errs on the large side.
const metersPerDegree = 110500

// box bounds legs over the ground. Its longitudes run on past ±180 where it spans the antimeridian.
type box struct{ south, north, west, east geo.Degrees }

func boxOf(legs []Leg) box {
	if len(legs) == 0 {
		return box{}
	}
	first := legs[0].From
	b := box{south: first.Lat, north: first.Lat, west: first.Lon, east: first.Lon}
	var wide geo.Meters
	for i := range legs {
		l := &legs[i]
		from, to := first.Lon+(l.From.Lon-first.Lon).Wrap180(), first.Lon+(l.To.Lon-first.Lon).Wrap180()
		b = box{min(b.south, l.From.Lat, l.To.Lat), max(b.north, l.From.Lat, l.To.Lat), min(b.west, from, to), max(b.east, from, to)}
		wide = max(wide, l.Wide)
	}
	return b.grown(wide)
}

func (b box) grown(by geo.Meters) box {
	const steepest = 89.99
	lat := geo.Degrees(by / metersPerDegree)
	lon := lat / geo.Degrees(math.Cos(min(max(-b.south, b.north)+lat, steepest).Radians()))
	return box{b.south - lat, b.north + lat, b.west - lon, b.east + lon}
}

// misses is false for NaN.
func (b box) misses(c box) bool {
	return b.north < c.south || c.north < b.south ||
		geo.Abs(((b.west+b.east-c.west-c.east)/2).Wrap180()) > (b.east-b.west+c.east-c.west)/2
}

const (
	// cellsPerDegree makes a cell about 110 m from south to north.
	cellsPerDegree = 1000
	maxCells       = 256
)

// cell is a square of the index.
type cell struct{ row, column int32 }

// span is a block of cells. The zero span stands for a box that is too large to index.
type span struct {
	first         cell
	rows, columns int32
}

func (b box) span() span {
	index := func(d geo.Degrees) float64 { return math.Floor(float64(d) * cellsPerDegree) }
	rows, columns := index(b.north)-index(b.south)+1, index(b.east)-index(b.west)+1
	if !(rows*columns <= maxCells) {
		return span{}
	}
	return span{cell{int32(index(b.south)), int32(index(b.west))}, int32(rows), int32(columns)}
}

func (s span) cells(yield func(cell) bool) {
	const around = 360 * cellsPerDegree
	for i := range s.rows * s.columns {
		if !yield(cell{s.first.row + i/s.columns, (s.first.column + i%s.columns + around) % around}) {
			return
		}
	}
}
