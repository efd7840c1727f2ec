package bench_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mavgate/internal/bench/suite"
	"mavgate/internal/sharedtest"
)

const taskFile = `{"version": 1,
"suite": "test",
"defaults": {"limits": {"radius_m": 80}},
"tasks": [
{"id": "first",
"prompt": {"ardupilot": "A", "px4": "P"},
"checks": [
{"check": "end", "height_m": [1, 2]}],
"solution": [
{"tool": "hold"}]}
]}`

// wantErrors takes what to replace in a good file, with what, and how the error goes on after the file's name.
func wantErrors(t *testing.T, good string, read func(path string) error, cases [][3]string) {
	t.Helper()
	if err := read(file(t, good)); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		path := file(t, strings.Replace(good, c[0], c[1], 1))
		if err := read(path); err == nil || !strings.HasPrefix(err.Error(), path+": "+c[2]) {
			t.Errorf("%s for %s: got %v; want %s", c[1], c[0], err, c[2])
		}
	}
}

func TestAMalformedTaskIsNamedWithItsLine(t *testing.T) {
	wantErrors(t, taskFile, func(path string) error {
		_, err := suite.Load([]string{"missions"}, []string{path})
		return err
	}, [][3]string{
		{taskFile, ``, `line 1: the JSON is broken`},
		{taskFile, `[]`, `line 1: the file must be an object`},
		{`"version": 1`, `"version": 2, "new": 1`, `line 1: this mavgate reads version 1`},
		{`"test",`, `"test"`, `line 3: the JSON is broken`},
		{`80`, `"80"`, `line 3: radius_m is "80"; give a number from 1 to 100000`},
		{`80`, `1e999`, `line 3: radius_m is 1e999`},
		{`80`, `1`, `line 3: fence-margin is 2 m`},
		{`80`, `80, "zones": [{"keep": "in", "corners": [[0, 0], [1]]}]`, `line 3: an entry of corners is a list; give [east, north]`},
		{`"first"`, `"../x"`, `line 5: the id "../x" is not plain`},
		{`"first"`, `""`, `line 5: "id" is missing or empty`},
		{`"first"`, `"t1"`, `line 5: there is a task t1 already`},
		{`"first"`, `"first", "start": {"height_m": 51}`, `line 5: the start is outside the task's limits`},
		{`"first"`, `"first", "start": {"height_m": 5, "east_m": 81}`, `line 5: the start is outside the task's limits`},
		{`"version"`, `"Version"`, `line 1: there is no key "Version" here; did you mean "version"?`},
		{`[1, 2]`, `[1, 2], "within_m": 1, "beyond_m": 2`, `line 8: beyond_m is more than within_m`},
		{`"prompt"`, `"promt"`, `line 6: there is no key "promt" here; did you mean "prompt"?`},
		{`"P"`, `7`, `line 6: prompt is 7; give text`},
		{`"P"`, `"` + strings.Repeat("x", 4001) + `"`, `line 6: prompt has 4001 bytes`},
		{`{"check": "end", "height_m": [1, 2]}`, ``, `line 7: checks has 0 entries`},
		{`"end"`, `"ends"`, `line 8: there is no check "ends"`},
		{`[1, 2]`, `[2, 1]`, `line 8: height_m holds no value`},
		{`[1, 2]`, `2`, `line 8: height_m is 2; give [least, most]`},
		{`, "height_m": [1, 2]`, ``, `line 8: the check demands nothing`},
		{`[1, 2]`, `[1, 2], "north_m": 5`, `line 8: a place needs within_m`},
		{`[1, 2]`, `[1, 2], "object": "car", "within_m": 1`, `line 8: the task's scene has no "car"`},
		{`"end"`, `"shape", "shape": "circle", "side_m": 1, "within_m": 1`, `line 8: a circle is sized by [radius_m]`},
		{`"hold"`, `"hodl"`, `line 10: there is no tool "hodl"; did you mean hold?`},
		{`"hold"`, `"hold", "operator": "stop"`, `line 10: a step has exactly one of`},
		{`"hold"`, `"hold", "repeat": 1.5`, `line 10: repeat is 1.5; give a whole number`},
		{`"hold"`, `"hold", "arguments": {"a": "$x.y"}`, `line 5: the step on line 10: no earlier step has "as": "x"`},
		{`"hold"`, `"hold", "arguments": {"a": "$random(NaN,1)"}`, `line 5: the step on line 10: "$random(NaN,1)" is no formula`},
		{`{"tool": "hold"}`, `{"repeat": 1000, "steps": [{"tool": "hold", "repeat": 11}]}`, `line 5: a script has more than 10000 steps`},
	})
}

func TestATaskReadsForEachFirmwareOverTheDefaults(t *testing.T) {
	set := must(suite.Load(nil, []string{file(t, "\ufeff// A comment.\r\n"+taskFile)}))(t)
	if len(set) != 2 || set[0].Prompt != "A" || set[1].Prompt != "P" || set[1].Limits.Radius != 80 {
		t.Errorf("got %+v", set)
	}
	plain := strings.NewReplacer(`"version": 1`, `"version": 1.0`, `"first"`, `"first", "limits": null`).Replace(taskFile)
	if got := must(suite.Load(nil, []string{file(t, plain)}))(t)[0].Limits; got.Radius != 0 {
		t.Errorf("null left the default %+v", got)
	}
}

func TestAMalformedPriceFileIsNamedWithItsLine(t *testing.T) {
	const price = `{"model": "a/b", "input": 1, "output": 2}`
	wantErrors(t, "{\"version\": 1,\n\"models\": [\n"+price+"]}", func(path string) error {
		_, err := suite.ReadPrices(path, []string{"a/b"})
		return err
	}, [][3]string{
		{`"version": 1,`, ``, `line 1: the file must be an object with "version": 1`},
		{`"input": 1`, `"input": -1`, `line 3: input is -1; give a number from 0`},
		{`"input": 1`, `"input": "$1"`, `line 3: input is "$1"`},
		{`, "output": 2`, ``, `line 3: "output" is missing`},
		{`a/b`, `a/c`, `line 2: there is no price for "a/b"`},
		{price, price + ",\n" + price, `line 4: "a/b" is priced twice`},
	})
}

func TestPublishedWordingReplacesOurs(t *testing.T) {
	const published = "{\"prompts\": [\n{\"id\": \"first\", \"prompt\": \"Theirs.\"}]}"
	set := append(tasks(t, armed), must(suite.Load(nil, []string{file(t, taskFile)}))(t)...)
	wantErrors(t, published, func(path string) error {
		_, err := set.Reword(path, "")
		return err
	}, [][3]string{
		{`"prompts"`, `"tasks"`, `line 1: the list "prompts" is missing`},
		{`"Theirs."`, `5`, `line 2: each prompt needs an id`},
		{`first`, `other`, `line 1: none of these ids is a task of this run`},
	})
	if set[0].Wording != "own" || set[0].Prompt != "Arm." || set[2].Wording != "published" || set[2].Prompt != "Theirs." {
		t.Errorf("got %+v and %+v", set[0], set[2])
	}
}

func TestTheManualsExamplesAreRead(t *testing.T) {
	page := must(os.ReadFile(filepath.Join(sharedtest.Root(t), "docs", "benchmark.md")))(t)
	examples := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(page, -1)
	must(suite.ReadPrices(file(t, string(examples[0][1])), nil))(t)
	must(suite.Load(nil, []string{file(t, string(examples[1][1]))}))(t)
}
