package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// gemini is Google's generateContent format.
type gemini struct{}

func (gemini) authorise(h http.Header, key string) { h.Set("X-Goog-Api-Key", key) }

func (g gemini) encode(c *client, r Request) (string, fields) {
	var contents, declarations []fields
	for _, m := range r.Messages {
		contents = append(contents, g.content(m))
	}
	generation := fields{}
	body := fields{"contents": contents, "generationConfig": generation}
	if r.System != "" {
		body["systemInstruction"] = fields{"parts": g.parts(r.System, nil)}
	}
	for _, t := range r.Tools {
		declarations = append(declarations, fields{"name": t.Name, "description": t.Description, "parametersJsonSchema": objectRoot(t.Schema)})
		body["tools"] = []fields{{"functionDeclarations": declarations}}
	}
	put(generation, "maxOutputTokens", r.MaxTokens)
	put(generation, "temperature", c.Temperature)
	if c.Effort != "" {
		generation["thinkingConfig"] = fields{"thinkingLevel": c.Effort}
	}
	if r.Schema != nil {
		generation["responseMimeType"] = "application/json"
		if strictly(r.Schema).fits { // or the decoder may leave a free-form object empty
			generation["responseJsonSchema"] = r.Schema
		}
	}
	return "/models/" + strings.TrimPrefix(c.name, "models/") + ":streamGenerateContent?alt=sse", body
}

func (g gemini) content(m Message) fields {
	var parts []fields
	switch t := m.Turn; {
	case t == nil:
		for _, r := range m.Results {
			parts = append(parts, fields{"functionResponse": g.result(r)})
		}
		return fields{"role": "user", "parts": append(parts, g.parts(m.Text, m.Images)...)}
	case present(t.Raw):
		return fields{"role": "model", "parts": t.Raw}
	}
	parts = g.parts(m.Turn.spoken(), nil)
	for _, c := range m.Turn.Calls {
		parts = append(parts, fields{"functionCall": fields{"id": c.ID, "name": c.Name, "args": replayable(c.Arguments)}})
	}
	return fields{"role": "model", "parts": parts}
}

func (g gemini) result(r Result) fields {
	result := fields{"name": r.Name, "response": fields{"output": r.said()}}
	if r.IsError {
		result["response"] = fields{"error": r.said()}
	}
	if !strings.HasPrefix(r.CallID, ownID+"0") { // the server knows nothing of our ids
		put(result, "id", r.CallID)
	}
	if len(r.Images) > 0 {
		result["parts"] = g.parts("", r.Images)
	}
	return result
}

func (gemini) parts(text string, images [][]byte) (parts []fields) {
	if text != "" {
		parts = append(parts, fields{"text": text})
	}
	for _, image := range images {
		parts = append(parts, fields{"inlineData": fields{"mimeType": http.DetectContentType(image), "data": image}})
	}
	return parts
}

func (gemini) reader(say func(string), newID func() string) reader {
	return &geminiReader{say: say, newID: newID}
}

type geminiReader struct {
	say             func(string)
	newID           func() string
	parts           []json.RawMessage
	text, reasoning strings.Builder
	t               Turn
}

func (g *geminiReader) event(data []byte) (bool, error) { return false, g.whole(data) }

func (g *geminiReader) whole(data []byte) error {
	var chunk struct {
		Candidates []struct {
			Content      struct{ Parts []json.RawMessage }
			FinishReason string
		}
		PromptFeedback struct{ BlockReason string }
		UsageMetadata  struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	}
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if u := chunk.UsageMetadata; u.PromptTokenCount > 0 {
		g.t.Usage = Usage{Input: u.PromptTokenCount, Cached: u.CachedContentTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
	}
	if why := chunk.PromptFeedback.BlockReason; why != "" {
		g.t.Stop, g.t.Why = Refused, why
	}
	if len(chunk.Candidates) == 0 {
		return nil
	}
	if why := chunk.Candidates[0].FinishReason; why != "" {
		g.t.Stop, g.t.Why = stopFor(why, "STOP", "MAX_TOKENS CONTINUATION", "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII IMAGE_SAFETY"), why
	}
	for _, part := range chunk.Candidates[0].Content.Parts {
		if err := g.add(part); err != nil {
			return err
		}
	}
	return nil
}

// add keeps parts apart, since a signature must go back on the part that bore it.
func (g *geminiReader) add(data json.RawMessage) error {
	var part struct {
		Text             *string
		Thought          bool
		ThoughtSignature string
		FunctionCall     *struct {
			ID, Name string
			Args     json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &part); err != nil {
		return err
	}
	switch call := part.FunctionCall; {
	case call != nil:
		g.t.Calls = append(g.t.Calls, Call{cmp.Or(call.ID, g.newID()), call.Name, argumentsOf(call.Args)})
		if present(call.Args) && call.Args[0] != '{' {
			n := parseNode(data)
			data = n.with("functionCall", parseNode(n.get("functionCall")).with("args", replayable(argumentsOf(call.Args))).json()).json()
		}
	case part.Text == nil:
	case *part.Text == "" && part.ThoughtSignature == "":
		return nil // the server sends such parts, and does not take them
	case part.Thought:
		g.reasoning.WriteString(*part.Text)
	default:
		g.text.WriteString(*part.Text)
		g.say(*part.Text)
	}
	g.parts = append(g.parts, data)
	return nil
}

func (g *geminiReader) turn() (Turn, bool) {
	g.t.Text, g.t.Reasoning, g.t.Raw = g.text.String(), g.reasoning.String(), raw(g.parts)
	return g.t, g.t.Stop != ""
}
