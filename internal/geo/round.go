package geo

import "math"

// Round drops digits that are only noise.
func Round[T ~float64](v T, decimals int) T {
	scale := math.Pow10(decimals)
	r := math.Round(float64(v)*scale) / scale
	if r == 0 {
		return 0 // and not -0
	}
	return T(r)
}

// GridStep is the least of 1, 2, 5, 10, 20 ... that is v or more.
func GridStep(v float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(max(v, 1))))
	for _, k := range []float64{1, 2, 5} {
		if k*decade >= v {
			return k * decade
		}
	}
	return 10 * decade
}
