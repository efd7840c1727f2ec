package access

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"strings"
)

// Subjects, each of which ends with the name of a node.
const (
	// To carries what the hub says to a node.
	To = "mavgate.to."
	// From carries what a node says to the hub.
	From = "mavgate.from."
	// Near carries a node's positions to the other nodes.
	Near = "mavgate.near."
	// Audit carries a node's records into AuditStream.
	Audit = "mavgate.audit."
	// Inbox gets JetStream's answers.
	Inbox = "mavgate.inbox."
)

// Air ends with the id of a vehicle, and carries its reservation into AirStream.
const Air = "mavgate.air."

// The streams.
const (
	AirStream   = "MAVGATE_AIRSPACE"
	AuditStream = "MAVGATE_AUDIT"
)

// MaxPayload bounds a message. A result may hold a picture.
const MaxPayload = 8 << 20

// Grant is the subjects that one user may use.
type Grant struct {
	Publish   []string `json:"publish"`
	Subscribe []string `json:"subscribe"`
}

// HubGrant lets the hub use every subject of the fleet, and manage its streams.
func HubGrant() Grant {
	return Grant{Publish: []string{"mavgate.>", "$JS.API.>", "$JS.ACK.>"}, Subscribe: []string{"mavgate.>"}}
}

// Grant lets a node speak only under its own name, hear only its own commands, and read the airspace.
func (m Member) Grant() Grant {
	g := Grant{
		Publish:   []string{From + m.Name, Near + m.Name, Audit + m.Name, "$JS.API.STREAM.INFO." + AirStream, "$JS.API.STREAM.MSG.GET." + AirStream},
		Subscribe: []string{To + m.Name, Near + "*", Inbox + m.Name + ".>"},
	}
	for _, id := range m.Vehicles {
		g.Publish = append(g.Publish, Air+id)
	}
	return g
}

// ServerConfig is what a server of an outside cluster includes in its settings, by file name. It finds the other files in dir.
func (a *Authority) ServerConfig(members []Member, dir string) (map[string]string, error) {
	pair, err := a.issue(serverName, x509.ExtKeyUsageServerAuth)
	if err != nil {
		return nil, err
	}
	var users strings.Builder
	user := func(name, comment string, g Grant) {
		fmt.Fprintf(&users, "      # %s\n      {user: %s, permissions: {publish: %s, subscribe: %s}}\n", comment, literal(name), literal(g.Publish), literal(g.Subscribe))
	}
	user(HubUser, "the hub", HubGrant())
	for _, m := range members {
		user(m.User, "node "+m.Name, m.Grant())
	}
	config := fmt.Sprintf(serverTemplate, formatVersion, MaxPayload, literal(dir+"/server.pem"), literal(dir+"/server.key"), literal(dir+"/authority.pem"), &users)
	return map[string]string{"mavgate.conf": config, "server.pem": pair.Certificate, "server.key": pair.Key, "authority.pem": a.pem}, nil
}

// literal is JSON without the escapes that NATS does not read.
func literal(v any) string {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // only strings
	return strings.TrimSpace(text.String())
}

const serverTemplate = `# Written by mavgate node servers, format %d. Write it anew and reload the servers when the nodes change.
max_payload: %d
tls {
  cert_file: %s
  key_file: %s
  ca_file: %s
  verify_and_map: true
  handshake_first: true
  timeout: 10
}
accounts {
  MAVGATE {
    jetstream: enabled
    users: [
%s    ]
  }
}
`
