package config

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"mavgate/internal/fence"
	"mavgate/internal/fence/fencefile"
)

func (src source) applyFence(s *Settings) error {
	set(&s.Limits.Clamp, src.ClampAltitude)
	err := setLimit(&s.Limits.Margin, src.FenceMargin, src.name("fence-margin"))
	if src.LocalFence != nil {
		return errors.Join(err, src.applyLocalFence(s))
	}
	if src.Geofence == nil {
		return err
	}
	file, zones, fileErr := ReadFence(*src.Geofence)
	if fileErr != nil {
		return errors.Join(err, fmt.Errorf("%s: %w", src.name("geofence"), fileErr))
	}
	s.Limits.Zones, s.FenceNotes = zones, file.Notes
	return err
}

func (src source) applyLocalFence(s *Settings) error {
	if src.Geofence != nil {
		return fmt.Errorf("%s and %s are both given; put all the zones in one of them", src.name("local-fence"), src.name("geofence"))
	}
	zones, err := fencefile.ReadLocal(*src.LocalFence)
	if err != nil {
		return fmt.Errorf("%s: %w", src.name("local-fence"), err)
	}
	s.Limits.Zones, s.FenceNotes = zones, nil
	return nil
}

// ReadFence reads a fence file and judges its geometry. When that is wrong, it still returns what
// it has read.
func ReadFence(path string) (fencefile.File, *fence.Fence, error) {
	file, err := fencefile.Read(path)
	if err != nil {
		return file, nil, err
	}
	zones, err := fence.New(file.Zones)
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, zones, nil
}

// describeZones tells fences apart by what they enforce, whatever their files are called.
func describeZones(f *fence.Fence) string {
	zones := f.Zones()
	if len(zones) == 0 {
		return "none"
	}
	var keepIn int
	sum := sha256.New()
	for _, z := range zones {
		fmt.Fprintf(sum, "%#v", z) // exact, where the String of a point rounds
		if z.KeepIn {
			keepIn++
		}
	}
	return fmt.Sprintf("%d keep-in and %d keep-out, fingerprint %x", keepIn, len(zones)-keepIn, sum.Sum(nil)[:8])
}

// Warnings are what the operator should know of settings that are valid.
func (s Settings) Warnings() []string {
	var warnings []string
	for _, note := range s.FenceNotes {
		warnings = append(warnings, "geofence file: "+note)
	}
	if warning := s.excludedHome(); warning != "" {
		warnings = append(warnings, warning)
	}
	return warnings
}

// excludedHome foresees the refusal of every launch. Only the simulator's home is known so early.
func (s Settings) excludedHome() string {
	if s.Sim == nil || s.Sim.Indoor || s.Limits.Zones == nil { // indoors it is wherever its origin is set
		return ""
	}
	core, err := idleSimulator(*s.Sim)
	if err != nil {
		return err.Error()
	}
	home := core.Truth().Position
	clearance, zone := s.Limits.Zones.Clearance(home)
	if clearance >= 0 {
		return ""
	}
	remedy := "start it inside the fence with --home LAT,LON,ALT"
	if swapped, _ := s.Limits.Zones.Clearance(home.Swapped()); swapped >= 0 && zone.KeepIn {
		remedy = "the file's latitudes and longitudes look swapped"
	}
	return fmt.Sprintf("the geofence excludes the simulator's home: %s is %.0f m on the wrong side of %q, so no launch will be allowed; %s",
		home, -clearance, zone.Name, remedy)
}
