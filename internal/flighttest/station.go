package flighttest

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Station sends a message as another ground station does, on a link of its own.
func (f *Flight) Station(m mav.Message) {
	f.Sim.Inject(mavlink.Address{System: 254, Component: 190}, m)
}

// Upload replaces the vehicle's mission from another ground station.
func (f *Flight) Upload(items []mav.MissionItemInt) {
	f.Station(&mav.MissionCount{TargetSystem: 1, TargetComponent: 1, Count: uint16(len(items))})
	for seq, item := range items {
		item.TargetSystem, item.TargetComponent, item.Seq = 1, 1, uint16(seq)
		f.Station(&item)
	}
}
