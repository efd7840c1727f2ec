package flights

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"time"

	"mavgate/internal/geo"
)

//go:embed report.css
var reportStyle string

// The sizes of the report's drawings, in their own pixels.
const (
	plotWidth, mapHeight, plotHeight, padding = 900.0, 480.0, 200.0, 44.0
	maxDrawn                                  = 4000
)

// report is one file that runs no script and loads nothing.
func (f *Flight) report() []byte {
	var m markup
	m.add(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`+
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><title>Flight %s</title>`, f.ID)
	m.WriteString("<style>" + reportStyle + "</style>")
	m.add("<h1>Flight of %s</h1><p>%s · %s · %s</p>\n<dl>", cmp.Or(f.Vehicle, f.ID), f.Start.Format("2 January 2006, 15:04:05 UTC"), f.Firmware, f.ID+extension)
	for _, figure := range f.Figures() {
		m.add("<div><dt>%s<dd>%s</div>", figure[0], figure[1])
	}
	m.add("</dl>\n")
	if f.Unfinished {
		m.add(`<p class="alert">The log ends with the vehicle armed.</p>`)
	}
	for _, problem := range f.Problems {
		m.add(`<p class="alert">%s</p>`, problem)
	}
	if samples := f.Samples; len(samples) > 0 {
		for len(samples) > maxDrawn {
			samples = Thinned(samples)
		}
		f.drawMaps(&m, samples)
		drawHeights(&m, samples)
	}
	f.listLimits(&m)
	m.add("<h2>Timeline</h2><table><tr><th>Time<th>Verdict<th>Caller<th>What\n")
	for _, e := range f.Events {
		m.add(`<tr><td>%s<td class="%s">%[2]s<td>%s<td><b>%s</b> <code>%s</code> <code>%s</code> %s`+"\n",
			clock(e.Seconds), string(e.Kind), e.Caller, e.Title, e.Arguments, e.Rule, e.Message)
	}
	m.add("</table></html>\n")
	return m.Bytes()
}

// Figures gives the summary's numbers for a person, each after its name.
func (s Summary) Figures() [][2]string {
	return [][2]string{{"Time armed", clock(s.Seconds)}, {"Distance", amount(&s.Distance, "m")}, {"Highest", amount(s.MaxHeight, "m")},
		{"Fastest", amount(s.MaxSpeed, "m/s")}, {"Battery used", amount(s.BatteryUsed, "%")}}
}

func amount[T ~float64](v *T, unit string) string {
	if v == nil {
		return "unknown"
	}
	return number(v) + " " + unit
}

func clock(seconds float64) string {
	d := time.Duration(math.Round(seconds)) * time.Second
	if d >= time.Hour {
		return fmt.Sprintf("%d:%02d:%02d", d/time.Hour, d/time.Minute%60, d/time.Second%60)
	}
	return fmt.Sprintf("%d:%02d", d/time.Minute, d/time.Second%60)
}

func drawHeights(m *markup, samples []Sample) {
	low, high, length := 0.0, 1.0, max(samples[len(samples)-1].Seconds, 1)
	for _, s := range samples {
		low, high = min(low, float64(s.Height)), max(high, float64(s.Height))
	}
	level := func(h float64) float64 { return plotHeight - 30 - (h-low)/(high-low)*(plotHeight-50) }
	m.add(`<h2>Height above the launch point</h2><svg viewBox="0 0 %g %g" role="img" aria-label="Height over time">`, plotWidth, plotHeight)
	for h, step := 0.0, geo.GridStep((high-low)/5); h <= high; h += step {
		m.add(`<line x1="%g" x2="%g" y1="%.1f" y2="%.1[3]f"/><text x="6" y="%.1[3]f" dy="4">%g m</text>`, padding, plotWidth-12, level(h), h)
	}
	drawLine(m, samples, func(s Sample) (x, y float64) {
		return padding + s.Seconds/length*(plotWidth-padding-12), level(float64(s.Height))
	})
	m.add(`<text x="%g" y="%g">0:00</text><text x="%g" y="%[2]g" text-anchor="end">%[4]s</text></svg>`+"\n", padding, plotHeight-10, plotWidth-12, clock(length))
}

func drawLine(m *markup, samples []Sample, place func(Sample) (x, y float64)) {
	m.add(`<polyline points="`)
	for _, s := range samples {
		x, y := place(s)
		m.add("%.1f,%.1f ", x, y)
	}
	m.add(`"/>`)
}
