package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/layout"
	"mavgate/internal/state"
)

// StopReport says what became of one vehicle.
type StopReport struct {
	Vehicle string `json:"vehicle"`
	Failed  bool   `json:"failed"`
	Message string `json:"message"`
}

// chosen is one vehicle, or with "" every vehicle.
func (g *Gate) chosen(id string) ([]*craft, error) {
	if id == "" {
		return g.crafts, nil
	}
	c, err := g.craft(id)
	return []*craft{c}, err
}

func (g *Gate) asOperator(ctx context.Context, c *craft, a action.Action, why string) (Outcome, error) {
	return g.submit(ctx, &job{Request: Request{Caller: string(state.Operator), Action: a}, craft: c, By: state.Operator, why: why})
}

// Stop locks agents out until Release, and then holds, lands or returns. The lock stands even if the command fails.
func (g *Gate) Stop(ctx context.Context, vehicle string, then action.Action) ([]StopReport, error) {
	crafts, err := g.chosen(vehicle)
	if err != nil {
		return nil, err
	}
	if action.LeastTier(then) != action.Recover {
		return nil, fmt.Errorf("a stop holds, lands or returns, and cannot %s", then.Name())
	}
	reports := make([]StopReport, len(crafts))
	var all sync.WaitGroup
	for i, c := range crafts {
		all.Go(func() { reports[i] = g.stop(ctx, c, then) })
	}
	all.Wait()
	return reports, nil
}

func (g *Gate) stop(ctx context.Context, c *craft, then action.Action) StopReport {
	const why, locked = "the operator stopped the aircraft", "; agents are locked out until `mavgate release`"
	saved := g.shutOut(c, why)
	_, err := g.asOperator(ctx, c, then, why)
	r := StopReport{Vehicle: c.id, Message: then.Name() + " has begun" + locked}
	if fault.Is(err, "state.on_ground") {
		r.Message = "it is on the ground and disarmed" + locked
	} else if err != nil {
		r.Failed, r.Message = true, fmt.Sprintf("%s failed: %v%s", then.Name(), err, locked)
	}
	if err := <-saved; err != nil {
		r.Message += fmt.Sprintf("; the lock will not survive a restart: %v", err)
	}
	return r
}

// shutOut takes from agents all that they hold: the aircraft, their waiting commands and their approvals.
// The lock goes to the disk meanwhile, so that neither a slow disk delays the stop nor a crash during it unlocks.
func (g *Gate) shutOut(c *craft, why string) (saved <-chan error) {
	c.Lock(why)
	c.queue.dropAgents(why)
	c.grants.revoke()
	g.approvals.void(c.id)
	g.confirmations.void(c.id)
	kept[rtkFeed](c).end()

	result := make(chan error, 1)
	g.detach(func() { result <- g.saveStop(c) })
	return result
}

// The file's being there is the lock, so that one that cannot be read still locks.
func (g *Gate) stopFile(c *craft) string { return layout.Stops.In(g.stateDir, c.id+".json") }

func (g *Gate) saveStop(c *craft) error {
	if _, err := os.Stat(g.stopFile(c)); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(g.stopFile(c)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(g.stopFile(c), []byte(`{"version":1}`+"\n"), 0o600)
}

func (g *Gate) restoreStop(c *craft) {
	if _, err := os.Stat(g.stopFile(c)); !errors.Is(err, fs.ErrNotExist) {
		c.Lock("the operator's stop from before the restart still stands")
	}
}

// Release gives a vehicle, or with "" every vehicle, back to agents, from whoever has it.
// One that is named, and out of contact, also gives up its airspace.
func (g *Gate) Release(vehicle string) error {
	crafts, err := g.chosen(vehicle)
	if err != nil {
		return err
	}
	if err := g.recoverDrawn(); err != nil {
		return err
	}
	var errs []error
	for _, c := range crafts {
		c.Release()
		c.lease.end()
		if vehicle != "" {
			c.forget()
		}
		if err := os.Remove(g.stopFile(c)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, fmt.Errorf("%s is released, but will be locked again after a restart: %w", c.id, err))
		}
	}
	return errors.Join(errs...)
}

// Anchor centres the geofence on where the vehicle stands.
func (g *Gate) Anchor(vehicle string) (geo.LatLon, error) {
	c, err := g.craft(vehicle)
	if err != nil {
		return geo.LatLon{}, err
	}
	s := View{g, c}.Settled(g.life, func(s *state.Snapshot) bool { return s.Anchor != nil })
	p, located := s.Pose()
	switch {
	case !located:
		return geo.LatLon{}, errors.New("the vehicle has no trusted position; wait for GPS and the link")
	case !s.OnGround():
		return geo.LatLon{}, errors.New("the vehicle is in the air, and home could end up outside the fence; land first")
	}
	c.Anchor(p.At)
	return p.At, nil
}

// MirrorFence copies the geofence onto the autopilot, so that it holds without mavgate, and reads it back.
func (g *Gate) MirrorFence(ctx context.Context, vehicle string) (summary string, err error) {
	c, err := g.craft(vehicle)
	if err != nil {
		return "", err
	}
	o, err := g.asOperator(ctx, c, action.MirrorFence{}, "")
	if o.Pending {
		return "the link is slow, and the fence is still being copied; `mavgate status` will show the result", nil
	}
	return o.Summary, err
}
