package mcpserver

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/fault"
	"mavgate/internal/tools"
)

const resourceType = "application/json"

// Library is a Backend that also has resources.
type Library interface {
	// Resources is asked once.
	Resources() []tools.Resource
	ReadResource(ctx context.Context, caller, uri string) tools.Result
}

func publishResources(server *mcp.Server, backend Backend) {
	if l, ok := backend.(listing); ok {
		backend = l.Backend
	}
	library, ok := backend.(Library)
	if !ok {
		return
	}
	read := func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		caller := callerIn(req.Extra)
		r := tools.CheckResourceScope(caller.Vehicles, req.Params.URI)
		if !r.IsError {
			r = library.ReadResource(ctx, caller.Name, req.Params.URI)
		}
		if r.IsError {
			return nil, resourceError(req.Params.URI, r.JSON)
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: resourceType, Text: string(r.JSON)}}}, nil
	}
	for _, r := range library.Resources() {
		if r.Template {
			server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: r.URI, Name: r.Name, Description: r.Description, MIMEType: resourceType}, read)
		} else {
			server.AddResource(&mcp.Resource{URI: r.URI, Name: r.Name, Description: r.Description, MIMEType: resourceType}, read)
		}
	}
}

// resourceError is a protocol error, since a resource has no failed form. Its data is the usual failure object.
func resourceError(uri string, failure json.RawMessage) error {
	var f fault.Fault
	if _ = json.Unmarshal(failure, &f); f.Rule == tools.UnknownResource {
		return mcp.ResourceNotFoundError(uri)
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: f.Cause + "; " + f.Remedy, Data: failure}
}

// ReadResource reads one of the daemon's. An error means that the daemon did not answer.
func (c *Client) ReadResource(ctx context.Context, uri string) (tools.Result, error) {
	result, err := c.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		var about struct{ Rule, URI string }
		if _ = json.Unmarshal(answer.Data, &about); about.Rule != "" {
			return tools.Result{JSON: answer.Data, IsError: true}, nil
		} else if about.URI != "" {
			return tools.Failure(tools.UnknownResource, answer.Message, "list the resources"), nil
		}
	}
	switch {
	case err != nil:
		return tools.Result{}, err
	case len(result.Contents) != 1:
		return tools.Result{}, errors.New("the answer holds no resource")
	}
	return tools.Result{JSON: json.RawMessage(result.Contents[0].Text)}, nil
}
