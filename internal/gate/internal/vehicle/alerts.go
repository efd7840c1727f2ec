package vehicle

import "mavgate/internal/state"

// Alerts are the snapshot's, at a fraction of its cost.
func (v *Vehicle) Alerts() []state.Alert {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.now.Alerts
}
