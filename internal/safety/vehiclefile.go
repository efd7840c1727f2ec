package safety

import (
	"regexp"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
)

var _ = []bool{
	admit[action.UploadFile](vehiclePath, vehicleSecret), raise(fileChangeTier[action.UploadFile]),
	admit[action.MakeDirectory](), raise(fileChangeTier[action.MakeDirectory]),
	admit[action.RemoveFile](), raise(fileChangeTier[action.RemoveFile]),
	admit[action.RenameFile](), raise(fileChangeTier[action.RenameFile]),
	admit[action.EraseLogs](), admit[action.StreamLog](streamStart), admit[action.ShellCommand](shellLine),
}

// A card's FAT ignores case, drops dots and spaces from a name's end, and gives a long name a second one with a tilde.
// A path is judged by its spelling, so it may have only one.
var plainVehiclePath = regexp.MustCompile(`^/$|^(/@?[A-Za-z0-9_.+=,()$-]([A-Za-z0-9_.+=,()$ -]*[A-Za-z0-9_+=,()$-])?)+$`)

// Where a firmware executes or reads settings differs by board and release, and on a Linux board it is the whole disk.
// So a change is critical unless it is in a place that none of them looks at: the folder "user" at the top of the autopilot's card.
var inertVehiclePath = regexp.MustCompile(`(?i)^(/APM|/fs/microsd)?/user(/.*)?$`)

// secretVehiclePath finds the signing key and what holds a copy: ArduPilot's storage, its backups, flash and memory dumps;
// PX4's key file and parameter storage; devices; and a companion computer's usual secrets.
// ArduPilot reads "@SYSstorage.bin" as "@SYS/storage.bin", so names are found anywhere in a path.
var secretVehiclePath = regexp.MustCompile(`(?i)storage\.bin|flash\.(bin|dat)|crash_?dump|eeprom|persistent\.parm|strg_bak|\.(stg|bak|pem)$|mtd_|` +
	`signing|secret|passw|shadow|token|credential|\.ssh|(^|[^a-z])keys?([^a-z]|$)|^/(dev|proc|sys)(/|$)`)

func fileChangeTier[A action.FileChange](_ Input, a A) action.Tier {
	if !a.OnAutopilot() || slices.ContainsFunc(a.Paths(), func(path string) bool { return !inertVehiclePath.MatchString(path) }) {
		return action.Critical
	}
	return action.Configure
}

func unplainPath(path string) *refusal {
	if plainVehiclePath.MatchString(path) && !strings.Contains(path+"/", "/./") {
		return nil
	}
	return refuse("give a path from the top, such as /APM/user/notes.txt, in letters, digits and _.+=,()$- with no .. in it",
		"%.128q is not a plain path on the vehicle", path)
}

func secretPath(path string) *refusal {
	if !secretVehiclePath.MatchString(path) {
		return nil
	}
	return refuse("the operator can use a ground station for that", "%.128q may hold the link's signing key or another secret", path)
}

func eachVehiclePath(check func(string) *refusal) func(Input) *refusal {
	return func(in Input) *refusal {
		if a, ok := in.Action.(action.FileChange); ok {
			for _, path := range a.Paths() {
				if r := check(path); r != nil {
					return r
				}
			}
		}
		return nil
	}
}

var (
	vehiclePath   = Rule{ID: "vehicle_file.path", Refuses: "a path on the vehicle that is not plain, or has a second spelling", check: eachVehiclePath(unplainPath)}
	vehicleSecret = Rule{ID: "vehicle_file.secret", Refuses: "reading, changing or moving a file that may hold the signing key", check: eachVehiclePath(secretPath)}
)

// CheckVehiclePath applies the rules on paths to a reading, which is no action. Names are no secret, so a listing has no content.
func CheckVehiclePath(path string, content bool) error {
	if r := unplainPath(path); r != nil {
		return fault.New(vehiclePath.ID, r.remedy, "%s", r.cause)
	}
	if r := secretPath(path); content && r != nil {
		return fault.New(vehicleSecret.ID, r.remedy, "%s", r.cause)
	}
	return nil
}

var streamStart = Rule{ID: "log.stream_armed", Refuses: "starting a log stream while armed, when finding the link too thin for it would cost telemetry",
	check: func(in Input) *refusal {
		if _, ok := in.Action.(action.StreamLog); !ok || in.State.Disarmed() {
			return nil
		}
		return refuse("start it before arming, or use download_log after the flight", "the vehicle is armed, and a log stream could crowd out its telemetry")
	}}

// A line and its end fit one frame, and a person can read all of it.
var shellLineForm = regexp.MustCompile(`^[!-~][ -~]{0,68}$`)

var shellLine = Rule{ID: "shell.line", Refuses: "a shell command that is not one printable line of at most 69 characters, or that names the signing key",
	check: func(in Input) *refusal {
		switch a, ok := in.Action.(action.ShellCommand); {
		case !ok:
		case !shellLineForm.MatchString(a.Line):
			return refuse("give one line of 1 to 69 printable ASCII characters", "%.100q is not such a line", a.Line)
		case strings.Contains(strings.ToLower(a.Line), "signing"):
			return refuse("the operator can use a ground station for that", "%q could print the link's signing key", a.Line)
		}
		return nil
	}}
