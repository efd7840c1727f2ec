package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"mavgate/internal/harness"
)

// await waits for contact with a vehicle, and until each simulator of our own can be armed.
// What it returns stands for all: Simulated is set only if every vehicle is.
func (g *reached) await(ctx context.Context, screen *screen) (all harness.Sight, err error) {
	g.pace(max(g.speed, briskSpeed))
	defer g.pace(g.speed)
	deadline, heard, simulated := time.Now().Add(contactTimeout), 0, true
	for _, id := range g.flown {
		var problem string
		for {
			if all, problem, err = g.obstacle(ctx, id); err != nil {
				return all, err
			}
			if problem == "" || time.Now().After(deadline) {
				break
			}
			time.Sleep(pollEvery)
		}
		if simulated = simulated && all.Simulated; all.Connected {
			heard++
		} else if heard == 0 && id == g.flown[len(g.flown)-1] {
			return all, errors.New(problem)
		}
		if problem != "" {
			screen.note("%s is not ready: %s", id, problem)
		}
	}
	all.Simulated = simulated
	return all, nil
}

// obstacle says what there still is to wait for.
func (g *reached) obstacle(ctx context.Context, vehicle string) (sight harness.Sight, problem string, err error) {
	if sight, err = harness.Look(ctx, g.client, vehicle); ctx.Err() != nil {
		return sight, "", errors.New("interrupted before anything was sent")
	} else if err != nil {
		return sight, "", fmt.Errorf("%w; check that the token covers it, and that the daemon is no older than this mavgate", err)
	}
	var report struct {
		Problem, Remedy string
		Problems        []string
	}
	read := func(resource string) {
		data, err := g.client.Read(ctx, vehicle, resource)
		if err != nil || json.Unmarshal(data, &report) != nil {
			report.Problems = []string{fmt.Sprint("its ", resource, " cannot be read: ", err)}
		}
	}
	switch {
	case !sight.Connected:
		read("status")
		return sight, report.Problem + "; " + report.Remedy, nil
	case len(g.sims) > 0 && !sight.ReadOnly:
		read("health")
	}
	return sight, strings.Join(report.Problems, "; "), nil
}

func (g *reached) pace(speed float64) {
	for _, s := range g.sims {
		s.SetSpeed(speed)
	}
}

// thinking slows our own simulators to real time while any model or person thinks.
func (g *reached) thinking(begins bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if begins {
		g.thinkers++
	} else {
		g.thinkers--
	}
	if g.thinkers > 0 {
		g.pace(min(g.speed, 1))
	} else {
		g.pace(g.speed)
	}
}

// hurry speeds a lone simulator of our own up once its task is over, so that nobody sits through its way home.
func (g *reached) hurry(e harness.Event) {
	if e.Kind == harness.Over && (len(g.sims) == 1 || e.Vehicle == "") {
		g.pace(max(g.speed, briskSpeed))
	}
}
