package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"mavgate/internal/statedir"
)

const (
	stopsFile   = "stops.json"
	stopsFormat = 1
)

// stops are the vehicles that a hub keeps from agents, because the operator's stop has not reached their nodes.
type stops struct {
	dir statedir.Dir
	// saving keeps the writes in order, while mu is free for those who ask.
	saving sync.Mutex

	mu      sync.Mutex
	locked  []string
	sending map[string]int
}

type stopsDocument struct {
	Format   int      `json:"format"`
	Vehicles []string `json:"vehicles"`
}

func loadStops(dir statedir.Dir) (*stops, error) {
	doc := stopsDocument{Format: stopsFormat}
	data, err := dir.ReadFile(stopsFile)
	if err == nil {
		doc.Format = 0
		err = json.Unmarshal(data, &doc)
	}
	if err == nil && doc.Format != stopsFormat {
		err = fmt.Errorf("it has format %d and this mavgate reads format %d", doc.Format, stopsFormat)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot use %s in %s (%w); delete it, and repeat any mavgate stop that should still stand", stopsFile, dir, err)
	}
	return &stops{dir: dir, locked: doc.Vehicles, sending: map[string]int{}}, nil
}

func (s *stops) has(vehicle string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sending[vehicle] > 0 || slices.Contains(s.locked, vehicle)
}

// begin locks a vehicle while its stop is on the way.
func (s *stops) begin(vehicle string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sending[vehicle]++
}

// end leaves the lock to the node if the stop has reached it.
func (s *stops) end(vehicle string, reached bool) error {
	err := s.set(vehicle, !reached)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sending[vehicle]--
	return err
}

func (s *stops) lift(vehicle string) error { return s.set(vehicle, false) }

func (s *stops) set(vehicle string, locked bool) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if slices.Contains(s.locked, vehicle) == locked {
		return nil
	}
	list := slices.DeleteFunc(slices.Clone(s.locked), func(id string) bool { return id == vehicle })
	if locked {
		list = append(list, vehicle)
	}
	s.mu.Lock()
	s.locked = list
	s.mu.Unlock()
	data, _ := json.Marshal(stopsDocument{stopsFormat, list}) // strings and a number
	return s.dir.WriteFile(stopsFile, append(data, '\n'))
}
