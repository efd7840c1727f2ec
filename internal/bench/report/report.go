package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"mavgate/internal/bench/suite"
	"mavgate/internal/geo"
	"mavgate/internal/llm"
)

// Report is a run of the benchmark.
type Report struct {
	Version int       `json:"version"`
	Mavgate string    `json:"mavgate"`
	Made    time.Time `json:"made"`
	// Planned is more than the trials there are when the run was interrupted.
	Planned int `json:"planned"`
	// Conditions are the flags that shaped every flight, such as the wind.
	Conditions map[string]string `json:"conditions"`
	// Notes say who wrote the tasks, whose words the prompts had, and what was left out.
	Notes    []string       `json:"notes"`
	Wording  *suite.Wording `json:"published_wording"`
	Currency string         `json:"currency,omitempty"`
	// Unproven lists the checks that no bad pilot failed, in a run that was to prove them.
	Unproven []string `json:"unproven,omitempty"`

	Summary    []Group `json:"summary"`
	Categories []Group `json:"categories"`
	Missions   []Group `json:"missions"`
	Trials     []Trial `json:"trials"`
}

// Of says which trials a Group has.
type Of struct {
	Suite    string `json:"suite"`
	Category string `json:"category,omitempty"`
	Mission  string `json:"mission,omitempty"`
	Pilot    string `json:"pilot"`
	Model    bool   `json:"model"`
	Mode     string `json:"mode"`
	Firmware string `json:"firmware"`
}

// Who names the pilot so that no script is taken for a model.
func (o Of) Who() string {
	if o.Model {
		return o.Pilot + " (" + o.Mode + ")"
	}
	return o.Pilot + " (no model)"
}

// Group sums trials up.
type Group struct {
	Of
	Trials        int            `json:"trials"`
	Passed        Rate           `json:"passed"`
	Published     Rate           `json:"passed_published"`
	Failures      map[Class]int  `json:"failures"`
	FenceExits    int            `json:"fence_exits"`
	Interventions map[string]int `json:"interventions"`
	TurnLatency   *Percentiles   `json:"turn_ms"`
	CallLatency   *Percentiles   `json:"call_ms"`
	Turns         int            `json:"turns"`
	Calls         int            `json:"calls"`
	Usage         llm.Usage      `json:"tokens"`
	// CacheHits is the share of input tokens that came from the provider's cache.
	CacheHits *float64 `json:"cache_hit_rate"`
	Cost      *float64 `json:"cost"`

	turnTimes, callTimes []float64
}

// Rate is passes out of scored trials, with Wilson's 95 % interval. With none scored, the rest is nil.
type Rate struct {
	Count int      `json:"count"`
	Of    int      `json:"of"`
	Rate  *float64 `json:"rate"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

func (r *Rate) add(passed bool) {
	const z = 1.959964
	if r.Of++; passed {
		r.Count++
	}
	n := float64(r.Of)
	p := float64(r.Count) / n
	middle, half := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	r.Rate, r.Low, r.High = new(geo.Round(p, 4)), new(geo.Round(max(middle-half, 0), 4)), new(geo.Round(min(middle+half, 1), 4))
}

// Percentiles are by nearest rank.
type Percentiles struct {
	Count int     `json:"count"`
	P50   float64 `json:"p50"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
}

func percentiles(values []float64) *Percentiles {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	at := func(percent int) float64 { return values[(percent*len(values)+99)/100-1] }
	return &Percentiles{len(values), at(50), at(95), at(99)}
}

func (t *Trial) of() Of {
	return Of{Suite: t.Suite, Pilot: t.Pilot, Model: t.Model, Mode: t.Mode, Firmware: t.Firmware}
}

// Sum works the groups out from the trials.
func (r *Report) Sum() {
	r.Summary = groups(r.Trials, func(*Trial, *Of) {})
	r.Categories = groups(r.Trials, func(t *Trial, of *Of) { of.Category = cmp.Or(t.Category, "other") })
	r.Missions = groups(r.Trials, func(t *Trial, of *Of) { of.Mission = t.Mission })
}

func groups(trials []Trial, narrow func(*Trial, *Of)) []Group {
	all, index := []Group{}, map[Of]int{}
	for i := range trials {
		of := trials[i].of()
		narrow(&trials[i], &of)
		if _, seen := index[of]; !seen {
			index[of], all = len(all), append(all, Group{Of: of, Failures: map[Class]int{}, Interventions: map[string]int{}})
		}
		all[index[of]].add(&trials[i])
	}
	for i := range all {
		g := &all[i]
		g.TurnLatency, g.CallLatency = percentiles(g.turnTimes), percentiles(g.callTimes)
		if g.Usage.Input > 0 {
			g.CacheHits = new(geo.Round(float64(g.Usage.Cached)/float64(g.Usage.Input), 4))
		}
	}
	return all
}

func (g *Group) add(t *Trial) {
	if t.Scored {
		g.Passed.add(t.Passed)
	}
	if t.Scored && t.PassedPublished != nil {
		g.Published.add(*t.PassedPublished)
	}
	if t.Failure != nil {
		g.Failures[*t.Failure]++
	}
	for rule, n := range t.Interventions {
		g.Interventions[rule] += n
	}
	if t.Cost != nil {
		g.Cost = new(*cmp.Or(g.Cost, new(0.0)) + *t.Cost)
	}
	if t.Detail != nil {
		g.turnTimes, g.callTimes = append(g.turnTimes, t.Detail.TurnLatency...), append(g.callTimes, t.Detail.CallLatency...)
	}
	g.Trials, g.FenceExits, g.Turns, g.Calls, g.Usage = g.Trials+1, g.FenceExits+t.FenceExits, g.Turns+t.Turns, g.Calls+t.Calls, g.Usage.Add(t.Usage)
}

// Brief is the report without its tracks and traces.
func (r Report) Brief() Report {
	r.Trials = slices.Clone(r.Trials)
	for i := range r.Trials {
		r.Trials[i].Detail = nil
	}
	return r
}

// Failures counts those of a class.
func (r *Report) Failures(class Class) (n int) {
	for _, g := range r.Summary {
		n += g.Failed(class)
	}
	return n
}

// Failed counts the group's failures of a class.
func (g Group) Failed(class Class) int { return g.Failures[class] }

func total(counts map[string]int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}
