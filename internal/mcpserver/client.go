package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/tools"
)

// Client calls the tools of a running daemon. It is safe for concurrent use.
type Client struct {
	session  *mcp.ClientSession
	watchers sync.Map // progress token to the call's Progress function
}

// Dial connects to the MCP endpoint at url.
func Dial(ctx context.Context, url string, via *http.Client) (*Client, error) {
	c := &Client{}
	client := mcp.NewClient(implementation(), &mcp.ClientOptions{
		ProgressNotificationHandler: c.forward,
		MultiRoundTrip:              &mcp.MultiRoundTripOptions{Disabled: true}, // questions are for Converse's caller
	})
	var err error
	c.session, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: url, HTTPClient: via, MaxRetries: -1, DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Call sends call once. After an error, nobody knows whether the daemon carried it out.
func (c *Client) Call(ctx context.Context, call tools.Call) (tools.Result, error) {
	reply, err := c.Converse(ctx, call, Turn{})
	return reply.Result, err
}

// Converse is Call on behalf of a host, whose answer it passes on and who may get a question back.
func (c *Client) Converse(ctx context.Context, call tools.Call, turn Turn) (Reply, error) {
	params := turn.params()
	params.Name = call.Name
	if len(call.Arguments) > 0 {
		params.Arguments = call.Arguments
	}
	if call.Progress != nil {
		token := rand.Text()
		c.watchers.Store(token, call.Progress)
		defer c.watchers.Delete(token)
		params.SetProgressToken(token)
	}
	result, err := c.session.CallTool(ctx, params)
	if err != nil {
		return Reply{}, err
	}
	if question := questionIn(result); question != nil {
		return Reply{Question: question}, nil
	}
	// The text is the object as the tool wrote it; the structured form has been through a map.
	r := tools.Result{IsError: result.IsError}
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			if r.JSON == nil && json.Valid([]byte(c.Text)) {
				r.JSON = json.RawMessage(c.Text)
			}
		case *mcp.ImageContent:
			r.Picture = c.Data
		}
	}
	if r.JSON == nil {
		return Reply{}, errors.New("the answer holds no JSON")
	}
	return Reply{Result: r}, nil
}

// Unanswered is the result to give for a call that ended in err.
func Unanswered(call tools.Call, err error) tools.Result {
	return tools.Failure("daemon.lost",
		fmt.Sprintf("the mavgate daemon did not answer %s (%v), so the outcome of this call is unknown; it was not sent again", call.Name, err),
		"call get_telemetry to see what the vehicle is doing before you repeat any command")
}

func (c *Client) forward(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	token, _ := req.Params.ProgressToken.(string)
	watcher, _ := c.watchers.Load(token)
	if report, ok := watcher.(func(done, total float64, message string)); ok {
		report(req.Params.Progress, req.Params.Total, req.Params.Message)
	}
}

// Close ends the connection.
func (c *Client) Close() error { return c.session.Close() }
