// Mavgate lets a language model fly ArduPilot and PX4 drones through MCP.
package main

import (
	"os"

	"mavgate/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
