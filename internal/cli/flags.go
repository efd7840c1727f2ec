package cli

import (
	"os"
	"reflect"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"mavgate/internal/config"
	"mavgate/internal/sim"
)

// daemonFlags are the flags of every command that can start a daemon.
type daemonFlags struct {
	config.Options
	Config string `group:"Server" placeholder:"FILE" help:"Settings file. Default: mavgate/config.toml in your config folder, if it exists."`
}

func (f daemonFlags) settings() (config.Settings, error) {
	return config.Load(f.Options, os.Environ(), f.Config)
}

// optionalFirmware reads --sim, --sim=px4 and --sim px4.
type optionalFirmware struct{}

// IsBool keeps the parser from demanding a value.
func (optionalFirmware) IsBool() bool { return true }

// Decode takes the next word if that is not a flag, a task or a file.
func (optionalFirmware) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	name := sim.ArduPilot.String()
	if next := ctx.Scan.Peek(); next.Type == kong.FlagValueToken || !next.IsEOL() && next.IsValue() && !strings.ContainsAny(next.String(), " ./\\") {
		name = ctx.Scan.Pop().String()
	}
	target.Set(reflect.ValueOf(&name))
	return nil
}

var negativeNumber = regexp.MustCompile(`^-[0-9.]`)

// joinNegatives turns "--home -35.3,..." into "--home=-35.3,...", since the parser would take the
// value for a flag.
func joinNegatives(args []string) []string {
	var joined []string
	for _, arg := range args {
		if last := len(joined) - 1; last >= 0 && negativeNumber.MatchString(arg) && takesValue(joined[last]) {
			joined[last] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

func takesValue(arg string) bool {
	return len(arg) > 2 && strings.HasPrefix(arg, "--") && !strings.Contains(arg, "=")
}
