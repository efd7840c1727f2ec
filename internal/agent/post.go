package agent

import (
	"context"
	"encoding/json"
	"sync"

	"mavgate/internal/harness"
)

// mostHeld bounds the alerts that wait for one agent. The oldest go.
const mostHeld = 32

// post sorts alerts. mavgate gives each to a caller once, whichever vehicle it is about, and a crew is one caller:
// without this, one agent's call would take what another must hear.
type post struct {
	harness.Server
	mu sync.Mutex
	// held has the alerts that wait, by vehicle. The coordinator's, under "", are copies of all.
	held map[string][]json.RawMessage
}

func newPost(gate harness.Server) *post {
	return &post{Server: gate, held: map[string][]json.RawMessage{}}
}

// box is mavgate as one vehicle's agent sees it, or with "", the coordinator.
func (p *post) box(vehicle string) harness.Server { return box{p, vehicle} }

type box struct {
	*post
	vehicle string
}

func (b box) Call(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error) {
	reply, err := b.Server.Call(ctx, tool, arguments)
	var result map[string]json.RawMessage
	if err != nil || json.Unmarshal([]byte(reply.Text), &result) != nil || result == nil {
		return reply, err
	}
	var arrived []json.RawMessage
	_ = json.Unmarshal(result["alerts"], &arrived) // there are seldom any
	mine := b.exchange(arrived)
	if len(mine)+len(arrived) == 0 {
		return reply, nil
	}
	if result["alerts"] = encode(mine); len(mine) == 0 {
		delete(result, "alerts")
	}
	reply.Text = string(encode(result))
	return reply, nil
}

func (b box) exchange(arrived []json.RawMessage) (mine []json.RawMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	hold := func(vehicle string, alert json.RawMessage) {
		held := b.held[vehicle]
		b.held[vehicle] = append(held[max(len(held)+1-mostHeld, 0):], alert)
	}
	for _, alert := range arrived {
		var about struct{ Vehicle string }
		if _ = json.Unmarshal(alert, &about); about.Vehicle != "" { // mavgate wrote it
			hold(about.Vehicle, alert)
		}
		hold("", alert)
	}
	mine = b.held[b.vehicle]
	delete(b.held, b.vehicle)
	return mine
}
