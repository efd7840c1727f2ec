package transport

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// An Endpoint is the place that a [Link] talks to.
type Endpoint interface {
	// String returns the canonical URL.
	String() string
	// start begins to serve l, on goroutines that end with l.ctx.
	start(l *Link) error
}

const (
	maxURLLen   = 4096
	defaultBaud = 57600
	maxBaud     = 20_000_000
	anyHost     = "0.0.0.0"
)

var (
	comPort  = regexp.MustCompile(`^(?i)(\\\\\.\\)?COM[0-9]+([,:].*)?$`)
	hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

	errUnknownForm = errors.New("not a known form; use udpin://HOST:PORT, udpout://HOST:PORT, " +
		"tcpin://HOST:PORT, tcpout://HOST:PORT, serial://DEVICE:BAUD or tlog://FILE")
)

// Parse reads a link's URL. Besides the canonical forms it takes the spellings
// of MAVSDK and pymavlink, each with the meaning that it has there.
func Parse(url string) (Endpoint, error) {
	if len(url) > maxURLLen {
		return nil, fmt.Errorf("the link URL has %d bytes; the limit is %d", len(url), maxURLLen)
	}
	e, err := parse(strings.TrimSpace(url))
	if err != nil {
		return nil, fmt.Errorf("link %q: %w", url, err)
	}
	return e, nil
}

func parse(url string) (Endpoint, error) {
	if strings.ContainsFunc(url, unicode.IsControl) {
		return nil, errors.New("it holds a control character; remove it")
	}
	if strings.HasPrefix(url, "/dev/") || comPort.MatchString(url) {
		return parseSerial(url)
	}
	scheme, rest, _ := strings.Cut(url, ":")
	rest, slashes := strings.CutPrefix(rest, "//")
	switch scheme = strings.ToLower(scheme); scheme {
	case "serial":
		return parseSerial(rest)
	case "tlog":
		if rest == "" {
			return nil, errors.New("it names no file; write tlog://flight.tlog")
		}
		return replay{path: rest}, nil
	case "udp", "udpin", "udpout", "tcp", "tcpin", "tcpout":
		return parseNetwork(scheme, rest, slashes)
	}
	if strings.HasSuffix(strings.ToLower(url), ".tlog") {
		return nil, errors.New("to replay a recording, put tlog:// before its path")
	}
	return nil, errUnknownForm
}

func parseNetwork(scheme, rest string, slashes bool) (Endpoint, error) {
	host, port, err := splitAddress(strings.TrimSuffix(rest, "/"))
	if err != nil {
		return nil, err
	}
	ip, _ := netip.ParseAddr(host) // a name is not the unspecified address
	wildcard := ip.IsUnspecified()
	if scheme == "udp" || scheme == "tcp" {
		// MAVSDK, with slashes, listens when it has nowhere to send to.
		// pymavlink, without, listens on UDP and dials TCP.
		if slashes && wildcard || !slashes && scheme == "udp" {
			scheme += "in"
		} else {
			scheme += "out"
		}
	}
	addr := net.JoinHostPort(host, port)
	switch {
	case scheme == "udpin":
		return udpIn{addr}, nil
	case scheme == "tcpin":
		return tcpIn{addr}, nil
	case wildcard:
		return nil, fmt.Errorf("it names no host to reach; give the vehicle's address, or listen with %sin://%s", scheme[:3], addr)
	case scheme == "udpout":
		return udpOut{addr}, nil
	}
	return tcpOut{addr}, nil
}

func splitAddress(addr string) (host, port string, err error) {
	host, port, err = net.SplitHostPort(addr)
	if err != nil {
		return "", "", errors.New("the address must be HOST:PORT, such as 127.0.0.1:14550 or [::1]:14550")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", "", fmt.Errorf("the port %q must be a number from 1 to 65535", port)
	}
	if host == "" {
		host = anyHost
	}
	if _, err := netip.ParseAddr(host); err != nil && (!hostName.MatchString(host) || strings.Trim(host, "0123456789.") == "") {
		return "", "", fmt.Errorf("%q is neither an IP address nor a host name", host)
	}
	return host, strconv.FormatUint(number, 10), nil
}

func parseSerial(s string) (Endpoint, error) {
	e := serialPort{device: s, baud: defaultBaud}
	// Names under /dev/serial/by-path hold colons, and end in forms like ":1.0-port0".
	if i := strings.LastIndexAny(s, ",:"); i >= 0 && (s[i] == ',' || !strings.Contains(s[i:], ".")) {
		baud, err := strconv.Atoi(strings.TrimSpace(s[i+1:]))
		if err != nil || baud < 1 || baud > maxBaud {
			return nil, fmt.Errorf("the baud rate %q must be a number from 1 to %d, such as 57600", s[i+1:], maxBaud)
		}
		e.device, e.baud = s[:i], baud
	}
	switch {
	case e.device == "":
		return nil, errors.New("it names no device; write serial:///dev/ttyACM0:57600 or serial://COM3:57600")
	case strings.HasPrefix(e.device, "dev/"):
		return nil, fmt.Errorf("a slash is missing; write serial:///%s:%d", e.device, e.baud)
	}
	return e, nil
}
