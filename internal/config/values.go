package config

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mavgate/internal/spell"
)

// setInRange stores v, if there is one.
func setInRange[D, V ~uint8 | ~int | ~float64](dst *D, v *V, lo, hi V, name string) error {
	if v == nil {
		return nil
	}
	if inside := *v >= lo && *v <= hi; !inside { // NaN is not inside
		return fmt.Errorf("%s is %v; give a number from %v to %v", name, *v, lo, hi)
	}
	*dst = D(*v)
	return nil
}

// checkNames refuses any of given that is not known.
func checkNames(given, known []string, name string) error {
	for _, g := range given {
		if !slices.Contains(known, g) {
			return fmt.Errorf("%s: unknown name %q; the nearest of %s is %q",
				name, g, strings.Join(known, ", "), spell.Nearest(g, known))
		}
	}
	return nil
}

// set stores v, if there is one.
func set[T any](dst, v *T) {
	if v != nil {
		*dst = *v
	}
}

func readAtMost(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s holds more than %d bytes", path, limit)
	}
	return data, err
}
