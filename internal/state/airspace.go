package state

// Airspace is what other aircraft use.
type Airspace struct{}
