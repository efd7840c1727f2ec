package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"mavgate/internal/fence"
	"mavgate/internal/gate"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// VehicleTable is one [[vehicle]] table of the settings file. What it leaves out is as for the whole daemon.
type VehicleTable struct {
	Name   string  `toml:"name"`
	URL    *string `toml:"url"`
	System *int    `toml:"system"`
	// Firmware and Home count when the vehicle is simulated.
	Firmware *string `toml:"firmware"`
	Home     *string `toml:"home"`

	ReadOnly       *bool    `toml:"read_only"`
	MaxAltitude    *float64 `toml:"max_altitude"`
	GeofenceRadius *float64 `toml:"geofence_radius"`
	MaxSpeed       *float64 `toml:"max_speed"`
	Geofence       *string  `toml:"geofence"`
	Endurance      *string  `toml:"endurance"`
}

// table is a VehicleTable that has been read.
type table struct {
	VehicleTable
	system   uint8
	firmware *sim.Firmware
	home     *sim.Home
	zones    *fence.Fence
	// own holds the limits that it gives, and 0 for the others.
	own safety.Limits
}

func tablePaths(o *Options) (paths []*string) {
	for _, t := range o.Tables {
		paths = append(paths, t.Geofence)
	}
	return paths
}

// applyTables reads the file's tables. A stronger source's limit can lower a vehicle's own, and never raises it.
func (src source) applyTables(s *Settings) error {
	for i := range s.Fleet.tables {
		own := &s.Fleet.tables[i].own
		lower(&own.MaxAltitude, src.MaxAltitude)
		lower(&own.Radius, src.GeofenceRadius)
		lower(&own.MaxSpeed, src.MaxSpeed)
	}
	if len(src.Tables) > maxVehicles {
		return fmt.Errorf("%s: %d tables; give at most %d", src.name("vehicle"), len(src.Tables), maxVehicles)
	}
	var links []gate.VehicleConfig
	for i, given := range src.Tables {
		t, link, err := readTable(given)
		if err == nil && s.Fleet.table(t.Name).Name != "" {
			err = errTwoNamed(t.Name)
		}
		if err != nil {
			return fmt.Errorf("%s, table %d: %w", src.name("vehicle"), i+1, err)
		}
		if s.Fleet.tables = append(s.Fleet.tables, t); link != nil {
			links = append(links, gate.VehicleConfig{ID: t.Name, Endpoint: link})
		}
	}
	switch {
	case links == nil:
	case src.URL != nil || src.Sim != nil:
		return fmt.Errorf("%s: a table gives a url, and so does url or sim above; give the links in one place", src.name("vehicle"))
	default:
		s.Vehicles, s.Sim = links, nil
	}
	return nil
}

func lower[T ~float64](own *T, stronger *float64) {
	if stronger != nil && *stronger > 0 {
		*own = min(*own, T(*stronger))
	}
}

func readTable(given VehicleTable) (t table, link transport.Endpoint, err error) {
	t.VehicleTable = given
	if err := checkVehicleName(t.Name); err != nil {
		return t, nil, err
	}
	for key, v := range map[string]*float64{"max_altitude": t.MaxAltitude, "geofence_radius": t.GeofenceRadius, "max_speed": t.MaxSpeed} {
		if v != nil && !(*v > 0) {
			return t, nil, fmt.Errorf("%s is %g; give a positive number", key, *v)
		}
	}
	var fenceErr error
	if t.Geofence != nil {
		_, t.zones, fenceErr = ReadFence(*t.Geofence)
	}
	return t, link, errors.Join(fenceErr,
		setParsed(&link, t.URL, transport.Parse, "url"),
		setInRange(&t.system, t.System, 1, 255, "system"),
		setParsed(&t.firmware, t.Firmware, func(name string) (*sim.Firmware, error) {
			f, err := sim.ParseFirmware(name)
			return &f, err
		}, "firmware"),
		setParsed(&t.home, t.Home, parseHome, "home"),
		setLimit(&t.own.MaxAltitude, t.MaxAltitude, "max_altitude"),
		setLimit(&t.own.Radius, t.GeofenceRadius, "geofence_radius"),
		setLimit(&t.own.MaxSpeed, t.MaxSpeed, "max_speed"),
		setParsed(&t.own.Endurance, t.Endurance, parseEndurance, "endurance"),
	)
}

// table gives the zero table for a vehicle that has none.
func (f FleetSettings) table(id string) table {
	if i := slices.IndexFunc(f.tables, func(t table) bool { return t.Name == id }); i >= 0 {
		return f.tables[i]
	}
	return table{}
}

func (t table) limits(l safety.Limits) safety.Limits {
	replace(&l.MaxAltitude, t.own.MaxAltitude)
	replace(&l.Radius, t.own.Radius)
	replace(&l.MaxSpeed, t.own.MaxSpeed)
	replace(&l.Endurance, t.own.Endurance)
	l.ReadOnly = l.ReadOnly || t.ReadOnly != nil && *t.ReadOnly
	for _, z := range t.zones.Zones() {
		l.Zones = l.Zones.With(z)
	}
	return l
}

func replace[T comparable](dst *T, v T) {
	if v != *new(T) {
		*dst = v
	}
}

func (t table) simulator(c sim.Config) sim.Config {
	replace(&c.Home, t.home)
	replace(&c.SystemID, t.system)
	if t.firmware != nil && *t.firmware != c.Firmware {
		c.Firmware, c.Params = *t.firmware, nil // they are the other firmware's
	}
	return c
}

func (s *Settings) completeTables() error {
	ids := s.VehicleIDs()
	for _, t := range s.Fleet.tables {
		if s.Sim == nil && t.URL == nil && !slices.Contains(ids, t.Name) {
			return fmt.Errorf("the settings file has a table for the vehicle %q, which has no link; give it a url, or add --url %s=URL", t.Name, t.Name)
		}
		err := t.limits(s.Limits).Validate()
		if err == nil && s.Sim != nil && t.home != nil {
			err = checkSimulator(t.simulator(*s.Sim))
		}
		if err != nil {
			return fmt.Errorf("the vehicle %q: %w", t.Name, err)
		}
	}
	for i := range s.Vehicles {
		v := &s.Vehicles[i]
		replace(&v.System, s.Fleet.table(v.ID).system)
		replace(&v.System, s.Fleet.systems[v.ID])
	}
	return checkDistinct(ids, s.Vehicles)
}

// describeTables tells tables apart by what they enforce.
func describeTables(tables []table) string {
	if len(tables) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, t := range tables {
		c := t.simulator(sim.Config{})
		fmt.Fprintln(sum, t.Name, t.system, c.Firmware, c.Home, t.own, t.limits(safety.Limits{}).ReadOnly, describeZones(t.zones))
	}
	return fmt.Sprintf("%d, fingerprint %x", len(tables), sum.Sum(nil)[:8])
}
