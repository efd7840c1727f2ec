package tools

import "math"

// An unknown value is null in a result, never 0.

func when[T any](known bool, v T) *T {
	if !known {
		return nil
	}
	return &v
}

func unlessZero[T comparable](v T) *T {
	var zero T
	return when(v != zero, v)
}

// round drops digits that are only noise and cost tokens.
func round[T ~float64](v T, decimals int) T {
	scale := math.Pow10(decimals)
	r := math.Round(float64(v)*scale) / scale
	if r == 0 {
		return 0 // and not -0
	}
	return T(r)
}
