package sim_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// stamped is a frame and when it passed, counted from the vehicle's boot.
type stamped struct {
	at time.Duration
	mavlink.Frame
}

func (s stamped) fromVehicle() bool { return s.Source.System == 1 }

// event is one thing that a vehicle said, in words that can be compared.
type event struct {
	at   time.Duration
	text string
}

type fix struct {
	at    time.Duration
	place geo.LatLon
	amsl  float64
}

// transcript is what a conversation shows of the vehicle, real or simulated.
type transcript struct {
	answers map[string][]event // to requests, by protocol
	states  map[string][]event // changes, by kind
	path    []fix
}

func transcribe(frames []stamped, modelled func(param string) bool) transcript {
	t := transcript{answers: map[string][]event{}, states: map[string][]event{}}
	for i, f := range frames {
		if f.fromVehicle() {
			t.addAnswer(f)
			t.addState(f)
		} else if name, ok := paramAskedFor(f.Frame); ok && modelled(name) {
			t.answer("param", f, "%s %s", name, paramAnswer(name, frames[i:]))
		}
	}
	return t
}

func (t *transcript) answer(protocol string, f stamped, format string, args ...any) {
	t.answers[protocol] = append(t.answers[protocol], event{f.at, fmt.Sprintf(format, args...)})
}

func (t *transcript) state(kind string, f stamped, format string, args ...any) {
	text, past := fmt.Sprintf(format, args...), t.states[kind]
	if len(past) == 0 || past[len(past)-1].text != text {
		t.states[kind] = append(past, event{f.at, text})
	}
}

func (t *transcript) addAnswer(f stamped) {
	switch f.MsgID {
	case mav.MsgCommandAck:
		m := mavlink.Decode[mav.CommandAck](f.Frame)
		t.answer("ack", f, "command %d result %d to %d", m.Command, m.Result, m.TargetSystem)
	case mav.MsgMissionRequest, mav.MsgMissionRequestInt:
		m := mavlink.Decode[mav.MissionRequestInt](f.Frame)
		t.answer("mission", f, "%s list %d item %d", mav.Name(f.MsgID), m.MissionType, m.Seq)
	case mav.MsgMissionCount:
		m := mavlink.Decode[mav.MissionCount](f.Frame)
		t.answer("mission", f, "list %d count %d id %d", m.MissionType, m.Count, m.OpaqueId)
	case mav.MsgMissionAck:
		m := mavlink.Decode[mav.MissionAck](f.Frame)
		t.answer("mission", f, "list %d result %d id %d", m.MissionType, m.Type, m.OpaqueId)
	case mav.MsgMissionItemInt:
		m := mavlink.Decode[mav.MissionItemInt](f.Frame)
		if m.Command == mav.MAV_CMD_NAV_WAYPOINT && m.Seq == 0 && m.Frame == mav.MAV_FRAME_GLOBAL {
			// ArduCopter's home is an estimate: compare it to a metre or so.
			m.X, m.Y, m.Z = m.X/100*100, (m.Y+50)/100*100, float32(math.Round(float64(m.Z)))
		}
		t.answer("mission", f, "list %d item %d: command %d frame %d current %d continue %d (%g %g %g %g) at %d %d %g",
			m.MissionType, m.Seq, m.Command, m.Frame, m.Current, m.Autocontinue, m.Param1, m.Param2, m.Param3, m.Param4, m.X, m.Y, m.Z)
	}
}

func (t *transcript) addState(f stamped) {
	switch f.MsgID {
	case mav.MsgHeartbeat:
		m := mavlink.Decode[mav.Heartbeat](f.Frame)
		t.state("mode", f, "%#x", m.CustomMode)
		t.state("armed", f, "%t", m.BaseMode&mav.MAV_MODE_FLAG_SAFETY_ARMED != 0)
		t.state("status", f, "%d", m.SystemStatus)
	case mav.MsgExtendedSysState:
		t.state("landed", f, "%d", mavlink.Decode[mav.ExtendedSysState](f.Frame).LandedState)
	case mav.MsgMissionCurrent:
		m := mavlink.Decode[mav.MissionCurrent](f.Frame)
		t.state("progress", f, "%d of %d state %d", m.Seq, m.Total, m.MissionState)
	case mav.MsgMissionItemReached:
		t.state("reached", f, "%d", mavlink.Decode[mav.MissionItemReached](f.Frame).Seq)
	case mav.MsgGlobalPositionInt:
		if m := mavlink.Decode[mav.GlobalPositionInt](f.Frame); m.Lat != 0 {
			t.path = append(t.path, fix{f.at, geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)}, float64(m.Alt) / 1000})
		}
	}
}

func paramAskedFor(f mavlink.Frame) (string, bool) {
	var id [16]byte
	switch f.MsgID {
	case mav.MsgParamRequestRead:
		id = mavlink.Decode[mav.ParamRequestRead](f).ParamId
	case mav.MsgParamSet:
		id = mavlink.Decode[mav.ParamSet](f).ParamId
	}
	return mavlink.Text(id[:]), id[0] != 0
}

// paramAnswer finds the answer to the request that frames begins with, before that name is asked for again.
func paramAnswer(name string, frames []stamped) string {
	for _, f := range frames[1:] {
		if asked, _ := paramAskedFor(f.Frame); asked == name || f.at > frames[0].at+time.Second {
			break
		}
		if m := mavlink.Decode[mav.ParamValue](f.Frame); f.MsgID == mav.MsgParamValue && mavlink.Text(m.ParamId[:]) == name {
			return fmt.Sprintf("%s, indexed %t", describeParam(m), m.ParamIndex != math.MaxUint16)
		}
	}
	return "gets no answer"
}

func describeParam(m mav.ParamValue) string {
	return fmt.Sprintf("type %d bits %#x", m.ParamType, math.Float32bits(m.ParamValue))
}

// differences aligns two lists of events. It names those that only one side has, and those further apart in
// time than slack. What the simulator says after the recording's end is no difference.
func differences(kind string, recorded, simulated []event, slack, end time.Duration) []string {
	// common[i][j] is the length of the longest common subsequence of recorded[i:] and simulated[j:].
	common := make([][]int, len(recorded)+1)
	for i := range common {
		common[i] = make([]int, len(simulated)+1)
	}
	same := func(i, j int) bool {
		return recorded[i].text == simulated[j].text && (recorded[i].at-simulated[j].at).Abs() <= slack
	}
	for i := range slices.Backward(recorded) {
		for j := range slices.Backward(simulated) {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); same(i, j) {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	var found []string
	note := func(side string, e event) {
		if e.at <= end {
			found = append(found, fmt.Sprintf("%s: only %s: %s @%.1fs", kind, side, e.text, e.at.Seconds()))
		}
	}
	for i, j := 0, 0; i < len(recorded) || j < len(simulated); {
		switch {
		case i < len(recorded) && j < len(simulated) && same(i, j):
			i, j = i+1, j+1
		case j == len(simulated) || i < len(recorded) && common[i+1][j] >= common[i][j+1]:
			note("recorded", recorded[i])
			i++
		default:
			note("simulated", simulated[j])
			j++
		}
	}
	return found
}

// untimed drops the time from a difference.
func untimed(difference string) string {
	text, _, _ := strings.Cut(difference, " @")
	return text
}

// tolerance is how near the simulated path must come to each recorded position, and how near in time.
type tolerance struct {
	flat, vertical float64 // metres
	slack          time.Duration
}

// pathDifferences names each stretch of the recorded path that the simulated one misses.
func pathDifferences(recorded, simulated []fix, tol tolerance) []string {
	const gap = 5 * time.Second // misses nearer together than this are one stretch
	var stretches [][2]time.Duration
	for _, want := range recorded {
		for len(simulated) > 0 && simulated[0].at < want.at-tol.slack {
			simulated = simulated[1:]
		}
		if tol.met(want, simulated) {
			continue
		}
		if n := len(stretches); n > 0 && want.at-stretches[n-1][1] < gap {
			stretches[n-1][1] = want.at
		} else {
			stretches = append(stretches, [2]time.Duration{want.at, want.at})
		}
	}
	var found []string
	for _, s := range stretches {
		found = append(found, fmt.Sprintf("path: from %.0f s to %.0f s", s[0].Seconds(), s[1].Seconds()))
	}
	return found
}

func (tol tolerance) met(want fix, simulated []fix) bool {
	for _, got := range simulated {
		if got.at > want.at+tol.slack {
			break
		}
		if float64(want.place.Distance(got.place)) <= tol.flat && math.Abs(want.amsl-got.amsl) <= tol.vertical {
			return true
		}
	}
	return false
}
