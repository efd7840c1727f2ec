// Package cluster joins daemons on several machines into one fleet, over NATS JetStream. A [Node] keeps its own gate,
// and needs the others only for new airspace. The [Hub] passes requests on to nodes, and collects their audit records.
package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"mavgate/internal/fault"
	"mavgate/internal/version"
)

// protocol is the version of every message, and of what the streams hold.
const protocol = 1

// Rule ids.
const (
	// Unreachable is a request that was not sent, and Unanswered one that was.
	Unreachable = "node.unreachable"
	Unanswered  = "node.no_answer"
	Expired     = "command.expired"
	WrongClock  = "node.clock"
	// WrongVersion is a node of another release than its hub's.
	WrongVersion = "node.version"
	// Twin is a second node with one credential, and so a second vehicle with one id.
	Twin       = "node.duplicate"
	NoAirspace = "airspace.unreachable"
)

// timing is how long things take and last. Tests shorten it.
type timing struct {
	// beat is the pace of a node's reports, and of the hub's asking after a request.
	beat time.Duration
	// life is how long after the hub took a request a node may begin it.
	life time.Duration
	// silence without a word means that the other end has gone.
	silence time.Duration
	// request bounds one exchange with JetStream.
	request time.Duration
}

func (t timing) orDefault() timing {
	if t == (timing{}) {
		return timing{beat: 500 * time.Millisecond, life: 3 * time.Second, silence: 5 * time.Second, request: 2 * time.Second}
	}
	return t
}

// header begins every message. Its keys never change, so that any two versions can tell each other apart.
type header struct {
	Protocol int    `json:"protocol"`
	Release  string `json:"release"`
}

func ownHeader() header {
	release, _, _ := strings.Cut(version.String(), "+")
	return header{Protocol: protocol, Release: release}
}

// fromNode is what a node says to the hub: one of its parts.
type fromNode struct {
	header
	Beat   *beat   `json:"beat,omitempty"`
	Answer *answer `json:"answer,omitempty"`
}

// toNode is what the hub says to one run of a node: one of its parts.
type toNode struct {
	header
	Run     string   `json:"run"`
	Welcome *welcome `json:"welcome,omitempty"`
	Command *command `json:"command,omitempty"`
	// Poll asks after the command of this id, and Drop says that nobody waits for it any more.
	Poll string `json:"poll,omitempty"`
	Drop string `json:"drop,omitempty"`
}

// identity is one run of a node.
type identity struct {
	// User is its credential, Folder its state folder and Run its process.
	User   string `json:"user"`
	Folder string `json:"folder"`
	Run    string `json:"run"`
}

// moment is a time by both of a node's clocks. Uptime stands still while a machine sleeps, and Clock can be set back.
type moment struct {
	Uptime time.Duration `json:"uptime_ns"`
	Clock  time.Time     `json:"clock"`
}

func (m moment) add(d time.Duration) moment { return moment{m.Uptime + d, m.Clock.Add(d)} }

func (m moment) after(other moment) bool {
	return m.Uptime > other.Uptime || m.Clock.After(other.Clock)
}

type beat struct {
	identity
	moment
	// Vehicles are those of its credential that it has.
	Vehicles []string `json:"vehicles"`
	// Seated is set while the airspace knows this run as its vehicles' node, and Twin while it knows another.
	Seated bool `json:"seated"`
	Twin   bool `json:"twin,omitempty"`
	// Leaving is set in the last beat of a node that has nothing in the air.
	Leaving bool `json:"leaving,omitempty"`
	// Bulk is left out while the hub has the one with this digest.
	Report
	Digest string `json:"digest"`
}

// Report is what a node tells the hub unasked.
type Report struct {
	// Brief is small and changes often. Bulk is large and changes seldom.
	Brief json.RawMessage `json:"brief,omitempty"`
	Bulk  json.RawMessage `json:"bulk,omitempty"`
}

// welcome answers a beat.
type welcome struct {
	// Refusal says why the hub passes on only reads and recoveries.
	Refusal *fault.Fault `json:"refusal,omitempty"`
	Digest  string       `json:"digest"`
	// Copied is the end of the hub's copy of the audit log, once it has looked.
	Copied *cursor `json:"copied,omitempty"`
}

// cursor is a record of an audit log.
type cursor struct {
	Log string `json:"log"`
	Seq uint64 `json:"seq"`
}

// Class is what a request can do.
type Class string

// The classes.
const (
	// Read changes nothing.
	Read Class = "read"
	// Recover makes a vehicle safer, and is tried whatever is wrong with its node.
	Recover Class = "recover"
	// Command is any other.
	Command Class = "command"
)

// Request is work for a node. Its [Host] knows what Op and Body mean.
type Request struct {
	Op    string          `json:"op"`
	Class Class           `json:"class"`
	Body  json.RawMessage `json:"body,omitempty"`
	// Overtakes lists the ops that must not follow this recovery. The vehicle's earlier commands of those are cancelled.
	Overtakes []string `json:"overtakes,omitempty"`
	// WholeNode is set for a command to every vehicle of the node, which a recovery of any of them overtakes.
	WholeNode bool `json:"whole_node,omitempty"`
}

type command struct {
	Request
	ID      string `json:"id"`
	Vehicle string `json:"vehicle"`
	// Hub is the hub's run, and Seq counts its requests.
	Hub string `json:"hub"`
	Seq uint64 `json:"seq"`
	// Expires is by the node's own clocks, so the two machines need not agree on the time.
	Expires moment `json:"expires"`
}

// answer says that a command is under way, or how it ended.
type answer struct {
	ID       string          `json:"id"`
	Done     bool            `json:"done,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Fault    *fault.Fault    `json:"fault,omitempty"`
	Progress *Progress       `json:"progress,omitempty"`
}

// Progress is how a request that takes time is getting on.
type Progress struct {
	Done    float64 `json:"done"`
	Total   float64 `json:"total"`
	Message string  `json:"message"`
}

var errForeign = errors.New("not a message of mavgate's")

// decode reads data into v, unless it has another protocol. The header is good either way.
func decode(data []byte, v any) (header, error) {
	var h header
	if json.Unmarshal(data, &h) != nil || h.Protocol == 0 {
		return header{}, errForeign
	}
	if h.Protocol != protocol {
		return h, fmt.Errorf("it has protocol %d, and this mavgate has %d", h.Protocol, protocol)
	}
	return h, json.Unmarshal(data, v)
}

func send(conn *nats.Conn, subject string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return conn.Publish(subject, data)
}

// listen hands on what is published under prefix and name, which may be "*". A node can have JetStream deliver a stored
// message to another's subject. That keeps its own subject or gains headers, and is dropped here.
func listen(conn *nats.Conn, prefix, name string, handle func(node string, data []byte)) error {
	_, err := conn.Subscribe(prefix+name, func(m *nats.Msg) {
		if node, ours := strings.CutPrefix(m.Subject, prefix); ours && len(m.Header) == 0 && (name == "*" || node == name) {
			handle(node, m.Data)
		}
	})
	return err
}
