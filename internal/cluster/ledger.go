package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"mavgate/internal/airspace"
	"mavgate/internal/cluster/access"
	"mavgate/internal/fault"
)

// protocolKey is in the streams' metadata.
const protocolKey = "mavgate.protocol"

var errRaced = errors.New("another node wrote first")

// holding is a vehicle's entry in the airspace stream: whose it is, and the room that it has.
type holding struct {
	header
	identity
	Node string `json:"node"`
	// Revision orders what one run says of a vehicle, here and in its sightings.
	Revision    uint64                `json:"revision"`
	Reservation *airspace.Reservation `json:"reservation,omitempty"`
	// Left frees the id and the room. The node says so when it ends with nothing in the air, and the hub with Revoked.
	Left    bool `json:"left,omitempty"`
	Revoked bool `json:"revoked,omitempty"`

	seq        uint64
	unreadable bool
}

// aloft is set unless the vehicle is known to hold no more than its pad.
func (h holding) aloft() bool {
	return h.unreadable || h.Reservation != nil && !parked(h.Reservation)
}

// ledger is a copy of the airspace stream, which keeps the last entry of each vehicle. It is for one goroutine at a time.
type ledger struct {
	js      jetstream.JetStream
	timeout time.Duration
	// epoch tells the stream from one that was lost, whose numbers it uses again.
	epoch   int64
	seen    uint64
	entries map[string]holding
}

func newLedger(js jetstream.JetStream, t timing) ledger {
	return ledger{js: js, timeout: t.request, entries: map[string]holding{}}
}

// refresh reads what is new, and names each vehicle to changed.
func (l *ledger) refresh(ctx context.Context, changed func(vehicle string, h holding)) error {
	stream, err := bounded(ctx, l.timeout, func(ctx context.Context) (jetstream.Stream, error) { return l.js.Stream(ctx, access.AirStream) })
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	if theirs := info.Config.Metadata[protocolKey]; theirs != strconv.Itoa(protocol) {
		return fault.New(WrongVersion, "run the same release of mavgate on the hub and on every node",
			"the fleet speaks protocol %.8s, and this node speaks %d", theirs, protocol)
	}
	if info.Cluster != nil && info.Cluster.Name != "" && info.Cluster.Leader == "" {
		return jetstream.ErrNoStreamResponse
	}
	if epoch := info.Created.UnixNano(); epoch != l.epoch || info.State.LastSeq < l.seen {
		l.restart(epoch)
	}
	l.seen = max(l.seen, max(info.State.FirstSeq, 1)-1)
	for l.seen < info.State.LastSeq {
		m, err := bounded(ctx, l.timeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, l.seen+1, jetstream.WithGetMsgSubject(access.Air+"*"))
		})
		if err != nil {
			return err
		}
		vehicle := strings.TrimPrefix(m.Subject, access.Air)
		h := l.read(vehicle, m)
		l.seen, l.entries[vehicle] = m.Sequence, h
		changed(vehicle, h)
	}
	return nil
}

// restart keeps the entries, since a vehicle that is out of contact cannot write its own again.
func (l *ledger) restart(epoch int64) {
	l.epoch, l.seen = epoch, 0
	for vehicle, h := range l.entries {
		h.seq = 0
		l.entries[vehicle] = h
	}
}

func (l *ledger) read(vehicle string, m *jetstream.RawStreamMsg) holding {
	var h holding
	if _, err := decode(m.Data, &h); err != nil || !usable(vehicle, h.Reservation) {
		h = l.entries[vehicle]
		h.unreadable = true
	}
	h.seq = m.Sequence
	return h
}

func usable(vehicle string, r *airspace.Reservation) bool {
	return r == nil || r.Vehicle == vehicle && len(r.Legs) <= airspace.MaxLegs && len(r.Wanted) <= airspace.MaxLegs
}

// put replaces a vehicle's entry if that is as it was read, or with whole, if every entry is. Otherwise it gives errRaced.
// So a write that a partition held back cannot undo a later one. After any other error the entry may have been stored.
func (l *ledger) put(ctx context.Context, vehicle string, h holding, whole bool) (seq uint64, err error) {
	h.header, h.unreadable = ownHeader(), false
	data, err := json.Marshal(h)
	if err != nil {
		return 0, fmt.Errorf("encoding the reservation of %s: %w", vehicle, err)
	}
	condition := jetstream.WithExpectLastSequencePerSubject(l.entries[vehicle].seq)
	if whole {
		condition = jetstream.WithExpectLastSequence(l.seen)
	}
	ack, err := bounded(ctx, l.timeout, func(ctx context.Context) (*jetstream.PubAck, error) {
		return l.js.Publish(ctx, access.Air+vehicle, data, condition, jetstream.WithRetryAttempts(0))
	})
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && raced(refusal.ErrorCode) {
		return 0, errRaced
	} else if err != nil {
		return 0, err
	}
	h.seq = ack.Sequence
	if l.entries[vehicle] = h; h.seq == l.seen+1 {
		l.seen = h.seq
	}
	return h.seq, nil
}

func raced(code jetstream.ErrorCode) bool {
	const anotherInFlight = 10164 // a replicated stream says this while it is still storing the other write
	return code == jetstream.JSErrCodeStreamWrongLastSequence || code == anotherInFlight
}

func bounded[T any](ctx context.Context, limit time.Duration, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return do(ctx)
}
