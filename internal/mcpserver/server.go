// Package mcpserver speaks MCP for a set of tools: the server, its HTTP and stdio transports, and
// the client with which mavgate's own commands reach a daemon.
package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/tools"
	"mavgate/internal/version"
)

// Backend runs tools: the daemon's catalog, or a proxy to it.
type Backend interface {
	// List gives the tools of some toolsets, or with none given, those to publish. It is asked once.
	List(toolsets ...string) []tools.Tool
	// Call also receives names that List did not give.
	Call(ctx context.Context, call tools.Call) tools.Result
}

// New returns a server for backend's tools, for any transport and protocol revision.
func New(backend Backend) *mcp.Server {
	list := backend.List()
	server := mcp.NewServer(implementation(), &mcp.ServerOptions{
		Instructions: tools.InstructionsFor(list),
		// The lists never change, so no client needs to hold a stream open for news of them. The SDK
		// answers for prompts, with an empty list, and what is answered must be declared.
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}, Resources: &mcp.ResourceCapabilities{},
		},
	})
	listed := map[string]bool{}
	for _, t := range list {
		server.AddTool(declare(t), handle(backend, true))
		listed[t.Name] = true
	}
	publishResources(server, backend)
	// An unlisted tool bypasses the SDK's way of putting a question to a session client.
	server.AddReceivingMiddleware(recoverPanics, passUnlisted(listed, handle(backend, false)))
	return server
}

// Listing is backend with only the tools of the given toolsets in its list.
func Listing(backend Backend, toolsets []string) Backend { return listing{backend, toolsets} }

type listing struct {
	Backend
	toolsets []string
}

func (l listing) List(...string) []tools.Tool {
	return l.Backend.List(l.toolsets...)
}

func (l listing) Converse(ctx context.Context, call tools.Call, turn Turn) Reply {
	return converse(ctx, l.Backend, call, turn)
}

func implementation() *mcp.Implementation {
	return &mcp.Implementation{Name: "mavgate", Version: version.String()}
}

func declare(t tools.Tool) *mcp.Tool {
	tool := &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema}
	if len(t.OutputSchema) > 0 {
		tool.OutputSchema = t.OutputSchema
	}
	if len(t.Annotations) > 0 {
		if err := json.Unmarshal(t.Annotations, &tool.Annotations); err != nil {
			// A mistake in a declaration, as AddTool treats a bad schema.
			panic(fmt.Sprintf("annotations of %s: %v", t.Name, err))
		}
	}
	return tool
}

// handle leaves the checking of arguments to the backend, so that a refusal has the usual form and
// is audited.
func handle(backend Backend, mayAsk bool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		caller := callerIn(req.Extra)
		call := tools.Call{Caller: caller.Name, ReadScope: caller.ReadScope, Vehicles: caller.Vehicles, Name: req.Params.Name, Arguments: req.Params.Arguments}
		if token := req.Params.GetProgressToken(); token != nil {
			p := &progress{send: func(params *mcp.ProgressNotificationParams) {
				params.ProgressToken = token
				_ = req.Session.NotifyProgress(ctx, params) // a client that has gone misses nothing
			}}
			defer p.finish()
			call.Progress = p.report
		}
		if !mayAsk {
			return toolResult(backend.Call(ctx, call)), nil
		}
		reply := converse(ctx, backend, call, turnOf(req))
		if reply.Question != nil {
			return reply.Question.result(), nil
		}
		return toolResult(reply.Result), nil
	}
}

// toolResult carries the object twice, since some hosts show only one of the two forms.
// With a picture it is only text, since some hosts drop the picture otherwise.
func toolResult(r tools.Result) *mcp.CallToolResult {
	if r.Picture != nil {
		return &mcp.CallToolResult{IsError: r.IsError, Content: []mcp.Content{
			&mcp.TextContent{Text: string(r.JSON)}, &mcp.ImageContent{Data: r.Picture, MIMEType: http.DetectContentType(r.Picture)}}}
	}
	return &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: string(r.JSON)}},
		StructuredContent: r.JSON,
		IsError:           r.IsError,
	}
}

// passUnlisted hands a call of an unlisted name to the backend too. Its answer suggests the right
// name and reaches the model, which a protocol error often does not.
func passUnlisted(listed map[string]bool, handler mcp.ToolHandler) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil && !listed[call.Params.Name] {
				return handler(ctx, call)
			}
			return next(ctx, method, req)
		}
	}
}

// recoverPanics keeps the process alive, for an aircraft may be flying. The SDK runs handlers on
// goroutines of its own, where net/http does not catch a panic.
func recoverPanics(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		growStack(len(method) & 1)
		defer func() {
			cause := recover()
			if cause == nil {
				return
			}
			slog.Error("panic in a request", "method", method, "panic", cause, "stack", string(debug.Stack()))
			if _, ok := req.(*mcp.CallToolRequest); ok {
				result, err = toolResult(tools.Failure("internal",
					"mavgate hit a fault of its own during this call, so its outcome is unknown",
					"call get_telemetry to see what the vehicle is doing, and tell the operator")), nil
				return
			}
			result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "internal error in " + method}
		}()
		return next(ctx, method, req)
	}
}
