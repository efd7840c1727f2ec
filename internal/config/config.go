package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

const (
	defaultURL      = "udpin://127.0.0.1:14540"
	defaultHTTP     = "127.0.0.1:8765"
	defaultSystemID = 255
	defaultToolset  = "core"
	// DefaultVehicle is the id of a lone vehicle that was given no name.
	DefaultVehicle = "drone"

	// The values of --approval.
	byConfirm  = "confirm"
	byOperator = "operator"
)

// Settings is everything a daemon needs, checked.
type Settings struct {
	// Vehicles is empty with the built-in simulator.
	Vehicles []gate.VehicleConfig
	// Sim is nil without it.
	Sim          *sim.Config
	TargetSystem uint8
	SystemID     uint8
	SigningKey   []byte
	// Forward is the link to a ground station, or nil.
	Forward        transport.Endpoint
	ForwardControl bool
	// FenceNotes is what the geofence file holds that is not enforced.
	FenceNotes       []string
	TrustElicitation bool
	Limits           safety.Limits
	HTTP             Listen
	Toolsets         []string
	Places           place.Config
	// Files is the tools' folder, or "" for the default.
	Files string

	Model      ModelSettings
	Camera     CameraSettings
	Perception PerceptionSettings
	Fleet      FleetSettings
	Cluster    ClusterSettings
	Console    ConsoleSettings
	Log        LogSettings

	// LinkGiven is set when a source names a link.
	LinkGiven bool
	// Unspecified is set when no source says anything of the link or the limits.
	Unspecified bool
}

// Error is a setting that is misspelt, out of range, or at odds with another.
type Error struct{ error }

// Errorf makes an Error, for a setting that is at odds with the state folder.
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// Unwrap returns the cause.
func (e Error) Unwrap() error { return e.error }

// source is one origin of settings.
type source struct {
	Options
	// name spells a flag's name as this source does, for errors.
	name func(flag string) string
}

func flagName(flag string) string { return "--" + flag }

// Defaults gives the values that the flags' help text refers to.
func Defaults() map[string]string {
	l := safety.DefaultLimits()
	return map[string]string{
		"url": defaultURL, "http": defaultHTTP, "waivers": strings.Join(safety.Waivers, ", "),
		"max_altitude": fmt.Sprint(l.MaxAltitude), "min_altitude": fmt.Sprint(l.MinAltitude),
		"geofence_radius": fmt.Sprint(l.Radius), "max_speed": fmt.Sprint(l.MaxSpeed),
		"min_battery": fmt.Sprint(l.MinBattery), "fence_margin": fmt.Sprint(l.Margin),
		"return_battery": fmt.Sprint(l.ReturnBattery), "land_battery": fmt.Sprint(l.LandBattery), "silence": l.Silence.String(),
	}
}

// Load combines flags, the variables in environ and the settings file. With no file named, it reads
// the user's own if there is one. Every failure is an [Error].
func Load(flags Options, environ []string, file string) (Settings, error) {
	fromFile, fileErr := readFile(file)
	fromEnv, envErr := readEnv(environ)
	if err := errors.Join(fileErr, envErr); err != nil {
		return Settings{}, Error{err}
	}
	s, err := resolve([]source{fromFile, fromEnv, {flags, flagName}})
	switch {
	case err != nil:
	case s.Sim == nil:
		err = refuseSimFlags(flags.Simulator)
	default:
		err = checkSimulator(*s.Sim)
	}
	if err != nil {
		return Settings{}, Error{err}
	}
	return s, nil
}

// resolve applies sources from the weakest to the strongest. Each is checked, even where a stronger
// one overrides it, so that a mistake does not lie in wait.
func resolve(sources []source) (Settings, error) {
	s := Settings{
		SystemID: defaultSystemID, Limits: safety.DefaultLimits(),
		HTTP: Listen{Address: defaultHTTP}, Toolsets: []string{defaultToolset}, Unspecified: true,
	}
	var err error
	if s.Vehicles, err = parseVehicles([]string{defaultURL}); err != nil {
		return s, err
	}
	var control *bool
	var battery time.Duration
	simulator := sim.Config{Boot: sim.BootWarm}
	for _, src := range sources {
		err := errors.Join(
			src.applyLink(&s, &simulator), src.applyForward(&s), src.applyLimits(&s.Limits), src.applyFence(&s), src.applyOversight(&s),
			src.applyListen(&s.HTTP), src.applyToolsets(&s), src.applyMissions(&s), src.Simulator.apply(&simulator, &battery, src.name))
		for _, a := range areas {
			if a.apply != nil {
				err = errors.Join(err, a.apply(src, &s))
			}
		}
		if err != nil {
			return s, err
		}
		if src.AllowControl != nil {
			control = src.AllowControl
		}
		s.LinkGiven = s.LinkGiven || src.URL != nil || src.Tables != nil
		s.Unspecified = s.Unspecified && src.silentOnFlight()
	}
	// The default follows the link that won, so a real aircraft never inherits the simulator's.
	s.Limits.ReadOnly = s.Sim == nil
	if control != nil {
		s.Limits.ReadOnly = !*control
	}
	for i := range s.Vehicles {
		s.Vehicles[i].System = s.TargetSystem
	}
	simulator.SystemID, simulator.SigningKey = s.TargetSystem, s.SigningKey
	err = errors.Join(s.Limits.Validate(), s.checkForward(), s.HTTP.complete(), fitBattery(&simulator, battery))
	for _, a := range areas {
		if a.complete != nil {
			err = errors.Join(err, a.complete(&s))
		}
	}
	return s, err
}

func (o Options) silentOnFlight() bool {
	o.HTTP, o.HTTPHost, o.TLSCert, o.TLSKey, o.AllowPublic, o.Toolsets = nil, nil, nil, nil, nil, nil
	o.ModelOptions, o.ConsoleOptions, o.LogOptions = ModelOptions{}, ConsoleOptions{}, LogOptions{}
	return reflect.ValueOf(o).IsZero()
}

func (src source) applyLimits(l *safety.Limits) error {
	err := errors.Join(
		setLimit(&l.MaxAltitude, src.MaxAltitude, src.name("max-altitude")),
		setLimit(&l.MinAltitude, src.MinAltitude, src.name("min-altitude")),
		setLimit(&l.Radius, src.GeofenceRadius, src.name("geofence-radius")),
		setLimit(&l.MaxSpeed, src.MaxSpeed, src.name("max-speed")),
		setInRange(&l.MinBattery, src.MinBattery, 0, 100, src.name("min-battery")),
	)
	if src.Waive != nil {
		l.Waive = slices.Compact(slices.Sorted(slices.Values(src.Waive)))
		err = errors.Join(err, checkNames(src.Waive, safety.Waivers, src.name("waive")))
	}
	return err
}

func (src source) applyOversight(s *Settings) error {
	set(&s.TrustElicitation, src.TrustElicitation)
	err := errors.Join(
		setInRange(&s.Limits.ReturnBattery, src.ReturnBattery, 0, 100, src.name("return-battery")),
		setInRange(&s.Limits.LandBattery, src.LandBattery, 0, 100, src.name("land-battery")),
		setParsed(&s.Limits.Silence, src.Silence, parseSilence, src.name("silence")),
	)
	if src.Approval != nil {
		s.Limits.Operator = *src.Approval == byOperator
		err = errors.Join(err, checkNames([]string{*src.Approval}, []string{byConfirm, byOperator}, src.name("approval")))
	}
	return err
}

func parseSilence(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("give a time with its unit, such as 5m, or 0 to turn it off")
	}
	return d, nil
}

// setLimit catches what no limit can be, while the source is still known. The exact ranges are
// those of [safety.Limits.Validate].
func setLimit[T ~float64](dst *T, v *float64, name string) error {
	if v == nil {
		return nil
	}
	if !geo.Finite(*v) || *v < 0 {
		return fmt.Errorf("%s is %g; give a positive number", name, *v)
	}
	*dst = T(*v)
	return nil
}
