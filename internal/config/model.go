package config

// ModelOptions are the flags for the language model.
type ModelOptions struct{}

// ModelSettings is what they come to.
type ModelSettings struct{}
