package cli

import (
	"os"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"mavgate/internal/config"
	"mavgate/internal/tools"
)

var (
	_ = subcommand[completionCmd]("completion", "Set up", "Print the completion script for bash, zsh or fish.")
	_ = subcommand[settingsCmd]("settings", "Set up", "Print an annotated settings file to start from.")
)

type settingsCmd struct{}

func (settingsCmd) Run(e *env) error { return printText(e.stdout, config.Example) }

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCmd) Help() string {
	return `Add its line to your shell's start-up file.

	source <(mavgate completion bash)
	source <(mavgate completion zsh)
	mavgate completion fish | source`
}

// Each script has the shell call mavgate with the line in COMP_LINE.
var completionScripts = map[string]string{
	"bash": "complete -o default -C mavgate mavgate",
	"zsh":  "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\ncomplete -o default -C mavgate mavgate",
	"fish": `function __mavgate_complete
    set -lx COMP_LINE (commandline -cp)
    mavgate
end
complete -c mavgate -a '(__mavgate_complete)'`,
}

func (c *completionCmd) Run(e *env) error { return printText(e.stdout, completionScripts[c.Shell]) }

// completed answers a shell that asks for completions, and reports whether one did.
func completed(parser *kong.Kong) bool {
	if os.Getenv("COMP_LINE") == "" {
		return false
	}
	kongplete.Complete(parser, kongplete.WithExitFunc(func(int) {}), kongplete.WithPredictors(map[string]complete.Predictor{
		"host": complete.PredictSet(hostNames()...),
		"tool": complete.PredictFunc(func(complete.Args) (names []string) {
			for _, t := range tools.List(nil) {
				names = append(names, t.Name)
			}
			return names
		}),
	}))
	return true
}
