package flighttest

import (
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/perception"
	"mavgate/internal/perception/simulated"
	"mavgate/internal/sim"
	"mavgate/internal/sim/scene"
	"mavgate/internal/state"
	"mavgate/internal/tools"
)

// PersonDistance is what the rigs here keep from people.
const PersonDistance geo.Meters = 5

// Fit gives the vehicle a camera, and this pilot tools that see by it, until remove is called.
func (p *Pilot) Fit(rig perception.Rig) (remove func()) {
	p.T.Helper()
	eyes, catalog, session := &perception.Eyes{}, p.catalog, p.session
	p.must(eyes.Fit(p.Gate, "", rig))
	p.catalog = tools.New(p.Gate, tools.Options{Eyes: eyes})
	shutDown := p.shutDown
	p.shutDown = func() {} // the gate outlasts this client, whose test may be one of many on it
	p.join(p.catalog)
	p.shutDown = shutDown
	return func() {
		p.catalog, p.session = catalog, session
		p.Gate.See(p.Gate.Views()[0], state.People{})
	}
}

// Place puts objects round the simulator's pad, in place of any others.
func (f *Flight) Place(s *scene.Scene) { f.Sim.SetScene(s.Build(), f.Start.At) }

// Rig is the simulator's camera on a scene.
func (f *Flight) Rig(s *scene.Scene, o simulated.Options) perception.Rig {
	f.Place(s)
	rig := simulated.Rig(f.Sim.Sight, o)
	rig.PersonDistance = PersonDistance
	return rig
}

// ImaginedRig is a fixed camera for a vehicle whose truth is not to be had. It draws a scene round where the vehicle now stands, from the pose that it reports.
func (p *Pilot) ImaginedRig(s *scene.Scene) perception.Rig {
	view, solid, pad := p.Gate.Views()[0], s.Build(), p.Where().At
	rig := simulated.Rig(func() (*scene.Solid, scene.Eye, time.Duration) {
		now := view.Snapshot()
		at, lean := now.Position.Value, now.Attitude.Value
		east, north := pad.To(at.At)
		eye := scene.Eye{East: float64(east), North: float64(north), Up: float64(max(at.Height, 0).Raised(sim.CameraHeight)), Yaw: lean.Yaw.Radians()}
		return solid, eye.Leaning(lean.Roll.Radians(), lean.Pitch.Radians(), sim.FixedCameraPitch.Radians()), now.Uptime
	}, simulated.Options{Fixed: true})
	rig.PersonDistance = PersonDistance
	return rig
}
