package mcpserver

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Caller is who sent a request.
type Caller struct {
	Name      string
	ReadScope bool
	// Vehicles are those that its token covers, or nil for all.
	Vehicles []string
	// Key binds a session to its caller. It differs between two tokens that have had one name.
	Key string
}

// Local is the caller of stdio and call, and of loopback clients while no token is required.
var Local = Caller{Name: "local", Key: "local"}

type callerKey struct{}

const callerExtra = "caller"

// As marks the context of a request as coming from c, whose credential has been checked.
func As(ctx context.Context, c Caller) context.Context { return context.WithValue(ctx, callerKey{}, c) }

// identified hands the request's caller to the SDK, which binds sessions to it and passes it on
// with each call. The SDK takes one only from its bearer middleware, so that gets a stand-in
// header, and the secret goes no further. A request that is not marked is refused.
func identified(next http.HandlerFunc) http.Handler {
	verify := func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		c, ok := ctx.Value(callerKey{}).(Caller)
		if !ok {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{UserID: c.Key, Extra: map[string]any{callerExtra: c}}, nil
	}
	verified := auth.RequireBearerToken(verify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer checked")
		verified.ServeHTTP(w, r)
	})
}

// callerIn is Local on any transport but HTTP.
func callerIn(extra *mcp.RequestExtra) Caller {
	if extra == nil || extra.TokenInfo == nil {
		return Local
	}
	return extra.TokenInfo.Extra[callerExtra].(Caller)
}
