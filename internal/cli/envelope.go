package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/geo"
)

type envelopeFlags struct {
	Envelope bool   `group:"Envelope" help:"Allow launches for a time with no further approval, and hold flights to these limits."`
	Revoke   bool   `group:"Envelope" help:"End the envelope now."`
	Vehicle  string `group:"Envelope" placeholder:"ID" help:"Default: the only one."`
	envelopeLimits
}

type envelopeLimits struct {
	Duration    time.Duration  `group:"Envelope" placeholder:"TIME" help:"How long it lasts, such as 30m. Required."`
	Radius      *geo.Meters    `group:"Envelope" placeholder:"M" help:"Default: the daemon's --geofence-radius."`
	Area        *string        `group:"Envelope" placeholder:"FILE" help:"A fence file whose zones apply too."`
	MaxAltitude *geo.AboveHome `group:"Envelope" placeholder:"M" help:"Default: the daemon's."`
	MaxSpeed    *geo.Speed     `group:"Envelope" placeholder:"M/S" help:"Default: the daemon's."`
}

func (f envelopeFlags) runEnvelope(ctx context.Context, e *env, out jsonFlag) error {
	if f.Revoke {
		return f.revoke(ctx, e, out)
	}
	req, err := f.request(e)
	if err != nil {
		return usageError{err}
	}
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if err := api.ApproveEnvelope(ctx, req); err != nil {
		return err
	}
	return out.print(e.stdout, req, fmt.Sprintf(
		"Approved an envelope for %s. mavgate status shows it, and mavgate approve --envelope --revoke ends it.", f.Duration))
}

func (f envelopeFlags) request(e *env) (console.EnvelopeRequest, error) {
	req := console.EnvelopeRequest{
		Target: console.Target{Vehicle: f.Vehicle}, Seconds: f.Duration.Seconds(),
		Radius: f.Radius, MaxAltitude: f.MaxAltitude, MaxSpeed: f.MaxSpeed,
	}
	if f.Duration <= 0 {
		return req, errors.New("an envelope must end; say when, like --duration 30m")
	}
	if f.Area != nil {
		file, zones, err := config.ReadFence(*f.Area)
		if err != nil {
			return req, fmt.Errorf("--area: %w", err)
		}
		for _, text := range file.Notes {
			note(e.stderr, "note: "+oneLine(text))
		}
		req.Zones = console.Zones(zones.Zones())
	}
	_, err := req.Envelope()
	return req, err
}

func (f envelopeFlags) revoke(ctx context.Context, e *env, out jsonFlag) error {
	if f.envelopeLimits != (envelopeLimits{}) {
		return usageError{errors.New("--revoke takes no duration or limits; leave them out")}
	}
	api, err := e.daemon(ctx)
	if err != nil {
		return err
	}
	if err := api.RevokeEnvelope(ctx, console.Target{Vehicle: f.Vehicle}); err != nil {
		return err
	}
	return out.print(e.stdout, map[string]bool{"revoked": true}, "Revoked the envelope.")
}
