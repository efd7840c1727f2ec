package safety

import (
	"strings"
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/fault"
)

func onCard(path string) action.VehiclePath { return action.VehiclePath{Path: path} }

var _ = cases(
	verdict{"an upload", allowed, input(action.UploadFile{VehiclePath: onCard("/user/a b.txt")}, parked)},
	verdict{"an upload while armed", "state.armed", input(action.UploadFile{VehiclePath: onCard("/user/a")}, idling)},
	verdict{"a way out of the user folder", "vehicle_file.path", input(action.MakeDirectory{VehiclePath: onCard("/user/../scripts")}, parked)},
	verdict{"a rename to such a path", "vehicle_file.path", input(action.RenameFile{VehiclePath: onCard("/user/a"), To: "/user/../a.lua"}, parked)},
	verdict{"moving the key to a readable name", "vehicle_file.secret", input(action.RenameFile{VehiclePath: onCard("/eeprom.bin"), To: "/user/a"}, parked)},
	verdict{"deleting the key", "vehicle_file.secret", input(action.RemoveFile{VehiclePath: onCard("/fs/microsd/mavlink/mavlink-signing-key.bin")}, parked)},
	verdict{"erasing logs in the air", "state.armed", input(action.EraseLogs{})},
	verdict{"a log stream", allowed, input(action.StreamLog{}, parked)},
	verdict{"a log stream while armed", "log.stream_armed", input(action.StreamLog{}, idling)},
	verdict{"the longest shell command", allowed, input(action.ShellCommand{Line: strings.Repeat("x", 69)}, parked)},
	verdict{"a shell command of two frames", "shell.line", input(action.ShellCommand{Line: strings.Repeat("x", 70)}, parked)},
	verdict{"a second line behind the one approved", "shell.line", input(action.ShellCommand{Line: "ver\nreboot"}, parked)},
	verdict{"an empty shell command", "shell.line", input(action.ShellCommand{}, parked)},
	verdict{"printing the key", "shell.line", input(action.ShellCommand{Line: "cat mavlink/MAVLINK-SIGNING-KEY.BIN"}, parked)},
	verdict{"a shell command while armed", "state.armed", input(action.ShellCommand{Line: "ver"}, idling)},
)

func TestOnlyInertPlacesAreChangedWithoutTheOperator(t *testing.T) {
	for want, paths := range map[action.Tier]string{
		action.Configure: "/user /user/a.lua /APM/user/x/y /fs/microsd/USER/a",
		action.Critical: "/notes.txt /APM/missionH.txt /fs/microsd/a.JPG / /APM /APM/scripts/a.lua /scripts/a.txt /a.lua /APM/SCRIPTS /@PARAM/param.pck /@MISSION/fence.dat /@ROMFS/a.txt /ardupilot.abin " +
			"/fs/microsd/etc/extras.txt /fs/microsd/etc /fs/microsd/net.cfg /fs/microsd/.format /fs/microsd/params /dataman /ufw/a.bin /users/a /etc/user/a " +
			"/APM/LOGS/00000001.BIN /APM/terrain/N47E008.DAT /fs/microsd/ext_autostart_new /.hidden.txt",
	} {
		for path := range strings.FieldsSeq(paths) {
			p := onCard(path)
			for _, a := range []action.Action{action.UploadFile{VehiclePath: p}, action.MakeDirectory{VehiclePath: p}, action.RemoveFile{VehiclePath: p},
				action.RenameFile{VehiclePath: p, To: "/user/a"}, action.RenameFile{VehiclePath: onCard("/user/a"), To: path}} {
				if in := input(a, parked); in.Tier() != want || Check(in) != nil {
					t.Errorf("%+v is %s (%v); want %s", a, in.Tier(), Check(in), want)
				}
			}
		}
	}
}

func TestAnotherComponentHasNoInertPlace(t *testing.T) {
	if got := input(action.RemoveFile{VehiclePath: action.VehiclePath{Path: "/user/a", Component: 191}}, parked).Tier(); got != action.Critical {
		t.Errorf("got %s", got)
	}
}

func TestNoSpellingReadsTheSigningKey(t *testing.T) {
	for want, paths := range map[string][]string{
		"vehicle_file.secret": {"/@SYS/storage.bin", "/@SYSstorage.bin", "/@SYS/flash.bin", "/@SYS/crash_dump.bin", "/APM/CubeOrange.STG", "/APM/strg_bak/STRG7.bak",
			"/eeprom.bin", "/fs/mtd_params", "/dev/mmcsd0", "/proc/self/mem", "/fs/microsd/mavlink/mavlink-signing-key.bin", "/home/pi/.ssh/id_rsa", "/a/link.key"},
		"vehicle_file.path": {"", "eeprom.bin", "/APM/CUBEOR~1.STG", "/APM/a.stg.", "/APM/a.stg ", "//dev/mem", "/./dev/mem", "/a/../dev/mem", `/APM\a.stg`, "/0:/a", "/a\x00b", "/a?b", "/é"},
		"":                  {"/", "/@SYS/uarts.txt", "/@PARAM/param.pck", "/APM/design.txt", "/DCIM/monkey.jpg", "/etc/extras/all_events.json.xz"},
	} {
		for _, path := range paths {
			if err := CheckVehiclePath(path, true); (err == nil) != (want == "") || err != nil && !fault.Is(err, want) {
				t.Errorf("%q: %v; want %q", path, err, want)
			}
		}
	}
	if err := CheckVehiclePath("/APM/STRG_BAK", false); err != nil {
		t.Errorf("a listing was refused: %v", err)
	}
}
