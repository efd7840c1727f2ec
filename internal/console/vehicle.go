package console

import (
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// complaintsLast is how long a vehicle's warning stays on the page.
const complaintsLast = 35 * time.Second

// Vehicle is one aircraft as the page shows it.
type Vehicle struct {
	ID string `json:"id"`
	// Node names the machine that guards it, on a hub.
	Node      string `json:"node,omitempty"`
	Firmware  string `json:"firmware"`
	Version   string `json:"version"`
	Simulated bool   `json:"simulated"`
	ReadOnly  bool   `json:"read_only"`

	// Link is the share of frames lost, in percent. Its age is the time since the vehicle was heard.
	Link *Reading[float64] `json:"link"`
	// Problem says why it is not heard, with the remedy.
	Problem  string                `json:"problem,omitempty"`
	Mode     *Reading[Mode]        `json:"mode"`
	Position *Reading[Position]    `json:"position"`
	Heading  *Reading[geo.Degrees] `json:"heading"`
	Battery  *Reading[Battery]     `json:"battery"`
	GPS      *Reading[GPS]         `json:"gps"`
	Home     *geo.LatLon           `json:"home"`
	// Complaints are its latest warnings, in its own words.
	Complaints []string `json:"complaints,omitempty"`

	Control Control  `json:"control"`
	Order   *Order   `json:"order"`
	Mission *Mission `json:"mission"`
	// Reservation is the room that it holds, where aircraft are kept apart.
	Reservation *airspace.Reservation `json:"reservation,omitempty"`
}

// Mode is what the heartbeat says.
type Mode struct {
	Word  state.Word `json:"word"`
	Name  string     `json:"name"`
	Armed bool       `json:"armed"`
	InAir bool       `json:"in_air"`
	// Arming counts the times that it has armed, and so tells one flight from the next.
	Arming int `json:"arming"`
}

// Position is where a vehicle is, and how it moves. What it cannot tell is nil.
type Position struct {
	At     *geo.LatLon    `json:"at"`
	Height *geo.AboveHome `json:"relative_altitude_m"`
	Speed  geo.Speed      `json:"speed_m_s"`
	Climb  geo.Speed      `json:"climb_m_s"`
}

// Battery holds nil for what is not measured.
type Battery struct {
	Percent *float64 `json:"percent"`
	Volts   *float64 `json:"voltage_v"`
}

// GPS is the first receiver.
type GPS struct {
	Fix        uint8 `json:"fix"`
	Satellites *int  `json:"satellites"`
}

// Control says who has the aircraft.
type Control struct {
	// By is empty while agents have it.
	By  state.Owner `json:"by"`
	Why string      `json:"why,omitempty"`
	// Stopped is the operator's lock.
	Stopped bool `json:"stopped"`
	// Envelope is how long launches stay approved.
	Envelope float64 `json:"envelope_s"`
	// Lease names the one agent that may command it.
	Lease string `json:"lease,omitempty"`
}

// Order is the latest command that takes time.
type Order struct {
	Name     string       `json:"name"`
	Status   state.Status `json:"status"`
	Detail   string       `json:"detail"`
	Fraction float64      `json:"fraction"`
	// Target is where it is flying now, or nil.
	Target *geo.LatLon `json:"target"`
}

// Mission is how far the latest mission has come.
type Mission struct {
	Status  state.Status `json:"status"`
	Current int          `json:"current_item"`
	Count   int          `json:"item_count"`
	Left    float64      `json:"left_s"`
}

// Describe gives a vehicle as it is now.
func Describe(view gate.View) Vehicle {
	s := view.Snapshot()
	v := Vehicle{ID: s.ID, Firmware: s.Identity.Firmware, Version: s.Identity.Version, Simulated: s.Link.Simulated,
		ReadOnly: view.Limits().ReadOnly || s.Link.Replay, Complaints: s.Complaints(s.Now.Add(-complaintsLast)),
		Control: Control{By: s.Commander(), Why: s.Owner.Why, Stopped: s.Stopped, Envelope: view.EnvelopeLeft().Seconds(), Lease: view.Lease()},
		Mode:    modeOf(&s), Position: positionOf(&s), Order: orderOf(s.Order),
		Battery: reading(s.Battery, s.Now, func(b state.Battery) Battery { return Battery{b.Percent, b.Volts} }),
		GPS:     reading(s.GPS, s.Now, func(g state.GPS) GPS { return GPS{g.Fix, g.Satellites} }),
	}
	if geo.Finite(s.Attitude.Value.Yaw) { // JSON has no NaN, and one vehicle's must not blank the page
		v.Heading = reading(s.Attitude, s.Now, func(a state.Attitude) geo.Degrees { return a.Yaw })
	}
	if s.Identity.Known() {
		v.Link = reading(state.Read(s.Link.LossPercent, s.Link.LastHeard), s.Now, func(loss float64) float64 { return loss })
	}
	if s.Link.Problem != "" {
		v.Problem = s.Link.Problem + "; " + s.Link.Remedy
	}
	if s.Home.Known() {
		v.Home = new(s.Home.Value.At)
	}
	if m := &s.Mission; m.Open() {
		v.Mission = &Mission{Status: m.Status, Current: m.Current(), Count: m.Count(), Left: m.TimeLeft.Seconds()}
	}
	if r, held := view.Reservation(); held {
		v.Reservation = &r
	}
	return v
}

func modeOf(s *state.Snapshot) *Reading[Mode] {
	return reading(s.Heartbeat, s.Now, func(hb state.Heartbeat) Mode {
		if mode, fresh := s.Mode(); fresh {
			hb.Mode = mode
		}
		return Mode{Word: hb.Mode.Word, Name: hb.Mode.Name, Armed: hb.Armed, InAir: s.Landed.Known() && s.Landed.Value != state.OnGround, Arming: s.Arming.Count}
	})
}

func positionOf(s *state.Snapshot) *Reading[Position] {
	r := reading(s.Position, s.Now, func(p state.Position) Position {
		shown := Position{Speed: p.GroundSpeed(), Climb: p.Up}
		if p.Located {
			shown.At = new(p.At)
		}
		if p.HeightKnown {
			shown.Height = new(p.Height)
		}
		return shown
	})
	// ArduCopter goes on sending its last position after losing it.
	if _, good := s.Fix(); r != nil && !good {
		r.Stale = true
	}
	return r
}

func orderOf(o state.Order) *Order {
	if o.ID == 0 {
		return nil
	}
	shown := &Order{Name: o.Name, Status: o.Status, Detail: o.Detail}
	if geo.Finite(o.Fraction) {
		shown.Fraction = o.Fraction
	}
	if o.Status == state.Running {
		if shown.Target = o.Aim; o.Aim == nil && o.Goal != nil {
			shown.Target = new(o.Goal.LatLon)
		}
	}
	return shown
}

// Aged is v once it has been on its way, or kept, for a while.
func (v Vehicle) Aged(by time.Duration) Vehicle {
	v.Link, v.Mode, v.Position = v.Link.aged(by), v.Mode.aged(by), v.Position.aged(by)
	v.Heading, v.Battery, v.GPS = v.Heading.aged(by), v.Battery.aged(by), v.GPS.aged(by)
	return v
}
