package config

// LogOptions are the flags for the daemon's log.
type LogOptions struct{}

// LogSettings is what they come to.
type LogSettings struct{}
