package autopilot

import (
	"context"
	"math"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// reportWait is how long a report that was asked for may take.
	reportWait = 3 * time.Second
	// echoTolerance allows for ArduCopter rounding a target through its local frame.
	echoTolerance geo.Meters = 0.5
)

var (
	heartbeat = []uint32{mav.MsgHeartbeat}
	unset     = float32(math.NaN())
)

func inMode(number uint32) func(*state.Snapshot) bool {
	return func(s *state.Snapshot) bool {
		m, ok := s.Mode()
		return ok && m.Number == number
	}
}

// enter runs a command that leads through the given modes, the first of which proves it unless the command has a proof of its own.
func enter(ctx context.Context, p Port, c exchange.Command, modes ...uint32) error {
	if c.Shows == nil {
		c.Shows = inMode(modes[0])
	}
	c.Probes = append(c.Probes, mav.MsgHeartbeat)
	withdraw := p.Expect(modes...)
	err := exchange.Run(ctx, p, c)
	if fault.Is(err, fault.Refused) {
		withdraw()
	}
	return err
}

// comeDown enters a landing mode. On the ground the vehicle may disarm and leave that mode before it shows.
func comeDown(ctx context.Context, p Port, c exchange.Command, mode uint32) error {
	c.Shows = func(s *state.Snapshot) bool { return inMode(mode)(s) || s.Disarmed() }
	return enter(ctx, p, c, mode)
}

// arm never sends the force value. It returns once home, which moves at arming, has been read again.
func arm(ctx context.Context, p Port) error {
	start := time.Now()
	err := exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_COMPONENT_ARM_DISARM, What: "arming", Params: [7]float32{1},
		Shows: func(s *state.Snapshot) bool { armed, _ := s.Armed(); return armed }, Probes: heartbeat})
	if fault.Is(err, fault.Refused) {
		return whyNotArmed(ctx, p, fault.From(err), start)
	}
	if err != nil {
		return err
	}
	armed := time.Now()
	exchange.Await(ctx, p, reportWait, func(s *state.Snapshot) bool { return s.Home.Since(armed) && s.Position.Since(armed) },
		mav.MsgHomePosition, mav.MsgGlobalPositionInt)
	return nil
}

// whyNotArmed adds the reasons that came before the ACK, or that only a new run of the checks brings out.
func whyNotArmed(ctx context.Context, p Port, f *fault.Fault, start time.Time) error {
	s := p.Snapshot()
	if len(s.PrearmTexts(start)) < 2 {
		known := len(s.PrearmTexts(start))
		if exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_RUN_PREARM_CHECKS, What: "the pre-arm checks"}) == nil {
			exchange.Await(ctx, p, reportWait/6, func(s *state.Snapshot) bool { return len(s.PrearmTexts(start)) > known })
		}
	}
	exchange.Await(ctx, p, reportWait/6, func(s *state.Snapshot) bool { return !s.MidText })
	s = p.Snapshot()
	refusal, _, _ := strings.Cut(f.Cause, ";")
	f = fault.New(f.Rule, "tell your human what the vehicle says; get_health shows when it is ready", "%s", refusal)
	if h, _ := s.Health.Fresh(s.Now); len(h.Faulty) > 0 {
		f = f.Adding("unhealthy: %s", strings.Join(h.Faulty, ", "))
	}
	return f.Quoting(s.PrearmTexts(start))
}

// Disarm stops the motors on either firmware. It never sends the force value, so the autopilot refuses it in flight.
func Disarm(ctx context.Context, p Port) error {
	return exchange.Run(ctx, p, exchange.Command{ID: mav.MAV_CMD_COMPONENT_ARM_DISARM, What: "disarming",
		Shows: (*state.Snapshot).Disarmed, Probes: heartbeat})
}

// Force arms past the pre-arm checks, or stops the motors wherever the vehicle is. Nothing falls back to it.
func Force(ctx context.Context, p Port, arm bool) error {
	const magic = 21196
	c := exchange.Command{ID: mav.MAV_CMD_COMPONENT_ARM_DISARM, What: "the forced disarming", Params: [7]float32{0, magic}, Probes: heartbeat,
		Shows: func(s *state.Snapshot) bool { armed, known := s.Armed(); return known && armed == arm }}
	if arm {
		c.What, c.Params[0] = "the forced arming", 1
	}
	return exchange.Run(ctx, p, c)
}

// reposition sends a DO_REPOSITION and waits for the autopilot to echo the target: PX4 accepts targets that it will not fly to.
func reposition(ctx context.Context, p Port, l Leg, frame uint8, params [7]float32, mode uint32) error {
	start := time.Now()
	err := enter(ctx, p, exchange.Command{ID: mav.MAV_CMD_DO_REPOSITION, What: "the goto", At: exchange.At(frame, l.LatLon), Params: params,
		Probes: []uint32{mav.MsgPositionTargetGlobalInt},
		Shows: func(s *state.Snapshot) bool {
			t, ok := s.Target.Fresh(s.Now)
			return ok && inMode(mode)(s) && t.At.Distance(l.LatLon) <= echoTolerance && geo.Abs(t.AMSL.Over(l.AMSL)) <= echoTolerance
		}}, mode)
	s := p.Snapshot()
	switch {
	case fault.Is(err, fault.NoEffect) && !s.Target.Since(start) && inMode(mode)(&s) && len(s.Complaints(start)) == 0:
		return nil // this firmware echoes no targets; the order's progress check will tell
	case fault.Is(err, fault.Refused) && len(s.Complaints(start)) == 0:
		return fault.From(err).Adding("it gives no reason when the target is outside its own geofence")
	}
	return err
}

func changeSpeed(v geo.Speed) exchange.Command {
	const keepThrottle = -1
	return exchange.Command{ID: mav.MAV_CMD_DO_CHANGE_SPEED, What: "the speed change",
		Params: [7]float32{mav.SPEED_TYPE_GROUNDSPEED, float32(v), keepThrottle}}
}

// setting reads the first of the names that the vehicle has.
func setting[T any](parameters map[string]float64, names []string, convert func(name string, v float64) T) state.Setting[T] {
	for _, name := range names {
		if v, ok := parameters[name]; ok && geo.Finite(v) {
			return state.Setting[T]{Value: convert(name, v), Parameter: name}
		}
	}
	return state.Setting[T]{}
}

func plain[T ~int | ~float64](_ string, v float64) T { return T(v) }
func nonZero(_ string, v float64) bool               { return v != 0 }
func seconds(_ string, v float64) time.Duration {
	return time.Duration(max(v, 0) * float64(time.Second))
}
