package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"mavgate/internal/textfile"
)

// CSV writes a row for each trial.
func (r *Report) CSV(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write(strings.Fields(`suite category mission firmware pilot model mode trial seed wording passed passed_published scored failure cause why truth
		fence_exits interventions turns calls input_tokens cached_tokens cache_written_tokens output_tokens cost flight_s took_s claim`))
	for _, t := range r.Trials {
		var row []string
		for _, v := range []any{t.Suite, t.Category, t.Mission, t.Firmware, t.Pilot, t.Model, t.Mode, t.Number, t.Seed, t.Wording,
			t.Passed, orBlank(t.PassedPublished), t.Scored, t.Blamed(), t.Cause, t.Why, t.Truth, t.FenceExits, total(t.Interventions), t.Turns, t.Calls,
			t.Usage.Input, t.Usage.Cached, t.Usage.CacheWritten, t.Usage.Output, orBlank(t.Cost), t.Flight, t.Took, t.Claim} {
			row = append(row, textfile.Cell(fmt.Sprint(v)))
		}
		_ = out.Write(row) // Error reports it
	}
	out.Flush()
	return out.Error()
}

func orBlank[T any](v *T) any {
	if v == nil {
		return ""
	}
	return *v
}
