package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/llm"
	"mavgate/internal/version"
)

// Server is an MCP server, as any client sees it.
type Server interface {
	// Instructions is what the server says of all its tools.
	Instructions() string
	// Tools is its list, which does not change.
	Tools() []llm.Tool
	// Call sends one call, once. After an error, nobody knows whether it was carried out.
	Call(ctx context.Context, tool string, arguments json.RawMessage) (Reply, error)
	// Read gives a resource of a mavgate's vehicle, such as "status" or "health"; "" names the first vehicle.
	// Unlike a call, it leaves the caller's alerts undelivered and is no sign that a commander is there.
	Read(ctx context.Context, vehicle, resource string) (json.RawMessage, error)
}

// Reply is a tool's result. From mavgate, Text is one JSON object.
type Reply struct {
	Text    string
	IsError bool
	Images  [][]byte
}

// maxTools bounds a server's list.
const maxTools = 1000

// Client is a [Server] at the far end of an MCP transport. It is safe for concurrent use.
type Client struct {
	instructions string
	tools        []llm.Tool
	vehicles     atomic.Pointer[[]string]
	// redial is nil for a transport that can be used only once.
	redial  func() mcp.Transport
	current atomic.Pointer[mcp.ClientSession]
	broken  atomic.Bool
}

// Connect joins a server and reads its list.
func Connect(ctx context.Context, via mcp.Transport) (*Client, error) {
	session, err := connect(ctx, via)
	if err != nil {
		return nil, err
	}
	c := &Client{instructions: session.InitializeResult().Instructions}
	c.current.Store(session)
	for t, err := range session.Tools(ctx, nil) {
		if len(c.tools) == maxTools {
			err = fmt.Errorf("the server has more than %d", maxTools)
		}
		if err != nil {
			_ = session.Close()
			return nil, fmt.Errorf("listing the tools: %w", err)
		}
		schema, _ := json.Marshal(t.InputSchema) // it came as JSON
		c.tools = append(c.tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: schema})
	}
	return c, nil
}

// Dial is Connect for a server across a network. When the connection breaks, the next call makes a new one.
func Dial(ctx context.Context, via func() mcp.Transport) (*Client, error) {
	c, err := Connect(ctx, via())
	if err == nil {
		c.redial = via
	}
	return c, err
}

func connect(ctx context.Context, via mcp.Transport) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "mavgate-harness", Version: version.String()}, nil).Connect(ctx, via, nil)
}

// use runs one exchange, on a new connection if the last one was closed under us.
func use[R any](ctx context.Context, c *Client, exchange func(*mcp.ClientSession) (R, error)) (r R, err error) {
	if c.redial != nil && c.broken.Swap(false) {
		session, err := connect(ctx, c.redial())
		if err != nil {
			c.broken.Store(true)
			return r, err
		}
		go c.current.Swap(session).Close() // it is broken already, and may take its time
	}
	session := c.current.Load()
	if r, err = exchange(session); (errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, mcp.ErrSessionMissing)) && session == c.current.Load() {
		c.broken.Store(true)
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err // the layers above it add only their own names
	}
	return r, err
}

// Instructions implements [Server].
func (c *Client) Instructions() string { return c.instructions }

// Tools implements [Server].
func (c *Client) Tools() []llm.Tool { return c.tools }

// Call implements [Server].
func (c *Client) Call(ctx context.Context, tool string, arguments json.RawMessage) (Reply, error) {
	params := &mcp.CallToolParams{Name: tool}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	result, err := use(ctx, c, func(s *mcp.ClientSession) (*mcp.CallToolResult, error) { return s.CallTool(ctx, params) })
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{IsError: result.IsError}
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			reply.Images = append(reply.Images, c.Data)
		}
	}
	reply.Text = strings.Join(texts, "\n")
	return reply, nil
}

const resourceRoot = "mavgate://vehicles/"

// Read implements [Server].
func (c *Client) Read(ctx context.Context, vehicle, resource string) (json.RawMessage, error) {
	if vehicle == "" {
		ids, err := c.Vehicles(ctx)
		if err != nil {
			return nil, err
		}
		vehicle = ids[0]
	}
	result, err := use(ctx, c, func(s *mcp.ClientSession) (*mcp.ReadResourceResult, error) {
		return s.ReadResource(ctx, &mcp.ReadResourceParams{URI: resourceRoot + vehicle + "/" + resource})
	})
	if err != nil {
		return nil, err
	}
	if len(result.Contents) == 0 {
		return nil, fmt.Errorf("the %s of %s is empty", resource, vehicle)
	}
	return json.RawMessage(result.Contents[0].Text), nil
}

// Vehicles lists a mavgate's vehicles, from its resources.
func (c *Client) Vehicles(ctx context.Context) (ids []string, _ error) {
	if known := c.vehicles.Load(); known != nil {
		return *known, nil
	}
	for r, err := range c.current.Load().Resources(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("listing the vehicles: %w", err)
		}
		if rest, ours := strings.CutPrefix(r.URI, resourceRoot); ours && strings.HasSuffix(rest, "/telemetry") {
			ids = append(ids, strings.TrimSuffix(rest, "/telemetry"))
		}
	}
	if len(ids) == 0 {
		ids = c.joined(ctx)
	}
	if len(ids) == 0 {
		return nil, errors.New("this MCP server lists no vehicle; check that it is a mavgate, and has one")
	}
	c.vehicles.Store(&ids)
	return ids, nil
}

// joined is for a hub, whose vehicles come and go, and whose resources are therefore only templates.
func (c *Client) joined(ctx context.Context) (ids []string) {
	var list struct{ Vehicles []struct{ ID string } }
	if reply, err := c.Call(ctx, "list_vehicles", nil); err == nil && json.Unmarshal([]byte(reply.Text), &list) == nil {
		for _, v := range list.Vehicles {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

// Close ends the connection.
func (c *Client) Close() error { return c.current.Load().Close() }
