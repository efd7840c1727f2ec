package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/state"
)

// pictureTime is how long a page waits for a frame.
const pictureTime = 3 * time.Second

// Object is a thing that a vehicle has seen.
type Object struct {
	perception.Object
	// KeepAway is how far motion stays from it, for a person.
	KeepAway geo.Meters `json:"keep_away_m,omitempty"`
}

// objects lists what is known already. It starts no detector.
func (d *Desk) objects(vehicle string) (objects []Object) {
	view, err := d.Gate.View(vehicle)
	if err != nil {
		return nil
	}
	people := view.Snapshot().People
	for _, seen := range d.Eyes.Objects(vehicle) {
		o := Object{Object: seen}
		if i := slices.IndexFunc(people.Seen, func(p state.Person) bool { return p.ID == seen.ID }); i >= 0 {
			o.KeepAway = people.Berth(people.Seen[i])
		}
		objects = append(objects, o)
	}
	return objects
}

func (d *Desk) picture(w http.ResponseWriter, r *http.Request) {
	view, err := d.Gate.View(r.URL.Query().Get("vehicle"))
	if err != nil {
		refuse(w, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), pictureTime)
	defer cancel()
	jpeg, err := d.Eyes.Picture(ctx, view.Snapshot().ID)
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "image/jpeg")
	_, _ = w.Write(jpeg) // only a client that has gone makes this fail
}
