package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/gate"
)

func TestArgumentsAreTypedByTheSchema(t *testing.T) {
	schema := json.RawMessage(`{"properties":{"id":{"type":"string"},"m":{"type":"number"},"ok":{"type":"boolean"},"list":{"type":"array"}}}`)
	for pair, want := range map[string]string{
		"id=42": `{"id":"42"}`, "id=a=b": `{"id":"a=b"}`, "id=": `{"id":""}`,
		"m=-35.3632621": `{"m":-35.3632621}`, "m=.5": `{"m":0.5}`, "m=NaN": `{"m":"NaN"}`, "m=10m": `{"m":"10m"}`,
		"ok=true": `{"ok":true}`, `list=[{"a": 1}]`: `{"list":[{"a":1}]}`, "other=1": `{"other":1}`,
	} {
		values, _ := splitPairs([]string{pair})
		if got, err := typeArguments(values, schema); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", pair, got, err, want)
		}
	}
}

func TestNegativeNumbersStayWithTheirFlag(t *testing.T) {
	got := joinNegatives(strings.Fields("sim --home -35.3,149,5 --seed=1 -2 --loss -.5 -h"))
	if want := strings.Fields("sim --home=-35.3,149,5 --seed=1 -2 --loss=-.5 -h"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOutputHoldsNothingThatATerminalObeys(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\u202e\r\x7fé"
	var out strings.Builder
	if err := printJSON(&out, hostile); err != nil {
		t.Fatal(err)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != hostile {
		t.Errorf("read back %q, %v", back, err)
	}
	if note(&out, hostile); strings.ContainsAny(out.String(), "\x1b\u009b\u202e\r\x7f") {
		t.Errorf("wrote %q", &out)
	}
}

func TestOnlyAYesToWhatWasShownApproves(t *testing.T) {
	approvals := []gate.Approval{{ID: "A", Summary: "arm"}, {ID: "B", Summary: "kill\x1b[2J"}, {ID: "C", Summary: "land"}}
	for typed, want := range map[string]string{"": "", "\n\n\n": "", "n\n Y \nyeah\n": "B", "yes\n": "A"} {
		var shown, notes, approved strings.Builder
		err := offer(t.Context(), &env{stdin: strings.NewReader(typed), stdout: &shown, stderr: &notes}, approvals, func(id string) error {
			if approved.WriteString(id); !strings.Contains(shown.String(), id+" (") {
				t.Errorf("%s was approved unseen", id)
			}
			return nil
		})
		if unanswered := strings.Count(typed, "\n") < len(approvals); approved.String() != want || (err != nil) != unanswered || strings.Contains(shown.String(), "\x1b") {
			t.Errorf("%q: approved %q, want %q; %v; showed %q", typed, &approved, want, err, &shown)
		}
	}
}
