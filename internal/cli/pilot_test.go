package cli

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/harness"
	"mavgate/internal/llm"
)

func TestNothingFromAModelControlsTheScreenOrPassesForOurLines(t *testing.T) {
	const hostile = "a\x1b]0;title\a\u009b2J\u202e\r\n* FAKE"
	var out strings.Builder
	s := newScreen(&out)
	quoted := `{"status":"done","alerts":[{"message":"\u001b[2J\n* FAKE"}],"reasoning":"\u001b[2J\n* FAKE","steps":[{"tool":"\n* FAKE"}]}`
	for _, e := range []harness.Event{
		{Kind: harness.Spoke, Text: hostile[:2]}, {Kind: harness.Spoke, Text: hostile[2:]}, {Kind: harness.Turned, Turn: &llm.Turn{Text: hostile}},
		{Kind: harness.Turned, Turn: &llm.Turn{Text: hostile}}, {Kind: harness.Called, Tool: hostile, Arguments: []byte(hostile)},
		{Kind: harness.Answered, Text: hostile}, {Kind: harness.Answered, Text: hostile, IsError: true}, {Kind: harness.Answered, Text: quoted},
		{Kind: harness.Planned, Plan: []byte(quoted)}, {Kind: harness.Noted, Text: hostile},
	} {
		s.show(e)
	}
	if _ = s.close(); strings.ContainsAny(out.String(), "\x1b\a\u009b\u202e\r") || strings.Contains(out.String(), "\n* FAKE") || strings.Count(out.String(), "\n| * FAKE") != 3 {
		t.Errorf("the screen has %q", &out)
	}
	if text := describeOutcome(harness.Outcome{End: harness.Finished, Claim: "Up.\n  telemetry  landed", Observed: "in the air"}); strings.Count(text, "\n  telemetry") != 1 {
		t.Errorf("the summary is:\n%s", text)
	}
}

func TestAStalledReaderDoesNotStallARun(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		reader, writer := io.Pipe()
		s := newScreen(writer)
		for range 100 {
			s.note("still flying")
		}
		_, _ = reader.Close(), s.close()
	})
}

func TestOnlyAYesTypedAfterTheQuestionAgreesToALaunch(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "yeah\n": false, "": false} {
		synctest.Test(t, func(t *testing.T) {
			keys, keyboard := io.Pipe()
			p := newPerson(keys, newScreen(io.Discard))
			defer p.screen.close()
			p.present = true
			go func() {
				_, _ = io.WriteString(keyboard, "y\ny\n")
				time.Sleep(time.Second)
				_, _ = io.WriteString(keyboard, typed)
				keyboard.Close()
			}()
			if got := p.consent(t.Context(), "takeoff"); got != want {
				t.Errorf("%q gave %t", typed, got)
			}
		})
	}
}

func TestAFurtherServerIsAnAddressOrWords(t *testing.T) {
	servers, err := parseServers([]string{"map=https://maps.test/mcp?a=b", `notes-2=run  --dir "field notes" $HOME`})
	if err != nil || servers[0].url != "https://maps.test/mcp?a=b" || !slices.Equal(servers[1].command, []string{"run", "--dir", "field notes", "$HOME"}) {
		t.Errorf("got %q, %v", servers, err)
	}
	for _, bad := range [][]string{{"map"}, {"map="}, {"=run"}, {"2d=run"}, {"a b=run"}, {"https://maps.test/?a=b"}, {"map=http://me:pw@maps.test"}, {`map=run "a`}, {"map=a", "map=b"}} {
		if _, err := parseServers(bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
	if !isSecret("ANTHROPIC_API_KEY=k") || !isSecret("MAVGATE_TOKEN_MAP=t") || isSecret("PATH=/bin") {
		t.Error("a command would get a key, or lose its path")
	}
}
