// Package token is the callers of a state folder: named tokens with a scope, stored as hashes.
package token

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Scope is what a caller may do.
type Scope string

// The scopes.
const (
	Read    Scope = "read"
	Control Scope = "control"
)

// prefix lets secret scanners find a token, and carries the version of its form.
const prefix = "mavgate1_"

const maxVehicles = 100

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)
	// reserved are the callers that the audit log knows without a token. No token may pass for one.
	reserved = []string{"local", "operator", "host", "monitor", "mavgate", "forward"}
)

// Entry is a token without its secret.
type Entry struct {
	Name  string `json:"name"`
	Scope Scope  `json:"scope"`
	// Vehicles are those that it covers, or nil for all.
	Vehicles []string  `json:"vehicles,omitempty"`
	Created  time.Time `json:"created"`
	// Hash is the secret's SHA-256. A secret is 130 random bits, so it needs no slow hash.
	Hash string `json:"sha256,omitempty"`
}

func newEntry(name string, scope Scope) (e Entry, secret string) {
	secret = prefix + rand.Text()
	return Entry{Name: name, Scope: scope, Created: time.Now().UTC().Truncate(time.Second), Hash: hash(secret)}, secret
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// CheckName says why name cannot be a caller's.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.40q cannot name a token; use up to 32 letters, digits, - and _, starting with a letter or digit", name)
	}
	if slices.Contains(reserved, strings.ToLower(name)) {
		return fmt.Errorf("%q is reserved; choose a name other than %s", name, strings.Join(reserved, ", "))
	}
	return nil
}

// CheckVehicles says why a token cannot be limited to these.
func CheckVehicles(names []string) error {
	if names != nil && (len(names) == 0 || len(names) > maxVehicles) {
		return fmt.Errorf("the token is for %d vehicles; name from 1 to %d, or leave the list out for all", len(names), maxVehicles)
	}
	for _, name := range names {
		if !validName.MatchString(name) {
			return fmt.Errorf("%.40q cannot be a vehicle's name; give names as list_vehicles shows them", name)
		}
	}
	return nil
}

func (e Entry) check() error {
	if err := CheckName(e.Name); err != nil {
		return err
	}
	if e.Scope != Read && e.Scope != Control {
		return fmt.Errorf("%s has the scope %.40q; give read or control", e.Name, e.Scope)
	}
	if err := CheckVehicles(e.Vehicles); err != nil {
		return fmt.Errorf("%s: %w", e.Name, err)
	}
	if sum, err := hex.DecodeString(e.Hash); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%s has no valid hash", e.Name)
	}
	return nil
}

// Set is the tokens at one moment.
type Set struct {
	// Required holds once a token has been added, even after the last one has been revoked.
	Required bool
	Entries  []Entry
}

// Find returns the token whose secret this is.
func (s Set) Find(secret string) (Entry, bool) {
	given := []byte(hash(secret))
	for _, e := range s.Entries {
		if subtle.ConstantTimeCompare(given, []byte(e.Hash)) == 1 {
			return e, true
		}
	}
	return Entry{}, false
}

// index ignores case, so that no two callers look alike in the audit log.
func (s Set) index(name string) int {
	return slices.IndexFunc(s.Entries, func(e Entry) bool { return strings.EqualFold(e.Name, name) })
}
