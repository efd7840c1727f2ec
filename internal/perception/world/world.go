// Package world remembers what a vehicle has seen. A World is immutable, so whoever holds one has a consistent view.
package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception/project"
	"mavgate/internal/state"
)

// The bounds of the memory.
const (
	MaxObjects = 256
	MaxScenes  = 64
	// maxCounted bounds the labels that number their objects from 1.
	maxCounted = 256
)

// Sighting is one placed detection.
type Sighting struct {
	Label      string
	Confidence float64
	project.Fix
}

// Look is what one picture showed.
type Look struct {
	Time   time.Time
	Clock  time.Duration
	Camera *project.Camera
	// Sought are the labels that were looked for, or none for all that the detector knows.
	Sought    []string
	Sightings []Sighting
}

// Scene is the record of one look.
type Scene struct {
	Time           time.Time
	Clock          time.Duration
	From           state.Point
	Heading, Pitch geo.Degrees
	// Seen has an object's id for each of the look's sightings.
	Seen []string
}

// World is the objects in the order in which they were first seen, and the latest scenes, oldest first. The zero World is empty.
type World struct {
	Objects []Object
	Scenes  []Scene

	serial int
	counts map[string]int
}

// With is the world after a look.
func (w *World) With(l Look) *World {
	next := &World{Objects: slices.Clone(w.Objects), serial: w.serial, counts: w.counts}
	scene := Scene{Time: l.Time, Clock: l.Clock, From: l.Camera.Point, Seen: make([]string, len(l.Sightings))}
	scene.Heading, scene.Pitch = l.Camera.Facing()
	seen := next.match(l, scene.Seen)
	for i := range next.Objects {
		if o := &next.Objects[i]; !seen[i] && !o.gone() && sought(o.Label, l.Sought) && o.due(l.Camera) {
			o.miss(l.Camera)
		}
	}
	for i, s := range l.Sightings {
		if scene.Seen[i] == "" {
			scene.Seen[i] = next.add(s, l)
		}
	}
	next.forget()
	next.Scenes = append(slices.Clone(w.Scenes[max(len(w.Scenes)+1-MaxScenes, 0):]), scene)
	return next
}

// sought reports whether a look would have named an object. One for everything finds only what has a plain name, and not a "blue tarpaulin".
func sought(label string, kinds []string) bool {
	return Among(label, kinds) && (len(kinds) > 0 || !strings.Contains(label, " ") || project.Knows(label))
}

// match pairs sightings with objects, the nearest first, and fills in their ids.
func (w *World) match(l Look, ids []string) (seen []bool) {
	type pair struct {
		sighting, object int
		apart            geo.Meters
	}
	var pairs []pair
	for i, s := range l.Sightings {
		for j := range w.Objects {
			if o := &w.Objects[j]; alike(o.Label, s.Label) && o.Distance(s.LatLon) <= o.leeway(s, l) && (!o.gone() || !o.vague(s)) {
				pairs = append(pairs, pair{i, j, o.Distance(s.LatLon)})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.apart, b.apart) })
	seen = make([]bool, len(w.Objects))
	for _, p := range pairs {
		if o := &w.Objects[p.object]; ids[p.sighting] == "" && !seen[p.object] {
			o.see(l.Sightings[p.sighting], l.Camera, l.Clock)
			ids[p.sighting], seen[p.object] = o.ID, true
		}
	}
	return seen
}

// leeway is how far from an object a sighting may be, and still be of it. It may have moved only if its old place is in view:
// otherwise a second person would be taken for the first, who would be forgotten.
func (o *Object) leeway(s Sighting, l Look) geo.Meters {
	const pace, furthest geo.Meters = 2, 5 // a second, and in all
	leeway := o.Error + s.Error
	if l.Camera.Shows(o.Point, o.Radius+o.Top.Over(o.Height)+o.Error) {
		leeway += min(pace*geo.Meters(max(l.Clock-o.Last, 0).Seconds()), furthest)
	}
	return leeway
}

func (w *World) add(s Sighting, l Look) (id string) {
	// A detector that is asked for a car and for a red car boxes one thing twice.
	const together geo.Meters = 0.3
	for i := range w.Objects {
		if o := &w.Objects[i]; o.Glimpsed == l.Clock && o.Label != s.Label && alike(o.Label, s.Label) && o.Distance(s.LatLon) <= together {
			if Is(s.Label, o.Label) {
				o.Label = s.Label
			}
			return o.ID
		}
	}
	w.serial++
	number := w.serial
	if n, counted := w.counts[s.Label]; counted || len(w.counts) < maxCounted {
		w.counts, number = maps.Collect(maps.All(w.counts)), n+1
		w.counts[s.Label] = number
	}
	o := Object{ID: fmt.Sprintf("%s-%d", strings.ReplaceAll(s.Label, " ", "-"), number), Label: s.Label}
	o.see(s, l.Camera, l.Clock)
	w.Objects = append(w.Objects, o)
	return o.ID
}

// forget drops what is gone first, people last, and the oldest of each.
func (w *World) forget() {
	worth := func(o *Object) int {
		switch {
		case o.gone():
			return 0
		case Is(o.Label, Person):
			return 2
		}
		return 1
	}
	for len(w.Objects) > MaxObjects {
		least := 0
		for i := range w.Objects {
			if a, b := &w.Objects[i], &w.Objects[least]; cmp.Or(cmp.Compare(worth(a), worth(b)), cmp.Compare(a.Glimpsed, b.Glimpsed)) < 0 {
				least = i
			}
		}
		w.Objects = slices.Delete(w.Objects, least, least+1)
	}
}

// Get finds an object by its id, or gives nil.
func (w *World) Get(id string) *Object {
	if i := slices.IndexFunc(w.Objects, func(o Object) bool { return o.ID == id }); i >= 0 {
		return &w.Objects[i]
	}
	return nil
}

// Named lists the objects with a label, the most reliable first and then the nearest, or else the one with that id.
func (w *World) Named(name string, near geo.LatLon, now time.Duration) (found []*Object) {
	if o := w.Get(strings.ToLower(strings.TrimSpace(name))); o != nil {
		return []*Object{o}
	}
	kind := Label(name)
	for i := range w.Objects {
		if Is(w.Objects[i].Label, kind) {
			found = append(found, &w.Objects[i])
		}
	}
	rank := func(o *Object) int { return slices.Index([]Status{Certain, Stale, Uncertain, Gone}, o.Status(now)) }
	slices.SortStableFunc(found, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Distance(near), b.Distance(near)))
	})
	return found
}

// People are those who have not been seen to be gone.
func (w *World) People() (people []state.Person) {
	for i := range w.Objects {
		if o := &w.Objects[i]; Is(o.Label, Person) && !o.gone() {
			people = append(people, state.Person{ID: o.ID, At: o.LatLon, Error: o.Error, Last: o.Glimpsed})
		}
	}
	return people
}
