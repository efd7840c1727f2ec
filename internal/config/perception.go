package config

// PerceptionOptions are the flags for the scene and the rules on what is seen.
type PerceptionOptions struct{}

// PerceptionSettings is what they come to.
type PerceptionSettings struct{}
