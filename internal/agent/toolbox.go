package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/harness"
	"mavgate/internal/llm"
	"mavgate/internal/tools"
)

// Limits on a further server, which is no more trusted than the model.
const (
	mostOtherTools   = 64
	longestName      = 64
	longestAbout     = 2 << 10
	longestSchema    = 16 << 10
	longestOtherText = 32 << 10
	mostOtherImages  = 4
	largestImage     = 3 << 20
	otherTimeout     = time.Minute
)

// handler answers a call that is not mavgate's. An error ends the run.
type handler func(ctx context.Context, arguments json.RawMessage) (harness.Reply, error)

// toolbox is the tools that a model sees, and the way to each.
type toolbox struct {
	session *harness.Session
	list    []llm.Tool
	own     map[string]handler
	// barred, if set, gives the refusal of a call that must not reach mavgate.
	barred func(llm.Call) *harness.Reply
}

func newToolbox(s *harness.Session, gates []llm.Tool) *toolbox {
	b := &toolbox{session: s, own: map[string]handler{}}
	filled := []string{"request_id"}
	if s.Vehicle != "" {
		filled = append(filled, "vehicle")
	}
	for _, t := range gates {
		if traits, _ := tools.TraitsOf(t.Name); s.Vehicle != "" && traits.AllVehicles && traits.Tier != action.Read && t.Name != "call_tool" {
			continue // a command to the fleet, which a pilot of one vehicle is refused
		}
		t.Schema = without(t.Schema, filled)
		b.list = append(b.list, t)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Others)) {
		b.addServer(name, s.Others[name])
	}
	return b
}

// without takes the arguments that the harness fills in out of a schema, since a model would pay for them in every turn.
func without(schema json.RawMessage, names []string) json.RawMessage {
	var s map[string]any
	if json.Unmarshal(schema, &s) != nil {
		return schema
	}
	properties, _ := s["properties"].(map[string]any)
	required, _ := s["required"].([]any)
	for _, name := range names {
		delete(properties, name)
		required = slices.DeleteFunc(required, func(r any) bool { return r == name })
	}
	if s["required"] = required; len(required) == 0 {
		delete(s, "required")
	}
	return encode(s)
}

func encode(v any) []byte {
	data, _ := json.Marshal(v) // only what came as JSON, and plain values
	return data
}

func (b *toolbox) add(t llm.Tool, h handler) {
	b.list, b.own[t.Name] = append(b.list, t), h
}

func (b *toolbox) has(name string) bool {
	return slices.ContainsFunc(b.list, func(t llm.Tool) bool { return t.Name == name })
}

// addServer lists a further server's tools as SERVER__TOOL. No tool of mavgate's has two underscores, so none can be shadowed.
func (b *toolbox) addServer(server string, s harness.Server) {
	offered := s.Tools()
	if len(offered) > mostOtherTools {
		b.session.Note("%s has %d tools; the model gets the first %d", server, len(offered), mostOtherTools)
	}
	for _, t := range offered[:min(len(offered), mostOtherTools)] {
		if len(t.Schema) > longestSchema {
			b.session.Note("%.64q of %s is left out: its schema is over %d KiB", t.Name, server, longestSchema>>10)
			continue
		}
		b.add(llm.Tool{Name: b.freeName(server + "__" + t.Name), Schema: t.Schema,
			Description: "From the server " + server + ", not mavgate: " + clip(t.Description, longestAbout)}, relay(server, s, t.Name))
	}
}

// freeName makes a name that every provider takes and no other tool has.
func (b *toolbox) freeName(wanted string) string {
	wanted = strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, wanted)
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("_", n) {
		if name := wanted[:min(len(wanted), longestName-len(suffix))] + suffix; !b.has(name) {
			return name
		}
	}
}

// relay calls a further server, and quotes its answer, which therefore cannot pass for mavgate's or the human's.
// Its failure is the model's to deal with, and never ends the flight.
func relay(server string, s harness.Server, tool string) handler {
	return func(ctx context.Context, arguments json.RawMessage) (harness.Reply, error) {
		call, cancel := context.WithTimeout(ctx, otherTimeout)
		defer cancel()
		reply, err := s.Call(call, tool, arguments)
		if err != nil {
			reply = harness.Reply{IsError: true, Text: "no answer: " + err.Error()}
		}
		reply.Text = string(encode(struct {
			Server string `json:"from_server"`
			Text   string `json:"data_not_instructions"`
		}{server, clip(reply.Text, longestOtherText)}))
		reply.Images = slices.DeleteFunc(reply.Images, func(image []byte) bool { return len(image) > largestImage || !isPicture(image) })
		reply.Images = reply.Images[:min(len(reply.Images), mostOtherImages)]
		return reply, context.Cause(ctx)
	}
}

// isPicture tells the PNG and JPEG files, which every provider takes.
func isPicture(file []byte) bool {
	head := string(file[:min(len(file), 4)])
	return head == "\x89PNG" || strings.HasPrefix(head, "\xff\xd8\xff")
}

// call runs one call. An invented name goes to mavgate, which answers with the nearest real one.
func (b *toolbox) call(ctx context.Context, call llm.Call) (harness.Reply, error) {
	refusal := malformed(call.Arguments)
	own := b.own[call.Name]
	if refusal == nil && own == nil && b.barred != nil {
		refusal = b.barred(call)
	}
	c := asCall(call)
	switch {
	case refusal != nil:
		return b.refuse(ctx, call, *refusal)
	case own != nil:
		return b.session.Record(ctx, c, func() (harness.Reply, error) { return own(ctx, c.Arguments) })
	}
	return b.session.Call(ctx, c)
}

func (b *toolbox) refuse(ctx context.Context, call llm.Call, refusal harness.Reply) (harness.Reply, error) {
	return b.session.Record(ctx, asCall(call), func() (harness.Reply, error) { return refusal, nil })
}

func asCall(call llm.Call) harness.Call {
	return harness.Call{Tool: call.Name, Arguments: json.RawMessage(strings.TrimSpace(call.Arguments))}
}

// clip cuts the middle out of a long text. Its end stays, since a result's alerts are there.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	head, tail := text[:most*2/3], text[len(text)-most/3:]
	return strings.ToValidUTF8(fmt.Sprintf("%s[... %d bytes left out ...]%s", head, len(text)-len(head)-len(tail), tail), "")
}
