package planner

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"mavgate/internal/tools"
)

func TestAPlanIsReadHoweverItWasSaved(t *testing.T) {
	want := Example()
	if len(want.Steps) != 5 || string(want.JSON()) != string(example) {
		t.Fatalf("the example is written back as %s", want.JSON())
	}
	text := string(example)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, saved := range map[string]string{
		"Windows":      "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":       string(wide),
		"comments":     "// a survey\n" + strings.Replace(text, "\n    {", "\n  # first\n    {", 1),
		"a code fence": "```json\n" + text + "```\n",
		"version 1.0":  strings.Replace(text, `"version": 1,`, `"version": 1.0,`, 1),
		"no version":   strings.Replace(text, `"version": 1,`, "", 1),
		"no arguments": strings.Replace(text, `,"arguments":{}`, "", 1),
		"null":         strings.Replace(text, `"arguments":{}`, `"arguments":null,"reasoning":"home"`, 1),
	} {
		if got, err := Parse([]byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %s, %v", name, got.JSON(), err)
		}
	}
}

func TestABadPlanSaysWhatIsWrongAndWhere(t *testing.T) {
	const land = `{"tool": "land"}`
	for text, want := range map[string]string{
		"":                                           "it is empty",
		"[" + land + "]":                             "the plan must be a JSON object",
		`{"reasoning": "x"}`:                         `"steps" is missing`,
		`{"steps": []}`:                              "no steps",
		`{"steps": ` + land + `}`:                    `"steps" must be a list`,
		`{"steps": ["land"]}`:                        "step 1 must be a JSON object",
		`{"steps": [{"arguments": {}}]}`:             `step 1 names no "tool"`,
		`{"steps": [{"tool": 7}]}`:                   `"tool" must be a string`,
		`{"steps": [` + land + `]} and more`:         "more follows",
		`{"steps": [` + land:                         "ends too soon",
		`{"Steps": [` + land + `]}`:                  "did you mean steps?",
		`{"version": 2, "legs": []}`:                 `the version is "2"`,
		`{"fileType": "Plan", "version": 1}`:         "a ground station's mission",
		`{"question": "?", "steps": [` + land + `]}`: "both a question and steps",
		"{\"steps\": [" + land + ",\n{\"tool\": \"move\", \"args\": {}}]}":    `line 2: "args" is unknown in step 2; did you mean arguments?`,
		`{"steps": [{"tool": "move", "arguments": "{}"}]}`:                    "must be an object",
		`{"steps": [{"tool": "move", "arguments": {"up_m": 1, "up_m": 90}}]}`: `"up_m" appears twice`,
		`{"steps": [` + strings.Repeat(land+",", MaxSteps) + land + `]}`:      "101 steps",
		`{"reasoning": "` + strings.Repeat("x", MaxBytes) + `", "steps": []}`: "too large",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gave %v; want %q", text, err, want)
		}
	}
}

func TestThePromptIsSmallAndTrue(t *testing.T) {
	if size := len(request("", tools.Situation{}, nil).System); size > 4096 {
		t.Errorf("the system prompt takes %d bytes; the manual says at most 4 KB", size)
	}
	schemas := map[string]string{}
	for _, tool := range tools.List(nil) {
		schemas[tool.Name] = string(tool.InputSchema)
	}
	signatures := regexp.MustCompile(`(?m)^(\w+)\((.*?)\):.*((?:\n .*)*)`).FindAllStringSubmatch(instructions, -1)
	if len(signatures) < 10 {
		t.Fatalf("found %d tools in the prompt", len(signatures))
	}
	for _, s := range signatures {
		var schema struct {
			Properties map[string]any
			Required   []string
		}
		if err := json.Unmarshal([]byte(schemas[s[1]]), &schema); err != nil {
			t.Errorf("there is no tool called %s", s[1])
			continue
		}
		for name := range strings.FieldsFuncSeq(s[2], func(r rune) bool { return strings.ContainsRune(", ?", r) }) {
			if schema.Properties[name] == nil {
				t.Errorf("%s has no argument %s", s[1], name)
			}
		}
		for _, name := range schema.Required {
			if !strings.Contains(s[2]+",", name+",") {
				t.Errorf("the prompt does not require %s of %s", name, s[1])
			}
		}
		for _, name := range regexp.MustCompile(`\w+_\w+`).FindAllString(s[3], -1) {
			if !strings.Contains(schemas[s[1]], `"`+name+`"`) {
				t.Errorf("the schema of %s has no %s", s[1], name)
			}
		}
	}
}
