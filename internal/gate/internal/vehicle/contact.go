package vehicle

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
	"mavgate/internal/transport"
)

// forgetOthers is how long another autopilot counts as present after its last heartbeat.
const forgetOthers = 10 * time.Second

// contact is who is heard on the link.
type contact struct {
	up     bool
	hailed time.Time
	// kind is the heartbeat's autopilot and type that the reader was chosen for.
	kind   [2]uint8
	others map[int]time.Time
}

func (v *Vehicle) receive(f mavlink.Frame) {
	if f.MsgID == mav.MsgHeartbeat {
		v.identify(f.Source, mavlink.Decode[mav.Heartbeat](f))
	}
	if v.reader == nil {
		v.hail(f.Source)
		return
	}
	defer v.remember(f) // last, since a frame that shows a reboot clears what was remembered
	if f.Source.System == v.now.Identity.System {
		defer v.deliver(f)
	}
	if f.Source != v.target() {
		return
	}
	s := &v.now
	if !v.contact.up || s.Now.Sub(s.Link.LastHeard) > state.StaleAfter {
		v.found()
	}
	s.Link.LastHeard = s.Now
	v.upkeep.heard(f.MsgID, s.Now)
	if v.apply(f, v.sequence.late(f, s.Now)) {
		v.placeAnchor()
		v.track()
		v.beat()
	}
}

// hail asks what may be an autopilot for its heartbeat, which comes but once a second and may be lost.
func (v *Vehicle) hail(from mavlink.Address) {
	if from.Component == mav.MAV_COMP_ID_AUTOPILOT1 && from.System != 0 && v.now.Now.Sub(v.contact.hailed) >= tickEvery && !v.now.Link.Replay {
		v.contact.hailed = v.now.Now
		v.request(exchange.MessageRequest(from, mav.MsgHeartbeat))
	}
}

// identify takes the first autopilot heard, or the one that the operator named, as the vehicle.
func (v *Vehicle) identify(from mavlink.Address, hb mav.Heartbeat) {
	wanted := v.config.System
	switch kind := [2]uint8{hb.Autopilot, hb.Type}; {
	case !autopilot.IsVehicle(hb) || from.System == 0 || wanted != 0 && from.System != wanted:
	case v.reader == nil || from == v.target() && kind != v.contact.kind:
		v.contact.kind = kind
		v.reader, v.now.Identity = autopilot.Choose(hb)
		v.now.Identity.System, v.now.Identity.Component = from.System, from.Component
		v.forget()
		if from.System == v.config.Self.System && !v.now.Link.Replay {
			v.alert("link.same_id", "the vehicle and mavgate are both system %d, so it may ignore us; the operator must change --system-id", from.System)
		}
	case from.System != v.now.Identity.System:
		if v.contact.others == nil {
			v.contact.others = map[int]time.Time{}
		}
		v.contact.others[int(from.System)] = v.now.Now
		v.now.Link.Others = slices.Sorted(maps.Keys(v.contact.others))
	}
}

// forget drops what an autopilot does not keep over a reboot, and asks for it again.
func (v *Vehicle) forget() {
	s := &v.now
	s.Home, s.Target = state.Reading[state.Place]{}, state.Reading[state.Place]{}
	s.Estimator, s.Progress = state.Reading[bool]{}, state.Reading[state.Progress]{}
	s.Settings, s.Identity.Version = state.Settings{}, ""
	s.Link.Found = s.Now
	v.upkeep, v.latest = upkeep{}, nil
}

func (v *Vehicle) found() {
	s := &v.now
	if !s.Link.LastHeard.IsZero() {
		v.alert("link.restored", "the vehicle is heard again after %s", s.Now.Sub(s.Link.LastHeard).Round(time.Second))
	}
	v.contact.up, s.Link.Found = true, s.Now
	v.upkeep.hurry()
	v.config.Logger.Info("vehicle connected", "vehicle", s.ID, "firmware", s.Identity.Firmware, "airframe", s.Identity.Airframe, "system", s.Identity.System)
}

func (v *Vehicle) watchContact() {
	s, stats := &v.now, v.config.Link.Stats()
	s.Link.LossPercent, s.Link.FramesIn = stats.LossPercent, stats.FramesIn
	if len(v.contact.others) > 0 {
		maps.DeleteFunc(v.contact.others, func(_ int, heard time.Time) bool { return s.Now.Sub(heard) > forgetOthers })
		s.Link.Others = slices.Sorted(maps.Keys(v.contact.others))
	}
	if v.contact.up && !s.Connected() {
		v.contact.up = false
		problem, _ := diagnose(s, stats, v.config.System)
		if s.Heartbeat.Value.Armed && !s.Link.Replay {
			problem += "; it was armed, and carries on with its last order unless a failsafe of its own acts"
		}
		v.alert("link.lost", "%s", problem)
	}
}

// diagnose says why no vehicle is heard. Each cause has its own words and its own remedy.
func diagnose(s *state.Snapshot, stats transport.Stats, wanted uint8) (problem, remedy string) {
	on, waited := s.Link.Endpoint, s.Now.Sub(s.Link.Opened).Round(time.Second)
	const retrying = "mavgate keeps trying; "
	switch {
	case stats.Ended:
		return "the recording " + on + " has ended", "start mavgate again to replay it"
	case stats.BadSignatures > 0 && stats.FramesIn == 0:
		return fmt.Sprintf("no vehicle on %s: %d frames failed the signature check (%s)", on, stats.BadSignatures, stats.SignatureProblem),
			"give mavgate and the vehicle the same signing key"
	case s.Identity.Known():
		problem = fmt.Sprintf("the vehicle on %s has been silent for %s", on, s.Now.Sub(s.Link.LastHeard).Round(time.Second))
		if stats.Problem != "" {
			problem += ": " + stats.Problem
		}
		if len(s.Link.Others) > 0 {
			return problem, fmt.Sprintf("systems %v are heard in place of %d; restart mavgate to change vehicles", s.Link.Others, s.Identity.System)
		}
		return problem, retrying + "check the vehicle's power, the radio and the cable"
	case stats.Problem != "":
		return fmt.Sprintf("no vehicle on %s: %s", on, stats.Problem), retrying + "check the vehicle and --url, or try --sim"
	case stats.FramesIn > 0 && wanted != 0:
		return fmt.Sprintf("no vehicle on %s: %d MAVLink frames, but no autopilot heartbeat from system %d", on, stats.FramesIn, wanted),
			"check --target-system against the autopilot's system id"
	case stats.FramesIn > 0:
		return fmt.Sprintf("no vehicle on %s: %d MAVLink frames, but no autopilot's heartbeat among them", on, stats.FramesIn),
			"only a radio, a gimbal, a companion or a ground station is heard; check that the autopilot is on and routed to this link"
	case stats.BytesIn > 0:
		return fmt.Sprintf("no vehicle on %s: %d bytes in %s, but no valid MAVLink frame", on, stats.BytesIn, waited),
			"check the baud rate (telemetry radios usually use 57600) and that the port speaks MAVLink"
	}
	return fmt.Sprintf("no vehicle on %s: no autopilot heartbeat in %s", on, waited), retrying + "check that the vehicle sends to this address, or try --sim"
}
