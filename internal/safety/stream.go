package safety

import (
	"fmt"
	"math"

	"mavgate/internal/action"
	"mavgate/internal/geo"
)

// The bounds of a stream's numbers.
const (
	longestStream  = 60.0
	longestSticks  = 30.0
	longestTilt    = 10.0
	longestPursuit = 300.0

	fastestClimb, fastestSink = 3.0, 1.5
	hardestPush, hardestLift  = 3.0, 1.0

	fastestYaw geo.Degrees = 45
	steepest   geo.Degrees = 30
	// overturning is the most that a rate may lean the vehicle if it runs on after the link has gone.
	overturning geo.Degrees = 60

	nearestFollow geo.Meters    = 2
	lowestFollow  geo.AboveHome = 4
)

var _ = admit[action.Stream](streamRange, streamLoss,
	streamRule("stream.speed", "a stream that would pass the speed limit, or would if the link failed", overSpeed),
	streamRule("stream.altitude", "a stream that would leave the altitude band, or would if the link failed", outOfBand),
	streamRule("stream.geofence", "a stream that would come within the margin of the fence, or would if the link failed", overFence))

var streamRange = Rule{ID: "stream.range", Refuses: "a stream whose time, rate, angle or target is out of range",
	check: func(in Input) *refusal {
		a, ok := in.Action.(action.Stream)
		if !ok {
			return nil
		}
		for _, b := range streamBounds(a, in) {
			if !(b.value >= b.low && b.value <= b.high) {
				return refuse(fmt.Sprintf("give %g to %g", b.low, b.high), "%s is %.6g", b.name, b.value)
			}
		}
		if a.Arrives() && a.Resolved && !lastSetpoint(a, in.State).Arrived {
			return refuse("give a higher speed_m_s, or use goto_location", "at %g m/s the way would take more than %g s", a.Pursuit.Speed, a.Seconds)
		}
		return nil
	}}

type streamBound struct {
	name             string
	value, low, high float64
}

func streamBounds(a action.Stream, in Input) (list []streamBound) {
	between := func(name string, value, low, high float64) { list = append(list, streamBound{name, value, low, high}) }
	angle := func(name string, value, most geo.Degrees) {
		between(name, float64(value), -float64(most), float64(most))
	}
	longest := longestStream
	switch p, t, k := a.Pursuit, a.Tilt, a.Sticks; {
	case p != nil:
		place := p.To.LatLon
		if q := p.Quarry; q != nil {
			place = q.LatLon
			between("distance_m", float64(q.Distance), float64(nearestFollow), float64(widestMargin))
			between("the target's speed", q.Velocity.Length(), 0, float64(in.Limits.MaxSpeed))
			between("the height to follow at", float64(p.To.Height), float64(lowestFollow), float64(highestCeiling))
		} else {
			longest = longestPursuit
		}
		angle("the latitude", place.Lat, 90)
		angle("the longitude", place.Lon, 180)
		between("speed_m_s", float64(p.Speed), float64(MinSpeed), float64(fastestSpeed))
	case a.Velocity != nil:
		between("up_m_s", a.Velocity.Up, -fastestSink, fastestClimb)
	case a.Acceleration != nil:
		between("the horizontal acceleration", a.Acceleration.Flat().Length(), 0, hardestPush)
		between("up_m_s2", a.Acceleration.Up, -hardestLift, hardestLift)
		between("the climb rate at the end", a.Acceleration.Up*a.Seconds, -fastestSink, fastestClimb)
	case t != nil:
		longest = longestTilt
		lean := float64(geo.Hypot(t.Roll, t.Pitch))
		if t.Rates {
			between("the lean if the link fails at the end, in degrees,", lean*(a.Seconds+a.Handling.RunOn), 0, float64(overturning))
			lean *= a.Seconds
		}
		between("the lean, in degrees,", lean, 0, float64(steepest))
		if t.Thrust != nil {
			between("thrust", *t.Thrust, 0.1, 0.9)
		}
	case k != nil:
		longest = longestSticks
		between("the furthest stick", max(math.Abs(k.Forward), math.Abs(k.Right), math.Abs(k.Up), math.Abs(k.Turn)), 0, 1)
	default:
		between("the number of setpoints", 0, 1, 1)
	}
	between("duration_s", a.Seconds, action.SetpointStep, longest)
	angle("yaw_rate_deg_s", a.YawRate, fastestYaw)
	if a.Heading != nil {
		angle("yaw_deg", *a.Heading, 360)
	}
	return list
}

// PX4 returns by default, which knows nothing of the zones or of an envelope.
var streamLoss = Rule{ID: "stream.link_loss", Refuses: "a stream whose loss would make the autopilot fall, drift, or return in a way that breaks the limits",
	check: func(in Input) *refusal {
		a, ok := in.Action.(action.Stream)
		if !ok || a.Handling.OnLoss == action.LossStays {
			return nil
		}
		remedy := "use goto_offset or move_velocity, which need no stream; or the operator can set " + a.Handling.Mend
		switch {
		case a.Handling.OnLoss != action.LossReturns:
			return refuse(remedy, "if the stream were lost, the autopilot would not keep the vehicle up and in place")
		case in.Limits.Zones != nil || ownReturnUnfit(in.State, in.Limits):
			return refuse(remedy, "if the stream were lost, the autopilot would fly straight home, which may break the limits")
		}
		return nil
	}}
