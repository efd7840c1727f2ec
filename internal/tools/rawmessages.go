package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/spell"
	"mavgate/internal/state"
)

var _ = toolset("advanced", watchMessage, describeMessage, sendMAVLinkMessage, sendStatusText, allowRTKCorrections, sendRTKCorrections)

// secretMessages carry keys or passwords, which belong in no result and no audit record.
var secretMessages = []string{"SETUP_SIGNING", "AUTH_KEY", "CHANGE_OPERATOR_CONTROL", "WIFI_CONFIG_AP", "CELLULAR_CONFIG", "AIRLINK_AUTH", "SECURE_COMMAND", "SECURE_COMMAND_REPLY"}

// privateMessages carry what another caller's tools, of a higher tier, are reading, or a log, in which ArduPilot keeps its signing key.
var privateMessages = []string{"SERIAL_CONTROL", "FILE_TRANSFER_PROTOCOL", "LOG_DATA", "REMOTE_LOG_DATA_BLOCK", "LOGGING_DATA", "LOGGING_DATA_ACKED"}

func messageNamed(name string, withheld ...string) (*mav.Spec, error) {
	name = strings.ToUpper(name)
	if slices.Contains(withheld, name) {
		return nil, fault.New("message.withheld", "find_tools finds the tools for the shell and for files; keys are the operator's to set", "%s may carry secrets", name)
	}
	if spec := mav.Named(name); spec != nil {
		return spec, nil
	}
	var names []string
	for _, spec := range mav.Specs() {
		names = append(names, spec.Name)
	}
	return nil, fault.New(fault.BadArguments, "did you mean "+spell.Nearest(name, names)+"?", "the ardupilotmega and development dialects have no message called %.40q", name)
}

type watchArgs struct {
	Message   string   `json:"message,omitempty" jsonschema:"such as ESC_STATUS; leave out to list what is heard"`
	Count     uint8    `json:"count,omitempty" max:"50" jsonschema:"1 by default"`
	Seconds   *float64 `json:"timeout_s,omitempty" max:"30" jsonschema:"3 by default"`
	Component uint8    `json:"component_id,omitempty" jsonschema:"the autopilot by default"`
}

func (a watchArgs) check() error {
	if a.Seconds != nil && *a.Seconds <= 0 {
		return fault.New(fault.BadArguments, "give up to 30 seconds", "timeout_s is %g", *a.Seconds)
	}
	return nil
}

type watchedFrame struct {
	Age    float64        `json:"age_s"`
	Fields map[string]any `json:"fields"`
}

type watched struct {
	Frames []watchedFrame    `json:"frames"`
	Units  map[string]string `json:"units,omitempty"`
	Heard  map[string]any    `json:"heard_hz,omitempty" jsonschema:"with no message given; null for one that is not streaming"`
	Note   string            `json:"note"`
}

var watchMessage = query(spec{Name: "watch_message", Keywords: "mavlink raw inspect inspector subscribe listen sniff packet debug esc",
	Description: "Watch any MAVLink message of the vehicle by name, with its fields as they are on the wire: raw units, and the protocol's own values for unknown. " +
		"It gives the next count frames, asking once for a message that is not streaming, or else the last one heard. read_streams is easier where it has the stream."},
	func(ctx context.Context, c *invocation, a watchArgs) (watched, error) {
		r := watched{Frames: []watchedFrame{}, Units: map[string]string{}, Heard: map[string]any{}, Note: vehiclesWords}
		s, err := c.heard(ctx, (*state.Snapshot).Connected)
		if err != nil {
			return r, err
		}
		component := cmp.Or(a.Component, s.Identity.Component)
		if a.Message == "" {
			for _, h := range c.view.Latest(component) {
				r.Heard[mav.Name(h.MsgID)] = when(h.Hz > 0 && s.Now.Sub(h.At) < slowStreamAge, geo.Round(h.Hz, 1))
			}
			return r, nil
		}
		spec, err := messageNamed(a.Message, slices.Concat(secretMessages, privateMessages)...)
		if err != nil {
			return r, err
		}
		limit := time.Duration(*cmp.Or(a.Seconds, new(3.0)) * float64(time.Second))
		heard, err := c.view.Watch(ctx, component, spec.ID, int(max(a.Count, 1)), limit)
		s = c.view.Snapshot()
		for _, h := range heard {
			frame := watchedFrame{Age: geo.Round(s.Now.Sub(h.At).Seconds(), 2), Fields: map[string]any{}}
			for _, f := range mav.Fields(spec.ID) {
				if frame.Fields[f.Name] = mavlink.Value(f, h.Payload); f.Units != "" {
					r.Units[f.Name] = f.Units
				}
			}
			r.Frames = append(r.Frames, frame)
		}
		if len(heard) == 0 {
			r.Note = fmt.Sprintf("component %d has sent no %s", component, spec.Name)
		}
		return r, err
	})

type describeArgs struct {
	Message string `json:"message"`
}

type messageField struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Count int    `json:"count,omitempty"`
	Units string `json:"units,omitempty"`
	Enum  string `json:"enum,omitempty"`
}

type messageDescription struct {
	Message string         `json:"message"`
	ID      uint32         `json:"id"`
	Fields  []messageField `json:"fields"`
}

var describeMessage = query(spec{Name: "describe_message", AllVehicles: true, Keywords: "mavlink definition dialect layout schema",
	Description: "The fields of a MAVLink message, with their types and units, for send_mavlink_message and watch_message."},
	func(_ context.Context, _ *invocation, a describeArgs) (r messageDescription, err error) {
		spec, err := messageNamed(a.Message)
		if err != nil {
			return r, err
		}
		r.Message, r.ID = spec.Name, spec.ID
		for _, f := range mav.Fields(spec.ID) {
			r.Fields = append(r.Fields, messageField{f.Name, f.Type, f.Count, f.Units, f.Enum})
		}
		return r, nil
	})

type sendMessageArgs struct {
	Message string         `json:"message" jsonschema:"such as COMMAND_LONG"`
	Fields  map[string]any `json:"fields" jsonschema:"by name, in raw units; those left out are 0, and the targets are this autopilot; a float may be \"NaN\""`
}

type messageSent struct {
	Sent bool   `json:"sent"`
	Ack  any    `json:"ack" jsonschema:"of a command; null if none came"`
	Note string `json:"note"`
}

var sendMAVLinkMessage = prepared(spec{Name: "send_mavlink_message", Tier: action.Critical, Keywords: "raw direct custom arbitrary packet command_long command_int mav_cmd",
	Description: "Send one raw MAVLink message, once. No safety rule can check it, so the operator must approve it, and sees it decoded. " +
		"Use it only for what no other tool does. describe_message gives the fields. Its effect is not verified."},
	func(ctx context.Context, c *invocation, a sendMessageArgs) (action.Action, error) {
		spec, err := messageNamed(a.Message, secretMessages...)
		if err != nil {
			return nil, err
		}
		s, err := c.heard(ctx, (*state.Snapshot).Connected)
		if err != nil {
			return nil, err
		}
		exact := json.NewDecoder(bytes.NewReader(c.Arguments))
		exact.UseNumber() // a float64 would round a uint64
		if err := exact.Decode(&a); err != nil {
			return nil, err
		}
		payload, err := composeMessage(spec, a.Fields, s.Identity)
		return action.SendMessage{Message: spec.Name, Payload: payload}, err
	},
	func(o gate.Outcome, _ *invocation) messageSent {
		r := messageSent{Sent: true, Note: "sent once, and it may have been lost; an ACK does not prove an effect, so check the telemetry"}
		if ack, came := o.Value.(mav.CommandAck); came {
			r.Ack = cmp.Or(strings.TrimPrefix(mav.ResultName(ack.Result), "MAV_RESULT_"), fmt.Sprint(ack.Result))
		}
		return r
	})

// composeMessage addresses the message to this vehicle alone: the approval is for no other on the link.
func composeMessage(spec *mav.Spec, values map[string]any, to state.Identity) ([]byte, error) {
	payload, fields, remedy := make([]byte, spec.Len), mav.Fields(spec.ID), "describe_message gives the fields of "+spec.Name
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
		value, given := values[f.Name]
		// MANUAL_CONTROL calls its addressee target.
		addressee := f.Name == "target_system" || f.Name == "target" && f.Type == "uint8"
		switch {
		case addressee && given && fmt.Sprint(value) != fmt.Sprint(to.System):
			return nil, fault.New(fault.BadArguments, "leave it out", "%s is %.20v, and this vehicle is system %d", f.Name, value, to.System)
		case addressee:
			value = to.System
		case f.Name == "target_component" && !given:
			value = to.Component
		case !given:
			continue
		}
		if err := mavlink.SetValue(f, payload, value); err != nil {
			return nil, fault.New(fault.BadArguments, remedy, "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(names, name) {
			return nil, fault.New(fault.BadArguments, "did you mean "+spell.Nearest(name, names)+"? "+remedy, "%s has no field called %.40q", spec.Name, name)
		}
	}
	return payload, nil
}
