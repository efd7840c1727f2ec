package transport

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const byPath = "/dev/serial/by-path/pci-0000:00:14.0-usb-0:1:1.0-port0"
	for url, want := range map[string]string{
		"udpin://127.0.0.1:14540":      "udpin://127.0.0.1:14540",
		" UDPOUT://drone.local:14580/": "udpout://drone.local:14580",
		"udpin://[::]:14550":           "udpin://[::]:14550",
		"tcpout://[fe80::1%eth0]:5760": "tcpout://[fe80::1%eth0]:5760",
		"tcpin://:5760":                "tcpin://0.0.0.0:5760",
		"tlog://logs/a b.tlog":         "tlog://logs/a b.tlog",
		`tlog://C:\a.tlog`:             `tlog://C:\a.tlog`,
		// MAVSDK
		"udp://:14540":                 "udpin://0.0.0.0:14540",
		"udp://0.0.0.0:14540":          "udpin://0.0.0.0:14540",
		"udp://192.0.2.1:14580":        "udpout://192.0.2.1:14580",
		"tcp://127.0.0.1:5760":         "tcpout://127.0.0.1:5760",
		"tcp://:5760":                  "tcpin://0.0.0.0:5760",
		"serial:///dev/ttyACM0:115200": "serial:///dev/ttyACM0:115200",
		"serial://COM3:57600":          "serial://COM3:57600",
		// pymavlink
		"udp:127.0.0.1:14550":    "udpin://127.0.0.1:14550",
		"udpin:0.0.0.0:14550":    "udpin://0.0.0.0:14550",
		"udpout:192.0.2.1:14550": "udpout://192.0.2.1:14550",
		"tcp:127.0.0.1:5760":     "tcpout://127.0.0.1:5760",
		"tcpin:0.0.0.0:5760":     "tcpin://0.0.0.0:5760",
		"/dev/ttyUSB0,921600":    "serial:///dev/ttyUSB0:921600",
		"/dev/ttyUSB0":           "serial:///dev/ttyUSB0:57600",
		"COM3,115200":            "serial://COM3:115200",
		"com12":                  "serial://com12:57600",
		byPath:                   "serial://" + byPath + ":57600",
	} {
		e, err := Parse(url)
		if err != nil || e.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", url, e, err, want)
		} else if again, err := Parse(want); again != e {
			t.Errorf("%s reads back as %v, %v", want, again, err)
		}
	}
}

func TestParseExplainsMistakes(t *testing.T) {
	for url, want := range map[string]string{
		"":                          "use udpin://",
		"http://localhost:80":       "use udpin://",
		"127.0.0.1:14550":           "use udpin://",
		"flight.tlog":               "put tlog://",
		"tlog://":                   "names no file",
		"udpin://14550":             "HOST:PORT",
		"udpin://::1:14550":         "[::1]:14550",
		"udpin://:0":                "1 to 65535",
		"tcp:localhost:65536":       "1 to 65535",
		"udpout://:14550":           "listen with udpin://",
		"tcp:0.0.0.0:5760":          "listen with tcpin://",
		"udpout://192.168.1.300:1":  "neither an IP address",
		"serial://:57600":           "names no device",
		"serial://dev/ttyS0:9600":   "serial:///dev/ttyS0:9600",
		"serial:///dev/ttyS0:fast":  "baud rate",
		"COM3,0":                    "baud rate",
		"/dev/tty\x1b[2J":           `\x1b[2J": it holds a control character`,
		strings.Repeat("x", 10_000): "the limit is",
	} {
		if e, err := Parse(url); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, %v; want an error with %q", url, e, err, want)
		}
	}
}
