package transport

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"go.bug.st/serial"
)

type serialPort struct {
	device string
	baud   int
}

func (e serialPort) String() string { return "serial://" + e.device + ":" + strconv.Itoa(e.baud) }

func (e serialPort) start(l *Link) error {
	l.keepConnected(func(context.Context) (conn, error) {
		mode := &serial.Mode{BaudRate: e.baud}
		port, err := serial.Open(e.device, mode)
		if err != nil {
			return nil, e.explain(err, SerialPorts)
		}
		// Whatever the system has kept is from before this connection. A
		// device that cannot discard it is still usable.
		_ = port.ResetInputBuffer()
		_ = port.ResetOutputBuffer()
		return serialConn{port, mode}, nil
	})
	return nil
}

type serialConn struct {
	serial.Port
	mode *serial.Mode
}

// abort ignores errors: they mean that the device is gone, and its buffer with it.
func (c serialConn) abort() {
	_ = c.ResetOutputBuffer()
	// On a pseudo-terminal, making room does not wake the writer. Setting the mode does.
	_ = c.SetMode(c.mode)
}

func (e serialPort) explain(err error, ports func() []string) error {
	is := func(code serial.PortErrorCode) bool {
		portErr, ok := errors.AsType[*serial.PortError](err)
		return ok && portErr.Code() == code
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), is(serial.PortNotFound):
		if found := ports(); len(found) > 0 {
			return fmt.Errorf("there is no serial port %s; plug it in, or use one that exists: %s", e.device, strings.Join(found, ", "))
		}
		return fmt.Errorf("there is no serial port %s, and no other was found; plug in the autopilot or its radio", e.device)
	case errors.Is(err, fs.ErrPermission), is(serial.PermissionDenied):
		return fmt.Errorf("no permission to open %s; on Linux join the port's group "+
			"(sudo usermod -aG dialout $USER) and log in again", e.device)
	case is(serial.PortBusy):
		return fmt.Errorf("the serial port %s is in use; close the program that holds it (often a ground station or ModemManager)", e.device)
	}
	return fmt.Errorf("cannot open %s as a serial port at %d baud: %w; check the device and the baud rate", e.device, e.baud, err)
}

// SerialPorts lists likely ports. Outside Windows it goes by name, since the
// library's own list opens ports, which resets some devices.
func SerialPorts() []string {
	if runtime.GOOS == "windows" {
		ports, _ := serial.GetPortsList() // only a hint
		return ports
	}
	var ports []string
	for _, pattern := range []string{"ttyACM*", "ttyUSB*", "ttyAMA*", "ttyTHS*", "serial[0-9]", "cu.*"} {
		found, _ := filepath.Glob("/dev/" + pattern) // the patterns are valid
		ports = append(ports, found...)
	}
	return ports
}
