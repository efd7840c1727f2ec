package action

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

type (
	// AllowRTK lets its caller send RTK corrections for a while. They move the position that the geofence is checked against.
	AllowRTK struct {
		Seconds float64 `json:"duration_s"`
	}
	// SendRTK passes RTCM 3 frames to the GPS receiver.
	SendRTK struct {
		Data []byte `json:"-"`
		// Types are the frames' message numbers. The data itself stands in the call's arguments.
		Types []int `json:"message_types"`
		// Allowed is filled in by the gate.
		Allowed bool `json:"allowed"`
	}
	// SendStatusText shows a text on the ground stations.
	SendStatusText struct {
		Text     string `json:"text"`
		Severity uint8  `json:"severity"`
	}
	// SendMessage sends any message once. No rule can tell what it does.
	SendMessage struct {
		Message string `json:"message"`
		Payload []byte `json:"payload"`
	}
)

// Name implements Action.
func (AllowRTK) Name() string { return "allow_rtk_corrections" }

// Name implements Action.
func (SendRTK) Name() string { return "send_rtk_corrections" }

// Name implements Action.
func (SendStatusText) Name() string { return "send_status_text" }

// Name implements Action.
func (SendMessage) Name() string { return "send_mavlink_message" }

func (AllowRTK) tier() Tier       { return Critical }
func (SendRTK) tier() Tier        { return Fly }
func (SendStatusText) tier() Tier { return Fly }
func (SendMessage) tier() Tier    { return Critical }

// Summary implements Summarised.
func (a AllowRTK) Summary() string {
	return fmt.Sprintf("let this caller feed RTK corrections to the GPS for %g s; false ones SHIFT THE POSITION, and the geofence with it", a.Seconds)
}

// Summary decodes the very bytes that will be sent.
func (a SendMessage) Summary() string {
	var fields []string
	spec := mav.Named(a.Message)
	if spec == nil {
		return "send an unknown message"
	}
	for _, f := range mav.Fields(spec.ID) {
		value := mavlink.Value(f, a.Payload)
		if list, ok := value.([]any); ok {
			for len(list) > 0 && list[len(list)-1] == json.Number("0") {
				list = list[:len(list)-1]
			}
			value = list
		}
		fields = append(fields, f.Name+"="+decodedField(f, value))
	}
	return fmt.Sprintf("send a RAW %s, WHICH NO RULE HAS CHECKED: %s", spec.Name, strings.Join(fields, " "))
}

func decodedField(f mav.Field, value any) string {
	text := fmt.Sprint(value)
	n, _ := strconv.ParseUint(text, 10, 16)
	switch list, _ := value.([]any); {
	case f.Type == "char":
		return strconv.QuoteToASCII(text)
	case f.Type == "uint8" && f.Count >= longBytes:
		data := make([]byte, len(list))
		for i, b := range list {
			n, _ = strconv.ParseUint(fmt.Sprint(b), 10, 8)
			data[i] = byte(n)
		}
		return strconv.QuoteToASCII(string(data))
	case f.Enum == "MAV_CMD":
		return text + " (" + mav.CommandName(uint16(n)) + ")"
	case f.Enum == "MAV_FRAME":
		return text + " (" + mav.FrameName(uint8(n)) + ")"
	case f.Units != "" && !slices.Contains([]string{"0", "NaN"}, text):
		return text + " (" + f.Units + ")"
	}
	return text
}

// longBytes is the length from which an array of bytes may hold a shell command or a path, and is shown as text.
const longBytes = 64
