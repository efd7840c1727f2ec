// Package perception finds objects in a vehicle's pictures, places them on the ground and remembers them.
package perception

// Eyes are the cameras of a gate's vehicles. A nil *Eyes has none.
type Eyes struct{}
