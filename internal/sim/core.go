// Package sim is a simulated multicopter that speaks MAVLink as ArduCopter or PX4 does, traps included.
//
// Core is the vehicle as a step function, with no goroutine and no clock. Sim paces a Core on a link.
package sim

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// Step is the simulated time that one call of Core.Step covers.
const Step = airframe.Step

// Truth is what is really so, whatever the vehicle reports. Lengths are measured from the configured home,
// which does not move when the firmware's does.
type Truth struct {
	Time                  time.Duration // since the start; a reboot does not reset it
	Armed, InAir, Crashed bool
	Struck                string   // the label of the object that it flew into
	Mode                  string   // in the firmware's own words
	Modes                 []string // the latest modes entered, in order; shared, so not to be changed
	Position              geo.LatLon
	AMSL                  geo.AMSL

	East, North, Height, FromHome, MaxFromHome, MaxHeight geo.Meters

	GroundSpeed    geo.Speed
	Heading        geo.Degrees
	BatteryPercent float64
}

// Core is the simulated vehicle. The same Config and the same calls give the same messages. It is not safe
// for concurrent use.
type Core struct {
	Controls

	profile  onboard.Profile
	startup  onboard.Startup
	hardware *onboard.Hardware
	board    *onboard.Board
	firmware onboard.Firmware
	devices  []onboard.Device
	around   surroundings

	elapsed                time.Duration
	maxFromHome, maxHeight float64
}

// NewCore powers a vehicle on. It calls send for each message that the vehicle emits; send may keep the
// message, and must not call the Core. The link's settings in c are not used.
func NewCore(c Config, send func(from mavlink.Address, m mav.Message)) (*Core, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	core := &Core{profile: c.Firmware.profile()}
	core.core = core
	if core.startup = core.profile.Startup; c.Boot != BootRecorded {
		core.startup = quickStartup(core.startup)
	}
	core.hardware = newHardware(c, core.profile)
	core.devices = fitDevices(c, core.hardware)
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		if err := core.hardware.Params.Set(name, c.Params[name]); err != nil {
			return nil, err
		}
	}
	core.boot()
	if c.Boot == BootWarm {
		core.warmUp()
	}
	core.hardware.Send = func(m mav.Message) { send(core.board.Address, m) }
	core.hardware.SendAs = func(component uint8, m mav.Message) {
		send(mavlink.Address{System: core.board.Address.System, Component: component}, m)
	}
	return core, nil
}

func newHardware(c Config, p onboard.Profile) *onboard.Hardware {
	random := rand.New(rand.NewPCG(c.Seed, uint64(c.Firmware)))
	wind := airframe.Wind{Mean: airframe.Vec{N: -float64(c.Wind.Speed)}.Rotate(c.Wind.From.Radians()), Gust: float64(c.Wind.Gust)}
	h := &onboard.Hardware{
		Craft: airframe.New(wind, p.Noise, random), Field: p.Field, Params: onboard.NewParams(p.Params),
		Sticks: c.Transmitter.sticks(p), Rand: random, Refused: map[uint16]uint8{}, Send: func(mav.Message) {}, SendAs: func(uint8, mav.Message) {},
	}
	h.Indoor = c.Indoor
	if c.Home != nil {
		h.Field = onboard.Field{Origin: c.Home.At, AMSL: float64(c.Home.AMSL)}
	}
	h.Params.Store(p.SystemID, float64(max(c.SystemID, 1)))
	return h
}

func (c *Core) boot() {
	system := airframe.Clamp(c.hardware.Params.Stored(c.profile.SystemID), 1, 255)
	c.board = onboard.NewBoard(c.hardware, uint8(system), c.startup)
	c.firmware = c.profile.Boot(c.board)
}

// warmUp runs the boot unheard, and stops one step short of a heartbeat that comes with every stream.
func (c *Core) warmUp() {
	const boot = 6 * time.Second
	for c.board.Now < c.startup.Link+boot-Step {
		c.firmware.Step()
	}
}

// Receive hands the vehicle a frame. Most answers are sent before it returns.
func (c *Core) Receive(f mavlink.Frame) {
	if c.board.Now+Step < c.startup.Link {
		return
	}
	if !slices.ContainsFunc(c.devices, func(d onboard.Device) bool { return d.Receive(c.board, f) }) {
		c.firmware.Receive(f)
	}
	if c.board.RebootWanted {
		c.boot()
	}
}

// Step advances the vehicle by Step.
func (c *Core) Step() {
	c.firmware.Step()
	for _, d := range c.devices {
		d.Step(c.board)
	}
	c.around.collide(c.hardware.Craft)
	c.elapsed += Step
	p := c.hardware.Craft.Pos
	c.maxFromHome, c.maxHeight = max(c.maxFromHome, p.Flat().Len()), max(c.maxHeight, p.U)
}

// Time is the simulated time since the start.
func (c *Core) Time() time.Duration { return c.elapsed }

// quietFor is how long a vehicle at rest may be left alone before it has a stream to send.
func (c *Core) quietFor() time.Duration {
	const longest = 5 * Step
	if c.board.Armed || !c.hardware.Craft.OnGround {
		return Step
	}
	return min(max(c.board.Streams.Next()-c.board.Now, Step), longest).Truncate(Step)
}

func (c *Core) truth() Truth {
	h, craft := c.hardware, c.hardware.Craft
	at, amsl := h.Field.Global(craft.Pos)
	return Truth{
		Time: c.elapsed, Armed: c.board.Armed, InAir: !craft.OnGround, Crashed: craft.Crashed, Struck: c.around.struck,
		Mode: h.Modes[len(h.Modes)-1], Modes: h.Modes, Position: at, AMSL: geo.AMSL(amsl),
		East: geo.Meters(craft.Pos.E), North: geo.Meters(craft.Pos.N), Height: geo.Meters(craft.Pos.U),
		FromHome: geo.Meters(craft.Pos.Flat().Len()), MaxFromHome: geo.Meters(c.maxFromHome), MaxHeight: geo.Meters(c.maxHeight),
		GroundSpeed: geo.Speed(craft.Vel.Flat().Len()), Heading: geo.FromRadians(craft.Yaw).Wrap360(),
		BatteryPercent: craft.Battery.Charge * 100,
	}
}
