package config

import (
	"errors"
	"strings"
	"testing"
)

// Nothing here listens: the addresses are only judged.
func TestOnlyLoopbackAndPrivateAddressesNeedNoFlag(t *testing.T) {
	for want, addresses := range map[string]string{
		"local":   "127.0.0.1 127.8.8.8 localhost [::1]",
		"exposed": "10.0.0.1 172.16.0.1 172.31.255.254 192.168.1.1 100.64.0.1 100.127.255.254 [fd7a:115c:a1e0::1] [::ffff:100.64.0.1]",
		"refused": "0.0.0.0 [::] [::ffff:0.0.0.0] 203.0.113.7 172.32.0.1 100.63.255.255 100.128.0.1 [2001:db8::1] [fe80::1] example.net",
	} {
		for host := range strings.FieldsSeq(addresses) {
			got := "local"
			if s, err := (given{flags: Options{HTTP: new(host + ":8765")}}).load(t); err != nil {
				got = "refused"
			} else if s.HTTP.Exposure() != "" {
				got = "exposed"
			}
			if got != want {
				t.Errorf("%s is %s, want %s", host, got, want)
			}
		}
	}
}

func TestMistakesInListeningAndOversightAreNamed(t *testing.T) {
	const station = "\nforward = 'udpout://127.0.0.1:15001'"
	notPEM := write(t, t.TempDir(), "c.pem", "text")
	for file, says := range map[string]string{
		"http = ':1'\nallow_public = true":                        "add --tls-cert",
		"http = ':1'\ntls_cert = 'c'\ntls_key = 'k'":              "--allow-public",
		"tls_cert = 'c'":                                          "give both",
		"tls_cert = 'c'\ntls_key = 'k'":                           "name PEM files",
		"tls_cert = '" + notPEM + "'\ntls_key = '" + notPEM + "'": "give a PEM certificate",
		"http_host = ['https://a.example']":                       "not a host name",
		"http_host = ['*']":                                       "not a host name",
		"approval = 'operater'":                                   `is "operator"`,
		"silence = '5'":                                           "with its unit",
		"silence = '-1s'":                                         "with its unit",
		"return_battery = 101":                                    "from 0 to 100",
		"land_battery = nan":                                      "from 0 to 100",
		"fence_margin = 101":                                      "fence-margin",
		"geofence = 'missing.kml'":                                "missing.kml",
		"forward = 'pigeon://loft'":                               "forward in",
		"forward = 'tlog://a.tlog'":                               "recording",
		"forward = '" + defaultURL + "'":                          "the vehicle's link",
		"forward_control = true":                                  "name its link with --forward",
		"forward_control = true" + station:                        "--allow-control",
		"url = ['udp://:1501', 'udp://:1502']" + station:          "one vehicle",
	} {
		if _, err := (given{file: file}).load(t); !errors.As(err, &Error{}) || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v; want an Error with %q", file, err, says)
		}
	}
}
