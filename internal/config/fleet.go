package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
)

const (
	// defaultSeparation and defaultLease hold wherever there are several vehicles.
	defaultSeparation geo.Meters = 5
	defaultLease                 = 5 * time.Minute

	maxSeparation = 1000
	// padSpacing is the way from one simulated pad to the next, where the separation and the fence allow it.
	padSpacing geo.Meters = 30
	// padSlack is what two pads need beyond the separation, so that both can be used at once.
	padSlack geo.Meters = 8
)

// FleetOptions are the flags for several vehicles.
type FleetOptions struct {
	Vehicles   *int     `toml:"vehicles" group:"Fleet" placeholder:"N" help:"Simulate N vehicles, called drone1 to droneN. Default: 1."`
	Separation *float64 `toml:"separation" group:"Fleet" placeholder:"M" help:"Least distance between aircraft; 0 is off. Default: 5 with several vehicles."`
	Lease      *string  `toml:"lease" group:"Fleet" placeholder:"TIME" help:"How long a silent agent keeps a vehicle to itself; 0 is off. Default: 5m with several vehicles."`

	Tables []VehicleTable `toml:"vehicle" kong:"-"`
}

// FleetSettings is what they come to.
type FleetSettings struct {
	// Size is the number of simulated vehicles that was asked for, or 0.
	Size int
	// Separation and Lease are nil unless they were given.
	Separation *geo.Meters
	Lease      *time.Duration

	// Names, if set, are those of the simulated vehicles.
	Names []string
	// Airspace is shared with vehicles elsewhere, or is nil. With it, a lone vehicle has the defaults of a fleet.
	Airspace airspace.Registry

	tables []table
	// systems are the system ids that were given with the links, by name.
	systems map[string]uint8
	// flagged is set when a flag, and not the file, gave the size.
	flagged bool
}

var _ = declare(area{apply: applyFleet, complete: completeFleet, profile: profileFleet, paths: tablePaths})

func applyFleet(src source, s *Settings) error {
	f := &s.Fleet
	if src.URL != nil {
		f.systems = map[string]uint8{}
		for _, v := range s.Vehicles {
			f.systems[v.ID] = v.System
		}
	}
	if src.Vehicles != nil {
		f.flagged = src.name("vehicles") == flagName("vehicles")
	}
	if src.Separation != nil {
		f.Separation = new(geo.Meters)
	}
	if src.Lease != nil {
		f.Lease = new(time.Duration)
	}
	return errors.Join(
		setInRange(&f.Size, src.Vehicles, 1, maxVehicles, src.name("vehicles")),
		setInRange(f.Separation, src.Separation, 0, maxSeparation, src.name("separation")),
		setParsed(f.Lease, src.Lease, parseSilence, src.name("lease")),
		src.applyTables(s),
	)
}

func completeFleet(s *Settings) error {
	count := len(s.VehicleIDs())
	switch radius, needed := s.Limits.Radius, s.Separation()+padSlack; {
	case s.Sim == nil && s.Fleet.flagged:
		return errors.New("--vehicles applies only to the built-in simulator; add --sim, or give a --url for each vehicle")
	case s.Sim != nil && count > 1 && s.Forward != nil:
		return fmt.Errorf("--forward serves one vehicle, and there are %d; run a daemon for each", count)
	case s.Sim != nil && count > 1 && needed > radius-s.Limits.Margin:
		return fmt.Errorf("simulated pads must be %g m apart for a separation of %g m, and so would lie outside each other's %g m fence; "+
			"raise --geofence-radius, or lower --separation", needed, s.Separation(), radius)
	}
	return s.completeTables()
}

// fleetFlags are in a profile only where they matter, so that a lone vehicle's is as it ever was.
var fleetFlags = []string{"vehicles", "separation", "lease", "vehicle tables"}

func profileFleet(s Settings, p map[string]string) {
	if n := len(s.VehicleIDs()); s.Sim != nil && n > 1 {
		p["vehicles"] = fmt.Sprint(n)
	}
	if s.Separation() != 0 || s.Fleet.Separation != nil {
		p["separation"] = fmt.Sprint(s.Separation())
	}
	if s.Lease() != 0 || s.Fleet.Lease != nil {
		p["lease"] = s.Lease().String()
	}
	addIfSet(p, "vehicle tables", describeTables(s.Fleet.tables))
}

// Separation is the least distance between aircraft, or 0.
func (s Settings) Separation() geo.Meters {
	return fleetDefault(s, s.Fleet.Separation, defaultSeparation)
}

// Lease is how long a silent agent keeps a vehicle, or 0 for no leases.
func (s Settings) Lease() time.Duration { return fleetDefault(s, s.Fleet.Lease, defaultLease) }

func fleetDefault[T any](s Settings, given *T, usual T) (v T) {
	if given != nil {
		return *given
	}
	if s.Fleet.Airspace != nil || s.size() > 1 {
		return usual
	}
	return v
}

func (s Settings) size() int {
	if s.Sim == nil {
		return len(s.Vehicles)
	}
	return cmp.Or(s.Fleet.Size, len(s.Fleet.Names), len(s.Fleet.tables), 1)
}

// VehicleIDs lists the ids of the vehicles that a daemon with these settings has.
func (s Settings) VehicleIDs() []string {
	ids := make([]string, s.size())
	for i := range ids {
		switch {
		case s.Sim == nil:
			ids[i] = s.Vehicles[i].ID
		case i < len(s.Fleet.Names):
			ids[i] = s.Fleet.Names[i]
		case i < len(s.Fleet.tables):
			ids[i] = s.Fleet.tables[i].Name
		case len(ids) == 1:
			ids[i] = DefaultVehicle
		default:
			ids[i] = fmt.Sprint(DefaultVehicle, i+1)
		}
	}
	return ids
}

// Simulated is one vehicle of the built-in simulator.
type Simulated struct {
	ID     string
	Config sim.Config
	Limits safety.Limits
}

// Simulated lays the built-in simulator's vehicles out. The first stands on the usual home, and the others in a square
// to its west and south, row by row.
func (s Settings) Simulated() []Simulated {
	if s.Sim == nil {
		return nil
	}
	ids := s.VehicleIDs()
	list, side := make([]Simulated, len(ids)), int(math.Ceil(math.Sqrt(float64(len(ids)))))
	spacing := max(min(padSpacing, (s.Limits.Radius-s.Limits.Margin)/2), s.Separation()+padSlack)
	var first sim.Home
	for i, id := range ids {
		t := s.Fleet.table(id)
		c := t.simulator(*s.Sim)
		if i == 0 {
			first = c.Pad()
		} else if t.home == nil {
			c.Home = &sim.Home{At: first.At.Offset(-spacing*geo.Meters(i%side), -spacing*geo.Meters(i/side)), AMSL: first.AMSL}
		}
		if i > 0 && t.system == 0 {
			const systems = 250 // the ids above are those of ground stations
			c.SystemID = uint8((int(max(c.SystemID, 1))+i-1)%systems + 1)
		}
		c.Seed, c.Faults.Seed = c.Seed+uint64(i), c.Faults.Seed+uint64(i)
		list[i] = Simulated{ID: id, Config: c, Limits: t.limits(s.Limits)}
	}
	return list
}

// Linked lists the vehicles that are on links, each with its own limits.
func (s Settings) Linked() []gate.VehicleConfig {
	if s.Sim != nil {
		return nil
	}
	list := make([]gate.VehicleConfig, len(s.Vehicles))
	for i, v := range s.Vehicles {
		v.Limits = cmp.Or(v.Limits, new(s.Fleet.table(v.ID).limits(s.Limits)))
		list[i] = v
	}
	return list
}
