package metrics

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"

	"mavgate/internal/gate"
	"mavgate/internal/state"
)

// reading is one number about a vehicle. One that is unknown or stale is left out, and never shown as 0.
type reading struct {
	name, help string
	kind       prometheus.ValueType
	read       func(*state.Snapshot) (value float64, known bool)
}

func truth(yes, known bool) (float64, bool) {
	if yes {
		return 1, known
	}
	return 0, known
}

var readings = []reading{
	{"connected", "1 while the autopilot is heard.", prometheus.GaugeValue, func(s *state.Snapshot) (float64, bool) { return truth(s.Connected(), true) }},
	{"armed", "1 while armed.", prometheus.GaugeValue, func(s *state.Snapshot) (float64, bool) { return truth(s.Armed()) }},
	{"in_air", "1 while off the ground.", prometheus.GaugeValue, func(s *state.Snapshot) (float64, bool) { return truth(s.InAir()) }},
	{"height_meters", "Height above the launch point.", prometheus.GaugeValue, func(s *state.Snapshot) (float64, bool) {
		p, ok := s.Pose()
		return float64(p.Height), ok
	}},
	{"battery_ratio", "Charge, from 0 to 1.", prometheus.GaugeValue, func(s *state.Snapshot) (float64, bool) {
		if b, ok := s.Battery.Fresh(s.Now); ok && b.Percent != nil {
			return float64(*b.Percent) / 100, true
		}
		return 0, false
	}},
	{"link_loss_ratio", "Share of frames lost in the last ten seconds.", prometheus.GaugeValue, func(s *state.Snapshot) (float64, bool) {
		return s.Link.LossPercent / 100, s.Connected()
	}},
	{"frames_total", "Frames received.", prometheus.CounterValue, func(s *state.Snapshot) (float64, bool) { return float64(s.Link.FramesIn), true }},
	{"alerts_total", "Alerts raised.", prometheus.CounterValue, func(s *state.Snapshot) (float64, bool) {
		if n := len(s.Alerts); n > 0 {
			return float64(s.Alerts[n-1].ID), true
		}
		return 0, true
	}},
}

func vehicles(g *gate.Gate) prometheus.Collector {
	const prefix = "mavgate_vehicle_"
	descriptions := make([]*prometheus.Desc, len(readings))
	for i, r := range readings {
		descriptions[i] = prometheus.NewDesc(prefix+r.name, r.help, []string{"vehicle"}, nil)
	}
	control := prometheus.NewDesc(prefix+"control", "1 for whoever has the aircraft.", []string{"vehicle", "owner"}, nil)
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, view := range g.Views() {
			s := view.Snapshot()
			for i, r := range readings {
				if value, known := r.read(&s); known {
					out <- prometheus.MustNewConstMetric(descriptions[i], r.kind, value, s.ID)
				}
			}
			out <- prometheus.MustNewConstMetric(control, prometheus.GaugeValue, 1, s.ID, string(cmp.Or(s.Commander(), "agent")))
		}
	})
}
