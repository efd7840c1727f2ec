package config

// ConsoleOptions are the flags for the operator's page.
type ConsoleOptions struct{}

// ConsoleSettings is what they come to.
type ConsoleSettings struct{}
