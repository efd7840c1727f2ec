package console

import (
	"errors"
	"mime"
	"net/http"
	"slices"
	"sync"

	"mavgate/internal/fence"
	"mavgate/internal/flights"
	"mavgate/internal/folder"
	"mavgate/internal/gate"
	"mavgate/internal/mission/place"
	"mavgate/internal/perception"
)

// Caller is the name under which the console's tasks and mission files meet the gate, as any agent does.
// No token can have it, so none shares the console's lease, approvals or arming.
const Caller = "(console)"

// flightsAPage bounds how many logs one request reads.
const flightsAPage = 20

// Desk is the operator's work that needs the gate and the state folder at hand.
type Desk struct {
	Gate    *gate.Gate
	Files   folder.Folder
	Places  *place.Finder
	Flights *flights.Store
	Eyes    *perception.Eyes

	// rehearsing lets one rehearsal run at a time, since each takes a whole core from the gate.
	rehearsing sync.Mutex
	mu         sync.Mutex
	// dropped is the latest mission file.
	dropped *droppedFile
}

func (d *Desk) register(mux *http.ServeMux) {
	for route, handler := range map[string]http.Handler{
		"GET /approvals/{id}":        asking(d.approval),
		"GET /camera":                http.HandlerFunc(d.picture),
		"POST /fence/add":            command(d.addZones),
		"POST /fence/remove":         command(func(req ZoneName) error { return d.Gate.RemoveZone(req.Name) }),
		"POST /mission":              asking(d.readMission),
		"POST /mission/fly":          command(d.flyMission),
		"POST /mission/share":        answering(d.shareMission),
		"GET /flights":               asking(d.listFlights),
		"GET /flights/{id}":          asking(func(r *http.Request) (*flights.Flight, error) { return d.Flights.Read(r.Context(), r.PathValue("id")) }),
		"GET /flights/{id}/{format}": http.HandlerFunc(d.exportFlight),
	} {
		mux.Handle(prefixed(route), handler)
	}
}

// NewZones are zones to add to the fence.
type NewZones struct {
	Zones []Zone `json:"zones"`
}

// ZoneName names a drawn zone.
type ZoneName struct {
	Name string `json:"name"`
}

func (d *Desk) addZones(req NewZones) error { return d.Gate.AddZones(fenceZones(req.Zones)) }

func fenceZones(zones []Zone) []fence.Zone {
	converted := make([]fence.Zone, len(zones))
	for i, z := range zones {
		converted[i] = fence.Zone(z)
	}
	return converted
}

// FlightList is a page of flights, newest first.
type FlightList struct {
	Flights []flights.Summary `json:"flights"`
	// More is set when there are older ones, which after=ID gives.
	More bool `json:"more"`
}

func (d *Desk) listFlights(r *http.Request) (FlightList, error) {
	ids, err := d.Flights.IDs()
	if after := r.URL.Query().Get("after"); err == nil && after != "" {
		i := slices.Index(ids, after)
		if ids = ids[i+1:]; i < 0 {
			return FlightList{}, errors.New("after names no flight; list them again from the newest")
		}
	}
	list := FlightList{Flights: []flights.Summary{}, More: len(ids) > flightsAPage}
	for _, id := range ids[:min(len(ids), flightsAPage)] {
		list.Flights = append(list.Flights, d.Flights.Summarise(r.Context(), id))
	}
	return list, err
}

func (d *Desk) exportFlight(w http.ResponseWriter, r *http.Request) {
	f, err := d.Flights.Read(r.Context(), r.PathValue("id"))
	if err != nil {
		refuse(w, err)
		return
	}
	data, mediaType, err := f.Export(r.PathValue("format"))
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.ID + "." + r.PathValue("format")}))
	_, _ = w.Write(data) // only a client that has gone makes this fail
}
