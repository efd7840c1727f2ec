package tools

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
