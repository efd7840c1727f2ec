package gate

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/state"
)

// fastestFeed is the samples a second that leave room on a link for a landing. Only a serial one has a known speed.
func fastestFeed(endpoint string) int {
	const most, sampleBytes, bitsPerByte = 100, 250, 10
	baud, err := strconv.Atoi(endpoint[strings.LastIndexByte(endpoint, ':')+1:])
	if err != nil || !strings.HasPrefix(endpoint, "serial:") {
		return most
	}
	return min(baud/bitsPerByte/sampleBytes/2, most)
}

var (
	_ = sends(func(x *session, ctx context.Context, a action.SetOrigin, _ *state.Snapshot) error {
		return autopilot.SetOrigin(ctx, x, state.Place{At: a.LatLon, AMSL: a.AMSL})
	})
	_ = prepares(func(j *job, _ context.Context, a action.SetOrigin) error {
		if driver, ok := j.craft.Reader().(autopilot.Configurer); ok {
			return driver.TakesOrigin(a.AMSL)
		}
		return nil // the rules refuse
	})
	_ = prepares(func(j *job, ctx context.Context, a action.GotoLocal) error {
		if s := j.craft.Snapshot(); s.Disarmed() {
			return nil // the rules refuse
		}
		origin, err := View{j.gate, j.craft}.localOrigin(ctx)
		a.Origin = &origin
		j.Action = a
		return err
	})
	_ = prepares(func(j *job, ctx context.Context, a action.OpenFeed) error {
		if driver, ok := j.craft.Reader().(autopilot.Configurer); ok {
			return driver.Feeds(a.Format, j.parameterReader(ctx))
		}
		return nil // the rules refuse
	})
	_ = sends((*session).openFeed)
)

// positionFeed is an approved OpenFeed while it lasts. Its samples do not queue: the estimator needs them during a landing too.
type positionFeed struct {
	mu   sync.Mutex
	open *openFeed
	// epoch is what time stamps count from. They must not go back when a feed is renewed.
	epoch time.Time
}

type openFeed struct {
	action.OpenFeed
	caller string
	until  time.Time
	driver autopilot.Configurer

	last     action.Vector
	lastAt   time.Time
	second   time.Time
	inSecond int
	samples  int
}

// openFeed sends nothing yet. An audit record stays open for the samples, which the flight's .tlog has in full.
func (x *session) openFeed(_ context.Context, a action.OpenFeed, s *state.Snapshot) error {
	record, err := x.openRecord(a, s, "passing on the positions that "+x.Caller+" feeds, as opened by "+x.id)
	if err != nil {
		return err
	}
	c, feed := x.craft, kept[positionFeed](x.craft)
	open := &openFeed{OpenFeed: a, caller: x.Caller, until: time.Now().Add(time.Duration(a.Seconds * float64(time.Second))), driver: x.driver.(autopilot.Configurer)}
	feed.mu.Lock()
	if feed.open = open; feed.epoch.IsZero() {
		feed.epoch = time.Now().Add(-time.Second)
	}
	feed.mu.Unlock()
	x.gate.spawn(func() {
		defer record.record(nil)
		for over := false; !over; {
			select {
			case <-c.Watching():
			case <-x.gate.life.Done():
				return
			}
			s := c.Snapshot()
			feed.mu.Lock()
			replaced, samples := feed.open != open, open.samples
			if over = replaced || s.Stopped || s.Now.After(open.until); over && !replaced {
				feed.open = nil
			}
			feed.mu.Unlock()
			if over && !replaced {
				c.Alert("feed.closed", fmt.Sprintf("the position feed has closed after %d samples; a vehicle that relies on it loses its position", samples))
			}
		}
	})
	return nil
}

// Feed passes one sample of the caller's open feed on to the autopilot, and tells how long the feed has left.
func (g *Gate) Feed(r Request, sample action.Sample) (left time.Duration, err error) {
	c, err := g.craft(r.Vehicle)
	if err == nil {
		left, err = kept[positionFeed](c).pass(c, r, sample)
	}
	if err != nil {
		g.Refused(r, err)
	}
	return left, err
}

func (f *positionFeed) pass(c *craft, r Request, sample action.Sample) (time.Duration, error) {
	s := c.Snapshot()
	f.mu.Lock()
	defer f.mu.Unlock()
	o := f.open
	switch {
	case r.ReadScope:
		return 0, fault.New("caller.scope", "only the operator can give you a token with the control scope", "feeding positions needs the control scope, and your token only reads")
	case c.base.ReadOnly:
		return 0, fault.New("control.read_only", "only the operator can change that, by starting mavgate with --allow-control", "mavgate is in read-only mode")
	case !s.Connected():
		return 0, NoVehicle(&s)
	case o == nil || o.caller != r.Caller || s.Now.After(o.until) || s.Stopped:
		return 0, fault.New("feed.closed", "call open_position_feed, which needs the operator's approval", "this caller has no open position feed")
	}
	if s.Now.Sub(o.second) >= time.Second {
		o.second, o.inSecond = s.Now, 0
	}
	// A tracker that takes one marker for another jumps.
	const jitter = 1 // m
	jump, since := sample.Position.Plus(-1, o.last).Length(), s.Now.Sub(o.lastAt)
	switch {
	case o.inSecond >= fastestFeed(s.Link.Endpoint):
		return 0, fault.New("rate.feed", "send fewer, or use a faster link", "more than the %d samples a second that this link has room for", fastestFeed(s.Link.Endpoint))
	case o.samples > 0 && !(jump <= jitter+2*float64(c.base.MaxSpeed)*since.Seconds()):
		return 0, fault.New("feed.jump", "check the tracker; the next sample is judged against the last good one",
			"the position jumped %.1f m in %s, which the vehicle cannot have flown", jump, since.Round(time.Millisecond))
	}
	messages, err := o.driver.Feed(o.Format, sample, s.Now.Sub(f.epoch))
	for _, m := range messages {
		if err == nil {
			err = c.Send(m)
		}
	}
	if err == nil {
		o.last, o.lastAt, o.inSecond, o.samples = sample.Position, s.Now, o.inSecond+1, o.samples+1
	}
	return o.until.Sub(s.Now), err
}
