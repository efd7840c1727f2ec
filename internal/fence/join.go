package fence

import "slices"

// Join is the zones of f and of other together. Either may be nil.
func (f *Fence) Join(other *Fence) *Fence {
	switch {
	case other == nil:
		return f
	case f == nil:
		return other
	}
	return &Fence{shapes: slices.Concat(f.shapes, other.shapes)}
}
