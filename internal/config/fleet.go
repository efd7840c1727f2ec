package config

// FleetOptions are the flags for several vehicles.
type FleetOptions struct{}

// FleetSettings is what they come to.
type FleetSettings struct{}

// VehicleIDs lists the ids of the vehicles that a daemon with these settings has.
func (s Settings) VehicleIDs() []string {
	if s.Sim != nil {
		return []string{DefaultVehicle}
	}
	ids := make([]string, len(s.Vehicles))
	for i, v := range s.Vehicles {
		ids[i] = v.ID
	}
	return ids
}
