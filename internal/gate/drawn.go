package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mavgate/internal/audit"
	"mavgate/internal/fence"
	"mavgate/internal/geo"
	"mavgate/internal/state"
	"mavgate/internal/textfile"
)

const (
	drawnFile     = "fence.json"
	drawnVersion  = 1
	maxDrawnBytes = 4 << 20
)

// drawn is the zones that the operator has added to the daemon's own. They bind every vehicle, and outlast a restart.
type drawn struct {
	zones atomic.Pointer[fence.Fence]

	// Only the first vehicle's are used. lost is set from a start that could not read the file until it has been read.
	editing sync.Mutex
	lost    bool
}

type drawnDocument struct {
	Version int         `json:"version"`
	Zones   []drawnZone `json:"zones"`
}

type drawnZone struct {
	Name     string       `json:"name"`
	KeepIn   bool         `json:"keep_in"`
	Vertices []geo.LatLon `json:"vertices,omitempty"`
	Centre   geo.LatLon   `json:"centre,omitzero"`
	Radius   geo.Meters   `json:"radius_m,omitempty"`
}

func (c *craft) drawnZones() *fence.Fence { return kept[drawn](c).zones.Load() }

// Zones gives the vehicle's zones by where they come from: the settings, the approved envelope and the operator's drawing.
func (v View) Zones() (settings, envelope, drawing []fence.Zone) {
	s := v.Snapshot()
	settings = v.craft.base.Zones.Zones()
	return settings, v.craft.approved(&s).Zones.Zones()[len(settings):], v.craft.drawnZones().Zones()
}

// AddZones narrows every vehicle's fence. The monitor stops a flight that was about to cross a new edge.
func (g *Gate) AddZones(zones []fence.Zone) error {
	if len(zones) == 0 {
		return errors.New("no zone is given; draw one, or give its vertices")
	}
	return g.redraw(func(old []fence.Zone) ([]fence.Zone, string, error) {
		var added []string
		for _, z := range zones {
			z.Name = unusedName(fence.CleanName(z.Name), old)
			old, added = append(old, z), append(added, describeZone(z))
		}
		return old, "the operator added " + strings.Join(added, ", "), nil
	})
}

// RemoveZone takes away a zone that AddZones added.
func (g *Gate) RemoveZone(name string) error {
	return g.redraw(func(old []fence.Zone) ([]fence.Zone, string, error) {
		i := slices.IndexFunc(old, func(z fence.Zone) bool { return z.Name == name })
		if i < 0 {
			return nil, "", fmt.Errorf("no drawn zone is called %.80q; those from --geofence go only with a restart", name)
		}
		what := "the operator removed " + describeZone(old[i])
		return slices.Delete(old, i, i+1), what, nil
	})
}

func describeZone(z fence.Zone) string {
	if z.KeepIn {
		return fmt.Sprintf("the keep-in zone %q", z.Name)
	}
	return fmt.Sprintf("the keep-out zone %q", z.Name)
}

// unusedName numbers a name that is empty or taken, since a zone is removed by its name.
func unusedName(wanted string, zones []fence.Zone) string {
	name, stem := wanted, fmt.Sprintf("%.70s", wanted)
	if stem == "" {
		stem = "zone"
	}
	for n := 1; name == "" || slices.ContainsFunc(zones, func(z fence.Zone) bool { return z.Name == name }); n++ {
		name = fence.CleanName(fmt.Sprintf("%s %d", stem, n))
	}
	return name
}

// redraw puts a change on the disk before it binds, so that what the operator sees is what a restart brings back.
func (g *Gate) redraw(change func([]fence.Zone) (zones []fence.Zone, what string, err error)) error {
	first := kept[drawn](g.crafts[0])
	first.editing.Lock()
	defer first.editing.Unlock()
	stored, err := g.loadDrawn()
	if err != nil {
		return err // it may hold zones that would be lost
	}
	zones, what, err := change(merged(stored.Zones(), first.zones.Load().Zones()))
	if err != nil {
		return err
	}
	whole, err := g.checkDrawn(zones)
	if err != nil {
		return err
	}
	if err := g.saveDrawn(documentOf(whole)); err != nil {
		return fmt.Errorf("the fence is unchanged, since it could not be saved: %w; free or mend the disk", err)
	}
	g.bindDrawn(whole, what)
	return nil
}

// merged loses neither a zone that was written into the file by hand, nor one that binds and has gone from it.
func merged(stored, binding []fence.Zone) []fence.Zone {
	for _, z := range binding {
		if !slices.ContainsFunc(stored, func(s fence.Zone) bool { return s.Name == z.Name }) {
			stored = append(stored, z)
		}
	}
	return stored
}

func documentOf(zones *fence.Fence) drawnDocument {
	document := drawnDocument{Version: drawnVersion, Zones: []drawnZone{}}
	for _, z := range zones.Zones() {
		document.Zones = append(document.Zones, drawnZone(z))
	}
	return document
}

// bindDrawn is called while editing.
func (g *Gate) bindDrawn(zones *fence.Fence, what string) {
	kept[drawn](g.crafts[0]).lost = false
	for _, c := range g.crafts {
		kept[drawn](c).zones.Store(zones)
		c.Alert("geofence.changed", what)
	}
	g.recordSoon(audit.Record{Kind: "event", Caller: string(state.Operator), Outcome: "geofence.drawn", Message: what, Detail: documentOf(zones).Zones})
}

// recoverDrawn reads the file again if the start could not, so that agents never get back a vehicle without its zones.
func (g *Gate) recoverDrawn() error {
	if len(g.crafts) == 0 {
		return nil
	}
	first := kept[drawn](g.crafts[0])
	first.editing.Lock()
	defer first.editing.Unlock()
	if !first.lost {
		return nil
	}
	zones, err := g.loadDrawn()
	if err != nil {
		return fmt.Errorf("nothing is released, since %w", err)
	}
	g.bindDrawn(zones, fmt.Sprintf("%s was read again; drawn zones that now bind: %d", drawnFile, len(zones.Zones())))
	return nil
}

// checkDrawn also refuses zones that leave a vehicle no ground in common with those of the settings.
func (g *Gate) checkDrawn(zones []fence.Zone) (*fence.Fence, error) {
	if len(zones) == 0 {
		return nil, nil
	}
	checked := map[*fence.Fence]bool{nil: true}
	for _, c := range g.crafts {
		if own := c.base.Zones; !checked[own] {
			checked[own] = true
			if _, err := fence.New(append(own.Zones(), zones...)); err != nil {
				return nil, err
			}
		}
	}
	return fence.New(zones)
}

func (g *Gate) saveDrawn(document drawnDocument) error {
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return textfile.Replace(filepath.Join(g.stateDir, drawnFile), append(data, '\n'), true)
}

func (g *Gate) loadDrawn() (*fence.Fence, error) {
	path := filepath.Join(g.stateDir, drawnFile)
	data, err := textfile.ReadFile(path, maxDrawnBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var zones *fence.Fence
	if err == nil {
		zones, err = parseDrawn(data)
	}
	if err != nil {
		return nil, fmt.Errorf("the drawn zones in %s cannot be read (%w); mend or remove that file", path, err)
	}
	return zones, nil
}

func parseDrawn(data []byte) (*fence.Fence, error) {
	var document drawnDocument
	switch err := json.Unmarshal(data, &document); {
	case err != nil:
		return nil, err
	case document.Version != drawnVersion:
		return nil, fmt.Errorf("it has version %d, and this mavgate reads version %d", document.Version, drawnVersion)
	case len(document.Zones) == 0:
		return nil, nil
	}
	zones := make([]fence.Zone, len(document.Zones))
	for i, z := range document.Zones {
		zones[i] = fence.Zone(z)
	}
	return fence.New(zones)
}

// restoreFence locks agents out when the zones are lost. It does not stop the start, as an aircraft may be in the air.
func (g *Gate) restoreFence(c *craft) {
	zones, err := g.loadDrawn()
	if err != nil {
		kept[drawn](g.crafts[0]).lost = true
		c.Lock(err.Error())
	} else if zones != nil && c == g.crafts[0] {
		g.log.Info("the zones that were drawn in the console still bind", "zones", len(zones.Zones()))
	}
	kept[drawn](c).zones.Store(zones)
}
