package cli

import (
	"slices"

	"github.com/alecthomas/kong"
)

type command struct {
	name   string
	option func() kong.Option
}

func commandOf[T any](name, group, help string) command {
	return command{name, func() kong.Option { return kong.DynamicCommand(name, help, group, new(T)) }}
}

// commands begins with those that the help lists first.
var commands = []command{
	commandOf[serveCmd]("serve", "Run", "Run the daemon, with MCP over HTTP."),
	commandOf[stdioCmd]("stdio", "Run", "Speak MCP on standard input and output, joining or starting a daemon."),
	commandOf[simCmd]("sim", "Run", "Run the simulator alone, for any ground station."),
	commandOf[callCmd]("call", "Operate", "Call a tool, as a model would."),
	commandOf[toolsCmd]("tools", "Operate", "List the tools."),
	commandOf[statusCmd]("status", "Operate", "Show the daemon and its vehicles."),
	commandOf[approveCmd]("approve", "Operate", "Allow a command that waits for you, or launches within an envelope."),
	commandOf[denyCmd]("deny", "Operate", "Refuse a command that waits for you."),
	commandOf[stopCmd]("stop", "Operate", "Hold the aircraft, and lock agents out until release."),
	commandOf[releaseCmd]("release", "Operate", "Give a vehicle back to agents after a stop, a pilot or a failsafe."),
	commandOf[anchorCmd]("anchor", "Operate", "Centre the geofence's radius on the vehicle."),
	commandOf[fenceCmd]("fence", "Operate", "Check a fence file, or copy the fence onto the autopilot."),
	commandOf[tokenCmd]("token", "Operate", "Say who may call /mcp."),
	commandOf[shutdownCmd]("shutdown", "Operate", "Stop the daemon."),
	commandOf[logCmd]("log", "Inspect", "Read flight recordings."),
	commandOf[auditCmd]("audit", "Inspect", "Read the audit log."),
}

// subcommand adds the command T from its own file: var _ = subcommand[logCmd]("log", "Inspect", "Read logs.").
func subcommand[T any](name, group, help string) struct{} {
	commands = append(commands, commandOf[T](name, group, help))
	return struct{}{}
}

// commandsFor gives the parser only the command that args begin with, if they do. Building them all would double the time to start.
func commandsFor(args []string) (options []kong.Option) {
	if i := slices.IndexFunc(commands, func(c command) bool { return len(args) > 0 && c.name == args[0] }); i >= 0 {
		return []kong.Option{commands[i].option()}
	}
	for _, c := range commands {
		options = append(options, c.option())
	}
	return options
}
