package proofs

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"mavgate/internal/flighttest"
	"mavgate/internal/sim"
	"mavgate/internal/sim/card"
)

var _ = add(
	Proof{Name: "Files/Transfer", Simulated: both, Real: both, Run: proveVehicleFiles, Shows: map[string][]string{
		"list_vehicle_files": {"ftp.ListDirectory"}, "download_vehicle_file": {"ftp.SubscribeDownload"},
		"upload_vehicle_file": {"ftp.SubscribeUpload"}, "compare_vehicle_file": {"ftp.AreFilesIdentical"}, "make_vehicle_directory": {"ftp.CreateDirectory"},
		"rename_vehicle_file": {"ftp.Rename"}, "remove_vehicle_file": {"ftp.RemoveFile", "ftp.RemoveDirectory"}}},
	Proof{Name: "Files/Shell", Simulated: px4, Real: px4, Run: proveShell, Shows: map[string][]string{"run_shell_command": {"shell.Send", "shell.SubscribeReceive"}}},
	Proof{Name: "Logs/Download", Simulated: both, Real: both, Run: proveLogs, Shows: map[string][]string{
		"list_logs": {"log_files.GetEntries"}, "download_log": {"log_files.SubscribeDownloadLogFile"}, "erase_logs": {"log_files.EraseAllLogFiles"}}},
	Proof{Name: "Logs/StreamULog", Simulated: px4, Real: px4, Run: proveLogStream, Shows: logStreaming},
	Proof{Name: "Logs/StreamDataFlash", Simulated: ardupilot, Real: ardupilot, Run: proveLogStream, Shows: logStreaming,
		Setup: flighttest.Setup{Sim: sim.Config{Params: map[string]float64{"LOG_BACKEND_TYPE": 1}}}},
)

var _ = elsewhere(map[string]string{"ftp.SetTargetCompid": "A setting of the client: each file tool takes component_id"})

var logStreaming = map[string][]string{"stream_log": {"log_streaming.StartLogStreaming", "log_streaming.StopLogStreaming", "log_streaming.SubscribeLogStreamingRaw"}}

func (v Vehicle) putLocalFile(name string, data []byte) {
	v.T.Helper()
	dir := filepath.Join(v.StateDir, "files")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		v.T.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
		v.T.Fatal(err)
	}
}

func (v Vehicle) localFile(name any) []byte {
	v.T.Helper()
	text, _ := name.(string)
	data, err := os.ReadFile(filepath.Join(v.StateDir, "files", text))
	if err != nil {
		v.T.Fatal(err)
	}
	return data
}

// wantOnCard checks the simulator's truth, where there is one.
func (v Vehicle) wantOnCard(path string, want []byte) {
	v.T.Helper()
	if v.Flight == nil {
		return
	}
	sim.Inspect(v.Flight.Sim.Controls, func(s *card.Server) {
		if got, exists := s.Get(path); exists && !bytes.Equal(got, want) {
			v.T.Errorf("the card has %d bytes at %s, which are not the %d wanted", len(got), path, len(want))
		} else if exists {
			want = nil
		}
	})
	if want != nil {
		v.T.Errorf("no card has %s", path)
	}
}

func proveVehicleFiles(v Vehicle) {
	data := make([]byte, 300_000) // enough for bursts
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	v.putLocalFile("noise.dat", data)
	v.putLocalFile("note.txt", []byte("123456789"))

	v.Permitted("make_vehicle_directory", `{"path": "/user"}`)
	v.Permitted("upload_vehicle_file", `{"file": "note.txt", "path": "/user/a.dat"}`)
	v.Want(v.Call("compare_vehicle_file", `{"file": "note.txt", "path": "/user/a.dat"}`), "vehicle_crc32", "2dfd2d88")
	v.Want(v.Finish(v.Permitted("upload_vehicle_file", `{"file": "noise.dat", "path": "/user/a.dat", "overwrite": true}`)), "checksum_verified", true)
	v.Permitted("rename_vehicle_file", `{"path": "/user/a.dat", "new_path": "/user/b.dat"}`)
	v.wantOnCard("/user/b.dat", data)

	list := v.Call("list_vehicle_files", `{"path": "/user"}`)
	v.Want(list, "count", 1.0)
	v.Want(list, "entries.0.name", "b.dat")
	v.Want(list, "entries.0.size_bytes", float64(len(data)))
	v.Want(v.Call("compare_vehicle_file", `{"file": "noise.dat", "path": "/user/b.dat"}`), "identical", true)
	v.Want(v.Call("compare_vehicle_file", `{"file": "note.txt", "path": "/user/b.dat"}`), "identical", false)
	got := v.Finish(v.Call("download_vehicle_file", `{"path": "/user/b.dat", "component_id": 1}`))
	if v.Want(got, "checksum_verified", true); !bytes.Equal(v.localFile(got.Get("file")), data) {
		v.T.Error("the file came back changed")
	}
	v.Refused("vehicle_file.missing", "download_vehicle_file", `{"path": "/user/a.dat"}`)
	if v.Firmware == sim.ArduPilot {
		v.Says(v.Call("download_vehicle_file", `{"path": "@SYS/uarts.txt"}`), `"text":"UARTV1`)
		v.Refused("vehicle_file.secret", "download_vehicle_file", `{"path": "@SYS/storage.bin"}`)
	}

	v.Permitted("remove_vehicle_file", `{"path": "/user/b.dat"}`)
	v.Want(v.Call("list_vehicle_files", `{"path": "/user"}`), "count", 0.0)
	v.Permitted("remove_vehicle_file", `{"path": "/user"}`)
	v.Refused("vehicle_file.missing", "list_vehicle_files", `{"path": "/user"}`)
}

func proveShell(v Vehicle) {
	for range 2 {
		r := v.Permitted("run_shell_command", `{"command": "param show RTL_TYPE"}`)
		v.Want(r, "finished", true)
		v.Says(r, "RTL_TYPE", ": 0")
	}
	v.Says(v.Permitted("run_shell_command", `{"command": "ver all"}`), `"output":"HW arch: `)
}

// wantWholeLog demands a file that is records from end to end. A stream of ArduCopter's may end inside one.
func (v Vehicle) wantWholeLog(data []byte, leastRecords int) {
	v.T.Helper()
	records, rest := 0, data
	if v.Firmware == sim.PX4 {
		if !bytes.HasPrefix(data, []byte("ULog\x01\x12\x35")) {
			v.T.Fatalf("the log begins %.16q", data)
		}
		for rest = data[16:]; len(rest) >= 3 && strings.IndexByte("BFIMPQARDLCSO", rest[2]) >= 0; records++ {
			rest = rest[min(3+int(binary.LittleEndian.Uint16(rest)), len(rest)):]
		}
	} else {
		const format = 0x80
		for lengths := map[byte]int{format: 89}; len(rest) > 4 && rest[0] == 0xA3 && rest[1] == 0x95 && lengths[rest[2]] > 0; records++ {
			if rest[2] == format {
				lengths[rest[3]] = int(rest[4])
			}
			rest = rest[min(lengths[rest[2]], len(rest)):]
		}
	}
	if len(rest) > 4 || records < leastRecords {
		v.T.Errorf("the log has %d records, and then %d of its %d bytes that are none", records, len(rest), len(data))
	}
}

func proveLogs(v Vehicle) {
	v.Call("arm", `{"confirm": true}`)
	v.Refused("state.armed", "list_logs", "")
	v.Pass(3)
	v.Call("disarm", "")
	v.Pass(17) // ArduCopter logs on for 15 s

	newest := v.Call("list_logs", "").Number("logs.0.log_id")
	saved := v.Finish(v.Call("download_log", `{"log_id": %g}`, newest))
	data := v.localFile(saved.Get("file"))
	v.Want(saved, "size_bytes", float64(len(data)))
	v.wantWholeLog(data, 20)

	if erased := v.Finish(v.Permitted("erase_logs", "")); erased.Number("logs_erased") < 1 {
		v.T.Errorf("got %s", erased.Text)
	}
	v.Want(v.Call("list_logs", ""), "count", 0.0)
}

func proveLogStream(v Vehicle) {
	if v.Firmware == sim.ArduPilot {
		v.Refused("tool.unsupported", "stream_log", `{"duration_s": 4}`)
		v.Permitted("set_parameter", `{"name": "LOG_BACKEND_TYPE", "value": 3}`)
		v.Permitted("set_parameter", `{"name": "LOG_DISARMED", "value": 1}`)
		v.Finish(v.Permitted("reboot", ""))
		defer func() {
			v.Permitted("set_parameter", `{"name": "LOG_BACKEND_TYPE", "value": 1}`)
			v.Permitted("set_parameter", `{"name": "LOG_DISARMED", "value": 0}`)
			v.Reboot()
		}()
	}
	// The second begins at its header only if the first was stopped.
	for _, name := range []string{"first.log", "second.log"} {
		saved := v.Finish(v.Call("stream_log", `{"duration_s": 6, "file": %q}`, name))
		v.Want(saved, "size_bytes", float64(len(v.localFile(name))))
		v.wantWholeLog(v.localFile(name), 200)
	}
}
