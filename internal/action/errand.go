package action

// Errand begins an order whose way depends on what the camera sees. It only stops the vehicle: each leg is judged when it is known.
type Errand struct {
	// As is the tool that asks.
	As string `json:"-"`
	// Object is the label or the id of what it is about.
	Object string `json:"object"`
}

// Name implements Action.
func (e Errand) Name() string { return e.As }
func (Errand) tier() Tier     { return Fly }
func (Errand) steers()        {}
