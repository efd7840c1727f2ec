package state

// People is where people have been seen.
type People struct{}
