package config

import _ "embed"

// Example is an annotated settings file. As it stands it changes no default.
//
//go:embed example.toml
var Example string
