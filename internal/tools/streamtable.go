package tools

import (
	"slices"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// streamValues are one message in plain units, which the keys name. An unknown value is nil.
type streamValues = map[string]any

// telemetryStream is one thing that a vehicle reports, whichever message its firmware uses for that.
type telemetryStream struct {
	name    string
	sources []streamSource
	// several is set where each battery or sensor has a message of its own, and lasting where an old message is still true.
	several, lasting bool
}

type streamSource struct {
	id uint32
	// only names the one firmware that sends it, if it is not both.
	only string
	read func(mavlink.Frame, *state.Snapshot) streamValues
}

func sourced[M any, P interface {
	*M
	mav.Message
}](only string, read func(M, *state.Snapshot) streamValues) streamSource {
	return streamSource{id: P(nil).MsgID(), only: only,
		read: func(f mavlink.Frame, s *state.Snapshot) streamValues { return read(mavlink.Decode[M, P](f), s) }}
}

func streamOf(name string, sources ...streamSource) telemetryStream {
	return telemetryStream{name: name, sources: sources}
}

func (t telemetryStream) ofSeveral() telemetryStream { t.several = true; return t }
func (t telemetryStream) thatLasts() telemetryStream { t.lasting = true; return t }

const (
	onAny, onArduPilot, onPX4 = "", "ardupilot", "px4"
	// trafficStream has a tool of its own, and stands in the table for its rate.
	trafficStream = "traffic"
)

var telemetryStreams = []telemetryStream{
	streamOf("position", sourced(onAny, positionValues)),
	streamOf("local_position", sourced(onAny, localPositionValues)),
	streamOf("odometry", sourced(onPX4, odometryValues)),
	streamOf("altitude", sourced(onPX4, altitudeValues)),
	streamOf("home", sourced(onAny, homeValues)).thatLasts(),
	streamOf("origin", sourced(onAny, originValues)).thatLasts(),
	streamOf("landed_state", sourced(onAny, landedValues)),
	streamOf("attitude", sourced(onAny, attitudeValues)),
	streamOf("quaternion", sourced(onAny, quaternionValues)),
	streamOf("attitude_target", sourced(onAny, attitudeTargetValues)),
	streamOf("airspeed", sourced(onAny, airspeedValues)),
	streamOf("gps", sourced(onAny, gpsValues)),
	streamOf("batteries", sourced(onAny, batteryValues)).ofSeveral(),
	streamOf("health", sourced(onAny, healthValues)),
	streamOf("estimator", sourced(onArduPilot, ekfValues), sourced(onPX4, estimatorValues)),
	streamOf("rc", sourced(onAny, rcValues)),
	streamOf("actuators", sourced(onPX4, actuatorValues), sourced(onAny, servoValues)).ofSeveral(),
	streamOf("imu", sourced(onAny, imuValues)),
	streamOf("scaled_imu", sourced(onAny, scaledIMUValues)),
	streamOf("raw_imu", sourced(onArduPilot, rawIMUValues)),
	streamOf("vibration", sourced(onAny, vibrationValues)),
	streamOf("pressure", sourced(onAny, pressureValues)),
	streamOf("range_finders", sourced(onAny, rangeValues)).ofSeveral(),
	streamOf("wind", sourced(onArduPilot, windValues), sourced(onPX4, windVectorValues)),
	streamOf("time", sourced(onAny, timeValues)),
	streamOf("flight", sourced(onAny, flightValues)),
	streamOf("ground_truth", sourced(onArduPilot, simStateValues), sourced(onPX4, hilStateValues)),
	streamOf("radio", sourced(onAny, radioValues)),
	streamOf(trafficStream, sourced(onAny, aircraftValues)).ofSeveral(),
}

type streamName string

func (streamName) values() []string {
	names := make([]string, len(telemetryStreams))
	for i, t := range telemetryStreams {
		names[i] = t.name
	}
	return names
}

// stream must be given a name that has passed validation.
func (n streamName) stream() telemetryStream {
	return telemetryStreams[slices.Index(n.values(), string(n))]
}

// source is the message that this firmware is asked for.
func (t telemetryStream) source(s *state.Snapshot) (streamSource, bool) {
	for _, source := range t.sources {
		if source.only == onAny || source.only == s.Identity.Firmware {
			return source, true
		}
	}
	return t.sources[0], false
}
