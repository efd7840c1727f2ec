package avionics

import (
	_ "embed" // for the definitions
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

//go:embed events.json
var definitions []byte

const generalPath, eventsPath = "etc/extras/component_general.json", "etc/extras/all_events.json"

// Files are the metadata that the autopilot serves, by path. They define the simulator's own few events, in PX4's format.
func Files() map[string][]byte {
	return map[string][]byte{eventsPath: definitions, generalPath: fmt.Appendf(nil,
		`{"version": 1, "metadataTypes": [{"type": 4, "uri": "mftp://%s", "fileCrc": %d}]}`, eventsPath, crc32.ChecksumIEEE(definitions))}
}

// The ids, modes and components of events.json.
const (
	armed, disarmed, tookOff, landed          = 1, 2, 3, 4
	checkSummary, noPosition, noSticks, fault = 10, 11, 12, 13
	healthSummary                             = 20

	stickModes, positionModes = 1 | 2 | 4, 4 | 16
	allModes                  = stickModes | positionModes
	gps, battery, system      = 8, 2048, 1 << 20
)

const (
	protocolLevel = 8
	heldEvents    = 20
	sequenceEvery = 3 * time.Second
)

// Events is PX4's event interface: numbered events that a station can ask for again, and the report of the checks.
type Events struct {
	board           *onboard.Board
	held            []mav.Event
	sequence        uint16
	announced       time.Duration
	armed, airborne bool
}

// Step implements onboard.Device.
func (e *Events) Step(b *onboard.Board) {
	if e.board != b {
		*e = Events{board: b, sequence: math.MaxUint16 - 10} // PX4 starts here, so that the wrap is met early
		b.Streams.Find(mav.MsgComponentMetadata).Build = func() mav.Message {
			m := &mav.ComponentMetadata{TimeBootMs: b.Millis(), FileCrc: crc32.ChecksumIEEE(Files()[generalPath])}
			mavlink.SetText(m.Uri[:], "mftp://"+generalPath)
			return m
		}
	}
	change := func(was *bool, is bool, rising, falling uint32) {
		if *was != is && is {
			e.send(rising, mav.MAV_SEVERITY_INFO)
		} else if *was != is {
			e.send(falling, mav.MAV_SEVERITY_INFO, uint32(b.Since(b.ArmedAt).Seconds()))
		}
		*was = is
	}
	change(&e.armed, b.Armed, armed, disarmed)
	change(&e.airborne, !b.Landed, tookOff, landed)
	if b.Since(e.announced) >= sequenceEvery {
		e.announced = b.Now
		b.Send(&mav.CurrentEventSequence{Sequence: e.sequence, Flags: onboard.Flag[uint8](len(e.held) == 0, mav.MAV_EVENT_CURRENT_SEQUENCE_FLAGS_RESET)})
	}
}

func (e *Events) send(id uint32, level uint8, arguments ...any) {
	const px4 = 1 << 24
	e.sequence++
	m := mav.Event{Id: px4 | id, EventTimeBootMs: e.board.Millis(), Sequence: e.sequence, LogLevels: level<<4 | level}
	rest := m.Arguments[:]
	for _, a := range arguments {
		n, _ := binary.Encode(rest, binary.LittleEndian, a) // each is of a fixed size, and they fit
		rest = rest[n:]
	}
	e.held = append(e.held[max(len(e.held)+1-heldEvents, 0):], m)
	e.board.Send(&m)
}

// Receive implements onboard.Device.
func (e *Events) Receive(b *onboard.Board, f mavlink.Frame) bool {
	switch {
	case e.board != b:
	case f.MsgID == mav.MsgRequestEvent:
		e.resend(mavlink.Decode[mav.RequestEvent](f), f.Source)
	case f.MsgID == mav.MsgCommandLong:
		if c := onboard.DecodeCommand(f); c.ID == mav.MAV_CMD_RUN_PREARM_CHECKS && b.ForSystem(c.To.System) {
			e.report()
		}
	}
	return false
}

func (e *Events) resend(m mav.RequestEvent, to mavlink.Address) {
	if !e.board.ForSystem(m.TargetSystem) {
		return
	}
	for ahead := range min(int(m.LastSequence-m.FirstSequence)+1, 2*heldEvents) {
		n := m.FirstSequence + uint16(ahead)
		if i := slices.IndexFunc(e.held, func(held mav.Event) bool { return held.Sequence == n }); i >= 0 {
			e.board.Send(new(e.held[i]))
		} else {
			e.board.Send(&mav.ResponseEventError{TargetSystem: to.System, TargetComponent: to.Component, Sequence: n,
				SequenceOldestAvailable: e.sequence + 1 - uint16(len(e.held))})
		}
	}
}

// report takes its verdict for the present mode from the flight code, and names the causes that a device can see.
func (e *Events) report() {
	b := e.board
	status, _ := b.Streams.Find(mav.MsgSysStatus).Build().(*mav.SysStatus)
	type check struct{ id, modes, component uint32 }
	var failed []check
	if b.Sticks == onboard.NoSticks {
		failed = append(failed, check{noSticks, stickModes, 0})
	}
	if !b.HasPosition {
		failed = append(failed, check{noPosition, positionModes, gps})
	}
	if b.PrearmFault != "" || b.HasPosition && status.OnboardControlSensorsHealth&mav.MAV_SYS_STATUS_PREARM_CHECK == 0 {
		failed = append(failed, check{fault, allModes, system})
	}
	var canArm, errors uint32 = allModes, 0
	for _, c := range failed {
		canArm, errors = canArm&^c.modes, errors|c.component
	}
	e.send(checkSummary, protocolLevel, uint8(0), errors, uint32(0), canArm, canArm)
	for _, c := range failed {
		e.send(c.id, mav.MAV_SEVERITY_ERROR, c.modes, uint8(0))
	}
	e.send(healthSummary, protocolLevel, uint8(0), uint32(gps|battery|system), uint32(0), uint32(0))
}
