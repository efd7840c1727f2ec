package tools

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

var _ = toolset("telemetry", readStreams, listStreams, setStreamRate, getStatusText, getEvents, getArmingChecks, getVehicleInfo, getComponentMetadata, getTraffic)

const (
	// slowStreamAge is how old a report may be where it cannot be asked for again: in a recording, and from other aircraft.
	slowStreamAge      = 3 * state.StaleAfter
	defaultRateSeconds = 300
)

// current gives the stream's frames that are still true, from the first of its messages that has any.
func (t telemetryStream) current(view gate.View, s *state.Snapshot) (streamSource, []gate.Heard) {
	component, oldest := s.Identity.Component, state.StaleAfter
	if t.name == "radio" || t.name == trafficStream {
		component = gate.AnyComponent
	}
	if s.Link.Replay || t.name == trafficStream {
		oldest = slowStreamAge
	}
	for _, source := range t.sources {
		heard := slices.DeleteFunc(view.Latest(component, source.id), func(h gate.Heard) bool { return !t.lasting && s.Now.Sub(h.At) > oldest })
		if len(heard) > 0 {
			return source, heard
		}
	}
	source, _ := t.source(s)
	return source, nil
}

func secondsSince(at time.Time, s *state.Snapshot) float64 {
	return geo.Round(max(s.Now.Sub(at), 0).Seconds(), 1)
}

// read gives one streamValues, a list of them, or nil.
func (t telemetryStream) read(view gate.View, s *state.Snapshot) any {
	source, heard := t.current(view, s)
	var list []streamValues
	for _, h := range heard {
		values := source.read(h.Frame, s)
		values["age_s"] = secondsSince(h.At, s)
		list = append(list, values)
	}
	switch {
	case len(list) == 0:
		return nil
	case t.several:
		return list
	}
	return list[0]
}

func (t telemetryStream) whySilent(s *state.Snapshot) string {
	source, sent := t.source(s)
	switch {
	case !s.Connected():
		return s.Link.Problem
	case !sent:
		return s.Identity.Firmware + " does not send " + mav.Name(source.id)
	case s.Link.Replay:
		return "the recording has no " + mav.Name(source.id) + " here"
	}
	return "no " + mav.Name(source.id) + " came: the vehicle lacks that sensor or estimate, or has no value yet"
}

type readStreamsArgs struct {
	Streams []streamName `json:"streams"`
}

func (a readStreamsArgs) check() error {
	if len(a.Streams) == 0 || len(a.Streams) > len(telemetryStreams) {
		return fault.New(fault.BadArguments, fmt.Sprintf("name 1 to %d streams", len(telemetryStreams)), "streams has %d names", len(a.Streams))
	}
	return nil
}

type streamsRead struct {
	Streams map[streamName]any    `json:"streams" jsonschema:"by name; each has age_s"`
	Unknown map[streamName]string `json:"unknown,omitempty" jsonschema:"why a stream is null"`
}

var readStreams = query(spec{Name: "read_streams",
	Description: "Read sensors and telemetry streams now, several at once; the vehicle is asked for those that it does not send by itself. " +
		"Keys carry their units, and null is unknown. Lists of three run forward, right, down, except odometry's, which name their frame. " +
		"local_position counts from origin, not from the launch point. An estimator ratio above 1 is a sensor that is being rejected. ground_truth exists only in simulators.",
	Keywords: "sensor reading wind speed direction range finder rangefinder lidar distance sonar imu accelerometer gyroscope compass magnetometer vibration " +
		"barometer pressure temperature rc remote control stick transmitter signal strength radio rssi motor output pwm actuator estimator ekf odometry " +
		"quaternion airspeed throttle battery cell voltage current gps accuracy home origin time clock utc vtol landed"},
	func(ctx context.Context, c *invocation, a readStreamsArgs) (streamsRead, error) {
		s, err := c.heard(ctx, streaming)
		if err != nil {
			return streamsRead{}, err
		}
		var ids []uint32
		for _, name := range a.Streams {
			if source, sent := name.stream().source(&s); sent {
				ids = append(ids, source.id)
			}
		}
		crowded := c.view.Ask(ctx, s.Identity.Component, ids...)
		s = c.view.Snapshot()
		r := streamsRead{Streams: map[streamName]any{}, Unknown: map[streamName]string{}}
		for _, name := range a.Streams {
			if r.Streams[name] = name.stream().read(c.view, &s); r.Streams[name] == nil {
				r.Unknown[name] = name.stream().whySilent(&s)
			}
		}
		if len(r.Unknown) > 0 {
			return r, crowded // silence proves nothing of a stream that was not asked for
		}
		return r, nil
	})

type streamRate struct {
	Stream  string   `json:"stream"`
	Message string   `json:"message"`
	Hz      *float64 `json:"measured_hz" jsonschema:"0 if it comes only when asked; null while it is being measured"`
	Set     *float64 `json:"set_hz,omitempty"`
	Left    *float64 `json:"set_for_s,omitempty"`
}

type streamList struct {
	Streams []streamRate `json:"streams"`
	Spare   float64      `json:"spare_bytes_s" jsonschema:"what set_stream_rate may still add to the link"`
}

var listStreams = query(spec{Name: "list_streams", Keywords: "frequency hz often bandwidth available message interval",
	Description: "The telemetry streams of this firmware, each with its MAVLink message, the rate at which it arrives, and any rate set with set_stream_rate."},
	func(ctx context.Context, c *invocation, _ none) (streamList, error) {
		s, err := c.heard(ctx, streaming)
		set, spare := c.view.StreamRates()
		r := streamList{Spare: geo.Round(spare, 0)}
		for _, t := range telemetryStreams {
			source, heard := t.current(c.view, &s)
			asked, sent := t.source(&s)
			if !sent && len(heard) == 0 {
				continue
			}
			row := streamRate{Stream: t.name, Message: mav.Name(source.id), Hz: new(0.0)}
			if len(heard) > 0 && s.Now.Sub(heard[0].At) <= slowStreamAge {
				row.Hz = unlessZero(geo.Round(heard[0].Hz, 1))
			}
			if rate, changed := set[asked.id]; changed {
				row.Set, row.Left = new(geo.Round(rate.Hz, 1)), new(geo.Round(max(rate.Until.Sub(s.Now), 0).Seconds(), 0))
			}
			r.Streams = append(r.Streams, row)
		}
		return r, err
	})

type setStreamRateArgs struct {
	Stream  streamName `json:"stream"`
	Hz      *float64   `json:"rate_hz,omitempty" jsonschema:"0.1 to 50, or 0 to stop it; leave out to put the usual rate back"`
	Seconds *float64   `json:"duration_s,omitempty" jsonschema:"1 to 3600; 300 by default"`
}

type streamRateSet struct {
	Message string   `json:"message"`
	Hz      float64  `json:"rate_hz" jsonschema:"as read back from the autopilot"`
	Seconds *float64 `json:"duration_s"`
}

var setStreamRate = prepared(spec{Name: "set_stream_rate", Tier: action.Fly, Idempotent: true, Keywords: "frequency hz often more less interval telemetry update send data",
	Description: "Change how often the vehicle sends a stream, for duration_s; then the usual rate comes back. read_streams needs no rate: this is for watch_message, " +
		"the flight's recording and ground stations. Streams that safety depends on cannot be slowed, all changes together may add 1440 bytes a second, and a crowded link undoes them."},
	func(ctx context.Context, c *invocation, a setStreamRateArgs) (action.Action, error) {
		s, err := c.heard(ctx, (*state.Snapshot).Connected)
		source, sent := a.Stream.stream().source(&s)
		if err == nil && !sent {
			err = fault.New(fault.Unsupported, "list_streams names this firmware's streams", "%s", a.Stream.stream().whySilent(&s))
		}
		set := action.SetStreamRate{Message: mav.Name(source.id), Hz: a.Hz, Seconds: defaultRateSeconds}
		if a.Seconds != nil {
			set.Seconds = *a.Seconds
		}
		return set, err
	},
	func(o gate.Outcome, _ *invocation) streamRateSet {
		a := o.Action.(action.SetStreamRate)
		return streamRateSet{Message: a.Message, Hz: geo.Round(o.Value.(float64), 1), Seconds: when(a.Hz != nil, a.Seconds)}
	})
