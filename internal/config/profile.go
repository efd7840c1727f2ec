package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SimURL is the name of the built-in simulator's link.
func (s Settings) SimURL() string { return "sim://" + s.Sim.Firmware.String() }

// Profile is the link and the limits as text, by flag name. A daemon publishes it, so that a client
// can tell whether that daemon is the one it wants. Simulator tuning is there only where it is not
// the default.
func (s Settings) Profile() map[string]string {
	l := s.Limits
	p := map[string]string{
		"url":             s.links(),
		"target-system":   "any",
		"system-id":       fmt.Sprint(s.SystemID),
		"signing-key":     "none",
		"allow-control":   fmt.Sprint(!l.ReadOnly),
		"max-altitude":    fmt.Sprint(l.MaxAltitude),
		"min-altitude":    fmt.Sprint(l.MinAltitude),
		"geofence-radius": fmt.Sprint(l.Radius),
		"max-speed":       fmt.Sprint(l.MaxSpeed),
		"min-battery":     fmt.Sprint(l.MinBattery),
		"waive":           cmp.Or(strings.Join(l.Waive, ","), "none"),

		"geofence":          describeZones(l.Zones),
		"fence-margin":      fmt.Sprint(l.Margin),
		"clamp-altitude":    fmt.Sprint(l.Clamp),
		"approval":          byConfirm,
		"trust-elicitation": fmt.Sprint(s.TrustElicitation),
		"return-battery":    fmt.Sprint(l.ReturnBattery),
		"land-battery":      fmt.Sprint(l.LandBattery),
		"silence":           l.Silence.String(),
		"forward":           "none",
		"forward-control":   fmt.Sprint(s.ForwardControl),
	}
	if l.Operator {
		p["approval"] = byOperator
	}
	s.addMissions(p)
	for _, a := range areas {
		if a.profile != nil {
			a.profile(s, p)
		}
	}
	addIfSet(p, "forward", s.Forward)
	addIfSet(p, "target-system", s.TargetSystem)
	if s.SigningKey != nil {
		// A model may be shown this. Four bytes tell keys apart.
		sum := sha256.Sum256(s.SigningKey)
		p["signing-key"] = fmt.Sprintf("fingerprint %x", sum[:4])
	}
	if s.Sim != nil {
		s.addSimTuning(p)
	}
	return p
}

func (s Settings) addSimTuning(p map[string]string) {
	c := s.Sim
	if c.Speed != 1 {
		addIfSet(p, "speed", c.Speed)
	}
	addIfSet(p, "seed", c.Seed)
	addIfSet(p, "indoor", c.Indoor)
	addIfSet(p, "loss", c.Faults.Loss)
	addIfSet(p, "duplicate", c.Faults.Duplicate)
	addIfSet(p, "reorder", c.Faults.Reorder)
	addIfSet(p, "delay", c.Faults.Delay)
	addIfSet(p, "jitter", c.Faults.Jitter)
	if c.Home != nil {
		p["home"] = fmt.Sprintf("%v,%v,%v", c.Home.At.Lat, c.Home.At.Lon, c.Home.AMSL)
	}
	if w := c.Wind; w.Speed > 0 || w.Gust > 0 {
		p["wind"] = fmt.Sprintf("%v,%v,%v", w.Speed, w.From, w.Gust)
	}
	for name, value := range c.Params {
		p["sim-param "+name] = fmt.Sprint(value)
	}
}

func addIfSet[T comparable](p map[string]string, flag string, v T) {
	if v != *new(T) {
		p[flag] = fmt.Sprint(v)
	}
}

func (s Settings) links() string {
	if s.Sim != nil {
		return s.SimURL()
	}
	links := make([]string, len(s.Vehicles))
	for i, v := range s.Vehicles {
		links[i] = v.Endpoint.String()
		if v.System != s.TargetSystem {
			links[i] = fmt.Sprintf("%s@%d=%s", v.ID, v.System, links[i])
		} else if v.ID != DefaultVehicle {
			links[i] = v.ID + "=" + links[i]
		}
	}
	slices.Sort(links)
	return strings.Join(links, " ")
}

// Differences words each way in which a running daemon's profile is not what s asks for.
func (s Settings) Differences(running map[string]string) []string {
	var found []string
	wanted := s.Profile()
	for _, flag := range fleetFlags {
		if wanted[flag] == "" && running[flag] != "" {
			wanted[flag] = "the default"
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(wanted)) {
		if running[flag] != wanted[flag] {
			found = append(found, fmt.Sprintf("%s is %s there and %s here", flag, cmp.Or(running[flag], "the default"), wanted[flag]))
		}
	}
	return found
}
