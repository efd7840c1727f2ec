package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/config"
	"mavgate/internal/gate"
	"mavgate/internal/tools"
	"mavgate/internal/transport"
)

// listenFor spans two heartbeats.
const listenFor = 2500 * time.Millisecond

// Search is the places where a vehicle may be.
type Search struct {
	URLs  []string
	Ports []string
}

// Usual is where SITL, a Wi-Fi bridge, a cable and a telemetry radio put one.
func Usual() Search {
	return Search{URLs: []string{"udpin://0.0.0.0:14540", "udpin://0.0.0.0:14550", "tcpout://127.0.0.1:5760"}, Ports: transport.SerialPorts()}
}

var usualBauds = []int{57600, 115200, 921600}

type heard struct {
	link    transport.Endpoint
	vehicle *gate.Overheard
	// problem is why the link could not be opened, or kept open.
	problem string
}

func hear(ctx context.Context, link transport.Endpoint, key []byte) heard {
	ctx, cancel := context.WithTimeout(ctx, listenFor)
	defer cancel()
	vehicle, stats, err := gate.Overhear(ctx, link, key)
	h := heard{link: link, vehicle: vehicle}
	if err != nil {
		h.problem = err.Error()
	} else if strings.HasPrefix(link.String(), "serial:") { // on any other link, being down only means that nobody is there
		h.problem = stats.Problem
	}
	return h
}

func hearURL(ctx context.Context, url string, key []byte) heard {
	link, err := transport.Parse(url)
	if err != nil {
		return heard{problem: err.Error()}
	}
	return hear(ctx, link, key)
}

// each runs look for every place at once.
func each(places []string, look func(string) heard) []heard {
	all := make([]heard, len(places))
	var running sync.WaitGroup
	for i, place := range places {
		running.Go(func() { all[i] = look(place) })
	}
	running.Wait()
	return all
}

func (w Search) run(ctx context.Context, key []byte) []heard {
	return each(slices.Concat(w.URLs, w.Ports), func(place string) (h heard) {
		if slices.Contains(w.URLs, place) {
			return hearURL(ctx, place, key)
		}
		for _, baud := range usualBauds {
			if h = hearURL(ctx, fmt.Sprint("serial://", place, ":", baud), key); h.vehicle != nil || h.problem != "" {
				break
			}
		}
		return h
	})
}

// search looks for vehicles, and examines the one if there is only one.
func (r *report) search(ctx context.Context, where Search, s config.Settings) {
	var found []heard
	for _, h := range where.run(ctx, s.SigningKey) {
		switch {
		case h.vehicle != nil:
			found = append(found, h)
			r.add("search", tools.Fine, "", "%s is on %s; use it with: mavgate serve --url %s", describe(h.vehicle), h.link, h.link)
		case h.problem != "":
			r.add("search", tools.Warning, "a vehicle there cannot be heard until that is mended", "%s", h.problem)
		}
	}
	switch {
	case len(found) == 0:
		r.add("search", tools.Warning, "power the vehicle and name its link with --url, or try mavgate serve --sim",
			"no autopilot's heartbeat on %s", strings.Join(slices.Concat(where.URLs, where.Ports), ", "))
	case slices.ContainsFunc(found, func(h heard) bool { return *h.vehicle != *found[0].vehicle }): // PX4 sends to two ports
		r.add("link", tools.Warning, "name one with --url", "several vehicles are heard, so none was examined")
	case !r.armed(found[0]):
		s.Vehicles = []gate.VehicleConfig{{ID: config.DefaultVehicle, Endpoint: found[0].link}}
		r.vehicles(ctx, s)
	}
}

func (r *report) serialPorts(ports []string) {
	if len(ports) == 0 {
		r.add("serial ports", tools.Fine, "", "none is plugged in")
		return
	}
	r.add("serial ports", tools.Fine, "", "%s", strings.Join(ports, ", "))
}
