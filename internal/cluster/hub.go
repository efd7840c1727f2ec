package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mavgate/internal/audit"
	"mavgate/internal/cluster/access"
	"mavgate/internal/lifetime"
	"mavgate/internal/statedir"
)

// auditBytes bounds the audit stream. When it drops records that the hub has not read, their node sends them again.
const auditBytes = 256 << 20

// HubOptions says how a hub runs.
type HubOptions struct {
	Servers   []string
	Authority *access.Authority
	// Dir holds the roster, and gets the copies of the audit logs.
	Dir      statedir.Dir
	Log      *slog.Logger
	Observer Observer

	timing timing
}

// Observer hears what the hub learns.
type Observer interface {
	// Reported gives a node's report, whose Bulk is nil while it stays the same. It must not block.
	Reported(node string, vehicles []string, r Report)
	// Note says what has happened to a node, once for each of its vehicles.
	Note(vehicle, kind, message string)
	// Copied gives each audit record once it is on the disk.
	Copied(audit.Entry)
}

// Hub reaches the nodes of a fleet. Nothing that keeps an aircraft safe runs here.
type Hub struct {
	HubOptions
	run       string
	started   time.Time
	conn      *nats.Conn
	js        jetstream.JetStream
	ledger    ledger
	collector collector
	consuming jetstream.ConsumeContext
	stop      context.CancelFunc
	loops     sync.WaitGroup

	// sending makes the order of the commands' numbers that of their leaving.
	sending sync.Mutex
	seq     uint64

	mu      sync.Mutex
	members map[string]*member
	// owners has the member of each vehicle, and held each vehicle's entry in the airspace.
	owners  map[string]*member
	held    map[string]holding
	waiting map[string]*waiter
	lastErr error
	// trouble says why the hub cannot do its work, or is empty.
	trouble string
}

// OpenHub connects, and goes on trying for as long as NATS is away.
func OpenHub(o HubOptions) (*Hub, error) {
	o.timing = o.timing.orDefault()
	h := &Hub{HubOptions: o, run: rand.Text(), started: time.Now(), collector: collector{dir: o.Dir, copies: map[string]*nodeCopy{}},
		held: map[string]holding{}, waiting: map[string]*waiter{}}
	config, err := o.Authority.HubTLS()
	if err == nil {
		err = h.readRoster()
	}
	if err != nil {
		return nil, err
	}
	h.conn, h.js, err = connect(o.Servers, config, "mavgate.hub", o.timing, func(err error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.lastErr = err
	})
	if err != nil {
		return nil, err
	}
	if err := listen(h.conn, access.From, "*", h.hear); err != nil {
		h.conn.Close()
		return nil, err
	}
	h.ledger = newLedger(h.js, o.timing)
	ctx, stop := context.WithCancel(context.Background())
	h.stop = stop
	h.keepUp(ctx)
	h.every(ctx, 2*o.timing.beat, h.keepUp)
	h.every(ctx, o.timing.beat, h.review)
	return h, nil
}

func (h *Hub) every(ctx context.Context, interval time.Duration, work func(context.Context)) {
	h.loops.Go(func() {
		for lifetime.Pause(ctx, interval) {
			work(ctx)
		}
	})
}

// Close leaves the nodes flying.
func (h *Hub) Close() error {
	h.stop()
	h.loops.Wait()
	h.stopConsuming()
	h.conn.Close()
	return h.collector.close()
}

// Trouble says why the hub cannot do all its work, or is empty.
func (h *Hub) Trouble() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.trouble
}

// keepUp follows the roster and the airspace, and makes the streams if they are missing.
func (h *Hub) keepUp(ctx context.Context) {
	var trouble string
	rosterErr := h.readRoster()
	if !h.conn.IsConnected() {
		err := h.conn.LastError()
		h.mu.Lock()
		trouble = "not connected to " + strings.Join(h.Servers, ", ") + ": " + explain(errors.Join(err, h.lastErr))
		h.mu.Unlock()
	} else if err := h.followStreams(ctx); err != nil {
		h.stopConsuming() // so that all is made anew
		trouble = explain(err)
	} else if rosterErr != nil {
		trouble = rosterErr.Error()
	} else {
		h.freeRevoked(ctx)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if (trouble == "") != (h.trouble == "") && ctx.Err() == nil {
		if trouble == "" {
			h.Log.Info("the hub is in order again")
		} else {
			h.Log.Warn("the hub is in trouble", "because", trouble)
		}
	}
	h.trouble = trouble
}

func (h *Hub) followStreams(ctx context.Context) error {
	if h.consuming != nil {
		select {
		case <-h.consuming.Closed():
			h.consuming = nil
		default:
		}
	}
	if h.consuming == nil {
		if err := h.makeStreams(ctx); err != nil {
			return err
		}
	}
	return h.ledger.refresh(ctx, h.hold)
}

func (h *Hub) hold(vehicle string, entry holding) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.held[vehicle] = entry
}

func (h *Hub) makeStreams(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*h.timing.request)
	defer cancel()
	replicas := 1
	if h.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	metadata := map[string]string{protocolKey: strconv.Itoa(protocol)}
	for _, config := range []jetstream.StreamConfig{
		{Name: access.AirStream, Subjects: []string{access.Air + "*"}, MaxMsgsPerSubject: 1, DenyDelete: true, DenyPurge: true},
		{Name: access.AuditStream, Subjects: []string{access.Audit + "*"}, MaxBytes: auditBytes, Retention: jetstream.WorkQueuePolicy},
	} {
		config.Replicas, config.Metadata = replicas, metadata
		if _, err := h.js.CreateOrUpdateStream(ctx, config); err != nil {
			return err
		}
	}
	// One batch at a time keeps them in order, also after a hub that was killed.
	consumer, err := h.js.CreateOrUpdateConsumer(ctx, access.AuditStream,
		jetstream.ConsumerConfig{Durable: "hub", AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: 1, AckWait: h.timing.request})
	if err == nil {
		h.consuming, err = consumer.Consume(h.collect, jetstream.PullExpiry(max(h.timing.silence, time.Second)))
	}
	return err
}

func (h *Hub) stopConsuming() {
	if h.consuming != nil {
		h.consuming.Stop()
		h.consuming = nil
	}
}

// collect takes a batch off the stream even if it cannot be stored, or one node would hold up the records of all.
// The node still has it, and sends it again.
func (h *Hub) collect(m jetstream.Msg) {
	node := strings.TrimPrefix(m.Subject(), access.Audit)
	var batch records
	var added []audit.Entry
	_, err := decode(m.Data(), &batch)
	if err = errors.Join(err, access.CheckName(node)); err == nil {
		added, err = h.collector.add(node, batch.Batch)
	}
	if errors.Is(err, audit.ErrClosed) {
		return
	} else if err != nil {
		h.Log.Error("audit records could not be copied", "node", node, "because", err)
	}
	_ = m.Ack() // or it comes again, and is dropped as a repeat
	for _, entry := range added {
		h.Observer.Copied(entry)
	}
}
