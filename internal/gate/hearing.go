package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// What a vehicle has sent, for reads that need more than the snapshot.
type (
	// Heard is the latest frame of one kind from one sender.
	Heard = vehicle.Heard
	// Said is a status text.
	Said = vehicle.Said
	// Event is one of the autopilot's EVENTs.
	Event = vehicle.Event
)

// AnyComponent stands for every part of the vehicle, and for the radios and receivers beside it.
const AnyComponent = vehicle.AnyComponent

// JournalLength is how many texts, and how many events, are kept.
const JournalLength = vehicle.JournalLength

const (
	// recentEnough is the age up to which a frame answers a read without being asked for again.
	recentEnough = time.Second
	askAgain     = 300 * time.Millisecond
	// An answer that has not come after askFor will not come. A lossy link gets longer, but not so long that the other answers go stale.
	askFor, askAtMost = 4 * askAgain, state.StaleAfter - recentEnough - askAgain
	// All callers' requests together may bring this much onto the link: a sixth of a 57600-baud radio.
	requestBytesPerSecond, requestBurstBytes = 1000, 4000
	// A frame costs its payload and frameOverhead, and a request also brings an ACK.
	frameOverhead, ackBytes = 12, 22
)

// requests rations what reads ask of one vehicle. Callers who want the same thing share one request.
type requests struct {
	mu     sync.Mutex
	budget *rate.Limiter
	asked  map[requestKind]time.Time
}

type requestKind struct {
	component uint8
	id        uint32
}

// send sends a request whose answer is of about so many bytes, unless it has just gone or the budget is spent.
// It reports whether the request is under way.
func (r *requests) send(c *craft, kind requestKind, m mav.Message, bytes int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.budget == nil {
		r.budget, r.asked = rate.NewLimiter(requestBytesPerSecond, requestBurstBytes), map[requestKind]time.Time{}
	}
	if now.Sub(r.asked[kind]) < askAgain {
		return true
	}
	if !r.budget.AllowN(now, bytes+ackBytes) {
		return false
	}
	for k, at := range r.asked {
		if now.Sub(at) >= askAgain {
			delete(r.asked, k)
		}
	}
	r.asked[kind] = now
	_ = c.Send(m) // a dead link shows as silence
	return true
}

func frameBytes(id uint32) int { return int(mav.Lookup(id).Len) + frameOverhead }

// Latest gives the last frame of each kind that a component has sent, and sends nothing. No ids mean all.
func (v View) Latest(component uint8, ids ...uint32) []Heard {
	return v.craft.Latest(component, ids...)
}

// Said gives the latest status texts, oldest first.
func (v View) Said() []Said { return v.craft.Said() }

// Ask requests those messages that have not come just now, and waits a moment for them. Latest then tells which came.
// Its error says that the link had no room for a request. A recording is not asked.
func (v View) Ask(ctx context.Context, component uint8, ids ...uint32) error {
	since := time.Now().Add(-recentEnough)
	to := mavlink.Address{System: v.craft.Target().System, Component: component}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id uint32) bool { return !requestable(id) })
	unasked := slices.Clone(ids)
	v.persist(ctx, func() bool {
		for _, h := range v.Latest(component, ids...) {
			ids = slices.DeleteFunc(ids, func(id uint32) bool { return id == h.MsgID && h.At.After(since) })
		}
		unasked = slices.DeleteFunc(unasked, func(id uint32) bool { return !slices.Contains(ids, id) })
		for _, id := range ids {
			if kept[requests](v.craft).send(v.craft, requestKind{component, id}, exchange.MessageRequest(to, id), frameBytes(id)) {
				unasked = slices.DeleteFunc(unasked, func(other uint32) bool { return other == id })
			}
		}
		return len(ids) == 0
	})
	if s := v.Snapshot(); len(unasked) > 0 && askable(&s) {
		return tooManyRequests()
	}
	return nil
}

func tooManyRequests() error {
	return fault.New("rate.requests", "wait a few seconds, and read fewer things at once; set_stream_rate makes a stream come unasked",
		"reads have asked the vehicle for more than %d bytes a second, which would crowd the link", requestBytesPerSecond)
}

func askable(s *state.Snapshot) bool { return s.Connected() && !s.Link.Replay }

// persist repeats a step that asks for something until it reports success, or an answer is overdue.
func (v View) persist(ctx context.Context, step func() bool) bool {
	const pace = 50 * time.Millisecond
	s := v.Snapshot()
	limit := min(askFor+time.Duration(s.Link.LossPercent/3)*askAgain, askAtMost)
	for askable(&s) && time.Since(s.Now) < limit && ctx.Err() == nil {
		if step() {
			return true
		}
		time.Sleep(pace)
	}
	return false
}

// announcements tell that something has just happened. Asked for one, a firmware repeats or invents it, and an order would believe it.
var announcements = []uint32{mav.MsgMissionItemReached, mav.MsgCameraFeedback, mav.MsgCameraTrigger, mav.MsgCameraImageCaptured,
	mav.MsgParamValue, mav.MsgStatustext, mav.MsgEvent, mav.MsgTerrainRequest, mav.MsgMagCalReport, mav.MsgGpsRtcmData,
	mav.MsgAvailableModes, mav.MsgMessageInterval, mav.MsgRadioStatus}

// requestable is false for those, and for any message with an addressee, which is a step of some protocol.
func requestable(id uint32) bool {
	return mav.Lookup(id) != nil && !slices.Contains(announcements, id) &&
		!slices.ContainsFunc(mav.Fields(id), func(f mav.Field) bool { return f.Name == "target_system" })
}

// Watch collects up to count frames of one kind, for as long as the limit. It asks for one if none has come just now.
func (v View) Watch(ctx context.Context, component uint8, id uint32, count int, limit time.Duration) ([]Heard, error) {
	frames, stop := v.craft.ListenTo(component, count, id)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var err error
	var asking sync.WaitGroup
	if component != AnyComponent {
		asking.Go(func() { err = v.Ask(ctx, component, id) })
	}
	var heard []Heard
	for len(heard) < count && ctx.Err() == nil {
		select {
		case f := <-frames:
			heard = append(heard, Heard{Frame: f, At: time.Now()})
		case <-ctx.Done():
		}
	}
	cancel()
	if asking.Wait(); len(heard) > 0 {
		return heard, nil
	}
	return v.Latest(component, id), err
}
