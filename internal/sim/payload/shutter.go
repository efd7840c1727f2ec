package payload

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// PX4's TRIG_MODE.
const (
	byIntervalOnCommand = 1
	byDistanceOnCommand = 4
)

const (
	zoomServo, focusServo = 180, 92 // SERVOn_FUNCTION
	shortPulse, longPulse = 1100, 1900
	servoLensSpeed        = 5 // percent a second
)

// Shutter is a camera that the autopilot fires through a wire. It works once CAM1_TYPE or TRIG_MODE has been set before a boot.
// Nothing filters a repeated command: it takes a second photo.
type Shutter struct {
	Film
	// Zoom and Focus are ArduCopter's servos, which move only on outputs 13 and 14, given their functions.
	Zoom, Focus Lens

	power
	px4    bool
	enable onboard.Param
	servos [2]onboard.Param
	mode   float64
	// every is PX4's interval in seconds, which one command sets and another starts.
	every float64
}

// NewShutter fits the shutter.
func NewShutter(h *onboard.Hardware, px4 bool) *Shutter {
	if px4 {
		return &Shutter{px4: true, enable: h.Params.Add("TRIG_MODE", mav.MAV_PARAM_TYPE_INT32, 0), every: 0.04}
	}
	s := &Shutter{enable: h.Params.Add("CAM1_TYPE", mav.MAV_PARAM_TYPE_INT8, 0)}
	for i, output := range []string{"SERVO13_", "SERVO14_"} {
		s.servos[i] = h.Params.Add(output+"FUNCTION", mav.MAV_PARAM_TYPE_INT16, 0)
		h.Params.Add(output+"MIN", mav.MAV_PARAM_TYPE_INT16, shortPulse)
		h.Params.Add(output+"MAX", mav.MAV_PARAM_TYPE_INT16, longPulse)
	}
	return s
}

func (s *Shutter) running(b *onboard.Board) bool {
	if s.cycled(b) {
		s.mode, s.Film, s.Zoom, s.Focus = b.Param(s.enable), Film{}, Lens{Percent: 50}, Lens{Percent: 50}
	}
	return s.mode > 0
}

// Receive implements onboard.Device.
func (s *Shutter) Receive(b *onboard.Board, f mavlink.Frame) bool {
	cmd, ok := driverCommand(b, f)
	if !s.running(b) || !ok {
		return false
	}
	if m := s.report(b, requested(cmd)); m != nil {
		answer(b, autopilot, cmd, m)
		return true
	}
	result := s.run(b, cmd)
	if result != unsupported {
		b.Send(cmd.Ack(result))
	}
	return result != unsupported
}

func (s *Shutter) report(b *onboard.Board, id int) mav.Message {
	switch {
	case s.px4:
	case id == mav.MsgCameraInformation:
		return &mav.CameraInformation{TimeBootMs: millis(b), Flags: mav.CAMERA_CAP_FLAGS_CAPTURE_IMAGE, FocalLength: unknown, SensorSizeH: unknown, SensorSizeV: unknown}
	case id == mav.MsgCameraSettings:
		return &mav.CameraSettings{TimeBootMs: millis(b), Zoomlevel: unknown, Focuslevel: unknown}
	case id == mav.MsgCameraCaptureStatus:
		m := s.status(b)
		if s.left < 0 {
			m.ImageStatus = 0 // an interval with no end does not show
		}
		return m
	case id == mav.MsgCameraFeedback && len(s.Photos) > 0:
		return s.feedback()
	case id == mav.MsgServoOutputRaw && b.Param(s.servos[0]) == zoomServo && b.Param(s.servos[1]) == focusServo:
		pulse := func(l Lens) uint16 { return uint16(shortPulse + l.Percent/100*(longPulse-shortPulse)) }
		return &mav.ServoOutputRaw{TimeUsec: uint32(b.Now.Microseconds()), Servo13Raw: pulse(s.Zoom), Servo14Raw: pulse(s.Focus)}
	}
	return nil
}

func (s *Shutter) run(b *onboard.Board, cmd onboard.Command) onboard.Result {
	switch {
	case cmd.ID == mav.MAV_CMD_DO_DIGICAM_CONTROL:
		if cmd.At.Lat == 1 {
			s.shoot(b)
		}
	case cmd.ID == mav.MAV_CMD_DO_SET_CAM_TRIGG_DIST:
		if s.space(b, cmd) {
			s.shoot(b)
		}
		if s.px4 && s.mode != byDistanceOnCommand {
			s.Spacing = 0
		}
	case s.px4:
		return s.runPX4(cmd)
	default:
		return s.runArduCopter(b, cmd)
	}
	return accepted
}

// runPX4 accepts an interval in any mode, and acts on it in one.
func (s *Shutter) runPX4(cmd onboard.Command) onboard.Result {
	switch {
	case cmd.ID == mav.MAV_CMD_DO_SET_CAM_TRIGG_INTERVAL && cmd.P1 > 0:
		s.every = cmd.P1 / 1000
	case cmd.ID != mav.MAV_CMD_DO_TRIGGER_CONTROL:
		return unsupported
	case cmd.P1 == 0:
		s.Interval, s.Spacing = 0, 0
	case cmd.P1 == 1 && s.mode == byIntervalOnCommand && s.Interval == 0:
		s.repeat(s.every, 0)
	}
	return accepted
}

// runArduCopter accepts a zoom and a focus whether or not a servo is there to move.
func (s *Shutter) runArduCopter(b *onboard.Board, cmd onboard.Command) onboard.Result {
	switch cmd.ID {
	case mav.MAV_CMD_IMAGE_START_CAPTURE:
		if cmd.P3 == 1 || cmd.P2 == 0 && cmd.P3 == 0 {
			return resultOf(s.shoot(b), failed)
		}
		return resultOf(s.repeat(cmd.P2, cmd.P3), failed)
	case mav.MAV_CMD_IMAGE_STOP_CAPTURE:
		s.Interval = 0
	case mav.MAV_CMD_VIDEO_START_CAPTURE, mav.MAV_CMD_VIDEO_STOP_CAPTURE:
		return failed
	case mav.MAV_CMD_SET_CAMERA_ZOOM:
		return resultOf(s.Zoom.drive(cmd), unsupported)
	case mav.MAV_CMD_SET_CAMERA_FOCUS:
		return resultOf(s.Focus.drive(cmd), unsupported)
	default:
		return unsupported
	}
	return accepted
}

func (s *Shutter) shoot(b *onboard.Board) bool {
	switch {
	case !s.expose(b):
		return false
	case s.px4:
		m := s.captured(len(s.Photos) - 1)
		m.CaptureResult = -1 // nothing tells PX4 whether the camera fired
		b.Send(m)
	default:
		b.Send(s.feedback())
	}
	return true
}

// feedback numbers photos from 1.
func (s *Shutter) feedback() mav.Message {
	p := s.Photos[len(s.Photos)-1]
	return &mav.CameraFeedback{ImgIdx: uint16(len(s.Photos)), Lat: p.At.Lat.E7(), Lng: p.At.Lon.E7(),
		AltMsl: float32(p.AMSL), AltRel: float32(p.aboveHome), Yaw: float32(p.Heading.Wrap180())}
}

// Step implements onboard.Device.
func (s *Shutter) Step(b *onboard.Board) {
	if !s.running(b) {
		return
	}
	takeItems(b, func(cmd onboard.Command) {
		cmd.At.Lat = 1 // a mission's DO_DIGICAM_CONTROL is there to shoot
		s.run(b, cmd)
	}, cameraItems...)
	if s.due(b) {
		s.shoot(b)
	}
	s.Zoom.step(servoLensSpeed)
	s.Focus.step(servoLensSpeed)
}
