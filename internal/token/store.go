package token

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"mavgate/internal/statedir"
)

const (
	// MaxTokens bounds a store.
	MaxTokens = 256

	storeFile    = "tokens.json"
	lockFile     = "tokens.lock"
	lockPatience = 10 * time.Second
	// maxStoreBytes is what the state folder reads of a file.
	maxStoreBytes = 256 << 10
)

// A file has the later format only while some token is limited to vehicles. A mavgate that would overlook that limit then admits nobody.
const (
	formatVersion = 1
	scopedFormat  = 2
)

type document struct {
	Format int     `json:"format"`
	Tokens []Entry `json:"tokens"`
}

// Store is the token file of a state folder. Commands change it and the daemon reads it for every
// request, so a change needs no daemon, and reaches a running one at once.
type Store struct{ Dir statedir.Dir }

// Load reads the tokens. After an error, nobody may be let in.
func (s Store) Load() (Set, error) {
	data, err := s.Dir.ReadFile(storeFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Set{}, nil
	}
	var entries []Entry
	if err == nil {
		entries, err = decodeOnce(data)
	}
	if err != nil {
		return Set{Required: true}, fmt.Errorf("cannot use %s in %s (%w); restore it, or delete it and add the tokens anew", storeFile, s.Dir, err)
	}
	return Set{Required: true, Entries: entries}, nil
}

func decode(data []byte) ([]Entry, error) {
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	if doc.Format != formatVersion && doc.Format != scopedFormat {
		return nil, fmt.Errorf("it has format %d and this mavgate reads format %d or %d", doc.Format, formatVersion, scopedFormat)
	}
	for _, e := range doc.Tokens {
		if err := e.check(); err != nil {
			return nil, err
		}
	}
	return doc.Tokens, nil
}

// Add makes a token and returns its secret, which is kept nowhere. With no vehicles it covers all.
func (s Store) Add(ctx context.Context, name string, scope Scope, vehicles ...string) (string, error) {
	entry, secret := newEntry(name, scope)
	entry.Vehicles = vehicles
	if err := entry.check(); err != nil {
		return "", err
	}
	err := s.change(ctx, func(now Set) ([]Entry, error) {
		if now.index(name) >= 0 {
			return nil, fmt.Errorf("there is already a token called %s; choose another name, or revoke that one first", name)
		}
		if len(now.Entries) >= MaxTokens {
			return nil, fmt.Errorf("there are already %d tokens; revoke one first", MaxTokens)
		}
		return append(now.Entries, entry), nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Revoke removes a token. The file stays when it was the last, and so tokens stay required.
func (s Store) Revoke(ctx context.Context, name string) error {
	return s.change(ctx, func(now Set) ([]Entry, error) {
		i := now.index(name)
		if i < 0 {
			return nil, fmt.Errorf("%s has no token called %.40q; mavgate token list shows them", s.Dir, name)
		}
		return slices.Delete(now.Entries, i, i+1), nil
	})
}

// change holds a lock from reading to writing, or an addition could undo a revocation beside it.
func (s Store) change(ctx context.Context, edit func(Set) ([]Entry, error)) error {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	unlock, err := s.Dir.Lock(ctx, lockFile)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := s.Load()
	if err != nil {
		return err
	}
	entries, err := edit(now)
	if err != nil {
		return err
	}
	doc := document{Format: formatVersion, Tokens: entries}
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Vehicles != nil }) {
		doc.Format = scopedFormat
	}
	data, err := json.MarshalIndent(doc, "", "  ")
	if err == nil && len(data) >= maxStoreBytes {
		err = fmt.Errorf("the tokens would take more than %d bytes; revoke some, or name fewer vehicles", maxStoreBytes)
	}
	if err != nil {
		return err
	}
	return s.Dir.WriteFile(storeFile, append(data, '\n'))
}
