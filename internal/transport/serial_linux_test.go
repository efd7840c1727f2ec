package transport

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mavgate/internal/mavlink/mav"
)

// plugIn makes device the name of a new pseudo-terminal, and returns its far end.
func plugIn(t *testing.T, device string) *os.File {
	t.Helper()
	fd := must(unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0))
	far := os.NewFile(uintptr(fd), "ptmx")
	t.Cleanup(func() { far.Close() })
	if err := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(fmt.Sprintf("/dev/pts/%d", must(unix.IoctlGetUint32(fd, unix.TIOCGPTN))), device); err != nil {
		t.Fatal(err)
	}
	return far
}

func TestSerialSurvivesUnplugging(t *testing.T) {
	device := filepath.Join(t.TempDir(), "ttyACM0")
	l := openURL(t, "serial://"+device+":57600")
	for round := range uint32(2) {
		waitProblem(t, l, "there is no serial port "+device)
		if err := l.Send(station, numbered(99)); !errors.Is(err, ErrDown) {
			t.Fatalf("while unplugged: got %v", err)
		}
		far := plugIn(t, device)
		waitUp(t, l)
		// These bytes are ones that a terminal would translate or swallow.
		const raw = 0x0D0A1113
		must(far.Write(append([]byte("boot text\xfe"), wire(raw+round)...)))
		expect(t, l, raw+round)
		send(t, l, raw+round)
		expectOn(t, far, raw+round)
		if err := errors.Join(os.Remove(device), far.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCloseEndsAStalledSerialWrite(t *testing.T) {
	device := filepath.Join(t.TempDir(), "ttyACM0")
	plugIn(t, device) // and never read
	l := openURL(t, "serial://"+device+":57600")
	waitUp(t, l)
	long := &mav.FileTransferProtocol{Payload: [251]uint8{250: 1}}
	for l.Stats().FramesOut < 2*maxQueued && l.Send(station, long) == nil {
		continue
	}
	closed := make(chan error)
	go func() { closed <- l.Close() }()
	select {
	case <-closed:
	case <-time.After(patience):
		t.Fatal("Close hangs")
	}
}

func TestSerialProblemsNameARemedy(t *testing.T) {
	file := filepath.Join(t.TempDir(), "plain")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	waitProblem(t, openURL(t, "serial://"+file+":57600"), "check the device and the baud rate")

	ports := func() []string { return []string{"/dev/ttyACM1", "/dev/ttyUSB0"} }
	for want, cause := range map[string]error{"/dev/ttyACM1, /dev/ttyUSB0": fs.ErrNotExist, "dialout": fs.ErrPermission} {
		if err := (serialPort{"/dev/ttyACM0", 57600}).explain(cause, ports); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
