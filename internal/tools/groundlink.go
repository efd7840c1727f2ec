package tools

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"unicode"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/rtcm"
)

type statusTextArgs struct {
	Text string `json:"text" max:"200"`
	// A caller's text never sounds a station's alarm for the autopilot's errors.
	Severity string `json:"severity,omitempty" enum:"warning,notice,info" jsonschema:"info by default"`
}

func (a statusTextArgs) check() error {
	if strings.TrimSpace(a.Text) == "" || strings.ContainsFunc(a.Text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fault.New(fault.BadArguments, "give one line of printable characters", "%.40q cannot be shown", a.Text)
	}
	return nil
}

type statusTextSent struct {
	Sent bool   `json:"sent"`
	Note string `json:"note"`
}

var sendStatusText = command(spec{Name: "send_status_text", Tier: action.Fly, Keywords: "statustext message notify tell announce pilot operator qgroundcontrol mission planner gcs display",
	Description: `Show a line of text on the ground stations that are connected to the vehicle or to mavgate. It is marked "agent:".`},
	func(a statusTextArgs) action.Action {
		send := action.SendStatusText{Text: a.Text, Severity: mav.MAV_SEVERITY_INFO}
		if a.Severity != "" {
			send.Severity = severityWord(a.Severity).level()
		}
		return send
	},
	func(gate.Outcome, *invocation) statusTextSent {
		return statusTextSent{Sent: true, Note: "nothing acknowledges a text, so do not assume that anyone has read it"}
	})

type allowRTKArgs struct {
	Seconds float64 `json:"duration_s" jsonschema:"1 to 3600"`
}

type rtkAllowed struct {
	Allowed bool    `json:"allowed"`
	Seconds float64 `json:"duration_s"`
	Next    string  `json:"next"`
}

var allowRTKCorrections = command(spec{Name: "allow_rtk_corrections", Tier: action.Critical, Idempotent: true, Keywords: "permission enable rtcm",
	Description: "Get the operator's leave to call send_rtk_corrections for duration_s. Corrections shift the position that the geofence is checked against. One caller has that leave at a time."},
	func(a allowRTKArgs) action.Action { return action.AllowRTK(a) },
	func(o gate.Outcome, _ *invocation) rtkAllowed {
		return rtkAllowed{Allowed: true, Seconds: o.Action.(action.AllowRTK).Seconds, Next: "call send_rtk_corrections about once a second"}
	})

type sendRTKArgs struct {
	Data string `json:"data_base64" max:"2800" jsonschema:"whole RTCM 3 frames, up to 2100 bytes"`
}

type rtkSent struct {
	Types []int  `json:"message_types"`
	GPS   *gps   `json:"gps"`
	Note  string `json:"note"`
}

var sendRTKCorrections = prepared(spec{Name: "send_rtk_corrections", Unattended: true, Tier: action.Fly, Keywords: "rtcm ntrip base station inject gps centimetre differential",
	Description: "Pass RTCM 3 corrections from a base station to the vehicle's GPS. Needs allow_rtk_corrections first."},
	func(_ context.Context, _ *invocation, a sendRTKArgs) (action.Action, error) {
		var frames []rtcm.Frame
		data, err := base64.StdEncoding.DecodeString(a.Data)
		if err == nil {
			frames, err = rtcm.Split(data)
		}
		if err == nil && len(frames) == 0 {
			err = errors.New("it holds no frame")
		}
		if err != nil {
			return nil, fault.New(fault.BadArguments, "send whole RTCM 3 frames, and nothing between them, in standard base64", "data_base64 is of no use: %v", err)
		}
		send := action.SendRTK{Data: data}
		for _, f := range frames {
			send.Types = append(send.Types, f.Type())
		}
		return send, nil
	},
	func(o gate.Outcome, c *invocation) rtkSent {
		s := c.view.Snapshot()
		return rtkSent{Types: o.Action.(action.SendRTK).Types, GPS: gpsOf(&s), Note: "sent; nothing acknowledges corrections, but fix_type 5 (float) or 6 (fixed) shows them in use"}
	})
