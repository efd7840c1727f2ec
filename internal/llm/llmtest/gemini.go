package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"mavgate/internal/llm"
)

type gemini struct{}

type geminiPart struct {
	Text             string
	Thought          bool
	ThoughtSignature string
	InlineData       *struct {
		MimeType string
		Data     []byte
	}
	FunctionCall *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response struct{ Output, Error string }
		Parts    []geminiPart
	}
}

func (gemini) key(h http.Header) string { return h.Get("X-Goog-Api-Key") }

func (gemini) failure(status int, r Reply) object {
	name := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}[status]
	details := []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": fmt.Sprint(r.RetryAfter.Seconds(), "s")}}
	return object{"error": object{"code": status, "message": r.Text, "status": cmp.Or(name, "UNAVAILABLE"), "details": details}}
}

func (g gemini) read(x *exchange) error {
	var req struct {
		SystemInstruction struct{ Parts []struct{ Text string } }
		Contents          []json.RawMessage
		Tools             json.RawMessage
		GenerationConfig  struct {
			MaxOutputTokens    int
			Temperature        float64
			ThinkingConfig     struct{ ThinkingLevel string }
			ResponseMimeType   string
			ResponseJSONSchema json.RawMessage
		}
	}
	var tools []struct {
		FunctionDeclarations []struct {
			Name, Description string
			Schema            json.RawMessage `json:"parametersJsonSchema"`
		}
	}
	err := decode(x.body, &req)
	x.seen.Schema = req.GenerationConfig.ResponseJSONSchema
	err = cmp.Or(err,
		demand(strings.HasPrefix(x.URL.Path, "/v1beta/models/") && strings.HasSuffix(x.URL.RequestURI(), ":streamGenerateContent?alt=sse"), "wrong path"),
		demand(x.seen.Schema == nil || req.GenerationConfig.ResponseMimeType == "application/json", "a schema needs responseMimeType"))
	if req.Tools != nil {
		err = cmp.Or(err, decode(req.Tools, &tools))
	}
	for _, t := range tools {
		for _, d := range t.FunctionDeclarations {
			x.seen.Tools = append(x.seen.Tools, llm.Tool(d))
		}
	}
	for _, p := range req.SystemInstruction.Parts {
		x.seen.System += p.Text
	}
	x.prefix = append([]json.RawMessage{req.Tools, []byte(x.seen.System)}, req.Contents...)
	for _, data := range req.Contents {
		err = cmp.Or(err, g.content(x, data))
	}
	return err
}

func (g gemini) content(x *exchange, data json.RawMessage) error {
	var content struct {
		Role  string
		Parts json.RawMessage
	}
	var parts []geminiPart
	err := decode(data, &content)
	err = cmp.Or(err, decode(content.Parts, &parts))
	err = cmp.Or(err, demand(len(parts) > 0, "parts must not be empty"))
	if content.Role == "model" {
		return cmp.Or(err, g.turn(x, parts, content.Parts))
	}
	err = cmp.Or(err, demand(content.Role == "user", "unknown role %q", content.Role))
	answered := len(x.userSide().Results) > 0
	for _, p := range parts {
		if r := p.FunctionResponse; r != nil {
			text, images, bad := g.words(r.Parts...)
			result := llm.Result{CallID: r.ID, Name: r.Name, Text: r.Response.Output + r.Response.Error, IsError: r.Response.Error != "", Images: images}
			err = cmp.Or(err, bad, demand(!answered && text == "" && r.Name != "", "results go in one turn, with names"), x.addResult(result))
			continue
		}
		text, images, bad := g.words(p)
		x.addWords(text, images...)
		err = cmp.Or(err, bad)
	}
	return err
}

func (gemini) words(parts ...geminiPart) (text string, images [][]byte, err error) {
	for _, p := range parts {
		if text += p.Text; p.InlineData != nil {
			images, err = append(images, p.InlineData.Data), cmp.Or(err, checkImage(p.InlineData.MimeType, p.InlineData.Data))
		}
		err = cmp.Or(err, demand(p.Text != "" || p.InlineData != nil, "a part must hold data"))
	}
	return text, images, err
}

func (gemini) turn(x *exchange, parts []geminiPart, asSent json.RawMessage) (err error) {
	var t llm.Turn
	for _, p := range parts {
		switch c := p.FunctionCall; {
		case c != nil:
			err = cmp.Or(err, demand(isObject(c.Args), "args must be an object"),
				demand(t.Calls != nil || p.ThoughtSignature == sign(c.ID), "function call %s is missing a thought_signature", c.Name))
			t.Calls = append(t.Calls, llm.Call{ID: c.ID, Name: c.Name, Arguments: string(c.Args)})
		case p.Thought:
			t.Reasoning += p.Text
		default:
			t.Text, err = t.Text+p.Text, cmp.Or(err, demand(p.Text+p.ThoughtSignature != "", "a part must hold data"))
		}
	}
	return cmp.Or(err, x.addTurn(t, asSent))
}

func (gemini) answer(x *exchange, r Reply, u llm.Usage) (events []any) {
	var parts []object
	if r.Reasoning != "" {
		parts = append(parts, object{"text": r.Reasoning, "thought": true})
	}
	for _, piece := range pieces(r.Text) {
		parts = append(parts, object{"text": piece})
	}
	stop := r.word("STOP", "MAX_TOKENS", "SAFETY")
	for i, c := range r.Calls {
		arguments := json.RawMessage(cmp.Or(c.Arguments, "{}"))
		if !isObject(arguments) { // the server parses calls itself
			stop = "MALFORMED_FUNCTION_CALL"
			break
		}
		part := object{"functionCall": object{"id": c.ID, "name": c.Name, "args": arguments}}
		if parts = append(parts, part); i == 0 {
			part["thoughtSignature"] = sign(c.ID)
		}
	}
	x.issue(r, parts)
	for _, part := range parts {
		events = append(events, object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}}})
	}
	return append(events, object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": ""}}}, "finishReason": stop}},
		"usageMetadata": object{
			"promptTokenCount": u.Input, "cachedContentTokenCount": u.Cached, "candidatesTokenCount": u.Output - u.Output/2, "thoughtsTokenCount": u.Output / 2,
		},
	})
}
