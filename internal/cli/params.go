package cli

import (
	"fmt"
	"strconv"
	"strings"

	"mavgate/internal/paramfile"
	"mavgate/internal/textfile"
)

var _ = subcommand[paramsCmd]("params", "Inspect", "Read parameter files.")

type paramsCmd struct {
	Show paramsShowCmd `cmd:"" help:"Show a parameter file's values and problems. Needs no daemon."`
}

type paramsShowCmd struct {
	File string `arg:"" help:"A file of Mission Planner, MAVProxy or QGroundControl."`
	jsonFlag
}

type paramsReport struct {
	Parameters map[string]float64 `json:"parameters"`
	Notes      []string           `json:"notes"`
	Problems   []string           `json:"problems"`
}

// Run fails for a file that a restore would refuse, and still prints what it has read.
func (c *paramsShowCmd) Run(e *env) error {
	var file paramfile.File
	data, problem := textfile.ReadFile(c.File, paramfile.MaxBytes)
	if problem == nil {
		file, problem = paramfile.Parse(data)
	}
	report := paramsReport{Parameters: map[string]float64{}, Notes: append([]string{}, file.Notes...), Problems: []string{}}
	lines := make([]string, len(file.Entries))
	for i, p := range file.Entries {
		report.Parameters[p.Name], lines[i] = p.Value, fmt.Sprintf("%-16s %s", p.Name, strconv.FormatFloat(p.Value, 'f', -1, 64))
	}
	if problem != nil {
		report.Problems = strings.Split(problem.Error(), "\n")
	}
	if c.JSON || len(lines) > 0 {
		if err := c.print(e.stdout, report, strings.Join(lines, "\n")); err != nil {
			return err
		}
	}
	if !c.JSON {
		for _, text := range report.Notes {
			note(e.stderr, text)
		}
	}
	if problem != nil {
		return fmt.Errorf("%s: %w", c.File, problem)
	}
	return nil
}
