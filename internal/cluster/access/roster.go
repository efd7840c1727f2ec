package access

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"mavgate/internal/statedir"
)

const (
	// MaxVehicles bounds a fleet, and with it the roster's file.
	MaxVehicles = 1000
	// maxOwn bounds the vehicles of one node.
	maxOwn     = 64
	maxName    = 32
	rosterFile = "nodes.json"
)

// Member is a node as the roster knows it.
type Member struct {
	Name string `json:"name"`
	// Vehicles are the only ids that it may have.
	Vehicles []string `json:"vehicles"`
	// User is the name in its certificate. It differs between two credentials that have had one name.
	User    string    `json:"user"`
	Created time.Time `json:"created"`
}

// CheckName says why name cannot be a node's or a vehicle's. Both become part of a subject and of a path.
func CheckName(name string) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, foreign) || name[0] == '-' || name[0] == '_' {
		return fmt.Errorf("%.40q cannot name a node or a vehicle; use up to %d letters, digits, - and _, starting with a letter or digit", name, maxName)
	}
	return nil
}

func (m Member) check() error {
	if len(m.Vehicles) == 0 || len(m.Vehicles) > maxOwn {
		return fmt.Errorf("node %.40q has %d vehicles; give it from 1 to %d", m.Name, len(m.Vehicles), maxOwn)
	}
	for i, id := range m.Vehicles {
		if err := CheckName(id); err != nil {
			return err
		}
		// Case is ignored, so that no two names look alike, or share a folder on a system that ignores it.
		if slices.ContainsFunc(m.Vehicles[:i], func(earlier string) bool { return strings.EqualFold(earlier, id) }) {
			return fmt.Errorf("two vehicles are called %s; give each its own id", id)
		}
	}
	return CheckName(m.Name)
}

// Roster is the file of a hub's nodes. Commands change it and the hub reads it every second.
type Roster struct{ Dir statedir.Dir }

type rosterDocument struct {
	Format int      `json:"format"`
	Nodes  []Member `json:"nodes"`
}

// Load reads the members.
func (r Roster) Load() ([]Member, error) {
	data, err := r.Dir.ReadFile(rosterFile)
	if errors.Is(err, fs.ErrNotExist) {
		return []Member{}, nil
	}
	doc := rosterDocument{Nodes: []Member{}}
	if err == nil {
		err = decode(data, &doc)
	}
	if err == nil {
		err = checkFleet(doc.Nodes)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s in %s (%w); restore it, or delete it and add the nodes anew", rosterFile, r.Dir, err)
	}
	return doc.Nodes, nil
}

// checkFleet says why these cannot be one fleet.
func checkFleet(members []Member) error {
	names, owners := map[string]string{}, map[string]string{}
	for _, m := range members {
		if err := m.check(); err != nil {
			return err
		}
		if other := names[strings.ToLower(m.Name)]; other != "" {
			return fmt.Errorf("there is already a node called %s; choose another name, or revoke that one first", other)
		}
		names[strings.ToLower(m.Name)] = m.Name
		for _, id := range m.Vehicles {
			if other := owners[strings.ToLower(id)]; other != "" {
				return fmt.Errorf("node %s already has a vehicle called %s; give each vehicle its own id, or revoke that node first", other, id)
			}
			owners[strings.ToLower(id)] = m.Name
		}
	}
	if len(owners) > MaxVehicles {
		return fmt.Errorf("that makes %d vehicles, and a hub has at most %d; revoke a node first", len(owners), MaxVehicles)
	}
	return nil
}

// Add admits a node, once keep has stored its credential, of which the hub has no copy.
// With no vehicles given, it has one of its own name.
func (r Roster) Add(ctx context.Context, name string, vehicles []string, keep func(credential []byte) error) error {
	m := Member{Name: name, Vehicles: vehicles, User: strings.ToLower(rand.Text()[:16]) + ".node.mavgate", Created: time.Now().UTC().Truncate(time.Second)}
	if len(vehicles) == 0 {
		m.Vehicles = []string{name}
	}
	if err := m.check(); err != nil {
		return err
	}
	authority, err := OpenAuthority(ctx, r.Dir)
	if err != nil {
		return err
	}
	pair, err := authority.issue(m.User, x509.ExtKeyUsageClientAuth)
	if err != nil {
		return err
	}
	return r.change(ctx, func(members []Member) ([]Member, error) {
		members = append(members, m)
		if err := checkFleet(members); err != nil {
			return nil, err
		}
		return members, keep(encode(credentialDocument{formatVersion, m, pair, authority.pem}))
	})
}

// Revoke ends a node's credential.
func (r Roster) Revoke(ctx context.Context, name string) error {
	return r.change(ctx, func(members []Member) ([]Member, error) {
		_, err := r.find(members, name)
		return slices.DeleteFunc(members, func(m Member) bool { return m.Name == name }), err
	})
}

// Find gives the member of this name.
func (r Roster) Find(name string) (Member, error) {
	members, err := r.Load()
	if err != nil {
		return Member{}, err
	}
	return r.find(members, name)
}

func (r Roster) find(members []Member, name string) (Member, error) {
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name })
	if i < 0 {
		return Member{}, fmt.Errorf("%s has no node called %.40q; mavgate node list shows them", r.Dir, name)
	}
	return members[i], nil
}

func (r Roster) change(ctx context.Context, edit func([]Member) ([]Member, error)) error {
	unlock, err := lock(ctx, r.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	members, err := r.Load()
	if err == nil {
		members, err = edit(members)
	}
	if err != nil {
		return err
	}
	return r.Dir.WriteFile(rosterFile, encode(rosterDocument{formatVersion, members}))
}
