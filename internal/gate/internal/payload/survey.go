package payload

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"time"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// listenFor is long enough to hear every component's heartbeat.
	listenFor = 1500 * time.Millisecond
	// What was not found is asked for again, ever more rarely: drivers start late, and devices are switched on.
	firstPause, longestPause = 2 * time.Second, 30 * time.Second
	// asksAtOnce leaves room on a radio.
	asksAtOnce    = 10
	longestSurvey = 8 * time.Second
)

// survey is the search for devices since the latest contact or reboot.
type survey struct {
	found time.Time
	boots int
	asked map[question]attempts
	// done is set once all that is there has had time to answer, and idle while there is nothing to ask.
	done, idle bool
	pause      time.Duration
	again      time.Time
}

// question is a message of a component, or a parameter of the autopilot.
type question struct {
	component uint8
	message   uint32
	parameter string
}

type attempts struct {
	count int
	last  time.Time
}

// telling are the parameters that say what is fitted. They are kept whoever asked for them, so a write shows at once.
var telling = regexp.MustCompile(`^(GRIP_(ENABLE|TYPE)|CAM1_TYPE|TRIG_MODE|MNT_(DO_STAB|RC_IN_MODE)|MNT\d_TYPE|PD_GRIPPER_TYPE|SERVO\d\d?_(FUNCTION|MIN|MAX|REVERSED)|(PWM_MAIN|PWM_AUX|UAVCAN_SV)_FUNC\d)$`)

func isPX4(s *state.Snapshot) bool { return s.Identity.Firmware == "px4" }

func (b *Bay) noteParameter(f mavlink.Frame) (news bool) {
	var p state.Parameter
	if s := b.Snapshot(); f.Source.Component != s.Identity.Component {
		return false
	}
	if f.MsgID == mav.MsgParamValue {
		p = b.Decode(mavlink.Decode[mav.ParamValue](f))
	} else if m := mavlink.Decode[mav.ParamError](f); m.Error == mav.MAV_PARAM_ERROR_DOES_NOT_EXIST {
		p = state.Parameter{Name: mavlink.Text(m.ParamId[:]), Value: math.NaN()}
	}
	if !telling.MatchString(p.Name) {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	_, known := b.parameters[p.Name]
	b.parameters[p.Name], b.survey.idle = p.Value, false
	b.wake()
	return !known
}

// parameter is NaN while it is not known.
func (b *Bay) parameter(name string) float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if v, ok := b.parameters[name]; ok {
		return v
	}
	return math.NaN()
}

// questions lists what would show a device, answered or not.
func (b *Bay) questions(s *state.Snapshot) []question {
	autopilot := s.Identity.Component
	list := []question{{component: autopilot, message: mav.MsgGimbalManagerInformation}}
	for _, r := range b.since(0, anyone, mav.MsgHeartbeat) {
		switch kind := mavlink.Decode[mav.Heartbeat](r.frame).Type; {
		case kind == mav.MAV_TYPE_CAMERA, r.component >= mav.MAV_COMP_ID_CAMERA && r.component <= mav.MAV_COMP_ID_CAMERA6:
			list = append(list, question{component: r.component, message: mav.MsgCameraInformation})
		case kind == mav.MAV_TYPE_GIMBAL:
			list = append(list, question{component: r.component, message: mav.MsgGimbalManagerInformation}, question{component: r.component, message: mav.MsgGimbalDeviceInformation})
		case kind == mav.MAV_TYPE_WINCH:
			list = append(list, question{component: r.component, message: mav.MsgWinchStatus})
		}
	}
	if !isPX4(s) {
		list = append(list, question{component: autopilot, message: mav.MsgCameraInformation}, question{component: autopilot, message: mav.MsgWinchStatus})
	}
	for _, name := range b.tellingNow(s) {
		list = append(list, question{parameter: name})
	}
	return list
}

func (b *Bay) tellingNow(s *state.Snapshot) []string {
	if isPX4(s) {
		names := []string{"TRIG_MODE", "PD_GRIPPER_TYPE"}
		if len(b.since(0, s.Identity.Component, mav.MsgGimbalManagerInformation)) > 0 {
			names = append(names, "MNT_DO_STAB", "MNT_RC_IN_MODE")
		}
		if b.parameter("PD_GRIPPER_TYPE") >= 0 && !b.px4GripperWired() {
			names = append(names, px4Outputs...)
		}
		return names
	}
	names := []string{"GRIP_ENABLE"}
	for _, g := range b.gimbals() {
		if setting := g.kindSetting(s); setting != "" {
			names = append(names, setting)
		}
	}
	if b.parameter("GRIP_ENABLE") > 0 {
		names = append(names, "GRIP_TYPE")
	}
	if len(b.since(0, s.Identity.Component, mav.MsgCameraInformation)) > 0 {
		names = append(names, "CAM1_TYPE")
	}
	for n := 1; n <= servoOutputs && b.parameter("CAM1_TYPE") == servoCamera; n++ {
		prefix := fmt.Sprintf("SERVO%d_", n)
		names = append(names, prefix+"FUNCTION")
		if f := b.parameter(prefix + "FUNCTION"); f == zoom.servo || f == focus.servo {
			names = append(names, prefix+"MIN", prefix+"MAX", prefix+"REVERSED")
		}
	}
	return names
}

// explore sends the questions that are due.
func (b *Bay) explore() {
	s := b.Snapshot()
	if !s.Connected() || s.Link.Replay || !s.Identity.Supported || !b.resume(&s) {
		return
	}
	for _, q := range b.due(&s, b.questions(&s)) {
		if q.parameter == "" {
			b.request(q.component, q.message)
		} else {
			p := b.Line(s.Identity.Component)
			_ = p.Send(exchange.ParameterRequest(p.Target(), q.parameter)) // asked again if it is lost
		}
	}
}

// resume starts the survey again when it is time, and reports whether there may be something to ask.
func (b *Bay) resume(s *state.Snapshot) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch v := &b.survey; {
	case !v.covers(s):
		if v.boots != s.Boots {
			b.forget()
		}
		*v = survey{found: s.Link.Found, boots: s.Boots, asked: map[question]attempts{}, pause: firstPause, again: s.Now.Add(2 * firstPause)}
	case s.Now.After(v.again):
		for q, a := range v.asked {
			if q.parameter == "" || s.Disarmed() {
				v.asked[q] = attempts{count: min(a.count, tries(s)-1)}
			}
		}
		v.pause = min(2*v.pause, longestPause)
		v.again, v.idle = s.Now.Add(v.pause), false
	}
	return !b.survey.idle
}

func (v *survey) covers(s *state.Snapshot) bool {
	return v.found.Equal(s.Link.Found) && v.boots == s.Boots
}

func tries(s *state.Snapshot) int { return 4 + int(min(s.Link.LossPercent, 45)/3) }

func (b *Bay) due(s *state.Snapshot, questions []question) (due []question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	answered := map[question]bool{}
	for t := range b.reports {
		answered[question{component: t.component, message: t.message}] = true
	}
	v, waiting := &b.survey, s.Now.Sub(s.Link.Found) < listenFor
	for _, q := range questions {
		_, read := b.parameters[q.parameter]
		switch a := v.asked[q]; {
		case read || answered[q]:
		case s.Now.Sub(a.last) < askEvery:
			waiting = true
		case a.count < tries(s):
			if waiting = true; len(due) < asksAtOnce {
				due, v.asked[q] = append(due, q), attempts{a.count + 1, s.Now}
			}
		}
	}
	if !waiting {
		v.done, v.idle = true, true
		b.wake()
	}
	return due
}

// Searching reports whether the survey is still under way, and hurries it.
func (b *Bay) Searching() bool {
	select {
	case b.kick <- struct{}{}:
	default:
	}
	s := b.Snapshot()
	b.mu.Lock()
	defer b.mu.Unlock()
	return s.Connected() && !s.Link.Replay && s.Identity.Supported && (!b.survey.covers(&s) || !b.survey.done)
}

// surveyed waits until something is found, or the survey is over. Only the first moments after a contact or a reboot have any waiting in them.
func (b *Bay) surveyed(ctx context.Context, found func() bool) {
	b.until(ctx, longestSurvey, func() {
		select {
		case b.kick <- struct{}{}:
		default:
		}
	}, func() bool {
		s := b.Snapshot()
		b.mu.Lock()
		current, done := b.survey.covers(&s), b.survey.done
		b.mu.Unlock()
		return !s.Connected() || s.Link.Replay || !s.Identity.Supported || current && (done || found())
	})
}

func never() bool { return false }
