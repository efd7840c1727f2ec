package console

import (
	"context"

	"mavgate/internal/tools"
)

// Checkup is what the daemon finds when it examines its vehicles.
type Checkup struct {
	Findings []tools.Finding `json:"findings"`
}

// Checkup has the daemon examine its vehicles.
func (c *Client) Checkup(ctx context.Context) (Checkup, error) {
	return exchange[Checkup](ctx, c, VehicleTimeout, "/checkup", nil)
}
