// Package planner has a model write a whole flight as one plan, has mavgate check all of it, and then flies it with no model
// in the control path. It is an MCP client with an agent's rights.
package planner

import (
	"bytes"
	_ "embed" // the example plan
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/spell"
	"mavgate/internal/textfile"
	"mavgate/internal/tools"
)

// Version is that of the file format.
const Version = 1

// Limits on a plan.
const (
	MaxBytes = 200 << 10
	MaxSteps = tools.MaxPlanSteps
)

// Plan is a flight as tool calls, each of which is finished before the next.
type Plan struct {
	// Task is what the plan was made for, if that is known.
	Task      string `json:"task,omitempty"`
	Reasoning string `json:"reasoning"`
	// Question is what a model needs to know before it can plan. A plan that has one has no steps.
	Question string `json:"question,omitempty"`
	Steps    []Step `json:"steps"`
}

// Step is one call of a tool. Arguments is a JSON object.
type Step struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// JSON is the plan as a file, with a line for each step.
func (p Plan) JSON() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "{\n  \"version\": %d,\n", Version)
	for _, field := range [][2]string{{"task", p.Task}, {"reasoning", p.Reasoning}, {"question", p.Question}} {
		if field[1] != "" || field[0] == "reasoning" {
			fmt.Fprintf(&b, "  %q: %s,\n", field[0], compact(field[1]))
		}
	}
	lines := make([]string, len(p.Steps))
	for i, s := range p.Steps {
		lines[i] = "\n    " + string(compact(s))
	}
	fmt.Fprintf(&b, "  \"steps\": [%s\n  ]\n}\n", strings.Join(lines, ","))
	return b.Bytes()
}

// compact marshals a value of ours, or one that came as JSON.
func compact(v any) json.RawMessage {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return bytes.TrimSpace(b.Bytes())
}

//go:embed example.json
var example []byte

// Example is a short flight that fits the default limits, from wherever the vehicle stands.
func Example() Plan {
	p, _ := Parse(example) // a test holds it valid
	return p
}

// Read reads a plan's file.
func Read(path string) (Plan, error) {
	data, err := textfile.ReadFile(path, MaxBytes)
	if err != nil {
		return Plan{}, err
	}
	p, err := Parse(data)
	if err != nil {
		return Plan{}, fmt.Errorf("%q: %w", path, err)
	}
	return p, nil
}

// Save writes the plan as a file that does not exist yet.
func (p Plan) Save(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(p.JSON())
	return errors.Join(err, f.Close())
}

const shape = `a plan is {"reasoning": "...", "steps": [{"tool": "takeoff", "arguments": {...}}]}`

// Parse reads a plan that has steps. It checks the form; whether the tools and arguments are right is for mavgate to say.
func Parse(data []byte) (Plan, error) {
	if len(data) > MaxBytes {
		return Plan{}, fmt.Errorf("%w: a plan may take %d bytes; put long routes in a mission file", textfile.ErrTooLarge, MaxBytes)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return Plan{}, err
	}
	p, err := parse(unfenced(text))
	if err == nil && len(p.Steps) == 0 {
		return Plan{}, errors.New("the plan has no steps; " + shape)
	}
	return p, err
}

// parse refuses what it does not know, since "args" for "arguments" would otherwise fly a step without them.
func parse(text string) (p Plan, err error) {
	if strings.TrimSpace(text) == "" {
		return p, errors.New("it is empty; " + shape)
	}
	root, err := textfile.ParseJSON(text)
	if err != nil {
		return p, err
	}
	if root.Get("fileType") != nil || root.Get("mission") != nil {
		return p, errors.New("this is a ground station's mission, not a plan of tool calls; start_mission flies it as its file")
	}
	if v := root.Get("version"); v != nil && strings.TrimSuffix(v.Text, ".0") != strconv.Itoa(Version) {
		return p, v.Errorf("the version is %s, and this mavgate reads version %d; use the release that wrote it", textfile.Quote(v.String()), Version)
	}
	fields, err := object(root, json.RawMessage(withoutComments(text)), "the plan", "version", "task", "reasoning", "question", "steps")
	if err != nil {
		return p, err
	}
	if err := errors.Join(words(root, fields, "task", &p.Task), words(root, fields, "reasoning", &p.Reasoning), words(root, fields, "question", &p.Question)); err != nil {
		return Plan{}, err
	}
	if p.Steps, err = steps(root, fields["steps"]); err != nil {
		return Plan{}, err
	}
	if p.Question != "" && len(p.Steps) > 0 {
		return Plan{}, root.Get("question").Errorf("the plan has both a question and steps; leave one out")
	}
	return p, nil
}

func steps(root *textfile.Value, raw json.RawMessage) ([]Step, error) {
	var raws []json.RawMessage
	list := root.Get("steps")
	switch {
	case list == nil && root.Get("question") != nil:
		return nil, nil
	case list == nil:
		return nil, root.Errorf(`"steps" is missing; %s`, shape)
	case json.Unmarshal(raw, &raws) != nil:
		return nil, list.Errorf(`"steps" must be a list; %s`, shape)
	case len(raws) > MaxSteps:
		return nil, list.Errorf("the plan has %d steps, and the limit is %d; start_mission flies many waypoints as one step", len(raws), MaxSteps)
	}
	all := make([]Step, len(raws))
	for i, v := range list.Members {
		name := fmt.Sprintf("step %d", i+1)
		fields, err := object(v, raws[i], name, "tool", "arguments", "reasoning")
		if err == nil {
			err = words(v, fields, "tool", &all[i].Tool)
		}
		switch arguments := v.Get("arguments"); {
		case err != nil:
			return nil, err
		case all[i].Tool == "":
			return nil, v.Errorf(`%s names no "tool"; %s`, name, shape)
		case arguments == nil:
			all[i].Arguments = json.RawMessage("{}")
		case arguments.Kind != textfile.Object:
			return nil, arguments.Errorf(`the "arguments" of %s must be an object such as {"altitude_m": 10}, with no quotation marks round it`, name)
		default:
			all[i].Arguments = compact(fields["arguments"])
		}
	}
	return all, nil
}

// object gives the members of v, whose text is raw, if it has only known ones.
func object(v *textfile.Value, raw json.RawMessage, name string, known ...string) (fields map[string]json.RawMessage, err error) {
	if v.Kind != textfile.Object {
		return nil, v.Errorf("%s must be a JSON object; %s", name, shape)
	}
	for _, m := range v.Members {
		if !slices.Contains(known, m.Key) {
			return nil, m.Errorf("%s is unknown in %s; did you mean %s? The names are: %s", textfile.Quote(m.Key), name, spell.Nearest(m.Key, known), strings.Join(known, ", "))
		}
	}
	err = json.Unmarshal(raw, &fields)
	return fields, err
}

func words(v *textfile.Value, fields map[string]json.RawMessage, key string, into *string) error {
	if m := v.Get(key); m != nil && json.Unmarshal(fields[key], into) != nil {
		return m.Errorf("%q must be a string", key)
	}
	*into = strings.TrimSpace(*into)
	return nil
}

// unfenced takes off a code fence that is round all of a text, as when it was copied from a chat. Lines keep their numbers.
func unfenced(text string) string {
	body, closed := strings.CutSuffix(strings.TrimSpace(text), "```")
	if opening, _, _ := strings.Cut(body, "\n"); closed && strings.HasPrefix(opening, "```") && !strings.Contains(opening, "{") {
		return strings.Replace(text[:strings.LastIndex(text, "```")], opening, "", 1)
	}
	return text
}

// withoutComments drops the lines that textfile.ParseJSON passes over.
func withoutComments(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		line = strings.TrimLeft(line, " \t")
		return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#")
	}), "\n")
}
