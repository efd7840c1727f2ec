package action

import (
	"fmt"
	"io"
)

// VehiclePath names a file on one of the vehicle's components, 0 being the autopilot.
type VehiclePath struct {
	Component uint8  `json:"component_id,omitempty"`
	Path      string `json:"path"`
}

func (p VehiclePath) String() string {
	if p.Component == 0 {
		return fmt.Sprintf("%q on the autopilot", p.Path)
	}
	return fmt.Sprintf("%q on component %d", p.Path, p.Component)
}

// FileChange is an action that changes the files at these paths. A card that is written in flight can stall the flight's log.
type FileChange interface {
	Grounded
	Paths() []string
	OnAutopilot() bool
}

type (
	// UploadFile puts a file on the vehicle. An approval is bound to its content by SHA256.
	UploadFile struct {
		VehiclePath
		Source    string `json:"file"`
		Data      []byte `json:"-"`
		SHA256    string `json:"sha256"`
		Overwrite bool   `json:"overwrite"`
	}
	// MakeDirectory makes one on the vehicle.
	MakeDirectory struct{ VehiclePath }
	// RemoveFile deletes a file or an empty directory.
	RemoveFile struct{ VehiclePath }
	// RenameFile moves a file or a directory to a path that is free.
	RenameFile struct {
		VehiclePath
		To string `json:"new_path"`
	}

	// EraseLogs deletes every log on the autopilot.
	EraseLogs struct{}
	// StreamLog has the autopilot send its log as it is written.
	StreamLog struct {
		Seconds float64   `json:"duration_s"`
		To      io.Writer `json:"-"`
	}
	// ShellCommand runs one line in the autopilot's console.
	ShellCommand struct {
		Line    string  `json:"command"`
		Seconds float64 `json:"timeout_s"`
	}
)

// Name implements Action.
func (UploadFile) Name() string { return "upload_vehicle_file" }

// Name implements Action.
func (MakeDirectory) Name() string { return "make_vehicle_directory" }

// Name implements Action.
func (RemoveFile) Name() string { return "remove_vehicle_file" }

// Name implements Action.
func (RenameFile) Name() string { return "rename_vehicle_file" }

// Name implements Action.
func (EraseLogs) Name() string { return "erase_logs" }

// Name implements Action.
func (StreamLog) Name() string { return "stream_log" }

// Name implements Action.
func (ShellCommand) Name() string { return "run_shell_command" }

// OnAutopilot implements FileChange.
func (p VehiclePath) OnAutopilot() bool { return p.Component <= 1 }

// Paths implements FileChange.
func (p VehiclePath) Paths() []string { return []string{p.Path} }

// Paths implements FileChange.
func (r RenameFile) Paths() []string { return []string{r.Path, r.To} }

// Summary implements Summarised.
func (u UploadFile) Summary() string {
	verb := "write"
	if u.Overwrite {
		verb = "write or REPLACE"
	}
	return fmt.Sprintf("%s %s with %q from the files folder (%d bytes, SHA-256 %.16s)", verb, u.VehiclePath, u.Source, len(u.Data), u.SHA256)
}

// Summary implements Summarised.
func (m MakeDirectory) Summary() string { return "make the directory " + m.String() }

// Summary implements Summarised.
func (r RemoveFile) Summary() string { return "DELETE " + r.String() }

// Summary implements Summarised.
func (r RenameFile) Summary() string { return fmt.Sprintf("rename %s to %q", r.VehiclePath, r.To) }

// Summary implements Summarised.
func (EraseLogs) Summary() string { return "ERASE EVERY FLIGHT LOG on the autopilot, for good" }

// Summary implements Summarised.
func (s ShellCommand) Summary() string {
	return fmt.Sprintf("run %q in the autopilot's shell, which can do anything, PAST EVERY LIMIT", s.Line)
}

func (VehiclePath) grounded()  {}
func (EraseLogs) grounded()    {}
func (ShellCommand) grounded() {}

func (UploadFile) tier() Tier    { return Configure }
func (MakeDirectory) tier() Tier { return Configure }
func (RemoveFile) tier() Tier    { return Configure }
func (RenameFile) tier() Tier    { return Configure }
func (StreamLog) tier() Tier     { return Fly }
func (ShellCommand) tier() Tier  { return Critical }

// The logs are the record of what a commander did.
func (EraseLogs) tier() Tier { return Critical }
