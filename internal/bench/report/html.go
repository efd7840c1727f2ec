package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"mavgate/internal/geo"
)

// maxDrawn bounds the trials whose plot and trace a page holds, so that a browser can open it. Failures come first.
const maxDrawn = 3000

//go:embed page.html
var pageText string

// page is what the template sees.
type page struct {
	*Report
	All Group
	// Columns are the pilots and firmwares, which head the grids.
	Columns        []Of
	ByTask, ByKind []gridRow
	Shown          []Trial
	LeftOut        int
}

type gridRow struct {
	Name, Title string
	Cells       []*Group
}

// HTML writes one page that needs nothing else.
func (r *Report) HTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"percent": func(share *float64) string { return fmt.Sprintf("%.0f%%", 100**share) },
		"bar":     func(share *float64) float64 { return geo.Round(100**share, 1) },
		"span":    func(r Rate) float64 { return geo.Round(100*(*r.High-*r.Low), 1) },
		"money":   func(cost *float64) string { return fmt.Sprintf("%.4f %s", *cost, r.Currency) },
		"mean":    func(sum, n int) float64 { return geo.Round(float64(sum)/float64(n), 1) },
		"who":     func(t Trial) string { return t.of().Who() },
		"total":   total, "ranked": ranked, "plan": plan, "profile": profile,
	}).Parse(pageText)
	if err != nil {
		return err
	}
	p := page{Report: r, All: Group{Failures: map[Class]int{}, Interventions: map[string]int{}}}
	titles := map[string]string{}
	for _, t := range r.Trials {
		titles[t.Mission] = t.Title
		if t.Detail != nil {
			titles[t.Mission] = cmp.Or(t.Title, t.Detail.Prompt[strings.LastIndex(t.Detail.Prompt, "\n")+1:])
		}
		t.Detail = nil
		p.All.add(&t)
	}
	for _, g := range r.Summary {
		if g.Suite = ""; !slices.Contains(p.Columns, g.Of) {
			p.Columns = append(p.Columns, g.Of)
		}
	}
	p.ByTask = p.grid(r.Missions, titles, func(of Of) string { return of.Mission })
	p.ByKind = p.grid(r.Categories, nil, func(of Of) string { return of.Suite + ": " + of.Category })
	p.Shown = slices.Clone(r.Trials)
	slices.SortStableFunc(p.Shown, func(a, b Trial) int { return cmp.Compare(rank(a), rank(b)) })
	p.Shown, p.LeftOut = p.Shown[:min(len(p.Shown), maxDrawn)], max(len(p.Shown)-maxDrawn, 0)
	return t.Execute(w, p)
}

func rank(t Trial) int {
	if t.Passed {
		return 1
	}
	return 0
}

func (p *page) grid(groups []Group, titles map[string]string, name func(Of) string) (rows []gridRow) {
	index := map[string]int{}
	for i, g := range groups {
		n := name(g.Of)
		if _, seen := index[n]; !seen {
			index[n], rows = len(rows), append(rows, gridRow{n, titles[n], make([]*Group, len(p.Columns))})
		}
		rows[index[n]].Cells[slices.Index(p.Columns, Of{Pilot: g.Pilot, Model: g.Model, Mode: g.Mode, Firmware: g.Firmware})] = &groups[i]
	}
	return rows
}

type count struct {
	Name string
	N    int
}

// ranked puts the commonest first.
func ranked(counts map[string]int) (list []count) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, count{name, counts[name]})
	}
	slices.SortStableFunc(list, func(a, b count) int { return b.N - a.N })
	return list
}
