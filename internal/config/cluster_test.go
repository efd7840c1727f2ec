package config

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mavgate/internal/cluster/access"
	"mavgate/internal/statedir"
)

func credentialFile(t *testing.T, change func([]byte) []byte, vehicles ...string) *string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "credential")
	err := access.Roster{Dir: statedir.Dir(dir)}.Add(t.Context(), "alpha", vehicles, func(data []byte) error { return os.WriteFile(path, change(data), 0o600) })
	if err != nil {
		t.Fatal(err)
	}
	return &path
}

func TestANodesSettings(t *testing.T) {
	replaced := func(old, with string) *string {
		return credentialFile(t, func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) })
	}
	one, two := credentialFile(t, bytes.Clone), credentialFile(t, bytes.Clone, "a", "b")
	const link = "udpin://127.0.0.1:14550"
	for _, c := range []struct {
		join       string
		credential *string
		more       Options
		// want is the servers and the vehicles, or a part of the error.
		want string
	}{
		{"hub.example.net nats://[::1]:5", one, Options{}, "tls://hub.example.net:4222,tls://[::1]:5 alpha"},
		{"hub", two, Options{Sim: new("px4")}, "tls://hub:4222 a b"},
		{"hub", two, Options{URL: []string{"b=" + link}}, "tls://hub:4222 b"},
		{"hub", two, Options{URL: []string{link}}, "is for a, b, and not for a vehicle called drone"},
		{"hub", one, Options{Sim: new("px4"), FleetOptions: FleetOptions{Vehicles: new(2)}}, "not for a vehicle called drone2"},
		{"hub", one, Options{FleetOptions: FleetOptions{Separation: new(0.0)}}, "would hide"},
		{"hub", one, Options{HTTPHost: []string{"node.example.net"}}, "opens no port"},
		{"hub", nil, Options{}, "go together"},
		{"", one, Options{}, "go together"},
		{"http://hub", one, Options{}, "not the address of a NATS server"},
		{"hub:70000", one, Options{}, "not the address of a NATS server"},
		{"tls://me:secret@hub", one, Options{}, "a URL holds a user or a password; give"},
		{"hub", replaced(`"format": 1`, `"format": 2`), Options{}, "it has format 2"},
		{"hub", replaced(`"user": "`, `"user": "x`), Options{}, "is not a node's credential"},
		{"hub", replaced(`"name": "`, `"name": "*.`), Options{}, "cannot name"},
		{"hub", replaced("BEGIN PRIVATE", "BEGIN"), Options{}, "is not a node's credential"},
	} {
		if c.more.Credential = c.credential; c.join != "" {
			c.more.Join = strings.Fields(c.join)
		}
		s, err := resolve([]source{{c.more, flagName}})
		got := s.Profile()["join"] + " " + strings.Join(s.VehicleIDs(), " ")
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && (got != c.want || !s.Cluster.Portless()) {
			t.Errorf("%q: got %q, %v; want %q", c.join, got, err, c.want)
		}
	}
}

func TestAHubListensOnLoopbackUnlessToldOtherwise(t *testing.T) {
	for given, want := range map[string]string{"": "127.0.0.1:4222", ":5": "0.0.0.0:5", "[::1]:0": "[::1]:0", "hub:4222": "", "10.8.0.1": ""} {
		var o HubOptions
		if given != "" {
			o.Listen = &given
		}
		if s, err := LoadHub(o); (err != nil) != (want == "") || err == nil && s.Cluster.Hub.Listen.String() != want {
			t.Errorf("%q: got %+v, %v; want %q", given, s.Cluster.Hub, err, want)
		}
	}
}
