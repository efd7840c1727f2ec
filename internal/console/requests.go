package console

import (
	"context"

	"mavgate/internal/gate"
)

// Status asks how the daemon and its vehicles are.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return exchange[Status](ctx, c, requestTimeout, "/status", nil)
}

// Approvals asks what waits for a person.
func (c *Client) Approvals(ctx context.Context) (Waiting, error) {
	return exchange[Waiting](ctx, c, requestTimeout, "/approvals", nil)
}

// Approve allows one waiting command, and returns it.
func (c *Client) Approve(ctx context.Context, id string) (gate.Approval, error) {
	return exchange[gate.Approval](ctx, c, requestTimeout, "/approve", Decision{ID: id})
}

// Deny refuses one waiting command, and returns it.
func (c *Client) Deny(ctx context.Context, id string) (gate.Approval, error) {
	return exchange[gate.Approval](ctx, c, requestTimeout, "/deny", Decision{ID: id})
}

// ApproveEnvelope allows launches within an envelope.
func (c *Client) ApproveEnvelope(ctx context.Context, req EnvelopeRequest) error {
	return c.command(ctx, "/envelope", req)
}

// RevokeEnvelope ends an envelope early.
func (c *Client) RevokeEnvelope(ctx context.Context, req Target) error {
	return c.command(ctx, "/envelope/revoke", req)
}

// Stop takes vehicles from agents.
func (c *Client) Stop(ctx context.Context, req StopRequest) (Stopped, error) {
	return exchange[Stopped](ctx, c, VehicleTimeout+requestTimeout, "/stop", req)
}

// Release gives vehicles back to agents.
func (c *Client) Release(ctx context.Context, req Target) error {
	return c.command(ctx, "/release", req)
}

// Anchor centres the geofence's radius on a vehicle.
func (c *Client) Anchor(ctx context.Context, req Target) (Anchored, error) {
	return exchange[Anchored](ctx, c, requestTimeout, "/anchor", req)
}

// MirrorFence copies the geofence onto an autopilot.
func (c *Client) MirrorFence(ctx context.Context, req Target) (Mirrored, error) {
	return exchange[Mirrored](ctx, c, VehicleTimeout+requestTimeout, "/fence/mirror", req)
}

// RevokeNode ends the credential of a hub's node whose aircraft are on the ground.
func (c *Client) RevokeNode(ctx context.Context, req Node) error {
	return c.command(ctx, "/node/revoke", req)
}

// Shutdown stops the daemon and waits until it has given up its folder, links and address.
func (c *Client) Shutdown(ctx context.Context, req ShutdownRequest) error {
	if err := c.command(ctx, "/shutdown", req); err != nil {
		return err
	}
	return c.Daemon.AwaitEnd(ctx)
}

func (c *Client) command(ctx context.Context, path string, request any) error {
	_, err := exchange[struct{}](ctx, c, requestTimeout, path, request)
	return err
}
