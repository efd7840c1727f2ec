package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/cluster/access"
)

const (
	maxServers        = 16
	defaultNATSPort   = "4222"
	defaultNATSListen = "127.0.0.1:" + defaultNATSPort
)

// ClusterOptions are the flags for a fleet across machines.
type ClusterOptions struct {
	Join       []string `toml:"join" group:"Cluster" placeholder:"URL" help:"Be a node of the hub at tls://HOST:PORT, or list the servers of its NATS cluster. A node opens no port unless --http is given."`
	Credential *string  `toml:"credential" group:"Cluster" placeholder:"FILE" help:"The node's credential, from mavgate node add."`
}

// ClusterSettings is what they come to.
type ClusterSettings struct {
	// Servers are those of NATS that a node joins, or a hub's outside cluster.
	Servers []string
	// Credential is set for a node, and Hub for a hub.
	Credential *access.Credential
	Hub        *HubSettings

	httpGiven bool
}

// HubSettings is what only a hub has.
type HubSettings struct {
	// Listen is the address of its own NATS server, if it names no other.
	Listen netip.AddrPort
}

// Portless holds for a node that was not asked to listen.
func (c ClusterSettings) Portless() bool { return c.Credential != nil && !c.httpGiven }

var _ = declare(area{apply: applyCluster, complete: completeCluster,
	paths: func(o *Options) []*string { return []*string{o.Credential} },
	profile: func(s Settings, p map[string]string) {
		if c := s.Cluster; c.Credential != nil {
			p["join"], p["node"] = strings.Join(c.Servers, ","), c.Credential.Name
		}
	}})

func applyCluster(src source, s *Settings) (err error) {
	c := &s.Cluster
	c.httpGiven = c.httpGiven || src.HTTP != nil
	if src.Join != nil {
		if c.Servers, err = parseServers(src.Join); err != nil {
			return fmt.Errorf("%s: %w", src.name("join"), err)
		}
	}
	if src.Credential == nil {
		return nil
	}
	data, err := readAtMost(*src.Credential, access.MaxCredentialBytes)
	if err == nil {
		c.Credential, err = access.ParseCredential(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %s is not a node's credential (%w); name the file that mavgate node add wrote on the hub", src.name("credential"), *src.Credential, err)
	}
	return nil
}

// parseServers takes tls://HOST:PORT, of which the scheme and the port may be left out. TLS is used whatever the scheme.
func parseServers(given []string) ([]string, error) {
	if len(given) == 0 || len(given) > maxServers {
		return nil, fmt.Errorf("%d servers; give from 1 to %d", len(given), maxServers)
	}
	servers := make([]string, len(given))
	for i, text := range given {
		if strings.Contains(text, "@") {
			return nil, errors.New("a URL holds a user or a password; give it as tls://HOST:PORT, since certificates say who is who")
		}
		if !strings.Contains(text, "://") {
			text = "tls://" + text
		}
		u, err := url.Parse(text)
		if err != nil || !isServer(u) {
			return nil, fmt.Errorf("%.80q is not the address of a NATS server; write it like tls://hub.example.net:%s", given[i], defaultNATSPort)
		}
		port := u.Port()
		if port == "" {
			port = defaultNATSPort
		}
		servers[i] = "tls://" + net.JoinHostPort(u.Hostname(), port)
	}
	return servers, nil
}

func isServer(u *url.URL) bool {
	_, notIP := netip.ParseAddr(u.Hostname())
	port, badPort := strconv.ParseUint(u.Port(), 10, 16)
	return (u.Scheme == "tls" || u.Scheme == "nats") && (notIP == nil || hostName.MatchString(strings.ToLower(u.Hostname()))) &&
		(u.Port() == "" || badPort == nil && port > 0) && strings.Trim(u.Path, "/") == "" && u.RawQuery == ""
}

func completeCluster(s *Settings) error {
	c := s.Cluster
	switch {
	case c.Servers == nil && c.Credential == nil:
		return nil
	case c.Servers == nil || c.Credential == nil:
		return errors.New("--join and --credential go together; give both. mavgate node add NAME, on the hub, makes a credential")
	case s.Fleet.Separation != nil && *s.Fleet.Separation == 0:
		return errors.New("--separation 0 would hide this node's vehicles from the rest of the fleet; give a distance, or leave it out")
	case c.Portless() && (s.HTTP.Hosts != nil || s.HTTP.certFile != ""):
		return errors.New("a node opens no port, so --http-host and --tls-cert have no effect; add --http, or leave them out")
	}
	s.nameAfter(c.Credential.Vehicles)
	for _, id := range s.VehicleIDs() {
		if !slices.Contains(c.Credential.Vehicles, id) {
			return fmt.Errorf("the credential of node %s is for %s, and not for a vehicle called %s; name the link as in --url %s=URL, or make a credential with mavgate node add NAME --vehicle %[3]s",
				c.Credential.Name, strings.Join(c.Credential.Vehicles, ", "), id, c.Credential.Vehicles[0])
		}
	}
	return nil
}

// nameAfter gives the credential's ids to vehicles that have no names of their own.
func (s *Settings) nameAfter(ids []string) {
	switch {
	case len(s.Fleet.tables) > 0:
	case s.Sim != nil:
		s.Fleet.Names = ids
	case len(ids) == 1 && len(s.Vehicles) == 1 && s.Vehicles[0].ID == DefaultVehicle:
		if system, given := s.Fleet.systems[DefaultVehicle]; given {
			s.Fleet.systems[ids[0]] = system
		}
		s.Vehicles[0].ID = ids[0]
	}
}

// HubOptions are the flags of a hub. It has no link and no limits: those are each node's own.
type HubOptions struct {
	Listen *string  `group:"NATS" xor:"nats" placeholder:"ADDR" help:"Where the built-in NATS server listens for nodes, always with TLS and credentials. Default: 127.0.0.1:4222."`
	NATS   []string `group:"NATS" xor:"nats" name:"nats" placeholder:"URL" help:"Use the servers of an outside cluster instead, set up with mavgate node servers."`

	HTTP             *string  `group:"Server" placeholder:"ADDR" help:"Address to listen on; port 0 takes a free one. Any but loopback needs tokens. Default: ${http}."`
	HTTPHost         []string `group:"Server" placeholder:"NAME" help:"A name under which clients reach this machine; repeatable. Needs tokens."`
	TLSCert          *string  `group:"Server" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey           *string  `group:"Server" placeholder:"FILE" help:"The certificate's PEM private key."`
	AllowPublic      *bool    `group:"Server" help:"Allow a wildcard or public --http address. It also needs TLS and tokens."`
	Toolsets         []string `group:"Server" placeholder:"NAME" help:"Toolsets to list beside core and fleet, or all."`
	TrustElicitation *bool    `group:"Server" help:"Let an MCP host ask its user for approvals, and take its word for the answer."`

	ConsoleOptions
	LogOptions
}

// LoadHub checks a hub's flags. It reads no variables and no settings file, which are about a vehicle. Every failure is an [Error].
func LoadHub(o HubOptions) (Settings, error) {
	s, err := resolve([]source{{Options{HTTP: o.HTTP, HTTPHost: o.HTTPHost, TLSCert: o.TLSCert, TLSKey: o.TLSKey, AllowPublic: o.AllowPublic,
		Toolsets: o.Toolsets, TrustElicitation: o.TrustElicitation, ConsoleOptions: o.ConsoleOptions, LogOptions: o.LogOptions}, flagName}})
	if err != nil {
		return Settings{}, Error{err}
	}
	s.Vehicles, s.Toolsets, s.Cluster.Hub = nil, append(s.Toolsets, "fleet"), &HubSettings{}
	if o.NATS != nil {
		if s.Cluster.Servers, err = parseServers(o.NATS); err != nil {
			return Settings{}, Errorf("--nats: %w", err)
		}
		return s, nil
	}
	listen := defaultNATSListen
	if set(&listen, o.Listen); strings.HasPrefix(listen, ":") {
		listen = "0.0.0.0" + listen
	}
	if s.Cluster.Hub.Listen, err = netip.ParseAddrPort(listen); err != nil {
		return Settings{}, Errorf("--listen: %.80q is not an IP address with a port; write it like 10.8.0.1:%s, or 0.0.0.0:%[2]s for every interface", listen, defaultNATSPort)
	}
	return s, nil
}
