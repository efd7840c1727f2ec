package proxy

import (
	"context"

	"mavgate/internal/tools"
)

// Resources implements [mcpserver.Library]. Like List, it needs no daemon.
func (p *Proxy) Resources() []tools.Resource { return tools.Resources(p.vehicles) }

// ReadResource implements [mcpserver.Library]. The daemon knows the caller by the proxy's credential.
func (p *Proxy) ReadResource(ctx context.Context, _, uri string) tools.Result {
	l, err := p.connect(ctx)
	if err != nil {
		return notSent(err)
	}
	r, err := l.mcp.ReadResource(ctx, uri)
	if err != nil {
		l.broken.CompareAndSwap(false, ctx.Err() == nil)
		return notSent(err)
	}
	return r
}
