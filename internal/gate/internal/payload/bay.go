// Package payload finds a vehicle's cameras, gimbals, gripper and winch, and speaks their protocols.
// A device may be a component of its own or a driver inside the autopilot, and each firmware has its own habits with them.
package payload

import (
	"context"
	"sync"
	"time"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// maxReports bounds what a babbling link can make us keep.
	maxReports = 256
	// goneAfter is how long a component outlasts its heartbeat.
	goneAfter = 10 * time.Second
	askEvery  = 300 * time.Millisecond
)

// Line is the way to one component of the vehicle.
type Line func(component uint8) exchange.Port

// Work carries out a command, on a line that the gate has opened for it.
type Work func(context.Context, Line) (state.PayloadEffect, error)

// Vehicle is what a Bay needs of the gate.
type Vehicle struct {
	// Line carries only requests, and the upkeep and the end of a drive that passed the gate.
	Line     Line
	Snapshot func() state.Snapshot
	Decode   func(mav.ParamValue) state.Parameter
	Alert    func(kind, message string)
	// Spawn runs work that outlasts a command, until Life ends.
	Spawn func(func()) bool
	Life  context.Context
	// ReadFile downloads from a component by MAVLink FTP.
	ReadFile func(ctx context.Context, component uint8, path string, limit int64) ([]byte, error)
}

// Heard lists the messages that Watch must be given.
var Heard = []uint32{mav.MsgHeartbeat, mav.MsgParamValue, mav.MsgParamError, mav.MsgServoOutputRaw, mav.MsgWinchStatus,
	mav.MsgCameraInformation, mav.MsgCameraSettings, mav.MsgCameraCaptureStatus, mav.MsgCameraImageCaptured, mav.MsgCameraFeedback,
	mav.MsgStorageInformation, mav.MsgVideoStreamInformation, mav.MsgVideoStreamStatus, mav.MsgCameraTrackingImageStatus,
	mav.MsgGimbalManagerInformation, mav.MsgGimbalManagerStatus, mav.MsgGimbalDeviceInformation, mav.MsgGimbalDeviceAttitudeStatus}

// Bay is what one vehicle carries.
type Bay struct {
	Vehicle
	kick chan struct{}

	mu      sync.Mutex
	changed chan struct{}
	// serial numbers the reports. A mark is one such number: what has a higher one came later.
	serial  uint64
	reports map[topic]report
	heard   map[uint8]time.Time
	// parameters holds NaN for one that the autopilot says it lacks.
	parameters  map[string]float64
	photos      map[uint8]*album
	definitions map[uint8]*definition
	drives      map[driveSlot]*drive
	shots       int
	survey      survey
}

// topic is one kind of report from one device.
type topic struct {
	component uint8
	message   uint32
	instance  uint8
}

type report struct {
	topic
	frame  mavlink.Frame
	serial uint64
}

// New makes an empty bay.
func New(v Vehicle) *Bay {
	b := &Bay{Vehicle: v, kick: make(chan struct{}, 1), changed: make(chan struct{}), drives: map[driveSlot]*drive{}}
	b.forget()
	return b
}

func (b *Bay) forget() {
	b.reports, b.heard, b.parameters = map[topic]report{}, map[uint8]time.Time{}, map[string]float64{}
	b.photos, b.definitions = map[uint8]*album{}, map[uint8]*definition{}
}

// Watch keeps the devices' latest reports, and asks for those that would show a device, until Life ends.
func (b *Bay) Watch(frames <-chan mavlink.Frame) {
	tick := time.NewTicker(askEvery)
	defer tick.Stop()
	for {
		select {
		case f := <-frames:
			if !b.note(f) {
				continue
			}
		case <-tick.C:
		case <-b.kick:
		case <-b.Life.Done():
			return
		}
		b.explore()
	}
}

// note keeps a frame, and reports whether it is the first of its kind.
func (b *Bay) note(f mavlink.Frame) (news bool) {
	if f.MsgID == mav.MsgParamValue || f.MsgID == mav.MsgParamError {
		return b.noteParameter(f)
	}
	photo, isPhoto := b.photoOf(f)
	t := topic{f.Source.Component, f.MsgID, instanceOf(f)}
	b.mu.Lock()
	defer b.mu.Unlock()
	_, known := b.reports[t]
	if !known && len(b.reports) >= maxReports {
		return false
	}
	b.serial++
	b.reports[t], b.heard[t.component] = report{t, f, b.serial}, time.Now()
	if isPhoto {
		b.album(t.component).add(photo, b.serial)
	}
	b.survey.idle = b.survey.idle && known
	b.wake()
	return !known
}

func (b *Bay) wake() {
	close(b.changed)
	b.changed = make(chan struct{})
}

func instanceOf(f mavlink.Frame) uint8 {
	switch f.MsgID {
	case mav.MsgStorageInformation:
		return mavlink.Decode[mav.StorageInformation](f).StorageId
	case mav.MsgVideoStreamInformation:
		return mavlink.Decode[mav.VideoStreamInformation](f).StreamId
	case mav.MsgVideoStreamStatus:
		return mavlink.Decode[mav.VideoStreamStatus](f).StreamId
	case mav.MsgGimbalManagerInformation:
		return mavlink.Decode[mav.GimbalManagerInformation](f).GimbalDeviceId
	case mav.MsgGimbalManagerStatus:
		return mavlink.Decode[mav.GimbalManagerStatus](f).GimbalDeviceId
	case mav.MsgGimbalDeviceAttitudeStatus:
		return mavlink.Decode[mav.GimbalDeviceAttitudeStatus](f).GimbalDeviceId
	case mav.MsgServoOutputRaw:
		return mavlink.Decode[mav.ServoOutputRaw](f).Port
	}
	return 0
}
