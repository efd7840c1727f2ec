package gate

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// Any link may end in a telemetry radio, so callers get a quarter of one, or of a slower serial port.
	radioBaud, callersShare = 57600, 0.25
	// The link is crowded when a needed stream falls to this share of its rate, or the loss rises by so many points.
	starvedShare, lossRise = 0.4, 15
	// SET_MESSAGE_INTERVAL's words for the firmware's default, and for never.
	defaultInterval, noInterval = 0, -time.Microsecond
	restoreEvery, restoreTries  = 500 * time.Millisecond, 6
)

// streamRates holds the rates that callers have changed on one vehicle, until each has been put back.
type streamRates struct {
	mu      sync.Mutex
	changed map[uint32]*changedRate
	tended  bool
}

type changedRate struct {
	// usual is the interval from before the first change, and ours the one that replaced it.
	usual, ours time.Duration
	addedBytes  float64
	until       time.Time
	// loss and boots are the link's and the vehicle's at the time of the change.
	loss  float64
	boots int
	// restoring is when the usual rate was first asked for again.
	restoring time.Time
}

// StreamRate is a rate that a caller has set.
type StreamRate struct {
	Hz    float64
	Until time.Time
}

// StreamRates gives the rates that callers have set, by message, and the bytes a second that they may still add.
func (v View) StreamRates() (rates map[uint32]StreamRate, spare float64) {
	r := kept[streamRates](v.craft)
	baud, endpoint := float64(radioBaud), v.Snapshot().Link.Endpoint
	if serial, err := strconv.ParseFloat(endpoint[strings.LastIndex(endpoint, ":")+1:], 64); err == nil && strings.HasPrefix(endpoint, "serial:") {
		baud = min(baud, serial)
	}
	rates, spare = map[uint32]StreamRate{}, baud/10*callersShare
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, c := range r.changed {
		rates[id], spare = StreamRate{hertz(c.ours), c.until}, spare-c.addedBytes
	}
	return rates, spare
}

func hertz(interval time.Duration) float64 {
	if interval <= 0 {
		return 0
	}
	return 1 / interval.Seconds()
}

func intervalOf(hz float64) time.Duration {
	if hz == 0 {
		return noInterval
	}
	return time.Duration(float64(time.Second) / hz)
}

// sameRate allows for ArduCopter, which keeps whole milliseconds.
func sameRate(a, b time.Duration) bool { return math.Abs(hertz(a)-hertz(b)) <= 0.05*hertz(b) }

func intervalRequest(to mavlink.Address, id uint32) mav.Message {
	return &mav.CommandLong{TargetSystem: to.System, TargetComponent: to.Component, Command: mav.MAV_CMD_GET_MESSAGE_INTERVAL, Param1: float32(id)}
}

func reportedInterval(f mavlink.Frame) (id uint32, interval time.Duration) {
	m := mavlink.Decode[mav.MessageInterval](f)
	return uint32(m.MessageId), time.Duration(m.IntervalUs) * time.Microsecond
}

// readInterval asks for a stream's interval, and first sets it if one is given, until the answer agrees.
// The ACKs of these commands cannot be told from those of the upkeep's, so only the answer counts.
func readInterval(ctx context.Context, p exchange.Port, id uint32, set *time.Duration) (interval time.Duration, err error) {
	answers, stop := p.Listen(mav.MsgMessageInterval)
	defer stop()
	err = fault.New(fault.NoAnswer, "check get_connection_status, and try again", "the autopilot did not report the rate of %s", mav.Name(id))
	for range restoreTries + int(p.Snapshot().Link.LossPercent/4) {
		if set != nil {
			_ = p.Send(exchange.StreamRequest(p.Target(), id, *set)) // the next one fails too
		}
		if err := p.Send(intervalRequest(p.Target(), id)); err != nil {
			return 0, err
		}
		for again := time.After(restoreEvery); again != nil; {
			select {
			case f := <-answers:
				if of, got := reportedInterval(f); of == id && (set == nil || sameRate(got, *set)) {
					return got, nil
				} else if of == id {
					err = fault.New(fault.NoEffect, "this firmware may lack the stream; read_streams shows what it sends",
						"the autopilot keeps %s at %.3g Hz", mav.Name(id), hertz(got))
				}
			case <-again:
				again = nil
			case <-ctx.Done():
				return 0, fault.From(context.Cause(ctx))
			}
		}
	}
	return 0, err
}

var _ = prepares(func(j *job, ctx context.Context, a action.SetStreamRate) error {
	spec := mav.Named(a.Message)
	if spec == nil || !requestable(spec.ID) {
		return fault.New(fault.Unsupported, "list_streams names the streams", "%.40q is not a stream whose rate can be set", a.Message)
	}
	usual, err := readInterval(ctx, j.craft, spec.ID, nil)
	_, spare := View{j.gate, j.craft}.StreamRates()
	r := kept[streamRates](j.craft)
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.changed[spec.ID]; c != nil {
		usual, spare = c.usual, spare+c.addedBytes
	}
	a.Load = &action.StreamLoad{Needed: j.craft.Needs(spec.ID), Usual: hertz(usual), Frame: float64(frameBytes(spec.ID)), Spare: spare}
	j.Action = a
	return err
})

// The outcome's Value is the rate as read back, in hertz.
var _ = sends(func(x *session, ctx context.Context, a action.SetStreamRate, s *state.Snapshot) error {
	id, r := mav.Named(a.Message).ID, kept[streamRates](x.craft)
	var set *time.Duration
	if a.Hz == nil {
		r.lapse(id)
		if !exchange.Await(ctx, x, 2*restoreTries*restoreEvery, func(*state.Snapshot) bool { return !r.holds(id) }) {
			return fault.Unknown(fault.NoAnswer, "the autopilot has not confirmed the usual rate of %s, and mavgate keeps asking for it", a.Message)
		}
	} else {
		set = new(intervalOf(*a.Hz))
		r.begin(x.job, id, &changedRate{usual: intervalOf(a.Load.Usual), ours: *set, addedBytes: a.Load.Added(*a.Hz),
			until: s.Now.Add(time.Duration(a.Seconds * float64(time.Second))), loss: s.Link.LossPercent, boots: s.Boots})
	}
	interval, err := readInterval(ctx, x, id, set)
	if x.outcome.Value = hertz(interval); err != nil {
		r.lapse(id)
	}
	return err
})

func (r *streamRates) begin(j *job, id uint32, c *changedRate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = map[uint32]*changedRate{}
	}
	r.changed[id] = c
	r.tended = r.tended || j.gate.spawn(func() { r.tend(j.gate, j.craft) })
}

func (r *streamRates) holds(id uint32) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed[id] != nil
}

func (r *streamRates) lapse(id uint32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.changed[id]; c != nil {
		c.until = time.Now()
	}
}

// tend puts each rate back when its time is up, when the link is crowded, and when mavgate stops.
func (r *streamRates) tend(g *Gate, c *craft) {
	for more := true; more; {
		lifetime.Pause(g.life, restoreEvery)
		s, stopping := c.Snapshot(), g.life.Err() != nil
		var restored []string
		r.mu.Lock()
		for id, rate := range r.changed {
			if why := crowding(c, &s, rate); why != "" && s.Now.Before(rate.until) {
				rate.until = s.Now
				c.Alert("link.crowded", fmt.Sprintf("%s, so %s goes back to its usual rate", why, mav.Name(id)))
			}
			if s.Boots != rate.boots || (stopping || !s.Now.Before(rate.until)) && rate.restore(c, &s, id) {
				delete(r.changed, id)
				restored = append(restored, mav.Name(id))
			}
		}
		r.tended = len(r.changed) > 0 && !stopping
		more = r.tended
		r.mu.Unlock()
		for _, name := range restored {
			g.Note(Self, "stream.restored", name+" of "+c.id+" is back at its usual rate")
		}
	}
}

// crowding says how the link suffers, if a rate may be to blame. PX4 slows all its streams alike when they exceed MAV_x_RATE.
func crowding(c *craft, s *state.Snapshot, rate *changedRate) string {
	if rate.addedBytes == 0 {
		return ""
	}
	if s.Link.LossPercent >= rate.loss+lossRise || !s.Connected() {
		return "the link has begun to lose frames"
	}
	for _, h := range c.Latest(s.Identity.Component, mav.MsgAttitude, mav.MsgGlobalPositionInt) {
		if h.Hz > 0 && h.Hz < starvedShare*c.Needs(h.MsgID) && s.Now.Sub(h.At) < state.StaleAfter {
			return fmt.Sprintf("%s comes at only %.1f Hz", mav.Name(h.MsgID), h.Hz)
		}
	}
	return ""
}

// restore asks for the usual rate, and reports whether the autopilot has confirmed a change since it first did.
func (rate *changedRate) restore(c *craft, s *state.Snapshot, id uint32) bool {
	if rate.restoring.IsZero() {
		rate.restoring = s.Now
	}
	for _, h := range c.Latest(s.Identity.Component, mav.MsgMessageInterval) {
		// The usual rate may be the same as ours. Then enough tries must do.
		if of, got := reportedInterval(h.Frame); of == id && !h.At.Before(rate.restoring) &&
			(!sameRate(got, rate.ours) || h.At.Sub(rate.restoring) >= restoreTries*restoreEvery) {
			return true
		}
	}
	// PX4 reports a stream that is sent whenever there is news as it does one that is off, so either gets its default.
	_ = c.Send(exchange.StreamRequest(c.Target(), id, max(rate.usual, defaultInterval)))
	_ = c.Send(intervalRequest(c.Target(), id)) // both go again until there is an answer
	return false
}
