package state

import (
	"time"

	"mavgate/internal/geo"
)

// Viewpoint is where a vehicle was, and how it and its gimbal were turned, at the moment of a picture.
type Viewpoint struct {
	// Clock is the vehicle's clock at that moment.
	Clock time.Duration
	Point
	Attitude Attitude
	// Gimbal has its roll and pitch from the horizon, and its yaw from the nose. It is nil if it was not asked for.
	Gimbal *Attitude
	// Blur and Swing are how far the motion round that moment may have put the place and the angles out.
	Blur  geo.Meters
	Swing geo.Degrees
}
