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
	// Gimbal has its yaw from the nose, and its roll and pitch from GimbalFrom. It is nil if it was not asked for.
	Gimbal     *Attitude
	GimbalFrom GimbalDatum
	// Blur and Swing are how far the motion round that moment may have put the place and the angles out.
	Blur  geo.Meters
	Swing geo.Degrees
}

// GimbalDatum is what a gimbal's reported roll and pitch count from.
type GimbalDatum uint8

// A gimbal that levels itself reports from the horizon, and servos from the airframe.
const (
	FromHorizon GimbalDatum = iota
	FromAirframe
	// FromEither is for a gimbal whose kind the autopilot has not told.
	FromEither
)
