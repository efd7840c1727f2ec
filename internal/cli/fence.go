package cli

import (
	"context"
	"fmt"
	"strings"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/fence"
)

type anchorCmd struct {
	vehicleChoice
	jsonFlag
}

func (c *anchorCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	anchored, err := api.Anchor(ctx, c.target())
	if err != nil {
		return err
	}
	return c.print(e.stdout, anchored, fmt.Sprintf("The geofence's radius is now measured from %s.", anchored.Centre))
}

type fenceCmd struct {
	Check  fenceCheckCmd  `cmd:"" help:"Show a fence file's zones, notes and problems. Needs no daemon."`
	Mirror fenceMirrorCmd `cmd:"" help:"Copy the geofence onto the autopilot, and read it back."`
}

type fenceMirrorCmd struct {
	vehicleChoice
	jsonFlag
}

func (c *fenceMirrorCmd) Run(ctx context.Context, e *env) error {
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	mirrored, err := api.MirrorFence(ctx, c.target())
	if err != nil {
		return err
	}
	return c.print(e.stdout, mirrored, oneLine(mirrored.Summary))
}

type fenceCheckCmd struct {
	File string `arg:"" help:"GeoJSON, KML, a QGroundControl plan or a Mission Planner file."`
	jsonFlag
}

type fenceReport struct {
	Zones    []console.Zone `json:"zones"`
	Notes    []string       `json:"notes"`
	Problems []string       `json:"problems"`
}

// Run fails for a file that serve would refuse, and still prints what it has read.
func (c *fenceCheckCmd) Run(e *env) error {
	file, valid, problem := config.ReadFence(c.File)
	report := fenceReport{Zones: console.Zones(valid.Zones()), Notes: append([]string{}, file.Notes...), Problems: []string{}}
	if problem != nil {
		report.Zones, report.Problems = console.Zones(file.Zones), []string{problem.Error()}
	}
	if err := c.print(e.stdout, report, report.text()); err != nil || problem == nil {
		return err
	}
	return errShown
}

func (r fenceReport) text() string {
	var lines []string
	add := func(label, text string) { lines = append(lines, oneLine(fmt.Sprintf("%-9s %s", label, text))) }
	for _, z := range r.Zones {
		side, shape := "keep-out", fmt.Sprintf("a circle of %g m round %s", z.Radius, z.Centre)
		if z.KeepIn {
			side = "keep-in"
		}
		if len(z.Vertices) > 0 {
			shape = fmt.Sprintf("a polygon of %d vertices, from %s", len(z.Vertices), z.Vertices[0])
		}
		add(side, fmt.Sprintf("%q: %s", fence.CleanName(z.Name), shape))
	}
	for _, text := range r.Notes {
		add("note", text)
	}
	for _, text := range r.Problems {
		add("problem", text)
	}
	return strings.Join(lines, "\n")
}
