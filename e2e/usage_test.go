//go:build unix

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"mavgate/internal/sharedtest"
)

func TestWrongUsageExitsWith2AndSaysWhy(t *testing.T) {
	u := newUser(t)
	u.write("typo.toml", []byte("version = 1\nmax_altitud = 30\n"))
	u.write("bowtie.poly", []byte(bowtie))
	for line, says := range map[string]string{
		"":                                                    "Usage:",
		"serv":                                                `"serve"`,
		"serve --max-altitud 5":                               `"--max-altitude"`,
		"serve --sim --max-altitude NaN":                      "--max-altitude is NaN",
		"serve --sim --max-altitude -5":                       "--max-altitude is -5",
		"serve --sim --max-altitude high":                     "--max-altitude",
		"serve --sim=betaflight":                              "px4",
		"serve --sim --url " + u.silentLink():                 "exclude each other",
		"serve --speed 5 --url " + u.silentLink():             "add --sim",
		"serve --url pigeon://loft":                           "udpin",
		"serve --sim --http 0.0.0.0:0":                        "not a loopback address",
		"serve --sim --toolsets cor":                          `"core"`,
		"serve --sim --config typo.toml":                      `the nearest valid key is "max_altitude"`,
		"serve --sim --config missing.toml":                   "missing.toml",
		"serve --sim --sim-param NO_SUCH=1":                   "NO_SUCH",
		"stdio --sim --geofence-radius 0":                     "radius",
		"sim --firmware inav":                                 "px4",
		"sim --home 149.1,-35.3,584":                          "latitude first",
		"sim --loss 30":                                       "from 0 to 1",
		"call takeoff 10":                                     "NAME=VALUE",
		"call takeoff confirm=1 confirm=false":                "twice",
		"serve --sim --http-host drone.example.net":           "mavgate token add",
		"serve --sim --geofence bowtie.poly":                  "cross",
		"serve --sim --forward-control":                       "--forward",
		"token add Operator --scope read":                     "reserved",
		"token add a":                                         "--scope",
		"token add a --scope admin":                           "control",
		"stop --land --return":                                "--land",
		"release a --vehicle b":                               "twice",
		"approve --radius 5":                                  "add --envelope",
		"approve A1 --envelope":                               "exclude each other",
		"approve --envelope":                                  "--duration",
		"approve --envelope --duration 1m --radius 0":         "positive",
		"approve --envelope --duration 1m --max-speed NaN":    "positive",
		"approve --envelope --duration 1m --area bowtie.poly": "cross",
		"approve --envelope --revoke --radius 5":              "leave them out",
		"log summary":                                         "<file>",
	} {
		if p := u.start(strings.Fields(line)...).exits(2, says); p.stdout.String() != "" {
			t.Errorf("wrote to standard output: %s", p)
		}
	}
}

func TestCommandsThatNeedADaemonSayHowToStartOne(t *testing.T) {
	u := newUser(t)
	for _, line := range []string{"status", "approve", "deny A1", "stop", "anchor", "fence mirror", "release", "shutdown", "call get_telemetry", "status --state-dir nowhere"} {
		u.start(strings.Fields(line)...).exits(1, "no daemon is running", "mavgate serve")
	}
	if _, err := os.Stat(u.path("nowhere")); err == nil {
		t.Error("looking for a daemon created its folder")
	}
}

func TestToolsAndVersionNeedNoDaemon(t *testing.T) {
	u := newUser(t)
	u.contains(u.start("--version").exits(0).stdout.String(), "mavgate 0.")
	u.contains(u.start("tools", "--state-dir", "anywhere").exits(0).stdout.String(), "takeoff", "core", "launch")
	u.contains(u.start("tools", "--json").exits(0).stdout.String(), `"name": "goto_location"`, `"tier": "fly"`, `"inputSchema"`)
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	u := newUser(t)
	manual := sharedtest.Manual(t)
	commands := regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)?)  `).FindAllStringSubmatch(u.start("--help").exits(0).stdout.String(), -1)
	if len(commands) < 10 {
		t.Fatalf("found only %q in the help", commands)
	}
	for _, command := range commands {
		help := u.start(append(strings.Fields(command[1]), "--help")...).exits(0).stdout.String()
		for _, name := range append(regexp.MustCompile(`--[a-z][a-z-]+`).FindAllString(help, -1), "`"+command[1]) {
			if !strings.Contains(manual, name) {
				t.Errorf("the manual lacks %s, of mavgate %s", name, command[1])
			}
		}
	}
}
