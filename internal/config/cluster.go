package config

// ClusterOptions are the flags for a fleet across machines.
type ClusterOptions struct{}

// ClusterSettings is what they come to.
type ClusterSettings struct{}
