package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// Client is a [Server] at the far end of an MCP transport.
type Client struct {
	session *mcp.ClientSession
	tools   []llm.Tool
	first   atomic.Pointer[string]
}

// Connect joins a server and reads its list.
func Connect(ctx context.Context, via mcp.Transport) (*Client, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "mavgate-harness", Version: version.String()}, nil).Connect(ctx, via, nil)
	if err != nil {
		return nil, err
	}
	c := &Client{session: session}
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			_ = session.Close()
			return nil, fmt.Errorf("listing the tools: %w", err)
		}
		schema, _ := json.Marshal(t.InputSchema) // it came as JSON
		c.tools = append(c.tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: schema})
	}
	return c, nil
}

// Instructions implements [Server].
func (c *Client) Instructions() string { return c.session.InitializeResult().Instructions }

// Tools implements [Server].
func (c *Client) Tools() []llm.Tool { return c.tools }

// Call implements [Server].
func (c *Client) Call(ctx context.Context, tool string, arguments json.RawMessage) (Reply, error) {
	params := &mcp.CallToolParams{Name: tool}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	result, err := c.session.CallTool(ctx, params)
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
func (c *Client) Read(ctx context.Context, vehicle, resource string) (_ json.RawMessage, err error) {
	if vehicle == "" {
		if vehicle, err = c.firstVehicle(ctx); err != nil {
			return nil, err
		}
	}
	result, err := c.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resourceRoot + vehicle + "/" + resource})
	if err != nil {
		return nil, err
	}
	if len(result.Contents) == 0 {
		return nil, fmt.Errorf("the %s of %s is empty", resource, vehicle)
	}
	return json.RawMessage(result.Contents[0].Text), nil
}

func (c *Client) firstVehicle(ctx context.Context) (string, error) {
	if id := c.first.Load(); id != nil {
		return *id, nil
	}
	for r, err := range c.session.Resources(ctx, nil) {
		if err != nil {
			return "", err
		}
		if rest, ok := strings.CutPrefix(r.URI, resourceRoot); ok {
			id, _, _ := strings.Cut(rest, "/")
			c.first.Store(&id)
			return id, nil
		}
	}
	return "", errors.New("this MCP server lists no vehicle, so it is not a mavgate")
}

// Close ends the connection.
func (c *Client) Close() error { return c.session.Close() }
