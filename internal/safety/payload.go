package safety

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/geo"
)

// Bounds on what a payload is told.
const (
	// MaxWinchLine is the most line, in metres, that may be out.
	MaxWinchLine = 100
	// MaxPhotoCount fits ArduCopter's counter.
	MaxPhotoCount = 30000

	shortestDrive, longestDrive                 = 0.5, 30
	shortestPhotoInterval, longestPhotoInterval = 0.2, 3600
	fastestGimbal, fastestWinch                 = 90, 2
	highestInterest                             = 10000

	// dropSpread is how far a falling load may drift for each metre that it falls.
	dropSpread  = 0.25
	dropGravity = 9.81
)

// tuneSyntax is the QBasic notation that both firmwares read, at the length that ArduCopter plays whole.
var tuneSyntax = regexp.MustCompile(`^[A-GLMNOPSTa-glmnopst0-9<>#+. -]{1,99}$`)

// tuneLoops matches the prefix that makes both firmwares repeat a tune for ever, over their own alarms.
var tuneLoops = regexp.MustCompile(`(?i)M\s*B`)

var (
	_ = admit[action.TakePhoto](payloadRange, dropZone, winchLoading)
	_ = admit[action.PhotoInterval]()
	_ = admit[action.RecordVideo]()
	_ = admit[action.StreamVideo]()
	_ = admit[action.SetCameraMode]()
	_ = admit[action.ZoomCamera]()
	_ = admit[action.FocusCamera]()
	_ = admit[action.TrackInImage]()
	_ = admit[action.SetCameraSetting]()
	_ = admit[action.ResetCamera]()
	_ = admit[action.FormatCamera]()
	_ = admit[action.PointGimbal]()
	_ = admit[action.TurnGimbal]()
	_ = admit[action.PointGimbalAt]()
	_ = admit[action.CloseGripper]()
	_ = admit[action.MoveWinch]()
	_ = admit[action.SetWinch]()
	_ = admit[action.ReleaseWinch]()
	_ = admit[action.PlayTune]()

	// The other holder may be a person who needs the picture.
	_ = raise(func(_ Input, a action.ControlGimbal) action.Tier { return criticalIf(a.Take && a.From != "") })
	// A height above the launch point is not one above the ground, so no drop is low enough to be ordinary.
	_ = raise(func(in Input, _ action.OpenGripper) action.Tier { return criticalIf(in.aloft()) })
)

func criticalIf(grave bool) action.Tier {
	if grave {
		return action.Critical
	}
	return action.Fly
}

// aloft is true unless the vehicle is known to be on the ground and staying there.
func (in Input) aloft() bool { return !in.State.OnGround() || in.State.Climbing() }

// outside is negated, so that NaN is refused.
func outside[T ~float64](name string, v, low, high T) *refusal {
	if v >= low && v <= high {
		return nil
	}
	return refuse(fmt.Sprintf("give %s from %g to %g", name, low, high), "%s is %g", name, v)
}

func firstRefusal(all ...*refusal) *refusal {
	if i := slices.IndexFunc(all, func(r *refusal) bool { return r != nil }); i >= 0 {
		return all[i]
	}
	return nil
}

func driveRange(seconds float64) *refusal {
	return outside("duration_s", seconds, shortestDrive, longestDrive)
}

var payloadRange = Rule{ID: "payload.range", Refuses: fmt.Sprintf("a value out of range for a camera, a gimbal, a winch or a tune, and a drive of more than %d s", longestDrive),
	check: func(in Input) *refusal {
		return firstRefusal(cameraRange(in.Action), gimbalRange(in.Action), cargoRange(in.Action))
	}}

func cameraRange(a action.Action) *refusal {
	switch a := a.(type) {
	case action.PhotoInterval:
		if a.Count != 0 {
			return firstRefusal(outside("count", float64(a.Count), 2, MaxPhotoCount), outside("interval_s", a.Seconds, shortestPhotoInterval, longestPhotoInterval))
		} else if a.Seconds != 0 {
			return outside("interval_s", a.Seconds, shortestPhotoInterval, longestPhotoInterval)
		}
	case action.ZoomCamera:
		return lensRange(a.LensMove)
	case action.FocusCamera:
		return lensRange(a.LensMove)
	case action.TrackInImage:
		for _, v := range a.Region {
			if r := outside("a share of the picture", v, 0, 1); r != nil {
				return r
			}
		}
		if r := a.Region; len(r) == 4 && (r[0] >= r[2] || r[1] >= r[3]) {
			return refuse("give the top left corner first", "the rectangle from %g, %g to %g, %g is empty", r[0], r[1], r[2], r[3])
		}
	}
	return nil
}

func lensRange(m action.LensMove) *refusal {
	switch {
	case m.Percent != nil:
		return outside("percent", *m.Percent, 0, 100)
	case m.Direction != 0:
		return driveRange(m.Seconds)
	}
	return nil
}

func gimbalRange(a action.Action) *refusal {
	switch a := a.(type) {
	case action.PointGimbal:
		if a.Locked {
			return firstRefusal(outside("pitch_deg", a.Pitch, -90, 90), outside("heading_deg", a.Yaw, 0, 360))
		}
		return firstRefusal(outside("pitch_deg", a.Pitch, -90, 90), outside("yaw_deg", a.Yaw, -180, 180))
	case action.TurnGimbal:
		if a.PitchRate != 0 || a.YawRate != 0 {
			return firstRefusal(outside("pitch_deg_s", a.PitchRate, -fastestGimbal, fastestGimbal),
				outside("yaw_deg_s", a.YawRate, -fastestGimbal, fastestGimbal), driveRange(a.Seconds))
		}
	case action.PointGimbalAt:
		if a.LatLon == (geo.LatLon{}) {
			return refuse("give the place to look at", "autopilots read latitude 0 and longitude 0 as no place at all")
		}
		return firstRefusal(outside("latitude_deg", a.Lat, -90, 90), outside("longitude_deg", a.Lon, -180, 180),
			outside("relative_altitude_m", a.Height, -highestInterest, highestInterest))
	}
	return nil
}

func cargoRange(a action.Action) *refusal {
	switch a := a.(type) {
	case action.MoveWinch:
		if a.Length != 0 {
			return outside("length_m", a.Length, -MaxWinchLine, MaxWinchLine)
		}
		return firstRefusal(outside("rate_m_s", a.Rate, -fastestWinch, fastestWinch), driveRange(a.Seconds))
	case action.SetWinch:
		if !slices.Contains([]action.WinchOrder{action.WinchHold, action.WinchRetract, action.WinchLock, action.WinchLoadLine, action.WinchLoadPayload}, a.Order) {
			return refuse("call release_winch for what lets a load go", "set_winch cannot %.40q", a.Order)
		}
	case action.PlayTune:
		if !tuneSyntax.MatchString(a.Tune) || tuneLoops.MatchString(a.Tune) {
			return refuse("give 1 to 99 characters of QBasic PLAY notation without MB, such as \"T120 L8 O4 CDEFG\"", "%.40q is not a tune that ends", a.Tune)
		}
	}
	return nil
}

// lowersLoad reports whether an action lets something down from the vehicle.
func lowersLoad(a action.Action) bool {
	switch a := a.(type) {
	case action.OpenGripper, action.ReleaseWinch:
		return true
	case action.MoveWinch:
		return a.Length > 0 || a.Length == 0 && a.Rate > 0
	}
	return false
}

// A load leaves with the vehicle's velocity, and drag holds it back by an unknown part of that, so the whole line counts.
var dropZone = Rule{ID: "payload.drop_zone", Refuses: "dropping or lowering a load that could come down outside the geofence or in a keep-out zone, or from an unknown position",
	check: func(in Input) *refusal {
		if !lowersLoad(in.Action) || !in.aloft() {
			return nil
		}
		p, ok := in.State.Pose()
		if !ok || in.State.Anchor == nil {
			return refuse("land first", "the vehicle has no trusted position, so nobody knows where the load would come down")
		}
		height, up := max(float64(p.Height), 0), float64(p.Up)
		fall := geo.Meters((up + math.Sqrt(up*up+2*dropGravity*height)) / dropGravity)
		spread := in.Limits.Margin + geo.Meters(height*dropSpread)
		breach, bad := in.Limits.Fence(*in.State.Anchor).CheckLeg(p.At, p.At.Offset(geo.Meters(p.East)*fall, geo.Meters(p.North)*fall), spread)
		if !bad {
			return nil
		}
		return refuse("hover lower down, or further from that edge", "from %.0f m at %.1f m/s the load could come down %.1f m from %s, which is %s",
			height, p.GroundSpeed(), spread, breach.At, against(breach.Zone, breach.Clearance))
	}}

var winchLoading = Rule{ID: "payload.loading", Refuses: "loading a winch's line or its payload while armed",
	check: func(in Input) *refusal {
		a, ok := in.Action.(action.SetWinch)
		if !ok || a.Order != action.WinchLoadLine && a.Order != action.WinchLoadPayload || in.State.Disarmed() {
			return nil
		}
		return refuse("land and disarm first", "%s needs a person's hands at the winch, and the vehicle is armed", a.Order)
	}}
