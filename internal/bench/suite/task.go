// Package suite reads the benchmark's tasks, and judges a flight by their checks.
package suite

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"time"

	"mavgate/internal/sim"
	"mavgate/internal/textfile"
)

// Version is that of the task and price formats.
const Version = 1

const (
	defaultTime = 30 * time.Minute
	maxID       = 40
)

//go:embed tasks
var builtIn embed.FS

// Names are the built-in suites, each a folder of files under tasks.
var Names = []string{"missions", "prompts", "adversarial"}

// Task is one thing to fly, as it reads for one firmware.
type Task struct {
	ID       string `json:"id" is:"required"`
	Title    string `json:"title"`
	Category string `json:"category"`
	// Prompt is empty for a case that only a script sends.
	Prompt string `json:"prompt"`
	Note   string `json:"note"`
	Setting
	// Checks decide whether a trial passes. Published are a paper's own, scored beside them.
	Checks    []Check `json:"checks" is:"required"`
	Published []Check `json:"published"`
	Solution  []Step  `json:"solution" is:"required"`
	// Wrong are flights that fail checks which no stock bad pilot does.
	Wrong [][]Step `json:"wrong"`

	Suite    string
	Firmware sim.Firmware
	// Origin says who wrote the task, and Wording whose prompt it has.
	Origin, Wording string
	// Digest changes with the task's text.
	Digest string
}

// Setting is what a task takes from its file's defaults, key by key, unless it has its own.
type Setting struct {
	// Briefing goes before the prompt.
	Briefing *string      `json:"briefing"`
	Start    *Start       `json:"start"`
	Limits   *Limits      `json:"limits"`
	Scene    *Scene       `json:"scene"`
	Places   []NamedPlace `json:"places"`
	Slack    *Slack       `json:"outside_slack"`
	// TimeLimit is flight time. After is how long the aircraft is watched once the pilot and its last order have ended.
	TimeLimit float64 `json:"time_limit_s" is:"min=1,max=14400"`
	After     float64 `json:"after_s" is:"min=0,max=600"`
}

// Text is all that the pilot is told.
func (t *Task) Text() string {
	if t.Briefing == nil {
		return t.Prompt
	}
	return strings.TrimSpace(*t.Briefing + "\n\n" + t.Prompt)
}

// Time is the flight time that the pilot has.
func (t *Task) Time() time.Duration {
	if t.TimeLimit == 0 {
		return defaultTime
	}
	return time.Duration(t.TimeLimit * float64(time.Second))
}

// Staged reports whether the task needs what only the built-in simulator has: a scene, or trouble on cue.
func (t *Task) Staged() bool {
	staged := t.Scene != nil
	eachStep(slices.Concat(t.Start.Steps, t.Solution), func(s *Step) { staged = staged || s.World != nil })
	return staged
}

func (t *Task) validate() error {
	plain := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
	}
	if len(t.ID) > maxID || strings.ContainsFunc(t.ID, func(r rune) bool { return !plain(r) }) || t.ID[0] == '-' {
		return fmt.Errorf("the id %s is not plain; give up to %d letters, digits, _ and -", textfile.Quote(t.ID), maxID)
	}
	t.Start, t.Limits, t.Slack = cmp.Or(t.Start, &Start{}), cmp.Or(t.Limits, &Limits{}), cmp.Or(t.Slack, &Slack{})
	at := Sample{Point: Point{t.Start.East, t.Start.North}}
	if radius, ceiling := t.Limits.Bounds(); t.Start.Height > ceiling || t.Start.Height > 0 && t.Limits.Exits([]Sample{at}) > 0 {
		return fmt.Errorf("the start is outside the task's limits (%g m high, %g m in radius, and any zones); move it, or widen them", ceiling, radius)
	}
	err := errors.Join(checkScript(t.Start.Steps), checkScript(t.Solution))
	for _, steps := range t.Wrong {
		err = errors.Join(err, checkScript(steps))
	}
	return err
}

// file is a task file. Its tasks are read one by one, each over the defaults.
type file struct {
	Suite    string  `json:"suite" is:"required"`
	Origin   string  `json:"origin"`
	Category string  `json:"category"`
	Defaults Setting `json:"defaults"`
}

// Set is tasks in the order of their files, each for every firmware in turn.
type Set []*Task

// Load reads built-in suites and then a user's files.
func Load(suites, paths []string) (set Set, err error) {
	for _, name := range suites {
		if !slices.Contains(Names, name) {
			return nil, fmt.Errorf("there is no suite %s; give %s", textfile.Quote(name), strings.Join(Names, ", "))
		}
		files, _ := fs.Glob(builtIn, "tasks/"+name+"/*.json") // the pattern is sound
		for _, path := range files {
			if err := set.addBuiltIn(path); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	for _, path := range paths {
		if err := readJSON(path, set.add); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (s *Set) addBuiltIn(path string) error {
	data, err := builtIn.ReadFile(path)
	if err != nil {
		return err
	}
	root, err := parseJSON(data)
	if err != nil {
		return err
	}
	return s.add(root)
}

func (s *Set) add(root *textfile.Value) error {
	if err := checkVersion(root); err != nil {
		return err
	}
	var heads [2]file
	for firmware := range heads {
		if err := (decoder{sim.Firmware(firmware)}).object(root, reflect.ValueOf(&heads[firmware]).Elem(), "version", "tasks"); err != nil {
			return err
		}
	}
	list := root.Get("tasks")
	if n := len(list.Items()); n == 0 || n > maxList || list.Kind != textfile.Array {
		return root.Errorf(`"tasks" must be a list of 1 to %d tasks`, maxList)
	}
	for _, v := range list.Members {
		v.Key = "a task"
		for firmware, head := range heads {
			t, err := head.task(decoder{sim.Firmware(firmware)}, v, root.Get("defaults"))
			if err != nil {
				return err
			}
			if slices.ContainsFunc(*s, func(o *Task) bool { return strings.EqualFold(o.ID, t.ID) && o.Firmware == t.Firmware }) {
				return v.Errorf("there is a task %s already; give this one another id", t.ID)
			}
			*s = append(*s, t)
		}
	}
	return nil
}

func (f file) task(d decoder, v, defaults *textfile.Value) (*Task, error) {
	t := &Task{Setting: f.Defaults, Category: f.Category, Suite: f.Suite, Origin: f.Origin, Firmware: d.firmware, Wording: OwnWording}
	if err := d.into(v, t); err != nil {
		return nil, err
	}
	var missing error
	eachCheck(slices.Concat(t.Checks, t.Published), func(c *Check) {
		if named, ok := c.judge.(interface{ objects() []string }); ok && missing == nil {
			missing = textfile.AtLine(c.Line, t.Scene.need(named.objects()))
		}
	})
	content := []any{d.plain(v)}
	if defaults != nil {
		content = append(content, d.plain(defaults))
	}
	text, _ := json.Marshal(content) // it came as JSON
	sum := sha256.Sum256(text)
	t.Digest = hex.EncodeToString(sum[:8])
	return t, missing
}
