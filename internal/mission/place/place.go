// Package place turns names into coordinates, and coordinates into the height of the ground.
package place

// Finder holds the operator's places and sources. A nil Finder knows none.
type Finder struct{}
