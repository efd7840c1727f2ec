package config

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/spell"
)

// setInRange stores v, if there is one.
func setInRange[D, V ~uint8 | ~int | ~float64](dst *D, v *V, lo, hi V, name string) error {
	if v == nil {
		return nil
	}
	if inside := *v >= lo && *v <= hi; !inside { // NaN is not inside
		return fmt.Errorf("%s is %v; give a number from %v to %v", name, *v, lo, hi)
	}
	*dst = D(*v)
	return nil
}

// checkNames refuses any of given that is not known.
func checkNames(given, known []string, name string) error {
	for _, g := range given {
		if !slices.Contains(known, g) {
			return fmt.Errorf("%s: unknown name %q; the nearest of %s is %q",
				name, g, strings.Join(known, ", "), spell.Nearest(g, known))
		}
	}
	return nil
}

// checkHTTP admits loopback only: callers carry no credentials, so whoever reaches /mcp can use it.
func checkHTTP(addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%q is not HOST:PORT with a port up to 65535; write it like %s", addr, defaultHTTP)
	}
	if !IsLoopback(host) {
		return fmt.Errorf("%q is not a loopback address, and without tokens anyone who reached it could use the vehicle; "+
			"listen on 127.0.0.1:%s, and come in from other machines through an SSH tunnel", addr, port)
	}
	return nil
}

// IsLoopback reports whether host is "localhost" or a loopback address. It looks no name up.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func readAtMost(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s holds more than %d bytes", path, limit)
	}
	return data, err
}
