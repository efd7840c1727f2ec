// Package rehearse flies a mission on a private simulator, and draws it. The simulator has the firmware's stock
// parameters, calm air and level ground, so what comes out is an estimate.
package rehearse

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/state"
)

// Longest is how much of a flight is rehearsed.
const Longest = 4 * time.Hour

// Input is a mission and the state that it starts from.
type Input struct {
	// Firmware is "ardupilot" or "px4".
	Firmware string
	// Launch is what the mission's heights count from.
	Launch state.Place
	Here   state.Point
	Flying bool
	// BatteryPercent is nil when it is unknown, and a full battery is then assumed.
	BatteryPercent *float64
	// Endurance is the hover time on a full battery. With 0 the battery is left out.
	Endurance time.Duration
	// Stages are uploaded and flown in turn, in the firmware's own numbering. Each ends hovering, or the last with a landing.
	Stages [][]mav.MissionItemInt
	// Route is only drawn.
	Route  state.Route
	Limits safety.Limits
	// Anchor is the centre of the geofence's radius.
	Anchor geo.LatLon
}

// InputOf is the rehearsal of a preview that has stages, and says where its endurance comes from.
func InputOf(p *gate.Preview) (_ Input, enduranceBasis string) {
	s := &p.State
	in := Input{Firmware: s.Identity.Firmware, Launch: action.LaunchPoint(s), Flying: s.Flying(), Stages: p.Stages, Limits: p.Limits, Anchor: *s.Anchor,
		Here: state.Point{LatLon: s.Position.Value.At, Height: s.Position.Value.Height}, Route: state.Route{Waypoints: p.Mission.Waypoints, Ending: p.Mission.Ending}}
	if battery, ok := s.Battery.Fresh(s.Now); ok {
		in.BatteryPercent = battery.Percent
	}
	in.Endurance, enduranceBasis = safety.Endurance(s, p.Limits)
	return in, enduranceBasis
}

// Result is how a rehearsal went. As JSON it is fit for a tool's result.
type Result struct {
	Finished bool `json:"finished"`
	// Problem says why it did not finish.
	Problem  string        `json:"problem,omitempty"`
	Duration time.Duration `json:"-"`
	Seconds  float64       `json:"duration_s"`
	// Distance is over the ground.
	Distance geo.Meters `json:"distance_m"`
	// BatteryPercent is what is left, and nil unless both the charge and the endurance were known.
	BatteryPercent *float64   `json:"battery_end_percent"`
	BatteryUsed    *float64   `json:"battery_used_percent"`
	Closest        []Approach `json:"closest"`
	Notes          []string   `json:"notes,omitempty"`
	Track          []Sample   `json:"-"`
}

// Sample is one moment of the flight. There are ten a second.
type Sample struct {
	state.Point
	Time  time.Duration
	Speed geo.Speed
	// Flown is the distance so far.
	Flown   geo.Meters
	Battery float64
}

// Fly rehearses a mission. A mission that goes wrong is a Result; an error, which is a *fault.Fault, means that
// there was no rehearsal.
func Fly(ctx context.Context, in Input) (Result, error) {
	config, err := in.simulator()
	var p *pilot
	if err == nil {
		p, err = newPilot(config)
	}
	if err != nil {
		return Result{}, fault.New(fault.Unsupported, "check the mission without a rehearsal", "the mission cannot be rehearsed: %v", err)
	}
	if in.Flying {
		err = p.climbTo(ctx, in.Here.Height)
	}
	if err == nil {
		p.begin(in.charge())
	} else if ctx.Err() == nil {
		return Result{}, fault.From(fmt.Errorf("the simulator could not take the vehicle's place: %w", err))
	}
	for i := 0; i < len(in.Stages) && err == nil; i++ {
		if err = p.fly(ctx, in.Stages[i]); err != nil && len(in.Stages) > 1 {
			err = fmt.Errorf("%w (in part %d of %d)", err, i+1, len(in.Stages))
		}
	}
	if ctx.Err() != nil {
		return Result{}, fault.New(fault.Cancelled, "try again, or rehearse a shorter mission", "the call ended before the rehearsal did")
	}
	return in.result(p.track, !p.truth.InAir, err), nil
}

// simulator puts the vehicle's own home where the real one is now. The ground is level, so heights still hold.
func (in Input) simulator() (sim.Config, error) {
	firmware, err := sim.ParseFirmware(in.Firmware)
	if err != nil {
		return sim.Config{}, err
	}
	if len(in.Stages) == 0 {
		return sim.Config{}, errors.New("it has no items")
	}
	if !geo.Finite(in.Here.Height) {
		return sim.Config{}, errors.New("the vehicle's height is not known")
	}
	endurance := in.Endurance
	if endurance <= 0 {
		endurance = sim.MaxEndurance
	}
	name, capacity := firmware.Battery(min(max(endurance, sim.MinEndurance), sim.MaxEndurance))
	return sim.Config{Firmware: firmware, Boot: sim.BootWarm, Home: &sim.Home{At: in.start().LatLon, AMSL: in.Launch.AMSL},
		Params: map[string]float64{name: capacity}}, nil
}

func (in Input) start() state.Point {
	switch {
	case in.Flying:
		return in.Here
	case in.Here.LatLon == geo.LatLon{}:
		return state.Point{LatLon: in.Launch.At}
	}
	return state.Point{LatLon: in.Here.LatLon}
}

func (in Input) knowsCharge() bool {
	return in.Endurance > 0 && in.BatteryPercent != nil && geo.Finite(*in.BatteryPercent)
}

func (in Input) charge() float64 {
	if !in.knowsCharge() {
		return 100
	}
	return *in.BatteryPercent
}

func (in Input) result(track []Sample, landed bool, problem error) Result {
	end := track[len(track)-1]
	r := Result{Finished: problem == nil, Duration: end.Time, Seconds: math.Round(end.Time.Seconds()), Distance: geo.Meters(math.Round(float64(end.Flown))),
		Closest: in.approaches(track, landed), Track: track}
	if problem != nil {
		r.Problem = fmt.Sprintf("after %s, %v", clock(end.Time), problem)
	}
	if in.Endurance <= 0 {
		r.Notes = append(r.Notes, "the battery is left out, since the operator has not given the endurance (--endurance)")
		return r
	}
	r.BatteryUsed = new(tenths(track[0].Battery - end.Battery))
	if !in.knowsCharge() {
		r.Notes = append(r.Notes, "the battery's charge is unknown, so the rehearsal began with a full one")
		return r
	}
	r.BatteryPercent = new(tenths(end.Battery))
	for _, s := range track {
		if limit := in.Limits.ReturnBattery; limit > 0 && s.Battery <= limit {
			r.Notes = append(r.Notes, fmt.Sprintf("after %s the battery is down to %g%%, where mavgate ends a mission and flies home; the rehearsal flew on", clock(s.Time), limit))
			break
		}
	}
	return r
}

func tenths(v float64) float64 { return math.Floor(v*10+0.5) / 10 }

func clock(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	if seconds < 60 {
		return fmt.Sprintf("%d s", seconds)
	}
	return fmt.Sprintf("%d min %02d s", seconds/60, seconds%60)
}
