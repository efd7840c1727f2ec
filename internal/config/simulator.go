package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// AloneOptions are the flags of a simulator that runs by itself.
type AloneOptions struct {
	Firmware       string  `default:"ardupilot" enum:"ardupilot,px4" placeholder:"ardupilot|px4" help:"Whose behaviour to imitate. Default: ardupilot."`
	URL            string  `default:"udpout://127.0.0.1:14540" placeholder:"URL" help:"Link to the ground station. Default: ${default}, where a bare serve listens."`
	Boot           string  `default:"quick" enum:"quick,warm,recorded" placeholder:"quick|warm|recorded" help:"When it can be armed: after about 5 s, at once, or as late as the real firmware. Default: quick."`
	SystemID       *int    `placeholder:"N" help:"The vehicle's MAVLink system id. Default: 1."`
	SigningKeyFile *string `placeholder:"FILE" help:"Sign the link with the 64 hex digits or the passphrase in FILE."`
	SimOptions
}

var boots = map[string]sim.Boot{"quick": sim.BootQuick, "warm": sim.BootWarm, "recorded": sim.BootRecorded}

// Resolve checks the flags. Every failure is an [Error].
func (o AloneOptions) Resolve() (sim.Config, transport.Endpoint, error) {
	c := sim.Config{Boot: boots[o.Boot]}
	endpoint, urlErr := transport.Parse(o.URL)
	var firmwareErr, keyErr error
	var battery time.Duration
	c.Firmware, firmwareErr = sim.ParseFirmware(o.Firmware)
	if o.SigningKeyFile != nil {
		c.SigningKey, keyErr = readSigningKey(*o.SigningKeyFile)
	}
	err := errors.Join(urlErr, firmwareErr, keyErr,
		setInRange(&c.SystemID, o.SystemID, 1, 255, flagName("system-id")), o.apply(&c, &battery, flagName), fitBattery(&c, battery))
	if err == nil {
		err = checkSimulator(c)
	}
	if err != nil {
		return c, nil, Error{err}
	}
	return c, endpoint, nil
}

func (o SimOptions) apply(c *sim.Config, battery *time.Duration, name func(flag string) string) error {
	set(&c.Indoor, o.Indoor)
	if o.Seed != nil {
		c.Seed, c.Faults.Seed = *o.Seed, *o.Seed
	}
	return errors.Join(
		setInRange(&c.Speed, o.Speed, sim.MinSpeed, sim.MaxSpeed, name("speed")),
		setInRange(&c.Faults.Loss, o.Loss, 0, 1, name("loss")),
		setInRange(&c.Faults.Duplicate, o.Duplicate, 0, 1, name("duplicate")),
		setInRange(&c.Faults.Reorder, o.Reorder, 0, 1, name("reorder")),
		setParsed(&c.Faults.Delay, o.Delay, parseDelay, name("delay")),
		setParsed(&c.Faults.Jitter, o.Jitter, parseDelay, name("jitter")),
		setParsed(&c.Home, o.Home, parseHome, name("home")),
		setParsed(&c.Wind, o.Wind, parseWind, name("wind")),
		setParsed(battery, o.Battery, parseEndurance, name("battery")),
		addParams(c, o.Param, name("sim-param")),
	)
}

// idleSimulator builds a simulator that never runs.
func idleSimulator(c sim.Config) (*sim.Core, error) {
	c.Boot = sim.BootQuick // which skips the warm-up
	return sim.NewCore(c, nil)
}

// checkSimulator lets the simulator judge the ranges and the parameter names, which only it knows.
func checkSimulator(c sim.Config) error {
	_, err := idleSimulator(c)
	return errors.Join(err, c.Faults.Validate())
}

// refuseSimFlags names the first simulator flag that was given. The file's [simulator] table is
// exempt: it says how the simulator flies whenever it is used.
func refuseSimFlags(o SimOptions) error {
	for field, value := range reflect.ValueOf(o).Fields() {
		if !value.IsZero() {
			return fmt.Errorf("--%s applies only to the built-in simulator; add --sim, or leave it out",
				cmp.Or(field.Tag.Get("name"), field.Tag.Get("toml")))
		}
	}
	return nil
}

func setParsed[T any](dst *T, text *string, parse func(string) (T, error), name string) error {
	if text == nil {
		return nil
	}
	v, err := parse(*text)
	if err != nil {
		return fmt.Errorf("%s is %q; %w", name, *text, err)
	}
	*dst = v
	return nil
}

func parseDelay(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("give a time with its unit, such as 150ms")
	}
	return d, nil
}

func parseHome(text string) (*sim.Home, error) {
	n := numbers(text)
	if len(n) != 3 {
		return nil, errors.New("give LAT,LON,ALT, such as -35.3633,149.1652,584")
	}
	home := &sim.Home{At: geo.LatLon{Lat: geo.Degrees(n[0]), Lon: geo.Degrees(n[1])}, AMSL: geo.AMSL(n[2])}
	if !home.At.Valid() {
		return nil, errors.New("give the latitude first, within ±90, then the longitude, within ±180")
	}
	return home, nil
}

func parseWind(text string) (sim.Wind, error) {
	given := numbers(text)
	var n [3]float64
	copy(n[:], given)
	if len(given) == 0 || len(given) > len(n) {
		return sim.Wind{}, errors.New("give SPEED[,FROM[,GUST]], such as 5,270,2")
	}
	return sim.Wind{Speed: geo.Speed(n[0]), From: geo.Degrees(n[1]), Gust: geo.Speed(n[2])}, nil
}

func addParams(c *sim.Config, pairs []string, name string) error {
	for _, pair := range pairs {
		param, value, _ := strings.Cut(pair, "=")
		n := numbers(value)
		if param == "" || len(n) != 1 {
			return fmt.Errorf("%s is %q; give NAME=VALUE with a number as the value", name, pair)
		}
		if c.Params == nil {
			c.Params = map[string]float64{}
		}
		c.Params[param] = n[0]
	}
	return nil
}

// numbers reads a comma-separated list, and returns nil unless all of it is finite numbers.
func numbers(text string) []float64 {
	var list []float64
	for part := range strings.SplitSeq(text, ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !geo.Finite(v) {
			return nil
		}
		list = append(list, v)
	}
	return list
}
