package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mavgate/internal/bench"
	"mavgate/internal/bench/suite"
	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/layout"
	"mavgate/internal/statedir"
)

// matrix reads every file and checks the flags, before any trial starts. It has no models yet.
func (c *benchCmd) matrix(stateDir string) (m *bench.Matrix, err error) {
	const mostAtOnce = 256
	switch {
	case c.Trials < 1 || c.Trials > bench.MaxTrials:
		return nil, fmt.Errorf("--trials is %d; give 1 to %d", c.Trials, bench.MaxTrials)
	case c.Parallel < 0 || c.Parallel > mostAtOnce:
		return nil, fmt.Errorf("--parallel is %d; give 1 to %d", c.Parallel, mostAtOnce)
	case c.Credit != "" && c.Published == "":
		return nil, errors.New("--credit is about --published; give that too, or leave it out")
	case c.MaxTurns < 1 || c.MaxTokens < 1:
		return nil, errors.New("--max-turns and --max-tokens must be 1 or more")
	}
	m = &bench.Matrix{Trials: c.Trials, Seed: uint64(c.Seed), Prove: c.Prove, Vouched: c.IsSimulator, Dir: c.Out, Parallel: c.Parallel}
	if c.Out == "" {
		dir, err := statedir.Choose(stateDir, true)
		if err != nil {
			return nil, err
		}
		m.Root = layout.Bench.In(string(dir))
	}
	if c.Prices != "" {
		if m.Prices, err = suite.ReadPrices(c.Prices, c.Model); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(c.chooseTasks(m), c.chooseField(m)); err != nil {
		return nil, err
	}
	if err := c.checkModels(); err != nil {
		return nil, err
	}
	m.Pilots, err = c.scripts()
	return m, err
}

func (c *benchCmd) chooseTasks(m *bench.Matrix) (err error) {
	if c.Suite == nil && c.Tasks == nil {
		c.Suite = suite.Names[:1]
	}
	if m.Tasks, err = suite.Load(unique(c.Suite), c.Tasks); err != nil {
		return err
	}
	if c.Published != "" {
		if m.Wording, err = m.Tasks.Reword(c.Published, cmp.Or(c.Credit, suite.PEACE)); err != nil {
			return err
		}
	}
	picks := func(pattern string, t *suite.Task) bool {
		id, _ := path.Match(strings.ToLower(pattern), strings.ToLower(t.ID)) // a broken pattern matches nothing
		category, _ := path.Match(strings.ToLower(pattern), strings.ToLower(t.Category))
		return id || category
	}
	for _, pattern := range c.Only {
		if !slices.ContainsFunc(m.Tasks, func(t *suite.Task) bool { return picks(pattern, t) }) {
			return fmt.Errorf("--only %q is no task or category of these suites; see them with --list", pattern)
		}
	}
	m.Tasks = slices.DeleteFunc(m.Tasks, func(t *suite.Task) bool {
		return !slices.Contains(c.Firmware, t.Firmware.String()) || c.Only != nil && !slices.ContainsFunc(c.Only, func(p string) bool { return picks(p, t) })
	})
	return nil
}

func unique(list []string) (once []string) {
	for _, s := range list {
		if !slices.Contains(once, s) {
			once = append(once, s)
		}
	}
	return once
}

// chooseField reads no variable and no settings file, which may name a real aircraft.
func (c *benchCmd) chooseField(m *bench.Matrix) (err error) {
	m.Conditions = map[string]string{}
	for flag, text := range map[string]*string{"wind": c.Wind, "delay": c.Delay, "jitter": c.Jitter} {
		if text != nil {
			m.Conditions[flag] = *text
		}
	}
	for flag, share := range map[string]*float64{"loss": c.Loss, "duplicate": c.Duplicate, "reorder": c.Reorder} {
		if share != nil {
			m.Conditions[flag] = fmt.Sprint(*share)
		}
	}
	o := config.Options{Toolsets: c.Toolsets}
	switch {
	case c.URL == "" && c.IsSimulator:
		return errors.New("--is-simulator is about --url; give that too, or leave it out")
	case c.URL == "":
		o.Sim, o.Simulator = new("ardupilot"), config.SimOptions{Wind: c.Wind, Loss: c.Loss, Duplicate: c.Duplicate, Reorder: c.Reorder, Delay: c.Delay, Jitter: c.Jitter}
	case len(m.Conditions) > 0 || c.Parallel > 1:
		return errors.New("wind, link faults and --parallel apply only to the built-in simulator; leave them out, or --url")
	default:
		o.URL, m.Conditions["url"] = []string{c.URL}, c.URL
	}
	if c.Toolsets != nil {
		m.Conditions["toolsets"] = strings.Join(c.Toolsets, ",")
	}
	m.Settings, err = config.Alone(o)
	return err
}

// scripts are the pilots that are no model.
func (c *benchCmd) scripts() (pilots []bench.Pilot, err error) {
	if c.Model == nil && c.Pilot == nil {
		c.Pilot = bench.PilotNames()[:1]
	}
	for _, name := range unique(c.Pilot) {
		p, err := bench.NamedPilot(name)
		if err != nil {
			return nil, err
		}
		pilots = append(pilots, p)
	}
	return pilots, nil
}

func (c *benchCmd) withModels(pilots []bench.Pilot) ([]bench.Pilot, error) {
	if c.Planner {
		c.Mode = []string{bench.Planner}
	}
	for i, model := range c.Model {
		var o config.Options
		if o.Model, o.Effort, o.ModelRetries = &model, c.Effort, c.Retries; c.BaseURL != nil {
			o.BaseURL = &c.BaseURL[i%len(c.BaseURL)]
		}
		s, err := config.Alone(o)
		if err != nil {
			return nil, err
		}
		for _, mode := range unique(c.Mode) {
			p, err := bench.ModelPilot(s.Model, mode, harness.Budget{Turns: c.MaxTurns, Tokens: c.MaxTokens})
			if err != nil {
				return nil, err
			}
			pilots = append(pilots, p)
		}
	}
	return pilots, nil
}

func (c *benchCmd) checkModels() error {
	var providers []string
	for _, model := range c.Model {
		provider, _, _ := strings.Cut(model, "/")
		providers = append(providers, provider)
	}
	switch {
	case c.Model == nil && (c.BaseURL != nil || c.Effort != nil || c.Retries != nil || c.Planner || slices.Contains(c.Mode, bench.Planner)):
		return errors.New("--base-url, --effort, --model-retries and the planner are for a model; add --model PROVIDER/NAME")
	case c.Planner && len(unique(c.Mode)) > 1:
		return errors.New("--planner is short for --mode planner; leave it out to compare both modes")
	case len(unique(c.Model)) < len(c.Model):
		return errors.New("a --model is given twice; use --trials to repeat it")
	// One address for two providers would be sent both their keys.
	case c.BaseURL != nil && len(c.BaseURL) != len(c.Model) && (len(c.BaseURL) > 1 || len(unique(providers)) > 1):
		return fmt.Errorf("there are %d models and %d --base-url; give one for each, or one for models of one provider", len(c.Model), len(c.BaseURL))
	}
	return nil
}
