package sim_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
)

func TestTheSeedDecidesEveryByte(t *testing.T) {
	for _, fw := range []sim.Firmware{sim.ArduPilot, sim.PX4} {
		digest := func(seed uint64) [sha256.Size]byte {
			g := newGround(t, sim.Config{Firmware: fw, Seed: seed, Wind: sim.Wind{Speed: 3, Gust: 3}})
			g.send(&mav.RequestDataStream{TargetSystem: 1, ReqMessageRate: 4, StartStop: 1})
			g.startMission(g.takeoffItem(10), g.waypoint(30, 30, 10), doItem(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, 0, 0))
			g.untilDisarmed(200)
			var stream []byte
			for _, m := range g.heard {
				stream = m.AppendPayload(stream)
			}
			return sha256.Sum256(stream)
		}
		first, again, other := digest(1), digest(1), digest(2)
		equal(t, fw.String()+": one seed gives one flight", first == again, true)
		equal(t, fw.String()+": two seeds give one flight", first == other, false)
	}
}

func TestBadConfigIsRefusedWithItsCause(t *testing.T) {
	for cause, c := range map[string]sim.Config{
		"firmware 7":               {Firmware: 7},
		"boot 9":                   {Boot: 9},
		"transmitter state 9":      {Transmitter: 9},
		"speed -1":                 {Speed: -1},
		"speed NaN":                {Speed: math.NaN()},
		"wind of 99":               {Wind: sim.Wind{Speed: 99}},
		"gusts of -1":              {Wind: sim.Wind{Gust: -1}},
		"wind from 400":            {Wind: sim.Wind{From: 400}},
		"start at 149":             {Home: &sim.Home{At: geo.LatLon{Lat: 149, Lon: -35}}},
		"20000 m above sea level":  {Home: &sim.Home{AMSL: 20000}},
		`parameter "NAV_DLL_ACT"`:  {Params: map[string]float64{"NAV_DLL_ACT": 1}},
		"from -128 to 127":         {Params: map[string]float64{"FS_GCS_ENABLE": 300}},
		"RTL_ALT cannot hold 1.5":  {Params: map[string]float64{"RTL_ALT": 1.5}},
		"NAV_ACC_RAD cannot hold ": {Firmware: sim.PX4, Params: map[string]float64{"NAV_ACC_RAD": math.Inf(1)}},
	} {
		if _, err := sim.NewCore(c, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %s", err, cause)
		}
	}
	if _, err := sim.ParseFirmware("betaflight"); err == nil {
		t.Error("an unknown firmware was parsed")
	}
	if fw, err := sim.ParseFirmware("px4"); fw != sim.PX4 || err != nil {
		t.Errorf("px4 was parsed as %v, %v", fw, err)
	}
}

func TestAddressing(t *testing.T) {
	onBoth(t, sim.Config{SystemID: 7}, func(t *testing.T, g *ground) {
		for to, result := range map[mavlink.Address]int{
			{System: 7, Component: 1}: accepted, {}: accepted, {System: 1, Component: 1}: unanswered,
			{System: 7, Component: 77}: pick(g, accepted, unanswered),
		} {
			m := long(mav.MAV_CMD_REQUEST_MESSAGE, mav.MsgHeartbeat)
			m.TargetSystem, m.TargetComponent = to.System, to.Component
			equal(t, fmt.Sprint("the result for ", to), g.ask(m), result)
		}
		var sender mavlink.Address
		g.listen = func(from mavlink.Address, _ mav.Message) { sender = from }
		g.wait(1)
		equal(t, "the sender", sender, mavlink.Address{System: 7, Component: 1})
	})
}

func TestRefusedCommandIsNotRun(t *testing.T) {
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		g.RefuseCommand(mav.MAV_CMD_NAV_TAKEOFF, denied)
		g.arm()
		g.want(denied, g.takeoffCommand(5))
		g.wait(8)
		equal(t, "in the air", g.Truth().InAir, false)
		g.RefuseCommand(mav.MAV_CMD_NAV_TAKEOFF, accepted)
		g.hover(5)
	})
}

func TestModeHistoryIsBounded(t *testing.T) {
	g := ardu(t)
	for range 200 {
		g.send(setMode(4))
		g.send(setMode(17))
	}
	modes := g.Truth().Modes
	equal(t, "modes kept", len(modes), 256)
	equal(t, "the latest mode", modes[len(modes)-1], "BRAKE")
}

func (g *ground) paramList() []*mav.ParamValue {
	g.send(&mav.ParamRequestList{TargetSystem: 1, TargetComponent: 1})
	g.wait(1)
	return all[*mav.ParamValue](g)
}

func TestManualListsEveryParameter(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(sharedtest.Root(t), "docs", "simulator.md"))
	if err != nil {
		t.Fatal(err)
	}
	onBoth(t, sim.Config{}, func(t *testing.T, g *ground) {
		for _, p := range g.paramList() {
			if name := mavlink.Text(p.ParamId[:]); !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("docs/simulator.md does not list %s", name)
			}
		}
	})
}

// nonsense makes well-formed messages with careless values.
type nonsense struct {
	*rand.Rand
	g      *ground
	params []*mav.ParamValue
}

func oneOf[T any](n nonsense, values ...T) T { return values[n.IntN(len(values))] }

func (n nonsense) number() float32 {
	return oneOf(n, 0, 0, 1, 1, 1, -1, 2, 3, 4, 6, 17, 0.001, 25, 500, 600, 1e30, -1e30, nan, float32(math.Inf(1)))
}

func (n nonsense) item() mav.MissionItemInt {
	m := n.g.item(oneOf[uint16](n, 16, 16, 16, 17, 19, 20, 21, 22, 93, 115, 177, 178, 5001, 5003, 5004, 5100),
		geo.Meters(n.IntN(40)), geo.Meters(n.IntN(40)), float32(n.IntN(30)))
	if n.IntN(3) == 0 {
		m.Frame, m.Param1, m.Param2 = oneOf[uint8](n, 0, 2, 2, 3, 10), n.number(), n.number()
	}
	if n.IntN(8) == 0 {
		m.X, m.Z, m.Param4 = oneOf[int32](n, 0, math.MaxInt32), n.number(), n.number()
	}
	return m
}

func (n nonsense) act() {
	g := n.g
	switch n.IntN(9) {
	case 0:
		p := oneOf(n, n.params...)
		g.send(paramSet(mavlink.Text(p.ParamId[:]), n.number(), p.ParamType))
	case 1:
		list, count := oneOf[uint8](n, 0, 0, 0, 1, 2, 9), n.IntN(4)
		g.sendCount(list, count)
		for seq := range count - n.IntN(2) {
			g.sendItem(list, seq, n.item())
		}
	case 2:
		g.send(&mav.SetPositionTargetLocalNed{
			CoordinateFrame: oneOf[uint8](n, 1, 1, 7, 8, 0), TypeMask: oneOf[uint16](n, 3576, 3527, 2503, 1479, 0),
			X: n.number(), Z: n.number(), Vx: n.number(), Vz: n.number(), Yaw: n.number(), YawRate: n.number(),
		})
	case 3:
		m := g.goTo(20, 20, n.number())
		m.Frame, m.Param1, m.Param4 = oneOf[uint8](n, 0, 6, 11, 1), n.number(), n.number()
		g.send(m)
	case 4:
		g.send(oneOf[mav.Message](n, &mav.MissionClearAll{TargetSystem: 1}, &mav.MissionSetCurrent{TargetSystem: 1, Seq: uint16(n.IntN(4))},
			&mav.MissionRequestInt{TargetSystem: 1, Seq: uint16(n.IntN(4))}, &mav.ParamRequestRead{ParamIndex: int16(n.IntN(200) - 100)}))
	case 5:
		g.send(oneOf(n, armCommand(), long(mav.MAV_CMD_MISSION_START), g.takeoffCommand(5), setMode(4, 3)))
	default:
		command := oneOf[uint16](n, 20, 21, 22, 115, 176, 176, 178, 179, 192, 193, 207, 224, 300, 400, 510, 511, 512)
		g.send(long(command, n.number(), n.number(), n.number(), n.number(), n.number(), n.number(), n.number()))
	}
}

func TestNonsenseNeverBreaksThePhysics(t *testing.T) {
	for seed := range uint64(300) {
		g := newGround(t, sim.Config{Firmware: sim.Firmware(seed % 2), Seed: seed})
		n := nonsense{rand.New(rand.NewPCG(seed, 0)), g, g.paramList()}
		g.startMission(g.takeoffItem(30), g.waypoint(0, 500, 30), g.waypoint(500, 500, 30))
		g.send(&mav.RequestDataStream{TargetSystem: 1, ReqMessageRate: 1, StartStop: 1})
		g.listen = func(mavlink.Address, mav.Message) {}
		g.wait(float64(seed % 20))
		for i := range 200 {
			n.act()
			g.wait(oneOf(n, 0, 0.1, 1))
			if s := g.Truth(); !(s.GroundSpeed < 25 && s.Height >= 0 && geo.Finite(s.FromHome) && geo.Finite(s.Heading) && s.BatteryPercent >= 0) {
				t.Fatalf("seed %d, message %d: %+v", seed, i, s)
			}
		}
	}
}
