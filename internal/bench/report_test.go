package bench_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"mavgate/internal/bench/report"
	"mavgate/internal/bench/suite"
)

func TestRatesAndPercentiles(t *testing.T) {
	for _, c := range []struct {
		passed, of int
		low, high  float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		r := report.Report{Trials: []report.Trial{{Model: true}}}
		r.Trials[0].Fail(report.Provider, "outage", "")
		for i := range c.of {
			r.Trials = append(r.Trials, report.Trial{Model: true, Scored: true, Passed: i < c.passed, Detail: &report.Detail{TurnLatency: []float64{float64(c.of - i)}}})
		}
		r.Sum()
		g := r.Summary[0]
		if p := g.Passed; p.Count != c.passed || p.Of != c.of || *p.Low != c.low || *p.High != c.high || g.Published.Rate != nil || g.Cost != nil {
			t.Errorf("%+v: got %d of %d, %g to %g", c, p.Count, p.Of, *p.Low, *p.High)
		}
		if c.of == 20 && *g.TurnLatency != (report.Percentiles{Count: 20, P50: 10, P95: 19, P99: 20}) {
			t.Errorf("of 1 to 20: %+v", g.TurnLatency)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = "\t=cmd|' /C x'!A0,\"\n</svg><script>alert(1)</script>"
	trial := report.Trial{Mission: hostile, Title: hostile, Suite: hostile, Category: hostile, Pilot: hostile, Model: true, Claim: hostile,
		Checks: []suite.Verdict{{Check: hostile, Why: hostile}}, Interventions: map[string]int{hostile: 1},
		Detail: &report.Detail{Prompt: hostile, Track: [][4]float64{{}, {1, 2, 3, 4}}, Marks: []report.Mark{{Label: hostile}},
			Trace: []report.Step{{Tool: hostile, Arguments: hostile, Text: hostile}}}}
	trial.Fail(report.Model, "check", hostile)
	r := report.Report{Trials: []report.Trial{trial}, Notes: []string{hostile}, Conditions: map[string]string{"url": hostile}}
	r.Sum()
	var page, table strings.Builder
	if err := r.HTML(&page); err != nil || strings.Contains(page.String(), "<script") || !strings.Contains(page.String(), "&lt;script&gt;") ||
		strings.Count(page.String(), "<polyline") != 2 {
		t.Errorf("the page does not show two plots and the text as text: %v", err)
	}
	if err := r.CSV(&table); err != nil {
		t.Fatal(err)
	}
	rows := must(csv.NewReader(strings.NewReader(table.String())).ReadAll())(t)
	for i, cell := range rows[1] {
		if strings.Contains(cell, "cmd") && !strings.HasPrefix(cell, "'") || rows[0][i] == "failure" && cell != "model" {
			t.Errorf("%s is %q", rows[0][i], cell)
		}
	}
	if strings.Contains(r.Text(), "\n</svg>") {
		t.Errorf("the text has a line that is not ours:\n%s", r.Text())
	}
}
